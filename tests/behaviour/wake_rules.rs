//! What wakes a sleeper, and what does not.

use islesleep::{
    Body, BodyHandle, BodyKind, Evaluator, Limit, Link, LockedAxes, Motion, Preset, State, Wake,
};

use crate::host::*;

type Change = fn(Body) -> Body;

const CHANGES: [(&str, Change); 10] = [
    ("position", |body| body.with_position(along_x(0.001))),
    ("rotation", |body| body.with_rotation([0.0, 0.001, 0.0, 1.0])),
    ("velocity", |body| body.with_velocity(along_x(0.001))),
    ("angular velocity", |body| body.with_angular_velocity(along_x(0.001))),
    ("mass", |body| body.with_mass(2.0)),
    ("inertia", |body| body.with_inertia([1.0, 2.0, 2.5])),
    ("radius", |body| body.with_radius(2.0)),
    ("gravity scale", |body| body.with_gravity_scale(0.5)),
    ("locked axes", |body| body.with_locked_axes(LockedAxes::new([true; 3], [false; 3]))),
    ("force", |body| body.with_force(along_x(0.1))),
];

fn sleeper(host: &mut Host) -> BodyHandle {
    let body = host.grounded(Body::dynamic());
    host.settle();
    body
}

#[test]
fn each_change_to_a_body_wakes_it_and_the_same_value_again_does_not() {
    for (name, change) in CHANGES {
        println!("changing {name}");
        under_both_policies(|host| {
            let body = sleeper(host);
            host.edit(body, true, change);
            host.edit(body, true, change);
            host.next_solve_has(&[body]);
            host.settle();
            host.edit(body, true, |same| same);
            host.next_solve_has(&[]);
        });
    }
}

#[test]
fn without_the_wake_flag_nothing_wakes_and_no_timer_restarts() {
    for (name, change) in CHANGES {
        println!("changing {name}");
        everywhere(island(), |host| {
            let (asleep, counting) = (sleeper(host), host.grounded(Body::dynamic()));
            host.run(DELAY - 5);
            host.edit(asleep, false, change);
            host.edit(counting, false, change);
            assert!(host.settle() <= 6);
            assert_eq!(host.totals().wakes, 0);
        });
    }
}

#[test]
fn links_settings_and_impulses_wake_only_with_the_flag() {
    type Edit = fn(&mut Evaluator, BodyHandle, bool) -> Result<(), islesleep::Error>;
    let edits: [Edit; 9] = [
        |e, body, wake| e.apply_impulse(body, along_x(0.001), wake),
        |e, body, wake| e.shape_changed(body, wake),
        |e, _, wake| e.set_gravity(ZERO, wake),
        |e, _, wake| e.set_settings(&e.settings().with_limit(Limit::Delay, 0.6), wake),
        |e, _, wake| e.remove_link(e.links().last().unwrap(), wake),
        |e, _, wake| e.link_changed(e.links().last().unwrap(), wake),
        |e, _, wake| {
            e.set_pose(
                e.bodies().min_by_key(|body| body.index()).unwrap(),
                along_x(0.1),
                UPRIGHT,
                wake,
            )
        },
        |e, _, wake| {
            let link = e.links().last().unwrap();
            e.edit_link(link, &e.link(link)?.with_driven(true), wake)
        },
        |e, body, wake| {
            let wall = e.add_body(&Body::fixed())?;
            e.add_link(&Link::contact(body, wall), wake).map(drop)
        },
    ];
    for (i, edit) in edits.into_iter().enumerate() {
        for wake in [false, true] {
            println!("edit {i}, wake flag {wake}");
            under_both_policies(|host| {
                let body = sleeper(host);
                edit(host, body, wake).unwrap();
                host.next_solve_has(&[body][..usize::from(wake)]);
            });
        }
    }
}

#[test]
fn a_change_of_kind_wakes_what_is_linked_and_cuts_or_joins_islands() {
    under_both_policies(|host| {
        let [bottom, middle, top] = host.grounded_stack();
        host.settle();
        host.edit(middle, true, |body| body.with_kind(BodyKind::Kinematic));
        host.next_solve_has(&[bottom, top]);
        assert_eq!(host.island_count(), 2);
        host.settle();
        host.edit(middle, true, |body| body.with_kind(BodyKind::Dynamic));
        host.next_solve_has(&[bottom, middle, top]);
        assert_eq!(host.island_count(), 1);
    });
}

#[test]
fn a_new_link_between_sleepers_wakes_both() {
    under_both_policies(|host| {
        let (a, b) = (sleeper(host), sleeper(host));
        host.touch(a, b);
        host.next_solve_has(&[a, b]);
    });
}

#[test]
fn a_level_loads_asleep_but_the_same_link_a_step_later_wakes() {
    under_both_policies(|host| {
        let asleep = || Body::dynamic().with_asleep(true);
        let bottom = host.grounded(asleep());
        let top = host.put_on(bottom, asleep());
        host.next_solve_has(&[]);
        assert_eq!(host.island_count(), 1);
        host.touch(top, bottom);
        host.next_solve_has(&[bottom, top]);
    });
}

#[test]
fn a_body_added_asleep_wakes_when_it_touches_an_awake_one() {
    everywhere(island(), |host| {
        let awake = host.grounded(Body::dynamic());
        let asleep = host.put_on(awake, Body::dynamic().with_asleep(true));
        host.next_solve_has(&[awake, asleep]);
    });
}

#[test]
fn a_new_link_to_a_moving_kinematic_body_wakes_at_any_speed() {
    for rules in [Preset::Default, Preset::Unity] {
        everywhere(preset(rules), |host| {
            let body = sleeper(host);
            let mover = host.add(Body::kinematic().with_angular_velocity(along_x(1e-30)));
            host.run(3);
            host.touch(mover, body);
            (0..100).for_each(|_| host.next_solve_has(&[body]));
        });
    }
}

#[test]
fn a_kinematic_body_moves_when_its_pose_changes_with_no_velocity() {
    under_both_policies(|host| {
        let lift = host.add(Body::kinematic());
        let [rider] = host.stack(lift);
        host.settle();
        host.report(lift, &Motion::IDENTITY).unwrap();
        host.next_solve_has(&[]);
        for step in 1..100 {
            host.report(lift, &Motion::at([0.0, step as f32 * 1e-6, 0.0])).unwrap();
            host.next_solve_has(&[rider]);
        }
        assert_eq!(host.sleeps_of(rider), 1);
        host.settle();
    });
}

#[test]
fn solver_output_never_wakes_a_dynamic_body() {
    under_both_policies(|host| {
        let body = sleeper(host);
        host.report(body, &Motion { velocity: along_x(50.0), ..Motion::at(along_x(3.0)) }).unwrap();
        (0..3).for_each(|_| host.next_solve_has(&[]));
    });
}

#[test]
fn losing_a_link_wakes_only_its_own_ends() {
    everywhere(island(), |host| {
        let ground = host.ground();
        let ([a, b], _) = (host.stack(ground), host.stack::<2>(ground));
        let second = host.touch(a, ground);
        host.settle();
        host.remove_link(second, true).unwrap();
        host.next_solve_has(&[a, b]);
    });
}

#[test]
fn a_link_lasts_through_any_silence() {
    everywhere(island(), |host| {
        let stack = host.grounded_stack::<3>();
        host.run(2000);
        host.wake(stack[0], true).unwrap();
        host.next_solve_has(&stack);
    });
}

#[test]
fn after_a_weak_wake_a_body_sleeps_again_at_once_but_not_after_a_strong_one() {
    under_both_policies(|host| {
        let body = sleeper(host);
        host.wake(body, Wake::Weak).unwrap();
        host.next_solve_has(&[body]);
        host.expect(State::Asleep, &[body]);
        host.wake(body, Wake::Strong).unwrap();
        host.settle_after_the_delay();
    });
}

#[test]
fn a_weak_wake_leaves_a_running_timer_alone() {
    under_both_policies(|host| {
        let body = host.grounded(Body::dynamic());
        host.run(DELAY - 5);
        host.wake(body, Wake::Weak).unwrap();
        assert!(host.settle() <= 6);
    });
}

#[test]
fn contacts_that_come_and_go_between_awake_bodies_restart_no_timer() {
    under_both_policies(|host| {
        let [a, b] = [(); 2].map(|()| host.grounded(Body::dynamic()));
        for _ in 0..DELAY / 2 - 1 {
            let link = host.touch(a, b);
            host.step();
            host.remove_link(link, true).unwrap();
            host.step();
        }
        assert!(host.settle() <= 3);
    });
}

#[test]
fn wake_all_wakes_every_island() {
    under_both_policies(|host| {
        let bodies = [host.grounded_stack::<2>(), host.grounded_stack()];
        host.settle();
        host.wake_all().unwrap();
        host.settle_after_the_delay();
        assert!(bodies.as_flattened().iter().all(|&body| host.wakes_of(body) == 1));
    });
}

#[test]
fn a_wake_asked_for_during_the_solve_takes_effect_at_the_end_of_that_step() {
    under_both_policies(|host| {
        let body = sleeper(host);
        host.begin_step().unwrap();
        host.wake(body, true).unwrap();
        assert!(host.active().is_empty());
        host.finish_step();
        host.expect(State::Awake, &[body]);
    });
}

#[test]
fn a_forced_sleep_holds_a_fast_body_until_a_wake_rule_fires() {
    under_both_policies(|host| {
        let body = host.add(Body::dynamic().with_velocity(along_x(20.0)));
        host.step();
        assert!(host.sleep(body).unwrap());
        (0..100).for_each(|_| host.next_solve_has(&[]));
        host.apply_impulse(body, along_x(1.0), true).unwrap();
        host.next_solve_has(&[body]);
    });
}

#[test]
fn a_never_sleep_body_is_not_put_to_sleep_by_hand() {
    under_both_policies(|host| {
        let (never, late) = (host.add(insomniac()), host.add(insomniac().with_asleep(true)));
        assert!(!host.sleep(never).unwrap());
        host.next_solve_has(&[never, late]);
    });
}

#[test]
fn switching_sleep_off_wakes_the_world_and_keeps_it_awake() {
    under_both_policies(|host| {
        let body = sleeper(host);
        let on = host.settings();
        host.set_settings(&on.with_sleep_enabled(false), true).unwrap();
        (0..100).for_each(|_| host.next_solve_has(&[body]));
        host.set_settings(&on, true).unwrap();
        host.settle();
    });
}

#[test]
fn a_body_is_pending_until_the_next_step_or_until_it_is_let_in() {
    under_both_policies(|host| {
        let (plain, held) = (host.add(Body::dynamic()), host.add(Body::dynamic().with_held(true)));
        host.expect(State::Pending, &[plain, held]);
        host.next_solve_has(&[plain]);
        host.run(100);
        host.expect(State::Pending, &[held]);
        host.admit(held).unwrap();
        host.settle_after_the_delay();
        assert_eq!((host.totals().wakes, host.totals().sleeps), (0, 2));
    });
}

#[test]
fn shifting_the_origin_wakes_nothing_and_restarts_no_timer() {
    under_both_policies(|host| {
        let lift = host.add(Body::kinematic());
        let [rider] = host.stack(lift);
        host.settle();
        let counting = host.grounded(Body::dynamic());
        host.run(DELAY - 5);
        host.shift_origin([512.0, 0.0, -64.0]).unwrap();
        host.report(lift, &Motion::at([-512.0, 0.0, 64.0])).unwrap();
        assert!(host.settle() <= 6);
        assert_eq!(host.totals().wakes, 0);
        assert_eq!(host.motion(counting).unwrap().position, [-512.0, 0.0, 64.0]);
        host.wake_region([-512.0, 1.2, 64.0], 0.1).unwrap();
        host.next_solve_has(&[rider]);
    });
}
