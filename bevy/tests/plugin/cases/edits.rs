//! What a game does to a sleeping wall.

use bevy::ecs::system::RunSystemOnce;

use super::prelude::*;

/// Edits the corner brick, and checks that it goes as far as without the plugin, and at least `least`.
/// The time is short enough for a wake that is one step late to show.
#[track_caller]
fn moves_alike(least: f32, edit: impl Fn(&mut Game, Entity)) {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::settled(sleep);
        let (brick, start) = (game.corner(), game.place(game.corner()));
        assert_eq!(game.sleeps(brick), sleep == Sleep::Ours);
        edit(&mut game, brick);
        game.run(10);
        game.place(brick) - start
    });
    assert!(ours.length() > least, "it moved by {ours}");
    assert_near(plain, ours, 0.01);
}

#[test]
fn a_force_lifts_a_sleeper() {
    moves_alike(0.25, |game, brick| {
        let force = game.impulse_for(brick, vect(0.0, 30.0));
        game.insert(brick, ExternalForce { force, ..default() });
    });
}

#[test]
fn a_velocity_throws_it() {
    moves_alike(0.25, |game, brick| game.edit::<Velocity>(brick).linear = vect(1.0, 4.0));
}

#[test]
fn it_falls_from_where_its_transform_puts_it() {
    moves_alike(2.0, |game, brick| game.edit::<Transform>(brick).translation.y += 3.0);
}

#[test]
fn it_follows_a_support_that_is_moved() {
    moves_alike(0.1, |game, _| game.edit::<Transform>(game.plinth).translation.y -= 0.2);
}

#[test]
fn it_rides_a_support_that_turns_kinematic() {
    moves_alike(0.1, |game, _| {
        let rising = Velocity::linear(vect(0.0, 1.0));
        game.insert(game.plinth, (RigidBody::KinematicVelocityBased, rising));
    });
}

#[test]
fn it_falls_when_its_support_loses_its_collider() {
    moves_alike(0.1, |game, _| game.remove::<Collider>(game.plinth));
}

#[test]
fn a_new_joint_pulls_it() {
    moves_alike(0.1, |game, brick| {
        let above = game.place(brick) + Vec3::Y * 3.0;
        let hook = game.spawn((RigidBody::Fixed, Transform::from_translation(above)));
        let spring = SpringJointBuilder::new(2.0, 30.0, 1.0);
        game.insert(brick, ImpulseJoint::new(hook, spring));
    });
}

#[test]
fn a_motor_that_is_switched_on_turns_a_sleeper() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::new(sleep);
        let (mount, above) = (game.corner(), game.place(game.corner()) + Vec3::Y * 0.75);
        let vane = game.block(RigidBody::Dynamic, [above.x, above.y], [0.3, 0.03]);
        let joint = |speed| {
            ImpulseJoint::new(
                mount,
                hinge().local_anchor1(vect(0.0, 0.75)).motor_velocity(speed, 10.0),
            )
        };
        game.insert(vane, joint(0.0));
        game.settle();
        // Writing the same joint again is no edit.
        for _ in 0..10 {
            game.insert(vane, joint(0.0));
            game.run(1);
            assert_eq!(game.sleeps(vane), sleep == Sleep::Ours);
        }
        game.insert(vane, joint(2.0));
        game.run(30);
        game.get::<Transform>(vane).rotation.to_scaled_axis()
    });
    assert!(ours.z > 0.5);
    assert_near(plain, ours, 0.02);
}

#[test]
fn a_ray_finds_a_sleeper_among_the_dynamic_bodies() {
    let mut game = Game::settled(Sleep::Ours);
    let above = game.place(game.corner()) + Vec3::Y;
    let cast = move |contexts: ReadRapierContext| {
        let (from, down) = (vect(above.x, above.y), vect(0.0, -1.0));
        contexts.single().unwrap().cast_ray(from, down, 5.0, true, QueryFilter::only_dynamic())
    };
    let (hit, distance) = game.app.world_mut().run_system_once(cast).unwrap().unwrap();
    assert!(hit == game.corner() && game.sleeps(hit));
    assert!((distance - 0.75).abs() < 0.01);
}

#[test]
fn a_character_pushes_a_sleeper() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::settled(sleep);
        let (brick, start) = (game.corner(), game.place(game.corner()));
        // The host would overwrite each push with the velocity that it last wrote back.
        game.remove::<Velocity>(brick);
        let place = Transform::from_translation(start + Vec3::new(0.9, 0.05, 0.0));
        let controller = KinematicCharacterController { custom_mass: Some(50.0), ..default() };
        let character = game.spawn((Collider::ball(0.2), place, controller));
        for _ in 0..40 {
            game.edit::<KinematicCharacterController>(character).translation =
                Some(vect(-0.02, 0.0));
            game.run(1);
        }
        game.place(brick) - start
    });
    assert_near(plain, ours, 0.03);
    assert!(ours.x < -0.04, "it moved by {ours}");
}
