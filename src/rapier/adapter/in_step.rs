//! What the adapter changes in the world for the length of Rapier's step, and then changes back.
//!
//! - The bodies of the rim have all their axes locked, so that Rapier solves against them as against
//!   the level.
//! - The colliders whose pairs Rapier may update ask for collision events, by which contacts are followed.
//! - Those of bodies that froze or thawed ask for the hooks, by which their contacts are cut or restored.
//!   Rapier reuses the result for as long as neither body moves.
//! - Joints between bodies that froze are disabled. Rapier then keeps their bodies in separate islands,
//!   and goes on doing so when they are enabled behind its back.

use super::engine::prelude::{
    ActiveEvents, ActiveHooks, Collider, ColliderHandle, ImpulseJointHandle, JointEnabled,
    LockedAxes, PhysicsWorld, RigidBodyHandle,
};
use super::mirror::{Bodies, Mirror};
use super::rim::Rim;
use super::timer::{JUST_STARTED, was_woken};
use super::{records, unlisted};

/// Collision events that are on only because the adapter needs them. Rapier ignores the second bit.
const BORROWED: ActiveEvents =
    ActiveEvents::COLLISION_EVENTS.union(ActiveEvents::from_bits_retain(1 << 15));
const HOOKS: ActiveHooks =
    ActiveHooks::FILTER_CONTACT_PAIRS.union(ActiveHooks::MODIFY_SOLVER_CONTACTS);
/// A collider's hook flags from this bit up repeat those that the adapter added.
const ADDED_HOOKS: u32 = 16;

/// Whether the user asked for this collider's collision events.
pub fn is_watched(collider: &Collider) -> bool {
    collider.active_events() & BORROWED == ActiveEvents::COLLISION_EVENTS
}

/// The hooks that the user asked for.
pub fn own_hooks(collider: &Collider) -> ActiveHooks {
    let bits = collider.active_hooks().bits();
    ActiveHooks::from_bits_retain((bits % (1 << ADDED_HOOKS)) & !(bits >> ADDED_HOOKS))
}

fn borrow_flags(collider: &mut Collider, with_hooks: bool) {
    if !collider.active_events().contains(ActiveEvents::COLLISION_EVENTS) {
        collider.set_active_events(collider.active_events() | BORROWED);
    }
    if with_hooks {
        let added = (HOOKS - collider.active_hooks()).bits();
        let added = ActiveHooks::from_bits_retain(added | added << ADDED_HOOKS);
        collider.set_active_hooks(collider.active_hooks() | added);
    }
}

pub fn return_flags(collider: &mut Collider) {
    if collider.active_events().contains(BORROWED) {
        collider.set_active_events(collider.active_events() - BORROWED);
    }
    collider.set_active_hooks(own_hooks(collider));
}

/// The call of Rapier's that is to be made.
#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    Step,
    /// It finds every contact anew, and knows nothing of joints.
    Detection,
}

/// The changes that must be undone.
pub struct InStep {
    locked: Vec<RigidBodyHandle>,
    own_locks: Vec<LockedAxes>,
    flagged: Vec<ColliderHandle>,
    /// Each with one of its bodies.
    disabled: Vec<(RigidBodyHandle, ImpulseJointHandle)>,
}

impl InStep {
    pub fn begin(mirror: &Mirror, rim: &Rim, refresh: Refresh, world: &mut PhysicsWorld) -> Self {
        let (rewired, locked) = (&mirror.bodies.rewired, rim.members().collect::<Vec<_>>());
        let parameters = &world.integration_parameters;
        let reuses_contacts = refresh == Refresh::Step
            && parameters.contact_recycling
            && parameters.contact_recycle_distance() > 0.0
            && !mirror.colliders.may_have_hooks;
        let hooked = rewired.iter().chain(if reuses_contacts { &[] } else { &locked[..] });
        let mut flagged: Vec<_> = colliders_of(world, hooked.copied()).collect();
        let with_hooks = flagged.len();

        let listed = records::listed_bodies(&world.bodies);
        colliders_of(world, world.islands.active_bodies().chain(listed))
            .chain(records::listed_colliders(&world.colliders))
            .filter(|&it| world.colliders.get(it).is_some_and(|it| !is_watched(it)))
            .for_each(|it| flagged.push(it));
        unlisted::edit(&mut world.colliders, &flagged, |place, collider| {
            borrow_flags(collider, place < with_hooks);
        });

        let mut own_locks = vec![LockedAxes::empty(); locked.len()];
        unlisted::edit(&mut world.bodies, &locked, |place, rigid| {
            own_locks[place] = rigid.locked_axes();
            rigid.set_locked_axes(LockedAxes::all(), false);
        });
        let disabled = match refresh {
            Refresh::Step => rewire_joints(&mirror.bodies, world),
            Refresh::Detection => Vec::new(),
        };
        Self { locked, own_locks, flagged, disabled }
    }

    pub fn end(self, bodies: &mut Bodies, world: &mut PhysicsWorld) {
        unlisted::edit(&mut world.colliders, &self.flagged, |_, collider| return_flags(collider));
        unlisted::edit(&mut world.bodies, &self.locked, |place, rigid| {
            rigid.set_locked_axes(self.own_locks[place], false);
            if was_woken(rigid.activation()) {
                rigid.activation_mut().time_since_can_sleep = JUST_STARTED;
            }
            bodies.note_held(self.locked[place], rigid);
        });
        for (body, disabled) in self.disabled {
            // Unlike `get_mut`, this does not tell Rapier's islands.
            world.impulse_joints.map_attached_joints_mut(body, |_, _, handle, joint| {
                if handle == disabled {
                    joint.data.enabled = JointEnabled::Enabled;
                }
            });
        }
    }
}

fn colliders_of(
    world: &PhysicsWorld,
    bodies: impl Iterator<Item = RigidBodyHandle>,
) -> impl Iterator<Item = ColliderHandle> {
    bodies.filter_map(|body| world.bodies.get(body)).flat_map(|rigid| rigid.colliders()).copied()
}

/// Has Rapier's islands look again at the joints of the bodies that froze or thawed. Returns those that
/// were disabled to that end.
fn rewire_joints(
    bodies: &Bodies,
    world: &mut PhysicsWorld,
) -> Vec<(RigidBodyHandle, ImpulseJointHandle)> {
    let mut disabled = Vec::new();
    for &body in &bodies.rewired {
        let joints = world.impulse_joints.attached_enabled_joints(body);
        for (a, b, handle) in joints.map(|(a, b, handle, _)| (a, b, handle)).collect::<Vec<_>>() {
            if let Some(joint) = world.impulse_joints.get_mut(handle, false)
                && bodies.are_frozen([Some(a), Some(b)])
            {
                joint.data.enabled = JointEnabled::DisabledByAttachedBody;
                disabled.push((body, handle));
            }
        }
    }
    disabled
}
