//! A steady step allocates nothing.

use islesleep::{Backend, Body, Evaluator, Link, Load, Motion, Policy, Settings};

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
