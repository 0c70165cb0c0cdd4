//! Follows what becomes of the commands in a host's encoders, which it may drop.

use std::sync::{Arc, OnceLock};

use super::commands::Command;
use crate::{GpuError, Result};

/// Goes with an encoder, and says at its end whether that ran.
struct Token(Arc<OnceLock<bool>>);

impl Token {
    fn mark_as_run(self) {
        self.0.get_or_init(|| true);
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.get_or_init(|| false);
    }
}

/// What a recording leaves undone if it never runs.
#[derive(Default)]
pub(super) struct Missed {
    pub updates: Vec<Command>,
    /// Each is a slot, the id of its thresholds and a reset.
    pub resets: Vec<[u32; 3]>,
}

struct Recording {
    work: Missed,
    has_run: Arc<OnceLock<bool>>,
}

impl Recording {
    fn is_dropped(&self) -> bool {
        self.has_run.get() == Some(&false)
    }
}

/// In the order of recording.
#[derive(Default)]
pub(super) struct Recordings(Vec<Recording>);

impl Recordings {
    pub fn add(&mut self, encoder: &wgpu::CommandEncoder, work: Missed) {
        let has_run = Arc::new(OnceLock::new());
        let token = Token(has_run.clone());
        encoder.on_submitted_work_done(move || token.mark_as_run());
        self.0.push(Recording { work, has_run });
    }

    pub fn last_is_dropped(&self) -> bool {
        self.0.last().is_some_and(Recording::is_dropped)
    }

    /// Takes out the work of the last recordings, as far back as those were dropped.
    pub fn take_missed(&mut self) -> Missed {
        let kept =
            self.0.iter().rposition(|recording| !recording.is_dropped()).map_or(0, |last| last + 1);
        let mut missed = Missed::default();
        for Recording { work, .. } in self.0.drain(kept..) {
            missed.updates.extend(work.updates);
            missed.resets.extend(work.resets);
        }
        missed
    }

    /// Ends a step whose last recording has run. Its verdicts are right only if every earlier one
    /// ran too, so one whose fate is still unknown is looked at again after the next step.
    pub fn finish(&mut self) -> Result<()> {
        if self.0.iter().any(Recording::is_dropped) {
            let why = "a command encoder was dropped, and a later one submitted";
            return Err(GpuError::Lost(why.to_owned()).into());
        }
        // The last stays, so that none before it is ever taken for the newest.
        let last = self.0.pop().map(|last| Recording { work: Missed::default(), ..last });
        self.0.retain(|recording| recording.has_run.get().is_none());
        self.0.extend(last);
        Ok(())
    }
}
