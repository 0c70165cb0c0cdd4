//! The same scenes in Rapier, with as many substeps.

use islesleep::BodyKind;
use islesleep::solver::{Body, Joint, Scene};
use rapier3d::prelude::*;

use crate::run::{Run, crate_at, on_a_floor};

/// Cuboids of the usual friction.
fn in_rapier(scene: &Scene) -> (PhysicsWorld, Vec<RigidBodyHandle>) {
    let mut world = PhysicsWorld::new();
    world.integration_parameters.num_solver_iterations = scene.substeps as usize;
    // With old contact points used again, a stack topples more slowly than a rigid one must.
    world.integration_parameters.contact_recycling = false;
    let add = |body: &Body| {
        let is_dynamic = body.kind() == Some(BodyKind::Dynamic);
        let builder =
            if is_dynamic { RigidBodyBuilder::dynamic() } else { RigidBodyBuilder::fixed() };
        let builder = builder.translation(body.position.into()).linvel(body.velocity.into());
        let [x, y, z] = body.half_extents();
        world
            .insert(
                builder.can_sleep(false),
                ColliderBuilder::cuboid(x, y, z).mass(body.mass()).friction(0.5),
            )
            .0
    };
    let handles = scene.bodies().iter().map(add).collect();
    (world, handles)
}

/// The furthest apart that the two solvers ever have a body, over the longest path of one in Rapier.
fn disagreement(
    scene: &Scene,
    (mut world, handles): (PhysicsWorld, Vec<RigidBodyHandle>),
    steps: u32,
) -> f32 {
    let (mut run, mut paths, mut worst) = (Run::new(scene), vec![0.0; handles.len()], 0.0_f32);
    for _ in 0..steps {
        let before: Vec<_> = handles.iter().map(|&it| world.bodies[it].translation()).collect();
        world.step();
        for (index, ours) in run.steps(1).bodies().iter().enumerate() {
            let theirs = world.bodies[handles[index]].translation();
            paths[index] += theirs.distance(before[index]);
            worst = worst.max(theirs.distance(ours.position.into()));
        }
    }
    let path = paths.into_iter().fold(0.0, f32::max);
    println!("{worst} m apart on a path of {path} m");
    assert!(path > 1.0, "too little happens: {path}");
    worst / path
}

#[test]
fn a_crate_slides_to_a_stop_as_in_rapier() {
    let mut scene = on_a_floor();
    scene.add(crate_at([0.0, 0.5, 0.0]).with_velocity([4.0, 0.0, 3.0]));
    assert!(disagreement(&scene, in_rapier(&scene), 90) < 0.02);
}

#[test]
fn a_pendulum_swings_as_in_rapier() {
    let mut scene = Scene::new();
    scene.add(Body::cuboid([0.1; 3]).fixed());
    scene.add(Body::cuboid([0.2; 3]).at([2.0, 0.0, 0.0]).with_mass(5.0));
    scene.join(Joint::hinge([1, 0], [0.0; 3], [0.0, 0.0, 1.0]));
    let (mut world, handles) = in_rapier(&scene);
    let hinge = RevoluteJointBuilder::new(Vector::Z).local_anchor1(Vector::X * -2.0);
    world.insert_impulse_joint(handles[1], handles[0], hinge);
    // One whole swing from the level. The path grows with each, and would hide an error.
    assert!(disagreement(&scene, (world, handles), 200) < 0.02);
}

#[test]
fn a_stack_that_leans_too_far_topples_as_in_rapier() {
    let mut scene = on_a_floor();
    for level in 0..4 {
        scene.add(crate_at([0.3 * level as f32, 0.5 + level as f32, 0.0]));
    }
    // Until the first crate is about to land. What follows is chaotic.
    assert!(disagreement(&scene, in_rapier(&scene), 90) < 0.05);
}
