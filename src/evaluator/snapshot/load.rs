//! From the stored structs to an evaluator. A right checksum does not make them trustworthy, so
//! every index and every number that a kernel's arithmetic relies on is checked.

use super::damaged;
use super::format::{Saved, SavedBody, SavedLink, SavedLoad, SavedSettings, SavedSlots};
use crate::backend::Memory;
use crate::body::NO_ROTATION;
use crate::equilibrium::BalanceState;
use crate::equilibrium::fixed::RANGE;
use crate::evaluator::{Clock, Evaluator, Phase};
use crate::handle::Slots;
use crate::islands::WakeRequest;
use crate::numbers::is_sane;
use crate::rest::{FILTER_LAG, FILTER_RANGE, READY, RestState};
use crate::world::World;
use crate::world::bodies::{History, Status, flag};
use crate::world::links::{LinkRecord, role};
use crate::{
    Backend, Body, Event, FreeAxes, LinkKind, Load, LockedAxes, Profile, Result, Settings, Totals,
    Wake,
};
use crate::{MAX_BODIES, MAX_LINKS, MAX_PROFILES};

fn check(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(format_args!("{what} is impossible"))) }
}

fn settings(saved: SavedSettings) -> Result<Settings> {
    let settings = Settings {
        preset: saved.preset,
        policy: saved.policy,
        gravity: saved.gravity,
        length_unit: saved.length_unit,
        improved_sleep: saved.improved_sleep,
        sleep_enabled: saved.sleep_enabled,
        limits: saved.limits.into_iter().collect(),
        strict_when_driven: saved.strict_when_driven,
        strict_when_unsupported: saved.strict_when_unsupported,
        gravity_wakes: saved.gravity_wakes,
        moved_static_wakes: saved.moved_static_wakes,
        can_sleep_by_default: saved.can_sleep_by_default,
    };
    settings.check().map_err(damaged).map(|()| settings)
}

fn slots(saved: SavedSlots, limit: usize, in_use: usize) -> Result<Slots> {
    let SavedSlots { first_generation, ages, free, retired } = saved;
    let generations = ages.iter().map(|age| age.wrapping_add(first_generation)).collect();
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
    };
    load.check().map_err(damaged).map(|()| load)
}

fn memory(saved: &mut Saved) -> Result<Memory> {
    let within =
        |values: &[i32], range: i32| values.iter().all(|value| (-range..=range).contains(value));
    let rest = saved.rest.iter().map(|&(anchor, filter, timer, failed_test)| {
        let valid = is_sane(&anchor)
            && within(&filter, FILTER_RANGE + FILTER_LAG)
            && timer & !READY < 1 << 30;
        check(valid, "a timer").map(|()| RestState { anchor, filter, timer, failed_test })
    });
    let held = saved.held.iter().map(|&(net, integral, strain)| {
        let valid =
            within(&net, RANGE) && within(&integral, RANGE) && within(&[strain], 1_000_000_000);
        check(valid, "a held load").map(|()| BalanceState { net, integral, strain })
    });
    check(saved.taken.iter().flatten().all(|c| c.is_finite()), "a link's load")?;
    Ok(Memory {
        rest: rest.collect::<Result<_>>()?,
        balance_state: held.collect::<Result<_>>()?,
        taken: std::mem::take(&mut saved.taken),
    })
}

impl Evaluator {
    pub(super) fn load(mut saved: Saved, backend: Backend) -> Result<Self> {
        let memory = memory(&mut saved)?;
        let [body_slots, link_slots, profile_slots] = saved.slots;
        let mut world = World::new(settings(saved.settings)?, 1);
        world.bodies.slots = slots(body_slots, MAX_BODIES, saved.bodies.len())?;
        world.links.slots = slots(link_slots, MAX_LINKS, saved.links.len())?;
        world.classes.profile_slots = slots(profile_slots, MAX_PROFILES, saved.profiles.len())?;
        check(saved.last_dt.is_finite() && saved.last_dt >= 0.0, "the step's length")?;
        world.classes.dt = saved.last_dt;
        world.classes.profiles = vec![Profile::new(); world.classes.profile_slots.span()];
        for (slot, limits) in world.classes.profile_slots.used().zip(saved.profiles) {
            world.classes.profiles[slot as usize] = limits.into_iter().collect();
            world.classes.profiles[slot as usize].check().map_err(damaged)?;
        }
        let span = world.bodies.slots.span();
        (0..span as u32).for_each(|slot| world.bodies.reset(slot));
        world.links.ends = vec![Vec::new(); span];
        let unused = LinkRecord {
            bodies: [0; 2],
            places: [0; 2],
            kind: LinkKind::Sensor,
            driven: false,
            together: false,
            wake: Wake::No,
        };
        world.links.records = vec![unused; world.links.slots.span()];

        let mut this = Self::around(world, backend)?;
        this.phase = if saved.mid_step { Phase::Solving } else { Phase::Between };
        let mut was_grounded = vec![false; span];
        let mut graces: Vec<_> =
            saved.bodies.iter().filter_map(|body| Some((body.grace?, body.slot))).collect();
        for body in saved.bodies {
            let (slot, grounded) = (body.slot, body.was_grounded);
            this.load_body(body)?;
            was_grounded[slot as usize] = grounded;
        }
        graces.sort_unstable();
        for (until, slot) in graces {
            this.grant_grace(slot, until, u32::MAX);
        }
        let links: Vec<u32> = this.world.links.slots.used().collect();
        for (slot, link) in links.into_iter().zip(saved.links) {
            this.load_link(slot, link)?;
        }
        this.checking.sort_unstable();
        this.checking_handles =
            this.checking.iter().map(|&slot| this.world.bodies.handle(slot)).collect();

        let listed = saved
            .requests
            .iter()
            .map(|request| &request.0)
            .chain(&saved.frozen)
            .chain(&saved.loosened);
        check(listed.into_iter().all(|&slot| (slot as usize) < span), "a body's index")?;
        this.due.requests = saved
            .requests
            .into_iter()
            .map(|(slot, reason, by)| WakeRequest { slot, reason, by, bits: 0 })
            .collect();
        this.due.frozen = saved.frozen;
        this.due.changes.lifted = saved.loosened;
        [this.invalid, this.due.invalid] = saved.invalid;
        let ([steps, wakes, sleeps], (ticks, nanos)) = (saved.totals, saved.clock);
        check(
            [steps, wakes, sleeps, ticks].iter().all(|&count| count < 1 << 63) && nanos < 1000,
            "the clock",
        )?;
        (this.totals, this.clock) = (Totals { steps, wakes, sleeps }, Clock { ticks, nanos });
        this.decision_hash = saved.decision_hash;
        this.events = saved
            .events
            .into_iter()
            .map(|(body, from, to, reason)| Event { body, from, to, reason })
            .collect();
        this.delivered = usize::try_from(saved.delivered).unwrap_or(usize::MAX);

        this.rebuild_islands(was_grounded);
        this.validate().map_err(damaged)?;
        let wanted = this.all_kernel_state();
        let lengths = [memory.rest.len(), memory.balance_state.len(), memory.taken.len()];
        check(
            lengths == [wanted.awake.len(), wanted.sleepers.len(), wanted.links.len()],
            "the number of timers",
        )?;
        this.kernels.import(&this.world, &wanted, &memory);
        Ok(this)
    }

    fn load_body(&mut self, saved: SavedBody) -> Result<()> {
        use Status::{Asleep, Awake, Checking, Held, Kinematic, Pending, Static};
        let slot = saved.slot;
        let statuses = [Static, Kinematic, Held, Pending, Awake, Checking, Asleep];
        let status = statuses.into_iter().find(|&status| status as u8 == saved.status);
        let status = status.ok_or_else(|| damaged("a body's status is impossible"))?;
        let is_new =
            self.world.bodies.slots.in_use(slot) && self.world.status(slot) == Status::Vacant;
        let credit_is_finite = saved.credit.iter().flatten().flatten().all(|c| c.is_finite());
        check(
            is_new && saved.locked_axes < 64 && saved.verdict < 16 && credit_is_finite,
            "a body",
        )?;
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
            limits: saved.limits.into_iter().collect(),
            ..Body::new(status.kind())
        };
        self.check_body(&body).map_err(damaged)?;

        let world = &mut self.world;
        let core = &mut world.bodies.core[slot as usize];
        (core.flags, core.asked) = (saved.flags, saved.asked);
        world.place(slot, &body);
        world.set_status(slot, status);
        if status == Awake {
            let row = world.row(slot);
            world.rows.verdicts[row] = saved.verdict;
            world.rows.changed.insert(row as u32);
            world.rows.awake += 1;
        }
        if let Some((wakes, reason, by)) = saved.history {
            world.bodies.history[slot as usize] = History { by, wakes, reason };
        }
        world.bodies.credit.extend(saved.credit.map(|credit| (slot, credit)));

        let lists = [
            (world.has(slot, flag::SEED), &mut self.due.resets),
            (world.has(slot, flag::ARRIVING) || status == Pending, &mut self.due.arrivals),
            (world.has(slot, flag::UNSTEPPED), &mut self.due.unstepped),
            (world.has(slot, flag::MOVER), &mut self.movers),
            (world.settings.is_frontier() && status.is_sleeper(), &mut self.due.suspects),
            (status == Checking, &mut self.checking),
        ];
        lists.into_iter().filter(|(belongs, _)| *belongs).for_each(|(_, list)| list.push(slot));
        Ok(())
    }

    fn load_link(&mut self, slot: u32, saved: SavedLink) -> Result<()> {
        let SavedLink { bodies, kind, driven, together, .. } = saved;
        let wake = [Wake::No, Wake::Weak, Wake::Strong].get(usize::from(saved.wake)).copied();
        let ends_exist = bodies.iter().all(|&end| self.world.bodies.slots.in_use(end));
        check(ends_exist && bodies[0] != bodies[1] && wake.is_some(), "a link")?;
        let record = LinkRecord {
            bodies,
            places: [0; 2],
            kind,
            driven,
            together,
            wake: wake.unwrap_or(Wake::No),
        };
        self.world.links.insert(slot, record, role::IDLE);
        if let Some(saved) = saved.load {
            self.world.links.set_load(slot, &load(*saved)?);
        }
        self.world.links.set_taken(slot, saved.has_taken);
        self.world.links.set_uncredited(slot, saved.uncredited);
        self.wire(slot);
        Ok(())
    }
}
