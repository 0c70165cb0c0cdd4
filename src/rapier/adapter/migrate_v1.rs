//! Reads the adapter's tables as release 0.1 stored them.
//!
//! Its frozen bodies were kinematic or fixed in the world, which the first step mends. Postcard stores no
//! names, so a field that has lost its job is a place in a tuple here.

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::engine::prelude::{
    ActiveCollisionTypes, AngVector, ColliderHandle, ImpulseJointHandle, RigidBody,
    RigidBodyHandle, RigidBodyType, Vector,
};
use super::mirror::{Edits, Hold, Joints, Mirror, Pair, PairKey, TrackedBody, TrackedCollider};
use super::motion::Place;
use super::slots::Slots;
use super::solve::Timing;
use super::takeover::Takeover;
use super::timer::OwnSleep;
use super::{Adapter, Declared, Parts, Pins, Rim, Vehicles};
use crate::{BodyHandle, BodyKind, Evaluator};

type Bodies = Vec<RigidBodyHandle>;

#[derive(Deserialize)]
struct Body {
    handle: BodyHandle,
    kind: BodyKind,
    hold: Hold,
    _frozen_as: RigidBodyType,
    pinned: bool,
    is_wild: bool,
    dominance: i8,
    own: OwnSleep,
    place: Place,
    velocity: [Vec3; 2],
    was_restless: bool,
    frozen_at: u64,
    refreshed: u64,
    born: u64,
    last_solve: Option<Timing>,
}

impl From<Body> for TrackedBody {
    fn from(old: Body) -> Self {
        let Body { handle, kind, hold, pinned, is_wild, dominance, own, place, .. } = old;
        let Body { velocity, was_restless, frozen_at, refreshed, born, last_solve, .. } = old;
        Self {
            handle,
            kind,
            hold,
            pinned,
            is_wild,
            dominance,
            only_turns: false,
            own,
            place,
            velocity,
            was_restless,
            was_held: true,
            frozen_at,
            refreshed,
            born,
            last_solve,
        }
    }
}

/// Its parent, its stand-in, the collision types that were added, and its fingerprint.
type Collider = (Option<RigidBodyHandle>, Option<BodyHandle>, ActiveCollisionTypes, u32);

/// A body that was handed to the user. It is dynamic in the world, and wakes if it was frozen.
type Loan = (RigidBodyHandle, Hold, (bool, f32), Option<(RigidBody, Vec<u8>)>);

#[derive(Deserialize)]
struct OldEdits {
    unseen: Bodies,
    reshaped: Bodies,
    colliders: Vec<ColliderHandle>,
    recheck: Vec<ColliderHandle>,
    joints: Vec<(ImpulseJointHandle, bool)>,
    _removed_joints: Vec<(ImpulseJointHandle, bool)>,
    placed: Vec<ColliderHandle>,
    rescan: bool,
    resync: bool,
}

#[derive(Deserialize)]
struct Held {
    lightest: f32,
    touchiest: f32,
    forces: Vec<(RigidBodyHandle, (Vector, AngVector))>,
    _retyped: bool,
    disturbed: bool,
    _splitting: (Option<u64>, Option<RigidBodyHandle>),
    thawed: Bodies,
    _newly_frozen: Bodies,
    hurried: Bodies,
    _lent_frozen: Bodies,
    unsettled: Bodies,
    slept_in_rapier: Bodies,
}

#[derive(Deserialize)]
struct Tables {
    bodies: Slots<Option<Body>>,
    may_have_substeps: bool,
    colliders: Slots<Collider>,
    may_have_belts: bool,
    may_have_scales: bool,
    pairs: FxHashMap<PairKey, Pair>,
    expected: Vec<PairKey>,
    joints: Joints,
    edits: OldEdits,
    _loans: (Vec<Loan>, Bodies),
    held: Held,
    pins: Pins,
    declared: Declared,
    vehicles: Vehicles,
    told: Vec<(PairKey, bool)>,
    step: u64,
    timing: Option<Timing>,
    detections: Option<u32>,
}

pub fn read_tables(bytes: &[u8], evaluator: Evaluator) -> postcard::Result<Adapter> {
    let old: Tables = postcard::from_bytes(bytes)?;
    let Tables { joints, step, timing, detections, edits, held, .. } = old;
    let mut mirror = Mirror { joints, step, timing, detections, ..Mirror::new(evaluator) };

    let bodies = &mut mirror.bodies;
    bodies.slots = old.bodies.map(|body| body.map(TrackedBody::from));
    (bodies.lightest, bodies.touchiest) = (held.lightest, held.touchiest);
    (bodies.disturbed, bodies.hurried, bodies.rewired) =
        (held.disturbed, held.hurried, held.thawed);
    // Rapier wakes what is near a body whose type changes.
    (bodies.may_have_substeps, bodies.stirred) = (old.may_have_substeps, true);

    let colliders = &mut mirror.colliders;
    colliders.slots = old.colliders.map(|(parent, stand_in, _, fingerprint)| TrackedCollider {
        parent,
        stand_in,
        fingerprint,
    });
    (colliders.may_have_belts, colliders.may_have_scales) =
        (old.may_have_belts, old.may_have_scales);

    let pairs = &mut mirror.pairs;
    (pairs.by_key, pairs.expected) = (old.pairs, old.expected);
    for (key, _) in old.told {
        pairs.ledger.start(key, true);
    }
    for (&key, pair) in pairs.by_key.iter().filter(|(_, pair)| pair.muted) {
        pairs.ledger.cut(key, pair.sensor);
    }

    let OldEdits { unseen, reshaped, colliders, recheck, joints, placed, rescan, resync, .. } =
        edits;
    mirror.edits = Edits {
        unseen,
        reshaped,
        unsettled: held.unsettled,
        slept_in_rapier: held.slept_in_rapier,
        colliders,
        recheck,
        placed,
        joints,
        rescan,
        resync,
        ..Edits::default()
    };
    let Tables { pins, declared, vehicles, .. } = old;
    let takeover = Some(Takeover { forces: held.forces });
    Ok(Adapter { mirror, parts: Parts { takeover, rim: Rim::default(), pins, declared, vehicles } })
}
