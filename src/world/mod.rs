//! The descriptions of bodies and links, and the graph that they form. It holds no rule of sleep.

mod active_set;
pub(crate) mod bodies;
pub(crate) mod classes;
pub(crate) mod graph;
pub(crate) mod limits;
pub(crate) mod links;
pub(crate) mod rows;
pub(crate) mod updates;

use bodies::{Bodies, Mass, Status, Wrench};
use classes::{ClassKey, Classes};
use glam::Vec3;
use graph::{Changes, LinkCounts};
use limits::BodyLimits;
use links::{LinkRecord, Links};
use rows::{LANES, Rows};
use rustc_hash::FxHashMap;
use updates::Updates;

use crate::body::NO_ROTATION;
use crate::lists::{make_room, put};
use crate::slots::Slots;
use crate::{Body, Counts, Load, Motion, Settings};

/// A host whose own GPU buffers hold the true motion of its dynamic bodies, and its link forces.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resident {
    /// Its buffers say where each link's force acts, too.
    pub has_points: bool,
}

/// Scatters the bits of a number: the finaliser of SplitMix64.
#[inline]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

#[derive(Clone, Default)]
pub(crate) struct World {
    pub settings: Settings,
    pub bodies: Bodies,
    pub rows: Rows,
    pub links: Links,
    pub link_counts: LinkCounts,
    /// What happened to the graph since the islands were last brought up to date.
    pub changes: Changes,
    pub classes: Classes,
    pub resident: Option<Resident>,
    /// Whether every body that freezes is taken to balance, also if all its loads are known.
    pub infers_all_loads: bool,
    /// By slot, the tick from which a body counts its rounds and turns, if that is not zero.
    pub births: FxHashMap<u32, u64>,
    /// How many slots have each status, vacant ones apart.
    pub census: [usize; 8],
    /// A sum over slots that changes with any status, and costs nothing while none does.
    pub status_sum: u64,
    pub updates: Updates,
}

impl World {
    pub fn new(settings: Settings, first_generation: u32) -> Self {
        let mut world = Self { settings, ..Self::default() };
        world.bodies.slots = Slots::new(first_generation);
        world.links.slots = Slots::new(first_generation);
        world.classes.profile_slots = Slots::new(first_generation);
        world
    }

    #[inline]
    pub fn status(&self, slot: u32) -> Status {
        self.bodies.core[slot as usize].status
    }

    #[inline]
    pub fn set_status(&mut self, slot: u32, status: Status) {
        let before = std::mem::replace(&mut self.bodies.core[slot as usize].status, status);
        self.census[before as usize] -= usize::from(before != Status::Vacant);
        self.census[status as usize] += usize::from(status != Status::Vacant);
        let change = (status as u64).wrapping_sub(before as u64);
        self.status_sum = self.status_sum.wrapping_add(Self::weight(slot).wrapping_mul(change));
        self.updates.statuses.insert(slot);
    }

    pub fn counts(&self) -> Counts {
        let count = |status: Status| self.census[status as usize];
        Counts {
            pending: count(Status::Held) + count(Status::Pending),
            awake: count(Status::Awake),
            checking: count(Status::Checking),
            asleep: count(Status::Asleep),
        }
    }

    /// A slot adds its status times this to `status_sum`.
    #[inline]
    pub fn weight(slot: u32) -> u64 {
        mix(u64::from(slot) + 1) | 1
    }

    #[inline]
    pub fn is_awake(&self, slot: u32) -> bool {
        self.status(slot) == Status::Awake
    }

    /// Whether the body's true motion is in the host's GPU buffers.
    pub fn is_unseen(&self, slot: u32) -> bool {
        self.resident.is_some() && self.status(slot).is_member()
    }

    #[inline]
    pub fn row(&self, slot: u32) -> usize {
        self.bodies.core[slot as usize].row as usize
    }

    pub fn motion(&self, slot: u32) -> Motion {
        self.rows.motion(self.row(slot))
    }

    #[inline]
    pub fn set_motion(&mut self, row: usize, motion: &Motion) {
        self.rows.set_motion(row, motion, &mut self.updates.motions);
    }

    /// Sets the motion of every awake row.
    #[inline]
    pub fn set_awake_motions(&mut self, motion_of: impl Fn(usize) -> Motion) {
        self.rows.write_awake(motion_of, &mut self.updates.motions);
    }

    /// Enters an allocated link, idle.
    pub fn insert_link(&mut self, link: u32, record: LinkRecord, load: &Load) {
        self.links.insert(link, record);
        self.links.set_load(link, load);
        self.updates.loads.insert(link);
    }

    /// Returns whether the load changed.
    pub fn set_load(&mut self, link: u32, load: &Load) -> bool {
        let changed = self.links.set_load(link, load);
        if changed {
            self.updates.loads.insert(link);
        }
        changed
    }

    /// Whether a link's force acts at a point of its own, and not on each body's centre.
    pub fn has_point(&self, link: u32) -> bool {
        self.links.load(link).point.is_some() || self.resident.is_some_and(|host| host.has_points)
    }

    /// Applies `shift` to every position and contact point.
    pub fn move_points(&mut self, shift: impl Fn(&mut [f32])) {
        for row in 0..self.rows.handles.len() {
            let mut motion = self.rows.motion(row);
            shift(&mut motion.position);
            self.set_motion(row, &motion);
        }
        for (point, link) in self.links.points_mut().zip(0..) {
            if let Some(point) = point {
                shift(point);
                self.updates.loads.insert(link);
            }
        }
    }

    /// Lends a back end the world to read, and its mailbox to empty.
    pub fn lend<T>(&mut self, borrower: impl FnOnce(&Self, &mut Updates) -> T) -> T {
        let mut updates = std::mem::take(&mut self.updates);
        let outcome = borrower(self, &mut updates);
        self.updates = updates;
        outcome
    }

    pub fn class(&self, slot: u32) -> u32 {
        self.rows.threshold_ids[self.row(slot)] / 2
    }

    pub fn limits(&self, slot: u32) -> &BodyLimits {
        &self.classes.list[self.class(slot) as usize].limits
    }

    pub fn class_key(&self, slot: u32) -> &ClassKey {
        &self.classes.list[self.class(slot) as usize].key
    }

    pub fn reclassify(&mut self, slot: u32, key: ClassKey) {
        self.classes.leave(slot, self.class(slot));
        let class = self.classes.join(slot, key, &self.settings);
        self.set_threshold_id(slot, 2 * class + u32::from(self.is_strict(slot)));
    }

    /// Whether the body's row names its class's strict thresholds.
    pub fn is_strict(&self, slot: u32) -> bool {
        self.rows.threshold_ids[self.row(slot)] & 1 == 1
    }

    #[inline]
    pub fn set_strict(&mut self, slot: u32, strict: bool) {
        self.set_threshold_id(slot, 2 * self.class(slot) + u32::from(strict));
    }

    #[inline]
    fn set_threshold_id(&mut self, slot: u32, id: u32) {
        let row = self.row(slot);
        if std::mem::replace(&mut self.rows.threshold_ids[row], id) != id {
            self.updates.rows.insert(row as u32);
        }
    }

    /// Makes room for a slot that is the next or was used before, and clears it.
    pub fn clear_slot(&mut self, slot: u32) {
        self.bodies.reset(slot);
        put(&mut self.links.ends, slot, Vec::new());
        put(&mut self.link_counts.to_ground, slot, 0);
    }

    /// Gives a cleared slot a row, a class and the body's properties.
    pub fn place(&mut self, slot: u32, body: &Body) {
        let row = self.rows.push(self.bodies.handle(slot), &body.motion);
        self.bodies.core[slot as usize].row = row;
        self.updates.motions.insert(slot);
        let class = self.classes.join(slot, ClassKey::of(body), &self.settings);
        self.set_threshold_id(slot, 2 * class);
        self.set_properties(slot, body);
    }

    /// Frees the slot of a body that has no links and is not in the active set.
    pub fn remove(&mut self, slot: u32) {
        self.set_status(slot, Status::Vacant);
        self.classes.leave(slot, self.class(slot));
        self.swap_rows(self.row(slot), self.rows.handles.len() - 1);
        self.rows.handles.pop();
        self.clear_slot(slot);
        self.bodies.slots.release(slot);
    }

    /// Lets the slots that were freed be used again. No island pass may still refer to them.
    pub fn recycle_slots(&mut self) {
        self.bodies.slots.recycle();
        self.links.slots.recycle();
        self.classes.profile_slots.recycle();
    }

    /// Makes room for this many more bodies and links, if there is the memory.
    pub fn reserve(&mut self, bodies: usize, links: usize) {
        let padded = bodies.next_multiple_of(LANES);
        make_room(&mut self.rows.handles, bodies);
        make_room(&mut self.rows.motions, padded / LANES);
        make_room(&mut self.rows.threshold_ids, padded);
        make_room(&mut self.bodies.slots.generations, bodies);
        make_room(&mut self.bodies.core, bodies);
        make_room(&mut self.bodies.mass, bodies);
        make_room(&mut self.link_counts.to_ground, bodies);
        make_room(&mut self.links.ends, bodies);
        make_room(&mut self.links.slots.generations, links);
        make_room(&mut self.links.records, links);
    }

    /// Stores all that [`body`](Self::body) reads but the kind, the motion and the class.
    pub fn set_properties(&mut self, slot: u32, body: &Body) {
        self.bodies.mass[slot as usize] = Mass {
            mass: body.mass,
            radius: body.radius,
            inertia: body.inertia(),
            gravity_scale: body.gravity_scale,
            locked_axes: body.locked_axes,
            inertia_is_set: body.inertia.is_some(),
            can_freeze: body.can_freeze,
        };
        if body.inertia_frame == NO_ROTATION {
            self.bodies.inertia_frames.remove(&slot);
        } else {
            self.bodies.inertia_frames.insert(slot, body.inertia_frame);
        }
        self.set_applied(slot, [body.force, body.torque]);
    }

    #[inline]
    pub fn can_freeze(&self, slot: u32) -> bool {
        self.bodies.mass[slot as usize].can_freeze
    }

    #[inline]
    pub fn mass(&self, slot: u32) -> f32 {
        self.bodies.mass[slot as usize].mass
    }

    /// Whether a period of this many ticks ends for the body in the step between these.
    #[inline]
    pub fn has_turn(&self, slot: u32, period: u64, [from, to]: [u64; 2]) -> bool {
        let birth = self.births.get(&slot).copied().unwrap_or(0);
        (from - birth) / period != (to - birth) / period
    }

    pub fn radius(&self, slot: u32) -> f32 {
        self.bodies.mass[slot as usize].radius
    }

    /// The acceleration that gravity and its applied force give a dynamic body.
    pub fn free_fall(&self, slot: u32) -> Vec3 {
        let [gravity, applied] = [self.settings.gravity, self.applied(slot)[0]].map(Vec3::from);
        gravity * self.bodies.mass[slot as usize].gravity_scale + applied / self.mass(slot)
    }

    pub fn applied(&self, slot: u32) -> Wrench {
        self.bodies.applied.get(&slot).copied().unwrap_or_default()
    }

    pub fn set_applied(&mut self, slot: u32, wrench: Wrench) {
        if wrench == Wrench::default() {
            self.bodies.applied.remove(&slot);
        } else {
            self.bodies.applied.insert(slot, wrench);
        }
    }

    pub fn inertia_frame(&self, slot: u32) -> [f32; 4] {
        self.bodies.inertia_frames.get(&slot).copied().unwrap_or(NO_ROTATION)
    }

    pub fn body(&self, slot: u32) -> Body {
        let mass = &self.bodies.mass[slot as usize];
        let key = self.class_key(slot);
        let [force, torque] = self.applied(slot);
        Body {
            kind: self.status(slot).kind(),
            motion: self.motion(slot),
            mass: mass.mass,
            radius: mass.radius,
            inertia: mass.inertia_is_set.then_some(mass.inertia),
            inertia_frame: self.inertia_frame(slot),
            gravity_scale: mass.gravity_scale,
            locked_axes: mass.locked_axes,
            force,
            torque,
            can_sleep: key.can_sleep,
            can_freeze: mass.can_freeze,
            profile: key.profile,
            limits: key.limits,
            asleep: false,
            held: false,
        }
    }
}
