//! The two phases of a step.

use super::op::Op;
use super::{Clock, Evaluator, Phase};
use crate::numbers::require;
use crate::rest::{Step, verdict};
use crate::world::bodies::flag;
use crate::world::mix;
use crate::{Error, Event, Result};

/// A step counts for at most this, 18 minutes, which is longer than any delay.
const MAX_TICKS: u64 = 1 << 30;

impl Clock {
    fn after(self, dt: f32) -> Self {
        let nanos =
            ((f64::from(dt) * 1e9).round() as u64).min(MAX_TICKS * 1000) + u64::from(self.nanos);
        Self { ticks: self.ticks + nanos / 1000, nanos: (nanos % 1000) as u32 }
    }
}

impl Evaluator {
    /// The phase before the solver: lets pending bodies in, and wakes what the edits since the
    /// last phase must wake. Returns the transitions; [`active`](Self::active) is then the set to
    /// simulate.
    ///
    /// # Errors
    /// If the last step has not ended.
    pub fn begin_step(&mut self) -> Result<&[Event]> {
        if self.phase != Phase::Between {
            return Err(Error::OutOfOrder {
                call: "begin_step",
                remedy: "end the current step first",
            });
        }
        self.events.drain(..self.delivered);
        self.delivered = 0;
        self.credit_frozen();
        self.let_in();
        self.update_islands(self.clock.ticks);
        self.start_pending();
        self.ask_for_movers();
        self.apply_wakes();
        self.watch();
        self.flush_resets();
        self.phase = Phase::Solving;
        self.log(|| Op::BeginStep);
        self.close_phase(self.totals.steps + 1)
    }

    /// The phase after the solver: judges a step of `dt` seconds from what was
    /// [reported](Self::report), and returns the transitions. On a GPU it waits for the verdicts.
    ///
    /// [`events`](Self::events) has those of both phases.
    ///
    /// # Errors
    /// If no step has begun, `dt` is negative or not finite, or the GPU fails. The step has then
    /// not ended: after a GPU fault, [`set_backend`](Self::set_backend) and call this again.
    pub fn end_step(&mut self, dt: f32) -> Result<&[Event]> {
        if self.backend.name() == "gpu" && !cfg!(feature = "blocking") {
            return Err(Error::Unsupported {
                what: "end_step would wait for the GPU, which needs the `blocking` feature",
                remedy: "call submit_step and then finish_step",
            });
        }
        self.launch("end_step", dt)?;
        self.collect(true)?;
        self.conclude()
    }

    /// Does all of the second phase that comes before the kernels, and returns the step's end.
    pub(crate) fn prepare(&mut self, call: &'static str, dt: f32) -> Result<Clock> {
        self.idle(call)?;
        if self.phase != Phase::Solving {
            return Err(Error::OutOfOrder { call, remedy: "call begin_step first" });
        }
        require(dt.is_finite() && dt >= 0.0, "dt", dt, "finite, and zero or more")?;
        let end = self.clock.after(dt);
        let ticks = (end.ticks - self.clock.ticks) as u32;
        if self.world.settings.is_frontier() {
            self.due.frozen.extend(&self.due.unstepped);
        }
        self.credit_frozen();
        self.update_islands(end.ticks);
        self.ask_for_movers();
        self.watch_without_waking();
        self.world.classes.set_dt(dt, &self.world.settings);
        self.job.number = self.totals.steps + 1;
        self.job.step = Step::new(dt, ticks, self.world.settings.is_frontier());
        self.job.work.rebuild(
            &self.world,
            &self.checking,
            dt,
            ticks,
            self.resident.unwrap_or_default(),
        );
        Ok(end)
    }

    pub(crate) fn launch(&mut self, call: &'static str, dt: f32) -> Result<()> {
        if self.resident.is_some() {
            return Err(Error::Unsupported {
                what: "a resident feed records its step into the host's encoder",
                remedy: "call encode_end_step, submit, and then finish_step",
            });
        }
        let end = self.prepare(call, dt)?;
        self.kernels.launch(&mut self.world, &self.job)?;
        self.phase = Phase::Judging(end);
        Ok(())
    }

    /// Whether the verdicts are in.
    pub(crate) fn collect(&mut self, wait: bool) -> Result<bool> {
        let collected =
            self.kernels.collect(&mut self.world, &self.job, &mut self.scratch.balances, wait);
        if collected.is_err() {
            self.phase = Phase::Solving;
        }
        collected
    }

    /// Does all of the second phase that comes after the kernels.
    pub(crate) fn conclude(&mut self) -> Result<&[Event]> {
        if let Phase::Judging(end) = self.phase {
            self.clock = end;
        }
        self.heed_balances();
        self.apply_wakes();
        self.void_stale_verdicts();
        let (rows, invalid) = (&mut self.world.rows, &mut self.due.invalid);
        rows.for_each_with(verdict::INVALID, |row| invalid.push(rows.handles[row]));
        rows.recount_ready(&mut self.scratch.flipped);
        let mut rows = std::mem::take(&mut self.scratch.rows);
        self.islands.sleepers(&self.world, &self.scratch.flipped, &mut rows);
        self.scratch.flipped.clear();
        self.put_to_sleep(&rows);
        rows.clear();
        self.scratch.rows = rows;
        self.release_calm_islands();
        self.watch();

        self.retire_movers();
        for slot in self.due.unstepped.drain(..) {
            self.world.set_flag(slot, flag::UNSTEPPED, false);
        }
        self.invalid.clear();
        self.invalid.append(&mut self.due.invalid);
        self.invalid.sort_unstable();
        self.invalid.dedup();
        self.totals.steps += 1;
        self.decision_hash =
            mix(self.decision_hash.rotate_left(1) ^ mix(self.world.status_sum ^ self.totals.steps));
        self.phase = Phase::Between;
        if self.events.is_empty() {
            self.trim();
        }
        let dt = self.world.classes.dt;
        self.log(|| Op::EndStep(dt));
        self.close_phase(self.totals.steps)
    }

    fn close_phase(&mut self, step: u64) -> Result<&[Event]> {
        self.world.bodies.slots.recycle();
        self.world.links.slots.recycle();
        self.world.classes.profile_slots.recycle();
        let first = std::mem::replace(&mut self.delivered, self.events.len());
        match self.islands.take_difference() {
            Some(difference) => {
                Err(difference.to_error(self.world.bodies.handle(difference.slot), step))
            }
            None => Ok(&self.events[first..]),
        }
    }
}
