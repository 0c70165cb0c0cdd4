//! The two phases of a step.

use super::Evaluator;
use super::observer::Op;
use crate::numbers::require;
use crate::sleep::Phase;
use crate::{Error, Event, Result};

impl Evaluator {
    /// The phase before the solver: lets pending bodies in, and wakes what the edits since the
    /// last phase must wake. Returns the transitions; [`active`](Self::active) is then the set to
    /// simulate.
    ///
    /// # Errors
    /// If the last step has not ended.
    pub fn begin_step(&mut self) -> Result<&[Event]> {
        if self.sleep.phase() != Phase::Between {
            return Err(Error::OutOfOrder {
                call: "begin_step",
                remedy: "end the current step first",
            });
        }
        self.sleep.begin();
        self.log(|| Op::BeginStep);
        self.close_phase()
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
        #[cfg(feature = "gpu")]
        if self.backend.name() == "gpu" && !crate::gpu::CAN_WAIT {
            return Err(Error::Unsupported {
                what: "end_step would wait for the GPU, which needs the `blocking` feature and no browser",
                remedy: "call submit_step and then finish_step",
            });
        }
        self.launch("end_step", dt)?;
        self.sleep.collect(true)?;
        self.conclude();
        self.close_phase()
    }

    /// Checks that `call` may go on with a step that has begun.
    pub(super) fn solving(&self, call: &'static str) -> Result<()> {
        self.idle(call)?;
        if self.sleep.phase() != Phase::Solving {
            return Err(Error::OutOfOrder { call, remedy: "call begin_step first" });
        }
        Ok(())
    }

    pub(super) fn launch(&mut self, call: &'static str, dt: f32) -> Result<()> {
        if self.world().resident.is_some() {
            return Err(Error::Unsupported {
                what: "a resident feed records its step into the host's encoder",
                remedy: "call encode_end_step, submit, and then finish_step",
            });
        }
        self.solving(call)?;
        check_dt(dt)?;
        self.sleep.launch(dt, |call| {
            call.kernels.launch(call.view, call.updates, call.job, call.verdicts, call.balances)
        })
    }

    /// Ends a step whose verdicts are in.
    pub(super) fn conclude(&mut self) {
        self.sleep.conclude();
        let dt = self.sleep.last_dt();
        self.log(|| Op::EndStep(dt));
    }

    pub(super) fn close_phase(&mut self) -> Result<&[Event]> {
        let first = self.sleep.close_phase()?;
        Ok(&self.events()[first..])
    }
}

pub(super) fn check_dt(dt: f32) -> Result<()> {
    require(dt.is_finite() && dt >= 0.0, "dt", dt, "finite, and zero or more")
}
