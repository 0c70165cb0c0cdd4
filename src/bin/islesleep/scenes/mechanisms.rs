//! Small scenes in which sleeping too soon gives a wrong result.

use rapier3d::prelude::*;

use super::layout::{Layout, cube, cuboid, damped, dynamic};

/// A slider whose motor is stiff enough to hold its speed against a few boxes' friction.
fn slider(speed: f32, travel: f32) -> PrismaticJointBuilder {
    PrismaticJointBuilder::new(Vector::X).motor_velocity(speed, 10_000.0).limits([0.0, travel])
}

/// Their surfaces move at 0.002 to 20 m/s, in steps of ten.
pub fn spinners(layout: &mut Layout) {
    let ground = layout.ground(20.0);
    for (radius, z) in [(0.05, 9.0), (0.5, 6.0), (5.0, -2.0)] {
        for (speed, x) in [(0.04, -11.0), (0.4, 0.0), (4.0, 11.0)] {
            let at = Vector::new(x, radius + 0.5, z);
            let body = dynamic(at).angvel(Vector::Y * speed);
            let ball = layout.add(body, ColliderBuilder::ball(radius));
            layout.hinge([ground, ball], at, Vector::Y);
        }
    }
}

/// Each cube is hinged on one face, like a door, so that its position shows how far it turned.
pub fn slow_hinge(layout: &mut Layout) {
    let ground = layout.ground(4.0);
    for (speed, x) in [(0.01, -2.0), (0.05, 0.0), (0.1, 2.0)] {
        let hinge = Vector::new(x, 0.5, 0.0);
        let door = layout.add(dynamic(hinge + Vector::X * 0.25), cube(0.5));
        let motor = RevoluteJointBuilder::new(Vector::X).motor_velocity(speed, 1000.0);
        layout.join([ground, door], hinge, Vector::Y, motor);
    }
}

pub fn slow_slider(layout: &mut Layout) {
    let ground = layout.ground(3.0);
    // The servo starts at 0.08 m/s and slows as it nears its target; the motor runs to a stop.
    let servo = PrismaticJointBuilder::new(Vector::X).motor_position(0.2, 40.0, 100.0);
    for (joint, z) in [(servo, -0.5), (slider(0.01, 0.1), 0.5)] {
        let at = Vector::new(0.0, 0.5, z);
        let carriage = layout.add(dynamic(at), cube(0.5));
        layout.join([ground, carriage], at, Vector::X, joint);
    }
}

pub fn seesaw(layout: &mut Layout) {
    layout.ground(6.0);
    let post = layout.block(Vector::Y * 0.45, Vector::new(0.1, 0.45, 0.6));
    let beam = cuboid(Vector::new(3.0, 0.05, 0.5)).mass(10.0);
    let beam = layout.add(damped(Vector::Y * 0.6), beam);
    // The pivot is above the loaded beam's centre of mass, so that level is a stable position.
    layout.hinge([post, beam], Vector::Y * 0.85, Vector::Z);
    let [_, right] =
        [-2.5, 2.5].map(|x| layout.add(dynamic(Vector::new(x, 0.9, 0.0)), cube(0.5).mass(5.0)));
    layout.after(180, move |stage| {
        stage.lay_on(right, 0.25, Vector::new(0.2, 0.1, 0.2), 2.0);
    });
}

pub fn pulled_support(layout: &mut Layout) {
    let ground = layout.ground(6.0);
    let [support, ..] =
        [0.5, 1.5, 2.5, 3.5, 4.5].map(|y| layout.add(dynamic(Vector::Y * y), cube(1.0)));
    // Two walls keep the stack in place. The support leaves under one of them.
    layout.block(Vector::new(0.62, 3.1, 0.0), Vector::new(0.1, 2.0, 0.6));
    layout.block(Vector::new(-0.62, 2.55, 0.0), Vector::new(0.1, 2.55, 0.6));
    let at = Vector::Y * 0.5;
    let slider = layout.join([ground, support], at, Vector::X, slider(0.0, 1.3));
    layout.after(120, move |stage| stage.drive(slider, JointAxis::LinX, 0.08));
}
