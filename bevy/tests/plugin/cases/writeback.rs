//! What the host writes to a body's components must not come back as edits.

use super::prelude::host::rapier::prelude::{PhysicsWorld, RigidBodyHandle};
use super::prelude::islesleep::{Backend, Evaluator, State};
use super::prelude::*;

fn decisions(adapter: &Adapter) -> Vec<(Option<RigidBodyHandle>, State, Reason)> {
    let events = adapter.evaluator().events().iter();
    events.map(|it| (adapter.rapier_handle(it.body()), it.to(), it.reason())).collect()
}

#[test]
fn the_decisions_are_those_of_an_adapter_without_bevy() {
    // The first frame builds Rapier's sets, and has no length.
    let mut game = Game::new(Sleep::Ours);
    game.run(1);
    game.app.insert_resource(TimestepMode::Fixed { dt: FRAME, substeps: 1 });
    let context = game.context();
    let mut world = PhysicsWorld {
        bodies: game.get::<RapierRigidBodySet>(context).bodies.clone(),
        colliders: game.get::<RapierContextColliders>(context).colliders.clone(),
        impulse_joints: game.get::<RapierContextJoints>(context).impulse_joints.clone(),
        ..default()
    };
    let mut bare = Adapter::new(Evaluator::new(*SleepSettings::default(), Backend::cpu()).unwrap());

    for _ in 0..300 {
        bare.step(&mut world).unwrap();
        game.run(1);
        assert_eq!(decisions(game.get::<SleepContext>(context)), decisions(&bare));
    }
    assert!(game.sleeps(game.corner()));
}

#[test]
fn none_of_the_hosts_components_of_a_sleeper_changes() {
    let mut game = Game::settled(Sleep::Ours);
    let sleepers = game.sleepers();
    let world = game.app.world_mut();
    type Touched = Or<(Changed<Sleeping>, Changed<Transform>, Changed<Velocity>)>;
    let changed = world.register_system(|it: Query<Entity, Touched>| it.iter().collect::<Vec<_>>());
    assert!(world.run_system(changed).unwrap().contains(&sleepers[0]));
    game.run(30);
    let changed = game.app.world_mut().run_system(changed).unwrap();
    assert!(sleepers.iter().all(|brick| !changed.contains(brick)));
}
