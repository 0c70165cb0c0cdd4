//! From the stored structs to an evaluator. A right checksum does not make them trustworthy, so
//! every index and every number that a kernel's arithmetic relies on is checked.

use std::cmp::Reverse;

use super::format::{
    Additions, RESETS, Saved, SavedBody, SavedLink, SavedLoad, SavedSettings, SavedSlots,
    Supplement, flag, wake,
};
use super::{damaged, migrate_v1};
use crate::backend::Memory;
use crate::body::NO_ROTATION;
use crate::equilibrium::fixed::RANGE;
use crate::equilibrium::{BalanceState, balance};
use crate::numbers::is_sane;
use crate::rest::{FILTER_LAG, FILTER_RANGE, READY, RestState};
use crate::sets::Bits;
use crate::sleep::clock::{Clock, Instant};
use crate::sleep::frontier::causes::Stir;
use crate::sleep::frontier::rounds::Wait;
use crate::sleep::ledger::Entries;
use crate::sleep::lost_links::{Loss, LostLinks};
use crate::sleep::requests::{Effect, Jolt, WakeRequest};
use crate::sleep::support::Support;
use crate::sleep::{History, Passes, Phase, Sleep, frontier, strict};
use crate::slots::Slots;
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::links::LinkRecord;
use crate::{
    Body, Event, FreeAxes, LinkKind, Load, LockedAxes, MAX_BODIES, MAX_LINKS, MAX_PROFILES,
    Profile, Result, Settings, Totals, Wake,
};

fn check(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(format_args!("{what} is impossible"))) }
}

fn settings(saved: &SavedSettings, margin: bool) -> Result<Settings> {
    let settings = Settings {
        preset: saved.preset,
        policy: saved.policy,
        gravity: saved.gravity,
        length_unit: saved.length_unit,
        improved_sleep: saved.improved_sleep,
        sleep_enabled: saved.sleep_enabled,
        limits: saved.limits.iter().copied().collect(),
        strict_when_driven: saved.strict_when_driven,
        strict_when_unsupported: saved.strict_when_unsupported,
        gravity_wakes: saved.gravity_wakes,
        moved_static_wakes: saved.moved_static_wakes,
        can_sleep_by_default: saved.can_sleep_by_default,
        margin,
    };
    settings.check().map_err(damaged).map(|()| settings)
}

fn slots(saved: &SavedSlots, limit: usize, in_use: usize) -> Result<Slots> {
    let (first_generation, free, retired) =
        (saved.first_generation, saved.free.clone(), saved.retired.clone());
    let generations = saved.ages.iter().map(|age| age.wrapping_add(first_generation)).collect();
    let slots = Slots { first_generation, generations, free, retired };
    check(
        slots.span() <= limit && slots.is_consistent() && slots.count() == in_use,
        "a list of slots",
    )?;
    Ok(slots)
}

fn load(saved: SavedLoad) -> Result<Load> {
    let [free_linear, free_angular] = saved.free.map(|free| match free {
        (0, None) => Ok(FreeAxes::None),
        (1, Some(axis)) => Ok(FreeAxes::Along(axis)),
        (2, Some(axis)) => Ok(FreeAxes::AllBut(axis)),
        (3, None) => Ok(FreeAxes::All),
        _ => Err(damaged("a joint's axes are impossible")),
    });
    let SavedLoad { force, torque, point, normal, friction, .. } = saved;
    let load = Load {
        force,
        torque,
        point,
        normal,
        friction,
        free_linear: free_linear?,
        free_angular: free_angular?,
        ..Load::new()
    };
    load.check().map_err(damaged).map(|()| load)
}

fn memory(saved: &mut Saved, added: &Additions) -> Result<Memory> {
    let lengths = [saved.rest.len(), saved.balance_states.len()];
    check(lengths == [added.swings.len(), added.accepted.len()], "the number of timers")?;
    let within =
        |values: &[i32], range: i32| values.iter().all(|value| (-range..=range).contains(value));
    let rest = saved.rest.iter().zip(&added.swings).map(
        |(&(anchor, filter, timer, failed_test), &swings)| {
            let valid = is_sane(&anchor)
                && within(&filter, FILTER_RANGE + FILTER_LAG)
                && timer & !READY < 1 << 30;
            check(valid, "a timer").map(|()| RestState {
                anchor,
                filter,
                timer,
                failed_test,
                swings,
            })
        },
    );
    let balance_states = saved.balance_states.iter().zip(&added.accepted).map(
        |(&(net, mean, strain), &accepted)| {
            let valid = within([net, mean, accepted].as_flattened(), RANGE)
                && within(&[strain], 1_000_000_000);
            check(valid, "a sleeper's load").map(|()| BalanceState { net, mean, accepted, strain })
        },
    );
    check(saved.taken.iter().flatten().all(|c| c.is_finite()), "a link's load")?;
    Ok(Memory {
        rest: rest.collect::<Result<_>>()?,
        balance_state: balance_states.collect::<Result<_>>()?,
        taken: std::mem::take(&mut saved.taken),
    })
}

/// A world with the saved slots and profiles, and no body or link in them yet.
fn empty_world(saved: &Saved, margin: bool) -> Result<World> {
    let [bodies, links, profiles] = &saved.slots;
    let mut world = World::new(settings(&saved.settings, margin)?, 1);
    world.bodies.slots = slots(bodies, MAX_BODIES, saved.bodies.len())?;
    world.links.slots = slots(links, MAX_LINKS, saved.links.len())?;
    let classes = &mut world.classes;
    classes.profile_slots = slots(profiles, MAX_PROFILES, saved.profiles.len())?;
    classes.profiles = vec![Profile::new(); classes.profile_slots.span()];
    for (slot, limits) in classes.profile_slots.used().zip(&saved.profiles) {
        classes.profiles[slot as usize] = limits.iter().copied().collect();
        classes.profiles[slot as usize].check().map_err(damaged)?;
    }
    (0..world.bodies.slots.span() as u32).for_each(|slot| world.clear_slot(slot));
    let unused = LinkRecord::new([0; 2], LinkKind::Sensor, Wake::No);
    world.links.records = vec![unused; world.links.slots.span()];
    Ok(world)
}

impl Sleep {
    /// Version 1 has no `additions`.
    pub(super) fn load(
        mut saved: Saved,
        additions: Option<Additions>,
        supplement: Supplement,
        open: impl FnOnce(&Settings) -> Result<Passes>,
    ) -> Result<Self> {
        let is_version_1 = additions.is_none();
        let added = additions.unwrap_or_else(|| migrate_v1::upgrade(&mut saved));
        let (mut memory, world) = (memory(&mut saved, &added)?, empty_world(&saved, added.margin)?);
        let (span, passes) = (world.bodies.slots.span(), open(&world.settings)?);
        let mut this = Self::new(world, passes);
        this.load_past(&mut saved)?;

        (0..span as u32).for_each(|slot| this.ledger.set_history(slot, History::NEW));
        let (mut was_grounded, mut effects) = (vec![false; span], vec![None; span]);
        let (mut supported, mut graces) = (Bits::default(), Vec::new());
        for body in &saved.bodies {
            this.load_body(body)?;
            was_grounded[body.slot as usize] = body.was_grounded;
            supported.set(body.slot, body.flags & flag::SUPPORTED != 0);
            graces.extend(body.grace.map(|end| (end, body.slot)));
            let has = |bit: u8| body.wake & bit != 0;
            let (strong, restarts) = (has(wake::STRONG), has(wake::RESTARTS));
            effects[body.slot as usize] =
                has(wake::DUE).then_some(Effect { strong, restarts, jolt: Jolt::NONE });
        }
        this.support = Support::restore(supported, graces);
        let links: Vec<u32> = this.world.links.slots.used().collect();
        for (slot, link) in links.into_iter().zip(saved.links) {
            this.load_link(slot, link)?;
        }

        let requested = saved.requests.iter().map(|request| &request.0);
        let mut listed = requested.chain(&saved.frozen).chain(&saved.loosened);
        check(listed.all(|&slot| (slot as usize) < span), "a body's index")?;
        this.load_additions(&added, &mut effects)?;
        for (slot, until, is_forced, is_tried) in supplement.causes {
            check(this.world.bodies.slots.in_use(slot), "a body's index")?;
            this.frontier.restore_trial(slot, Stir { until, is_forced }, is_tried);
        }
        for (link, [force, torque]) in supplement.strengths {
            let load =
                this.world.links.load(link).with_breaking_force(force).with_breaking_torque(torque);
            check(
                this.world.links.slots.in_use(link) && load.check().is_ok(),
                "a joint's strength",
            )?;
            this.world.set_load(link, &load);
        }
        for (slot, first_cause, caused, caused_by) in supplement.first_causes {
            check(this.world.bodies.slots.in_use(slot), "a body's index")?;
            let history = History { first_cause, caused, caused_by, ..this.ledger.history(slot) };
            this.ledger.set_history(slot, history);
        }
        for slot in supplement.newcomers {
            check(this.world.bodies.slots.in_use(slot), "a body's index")?;
            this.frontier.restore_newcomer(slot);
        }
        for (slot, reason, by) in saved.requests {
            // Version 1 lists cancelled requests too.
            if let Some(effect) = effects[slot as usize] {
                this.requests.insert(WakeRequest { slot, reason, by, effect });
            }
        }
        this.frontier.restore(&this.world, &saved.frozen);
        this.world.changes.lifted = saved.loosened;
        this.support.rebuild(&mut this.world, this.islands.as_mut(), &this.verdicts, was_grounded);
        this.validate().map_err(damaged)?;

        let wanted = this.all_kernel_state();
        if is_version_1 {
            this.assume_lost_links();
            this.pad_rest_states(&wanted, &mut memory);
        }
        let lengths = [memory.rest.len(), memory.balance_state.len(), memory.taken.len()];
        check(
            lengths == [wanted.awake.len(), wanted.sleepers.len(), wanted.links.len()],
            "the number of timers",
        )?;
        this.kernels.import(&this.world, &wanted, &memory);
        Ok(this)
    }

    /// Call it once the bodies are in place. The effects of their wakes get their jolts.
    fn load_additions(&mut self, added: &Additions, effects: &mut [Option<Effect>]) -> Result<()> {
        let exists = |slot: u32| self.world.bodies.slots.in_use(slot);
        let named = (added.cannot_freeze.iter().copied())
            .chain(added.loads.iter().map(|load| load.0))
            .chain(added.waits.iter().map(|wait| wait.0))
            .chain(added.jolts.iter().map(|jolt| jolt.0));
        let is_valid = { named }.all(exists)
            && added.about_to_freeze.iter().all(|&slot| exists(slot) && self.world.is_awake(slot))
            && added.losses.iter().all(|loss| (loss.0 as usize) < effects.len());
        check(is_valid, "a body's index")?;

        let rounds = self.frontier.restore_rounds();
        rounds.nominated.extend(added.about_to_freeze.iter().copied());
        rounds.waits.extend(
            added.waits.iter().map(|&(slot, relapses, until)| (slot, Wait { relapses, until })),
        );
        for &slot in &added.cannot_freeze {
            self.world.bodies.mass[slot as usize].can_freeze = false;
        }
        for &(slot, load) in &added.loads {
            check(load <= balance::HOLDING || load == balance::VOIDED, "a sleeper's load")?;
            self.frontier
                .restore_body(slot, frontier::BodyNotes { load, ..self.frontier.body(slot) });
        }
        for &(slot, mass, lets_go) in &added.jolts {
            check(mass >= 0.0, "a wake")?;
            if let Some(effect) = &mut effects[slot as usize] {
                effect.jolt = Jolt { mass: Some(mass), lets_go };
            }
        }
        let losses = added.losses.iter().map(|&(slot, partner, kind, counts, ticks, link)| Loss {
            slot,
            partner,
            kind,
            counts,
            ticks: Reverse(ticks),
            link,
        });
        self.lost_links = LostLinks::restore(losses.collect(), added.gains.clone());
        Ok(())
    }

    /// Loads the phase, the clock and the ledger.
    fn load_past(&mut self, saved: &mut Saved) -> Result<()> {
        let ([steps, wakes, sleeps], (ticks, nanos)) = (saved.totals, saved.clock);
        let counts_fit = [steps, wakes, sleeps, ticks].iter().all(|&count| count < 1 << 63);
        check(counts_fit && nanos < 1000, "the clock")?;
        check(saved.last_dt.is_finite() && saved.last_dt >= 0.0, "the step's length")?;
        check(saved.delivered <= saved.events.len() as u64, "the number of events")?;
        self.phase = if saved.mid_step { Phase::Solving } else { Phase::Between };
        self.clock = Clock { now: Instant { ticks, nanos }, last_dt: saved.last_dt };
        let events =
            saved.events.iter().map(|&(body, from, to, reason)| Event { body, from, to, reason });
        self.ledger.restore(Entries {
            events: events.collect(),
            delivered: saved.delivered as usize,
            totals: Totals { steps, wakes, sleeps },
            decision_hash: saved.decision_hash,
            invalid: std::mem::take(&mut saved.invalid),
        });
        Ok(())
    }

    fn load_body(&mut self, saved: &SavedBody) -> Result<()> {
        use Status::{Asleep, Awake, Checking, Held, Kinematic, Pending, Static};
        let (world, slot) = (&mut self.world, saved.slot);
        let statuses = [Static, Kinematic, Held, Pending, Awake, Checking, Asleep];
        let status = statuses.into_iter().find(|&status| status as u8 == saved.status);
        let status = status.ok_or_else(|| damaged("a body's status is impossible"))?;
        let is_new = world.bodies.slots.in_use(slot) && world.status(slot) == Status::Vacant;
        let load_is_finite = saved.inferred.iter().flatten().flatten().all(|c| c.is_finite());
        check(is_new && saved.locked_axes < 64 && saved.verdict < 16 && load_is_finite, "a body")?;
        let [force, torque] = saved.applied.unwrap_or_default();
        let body = Body {
            motion: bytemuck::cast(saved.motion),
            mass: saved.mass,
            radius: saved.radius,
            inertia: saved.inertia,
            inertia_frame: saved.inertia_frame.unwrap_or(NO_ROTATION),
            gravity_scale: saved.gravity_scale,
            locked_axes: LockedAxes(saved.locked_axes),
            force,
            torque,
            can_sleep: saved.can_sleep,
            profile: saved.profile,
            limits: saved.limits.iter().copied().collect(),
            ..Body::new(status.kind())
        };
        let profiles = &world.classes.profile_slots;
        check(
            body.profile.is_none_or(|it| profiles.holds(it.index, it.generation)),
            "a body's profile",
        )?;
        body.check().map_err(damaged)?;

        let has = |flag: u16| saved.flags & flag != 0;
        world.place(slot, &body);
        world.set_status(slot, status);
        strict::update(world, slot, has(flag::SUPPORTED));
        if status == Awake {
            check(world.row(slot) == world.rows.awake, "the order of the bodies")?;
            world.activate(&[slot]);
            self.verdicts.resize(world.rows.awake);
            self.verdicts.by_row()[world.row(slot)] = saved.verdict;
        }
        if let Some((wakes, reason, by)) = saved.history {
            let first_cause = world.bodies.handle(slot);
            self.ledger
                .set_history(slot, History { by, wakes, reason, first_cause, ..History::NEW });
        }
        if let Some(reset) = RESETS[usize::from(saved.flags >> flag::RESET_SHIFT)] {
            self.resets.add(slot, reset);
        }
        if has(flag::UNSTEPPED) {
            self.arrivals.start_asleep(slot);
        }
        if has(flag::ADMITTED) || status == Pending {
            self.arrivals.expect(slot);
        }
        self.movers.restore(slot, has(flag::MOVED_LATELY), has(flag::DISPLACED));
        let record = frontier::BodyNotes {
            load: balance::IDLE,
            state_is_kept: has(flag::STATE_IS_KEPT),
            inferred: saved.inferred,
        };
        self.frontier.restore_body(slot, record);
        Ok(())
    }

    fn load_link(&mut self, slot: u32, saved: SavedLink) -> Result<()> {
        let SavedLink { bodies, kind, driven, together, has_taken, came_after_inference, .. } =
            saved;
        let wake = [Wake::No, Wake::Weak, Wake::Strong].get(usize::from(saved.wake)).copied();
        let ends_exist = bodies.iter().all(|&end| self.world.bodies.slots.in_use(end));
        check(ends_exist && bodies[0] != bodies[1] && wake.is_some(), "a link")?;
        let plain = LinkRecord::new(bodies, kind, wake.unwrap_or(Wake::No));
        let load = saved.load.map(|saved| load(*saved)).transpose()?.unwrap_or_default();
        self.world.insert_link(slot, LinkRecord { driven, together, ..plain }, &load);
        self.frontier.restore_link(slot, frontier::LinkNotes { has_taken, came_after_inference });
        self.connect(slot);
        Ok(())
    }
}
