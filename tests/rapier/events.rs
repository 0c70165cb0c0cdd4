//! Collision events are those of a run with sleep off.

use islesleep::Policy;
use rapier3d::prelude::*;

use crate::rig::{Rig, Touching, cube, dynamic, watched};

#[test]
fn events_pair_up_when_frozen_neighbours_change_their_colliders() {
    for wait in [0, 1, 100] {
        let mut rig = Rig::new(Policy::Frontier);
        let [a, b] = [0.0, 0.999].map(|x| rig.add(dynamic(x, 0.5, 0.0), watched(cube())));
        let trigger =
            watched(ColliderBuilder::cuboid(0.5, 0.1, 0.1)).translation(Vector::X * 0.002);
        let trigger = rig.world.insert_collider(trigger, Some(a));
        rig.restless_on(0.0, 1.0);
        rig.run(150);
        rig.assert_frozen(&[a, b]);
        rig.world.colliders[trigger].set_sensor(true);
        rig.run(wait);
        let neighbours = rig.collider(b);
        rig.world.colliders.set_parent(neighbours, None, &mut rig.world.bodies);
        rig.run(100);
        rig.world.remove_collider(trigger);
        rig.sleep.evaluator_mut().wake_all().unwrap();
        rig.run(2);

        let mut touching = Touching::default();
        touching.hear(rig.events());
        let is_watched =
            |pair: [_; 2]| pair.contains(&neighbours) || pair.contains(&rig.collider(a));
        assert_eq!(touching.0, Touching::in_world(&rig.world, is_watched).0);
    }
}

#[test]
fn events_that_are_switched_on_directly_arrive() {
    let mut rig = Rig::new(Policy::Frontier);
    let a = rig.add(dynamic(0.0, 2.0, 0.0), cube());
    rig.run(1);
    let shape = rig.collider(a);
    rig.world.colliders[shape].set_active_events(ActiveEvents::COLLISION_EVENTS);
    rig.run(60);
    assert!(matches!(rig.events()[..], [CollisionEvent::Started(..)]));
}
