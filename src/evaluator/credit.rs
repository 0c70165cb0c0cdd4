//! Stands in for link loads that the host could not give.
//!
//! A body that has rested for the delay is in balance. So if some of its links are of unknown
//! load, they exert exactly what the known forces lack. That sum is credited to the body when it
//! freezes, and the equilibrium kernel then sees only what changes afterwards.

use glam::{DVec3, Vec3};

use super::Evaluator;
use crate::world::bodies::flag;
use crate::world::links::role;
use crate::{Load, Wake};

impl Evaluator {
    /// Stores a link's load, and returns whether it changed.
    pub(super) fn store_load(&mut self, link: u32, load: &Load) -> bool {
        let record = self.world.links.records[link as usize];
        let was_unknown = self.world.links.load(link).is_unknown(record.kind);
        let is_new_load = self.world.links.is_uncredited(link) && load.force != Some([0.0; 3]);
        if was_unknown && !load.is_unknown(record.kind) && !is_new_load {
            self.due
                .frozen
                .extend(record.bodies.iter().filter(|&&slot| self.world.has(slot, flag::CREDITED)));
        }
        self.world.links.set_load(link, load)
    }

    /// A link that comes after a body's credit has no part in it: what it exerts is a change.
    pub(super) fn note_uncredited(&mut self, link: u32, wake: Wake) {
        let ends = self.world.links.records[link as usize].bodies;
        let is_late = ends.iter().any(|&slot| self.world.has(slot, flag::CREDITED));
        self.world.links.set_uncredited(link, is_late && wake != Wake::No);
    }

    /// A link of unknown force that goes may have been all that held the body up.
    pub(super) fn lose_credit(&mut self, slot: u32, link: u32) {
        if self.world.links.load(link).force.is_none() && !self.world.links.is_uncredited(link) {
            self.world.bodies.credit.remove(&slot);
            self.world.set_flag(slot, flag::CREDITED, false);
        }
    }

    /// Credits what froze before an edit that may upset it. A host describes the links of bodies
    /// that have just frozen without the wake flag, and those still count towards the balance.
    #[inline]
    pub(super) fn credit_frozen_before(&mut self, wake: Wake) {
        if wake != Wake::No && !self.due.frozen.is_empty() {
            self.credit_frozen();
        }
    }

    pub(super) fn credit_frozen(&mut self) {
        while let Some(slot) = self.due.frozen.pop() {
            if self.world.status(slot).is_sleeper() && self.resident.is_none() {
                self.credit(slot);
            }
        }
    }

    fn credit(&mut self, slot: u32) {
        let world = &mut self.world;
        let links = || {
            world.links.of(slot).iter().filter(|end| end.role() != role::IDLE).map(|end| end.link())
        };
        if !links()
            .any(|link| world.links.load(link).is_unknown(world.links.records[link as usize].kind))
        {
            world.bodies.credit.remove(&slot);
            world.set_flag(slot, flag::CREDITED, false);
            return;
        }

        let wide = |vector: [f32; 3]| Vec3::from(vector).as_dvec3();
        let term =
            |force: DVec3, torque: DVec3| [force.x, force.y, force.z, torque.x, torque.y, torque.z];
        let (mass, position) =
            (&world.bodies.mass[slot as usize], wide(world.motion(slot).position));
        let weight =
            wide(world.settings.gravity) * f64::from(mass.gravity_scale) * f64::from(mass.mass);
        let [force, torque] = world.applied(slot).map(wide);
        let terms = &mut self.scratch.terms;
        terms.clear();
        terms.push(term(weight + force, torque));
        terms.extend(links().map(|link| {
            let load = world.links.load(link);
            let sign =
                if world.links.records[link as usize].bodies[0] == slot { 1.0 } else { -1.0 };
            let force = sign * wide(load.force.unwrap_or_default());
            let arm = load.point.map_or(DVec3::ZERO, |point| wide(point) - position);
            term(force, sign * wide(load.torque) + arm.cross(force))
        }));
        // Sorted, so that the order of the links cannot change the rounding.
        terms.sort_unstable_by_key(|term| term.map(f64::to_bits));
        let lack = |k: usize| -terms.iter().map(|term| term[k]).sum::<f64>() as f32;
        let credit = [[0, 1, 2].map(lack), [3, 4, 5].map(lack)];
        let finite = credit.map(|vector| vector.map(|c| if c.is_finite() { c } else { 0.0 }));
        world.bodies.credit.insert(slot, finite);
        world.set_flag(slot, flag::CREDITED, true);
        for index in 0..world.links.of(slot).len() {
            world.links.set_uncredited(world.links.of(slot)[index].link(), false);
        }
    }
}
