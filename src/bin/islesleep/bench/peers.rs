//! Other engines' sleep stages on the `stacks` scene, by their own timers.
//!
//! As in our own world, the top box of each stack may not sleep, which keeps the rest awake. Each
//! engine runs on one thread. Their timers include some work that is not for sleep: Rapier's also
//! applies forces and sorts contacts into islands, and Box3D's also updates poses and bounds.

use std::time::Duration;

use anyhow::{Context, ensure};
use rapier3d::prelude::{PhysicsWorld, RigidBodyActivation};

use super::worlds::STACK;
use crate::scenes::{self, Simulation, Sleep};

/// Takes one step, and returns the time of the engine's sleep stage.
pub type Peer = Box<dyn FnMut() -> anyhow::Result<Duration>>;
pub type Opener = fn(usize) -> anyhow::Result<Peer>;

pub const PEERS: &[(&str, Opener)] = &[
    ("rapier", rapier),
    #[cfg(feature = "box3d")]
    ("box3d", box3d),
];

/// Steps until the boxes have landed, so that the timed steps make no new contacts.
const LANDING: usize = 12;

fn scene(bodies: usize) -> anyhow::Result<Simulation> {
    Ok(Simulation::new(
        scenes::find("stacks").context("there is no stacks scene")?,
        Some(bodies),
        Sleep::Host,
    ))
}

fn is_top(index: usize, bodies: usize) -> bool {
    (index + 1).is_multiple_of(STACK) || index + 1 == bodies
}

fn landed(mut peer: Peer) -> anyhow::Result<Peer> {
    (0..LANDING).try_for_each(|_| peer().map(drop)).map(|()| peer)
}

fn rapier(bodies: usize) -> anyhow::Result<Peer> {
    let scene = scene(bodies)?;
    let mut world = PhysicsWorld::default();
    (world.bodies, world.colliders) =
        (scene.world().bodies.clone(), scene.world().colliders.clone());
    for (_, &body) in
        scene.dynamic_bodies().iter().enumerate().filter(|&(index, _)| is_top(index, bodies))
    {
        *world.bodies[body].activation_mut() = RigidBodyActivation::cannot_sleep();
    }
    drop(scene);
    world.physics_pipeline.counters.enable();
    landed(Box::new(move || {
        world.step();
        ensure!(world.active_bodies().count() >= bodies, "Rapier let some of the boxes sleep");
        let stages = &world.physics_pipeline.counters.stages;
        Ok(stages.update_time.time() + stages.island_construction_time.time())
    }))
}

/// On one thread, Box3D's solver aborts past about 260,000 awake bodies. The stacks do not touch, so
/// a larger scene is dealt out to several worlds, and their times are added.
#[cfg(feature = "box3d")]
fn box3d(bodies: usize) -> anyhow::Result<Peer> {
    const PER_WORLD: usize = 200_000;
    let sizes = (0..bodies).step_by(PER_WORLD).map(|first| PER_WORLD.min(bodies - first));
    let mut worlds = sizes.map(box3d_world).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(Box::new(move || worlds.iter_mut().map(|world| world()).sum()))
}

#[cfg(feature = "box3d")]
fn box3d_world(bodies: usize) -> anyhow::Result<Peer> {
    use boxddd::prelude::{BodyType, BoxHull, Foundation, Vec3};
    let positions = scene(bodies)?.positions();
    let foundation = Foundation::initialize_default()?;
    let definition = foundation.world_def_builder().gravity(Vec3::new(0.0, -9.81, 0.0));
    let mut world = foundation.create_world(definition.build()?)?;
    let reach =
        positions.iter().fold(0.0f32, |reach, at| reach.max(at[0].abs()).max(at[2].abs())) + 2.0;
    let ground =
        world.create_body(foundation.body_def_builder().position([0.0, -0.5, 0.0]).build()?)?;
    world.create_hull_shape(ground, &foundation.shape_def(), &BoxHull::new(reach, 0.5, reach)?)?;
    let (shape, cube) = (foundation.shape_def_builder().density(1.0).build()?, BoxHull::cube(0.5)?);
    for (index, position) in positions.into_iter().enumerate() {
        let body = foundation.body_def_builder().body_type(BodyType::Dynamic).position(position);
        let body = world.create_body(body.enable_sleep(!is_top(index, bodies)).build()?)?;
        world.create_hull_shape(body, &shape, &cube)?;
    }
    landed(Box::new(move || {
        world.step(super::rig::DT, 4)?;
        ensure!(world.awake_body_count()? as usize == bodies, "Box3D let some of the boxes sleep");
        let profile = world.profile()?;
        Ok(Duration::from_secs_f32(
            (profile.transforms + profile.split_islands + profile.sleep_islands) / 1e3,
        ))
    }))
}
