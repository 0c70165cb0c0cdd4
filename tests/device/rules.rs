//! What the device must decide, case by case.

use std::mem::offset_of;

use islesleep::State::{Asleep, Awake, Checking};
use islesleep::device::flags::*;
use islesleep::{Limit, Motion, Policy, Preset, Profile, Settings};

use crate::host::*;

fn under_both_policies(script: impl Fn(&mut Host)) {
    script(&mut Host::new(island()));
    script(&mut Host::new(frontier()));
}

/// A stack of eight whose top body never sleeps, once the rest has frozen.
fn frozen_stack(host: &mut Host) -> Vec<u32> {
    let stack = host.stack(8);
    host.flag(stack[8], NEVER_SLEEP);
    host.run(2 * DELAY);
    host.expect(Asleep, &stack[1..7]);
    host.expect(Checking, &[stack[7]]);
    stack
}

#[test]
fn a_stack_sleeps_after_the_delay_and_wakes_before_the_solver_when_its_ground_goes_or_moves() {
    under_both_policies(|host| {
        let (bystander, stacks) =
            (host.stack(1), [REMOVE, MOVED].map(|flag| (flag, host.stack(8))));
        host.run(DELAY - 1);
        assert_eq!(host.report().counts.awake, 17);
        host.run(1);
        assert_eq!(host.report().counts.asleep, 17);
        for (flag, stack) in stacks {
            host.part(stack[0], stack[1]);
            host.flag(stack[0], flag);
            host.run(1);
            assert_eq!(
                (host.solved(&stack), host.solved(&bystander)),
                (stack[1..].to_vec(), vec![])
            );
        }
    });
}

#[test]
fn what_a_removed_or_teleported_body_held_up_wakes() {
    under_both_policies(|host| {
        for flag in [REMOVE, MOVED] {
            let stack = host.stack(8);
            host.run(DELAY + 10);
            host.contacts.retain(|it| !it.ends.contains(&stack[3]));
            host.flag(stack[3], flag);
            host.run(1);
            assert_eq!(host.solved(&stack[4..]), stack[4..]);
        }
    });
}

#[test]
fn a_ready_body_that_loses_its_support_falls() {
    under_both_policies(|host| {
        let stack = host.stack(2);
        host.motion(stack[1]).velocity = [1.0, 0.0, 0.0];
        host.dt = 0.002;
        host.run(300);
        host.part(stack[1], stack[2]);
        for _ in 0..100 {
            host.step_with(|_, motion| motion.velocity[1] -= G * 0.002);
            assert_eq!(host.solved(&stack[2..]), stack[2..]);
        }
    });
}

#[test]
fn a_slow_servo_and_a_weightless_drifter_stay_awake_and_an_idle_servo_sleeps() {
    under_both_policies(|host| {
        let [servo, idle, creeper] = [(); 3].map(|()| host.stack(1)[1]);
        let drifter = host.add(ADD_DYNAMIC);
        [servo, idle].into_iter().for_each(|body| host.flag(body, DRIVEN));
        [servo, creeper, drifter].into_iter().for_each(|body| host.motion(body).velocity[0] = 0.01);
        host.run(3 * DELAY);
        host.expect(Awake, &[servo, drifter]);
        host.expect(Asleep, &[idle, creeper]);
    });
}

#[test]
fn a_moving_platform_keeps_its_load_awake_however_slowly_it_goes() {
    under_both_policies(|host| {
        let stack = host.stack(1);
        host.flags[stack[0] as usize] = ADD_KINEMATIC;
        host.run(DELAY + 10);
        host.expect(Asleep, &stack[1..]);
        for _ in 0..2 * DELAY {
            host.flag(stack[0], MOVED);
            host.run(1);
            assert_eq!(host.solved(&stack), stack[1..]);
        }
        host.run(DELAY + 10);
        host.expect(Asleep, &stack[1..]);
    });
}

#[test]
fn a_change_of_gravity_wakes_everything_and_the_same_settings_wake_nothing() {
    let mut host = Host::new(island());
    let stack = host.stack(2);
    host.run(DELAY);
    for (settings, woken) in [(island(), 0), (island().with_gravity([0.0, G, 0.0]), 2)] {
        host.sleep.set_settings(settings).unwrap();
        host.run(1);
        assert_eq!(host.solved(&stack).len(), woken);
    }
}

#[test]
fn radius_and_profile_come_from_the_buffers() {
    let patient = Profile::new().with(Limit::Delay, 5.0);
    let feed = |it: &Buffers| {
        it.usual()
            .with_profiles(it.of_body(offset_of!(Record, profile)), &[Profile::new(), patient])
    };
    let mut host = Host::with_feed(island(), 64, feed);
    let [small, large, waiting] = [(); 3].map(|()| host.stack(1)[1]);
    [small, large].into_iter().for_each(|body| host.motion(body).angular_velocity[1] = 0.1);
    (host.bodies[large as usize].radius, host.bodies[waiting as usize].profile) = (2.0, 1);
    host.run(2 * DELAY);
    host.expect(Asleep, &[small]);
    host.expect(Awake, &[large, waiting]);
}

#[test]
fn two_components_leave_the_third_word_unread() {
    let mut host = Host::with_feed(island(), 64, |it| it.usual().with_two_components());
    let [beside, along, turning] = [(); 3].map(|()| host.stack(1)[1]);
    host.motion(beside).velocity = [0.0, 0.0, 9.0];
    host.motion(along).velocity = [0.0, 9.0, 0.0];
    host.motion(turning).angular_velocity = [9.0, 0.0, 0.0];
    host.run(DELAY);
    host.expect(Asleep, &[beside]);
    host.expect(Awake, &[along, turning]);
}

#[test]
fn bare_positions_show_motion_as_drift() {
    let mut host = Host::with_feed(island(), 64, Buffers::least);
    let [still, moving] = [(); 2].map(|()| host.stack(1)[1]);
    host.motion(moving).velocity[0] = 0.05;
    host.run(3 * DELAY);
    host.expect(Asleep, &[still]);
    host.expect(Awake, &[moving]);
}

#[test]
fn an_impact_wakes_as_much_as_it_can_move() {
    for (mass, speed, woken) in [(1.0, 0.1, 0), (0.02, 5.0, 1), (1.0, 0.7, 3), (2000.0, 0.25, 8)] {
        let mut host = Host::new(frontier());
        let stack = host.stack(8);
        host.run(DELAY);
        let ball = host.add(ADD_DYNAMIC);
        host.bodies[ball as usize].mass = mass;
        host.motion(ball).velocity[1] = -speed;
        host.lay(ball, stack[8], 0.0);
        host.run(1);
        assert_eq!(host.solved(&stack), stack[9 - woken..], "{mass} kg at {speed} m/s");
    }
}

#[test]
fn a_vibrating_load_leaves_a_sleeper_frozen_and_a_sustained_one_wakes_it() {
    let mut host = Host::new(frontier());
    let stack = frozen_stack(&mut host);
    for step in 0..2 * DELAY {
        host.contacts[7].force[0] = if step % 2 == 0 { G } else { -G };
        host.run(1);
    }
    assert_eq!(host.report().totals.wakes, 0);
    host.contacts[7].force[0] = G / 4.0;
    host.run(DELAY / 2);
    assert_eq!(
        host.inspect().explain(stack[7]).unwrap().last_wake,
        Some(islesleep::Reason::Unbalanced)
    );
}

#[test]
fn a_load_that_moves_along_a_plank_wakes_it_by_its_torque() {
    let mut host = Host::with_feed(frontier(), 64, |it| {
        it.usual().with_points(it.of_contact(offset_of!(Contact, point)))
    });
    let stack = frozen_stack(&mut host);
    host.contacts[7].point = [0.3, 0.0, 0.0];
    host.run(DELAY / 2);
    assert!(host.inspect().explain(stack[7]).unwrap().wakes > 0);
}

#[test]
fn jointed_bodies_and_islands_with_no_ground_sleep_whole_or_not_at_all() {
    let mut host = Host::new(frontier());
    let (chain, adrift) = (host.stack(4), host.stack(4));
    host.contacts.drain(..5);
    chain.windows(2).for_each(|ends| host.weld(ends[0], ends[1]));
    [chain[4], adrift[4]].into_iter().for_each(|body| host.flag(body, NEVER_SLEEP));
    host.run(2 * DELAY);
    assert_eq!(host.report().counts.awake, 8);
    [chain[4], adrift[4]].into_iter().for_each(|body| host.flag(body, MAY_SLEEP));
    host.run(2 * DELAY);
    assert_eq!(host.report().counts.asleep, 8);
    [chain[1], adrift[1]].into_iter().for_each(|body| host.flag(body, WAKE));
    host.run(1);
    assert_eq!(host.report().counts.awake, 8);
}

#[test]
fn a_reset_wakes_one_world_and_each_has_its_count() {
    under_both_policies(|host| {
        for world in 0..3 {
            host.stack(world + 1)
                .into_iter()
                .for_each(|body| host.bodies[body as usize].world = world);
        }
        host.run(DELAY);
        host.resets[1] = 1;
        host.step_with(|_, motion| *motion = Motion::IDENTITY);
        assert_eq!(host.report().awake_by_world, [0, 2, 0, 0]);
        assert_eq!(read(gpu(), host.sleep.awake_by_world()), [0, 2, 0, 0]);
        assert_eq!(read(gpu(), &host.buffers.resets), [0; WORLDS]);
    });
}

#[test]
fn a_frozen_body_whose_support_slips_away_falls_however_short_the_steps_are() {
    let lunar = frontier().with_gravity([0.0, -1.6, 0.0]);
    let loose = Settings::new(Preset::Rapier).with_policy(Policy::Frontier);
    for (settings, dt, pauses) in
        [(loose, 1.0 / 120.0, false), (lunar, 0.002, false), (frontier(), DT, true)]
    {
        let (mut host, gravity) = (Host::new(settings), settings.gravity()[1]);
        let stack = host.stack(2);
        host.contacts[1].force[1] = -gravity;
        host.flag(stack[1], NEVER_SLEEP);
        host.run(2 * DELAY);
        host.expect(Checking, &[stack[2]]);
        host.part(stack[1], stack[2]);
        for step in 0..(0.3 / dt) as u32 {
            let dt = if pauses && step % 2 == 1 { 0.0 } else { dt };
            host.dt = dt;
            host.step_with(|body, motion| {
                motion.velocity[1] += if body == stack[2] { gravity * dt } else { 0.0 }
            });
        }
        host.expect(Awake, &[stack[2]]);
    }
}

#[test]
fn a_kick_passes_through_a_contact_that_was_there_already() {
    let mut host = Host::new(frontier());
    let stack = frozen_stack(&mut host);
    host.motion(stack[8]).velocity[1] = -10.0;
    host.flag(stack[8], WAKE);
    host.run(1);
    assert_eq!(host.solved(&stack), stack[1..]);
}

#[test]
fn an_island_that_has_grown_on_frozen_bodies_is_simulated_whole_once() {
    let mut host = Host::with_feed(frontier(), 600, Buffers::usual);
    host.dt = 0.1;
    let slab = host.stack(1)[1];
    host.run(10);
    for (arriving, wakes) in [(255, 0), (1, 1), (255, 1)] {
        for _ in 0..arriving {
            let body = host.add(ADD_DYNAMIC);
            host.lay(body, slab, 0.0);
        }
        host.run(15);
        assert_eq!(host.inspect().explain(slab).unwrap().wakes, wakes, "{arriving}");
    }
}

/// A tonne on so many grains that never sleep.
fn slab_on(grains: u32, host: &mut Host) -> u32 {
    let (ground, slab) = (host.add(ADD_STATIC), host.add(ADD_DYNAMIC));
    (host.bodies[slab as usize].mass, host.bodies[slab as usize].radius) = (1000.0, 2.0);
    for _ in 0..grains {
        let (grain, share) = (host.add(ADD_DYNAMIC | NEVER_SLEEP), 1000.0 / grains as f32);
        host.lay(slab, grain, share);
        host.lay(grain, ground, 1.0 + share);
    }
    slab
}

/// lavapipe cannot walk so many, and must raise a fault.
#[test]
fn a_slab_wakes_whichever_of_eighty_thousand_grains_let_go() {
    let mut host = Host::unverified(frontier(), 80_002, Buffers::usual);
    let slab = slab_on(80_000, &mut host);
    host.dt = 0.5;
    for quarter in [0, 3] {
        host.run(4);
        let letting_go = &mut host.contacts[40_000 * quarter..][..40_000];
        letting_go.iter_mut().for_each(|it| it.force = [0.0; 3]);
        let mut is_solved = || {
            host.run(1);
            host.solved(&[slab]) == [slab]
        };
        assert!(is_solved() || is_solved() || is_solved(), "quarter {quarter}");
    }
}

#[test]
fn a_slab_wakes_when_ten_thousand_grains_let_go_of_it_by_degrees() {
    let mut host = Host::with_feed(frontier(), 10_002, Buffers::usual);
    let slab = slab_on(10_000, &mut host);
    host.run(2 * DELAY);
    host.expect(Checking, &[slab]);
    let wakes = |_: &u32| {
        let under_it = host.contacts.iter_mut().filter(|it| it.ends[0] == slab);
        under_it.for_each(|it| it.force[1] -= 0.001 * G);
        host.run(1);
        host.solved(&[slab]) == [slab]
    };
    // A hundredth goes in each step, so the wake limit is passed in the ninth.
    let steps = (1..=100).find(wakes);
    assert!(steps.is_some_and(|it| (9..9 + DELAY).contains(&it)), "{steps:?}");
}

#[test]
fn the_links_of_sleepers_pass_a_new_load_down_to_the_ground() {
    let mut host = Host::new(frontier());
    let stack = host.stack(4);
    host.flag(stack[4], NEVER_SLEEP);
    host.run(2 * DELAY);
    host.contacts[3].force[1] += 3.0 * G;
    host.run(4 * DELAY);
    let links = gpu().block_on(host.sleep.frozen_links()).unwrap();
    let lowest = links.iter().find(|it| it.ends == [stack[1], stack[0]]).unwrap();
    let borne = lowest.load.force().unwrap()[1] / G;
    assert!(links.len() == 3 && (borne - 7.0).abs() < 0.35, "{borne} kg");
    assert_eq!(host.report().totals.wakes, 0);
}
