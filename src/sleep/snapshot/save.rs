//! From an evaluator to the stored structs. Lists whose order does not matter are sorted, so that
//! equal evaluators give equal bytes.

use super::format::{
    Additions, RESETS, Saved, SavedBody, SavedLink, SavedLoad, SavedSettings, SavedSlots,
    Supplement, flag, wake,
};
use crate::backend::Memory;
use crate::equilibrium::balance;
use crate::sleep::{Phase, Sleep};
use crate::slots::Slots;
use crate::world::bodies::Status;
use crate::{FreeAxes, Load};

/// The bits that are on.
fn bits<T: std::iter::Sum>(flags: impl IntoIterator<Item = (bool, T)>) -> T {
    flags.into_iter().filter(|(on, _)| *on).map(|(_, bit)| bit).sum()
}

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
    let Load { force, torque, point, normal, friction, free_linear, free_angular, .. } = load;
    let free = [free_linear, free_angular].map(|free| match free {
        FreeAxes::None => (0, None),
        FreeAxes::Along(axis) => (1, Some(axis)),
        FreeAxes::AllBut(axis) => (2, Some(axis)),
        FreeAxes::All => (3, None),
    });
    (load != Load::new())
        .then(|| Box::new(SavedLoad { force, torque, point, normal, friction, free }))
}

impl Saved {
    pub fn set_memory(&mut self, additions: &mut Additions, memory: Memory) {
        additions.swings = memory.rest.iter().map(|state| state.swings).collect();
        additions.accepted = memory.balance_state.iter().map(|state| state.accepted).collect();
        let (rest, balance) = (memory.rest.iter(), memory.balance_state.iter());
        self.rest = rest
            .map(|state| (state.anchor, state.filter, state.timer, state.failed_test))
            .collect();
        self.balance_states = balance.map(|state| (state.net, state.mean, state.strain)).collect();
        self.taken = memory.taken;
    }
}

impl Sleep {
    /// All but what the kernels hold.
    pub(super) fn save(&self) -> Saved {
        let (world, settings) = (&self.world, &self.world.settings);

        let (profile_slots, ledger) = (&world.classes.profile_slots, self.ledger.entries());
        Saved {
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
            last_dt: self.clock.last_dt,
            clock: (self.clock.now.ticks, self.clock.now.nanos),
            totals: [ledger.totals.steps, ledger.totals.wakes, ledger.totals.sleeps],
            decision_hash: ledger.decision_hash,
            requests: sorted(
                self.requests.iter().map(|request| (request.slot, request.reason, request.by)),
            ),
            frozen: sorted(self.frontier.newly_frozen()),
            loosened: sorted(world.changes.loosened()),
            events: ledger
                .events
                .iter()
                .map(|event| (event.body, event.from, event.to, event.reason))
                .collect(),
            delivered: ledger.delivered as u64,
            invalid: ledger.invalid.map(sorted),
            rest: Vec::new(),
            balance_states: Vec::new(),
            taken: Vec::new(),
        }
    }

    pub(super) fn save_additions(&self) -> Additions {
        let losses = self.lost_links.losses().iter();
        let (world, slots) = (&self.world, || self.world.bodies.slots.used());
        let jolt = |slot| {
            let jolt = self.requests.effect_on(slot)?.jolt;
            Some((slot, jolt.mass?, jolt.lets_go))
        };
        let loads = slots().map(|slot| (slot, self.frontier.body(slot).load));
        Additions {
            margin: world.settings.margin,
            cannot_freeze: slots().filter(|&slot| !world.can_freeze(slot)).collect(),
            about_to_freeze: sorted(self.about_to_freeze()),
            waits: sorted(
                self.frontier
                    .rounds()
                    .waits
                    .iter()
                    .map(|(&slot, wait)| (slot, wait.relapses, wait.until)),
            ),
            loads: loads.filter(|&(_, load)| load != balance::IDLE).collect(),
            jolts: slots().filter_map(jolt).collect(),
            swings: Vec::new(),
            accepted: Vec::new(),
            losses: sorted(losses.map(|loss| {
                (loss.slot, loss.partner, loss.kind, loss.counts, loss.ticks.0, loss.link)
            })),
            gains: sorted(self.lost_links.gains().iter().copied()),
        }
    }

    pub(super) fn save_supplement(&self) -> Supplement {
        let trial = |slot| {
            let (stir, is_tried) = self.frontier.trial(slot);
            (stir.until > 0 || is_tried).then_some((slot, stir.until, stir.is_forced, is_tried))
        };
        let causes = self.world.bodies.slots.used().filter_map(trial).collect();
        let loads = self.world.links.slots.used().map(|link| (link, self.world.links.load(link)));
        let strengths =
            loads.filter(|(_, load)| load.may_break()).map(|(link, load)| (link, load.strengths()));
        let first_cause = |slot| {
            let it = self.ledger.history(slot);
            (it.wakes > 0 || it.caused > 0).then_some((
                slot,
                it.first_cause,
                it.caused,
                it.caused_by,
            ))
        };
        Supplement {
            causes,
            newcomers: self.frontier.newcomers(),
            strengths: strengths.collect(),
            first_causes: self.world.bodies.slots.used().filter_map(first_cause).collect(),
        }
    }

    fn save_body(&self, slot: u32) -> SavedBody {
        let (bodies, body) = (&self.world.bodies, self.world.body(slot));
        let (status, history) = (self.world.status(slot), self.ledger.history(slot));
        let (frontier, grace) = (self.frontier.body(slot), self.support.grace_end(slot));
        let awake = status == Status::Awake;
        let flags = bits([
            (self.support.has(slot), flag::SUPPORTED),
            (self.arrivals.is_unstepped(slot), flag::UNSTEPPED),
            (frontier.state_is_kept, flag::STATE_IS_KEPT),
            (self.movers.is_displaced(slot), flag::DISPLACED),
            (self.movers.moved_lately(slot), flag::MOVED_LATELY),
            (status == Status::Held && self.arrivals.is_expected(slot), flag::ADMITTED),
        ]);
        let reset = RESETS.iter().position(|&reset| awake && reset == self.resets.due(slot));
        SavedBody {
            slot,
            status: status as u8,
            flags: flags | (reset.unwrap_or(0) as u16) << flag::RESET_SHIFT,
            wake: self.requests.effect_on(slot).map_or(0, |effect| {
                bits([
                    (true, wake::DUE),
                    (effect.strong, wake::STRONG),
                    (effect.restarts, wake::RESTARTS),
                ])
            }),
            verdict: if awake { self.verdicts.of(&self.world, slot) } else { 0 },
            was_grounded: self.support.was_grounded(self.islands(), slot),
            motion: *body.motion.words(),
            mass: body.mass,
            radius: body.radius,
            inertia: body.inertia,
            inertia_frame: bodies.inertia_frames.get(&slot).copied(),
            gravity_scale: body.gravity_scale,
            locked_axes: body.locked_axes.0,
            applied: bodies.applied.get(&slot).copied(),
            inferred: frontier.inferred,
            grace,
            can_sleep: body.can_sleep,
            profile: body.profile,
            limits: body.limits.iter().collect(),
            history: (history.wakes > 0).then_some((history.wakes, history.reason, history.by)),
        }
    }

    fn save_link(&self, link: u32) -> SavedLink {
        let links = &self.world.links;
        let (record, frontier) = (links.record(link), self.frontier.link(link));
        SavedLink {
            bodies: record.bodies,
            kind: record.kind,
            driven: record.driven,
            together: record.together,
            wake: record.wake as u8,
            has_taken: frontier.has_taken,
            came_after_inference: frontier.came_after_inference,
            load: load(*links.load(link)),
        }
    }
}
