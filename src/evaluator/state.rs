//! The evaluator's state as a whole: saving, restoring, moving and checking it.

use super::Evaluator;
use crate::sleep::Sleep;
use crate::{Backend, Result};

impl Evaluator {
    /// The whole evaluator as bytes, for rollback or a saved game. It may be taken between steps or
    /// in the middle of one, and is the same on every back end. On a GPU it waits for a readback.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Evaluator, Settings, State};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// let chest = sleep.add_body(&Body::dynamic().with_asleep(true))?;
    /// let saved = sleep.snapshot()?;
    /// sleep.remove_body(chest, true)?;
    ///
    /// let sleep = Evaluator::restore(&saved, Backend::cpu())?;
    /// assert_eq!(sleep.state(chest)?, State::Asleep);
    /// # Ok::<(), islesleep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If verdicts are on their way, or the GPU cannot be read.
    pub fn snapshot(&self) -> Result<Vec<u8>> {
        self.idle("snapshot")?;
        self.ask(self.sleep.snapshot())?
    }

    /// An evaluator that goes on exactly as the one in the snapshot would have, on any back end.
    /// The handles that were valid then are valid in it.
    ///
    /// # Errors
    /// If the bytes are truncated, damaged or from a later release, or the back end cannot be
    /// opened.
    pub fn restore(bytes: &[u8], backend: Backend) -> Result<Self> {
        let sleep = Sleep::restore(bytes, |settings| backend.open(settings))?;
        Ok(Self { sleep, backend, observer: None })
    }

    /// A copy that goes on exactly as this evaluator would, on the same back end. It is faster than
    /// a [snapshot](Self::snapshot), and handles are valid in both. The copy does not record a trace,
    /// and has no resident feed bound.
    ///
    /// # Errors
    /// If verdicts are on their way, or the GPU cannot be read.
    pub fn try_clone(&self) -> Result<Self> {
        self.idle("try_clone")?;
        let sleep = self.sleep.duplicate(self.backend.open(&self.settings())?)?;
        Ok(Self { sleep, backend: self.backend.clone(), observer: None })
    }

    /// Goes on with another back end, at any point of a step. This is also the way on after a
    /// [GPU fault](crate::GpuError).
    ///
    /// Every body, link, handle and state is kept. So are the timers, if the old back end can
    /// still be read; otherwise they restart, and nothing sleeps early. A step whose verdicts were
    /// on their way goes back to before its end, so end it again. A resident feed is unbound.
    ///
    /// # Errors
    /// If the new back end cannot be opened. The old one then stays.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.sleep.set_passes(backend.open(&self.settings())?);
        self.backend = backend;
        Ok(())
    }

    /// Checks every internal invariant, in time proportional to the whole world. No sequence of
    /// calls should make it fail, so use it to rule this library out while debugging a host.
    ///
    /// # Errors
    /// [`Error::Invariant`](crate::Error::Invariant), naming the first fault.
    pub fn validate(&self) -> Result<()> {
        self.sleep.validate()
    }
}
