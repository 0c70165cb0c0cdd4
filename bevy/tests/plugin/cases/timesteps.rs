//! The ways in which the host keeps time.

use super::prelude::*;

/// Throws a stone beside the wall. Its flight must be the same to the last bit at every frame.
#[track_caller]
fn keeps_time(modes: &[TimestepMode], physics: fn() -> RapierPhysicsPlugin) {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::with_physics(sleep, physics());
        game.app.insert_resource(modes[0]);
        game.build_wall(14, 4);
        game.settle();
        let stone = game.block(RigidBody::Dynamic, [20.0, 30.0], [0.2, 0.2]);
        game.insert(stone, (Velocity::linear(vect(3.0, 0.0)), TransformInterpolation::default()));
        let mut flight = Vec::new();
        for &mode in modes {
            game.app.insert_resource(mode);
            for _ in 0..20 {
                game.run(1);
                flight.push(game.place(stone));
            }
        }
        assert_eq!(game.sleeps(game.corner()), sleep == Sleep::Ours);
        flight
    });
    assert!(ours.last().unwrap().x > 20.5);
    assert_eq!(plain, ours);
}

#[test]
fn fixed_with_substeps() {
    keeps_time(&[TimestepMode::Fixed { dt: 0.02, substeps: 3 }], default);
}

#[test]
fn variable_with_substeps_and_a_time_scale() {
    let scaled = |time_scale| TimestepMode::Variable { max_dt: 0.02, time_scale, substeps: 2 };
    keeps_time(&[1.0, 0.0, 0.5, 2.0].map(scaled), default);
}

#[test]
fn interpolated_with_steps_longer_and_shorter_than_a_frame() {
    let mode = |(dt, time_scale)| TimestepMode::Interpolated { dt, time_scale, substeps: 2 };
    keeps_time(&[(0.04, 1.0), (0.04, 0.0), (0.007, 0.5)].map(mode), default);
}

#[test]
fn in_the_fixed_schedule() {
    let physics = || RapierPhysicsPlugin::default().in_fixed_schedule();
    keeps_time(&[TimestepMode::Fixed { dt: 1.0 / 64.0, substeps: 1 }], physics);
}

#[test]
fn a_pause_holds_the_world_and_keeps_the_edits_made_in_it() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::settled(sleep);
        let (brick, start, fan) = (game.corner(), game.place(game.corner()), game.fan);
        let turn = *game.get::<Transform>(fan);
        game.configure().physics_pipeline_active = false;
        game.kick(brick, vect(0.0, 4.0));
        game.run(10);
        assert_eq!((game.place(brick), *game.get::<Transform>(fan)), (start, turn));
        assert!(!game.configure().physics_pipeline_active);
        game.configure().physics_pipeline_active = true;
        game.run(15);
        assert!(sleep == Sleep::Rapiers || !game.sleepers().is_empty());
        game.place(brick) - start
    });
    assert!(ours.y > 0.5);
    assert_near(plain, ours, 0.01);
}

#[test]
fn a_wake_between_two_steps_is_not_taken_back() {
    let mut game = Game::settled(Sleep::Ours);
    let brick = game.corner();
    game.app.insert_resource(TimestepMode::Interpolated {
        dt: FRAME * 4.0,
        time_scale: 0.25,
        substeps: 1,
    });
    game.run(1);
    game.edit::<Sleeping>(brick).sleeping = false;
    for _ in 0..8 {
        game.run(1);
        assert!(!game.sleeps(brick));
    }
    assert!(!game.get::<SleepState>(brick).is_sleeping());
}
