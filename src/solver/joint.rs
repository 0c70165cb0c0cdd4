//! A joint, as a scene describes it and as the shaders keep it.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::Body;
use crate::Result;
use crate::numbers::{finite, non_negative, require};

pub(super) const WELD: u32 = 0;
pub(super) const BALL: u32 = 1;
pub(super) const HINGE: u32 = 2;

/// Ties two bodies at a point. That and its axis are given in world space, with the bodies where the
/// scene starts them. While it holds, the two do not collide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    pub(super) ends: [u32; 2],
    kind: u32,
    point: Vec3,
    axis: Vec3,
    motor: [f32; 2],
    strength: [f32; 2],
}

/// `Joint` in the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JointRecord {
    pub listed: [u32; 2],
    pub ends: [u32; 2],
    pub anchors: [[f32; 4]; 2],
    pub rest: [f32; 4],
    pub axis: [f32; 3],
    pub kind: u32,
    pub motor_speed: f32,
    pub motor_torque: f32,
    pub breaking_force: f32,
    pub breaking_torque: f32,
    pub impulse: [f32; 3],
    pub colour: u32,
    pub twist: [f32; 3],
    pub is_broken: u32,
    pub total_impulse: [f32; 4],
    pub total_twist: [f32; 4],
    pub arms: [[f32; 4]; 2],
}

impl Joint {
    /// Lets nothing move.
    pub fn weld(ends: [u32; 2], point: impl Into<[f32; 3]>) -> Self {
        let (point, axis) = (Vec3::from(point.into()), Vec3::X);
        Self { ends, kind: WELD, point, axis, motor: [0.0; 2], strength: [f32::MAX; 2] }
    }

    /// Lets the bodies turn in any way.
    pub fn ball(ends: [u32; 2], point: impl Into<[f32; 3]>) -> Self {
        Self { kind: BALL, ..Self::weld(ends, point) }
    }

    /// Lets them turn about one axis.
    pub fn hinge(ends: [u32; 2], point: impl Into<[f32; 3]>, axis: impl Into<[f32; 3]>) -> Self {
        Self { kind: HINGE, axis: Vec3::from(axis.into()), ..Self::weld(ends, point) }
    }

    /// For a hinge: turns the first body about the axis at `speed` radians a second from the second,
    /// with at most this torque. At no speed it is a brake.
    #[must_use]
    pub fn with_motor(self, speed: f32, torque: f32) -> Self {
        Self { motor: [speed, torque], ..self }
    }

    /// It breaks once its mean force or torque over a step passes these. Either may be infinite.
    #[must_use]
    pub fn with_strength(self, force: f32, torque: f32) -> Self {
        Self { strength: [force, torque], ..self }
    }

    pub(super) fn record(&self, bodies: &[Body]) -> Result<JointRecord> {
        let are_two = self.ends[0] != self.ends[1];
        let exist = self.ends.iter().all(|&end| (end as usize) < bodies.len());
        require(are_two && exist, "a joint's ends", self.ends, "two bodies of the scene")?;
        finite("a joint's point", &self.point.to_array())?;
        let axis = self.axis.normalize_or_zero();
        require(axis != Vec3::ZERO, "a hinge's axis", self.axis, "finite, and not zero")?;
        let [motor_speed, motor_torque] = self.motor;
        finite("a motor's speed", &[motor_speed])?;
        non_negative("a motor's torque", motor_torque)?;
        let can_drive = self.kind == HINGE || self.motor == [0.0; 2];
        require(can_drive, "a joint's motor", self.motor, "on a hinge")?;
        let is_strong = self.strength.iter().all(|&most| most >= 0.0);
        require(is_strong, "a joint's strength", self.strength, "zero or more")?;
        let [breaking_force, breaking_torque] = self.strength.map(|most| most.min(f32::MAX));

        let ends = self.ends.map(|end| &bodies[end as usize]);
        let [first, second] = ends.map(|body| Quat::from_array(body.rotation));
        let anchor = |body: &Body| {
            let arm = self.point - Vec3::from(body.position);
            (Quat::from_array(body.rotation).inverse() * arm).extend(0.0).to_array()
        };
        Ok(JointRecord {
            listed: [u32::MAX; 2],
            ends: self.ends,
            anchors: ends.map(anchor),
            rest: (second.inverse() * first).to_array(),
            axis: (first.inverse() * axis).to_array(),
            kind: self.kind,
            motor_speed,
            motor_torque,
            breaking_force,
            breaking_torque,
            ..JointRecord::zeroed()
        })
    }
}
