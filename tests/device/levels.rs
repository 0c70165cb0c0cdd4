//! What a game does with a whole level: it loads it, blasts it and changes its joints.

use islesleep::State::*;
use islesleep::device::flags::*;

use crate::host::*;

fn loaded_asleep(host: &mut Host, height: u32) -> Vec<u32> {
    let stack = host.stack(height);
    stack[1..].iter().for_each(|&body| host.flags[body as usize] = ADD_ASLEEP);
    stack
}

#[test]
fn a_level_that_is_loaded_asleep_is_never_simulated_and_falls_when_its_ground_goes() {
    for (settings, share) in [(island(), 1.0), (frontier(), 1.0), (frontier(), 0.0)] {
        let mut host = Host::new(settings);
        let stack = loaded_asleep(&mut host, 5);
        host.weld(stack[4], stack[5]);
        host.contacts.iter_mut().for_each(|it| it.force[1] *= share);
        for _ in 0..2 * DELAY {
            host.run(1);
            assert!(host.solved(&stack).is_empty());
        }
        host.expect(Asleep, &stack[1..]);
        host.part(stack[0], stack[1]);
        host.flag(stack[0], REMOVE);
        host.run(1);
        assert_eq!(host.solved(&stack), stack[1..]);
    }
}

#[test]
fn with_its_saved_forces_a_loaded_stack_wakes_in_part_and_without_them_whole() {
    for (share, first_woken) in [(1.0, 4), (0.0, 1)] {
        let mut host = Host::new(frontier());
        let stack = loaded_asleep(&mut host, 5);
        host.contacts.iter_mut().for_each(|it| it.force[1] *= share);
        (0..6).for_each(|body| host.motion(body).position[1] = body as f32);
        host.run(3);
        host.flag(stack[4], WAKE);
        host.run(1);
        assert_eq!(host.solved(&stack), stack[first_woken..]);
    }
}

#[test]
fn a_body_that_may_not_sleep_starts_awake() {
    let mut host = Host::new(island());
    let (never, shapeless) = (host.add(ADD_ASLEEP | NEVER_SLEEP), host.add(ADD_ASLEEP));
    host.bodies[shapeless as usize].radius = f32::NAN;
    host.run(1);
    assert_eq!(host.solved(&[never, shapeless]), [never, shapeless]);
}

#[test]
fn a_blast_wakes_the_whole_islands_that_it_reaches() {
    let mut host = Host::new(frontier());
    let [near, far] = [(); 2].map(|()| host.stack(5));
    host.run(DELAY);
    host.flag(near[5], WAKE_ISLAND);
    host.flag(far[5], WAKE);
    host.run(1);
    assert_eq!([host.solved(&near), host.solved(&far)], [&near[1..], &far[5..]]);
}

#[test]
fn a_joint_on_a_shared_anchor_is_changed_through_its_dynamic_end_and_is_then_the_only_awake_one() {
    for settings in [island(), frontier()] {
        let mut host = Host::with_feed(settings, 64, Buffers::full);
        let anchor = host.add(ADD_STATIC);
        let lamps = [(); 40].map(|()| host.add(ADD_DYNAMIC));
        lamps.iter().for_each(|&lamp| host.weld(anchor, lamp));
        let awake_joints = |host: &Host| {
            let set = host.sleep.awake_joints();
            let mut list = read(gpu(), set.list());
            list.truncate(read(gpu(), set.dispatch_args())[3] as usize);
            list.sort_unstable();
            list
        };
        host.run(DELAY);
        assert_eq!(awake_joints(&host), Vec::from_iter(0..40));
        host.joints[17].load.freedom = 12;
        host.flag(lamps[17], WAKE);
        host.run(1);
        assert_eq!((host.solved(&lamps), awake_joints(&host)), (vec![lamps[17]], vec![17]));
    }
}
