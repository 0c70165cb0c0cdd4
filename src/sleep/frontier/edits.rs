//! Tells the rules of `frontier` of edits, and of changes of state.

use super::causes::Stir;
use super::{BodyNotes, Frontier, sudden};
use crate::equilibrium::Kept;
use crate::equilibrium::anchors::{is_weld, welded_to};
use crate::equilibrium::balance::{CHANGING, VOIDED};
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::links::role;
use crate::{LinkKind, Load, Reason, Wake};

impl Frontier {
    /// Has the next phase ask whether this body must be checking.
    pub fn consider(&mut self, world: &World, slot: u32) {
        self.checking.consider(world, slot);
    }

    /// Has a sleeper checked, because its load has changed.
    pub fn load_changed(&mut self, world: &World, slot: u32) {
        self.checking.raise_load(world, slot, CHANGING);
    }

    /// For a body whose properties, limits, pose or applied force may have changed.
    #[inline]
    pub fn body_changed(&mut self, slot: u32) {
        self.descriptions.forget(slot);
    }

    /// For a change of gravity, of another setting or of the origin.
    pub fn world_changed(&mut self) {
        self.descriptions.forget_all();
    }

    /// Infers the unknown loads on newly frozen bodies now, while they still balance. An edit
    /// without the wake flag only describes that balance, and so does not end it.
    #[inline]
    pub fn before_edit(&mut self, world: &World, wake: Wake) {
        if wake != Wake::No {
            self.infer_loads(world);
        }
    }

    /// Stores a link's load, and returns whether it changed. What it had taken up is then void.
    pub fn store_load(&mut self, world: &mut World, link: u32, load: &Load) -> bool {
        self.inferred.before_load(world, link, load);
        let was_weld = is_weld(world, link);
        let changed = world.set_load(link, load);
        if is_weld(world, link) != was_weld {
            self.descriptions.weld_changed();
        }
        let ends = world.links.record(link).bodies;
        if changed && !ends.iter().any(|&end| world.is_awake(end)) {
            ends.into_iter().for_each(|end| self.descriptions.forget(end));
            self.void_taken(world, link);
        }
        changed
    }

    /// The sleepers at a link's ends must do without what it had taken up.
    #[inline]
    fn void_taken(&mut self, world: &World, link: u32) {
        if self.kept.links.set(link, false) {
            for end in world.links.record(link).bodies {
                self.checking.raise_load(world, end, VOIDED);
            }
        }
    }

    pub fn link_added(&mut self, world: &World, link: u32, wake: Wake) {
        self.inferred.link_added(world, link, wake);
    }

    /// For a link that has just been given its role.
    pub fn connected(&mut self, world: &World, link: u32) {
        self.forget_ends(world, link);
        if world.settings.is_frontier() && world.links.role(link) & role::JOIN != 0 {
            world.links.record(link).bodies.into_iter().for_each(|end| self.consider(world, end));
        }
    }

    pub fn disconnected(&mut self, world: &World, link: u32) {
        self.forget_ends(world, link);
        self.void_taken(world, link);
        // Either end may have been checking only for the other's sake.
        for end in world.links.record(link).bodies {
            if world.status(end) == Status::Checking {
                self.consider(world, end);
            }
        }
    }

    #[inline]
    fn forget_ends(&mut self, world: &World, link: u32) {
        let record = world.links.record(link);
        if record.kind == LinkKind::Joint && is_weld(world, link) {
            self.descriptions.weld_changed();
        }
        for end in record.bodies {
            self.descriptions.forget(end);
            // What touches a body depends on whether that has any joint.
            let was_only = || world.link_counts.joints.get(&end).is_none_or(|&joints| joints == 1);
            if record.kind == LinkKind::Joint && world.status(end).is_sleeper() && was_only() {
                self.descriptions.forget_neighbours(world, end);
            }
        }
    }

    /// For a link that is about to go, with the wake flag.
    pub fn link_lost(&mut self, world: &World, link: u32) {
        for (end, other) in world.links.active_ends(link) {
            if sudden::is_only_load(world, link, other) {
                self.inferred.link_lost(world, end, link);
                self.load_changed(world, end);
            }
        }
    }

    /// What sleepers hold is in a unit that follows the world's limits, so they start afresh.
    pub fn limits_changed(&mut self, world: &World) {
        self.kernels_forgot(world);
        self.rounds.nominated.clear();
    }

    /// The kernels have lost what they kept.
    pub fn kernels_forgot(&mut self, world: &World) {
        for slot in world.bodies.slots.used().filter(|&slot| self.kept.bodies.has(slot)) {
            // It may hold load that was passed on to it.
            self.checking.raise_load(world, slot, CHANGING);
        }
        self.kept = Kept::default();
    }

    /// For a body whose timer restarts at the tick `now`.
    #[inline]
    pub fn restarted(&mut self, world: &World, slot: u32, reason: Reason, now: u64) {
        if world.settings.is_frontier() {
            self.causes.restarted(world, slot, reason, now);
            if reason == Reason::Added {
                self.restore_newcomer(slot);
            }
        }
    }

    pub fn woke(&mut self, world: &World, slots: &[u32]) {
        // Not a question of the policy: a change of it wakes the sleepers that the other one knew.
        if self.checking.has_held_load()
            || !self.kept.bodies.is_unused()
            || !self.inferred.by_body().is_empty()
        {
            for &slot in slots {
                if self.kept.bodies.has(slot) {
                    world.links.of(slot).iter().for_each(|end| self.void_taken(world, end.link()));
                }
                self.restore_body(slot, BodyNotes::default());
            }
        }
        slots.iter().for_each(|&slot| self.descriptions.state_changed(world, slot));
        if !self.kept.bodies.is_unused() {
            // If they were welded to the ground, they took any load and passed none on.
            for slot in
                welded_to(world, slots).into_iter().filter(|&slot| self.kept.bodies.has(slot))
            {
                self.checking.raise_load(world, slot, CHANGING);
            }
        }
        self.checking.woke(world, slots);
    }

    #[inline]
    pub fn froze(&mut self, world: &World, slot: u32) {
        self.restore_trial(slot, Stir::default(), false);
        if world.settings.is_frontier() {
            self.rounds.nominated.remove(slot);
            self.descriptions.state_changed(world, slot);
            self.inferred.expect(slot);
            self.consider(world, slot);
            let neighbours = world.links.neighbours(slot, role::JOIN);
            for other in neighbours.filter(|&other| world.status(other) == Status::Checking) {
                self.consider(world, other);
            }
        }
    }

    /// For a body that had this status, and is being removed or changing its kind.
    pub fn forget(&mut self, slot: u32, status: Status) {
        self.restore_body(slot, BodyNotes::default());
        self.descriptions.forget(slot);
        self.rounds.forget(slot);
        self.newcomers.0.set(slot, false);
        self.restore_trial(slot, Stir::default(), false);
        if status == Status::Checking {
            self.checking.lose_member();
        }
    }
}
