//! Turns what happens to Rapier's bodies into rows and flags, and holds the sleepers still.

use bytemuck::Zeroable;
use rapier3d::prelude::{
    ActiveCollisionTypes as Types, ColliderHandle, PhysicsWorld, RigidBody, RigidBodyHandle,
    RigidBodyType, Vector,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::buffers::BodyRow;
use crate::device::flags::*;
use crate::rapier::adapter::description::{describe, kind_of, tame_motion};
use crate::rapier::adapter::motion::{Place, kinematic_velocity};
use crate::rapier::adapter::records::field;
use crate::rapier::adapter::timer::OwnSleep;
use crate::{Body, BodyKind, State};
use rapier3d::prelude::RigidBodyForces;

/// The flags that turn on and off a lasting property.
const SWITCHES: [[u32; 2]; 3] =
    [[DRIVEN, UNDRIVEN], [NEVER_SLEEP, MAY_SLEEP], [NEVER_FREEZE, MAY_FREEZE]];

/// The device knows a body by its slot in Rapier's arena.
pub(super) fn index(body: RigidBodyHandle) -> u32 {
    body.into_raw_parts().0
}

/// Reads a word of [`ActiveSet::states`](crate::gpu::ActiveSet::states).
fn state_of(word: u32) -> Option<State> {
    match word {
        2 => Some(State::Awake),
        3 => Some(State::Checking),
        4 => Some(State::Asleep),
        _ => None,
    }
}

pub(super) struct Tracked {
    handle: RigidBodyHandle,
    /// What the device was last told.
    told: Body,
    /// Those of the [`SWITCHES`] that are on.
    switches: u32,
    place: Place,
    /// Rapier's linear and angular velocity at the last look.
    velocity: [Vector; 2],
    /// The velocity that the user set for this step.
    pub set_velocity: Option<Vector>,
    /// The number of solves since it froze, if it is frozen.
    pub frozen_for: Option<u32>,
    /// Whether the host has changed its type. A frozen body is not while it is lent to the user.
    pub is_held: bool,
}

impl Tracked {
    fn new(handle: RigidBodyHandle, rigid: &RigidBody) -> Self {
        Self {
            handle,
            told: Body::new(kind_of(rigid)),
            switches: 0,
            place: Place::of(rigid),
            velocity: [Vector::ZERO; 2],
            set_velocity: None,
            frozen_for: None,
            is_held: false,
        }
    }

    fn hold(&mut self, world: &mut PhysicsWorld, held: bool) {
        if std::mem::replace(&mut self.is_held, held) != held
            && let Some(rigid) = world.bodies.get_mut(self.handle)
        {
            // Rapier's contacts with a fixed body are stiffer, and the change would jolt the neighbours.
            let has_joint = world.impulse_joints.attached_joints(self.handle).next().is_some();
            let body_type = match (held, has_joint) {
                (false, _) => RigidBodyType::Dynamic,
                (true, false) => RigidBodyType::KinematicVelocityBased,
                (true, true) => RigidBodyType::Fixed,
            };
            rigid.set_linvel(Vector::ZERO, false);
            rigid.set_angvel(Vector::ZERO, false);
            rigid.set_body_type(body_type, true);
            // Rapier's rounding moves a kinematic body, which is no edit.
            self.place = Place::of(rigid);
            self.velocity = [Vector::ZERO; 2];
            self.told = self.told.with_velocity([0.0; 3]).with_angular_velocity([0.0; 3]);
        }
    }

    /// Gives the flags for what has changed since the last look.
    fn follow(&mut self, rigid: &RigidBody, inv_dt: f32) -> u32 {
        let (old, place) = (self.told, Place::of(rigid));
        let mut moved = std::mem::replace(&mut self.place, place) != place;
        let now = [rigid.linvel(), rigid.angvel()];
        let before = std::mem::replace(&mut self.velocity, now);
        let push = [now[0] - before[0], now[1] - before[1]];
        let motion = if rigid.is_kinematic() {
            let (velocity, spin) = kinematic_velocity(rigid, inv_dt);
            moved |= [velocity, spin] != [Vector::ZERO; 2];
            place.moving(velocity, spin)
        } else {
            // Rapier's velocity holds its solver's residue, so only the user's change of it counts.
            let [velocity, spin] = [old.velocity(), old.angular_velocity()].map(Vector::from);
            place.moving(velocity + push[0], spin + push[1])
        };
        // Rapier shows them only on a dynamic body.
        let forces: RigidBodyForces = field(rigid, "forces").unwrap_or_default();
        let described = describe(rigid, [forces.user_force, forces.user_torque], old);
        self.told = described.with_motion(tame_motion(motion));
        self.set_velocity = (push[0] != Vector::ZERO).then_some(now[0]);
        let was_pushed = rigid.is_dynamic() && push != [Vector::ZERO; 2];
        (if moved { MOVED } else { 0 }) | if was_pushed || described != old { WAKE } else { 0 }
    }
}

#[derive(Default)]
pub(super) struct Bodies {
    /// These three are by [`index`].
    tracked: Vec<Option<Tracked>>,
    pub flags: Vec<u32>,
    /// As the device gives them.
    pub states: Vec<u32>,
    /// What the user had set, where the host has set something else.
    own_sleep: FxHashMap<RigidBodyHandle, OwnSleep>,
    own_types: FxHashMap<ColliderHandle, Types>,
    never_freeze: FxHashSet<RigidBodyHandle>,
}

impl Bodies {
    pub fn get(&self, body: RigidBodyHandle) -> Option<&Tracked> {
        self.tracked.get(index(body) as usize)?.as_ref().filter(|it| it.handle == body)
    }

    pub fn at(&self, index: usize) -> Option<RigidBodyHandle> {
        Some(self.tracked.get(index)?.as_ref()?.handle)
    }

    /// `None` unless the body is dynamic.
    pub fn state(&self, body: RigidBodyHandle) -> Option<State> {
        state_of(*self.states.get(index(body) as usize)?)
    }

    pub fn is_awake(&self, body: RigidBodyHandle) -> bool {
        self.state(body) == Some(State::Awake)
    }

    /// Whether it is dynamic, be it frozen or not.
    pub fn is_dynamic(&self, body: RigidBodyHandle) -> bool {
        self.get(body).is_some_and(|it| it.told.kind() == BodyKind::Dynamic)
    }

    pub fn rows(&self) -> Vec<BodyRow> {
        let row =
            |it: &Option<Tracked>| it.as_ref().map_or(Zeroable::zeroed(), |it| (&it.told).into());
        self.tracked.iter().map(row).collect()
    }

    pub fn set_can_freeze(&mut self, body: RigidBodyHandle, can_freeze: bool) {
        _ = if can_freeze {
            self.never_freeze.remove(&body)
        } else {
            self.never_freeze.insert(body)
        };
    }

    /// Stops Rapier's timer for each dynamic body, and has its colliders keep their pairs when it freezes.
    pub fn take_over(&mut self, world: &mut PhysicsWorld) {
        self.own_sleep.retain(|&body, _| world.bodies.contains(body));
        self.own_types.retain(|&collider, _| world.colliders.contains(collider));
        let dynamic = world.bodies.iter().filter(|(_, rigid)| rigid.is_dynamic());
        for body in dynamic.map(|(body, _)| body).collect::<Vec<_>>() {
            if OwnSleep::from(world.bodies[body].activation()) != OwnSleep::TAKEN {
                let own = self.own_sleep.entry(body).or_insert_with(OwnSleep::usual);
                *own = own.updated_from(&world.bodies[body]);
                OwnSleep::TAKEN.write(world.bodies[body].activation_mut());
                world.wake_up(body, true);
            }
            for &collider in world.bodies[body].colliders() {
                let own = world.colliders[collider].active_collision_types();
                let wanted =
                    own | Types::FIXED_FIXED | Types::KINEMATIC_FIXED | Types::KINEMATIC_KINEMATIC;
                if own != wanted {
                    self.own_types.insert(collider, own);
                    world.colliders[collider].set_active_collision_types(wanted);
                }
            }
        }
    }

    /// Starts this step's flags, with those for the bodies that came, went or changed.
    pub fn follow_edits(&mut self, world: &PhysicsWorld) {
        let slots = world.bodies.iter().map(|(body, _)| index(body) as usize + 1);
        self.tracked.resize_with(slots.fold(self.tracked.len(), usize::max), || None);
        let remove = |slot: &mut Option<Tracked>| {
            slot.take_if(|it| !world.bodies.contains(it.handle)).map_or(0, |_| REMOVE)
        };
        self.flags = self.tracked.iter_mut().map(remove).collect();
        for (body, rigid) in world.bodies.iter() {
            let at = index(body) as usize;
            let (slot, flags) = (&mut self.tracked[at], &mut self.flags[at]);
            let inv_dt = world.integration_parameters.inv_dt();
            match slot {
                Some(it) if it.is_held => {}
                Some(it) if it.told.kind() == kind_of(rigid) => *flags = it.follow(rigid, inv_dt),
                _ => {
                    let changes = slot.insert(Tracked::new(body, rigid)).follow(rigid, inv_dt);
                    *flags = match kind_of(rigid) {
                        BodyKind::Dynamic => ADD_DYNAMIC,
                        BodyKind::Kinematic => ADD_KINEMATIC | changes & MOVED,
                        BodyKind::Static => ADD_STATIC,
                    };
                }
            }
        }
    }

    /// Adds the flags for the switches that have changed. `driven` are the ends of the motors.
    pub fn follow_switches(&mut self, driven: &FxHashSet<RigidBodyHandle>) {
        for tracked in self.tracked.iter_mut().flatten() {
            let body = tracked.handle;
            let never_sleeps = self.own_sleep.get(&body).is_some_and(|own| !own.can_sleep());
            let wanted = [driven.contains(&body), never_sleeps, self.never_freeze.contains(&body)];
            for ([on, off], wanted) in SWITCHES.into_iter().zip(wanted) {
                if tracked.told.kind() == BodyKind::Dynamic
                    && wanted != (tracked.switches & on != 0)
                {
                    tracked.switches ^= on;
                    self.flags[index(body) as usize] |= if wanted { on } else { off };
                }
            }
        }
    }

    /// Measures how the solve has moved the awake bodies.
    pub fn follow_motion(&mut self, world: &PhysicsWorld) {
        for tracked in self.tracked.iter_mut().flatten() {
            tracked.frozen_for = tracked.frozen_for.map(|solves| solves.saturating_add(1));
            if let Some(rigid) = world.bodies.get(tracked.handle).filter(|it| it.is_dynamic()) {
                let motion = tracked.place.advance(rigid, world.integration_parameters.inv_dt());
                tracked.told = tracked.told.with_motion(motion);
                tracked.velocity = [rigid.linvel(), rigid.angvel()];
            }
        }
    }

    /// Makes each dynamic body's type match its state.
    pub fn hold_sleepers(&mut self, world: &mut PhysicsWorld) {
        for (tracked, &state) in self.tracked.iter_mut().zip(&self.states) {
            let Some((tracked, state)) = tracked.as_mut().zip(state_of(state)) else { continue };
            let sleeps = state != State::Awake;
            tracked.frozen_for = sleeps.then(|| tracked.frozen_for.unwrap_or(0));
            tracked.hold(world, sleeps);
        }
    }

    /// Makes a frozen body dynamic until the device has next decided.
    pub fn lend(&mut self, world: &mut PhysicsWorld, body: RigidBodyHandle) {
        let slot = self.tracked.get_mut(index(body) as usize).and_then(Option::as_mut);
        if let Some(tracked) = slot.filter(|it| it.handle == body) {
            tracked.hold(world, false);
        }
    }

    pub fn release(&mut self, world: &mut PhysicsWorld) {
        for (body, own) in std::mem::take(&mut self.own_sleep) {
            self.lend(world, body);
            if let Some(rigid) = world.bodies.get_mut(body) {
                own.write(rigid.activation_mut());
                rigid.wake_up(true);
            }
        }
        for (collider, own) in self.own_types.drain() {
            if let Some(collider) = world.colliders.get_mut(collider) {
                collider.set_active_collision_types(own);
            }
        }
    }
}
