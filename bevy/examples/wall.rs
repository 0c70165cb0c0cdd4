//! A wall with a fan on it, in a headless app without the plugin and in one with it. After ten seconds a
//! ball hits the wall. The apps take turns, and each is timed from its first frame to its last.
//!
//! Run it with `cargo run --release --example wall`.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimePlugin;
use bevy_islesleep::{IslesleepPlugin, SleepState};
use bevy_rapier3d::plugin::PhysicsSet::{StepSimulation, SyncBackend, Writeback};
use bevy_rapier3d::prelude::*;
use cpu_time::ProcessTime;

const ROWS: usize = 40;
const SECONDS: usize = 30;

/// The CPU time in `PhysicsSet::StepSimulation`, without Bevy's and without the copying of components.
#[derive(Resource, Default)]
struct StepTime {
    started: Option<ProcessTime>,
    total: Duration,
}

fn main() {
    let (mut plain, mut ours) = (game(), game());
    ours.add_plugins(IslesleepPlugin::default());

    let (mut without, mut with) = (Duration::ZERO, Duration::ZERO);
    for second in 1..=SECONDS {
        without += play(&mut plain, second);
        with += play(&mut ours, second);
        if second % 3 == 0 {
            let mut states = ours.world_mut().query::<&SleepState>();
            let awake = states.iter(ours.world()).filter(|state| !state.is_sleeping()).count();
            println!("after {second:2} s: {awake:3} bodies awake");
        }
    }
    report("whole run", [without, with]);
    report("steps alone", [plain, ours].map(|app| app.world().resource::<StepTime>().total));
}

fn report(what: &str, [without, with]: [Duration; 2]) {
    let gain = without.as_secs_f64() / with.as_secs_f64();
    println!("{what}: {without:.2?} of CPU without the plugin, {with:.2?} with it; gain {gain:.1}");
}

/// Plays one second, and returns the CPU time that it took.
fn play(app: &mut App, second: usize) -> Duration {
    if second == 11 {
        app.world_mut().spawn(ball());
    }
    let start = ProcessTime::now();
    (0..60).for_each(|_| app.update());
    start.elapsed()
}

fn game() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, TransformPlugin, RapierPhysicsPlugin::<NoUserData>::default()))
        .insert_resource(TimestepMode::Fixed { dt: 1.0 / 60.0, substeps: 1 })
        .init_resource::<StepTime>()
        .add_systems(Startup, build_level)
        .add_systems(
            PostUpdate,
            (
                start_watch.after(SyncBackend).before(StepSimulation),
                stop_watch.after(StepSimulation).before(Writeback),
            ),
        );
    app
}

fn start_watch(mut time: ResMut<StepTime>) {
    time.started = Some(ProcessTime::now());
}

fn stop_watch(mut time: ResMut<StepTime>) {
    if let Some(started) = time.started.take() {
        time.total += started.elapsed();
    }
}

fn build_level(mut commands: Commands) {
    commands.spawn((Collider::cuboid(100.0, 0.5, 100.0), Transform::from_xyz(0.0, -0.5, 0.0)));

    let mut top = Entity::PLACEHOLDER;
    for row in 0..ROWS {
        for column in 0..ROWS - row {
            let x = (column as f32 - (ROWS - 1 - row) as f32 / 2.0) * 1.05;
            let place = Transform::from_xyz(x, row as f32 * 0.5 + 0.25, 0.0);
            top =
                commands.spawn((RigidBody::Dynamic, Collider::cuboid(0.5, 0.25, 1.0), place)).id();
        }
    }

    let motor = RevoluteJointBuilder::new(Vec3::Y).local_anchor1(Vec3::Y * 0.5);
    commands.spawn((
        RigidBody::Dynamic,
        Collider::cuboid(0.4, 0.03, 0.1),
        Transform::from_xyz(0.0, ROWS as f32 * 0.5 + 0.25, 0.0),
        ImpulseJoint::new(top, motor.motor_velocity(3.0, 10.0)),
    ));
}

fn ball() -> impl Bundle {
    (
        RigidBody::Dynamic,
        Collider::ball(0.3),
        ColliderMassProperties::Density(5.0),
        Damping { linear_damping: 0.0, angular_damping: 2.0 },
        Transform::from_xyz(-20.0, 5.0, 0.0),
        Velocity::linear(Vec3::X * 12.0),
    )
}
