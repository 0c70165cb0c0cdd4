//! The plugin's own components, messages, settings and explanations.

use bevy::ecs::system::RunSystemOnce;

use super::prelude::*;

#[test]
fn each_sleep_and_wake_is_one_message() {
    let mut game = Game::settled(Sleep::Ours);
    let (slept, woke) = (game.take::<BodySlept>(), game.take::<BodyWoke>());
    for &brick in &game.bricks {
        let sleeps = slept.iter().filter(|it| it.entity == brick).count();
        let wakes = woke.iter().filter(|it| it.entity == brick).count();
        assert_eq!(sleeps, wakes + usize::from(game.sleeps(brick)));
    }

    let sleepers = game.sleepers().len();
    let entity = game.corner();
    game.kick(entity, vect(0.0, 2.0));
    game.run(1);
    let woke = game.take::<BodyWoke>();
    assert!(woke.contains(&BodyWoke { entity, reason: Reason::Requested }), "{woke:?}");
    assert_eq!(woke.len(), sleepers - game.sleepers().len());
}

#[test]
fn only_an_enabled_dynamic_body_has_a_state() {
    let mut game = Game::settled(Sleep::Ours);
    assert!(!game.has::<SleepState>(game.plinth));
    let brick = game.corner();
    let has_state = |game: &mut Game| {
        game.run(1);
        game.has::<SleepState>(brick)
    };
    game.insert(brick, RigidBodyDisabled);
    assert!(!has_state(&mut game));
    game.remove::<RigidBodyDisabled>(brick);
    assert!(has_state(&mut game));
    game.insert(brick, RigidBody::Fixed);
    assert!(!has_state(&mut game));
    game.insert(brick, RigidBody::Dynamic);
    assert!(has_state(&mut game));
    game.remove::<RigidBody>(brick);
    assert!(!has_state(&mut game));
}

#[test]
fn an_explanation_names_entities() {
    let mut game = Game::settled(Sleep::Ours);
    let (fan, corner, nobody) = (game.fan, game.corner(), game.spawn(()));
    game.insert(fan, Name::new("fan"));
    let ask = move |why: Explain| (why.describe(fan), why.explain(corner), why.explain(nobody));
    let (words, corner, none) = game.app.world_mut().run_system_once(ask).unwrap();
    assert!(words.as_ref().unwrap().contains(&format!("fan ({fan})")), "{words:?}");
    assert_eq!(corner.unwrap().state, game.get::<SleepState>(game.corner()).get());
    assert_eq!(none.unwrap_err(), SleepError::NoState { entity: nobody });
}

fn change_settings(game: &mut Game, change: impl Fn(islesleep::Settings) -> islesleep::Settings) {
    let mut settings = game.app.world_mut().resource_mut::<SleepSettings>();
    settings.0 = change(settings.0);
}

#[test]
fn a_change_of_settings_takes_effect() {
    let mut game = Game::settled(Sleep::Ours);
    change_settings(&mut game, |it| it.with_policy(Policy::Island));
    game.run(60);
    assert_eq!(game.sleepers(), []);
    change_settings(&mut game, |it| it.with_policy(Policy::Frontier));
    game.settle();
}

#[test]
fn the_length_unit_is_the_contexts_unless_the_settings_have_one() {
    let physics = RapierPhysicsPlugin::<()>::default().with_length_unit(100.0);
    let mut game = Game::with_physics(Sleep::Ours, physics);
    for (set, used) in [(1.0, 100.0), (30.0, 30.0), (1.0, 100.0)] {
        change_settings(&mut game, |it| it.with_length_unit(set));
        game.run(3);
        let context = game.context();
        assert_eq!(game.get::<SleepContext>(context).evaluator().settings().length_unit(), used);
    }
}

#[test]
fn bad_settings_give_one_error_and_the_last_good_ones_stay() {
    let mut game = Game::settled(Sleep::Ours);
    change_settings(&mut game, |it| it.with_limit(Limit::Delay, f32::NAN));
    game.run(5);
    assert!(matches!(game.take()[..], [SleepError::Settings { .. }]));
    assert!(game.sleeps(game.corner()));
}

#[test]
fn a_bad_gravity_gives_one_error_and_the_game_goes_on_once_it_is_mended() {
    let mut game = Game::settled(Sleep::Ours);
    let gravity = std::mem::replace(&mut game.configure().gravity, Vect::NAN);
    game.run(5);
    assert!(matches!(game.take()[..], [SleepError::Step { .. }]));
    game.configure().gravity = -gravity;
    let start = game.place(game.corner());
    game.run(30);
    assert!(game.place(game.corner()).y > start.y + 1.0);
}
