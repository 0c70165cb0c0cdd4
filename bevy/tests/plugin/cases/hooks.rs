//! The game's hooks.

use bevy::ecs::system::SystemParam;

use super::prelude::*;

#[derive(Component)]
struct Ghost;

/// Lets ghosts pass through everything, and makes any other collider with hooks slippery.
#[derive(SystemParam)]
pub struct Ghosts<'w, 's> {
    ghosts: Query<'w, 's, (), With<Ghost>>,
    /// The host lets hooks read this, and so must the plugin.
    _configs: Query<'w, 's, &'static RapierConfiguration>,
}

impl BevyPhysicsHooks for Ghosts<'_, '_> {
    fn filter_contact_pair(&self, pair: PairFilterContextView) -> Option<SolverFlags> {
        let is_haunted = [pair.collider1(), pair.collider2()].map(|it| self.ghosts.contains(it));
        (is_haunted == [false; 2]).then(SolverFlags::default)
    }

    fn filter_intersection_pair(&self, _: PairFilterContextView) -> bool {
        false
    }

    fn modify_solver_contacts(&self, mut contact: ContactModificationContextView) {
        contact.set_friction(0.0);
    }
}

#[test]
fn all_three_hooks_are_called() {
    let mut game = Game::bare(Sleep::Ours);
    game.app.add_plugins((RapierPhysicsPlugin::<Ghosts>::default(), with_hooks()));
    game.build_wall(14, 4);
    game.settle();
    let ghost = game.block(RigidBody::Dynamic, [4.0, 4.0], [0.2, 0.2]);
    game.insert(ghost, (Ghost, ActiveHooks::FILTER_CONTACT_PAIRS));
    let puck = game.block(RigidBody::Dynamic, [20.0, 0.2], [0.2, 0.2]);
    game.insert(puck, (Velocity::linear(vect(2.0, 0.0)), ActiveHooks::MODIFY_SOLVER_CONTACTS));
    let deaf = game.block(RigidBody::Fixed, [21.0, 0.2], [0.2, 0.2]);
    game.insert(
        deaf,
        (Sensor, ActiveEvents::COLLISION_EVENTS, ActiveHooks::FILTER_INTERSECTION_PAIR),
    );
    game.run(70);
    assert!(game.place(ghost).y < -1.0);
    assert!(game.place(puck).x > 22.2);
    assert_eq!(game.take::<CollisionEvent>(), []);
}
