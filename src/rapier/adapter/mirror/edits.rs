//! What has been noticed, and has yet to be followed.

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::engine::prelude::{ColliderHandle, ImpulseJointHandle, RigidBodyHandle};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Edits {
    /// Bodies that changed during a solve.
    pub unseen: Vec<RigidBodyHandle>,
    /// Dynamic bodies whose colliders changed.
    pub reshaped: Vec<RigidBodyHandle>,
    /// Bodies that came to the evaluator, changed their kind or left the world.
    pub come_or_gone: Vec<RigidBodyHandle>,
    /// Bodies whose hold may not match their state, although no event says so.
    pub unsettled: Vec<RigidBodyHandle>,
    /// Bodies that are awake, but were put to sleep in Rapier by other hands.
    pub slept_in_rapier: Vec<RigidBodyHandle>,
    /// Colliders that count as changed.
    pub colliders: Vec<ColliderHandle>,
    /// Colliders that may be new, or may have pairs that are not linked.
    pub recheck: Vec<ColliderHandle>,
    /// Colliders that were put somewhere or pushed, and so may meet a sleeper.
    pub placed: Vec<ColliderHandle>,
    /// Joints that may be new or changed, each with its wake flag.
    pub joints: Vec<(ImpulseJointHandle, bool)>,
    /// The velocities that were set for the coming solve.
    #[serde(skip)]
    pub velocities: FxHashMap<RigidBodyHandle, Vec3>,
    /// Whether to compare all handles with the world's.
    pub rescan: bool,
    /// Whether to compare everything.
    pub resync: bool,
}
