//! Saving, loading and rolling back.

use islesleep::gpu::Gpu;
use islesleep::rapier::Adapter;
use islesleep::{Backend, Error, Evaluator, Policy};
use rapier3d::prelude::*;

use crate::rig::{Rig, copy, cube, dynamic, evaluator, poses, reload, settings, watched};

/// A heap that is dropped, with a rotor beside it that keeps a stack frozen.
fn heap(backend: Backend) -> Rig {
    let mut rig = Rig::new(Policy::Frontier);
    rig.sleep = Adapter::new(Evaluator::new(settings(Policy::Frontier), backend).unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for i in 0..180 {
        let [x, y, z] = [i % 6, i / 36, i / 6 % 6].map(|c| c as f32 * 1.1 + 0.1 * random.f32());
        let shape = ColliderBuilder::cuboid(0.5, 0.3 + 0.2 * random.f32(), 0.5);
        rig.add(dynamic(x, y + 0.6, z), if i % 3 == 0 { watched(shape) } else { shape });
    }
    let [_, base] = rig.stack(-1.0);
    let rotor = rig.add(dynamic(-1.0, 2.2, 0.0), ColliderBuilder::cuboid(0.3, 0.05, 0.05));
    let motor = RevoluteJointBuilder::new(Vector::Y)
        .local_anchor1(Vector::Y * 0.7)
        .motor_velocity(3.0, 10.0);
    rig.world.insert_impulse_joint(base, rotor, motor);
    rig
}

/// Plays one frame, and returns all that a game could see of it.
fn play(rig: &mut Rig, frame: usize) -> (Vec<u8>, String) {
    if frame == 245 {
        rig.add(
            dynamic(12.0, 3.0, 2.5).linvel(Vector::X * -25.0),
            ColliderBuilder::ball(0.4).mass(2.0),
        );
    }
    let body = RigidBodyHandle::from_raw_parts(20 + frame as u32 % 160, 0);
    if frame.is_multiple_of(7) {
        rig.edit(body).add_force(Vector::NEG_Y * 0.01, false);
    } else if frame == 396 {
        rig.world.remove_body(RigidBodyHandle::from_raw_parts(17, 0));
    }
    rig.run(1);
    (poses(&rig.world), format!("{:?} {}", rig.events(), rig.sleep.evaluator().decision_hash()))
}

fn assert_rolls_back(backend: Backend, save: fn(&Rig) -> (PhysicsWorld, Adapter)) {
    let mut never_saved = heap(Backend::cpu());
    let mut mixed_frames = 0;
    let right: Vec<_> = (0..=550)
        .map(|frame| {
            let counts = never_saved.sleep.evaluator().counts();
            mixed_frames +=
                usize::from(frame % 50 == 42 && counts.awake > 1 && counts.checking > 5);
            play(&mut never_saved, frame)
        })
        .collect();
    assert!(mixed_frames >= 3, "{mixed_frames}");

    let (mut rig, mut saved) = (heap(backend), None);
    for frame in 0..=550 {
        if frame % 50 == 42 {
            saved = Some(save(&rig));
        } else if frame % 50 == 0
            && let Some(saved) = saved.take()
        {
            (rig.world, rig.sleep) = saved;
            for (again, right) in right.iter().enumerate().take(frame).skip(frame - 8) {
                assert!(play(&mut rig, again) == *right, "frame {again}, played again");
            }
        }
        assert!(play(&mut rig, frame) == right[frame], "frame {frame}");
    }
}

#[test]
fn a_heap_rolls_back_bit_for_bit_by_cloning() {
    assert_rolls_back(Backend::cpu(), |rig| (copy(&rig.world), rig.sleep.try_clone().unwrap()));
}

#[test]
fn a_heap_rolls_back_bit_for_bit_by_cloning_on_a_gpu() {
    let backend = Backend::gpu(&Gpu::open().unwrap());
    assert_rolls_back(backend, |rig| (copy(&rig.world), rig.sleep.try_clone().unwrap()));
}

#[test]
fn a_heap_rolls_back_bit_for_bit_by_serialising() {
    assert_rolls_back(Backend::cpu(), |rig| (reload(&rig.world), reload(&rig.sleep)));
}

/// A frozen stack with a joint, a declared link, a parked car, a force that waits, and a push that is yet
/// to be followed. Never edit the file: add one for each new version.
#[test]
fn a_saved_game_of_version_1_opens() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/rapier-game-v1.bin");
    let mut rig = Rig::new(Policy::Frontier);
    (rig.world, rig.sleep) = postcard::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    let [a, b, c] = [1, 2, 3].map(|index| RigidBodyHandle::from_raw_parts(index, 0));
    rig.assert_frozen(&[a, b]);
    assert_eq!(rig.sleep.evaluator().counts().total(), 7);
    rig.run(60);
    assert!(rig.at(c).x > 1.0);
    assert_eq!(rig.edit(b).user_force(), Vector::NEG_Y);
}

/// A pyramid of 15 crates with a fan and a box on it, whose load is on its way to the ground.
#[test]
fn a_saved_wall_of_version_1_stands_frozen_and_falls_when_it_loses_its_foot() {
    let mut rig = Rig::new(Policy::Frontier);
    let bytes = include_bytes!("../fixtures/rapier-game-v1-wall.bin");
    (rig.world, rig.sleep) = postcard::from_bytes(bytes).unwrap();
    let counts = rig.sleep.evaluator().counts();
    assert_eq!((counts.awake, counts.checking, counts.asleep), (2, 13, 2));
    let crates: Vec<_> = (1..=15).map(|index| RigidBodyHandle::from_raw_parts(index, 0)).collect();
    let before: Vec<_> = crates.iter().map(|&body| rig.at(body)).collect();
    // It may be saved again before it has taken a step.
    rig.sleep = reload(&rig.sleep);
    let wakes = rig.wakes();
    rig.run(1);
    assert!(crates.iter().all(|&body| rig.world.bodies[body].is_dynamic()) && rig.wakes() == wakes);
    assert_has_only_its_own_flags(&rig.world);
    rig.run(180);
    rig.assert_frozen(&crates[..14]);
    for (&body, &was) in crates.iter().zip(&before) {
        assert!(rig.at(body).distance(was) < 0.005);
    }
    crates[..5].iter().for_each(|&body| _ = rig.world.remove_body(body));
    rig.run(120);
    for (&body, was) in crates.iter().zip(before).skip(5) {
        assert!((was.y - rig.at(body).y - 1.0).abs() < 0.05);
    }
}

#[test]
fn a_world_that_release_0_1_saved_goes_on_without_its_adapter() {
    let bytes = include_bytes!("../fixtures/rapier-game-v1-wall.bin");
    let mut rig = Rig::new(Policy::Frontier);
    rig.world = postcard::take_from_bytes(bytes).unwrap().0;
    let crates: Vec<_> = (1..=15).map(|index| RigidBodyHandle::from_raw_parts(index, 0)).collect();
    assert!(crates[..14].iter().all(|&body| !rig.world.bodies[body].is_dynamic()));
    let before: Vec<_> = crates.iter().map(|&body| rig.at(body)).collect();
    rig.run(1);
    rig.assert_awake(&crates);
    rig.run(180);
    assert!(crates.iter().zip(before).all(|(&body, was)| rig.at(body).distance(was) < 0.005));
    assert_has_only_its_own_flags(&rig.world);
}

fn assert_has_only_its_own_flags(world: &PhysicsWorld) {
    for (_, shape) in world.colliders.iter() {
        assert_eq!(shape.active_collision_types(), ActiveCollisionTypes::default());
        assert_eq!(shape.active_events(), ActiveEvents::empty());
    }
}

#[test]
fn damaged_bytes_are_refused() {
    let mut rig = Rig::new(Policy::Frontier);
    rig.frozen_stack::<2>();
    let bytes = rig.sleep.snapshot().unwrap();
    let refusal = |bytes: &[u8]| match Adapter::restore(bytes, Backend::cpu()) {
        Err(Error::Snapshot(why)) => why,
        other => panic!("{other:?}"),
    };
    for at in 0..bytes.len() {
        refusal(&bytes[..at]);
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        assert_eq!(refusal(&flipped).contains("use a later release"), (8..12).contains(&at));
    }
    assert!(refusal(&rig.sleep.evaluator().snapshot().unwrap()).contains("Adapter::snapshot"));
}

#[test]
fn a_world_that_is_rolled_back_without_its_adapter_is_followed() {
    let mut rig = Rig::new(Policy::Frontier);
    let stack: [_; 3] = rig.frozen_stack();
    let frozen = copy(&rig.world);
    rig.edit(stack[0]).apply_impulse(Vector::X * 20.0, true);
    rig.run(20);
    let moving = std::mem::replace(&mut rig.world, frozen);
    rig.run(1);
    rig.assert_awake(&stack);
    rig.run(150);
    rig.assert_frozen(&stack);
    rig.world = moving;
    rig.run(200);
    assert!(rig.at(stack[2]).y < 2.0);
}

#[test]
fn a_world_that_was_saved_without_its_adapter_thaws() {
    let mut rig = Rig::new(Policy::Frontier);
    let wall = rig.wall(9, &cube());
    let restless = rig.restless_on(4.2, 9.0);
    rig.run(200);
    rig.assert_frozen(&wall);
    (rig.world, rig.sleep) =
        (reload(&rig.world), Adapter::new(evaluator(settings(Policy::Frontier))));
    rig.run(1);
    rig.assert_awake(&wall);
    rig.run(200);
    rig.assert_awake(&[restless]);
    rig.assert_frozen(&wall);
    assert!(rig.events().is_empty());
    assert_has_only_its_own_flags(&rig.world);
}

#[test]
fn a_restored_evaluator_counts_each_body_once() {
    let mut rig = Rig::new(Policy::Island);
    let stack: [_; 3] = rig.sleeping_stack();
    let saved = rig.sleep.evaluator().snapshot().unwrap();
    rig.sleep = Adapter::new(Evaluator::restore(&saved, Backend::cpu()).unwrap());
    rig.run(2);
    assert_eq!(rig.sleep.evaluator().counts().total(), 3);
    rig.assert_parked(&stack);
}
