//! Bad input gives an error that names it.

use islesleep::solver::{Body, Joint, Room, Scene, Solver};

use crate::run::{Run, crate_at, gpu, on_a_floor};

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: islesleep::Result<T>, what: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(what), "{message:?} does not name {what}");
}

fn changed(change: impl FnOnce(&mut Scene)) -> islesleep::Result<Solver> {
    let mut scene = on_a_floor();
    scene.add(crate_at([0.0; 3]));
    change(&mut scene);
    Solver::new(gpu(), &scene)
}

#[test]
fn a_bad_body_is_refused() {
    let good = Body::sphere(1.0);
    for (body, what) in [
        (good.at([f32::NAN; 3]), "position"),
        (good.with_velocity([f32::INFINITY; 3]), "velocity"),
        (good.with_rotation([0.0; 4]), "rotation"),
        (good.with_mass(0.0), "mass"),
        (good.with_friction(-1.0), "friction"),
        (good.kinematic(0), "stroke"),
        (good.in_world(1 << 30), "world"),
        (Body::sphere(f32::NAN), "size"),
        (Body::cuboid([1.0, 0.0, 1.0]), "size"),
        (bytemuck::Zeroable::zeroed(), "kind"),
    ] {
        assert_refused(changed(|scene| _ = scene.add(body)), what);
    }
}

#[test]
fn a_bad_joint_is_refused() {
    let weld = Joint::weld([0, 1], [0.0; 3]);
    for (joint, what) in [
        (Joint::ball([1, 1], [0.0; 3]), "ends"),
        (Joint::ball([1, 2], [0.0; 3]), "ends"),
        (Joint::ball([0, 1], [f32::NAN; 3]), "point"),
        (Joint::hinge([0, 1], [0.0; 3], [0.0; 3]), "axis"),
        (weld.with_motor(1.0, 1.0), "on a hinge"),
        (weld.with_strength(f32::NAN, 1.0), "strength"),
    ] {
        assert_refused(changed(|scene| _ = scene.join(joint)), what);
    }
}

#[test]
fn a_bad_scene_is_refused() {
    assert_refused(Solver::new(gpu(), &Scene::new()), "number of bodies");
    assert_refused(changed(|scene| scene.dt = 0.0), "dt");
    assert_refused(changed(|scene| scene.substeps = 0), "substeps");
    assert_refused(changed(|scene| scene.repeat(0, 1, 0)), "episode");
    assert_refused(changed(|scene| _ = scene.add_during(Body::sphere(1.0), 0..5)), "steps");
    for (manifolds, what) in [(0, "room"), (u32::MAX, "room"), (1 << 20, "binding_size")] {
        assert_refused(
            changed(|scene| scene.room = Some(Room { manifolds, ..scene.usual_room() })),
            what,
        );
    }
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let mut run = Run::new(&on_a_floor());
    let before = run.steps(1).bodies();
    assert_refused(run.solver.remove(1), "index");
    assert_refused(run.solver.cut(0), "index");
    assert_refused(run.solver.set_force(0, [f32::NAN; 3]), "force");
    assert_refused(run.solver.place(0, Body::sphere(1.0).in_world(1)), "world");
    assert_refused(run.solver.place(0, Body::sphere(1e4)), "radius");
    assert_eq!(run.steps(1).bodies(), before);
}
