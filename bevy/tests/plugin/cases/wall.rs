//! A whole game.

use super::prelude::*;

const BLASTED: usize = 3;

/// Returns where each brick was before the blast, and where it ends.
fn play(sleep: Sleep, unit: f32) -> Vec<[Vec3; 2]> {
    let physics = RapierPhysicsPlugin::<()>::default().with_length_unit(unit);
    let mut game = Game::with_physics(sleep, physics);
    game.unit = unit;
    game.build_wall(16, 6);
    game.settle();
    let bricks = game.bricks.clone();
    let before: Vec<_> = bricks.iter().map(|&brick| game.place(brick)).collect();

    for (rank, &brick) in bricks.iter().rev().take(BLASTED).enumerate() {
        game.kick(brick, vect(9.0 - 2.0 * rank as f32, 5.0));
    }
    game.run(150);
    game.despawn(game.plinth);
    game.run(120);

    if sleep == Sleep::Ours {
        assert!(game.sleepers().len() * 2 > bricks.len(), "most of it sleeps again");
    }
    assert!(!game.sleeps(game.fan));
    before.into_iter().zip(bricks).map(|(before, brick)| [before, game.place(brick)]).collect()
}

fn ends_alike(unit: f32) {
    let [plain, ours] = twins(|sleep| play(sleep, unit));
    let standing = plain.len() - BLASTED;
    for (brick, ([start, plain], [_, ours])) in plain.into_iter().zip(ours).enumerate() {
        if brick < standing {
            assert!((start.y - ours.y - 0.25).abs() < 0.05, "it drops by the plinth's height");
            assert_near(plain, ours, 0.05);
        } else {
            // How a brick tumbles as it lands turns on the last bits of its pose.
            assert!(ours.y < 0.6 && ours.x > start.x + 5.0, "{ours} is on the floor, off the wall");
            assert_near(plain, ours, 0.1 * start.distance(plain));
        }
    }
}

#[test]
fn a_wall_sleeps_is_blasted_loses_its_support_and_ends_as_without_the_plugin() {
    ends_alike(1.0);
}

#[test]
fn so_it_does_at_a_hundred_pixels_to_the_metre() {
    ends_alike(100.0);
}
