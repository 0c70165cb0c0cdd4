//! The calls of a resident feed, and those that do not block.

use std::any::Any;

use super::Evaluator;
use super::step::check_dt;
use crate::backend::{Kernels, Memory, Question};
use crate::explain::survey::survey;
use crate::gpu::{ActiveSet, Feed, GpuKernels};
use crate::sleep::Phase;
use crate::world::Resident;
use crate::{BodyHandle, Error, Event, Explanation, Result, Survey};

fn unverified_gpu(kernels: &mut dyn Kernels) -> Result<&mut GpuKernels> {
    (kernels as &mut dyn Any).downcast_mut().ok_or(Error::Unsupported {
        what: "a resident feed needs the gpu back end, and the reference cannot verify it",
        remedy: "create the evaluator with Backend::gpu",
    })
}

impl Evaluator {
    /// For the one that verifies a device evaluator.
    pub(crate) fn rules(&mut self) -> &mut crate::sleep::Sleep {
        &mut self.sleep
    }

    /// Has the kernels read motion and link loads from the host's own GPU buffers. Call it again
    /// whenever the host replaces a buffer. The evaluator then never submits, polls or blocks in a
    /// step, which goes:
    ///
    /// 1. [`begin_step`](Self::begin_step), then [`encode_active_set`](Self::encode_active_set).
    /// 2. The host records its solver over the active set.
    /// 3. [`encode_end_step`](Self::encode_end_step), and the host submits.
    /// 4. The host polls its device, and calls [`try_finish_step`](Self::try_finish_step) or awaits
    ///    [`finish_step`](Self::finish_step).
    ///
    /// The evaluator does not write to the host's buffers: the host makes each edit there, and
    /// also tells the evaluator of it.
    ///
    /// # Errors
    /// If the back end is not `gpu`, or a buffer is too small or cannot be bound as described.
    pub fn bind_feed(&mut self, feed: &Feed) -> Result<()> {
        self.idle("bind_feed")?;
        if self.observer.is_some() {
            return Err(Error::Unsupported {
                what: "a trace cannot record motion that stays on the GPU",
                remedy: "finish the recording first",
            });
        }
        self.sleep.with_kernels(|call| {
            unverified_gpu(call.kernels)?.bind(call.view.world, call.updates, feed)
        })?;
        self.sleep.set_resident(Resident { has_points: feed.has_points() });
        Ok(())
    }

    fn check_resident(&mut self, call: &'static str) -> Result<()> {
        if self.world().resident.is_none() {
            self.idle(call)?;
            return Err(Error::OutOfOrder { call, remedy: "call bind_feed first" });
        }
        if self.idle(call).is_err() && unverified_gpu(self.sleep.kernels_mut())?.is_dropped() {
            // This fails, and so takes the step back to before its end.
            let _ = self.sleep.collect(false);
        }
        self.idle(call)?;
        self.sleep
            .with_kernels(|call| unverified_gpu(call.kernels)?.check_feed(call.view.world, None))
    }

    /// Records what brings the active set's buffers up to date, and what notes the poses of the
    /// bodies that have just woken. The host's buffers must hold the edits so far by the time that
    /// these commands run, and its solver must come after them.
    ///
    /// If the host drops an encoder instead of submitting it, it records the step again from here.
    /// Between steps this records nothing, and brings the buffers up to date by the time of the
    /// queue's next submission, say for drawing the states in a pause.
    ///
    /// # Errors
    /// If no feed is bound, verdicts are on their way, the world has outgrown a buffer of the
    /// feed, or the GPU fails. Nothing is recorded then.
    pub fn encode_active_set(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<ActiveSet> {
        self.check_resident("encode_active_set")?;
        if self.sleep.phase() == Phase::Between {
            return self.refresh_active_set();
        }
        self.sleep.with_kernels(|call| {
            unverified_gpu(call.kernels)?.encode_active_set(call.view, call.updates, encoder)
        })
    }

    fn refresh_active_set(&mut self) -> Result<ActiveSet> {
        self.sleep.with_kernels(|call| {
            unverified_gpu(call.kernels)?.refresh(call.view.world, call.updates)
        })
    }

    /// Records the kernels for a step of `dt` seconds. The verdicts start back when the host
    /// submits the encoder. Until the step is finished, edits are refused.
    ///
    /// # Errors
    /// As for [`encode_active_set`](Self::encode_active_set), which must come first in this
    /// step, and if `dt` is invalid.
    pub fn encode_end_step(&mut self, encoder: &mut wgpu::CommandEncoder, dt: f32) -> Result<()> {
        const CALL: &str = "encode_end_step";
        self.check_resident(CALL)?;
        self.solving(CALL)?;
        if !unverified_gpu(self.sleep.kernels_mut())?.has_encoded_active_set() {
            return Err(Error::OutOfOrder {
                call: CALL,
                remedy: "call encode_active_set before the solver",
            });
        }
        check_dt(dt)?;
        self.sleep.launch(dt, |call| {
            unverified_gpu(call.kernels)?.encode_step(call.view, call.updates, call.job, encoder)
        })
    }

    /// The first half of [`end_step`](Self::end_step), for a host-fed evaluator that must not
    /// block: submits the kernels and returns. Until the step is finished, edits are refused.
    ///
    /// # Errors
    /// As for `end_step`.
    pub fn submit_step(&mut self, dt: f32) -> Result<()> {
        self.launch("submit_step", dt)
    }

    /// Finishes the step and gives its transitions, if the verdicts have arrived. It never blocks.
    /// Under a resident feed, the host must poll the device for them to arrive.
    ///
    /// # Errors
    /// If no verdicts are on their way, the GPU fails, or the host dropped the step's encoder; then
    /// record the step again.
    pub fn try_finish_step(&mut self) -> Result<Option<&[Event]>> {
        if !matches!(self.sleep.phase(), Phase::Judging(_)) {
            let remedy = "call submit_step or encode_end_step first";
            return Err(Error::OutOfOrder { call: "try_finish_step or finish_step", remedy });
        }
        if !self.sleep.collect(false)? {
            return Ok(None);
        }
        self.conclude();
        if self.world().resident.is_some() && self.active().is_empty() {
            // The step has ended, so a fault is for the next.
            let _ = self.refresh_active_set();
        }
        self.close_phase().map(Some)
    }

    /// Finishes the step when the verdicts arrive. Outside a browser, something must poll the
    /// device meanwhile. Dropping the future leaves the step to be finished later.
    ///
    /// # Errors
    /// As for [`try_finish_step`](Self::try_finish_step).
    pub async fn finish_step(&mut self) -> Result<&[Event]> {
        self.sleep.kernels_mut().arrival().await;
        self.try_finish_step()?
            .ok_or_else(|| Error::Invariant("the verdicts arrived and were not there".to_owned()))
    }

    /// [`explain`](Self::explain) without blocking, as a browser needs. The answer is as of this
    /// call, and the future borrows nothing, so steps may go on meanwhile. Outside a browser,
    /// something must poll the device.
    ///
    /// # Errors
    /// As `explain`.
    pub fn explain_async(
        &self,
        body: BodyHandle,
    ) -> impl Future<Output = Result<Explanation>> + use<> {
        self.ask_async(self.edit("explain_async", body).map(|slot| self.why(slot)))
    }

    /// [`survey`](Self::survey) in the manner of [`explain_async`](Self::explain_async).
    ///
    /// # Errors
    /// As `survey`.
    pub fn survey_async(&self, most: usize) -> impl Future<Output = Result<Survey>> + use<> {
        self.ask_async(self.idle("survey_async").map(|()| survey(&self.sleep, most)))
    }

    /// [`snapshot`](Self::snapshot) in the manner of [`explain_async`](Self::explain_async).
    ///
    /// # Errors
    /// As `snapshot`.
    pub fn snapshot_async(&self) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let sealed = self.ask_async(self.idle("snapshot_async").map(|()| self.sleep.snapshot()));
        async { sealed.await? }
    }

    fn ask_async<T, F: FnOnce(Memory) -> T>(
        &self,
        question: Result<Question<F>>,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let kernels = self.sleep.kernels();
        let started =
            question.map(|it| (kernels.export_later(self.world(), &it.wanted), it.answer));
        async {
            let (memory, answer) = started?;
            memory.await.map(answer)
        }
    }
}
