//! A joint's load as a host's shaders write it.

use bytemuck::{Pod, Zeroable};

use crate::{FreeAxes, Load};

/// What a joint exerts on its first body, and where it gives way: eighteen words, all in world space. All
/// zeros is a weld that carries nothing and never breaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct JointLoad {
    /// The force.
    pub force: [f32; 3],
    /// The torque, besides that of the force.
    pub torque: [f32; 3],
    /// Where the force acts.
    pub point: [f32; 3],
    /// Of sliding and then of turning: the one free axis, or of two free axes the one that holds.
    pub axes: [[f32; 3]; 2],
    /// The number of axes along which it slides, plus four times the number about which it turns, plus
    /// [`TOGETHER`](Self::TOGETHER) if that holds.
    pub freedom: u32,
    /// The [force](Load::breaking_force) and the torque at which the host breaks it. Zero is never.
    pub strengths: [f32; 2],
}

impl JointLoad {
    /// Its bodies freeze and wake only together, as for [`Link::with_together`](crate::Link::with_together).
    pub const TOGETHER: u32 = 16;
}

impl From<Load> for JointLoad {
    fn from(load: Load) -> Self {
        let free = [load.free_linear, load.free_angular];
        let [slides, turns] = free.map(|free| match free {
            FreeAxes::None => 0,
            FreeAxes::Along(_) => 1,
            FreeAxes::AllBut(_) => 2,
            FreeAxes::All => 3,
        });
        Self {
            force: load.force.unwrap_or_default(),
            torque: load.torque,
            point: load.point.unwrap_or_default(),
            axes: free.map(|free| free.axis().unwrap_or_default()),
            freedom: slides + 4 * turns,
            strengths: load.strengths(),
        }
    }
}

impl From<JointLoad> for Load {
    fn from(joint: JointLoad) -> Self {
        let [free_linear, free_angular] =
            [0, 1].map(|part| match joint.freedom >> (2 * part) & 3 {
                0 => FreeAxes::None,
                1 => FreeAxes::Along(joint.axes[part]),
                2 => FreeAxes::AllBut(joint.axes[part]),
                _ => FreeAxes::All,
            });
        let plain = Self::new().with_force(joint.force).with_torque(joint.torque);
        let [breaking_force, breaking_torque] = joint.strengths;
        Self {
            free_linear,
            free_angular,
            breaking_force,
            breaking_torque,
            ..plain.with_point(joint.point)
        }
    }
}
