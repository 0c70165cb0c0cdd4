//! Unusual and wrong set-ups. None may step the world twice.

use super::hooks::Ghosts;
use super::prelude::*;

fn fall(game: &mut Game) -> Vec3 {
    let stone = game.block(RigidBody::Dynamic, [0.0, 0.0], [0.5, 0.5]);
    game.run(20);
    game.place(stone)
}

#[test]
fn other_hooks_than_the_hosts_give_an_error_and_leave_it_the_step() {
    let [plain, ours] = twins(|sleep| {
        let mut game = Game::with_physics(sleep, RapierPhysicsPlugin::<Ghosts>::default());
        (fall(&mut game), game.take::<SleepError>())
    });
    assert!(plain.0.y < -0.4 && plain.0 == ours.0);
    assert!(matches!(ours.1[..], [SleepError::SystemsNotFound { hooks: "()", .. }]));
}

#[test]
fn systems_that_the_game_arranged_keep_their_schedule_and_conditions() {
    let [plain, ours] = twins(|sleep| {
        let physics = RapierPhysicsPlugin::<()>::default().with_default_system_setup(false);
        let mut game = Game::with_physics(sleep, physics);
        let every_other_frame = |mut is_due: Local<bool>| {
            *is_due = !*is_due;
            *is_due
        };
        let [sync, step, writeback] =
            [PhysicsSet::SyncBackend, PhysicsSet::StepSimulation, PhysicsSet::Writeback]
                .map(RapierPhysicsPlugin::<()>::get_systems);
        let systems = (sync, step.run_if(every_other_frame), writeback).chain();
        game.app.init_resource::<TimestepMode>().add_systems(Update, systems);
        let (place, context) = (fall(&mut game), game.context());
        assert_eq!(game.has::<SleepContext>(context), sleep == Sleep::Ours);
        // One of the two arrives in a frame without a step.
        let sleepers = [5.0, 10.0].map(|x| {
            let stone = game.block(RigidBody::Dynamic, [x, 0.0], [0.5, 0.5]);
            game.edit::<Sleeping>(stone).sleeping = true;
            game.run(3);
            stone
        });
        assert_eq!(sleepers.map(|it| game.has::<SleepState>(it)), [sleep == Sleep::Ours; 2]);
        place
    });
    assert!((-0.2..-0.05).contains(&plain.y));
    assert_eq!(plain, ours);
}
