//! Waking and sleeping by hand.

use super::Evaluator;
use super::observer::Op;
use crate::numbers::{finite, non_negative};
use crate::{BodyHandle, Error, Result, Wake};

impl Evaluator {
    /// Wakes a body at the next phase, and under `island` its island. For a static or kinematic
    /// body, it wakes what is linked to it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn wake(&mut self, body: BodyHandle, wake: impl Into<Wake>) -> Result<()> {
        let (slot, wake) = (self.edit("wake", body)?, wake.into());
        self.sleep.wake(slot, wake);
        self.log(|| Op::Wake(body, wake));
        Ok(())
    }

    /// Wakes every body strongly at the next phase.
    ///
    /// # Errors
    /// While verdicts are on their way from a GPU.
    pub fn wake_all(&mut self) -> Result<()> {
        self.idle("wake_all")?;
        self.sleep.wake_all();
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
        if self.world().resident.is_some() {
            return Err(Error::Unsupported {
                what: "wake_region needs positions, which a resident feed keeps on the GPU",
                remedy: "find the bodies with the host's broad phase, and wake each",
            });
        }
        self.sleep.wake_region(centre, radius);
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
        let slept = self.sleep.force_asleep(self.edit("sleep", body)?);
        if slept {
            self.log(|| Op::Sleep(body));
        }
        Ok(slept)
    }
}
