//! The host's `Sleeping`.

use super::prelude::*;

#[test]
fn it_follows_the_state_at_every_frame_and_keeps_the_games_thresholds() {
    let own = Sleeping { normalized_linear_threshold: 0.07, angular_threshold: 0.3, ..default() };
    let mut game = Game::new(Sleep::Ours);
    game.bricks.clone().into_iter().for_each(|brick| game.insert(brick, own));
    game.run(2);
    for frame in 0..150 {
        if frame == 100 {
            assert!(game.sleeps(game.corner()));
            game.kick(game.corner(), vect(0.0, 2.0));
        }
        game.run(1);
        for &brick in &game.bricks {
            let sleeping = game.get::<SleepState>(brick).is_sleeping();
            assert_eq!(*game.get::<Sleeping>(brick), Sleeping { sleeping, ..own });
        }
    }
}

#[test]
fn a_system_before_the_writeback_sees_each_change_once() {
    #[derive(Component, Default)]
    struct Changes(usize);

    let mut game = Game::new(Sleep::Ours);
    let count = |mut changed: Query<&mut Changes, Changed<Sleeping>>| {
        changed.iter_mut().for_each(|mut changes| changes.0 += 1);
    };
    game.app.add_systems(PostUpdate, count.in_set(PhysicsSet::StepSimulation));
    game.bricks.clone().into_iter().for_each(|brick| game.insert(brick, Changes::default()));
    game.settle();
    game.run(1);
    let added_and_slept = |&brick: &Entity| game.get::<Changes>(brick).0 == 2;
    assert!(game.sleepers().iter().all(added_and_slept));
}

#[test]
fn disabled_wakes_a_body_and_keeps_it_awake_until_it_is_taken_back() {
    let mut game = Game::settled(Sleep::Ours);
    let brick = game.corner();
    game.insert(brick, Sleeping::disabled());
    for _ in 0..90 {
        game.run(1);
        assert_eq!(*game.get::<Sleeping>(brick), Sleeping::disabled());
    }
    game.remove::<Sleeping>(brick);
    game.run(90);
    assert!(game.get::<SleepState>(brick).is_sleeping());
}

#[test]
fn the_games_delay_and_threshold_count() {
    for mut game in twins(|sleep| Game::with(sleep, |_| ())) {
        let [patient, drifting, strict] = [0.0, 5.0, 10.0].map(|y| {
            let body = game.block(RigidBody::Dynamic, [0.0, y], [0.5, 0.5]);
            game.insert(body, GravityScale(0.0));
            body
        });
        game.edit::<Sleeping>(patient).time_until_sleep = 2.0;
        game.edit::<Sleeping>(drifting).normalized_linear_threshold = 50.0;
        for body in [drifting, strict] {
            game.edit::<Velocity>(body).linear = vect(0.3, 0.0);
        }
        game.run(100);
        assert_eq!([patient, drifting, strict].map(|it| game.sleeps(it)), [false, true, false]);
        game.run(40);
        assert!(game.sleeps(patient));
    }
}

#[test]
fn writing_false_wakes_any_sleeper() {
    let mut game = Game::settled(Sleep::Ours);
    // The last of each state: Rapier itself has a checking body awake.
    for state in [islesleep::State::Checking, islesleep::State::Asleep] {
        let has_state = |&brick: &Entity| game.get::<SleepState>(brick).get() == state;
        let brick = game.bricks.iter().copied().rfind(has_state).unwrap();
        game.edit::<Sleeping>(brick).sleeping = false;
        game.run(10);
        assert!(!game.sleeps(brick) && !game.get::<SleepState>(brick).is_sleeping());
        game.settle();
    }
}

#[test]
fn writing_true_stops_a_falling_body_and_false_lets_it_go() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::with(sleep, |_| ());
        let stone = game.block(RigidBody::Dynamic, [0.0, 0.0], [0.5, 0.5]);
        // The host would take its own writeback of this for a push, and wake the stone.
        game.remove::<Velocity>(stone);
        game.run(10);
        [true, false].map(|sleeping| {
            game.edit::<Sleeping>(stone).sleeping = sleeping;
            game.run(20);
            assert_eq!(game.sleeps(stone), sleeping, "{sleep:?}");
            game.place(stone)
        })
    });
    assert_near(plain[0], ours[0], 1e-4);
    assert_near(plain[1], ours[1], 1e-4);
}

#[test]
fn a_body_that_is_spawned_asleep_stays_so() {
    let mut game = Game::with(Sleep::Ours, |_| ());
    let stone = game.block(RigidBody::Dynamic, [0.0, 3.0], [0.5, 0.5]);
    game.edit::<Sleeping>(stone).sleeping = true;
    game.run(20);
    assert!(game.sleeps(stone) && game.get::<SleepState>(stone).is_sleeping());
    assert_eq!(game.place(stone).y, 3.0);
}

#[test]
fn writing_what_it_holds_wakes_nothing() {
    let mut game = Game::settled(Sleep::Ours);
    game.app.add_systems(Update, |mut all: Query<&mut Sleeping>| {
        all.iter_mut()
            .for_each(|mut it| it.angular_threshold = Sleeping::default().angular_threshold);
    });
    game.run(10);
    assert!(game.sleeps(game.corner()));
}
