//! Apps with both of bevy_rapier's crates, or with neither.

use bevy::prelude::*;
use bevy_islesleep::{IslesleepPlugin, SleepError, SleepState};
use bevy_rapier2d::prelude as flat;

use crate::in_3d::cases::game::{Game, Sleep};

#[test]
fn one_plugin_serves_both_crates_in_one_app() {
    let mut game = Game::with(Sleep::Ours, |app| {
        app.add_plugins(flat::RapierPhysicsPlugin::<()>::default());
    });
    game.build_wall(14, 4);
    game.spawn((flat::Collider::cuboid(5.0, 0.5), Transform::default()));
    let ball = flat::Collider::ball(0.5);
    let ball = game.spawn((flat::RigidBody::Dynamic, ball, Transform::from_xyz(0.0, 1.0, 0.0)));
    game.settle();
    assert!(game.get::<SleepState>(ball).is_sleeping());
}

#[test]
fn an_app_without_physics_gets_an_error() {
    let mut app = App::new();
    app.add_plugins(IslesleepPlugin::default()).update();
    let mut errors = app.world_mut().resource_mut::<Messages<SleepError>>();
    assert_eq!(errors.drain().collect::<Vec<_>>(), [SleepError::NoPhysics]);
}
