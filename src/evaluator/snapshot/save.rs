//! From an evaluator to the stored structs. Lists whose order does not matter are sorted, so that
//! equal evaluators give equal bytes.

use super::format::{Saved, SavedBody, SavedLink, SavedLoad, SavedSettings, SavedSlots};
use crate::evaluator::{Evaluator, Phase};
use crate::handle::Slots;
use crate::world::bodies::{Status, flag};
use crate::{FreeAxes, Load, Result};

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

fn slots(slots: &Slots) -> SavedSlots {
    SavedSlots {
        first_generation: slots.first_generation,
        ages: slots
            .generations
            .iter()
            .map(|generation| generation.wrapping_sub(slots.first_generation))
            .collect(),
        free: slots.free.clone(),
        retired: sorted(slots.retired.iter().copied()),
    }
}

fn load(load: Load) -> Option<Box<SavedLoad>> {
    let Load { force, torque, point, normal, friction, free_linear, free_angular } = load;
    let free = [free_linear, free_angular].map(|free| match free {
        FreeAxes::None => (0, None),
        FreeAxes::Along(axis) => (1, Some(axis)),
        FreeAxes::AllBut(axis) => (2, Some(axis)),
        FreeAxes::All => (3, None),
    });
    (load != Load::new())
        .then(|| Box::new(SavedLoad { force, torque, point, normal, friction, free }))
}

impl Evaluator {
    pub(super) fn save(&self) -> Result<Saved> {
        let (world, settings) = (&self.world, &self.world.settings);
        let memory = self.kernels.export(world, &self.all_kernel_state())?;
        let profile_slots = &world.classes.profile_slots;
        Ok(Saved {
            settings: SavedSettings {
                preset: settings.preset,
                policy: settings.policy,
                gravity: settings.gravity,
                length_unit: settings.length_unit,
                improved_sleep: settings.improved_sleep,
                sleep_enabled: settings.sleep_enabled,
                limits: settings.limits.iter().collect(),
                strict_when_driven: settings.strict_when_driven,
                strict_when_unsupported: settings.strict_when_unsupported,
                gravity_wakes: settings.gravity_wakes,
                moved_static_wakes: settings.moved_static_wakes,
                can_sleep_by_default: settings.can_sleep_by_default,
            },
            slots: [&world.bodies.slots, &world.links.slots, profile_slots].map(slots),
            profiles: profile_slots
                .used()
                .map(|slot| world.classes.profiles[slot as usize].iter().collect())
                .collect(),
            bodies: world.rows.handles.iter().map(|body| self.save_body(body.index)).collect(),
            links: world.links.slots.used().map(|link| self.save_link(link)).collect(),
            mid_step: self.phase != Phase::Between,
            last_dt: world.classes.dt,
            clock: (self.clock.ticks, self.clock.nanos),
            totals: [self.totals.steps, self.totals.wakes, self.totals.sleeps],
            decision_hash: self.decision_hash,
            requests: sorted(
                self.due.requests.iter().map(|request| (request.slot, request.reason, request.by)),
            ),
            frozen: sorted(self.due.frozen.iter().copied()),
            loosened: sorted(self.due.changes.loosened()),
            events: self
                .events
                .iter()
                .map(|event| (event.body, event.from, event.to, event.reason))
                .collect(),
            delivered: self.delivered as u64,
            invalid: [self.invalid.clone(), sorted(self.due.invalid.iter().copied())],
            rest: memory
                .rest
                .iter()
                .map(|state| (state.anchor, state.filter, state.timer, state.failed_test))
                .collect(),
            held: memory
                .balance_state
                .iter()
                .map(|held| (held.net, held.integral, held.strain))
                .collect(),
            taken: memory.taken,
        })
    }

    fn save_body(&self, slot: u32) -> SavedBody {
        let (bodies, body) = (&self.world.bodies, self.world.body(slot));
        let (core, history) = (bodies.core[slot as usize], bodies.history[slot as usize]);
        let awake = core.status == Status::Awake;
        SavedBody {
            slot,
            status: core.status as u8,
            flags: if awake { core.flags } else { core.flags & !flag::SEED },
            asked: core.asked,
            verdict: if awake { self.world.verdict(slot) } else { 0 },
            was_grounded: self.was_grounded(slot),
            motion: *body.motion.words(),
            mass: body.mass,
            radius: body.radius,
            inertia: body.inertia,
            inertia_frame: bodies.inertia_frames.get(&slot).copied(),
            gravity_scale: body.gravity_scale,
            locked_axes: body.locked_axes.0,
            applied: bodies.applied.get(&slot).copied(),
            credit: bodies.credit.get(&slot).copied(),
            grace: self.world.has(slot, flag::GRACED).then(|| bodies.grace[slot as usize]),
            can_sleep: body.can_sleep,
            profile: body.profile,
            limits: body.limits.iter().collect(),
            history: (history.wakes > 0).then_some((history.wakes, history.reason, history.by)),
        }
    }

    fn save_link(&self, link: u32) -> SavedLink {
        let links = &self.world.links;
        let record = links.records[link as usize];
        SavedLink {
            bodies: record.bodies,
            kind: record.kind,
            driven: record.driven,
            together: record.together,
            wake: record.wake as u8,
            has_taken: links.has_taken(link),
            uncredited: links.is_uncredited(link),
            load: load(links.load(link)),
        }
    }
}
