//! Work follows the input. Each case runs at two sizes under Valgrind, which counts instructions,
//! so the outcome does not depend on the machine or its load.
#![cfg(target_os = "linux")]

use std::process::Command;

use islesleep::{Backend, Body, BodyHandle, Evaluator, Limit, Link, Policy, Profile, Settings};

const SIZES: [usize; 2] = [2000, 8000];
/// Linear work grows 4 times, sorting a little more, and quadratic work up to 16 times.
const MOST_GROWTH: f64 = 5.0;

/// Runs the calling test again for each size, and there runs `case`.
fn assert_linear(case: fn(usize)) {
    if let Ok(size) = std::env::var("ISLESLEEP_GROWTH_SIZE") {
        return case(size.parse().unwrap());
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let [small, large] = SIZES.map(|size| {
        let output = Command::new("valgrind")
            .args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"])
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", &test])
            .env("ISLESLEEP_GROWTH_SIZE", size.to_string())
            .output()
            .expect("these tests need valgrind; install your system's package of that name");
        let [out, log] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(out.contains("1 passed"), "{out}{log}");
        let count = log.split("refs:").nth(1).and_then(|rest| rest.split_whitespace().next());
        count.unwrap().replace(',', "").parse::<f64>().unwrap()
    });
    assert!(large < MOST_GROWTH * small, "{small} instructions grew to {large}");
}

fn world(policy: Policy) -> (Evaluator, BodyHandle) {
    let mut sleep =
        Evaluator::new(Settings::default().with_policy(policy), Backend::cpu()).unwrap();
    let ground = sleep.add_body(&Body::fixed()).unwrap();
    (sleep, ground)
}

fn put_on(sleep: &mut Evaluator, support: BodyHandle, body: Body) -> BodyHandle {
    let body = sleep.add_body(&body).unwrap();
    sleep.add_link(&Link::contact(body, support), true).unwrap();
    body
}

fn step(sleep: &mut Evaluator, dt: f32) {
    sleep.begin_step().unwrap();
    sleep.end_step(dt).unwrap();
}

#[test]
fn a_step_of_varying_length_costs_nothing_for_sleepers_with_no_delay() {
    assert_linear(|size| {
        let (mut sleep, ground) = world(Policy::Island);
        let hasty = Body::dynamic().with_limits(Profile::new().with(Limit::Delay, 0.0));
        for index in 0..size {
            put_on(&mut sleep, ground, hasty.with_radius(1.001f32.powi(index as i32)));
        }
        put_on(&mut sleep, ground, hasty.with_can_sleep(false));
        (0..size / 50).for_each(|index| step(&mut sleep, 0.01 + index as f32 * 1e-5));
        assert_eq!(sleep.counts().asleep, size);
    });
}

#[test]
fn editing_and_removing_each_of_many_profiles() {
    assert_linear(|size| {
        let (mut sleep, ground) = world(Policy::Island);
        let profiles: Vec<_> =
            (0..size / 8).map(|_| sleep.add_profile(&Profile::new()).unwrap()).collect();
        for &profile in &profiles {
            put_on(&mut sleep, ground, Body::dynamic().with_profile(profile));
        }
        step(&mut sleep, 1.0);
        for &profile in &profiles {
            sleep.edit_profile(profile, &Profile::new().with(Limit::Delay, 2.0), true).unwrap();
            sleep.remove_profile(profile, false).unwrap();
        }
        assert_eq!(sleep.begin_step().unwrap().len(), profiles.len());
    });
}

#[test]
fn removing_many_checking_bodies() {
    assert_linear(|size| {
        let (mut sleep, ground) = world(Policy::Frontier);
        let hub = put_on(&mut sleep, ground, Body::dynamic().with_can_sleep(false));
        let bodies: Vec<_> = (0..size).map(|_| put_on(&mut sleep, hub, Body::dynamic())).collect();
        (0..2).for_each(|_| step(&mut sleep, 1.0));
        assert_eq!(sleep.checking(), bodies);
        bodies[1..].iter().for_each(|&body| sleep.remove_body(body, true).unwrap());
        assert_eq!(sleep.checking(), &bodies[..1]);
    });
}

#[test]
fn many_impacts_at_once_on_what_lies_on_one_deck() {
    assert_linear(|size| {
        let (mut sleep, ground) = world(Policy::Frontier);
        let mut lay = |below| {
            let body = sleep.add_body(&Body::dynamic()).unwrap();
            for load in [islesleep::Load::new(), islesleep::Load::new().with_force([0.0; 3])] {
                sleep.add_link(&Link::contact(body, below).with_load(load), true).unwrap();
            }
            body
        };
        let deck = lay(ground);
        let bodies: Vec<_> = (0..size).map(|_| lay(deck)).collect();
        step(&mut sleep, 1.0);
        bodies.iter().for_each(|&body| sleep.apply_impulse(body, [0.7, 0.0, 0.0], true).unwrap());
        assert_eq!(sleep.begin_step().unwrap().len(), bodies.len() + 1);
    });
}

#[test]
fn explaining_a_whole_rope_briefly() {
    assert_linear(|size| {
        let (mut sleep, ground) = world(Policy::Island);
        let mut rope = vec![put_on(&mut sleep, ground, Body::dynamic().with_can_sleep(false))];
        (0..size).for_each(|index| {
            let next = put_on(&mut sleep, rope[index], Body::dynamic());
            rope.push(next);
        });
        step(&mut sleep, 1.0);
        let all: Vec<_> =
            sleep.explain_all(&rope, 12).unwrap().map(|why| why.to_string()).collect();
        assert!(
            all[size].contains(&format!("held by #1 ({size} links away by #{size}")),
            "{}",
            all[size]
        );
    });
}

#[cfg(feature = "rapier")]
#[test]
fn removing_and_retyping_many_kinematic_bodies_in_rapier() {
    use islesleep::rapier3d::prelude::{PhysicsWorld, RigidBodyBuilder, RigidBodyType};

    assert_linear(|size| {
        let mut sleep = islesleep::rapier::Adapter::new(world(Policy::Island).0);
        let mut world = PhysicsWorld::new();
        let bodies: Vec<_> = (0..2 * size)
            .map(|_| world.bodies.insert(RigidBodyBuilder::kinematic_velocity_based()))
            .collect();
        sleep.step(&mut world).unwrap();
        for pair in bodies.chunks(2) {
            world.remove_body(pair[0]).unwrap();
            world.bodies[pair[1]].set_body_type(RigidBodyType::Fixed, true);
        }
        sleep.step(&mut world).unwrap();
        assert_eq!(sleep.evaluator().bodies().count(), size + 1);
    });
}

#[cfg(feature = "rapier")]
mod in_rapier {
    use islesleep::rapier::Adapter;
    use islesleep::{Backend, Evaluator, Settings};
    use rapier3d::prelude::*;

    /// Edits each collider of one body, on some of which a box lies if it is fixed.
    fn edit_all_parts(body: RigidBodyBuilder, parts: usize) {
        let mut world = PhysicsWorld::new();
        let mut sleep = Adapter::new(Evaluator::new(Settings::default(), Backend::cpu()).unwrap());
        let (body, cube) = (world.insert_body(body), ColliderBuilder::cuboid(0.5, 0.5, 0.5));
        for index in 0..parts {
            let at = Vector::new((index % 50) as f32, 0.0, (index / 50) as f32) * 2.0;
            world.insert_collider(cube.clone().translation(at), Some(body));
            if world.bodies[body].is_fixed() {
                world.insert(RigidBodyBuilder::dynamic().translation(at + Vector::Y), cube.clone());
            }
        }
        sleep.step(&mut world).unwrap();
        for part in world.bodies[body].colliders().to_vec() {
            world.colliders[part].set_friction(0.1);
        }
        sleep.step(&mut world).unwrap();
        assert!(sleep.evaluator().counts().awake > 0);
    }

    #[test]
    fn editing_each_tile_of_a_level() {
        super::assert_linear(|size| edit_all_parts(RigidBodyBuilder::fixed(), size / 2));
    }

    #[test]
    fn editing_each_part_of_a_dynamic_body() {
        super::assert_linear(|size| edit_all_parts(RigidBodyBuilder::dynamic(), size / 2));
    }
}
