//! Game levels in which something is built, and should go on standing.

use rapier3d::prelude::*;

use super::layout::{Layout, Random, cube, cuboid, dynamic, size_for};
use super::piles::cell;

pub fn tower(layout: &mut Layout, bodies: usize) {
    const COURSES: usize = 20;
    const HALF: Vector = Vector::new(0.5, 0.25, 0.25);
    // Each side of a course starts in one corner and stops short of the next.
    let bricks = size_for(bodies, 2, |bricks| 4 * bricks * COURSES);
    let reach = bricks as f32 / 2.0;
    layout.ground(reach + 60.0);
    for course in 0..COURSES {
        for (side, brick) in (0..4).flat_map(|side| (0..bricks).map(move |brick| (side, brick))) {
            // Courses wind in turn to the left and to the right, which bonds them.
            let along = (brick as f32 + 0.25 - reach) * if course % 2 == 0 { 1.0 } else { -1.0 };
            let turn = Rotation::from_rotation_y(side as f32 * std::f32::consts::FRAC_PI_2);
            let at = turn * Vector::new(along, 0.5 * course as f32 + 0.25, reach);
            layout.add(dynamic(at).rotation(turn.to_scaled_axis()), cuboid(HALF).density(600.0));
        }
    }
    layout.gauge_height();

    let (built, mut random) = (layout.dynamic.len(), Random::new());
    layout.always(move |stage, done| {
        if done % 120 == 60 {
            let aim = random.vector() * Vector::new(reach - 0.5, 4.0, 0.0) + Vector::Y * 5.0;
            let bullet =
                dynamic(aim.with_z(reach + 15.0)).linvel(Vector::Z * -200.0).ccd_enabled(true);
            stage.add(bullet, ColliderBuilder::ball(0.02).mass(0.02));
        }
    });
    layout.gauge("tunnelled", move |stage| {
        let places =
            stage.dynamic[built..].iter().map(|&bullet| stage.world.bodies[bullet].translation());
        places.filter(|at| at.z < reach - HALF.z && at.x.abs() < reach).count() as f32
    });
}

/// A wall of metre crates that narrows by one at each row, with a fan on top. Gives the crate at
/// its foot that is furthest along -x.
fn fan_wall(layout: &mut Layout, rows: usize, density: f32) -> RigidBodyHandle {
    let (first, mut top) = (layout.dynamic.len(), RigidBodyHandle::invalid());
    layout.ground(rows as f32 + 20.0);
    for row in 0..rows {
        for column in 0..rows - row {
            let x = (column as f32 + (row as f32 - (rows - 1) as f32) / 2.0) * 1.05;
            top = layout
                .add(dynamic(Vector::new(x, row as f32 + 0.5, 0.0)), cube(1.0).density(density));
        }
    }
    let hub = Vector::Y * (rows as f32 + 0.2);
    let fan = layout.add(dynamic(hub), cuboid(Vector::new(0.8, 0.05, 0.1)).density(density));
    layout.join(
        [top, fan],
        hub,
        Vector::Y,
        RevoluteJointBuilder::new(Vector::X).motor_velocity(3.0, 10.0),
    );
    layout.dynamic[first]
}

pub fn wall(layout: &mut Layout, bodies: usize) {
    fan_wall(layout, size_for(bodies, 1, |rows| rows * (rows + 1) / 2 + 1), 1.0);
    layout.gauge_height();
}

pub fn slow_giant(layout: &mut Layout) {
    let struck = fan_wall(layout, 5, 10.0);
    let start = layout.world.bodies[struck].translation();
    // By then the wall has frozen. The giant meets the crate's broad side a fifth of a second later.
    layout.after(240, move |stage| {
        let giant = dynamic(start + Vector::new(0.0, -0.1, 0.95))
            .linvel(Vector::Z * -0.25)
            .lock_rotations();
        let gliding = cube(0.8).friction(0.0).friction_combine_rule(CoefficientCombineRule::Min);
        stage.add(giant, gliding.mass(2000.0));
    });
    layout
        .gauge("pushed, m", move |stage| stage.world.bodies[struck].translation().distance(start));
}

pub fn frame(layout: &mut Layout, bodies: usize) {
    const STOREYS: usize = 3;
    /// The height of a storey, and the distance between columns.
    const BAY: f32 = 3.0;
    const HALF_THICKNESS: f32 = 0.15;
    let side = size_for(bodies, 2, |side| STOREYS * (side * side + 2 * side * (side - 1)));
    let member = |layout: &mut Layout, centre: Vector, along: Vector, length: f32| {
        let half = (along * length / 2.0).max(Vector::splat(HALF_THICKNESS));
        layout.add(dynamic(centre), cuboid(half).density(500.0))
    };
    let weld =
        |layout: &mut Layout, bodies, at| layout.join(bodies, at, Vector::Y, FixedJoint::new());
    let mut columns = vec![layout.ground(side as f32 * BAY); side * side];
    for storey in 0..STOREYS {
        let foot = |i: usize| cell(i, side, BAY) + Vector::Y * BAY * storey as f32;
        for (i, below) in columns.iter_mut().enumerate() {
            let column = member(layout, foot(i) + Vector::Y * BAY / 2.0, Vector::Y, BAY);
            weld(layout, [std::mem::replace(below, column), column], foot(i));
        }
        for i in 0..side * side {
            let ways = [
                (i % side + 1 < side, i + 1, Vector::X),
                (i + side < side * side, i + side, Vector::Z),
            ];
            for (_, next, along) in ways.into_iter().filter(|(is_inside, ..)| *is_inside) {
                let length = BAY - 2.0 * HALF_THICKNESS;
                let centre =
                    foot(i).midpoint(foot(next)) + Vector::Y * (BAY - 2.0 * HALF_THICKNESS);
                let beam = member(layout, centre, along, length);
                weld(layout, [columns[i], beam], centre - along * length / 2.0);
                weld(layout, [columns[next], beam], centre + along * length / 2.0);
            }
        }
    }

    let middle = side / 2 * (side + 1);
    let hub = cell(middle, side, BAY) + Vector::Y * (BAY * STOREYS as f32 + 0.2);
    let rotor =
        layout.add(dynamic(hub + Vector::X * 0.01), ColliderBuilder::cylinder(0.1, 0.25).mass(5.0));
    let motor = RevoluteJointBuilder::new(Vector::X).motor_velocity(40.0, 10.0);
    layout.join([columns[middle], rotor], hub, Vector::Y, motor);
    layout.gauge("spin, rad/s", move |stage| stage.world.bodies[rotor].angvel().length());
}
