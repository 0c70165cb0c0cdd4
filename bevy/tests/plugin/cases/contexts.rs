//! Several contexts, and those that are left to the host.

use super::prelude::*;

#[test]
fn each_context_has_its_own_adapter_and_a_body_can_change_between_them() {
    let mut game = Game::settled(Sleep::Ours);
    let upside_down =
        RapierConfiguration { gravity: vect(0.0, 9.81), ..RapierConfiguration::new(1.0) };
    let other = game.spawn((RapierContextSimulation::default(), upside_down));
    let (brick, start) = (game.corner(), game.place(game.corner()));
    game.insert(brick, RapierContextEntityLink(other));
    game.edit::<Sleeping>(brick).sleeping = false;
    game.run(90);

    assert!(game.place(brick).y > start.y + 5.0 && !game.get::<SleepState>(brick).is_sleeping());
    let counts =
        [game.context(), other].map(|it| game.get::<SleepContext>(it).evaluator().counts());
    assert_eq!(counts.map(|it| it.total()), [game.bricks.len(), 1]);
    game.settle();
}

/// The wall must stand without the plugin's help from `leave` until `come_back`, and then sleep again.
fn is_left_to_the_host<T>(leave: impl Fn(&mut Game) -> T, come_back: impl Fn(&mut Game, T)) {
    let mut game = Game::settled(Sleep::Ours);
    let (brick, start, context) = (game.corner(), game.place(game.corner()), game.context());
    let kept = leave(&mut game);
    game.run(30);
    assert!(!game.has::<SleepContext>(context) && !game.has::<SleepState>(brick));
    assert_eq!(game.get::<RapierContextSimulation>(context).step_stats().num_steps, 1);
    assert_near(start, game.place(brick), 0.01);
    come_back(&mut game, kept);
    game.settle();
    assert_near(start, game.place(brick), 0.01);
}

#[test]
fn one_that_only_detects_collisions_is_left_to_the_host() {
    is_left_to_the_host(
        |game| game.configure().simulation_mode = SimulationMode::CollisionOnly,
        |game, ()| game.configure().simulation_mode = SimulationMode::Full,
    );
}

#[test]
fn so_is_one_with_a_soft_body() {
    is_left_to_the_host(|game| game.spawn((soft_body(), Transform::default())), Game::despawn);
}
