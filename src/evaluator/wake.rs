//! Waking and sleeping by hand, and the wakes that edits leave for the next phase.

use glam::Vec3;

use super::Evaluator;
use super::op::Op;
use crate::islands::WakeRequest;
use crate::numbers::{finite, non_negative};
use crate::rest::{RestReset, verdict};
use crate::world::bodies::{History, Status, flag};
use crate::world::links::role;
use crate::{BodyHandle, Error, Reason, Result, State, Wake};

impl Evaluator {
    /// Wakes a body at the next phase, and under `island` its island. For a static or kinematic
    /// body, it wakes what is linked to it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn wake(&mut self, body: BodyHandle, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("wake", body)?, wake.into());
        self.request(slot, wake, false, Reason::Requested, None);
        self.ask_supported(slot, wake, false);
        self.log(|| Op::Wake(body, wake));
        Ok(())
    }

    /// Wakes every body strongly at the next phase.
    ///
    /// # Errors
    /// While verdicts are on their way from a GPU.
    pub fn wake_all(&mut self) -> Result<()> {
        self.idle("wake_all")?;
        self.ask_all(Wake::Strong, Reason::Requested);
        self.log(|| Op::WakeAll);
        Ok(())
    }

    /// Wakes the whole island of each body whose bounding sphere meets this sphere, as for an
    /// explosion. It looks at every body; a host with a spatial index can [`wake`](Self::wake)
    /// them itself.
    ///
    /// # Errors
    /// If a value is invalid, or under a resident feed, where positions are not on the CPU.
    pub fn wake_region(&mut self, centre: impl Into<[f32; 3]>, radius: f32) -> Result<()> {
        self.idle("wake_region")?;
        let centre = centre.into();
        finite("the region's centre", &centre)?;
        non_negative("the region's radius", radius)?;
        if self.resident.is_some() {
            return Err(Error::Unsupported {
                what: "wake_region needs positions, which a resident feed keeps on the GPU",
                remedy: "find the bodies with the host's broad phase, and wake each",
            });
        }
        for row in 0..self.world.rows.handles.len() {
            let slot = self.world.rows.slot(row);
            let distance = Vec3::from(self.world.rows.motion(row).position)
                .as_dvec3()
                .distance(Vec3::from(centre).into());
            if distance
                <= f64::from(radius) + f64::from(self.world.bodies.mass[slot as usize].radius)
            {
                self.request(slot, Wake::Strong, true, Reason::Region, None);
            }
        }
        self.log(|| Op::WakeRegion(centre, radius));
        Ok(())
    }

    /// Puts one body to sleep now, and cancels the wakes that earlier edits left for it. It sleeps
    /// until a wake rule fires, even if bodies that are linked to it stay awake.
    ///
    /// Returns `false`, and does nothing, for a body that may not sleep, is held or is not dynamic.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn sleep(&mut self, body: BodyHandle) -> Result<bool> {
        let slot = self.edit("sleep", body)?;
        let status = self.world.status(slot);
        let arriving = self.world.has(slot, flag::ARRIVING);
        if !(status.is_member() || arriving) || !self.world.rules(slot).can_sleep {
            return Ok(false);
        }
        match status {
            Status::Awake => {
                self.deactivate_one(slot, Status::Asleep);
                self.note_frozen(slot, Reason::Forced);
            }
            Status::Pending | Status::Held => {
                if arriving {
                    self.enter(slot, Status::Asleep);
                }
                self.start_asleep(slot);
                self.emit(slot, State::Pending, State::Asleep, Reason::Forced);
            }
            _ => {}
        }
        self.world.bodies.core[slot as usize].asked = 0;
        self.log(|| Op::Sleep(body));
        Ok(true)
    }

    /// Leaves a wake for the next phase. A `sudden` one reaches the whole island.
    #[inline]
    pub(super) fn request(
        &mut self,
        slot: u32,
        wake: Wake,
        sudden: bool,
        reason: Reason,
        by: Option<u32>,
    ) {
        let bits = match wake {
            Wake::No => return,
            Wake::Weak => WakeRequest::WAKE,
            Wake::Strong => WakeRequest::WAKE | WakeRequest::STRONG | WakeRequest::RESTART,
        };
        self.ask_bits(slot, bits | if sudden { WakeRequest::WHOLE } else { 0 }, reason, by);
    }

    #[inline]
    pub(super) fn ask_bits(&mut self, slot: u32, bits: u8, reason: Reason, by: Option<u32>) {
        if self.world.status(slot).is_member() {
            self.world.bodies.core[slot as usize].asked |= bits;
            let by = by.map_or(History::NOBODY, |by| self.world.bodies.handle(by));
            self.due.requests.push(WakeRequest { slot, reason, by, bits: 0 });
        }
    }

    pub(super) fn ask_all(&mut self, wake: Wake, reason: Reason) {
        for slot in 0..self.world.bodies.core.len() as u32 {
            self.request(slot, wake, false, reason, None);
        }
    }

    /// Wakes what a static or kinematic body supports.
    pub(super) fn ask_supported(&mut self, slot: u32, wake: Wake, sudden: bool) {
        if wake == Wake::No || !self.world.status(slot).is_ground() {
            return;
        }
        for index in 0..self.world.links.of(slot).len() {
            let end = self.world.links.of(slot)[index];
            if end.is(role::GROUND) {
                self.request(end.other, wake, sudden, Reason::SupportChanged, Some(slot));
            }
        }
    }

    pub(super) fn is_moving(&self, slot: u32) -> bool {
        self.world.status(slot) == Status::Kinematic
            && (self.world.has(slot, flag::DISPLACED)
                || !self.world.motion(slot).same_velocity(&crate::Motion::IDENTITY))
    }

    /// Lists a kinematic body if it moves.
    pub(super) fn note_mover(&mut self, slot: u32) {
        if self.is_moving(slot) && !self.world.has(slot, flag::MOVER) {
            self.world.set_flag(slot, flag::MOVER, true);
            self.movers.push(slot);
        }
    }

    pub(super) fn ask_for_movers(&mut self) {
        for index in 0..self.movers.len() {
            if self.is_moving(self.movers[index]) {
                self.ask_supported(self.movers[index], Wake::Strong, false);
            }
        }
    }

    /// Ends the step for the movers: those that did not move in it leave the list.
    pub(super) fn retire_movers(&mut self) {
        let mut movers = std::mem::take(&mut self.movers);
        movers.sort_unstable();
        movers.dedup();
        movers.retain(|&slot| {
            let moved = self.is_moving(slot);
            self.world.set_flag(slot, flag::DISPLACED, false);
            self.world.set_flag(slot, flag::MOVER, moved);
            moved
        });
        self.movers = movers;
    }

    /// Carries out the wakes that are due. The islands must be up to date.
    pub(super) fn apply_wakes(&mut self) {
        if self.due.requests.is_empty() {
            return;
        }
        // One request for each body, with a reason that does not depend on the order of the edits.
        let mut requests = std::mem::take(&mut self.due.requests);
        requests.sort_unstable();
        requests.retain_mut(|request| {
            request.bits = std::mem::take(&mut self.world.bodies.core[request.slot as usize].asked);
            if request.is(WakeRequest::RESTART) && self.world.status(request.slot) == Status::Awake
            {
                self.reseed(request.slot, RestReset::Restart);
            }
            request.bits != 0
        });

        let mut woken = std::mem::take(&mut self.scratch.woken);
        self.islands.spread(&self.world, &requests, &mut woken);
        let mut slots = std::mem::take(&mut self.scratch.slots);
        let mut own_asks = requests.iter().peekable();
        for woken in woken.drain(..) {
            let (slot, source) = (woken.slot, &requests[woken.request as usize]);
            while own_asks.next_if(|request| request.slot < slot).is_some() {}
            let (reason, by) = match own_asks.peek() {
                Some(own) if own.slot == slot => (own.reason, own.by),
                _ => (Reason::Island, self.world.bodies.handle(source.slot)),
            };
            let history = &mut self.world.bodies.history[slot as usize];
            *history = History { by, reason, wakes: history.wakes.saturating_add(1) };
            self.note_awake(
                slot,
                reason,
                if source.is(WakeRequest::STRONG) { RestReset::Restart } else { RestReset::Ready },
            );
            slots.push(slot);
        }
        self.totals.wakes += slots.len() as u64;
        self.activate(&slots);
        slots.clear();
        requests.clear();
        (self.due.requests, self.scratch.woken, self.scratch.slots) = (requests, woken, slots);
    }

    /// Has an awake body's rest state start again before the next solve.
    #[inline]
    pub(super) fn reseed(&mut self, slot: u32, reset: RestReset) {
        let flags = &mut self.world.bodies.core[slot as usize].flags;
        if *flags & flag::SEED == 0 {
            self.due.resets.push(slot);
        }
        *flags =
            *flags & !flag::SEED | (*flags & flag::SEED).max((reset as u16) << flag::SEED_SHIFT);
    }

    #[inline]
    pub(super) fn seed_due(&self, slot: u32) -> Option<RestReset> {
        let bits = self.world.bodies.core[slot as usize].flags >> flag::SEED_SHIFT;
        [None, Some(RestReset::Filter), Some(RestReset::Ready), Some(RestReset::Restart)]
            [usize::from(bits)]
    }

    /// Hands the resets that are due to the kernels.
    pub(super) fn flush_resets(&mut self) {
        for index in 0..self.due.resets.len() {
            let slot = self.due.resets[index];
            if let (Some(reset), Status::Awake) = (self.seed_due(slot), self.world.status(slot)) {
                self.scratch.resets.push((self.world.row(slot) as u32, reset));
            }
            self.world.set_flag(slot, flag::SEED, false);
        }
        self.due.resets.clear();
        self.kernels.reset(&self.world, &self.scratch.resets);
        self.scratch.resets.clear();
    }

    /// A body whose timer restarted in the middle of the step is not ready, whatever the kernel
    /// made of its old timer.
    pub(super) fn void_stale_verdicts(&mut self) {
        for &slot in &self.due.resets {
            if self.seed_due(slot) == Some(RestReset::Restart)
                && self.world.status(slot) == Status::Awake
            {
                let row = self.world.row(slot);
                if self.world.rows.verdicts[row] & verdict::CODE == verdict::READY {
                    self.world.rows.verdicts[row] &= verdict::FAST;
                }
            }
        }
    }
}
