//! A steady step allocates nothing, and edits between steps no more than the world's size calls for.

use islesleep::{
    Backend, Body, BodyHandle, BodyKind, Evaluator, Link, LinkKind, Load, Motion, Policy, Settings,
};

#[test]
fn a_steady_step_on_the_cpu_allocates_nothing() {
    for &policy in Policy::ALL {
        let mut sleep =
            Evaluator::new(Settings::default().with_policy(policy), Backend::cpu()).unwrap();
        let ground = sleep.add_body(&Body::fixed()).unwrap();
        let mut tops = Vec::new();
        for _ in 0..300 {
            let mut below = ground;
            for level in 0..4 {
                let body = sleep.add_body(&Body::dynamic().with_can_sleep(level < 3)).unwrap();
                let load = Load::new().with_force([0.0, 9.81 * (4 - level) as f32, 0.0]);
                let link =
                    sleep.add_link(&Link::contact(body, below).with_load(load), true).unwrap();
                tops.extend((level == 3).then_some(link));
                below = body;
            }
        }
        let motions = vec![Motion::IDENTITY; 1200];
        let mut steps = |count: u32| {
            for step in 0..count {
                // A contact that comes and goes, and a load that wavers.
                let link = sleep.link(tops[0]).unwrap();
                sleep.remove_link(tops[0], true).unwrap();
                tops[0] = sleep.add_link(&link, true).unwrap();
                sleep.begin_step().unwrap();
                sleep.report_all(&motions[..sleep.active().len()]).unwrap();
                sleep
                    .report_load(
                        tops[1],
                        &Load::new().with_force([0.0, 9.0 + (step % 2) as f32, 0.0]),
                    )
                    .unwrap();
                sleep.end_step(1.0 / 60.0).unwrap();
            }
        };
        steps(120);
        assert_eq!(allocation_counter::measure(|| steps(120)).count_total, 0, "{policy}");
        assert_eq!(sleep.counts().awake, if policy == Policy::Island { 1200 } else { 300 });
    }
}

#[test]
fn a_lasting_trial_beside_moving_bodies_allocates_nothing() {
    let settings = Settings::default().with_policy(Policy::Frontier);
    let mut sleep = Evaluator::new(settings, Backend::cpu()).unwrap();
    let [ground, block, tug] = [Body::fixed(), Body::dynamic(), Body::dynamic()]
        .map(|body| sleep.add_body(&body).unwrap());
    let contact = |a, b, force| Link::contact(a, b).with_load(Load::new().with_force(force));
    sleep.add_link(&contact(block, ground, [0.0, 9.81, 0.0]), true).unwrap();
    let push = sleep.add_link(&contact(block, tug, [0.0; 3]), true).unwrap();
    for _ in 0..100 {
        sleep.add_body(&Body::dynamic().with_velocity([1.0, 0.0, 0.0])).unwrap();
    }
    let mut steps = |count: u32, force: f32| {
        for _ in 0..count {
            sleep.set_force(tug, [force, 0.0, 0.0], [0.0; 3], true).unwrap();
            sleep.begin_step().unwrap();
            for index in 0..sleep.active().len() {
                let body = sleep.active()[index];
                sleep.report(body, &sleep.motion(body).unwrap()).unwrap();
            }
            sleep.report_load(push, &Load::new().with_force([force, 0.0, 0.0])).unwrap();
            sleep.end_step(1.0 / 60.0).unwrap();
        }
        (sleep.counts().awake, sleep.totals().sleeps)
    };
    assert_eq!(steps(120, 0.0).0, 100);
    let (_, sleeps) = steps(120, 0.5);
    let go_on = || assert_eq!(steps(120, 0.5), (102, sleeps));
    assert_eq!(allocation_counter::measure(go_on).count_total, 0);
    assert_eq!(sleep.explain(block).unwrap().last_wake, Some(islesleep::Reason::Pushed));
}

#[test]
fn repeated_edits_between_two_steps_take_memory_for_the_world_and_not_for_each_edit() {
    const BODIES: usize = 300;
    /// Each takes the floor, a body that all others are linked to, and the number of the edit.
    type Edit = fn(&mut Evaluator, BodyHandle, BodyHandle, usize) -> islesleep::Result<()>;
    fn retype(sleep: &mut Evaluator, body: BodyHandle, turn: usize) -> islesleep::Result<()> {
        let kind = [BodyKind::Kinematic, BodyKind::Dynamic, BodyKind::Static][turn % 3];
        sleep.edit_body(body, &Body::new(kind), islesleep::Wake::Weak)
    }
    let edits: [Edit; 7] = [
        |sleep, _, _, _| sleep.wake_all(),
        |sleep, floor, _, _| sleep.shape_changed(floor, true),
        |sleep, _, _, turn| sleep.set_gravity([0.0, turn as f32, 0.0], true),
        |sleep, floor, _, turn| retype(sleep, floor, turn),
        |sleep, _, hub, turn| retype(sleep, hub, turn),
        |sleep, _, hub, _| {
            (0..BODIES).try_for_each(|_| sleep.report(hub, &Motion::at([f32::NAN; 3])))
        },
        |sleep, _, hub, turn| {
            let kind = [LinkKind::Sensor, LinkKind::Contact][turn % 2];
            let links: Vec<_> = sleep.links_of(hub)?.collect();
            links.into_iter().try_for_each(|link| {
                sleep.edit_link(link, &sleep.link(link)?.with_kind(kind), true)
            })
        },
    ];
    for (&policy, (index, edit)) in Policy::ALL
        .iter()
        .flat_map(|policy| edits.into_iter().enumerate().map(move |edit| (policy, edit)))
    {
        let mut sleep =
            Evaluator::new(Settings::default().with_policy(policy), Backend::cpu()).unwrap();
        let [floor, hub] =
            [Body::fixed(), Body::dynamic()].map(|body| sleep.add_body(&body).unwrap());
        for _ in 0..BODIES {
            let body = sleep.add_body(&Body::dynamic()).unwrap();
            for other in [floor, hub] {
                sleep.add_link(&Link::contact(body, other), true).unwrap();
            }
        }
        sleep.begin_step().unwrap();
        sleep.end_step(1.0).unwrap();
        let mut repeat = |times| {
            allocation_counter::measure(|| {
                (0..times).for_each(|turn| edit(&mut sleep, floor, hub, turn).unwrap())
            })
        };
        repeat(60);
        let growth = repeat(1200).bytes_current;
        assert!(
            growth < 100 * BODIES as i64,
            "edit {index} under {policy} took {growth} more bytes"
        );
        sleep.begin_step().unwrap();
        sleep.validate().unwrap();
    }
}
