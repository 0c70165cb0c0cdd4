//! A 4-8-2 steam locomotive with its tender: 44 bodies, with closed loops of rods.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use rapier3d::prelude::*;

use super::layout::{Layout, cuboid, damped};

/// The rails are this far from the centre line.
const RAIL: f32 = 0.75;
/// It is let go this far above the rails.
const DROP: f32 = 0.02;
const DRIVER_RADIUS: f32 = 0.8;
const DRIVER_XS: [f32; 4] = [-2.7, -0.9, 0.9, 2.7];
const WHEEL_RADIUS: f32 = 0.4;

pub fn locomotive(layout: &mut Layout) {
    layout.block(Vector::new(-3.0, -0.3, 0.0), Vector::new(16.0, 0.1, 2.0));
    for z in [-RAIL, RAIL] {
        layout.block(Vector::new(-3.0, -0.1, z), Vector::new(16.0, 0.1, 0.1));
    }

    // Chocks at the outer drivers. Rapier's cylinders would otherwise roll away by themselves.
    for x in [DRIVER_XS[0] - 0.49, DRIVER_XS[3] + 0.49] {
        layout.block(Vector::new(x, 0.05, 0.0), Vector::new(0.1, 0.05, 0.9));
    }

    let frame = block(layout, [0.0, 1.2], [6.0, 0.25, 0.6], 4000.0);
    let boiler = block(layout, [0.3, 2.3], [5.2, 0.8, 0.7], 3000.0);
    layout.join([frame, boiler], at(0.3, 1.5), Vector::X, FixedJoint::new());
    // The two sides' cranks are a quarter turn apart, and hang low, as the rods' weight leaves them.
    for (side, crank_angle) in [(-1.0, -FRAC_PI_4), (1.0, -3.0 * FRAC_PI_4)] {
        running_gear(layout, frame, side, crank_angle);
    }
    truck(layout, frame, 5.0, &[-0.6, 0.6]);
    truck(layout, frame, -4.8, &[0.0]);

    let tender = block(layout, [-10.0, 1.9], [3.0, 0.9, 1.0], 4000.0);
    for x in [-11.8, -8.2] {
        truck(layout, tender, x, &[-0.6, 0.6]);
    }
    let ends = [(frame, at(-6.0, 1.2)), (tender, at(-7.0, 1.2))];
    rod(layout, ends, Vector::Y);
}

/// A point on the centre plane, by its height above the rails once the engine is down.
fn at(x: f32, y: f32) -> Vector {
    Vector::new(x, y + DROP, 0.0)
}

/// Adds a part, which touches the track but no other part.
fn part(layout: &mut Layout, body: RigidBodyBuilder, shape: ColliderBuilder) -> RigidBodyHandle {
    let groups =
        InteractionGroups::all().with_memberships(Group::GROUP_2).with_filter(Group::GROUP_1);
    layout.add(body, shape.collision_groups(groups))
}

fn block(layout: &mut Layout, [x, y]: [f32; 2], half: [f32; 3], mass: f32) -> RigidBodyHandle {
    part(layout, damped(at(x, y)), cuboid(half.into()).mass(mass))
}

fn wheel(layout: &mut Layout, frame: RigidBodyHandle, hub: Vector, radius: f32) -> RigidBodyHandle {
    let body = damped(hub).rotation(Vector::X * FRAC_PI_2);
    let shape = ColliderBuilder::cylinder(0.07, radius).mass(700.0 * radius);
    let wheel = part(layout, body, shape);
    layout.hinge([frame, wheel], hub, Vector::Z);
    wheel
}

/// Adds a rod that is hinged to a body at each end.
fn rod(layout: &mut Layout, ends: [(RigidBodyHandle, Vector); 2], axis: Vector) {
    let [(_, from), (_, to)] = ends;
    let span = to - from;
    let body = damped(from.midpoint(to)).rotation(Vector::Z * span.y.atan2(span.x));
    let shape = cuboid(Vector::new(span.length() / 2.0, 0.06, 0.03)).mass(80.0);
    let rod = part(layout, body, shape);
    for (body, pin) in ends {
        layout.hinge([body, rod], pin, axis);
    }
}

/// Adds a swivelling truck under `carried`, with a pair of wheels at each of `axles`.
fn truck(layout: &mut Layout, carried: RigidBodyHandle, x: f32, axles: &[f32]) {
    let truck = block(layout, [x, 0.6], [0.8, 0.2, 0.6], 600.0);
    layout.hinge([carried, truck], at(x, 0.85), Vector::Y);
    for axle in axles {
        for z in [-RAIL, RAIL] {
            let hub = at(x + axle, WHEEL_RADIUS).with_z(z);
            wheel(layout, truck, hub, WHEEL_RADIUS);
        }
    }
}

/// Adds one side's driving wheels, coupling rods, piston and valve.
fn running_gear(layout: &mut Layout, frame: RigidBodyHandle, side: f32, crank_angle: f32) {
    let crank = Vector::new(0.35 * crank_angle.cos(), 0.35 * crank_angle.sin(), 0.0);
    let pins = DRIVER_XS.map(|x| {
        let hub = at(x, DRIVER_RADIUS).with_z(side * RAIL);
        let driver = wheel(layout, frame, hub, DRIVER_RADIUS);
        (driver, (hub + crank).with_z(side * 0.87))
    });
    for pair in pins.windows(2) {
        rod(layout, [pair[0], pair[1]], Vector::Z);
    }

    // The piston runs off the third driver's crank, and the valve off a shorter return crank.
    let (driver, pin) = pins[2];
    let piston = (pin, at(4.4, DRIVER_RADIUS), 0.95);
    let valve = (pin - crank * 1.5, at(4.2, 1.3), 1.03);
    for (pin, head, z) in [piston, valve] {
        let (pin, head) = (pin.with_z(side * z), head.with_z(side * z));
        let shape = cuboid(Vector::new(0.5, 0.1, 0.1)).mass(100.0);
        let plunger = part(layout, damped(head + Vector::X * 0.5), shape);
        let guide = PrismaticJoint::new(Vector::X);
        layout.join([frame, plunger], head, Vector::X, guide);
        rod(layout, [(driver, pin), (plunger, head)], Vector::Z);
    }
}
