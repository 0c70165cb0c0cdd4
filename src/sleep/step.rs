//! The order of a step, and the reasons for it. No other file knows that order.
//!
//! ```text
//! Between ── begin ──► Solving ── prepare, launch ──► Judging ── collect, conclude ──► Between
//! ```

use super::Sleep;
use super::clock::Instant;
use crate::Result;
use crate::rest::{Step, verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Between,
    /// The host's solver is running.
    Solving,
    /// The kernels are running, for a step that ends then.
    Judging(Instant),
}

impl Sleep {
    /// The phase before the solver.
    pub fn begin(&mut self) {
        self.ledger.start_step();
        // The bodies that froze in the last step still balance, and nothing may disturb them first.
        self.frontier.infer_loads(&self.world);
        // The links of arriving bodies count from now, so the islands must hear of them.
        self.let_in();
        // A wake reaches as far as its island, and how far that is depends on its support.
        self.update_islands(self.clock.now);
        self.start_pending();
        self.wake_rules().carried();
        self.request_unfit();
        self.apply_wakes();
        // Who is checking follows from who is awake.
        self.update_checking();
        // Last, when no more bodies can wake: their anchors must be the poses before the solver.
        self.flush_resets();
        self.lost_links.begin_step(&self.world);
        self.phase = Phase::Solving;
    }

    /// The part of the second phase that comes before the kernels. It only requests wakes,
    /// since the kernels must see the active set that the solver saw. It can be repeated after a
    /// fault.
    fn prepare(&mut self, dt: f32) -> Instant {
        let end = self.clock.now.after(dt);
        let ticks = (end.ticks - self.clock.now.ticks) as u32;
        // A level that was loaded asleep has all its links by now, and is taken to balance.
        self.frontier.assume_balanced(&self.world, self.arrivals.unstepped());
        self.frontier.infer_loads(&self.world);
        // The host may have found contacts while it solved. Support chooses the thresholds.
        self.update_islands(end);
        self.wake_rules().carried();
        self.request_unfit();
        self.update_checking();

        self.clock.last_dt = dt;
        self.thresholds.follow_classes(&mut self.world, dt);
        self.thresholds.follow_dt(&mut self.world, dt);
        self.job.number = self.ledger.totals().steps + 1;
        self.job.step = Step::new(dt, ticks, self.world.settings.is_frontier());
        self.frontier.list_work(
            &self.world,
            &mut self.job.work,
            dt,
            [self.clock.now.ticks, end.ticks],
        );
        end
    }

    /// Starts judging a step of `dt` seconds. `start` submits the kernels, or records them.
    pub fn launch(
        &mut self,
        dt: f32,
        start: impl FnOnce(super::KernelCall<'_>) -> Result<()>,
    ) -> Result<()> {
        let end = self.prepare(dt);
        self.with_kernels(start)?;
        self.phase = Phase::Judging(end);
        Ok(())
    }

    /// Whether the verdicts are in. After an error the step can be launched again.
    pub fn collect(&mut self, wait: bool) -> Result<bool> {
        let balances = self.frontier.balances_mut();
        let collected =
            self.kernels.collect(&self.world, &self.job, &mut self.verdicts, balances, wait);
        if collected.is_err() {
            self.phase = Phase::Solving;
        }
        collected
    }

    /// The part of the second phase that comes after the kernels.
    pub fn conclude(&mut self) {
        let start = self.clock.now;
        if let Phase::Judging(end) = self.phase {
            self.clock.now = end;
        }
        // Wakes come before sleeps. A body that wakes is not ready, and so keeps its island awake.
        let (facts, ticks) =
            (self.support.facts(&self.world, &self.verdicts), [start.ticks, self.clock.now.ticks]);
        let (work, queue) = (&self.job.work, &mut self.requests);
        self.frontier.heed_balances(facts, work, queue, &mut self.ledger, ticks[1]);
        self.frontier.heed_pushes(facts, self.islands.as_ref(), work, queue, ticks);
        self.apply_wakes();
        // The kernel knew nothing of timers that edits have restarted, or of links that are gone.
        self.resets.withhold_ready(&self.world, &mut self.verdicts);
        self.lost_links.end_step(&self.world, self.job.step.ticks, &mut self.verdicts);
        self.frontier.await_loads(&self.world, &mut self.lost_links);
        self.frontier.withhold_ready(&self.world, self.islands.as_ref(), &mut self.verdicts);
        let (world, ledger) = (&self.world, &mut self.ledger);
        self.verdicts.for_each_with(verdict::INVALID, |row| {
            ledger.note_invalid(world, world.rows.slot(row))
        });
        self.put_ready_to_sleep();
        // Both depend on who is still awake.
        self.update_checking();
        let facts = self.support.facts(&self.world, &self.verdicts);
        self.frontier.end_step(facts, self.islands.as_ref(), ticks);

        self.movers.end_step(&self.world);
        self.arrivals.end_step();
        self.ledger.end_step(&self.world);
        self.phase = Phase::Between;
        if self.ledger.is_quiet() {
            self.trim();
        }
    }

    /// Ends either phase. Returns where its own events start among the step's, or the first
    /// difference from the reference.
    pub fn close_phase(&mut self) -> Result<usize> {
        self.world.recycle_slots();
        let first = self.ledger.deliver();
        let step = self.ledger.totals().steps + u64::from(self.phase != Phase::Between);
        let difference = self.islands.take_difference().or(self.frontier.take_difference());
        difference.map_or(Ok(first), |found| {
            Err(found.to_error(self.world.bodies.handle(found.slot), step))
        })
    }

    /// Graces that end by `until` are over.
    fn update_islands(&mut self, until: Instant) {
        let (world, islands) = (&mut self.world, self.islands.as_mut());
        self.support.update(world, islands, &self.verdicts, self.clock.now.ticks, until.ticks);
    }

    /// Some sleepers wake rather than check. No wake makes more of them.
    fn request_unfit(&mut self) {
        if !self.frontier.has_none_to_check() {
            let (islands, queue) = (self.islands.as_mut(), &mut self.requests);
            self.frontier.wake_unfit(&self.world, islands, &self.support, queue);
        }
    }

    fn update_checking(&mut self) {
        if !self.frontier.has_none_to_check() {
            self.frontier.update_checking(&mut self.world, &mut self.ledger);
        }
    }

    fn flush_resets(&mut self) {
        if self.resets.is_empty() {
            return;
        }
        let mut resets = std::mem::take(&mut self.resets);
        self.with_kernels(|call| resets.flush(call.kernels, call.view));
        self.resets = resets;
    }
}
