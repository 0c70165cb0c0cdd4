//! The host's messages.

use std::sync::mpsc::channel;

use super::prelude::host::rapier::prelude::{ChannelEventCollector, CollisionEventFlags};
use super::prelude::*;

/// The collisions since the last call, as whether each started, the two bricks' numbers, and the flags.
fn collisions(game: &mut Game) -> Vec<(bool, [Option<usize>; 2], u32)> {
    let describe = |game: &Game, event| {
        let (CollisionEvent::Started(a, b, flags) | CollisionEvent::Stopped(a, b, flags)) = event;
        let mut pair = [a, b].map(|end| game.bricks.iter().position(|&brick| brick == end));
        pair.sort();
        (matches!(event, CollisionEvent::Started(..)), pair, flags.bits())
    };
    let mut all: Vec<_> = game.take().into_iter().map(|event| describe(game, event)).collect();
    all.sort();
    all
}

#[test]
fn collisions_come_as_without_the_plugin_through_sleep_wake_and_despawn() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::new(sleep);
        for brick in game.bricks.clone() {
            game.insert(brick, (ActiveEvents::COLLISION_EVENTS, CollidingEntities::default()));
        }
        game.settle();
        let built = collisions(&mut game);
        let [neighbour, corner] = *game.bricks.last_chunk().unwrap();
        assert_eq!(game.get::<CollidingEntities>(corner).len(), 2);
        game.despawn(neighbour);
        game.run(5);
        let despawned = collisions(&mut game);
        game.kick(corner, vect(0.0, 4.0));
        game.run(10);
        assert!(game.get::<CollidingEntities>(corner).is_empty());
        [built, despawned, collisions(&mut game)]
    });
    assert_eq!(plain, ours);
    let [built, despawned, kicked] = ours;
    assert!(built.len() > 60 && kicked.len() == 2);
    let flags: Vec<_> = despawned.iter().map(|it| it.2).collect();
    assert_eq!(flags, [CollisionEventFlags::REMOVED.bits(); 2]);
}

#[test]
fn a_blow_on_a_sleeper_has_its_force_and_reaches_the_games_own_handler() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::settled(sleep);
        let ((collided, collisions), (pressed, forces)) = (channel(), channel());
        let context = game.context();
        let handler = ChannelEventCollector::new(collided, pressed, channel().0);
        game.edit::<RapierContextSimulation>(context).set_event_handler(handler);
        let above = game.place(game.corner()) + Vec3::Y;
        let stone = game.block(RigidBody::Dynamic, [above.x, above.y], [0.2, 0.2]);
        game.insert(stone, ActiveEvents::COLLISION_EVENTS | ActiveEvents::CONTACT_FORCE_EVENTS);
        game.run(30);

        let heard = game.take::<ContactForceEvent>();
        assert_eq!(forces.try_iter().count(), heard.len());
        assert_eq!(collisions.try_iter().count(), game.take::<CollisionEvent>().len());
        let pair = [heard[0].collider1, heard[0].collider2];
        assert!(heard[0].started && pair.contains(&stone) && pair.contains(&game.corner()));
        heard.iter().map(|it| it.total_force_magnitude).sum::<f32>()
    });
    assert!((ours / plain - 1.0).abs() < 0.05, "{plain} without the plugin, and {ours} with it");
}

#[test]
fn a_body_that_is_not_finite_is_quarantined() {
    for mut game in twins(Game::settled) {
        let stone = game.block(RigidBody::Dynamic, [20.0, 5.0], [0.2, 0.2]);
        game.run(2);
        game.edit::<Velocity>(stone).linear = Vect::NAN;
        game.run(3);
        let quarantines = game.take::<PhysicsQuarantineEvent>();
        assert_eq!(quarantines.iter().map(|it| &it.bodies[..]).collect::<Vec<_>>(), [[stone]]);
        assert!(game.has::<RigidBodyDisabled>(stone) && !game.has::<SleepState>(stone));
    }
}
