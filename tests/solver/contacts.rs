//! Contacts against worked statics and dynamics.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, SQRT_2};

use glam::{Quat, Vec3};
use islesleep::solver::{Body, NEVER, Scene};

use crate::run::{FLOOR, G, Run, assert_near, crate_at, floor, on_a_floor};

#[test]
fn each_contact_of_a_stack_carries_the_weight_above_it() {
    let (mut scene, masses) = (on_a_floor(), [20.0, 5.0, 40.0, 10.0, 30.0]);
    for (level, mass) in (0..).zip(masses) {
        // Each is turned, so that its face overlaps the next in eight corners.
        let turn = Quat::from_rotation_y(0.4 * level as f32);
        scene.add(crate_at([0.0, 0.5 + level as f32, 0.0]).with_mass(mass).with_rotation(turn));
    }
    let mut run = Run::new(&scene);
    run.steps(180);
    for below in 0..5 {
        let above: f32 = masses[below as usize..].iter().sum();
        assert_near(run.force(below + 1, below), Vec3::Y * above * G);
        assert_eq!(run.touches(below + 1, below).len(), 4);
    }
}

#[test]
fn two_supports_share_a_loaded_beam_by_the_law_of_the_lever() {
    let mut scene = Scene::new();
    // Ridges, so that each support is a line.
    let ridge =
        Body::cuboid([0.2, 0.2, 1.0]).with_rotation(Quat::from_rotation_z(FRAC_PI_4)).fixed();
    let [left, right] = [-2.0, 1.0].map(|x| scene.add(ridge.at([x, -0.2 * SQRT_2, 0.0])));
    let beam = scene.add(Body::cuboid([2.5, 0.1, 0.5]).at([0.0, 0.1, 0.0]).with_mass(60.0));
    scene.add(crate_at([-1.25, 0.7, 0.0]));
    let mut run = Run::new(&scene);
    run.steps(180);
    let on_right = (60.0 * 2.0 + 20.0 * 0.75) / 3.0;
    assert_near(run.force(beam, right) * Vec3::Y, Vec3::Y * on_right * G);
    assert_near(run.force(beam, left) * Vec3::Y, Vec3::Y * (80.0 - on_right) * G);
}

/// A floor that falls towards -x, and a body on it whose centre is half a metre from it.
fn slope(angle: f32, body: Body) -> (Run, Quat) {
    let (mut scene, tilt) = (Scene::new(), Quat::from_rotation_z(angle));
    scene.add(floor().at(tilt * Vec3::Y * -0.5).with_rotation(tilt));
    scene.add(body.at(tilt * Vec3::Y * 0.5).with_rotation(tilt));
    (Run::new(&scene), tilt)
}

#[test]
fn friction_holds_a_crate_on_a_slope_just_under_its_limit_without_creep() {
    let (mut run, _) = slope(0.49_f32.atan(), crate_at([0.0; 3]));
    let settled = run.steps(120).position(1);
    assert!(run.steps(300).position(1).distance(settled) < 1e-4);
    assert_near(run.force(1, FLOOR), Vec3::Y * 20.0 * G);
    let torque: Vec3 =
        run.touches(1, FLOOR).iter().map(|&(at, force)| (at - settled).cross(force)).sum();
    assert!(torque.length() < 0.02 * 20.0 * G * 0.5, "{torque}");
}

#[test]
fn a_crate_slides_down_a_steeper_slope_against_its_friction() {
    let angle = 0.6_f32.atan();
    let (mut run, tilt) = slope(angle, crate_at([0.0; 3]));
    let acceleration = G * (angle.sin() - 0.5 * angle.cos());
    assert_near(run.steps(120).body(1).velocity, tilt * Vec3::NEG_X * acceleration * 2.0);
    assert_near(run.force(1, FLOOR), tilt * Vec3::new(0.5, 1.0, 0.0) * 20.0 * G * angle.cos());
}

#[test]
fn a_sphere_rolls_down_a_slope_at_five_sevenths_of_a_free_slide() {
    let (mut run, tilt) = slope(0.3, Body::sphere(0.5));
    let (ball, speed) = (run.steps(120).body(1), 2.0 * 5.0 / 7.0 * G * 0.3_f32.sin());
    assert_near(ball.velocity, tilt * Vec3::NEG_X * speed);
    assert_near(ball.spin, Vec3::Z * speed / 0.5);
}

#[test]
fn rolling_friction_holds_a_sphere_on_a_gentle_slope_and_slows_it_on_a_steep_one() {
    let ball = Body::sphere(0.5).with_rolling_friction(0.2);
    let (mut run, _) = slope(0.19_f32.atan(), ball);
    let settled = run.steps(120).position(1);
    assert!(run.steps(120).position(1).distance(settled) < 1e-4);
    // The listed force balances the sphere by itself, so it acts straight below the centre.
    assert_near(settled - run.touches(1, FLOOR)[0].0, Vec3::Y * 0.5 / 0.19_f32.atan().cos());

    let (mut run, tilt) = slope(0.4, ball);
    let speed = 2.0 * 5.0 / 7.0 * G * (0.4_f32.sin() - 0.2 * 0.4_f32.cos());
    assert_near(run.steps(120).body(1).velocity, tilt * Vec3::NEG_X * speed);
}

#[test]
fn spheres_that_do_not_press_have_no_friction_however_slowly_they_turn() {
    // In a heap that rests, drag brings spins down to these.
    for spin in [1e-10, 1e-20, 1e-25, 1e-30] {
        let (mut scene, ball) = (Scene::new(), Body::sphere(0.5).with_rolling_friction(0.2));
        let way = Vec3::new(1.0, 2.0, 3.0).normalize();
        scene.gravity = [0.0; 3];
        scene.add(ball.with_spin(Vec3::splat(spin)));
        scene.add(ball.at(1.002 * way));
        let (point, force) = Run::new(&scene).steps(1).touches(0, 1)[0];
        assert_eq!(force, Vec3::ZERO, "at {spin:e} rad/s");
        assert_near(point, 0.501 * way);
    }
}

#[test]
fn crossed_edges_touch_in_one_point() {
    let (mut scene, bar) = (Scene::new(), Body::cuboid([1.0, 0.1, 0.1]));
    let on_edge = Quat::from_rotation_x(FRAC_PI_4);
    scene.add(bar.at([0.3, 0.0, 0.0]).with_rotation(on_edge).fixed());
    scene.add(bar.at([0.0, 0.2 * SQRT_2, 0.2]).with_rotation(Quat::from_rotation_y(1.0) * on_edge));
    let touches = Run::new(&scene).steps(1).touches(1, 0);
    assert_eq!(touches.len(), 1);
    assert_near(touches[0].0, [0.2 / 1.0_f32.tan(), 0.1 * SQRT_2, 0.0]);
}

#[test]
fn a_slab_carries_far_more_bodies_than_there_are_colours() {
    for slab_mass in [100.0, 10_000.0] {
        let mut scene = on_a_floor();
        let slab =
            scene.add(Body::cuboid([4.5, 0.25, 4.5]).at([0.0, 0.25, 0.0]).with_mass(slab_mass));
        let place = |n: u32| [(n % 8) as f32 * 1.1 - 3.85, 1.0, (n / 8) as f32 * 1.1 - 3.85];
        let crates: Vec<_> = (0..64).map(|n| scene.add(crate_at(place(n)))).collect();
        let mut run = Run::new(&scene);
        run.steps(240);
        assert_near(run.force(slab, FLOOR), Vec3::Y * (slab_mass + 64.0 * 20.0) * G);
        crates
            .iter()
            .step_by(9)
            .for_each(|&it| assert_near(run.force(it, slab), Vec3::Y * 20.0 * G));
        assert!(run.top_speed() < 1e-3, "{}", run.top_speed());
    }
}

#[test]
fn a_blow_keeps_the_momentum_and_a_bullet_does_not_tunnel() {
    let mut scene = Scene::new();
    scene.gravity = [0.0; 3];
    let bullet = scene.add(
        Body::sphere(0.02).at([-5.0, 0.0, 0.0]).with_velocity([200.0, 0.0, 0.0]).with_mass(0.1),
    );
    let plate = scene.add(Body::cuboid([0.01, 1.0, 1.0]).with_mass(9.9));
    let mut run = Run::new(&scene);
    run.steps(30);
    assert_near(run.body(plate).velocity, [2.0, 0.0, 0.0]);
    assert!(run.position(bullet).x < run.position(plate).x);
}

#[test]
fn a_kinematic_blade_pushes_a_row_at_its_own_speed_against_the_friction_of_all() {
    let mut scene = on_a_floor();
    let blade =
        scene.add(crate_at([-1.0, 0.55, 0.0]).kinematic(NEVER).with_velocity([0.5, 0.0, 0.0]));
    let row: Vec<_> = (0..4).map(|n| scene.add(crate_at([n as f32, 0.5, 0.0]))).collect();
    let mut run = Run::new(&scene);
    assert_near(run.steps(120).position(blade), [0.0, 0.55, 0.0]);
    assert_near(run.body(row[3]).velocity, [0.5, 0.0, 0.0]);
    let drag: Vec3 = row.iter().map(|&it| run.force(it, FLOOR)).sum();
    assert_near(run.force(row[0], blade) + drag, Vec3::Y * 80.0 * G);
    assert_near(drag, Vec3::new(-0.5, 1.0, 0.0) * drag.y);
}

#[test]
fn drag_sets_the_speed_of_a_long_fall() {
    let mut scene = Scene::new();
    scene.add(Body::sphere(0.1).with_drag(1.0));
    assert_near(Run::new(&scene).steps(480).body(0).velocity, Vec3::NEG_Y * G);
}

#[test]
fn a_crib_of_sticks_that_touch_only_in_small_patches_comes_to_rest() {
    let mut scene = on_a_floor();
    for (layer, side) in (0..20).flat_map(|layer| [(layer, -0.8), (layer, 0.8)]) {
        let turn = Quat::from_rotation_y(layer as f32 * FRAC_PI_2);
        let at = turn * Vec3::new(0.0, 0.1 + 0.2 * layer as f32, side);
        scene.add(Body::cuboid([1.0, 0.1, 0.1]).at(at).with_rotation(turn));
    }
    let mut run = Run::new(&scene);
    assert!(run.steps(300).top_speed() < 1e-3, "{}", run.top_speed());
    assert_near(run.force(1, FLOOR) * Vec3::Y, Vec3::Y * 20.0 * G);
}

#[test]
fn a_stack_rests_as_well_a_kilometre_from_the_origin() {
    let mut scene = Scene::new();
    scene.add(Body::cuboid([2000.0, 0.5, 2000.0]).at([0.0, -0.5, 0.0]).fixed());
    for level in 0..5 {
        let turn = Quat::from_rotation_y(0.4 * level as f32);
        scene.add(crate_at([700.0, 0.5 + level as f32, -700.0]).with_rotation(turn));
    }
    let mut run = Run::new(&scene);
    assert!(run.steps(180).top_speed() < 1e-3, "{}", run.top_speed());
    assert_near(run.force(1, FLOOR), Vec3::Y * 100.0 * G);
}
