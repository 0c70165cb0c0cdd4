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

struct Recording {
    /// What must be encoded again if it is dropped.
    updates: Vec<Command>,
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
    pub fn add(&mut self, encoder: &wgpu::CommandEncoder, updates: Vec<Command>) {
        let has_run = Arc::new(OnceLock::new());
        let token = Token(has_run.clone());
        encoder.on_submitted_work_done(move || token.mark_as_run());
        self.0.push(Recording { updates, has_run });
    }

    pub fn last_is_dropped(&self) -> bool {
        self.0.last().is_some_and(Recording::is_dropped)
    }

    /// Forgets the first recordings as far as they have run, and says whether that was all.
    pub fn all_have_run(&mut self) -> bool {
        let have_run = self.0.iter().take_while(|recording| recording.has_run.get() == Some(&true));
        self.0.drain(..have_run.count());
        self.0.is_empty()
    }

    /// Takes out the updates of the last recordings, as far back as those were dropped.
    pub fn take_missed(&mut self) -> Vec<Command> {
        let first =
            self.0.iter().rposition(|recording| !recording.is_dropped()).map_or(0, |last| last + 1);
        self.0.drain(first..).flat_map(|recording| recording.updates).collect()
    }

    /// Forgets them, now that the last has run. That relied on all the others.
    pub fn finish(&mut self) -> Result<()> {
        if self.0.drain(..).any(|recording| recording.is_dropped() && !recording.updates.is_empty())
        {
            let why = "a command encoder was dropped, and a later one submitted";
            return Err(GpuError::Lost(why.to_owned()).into());
        }
        Ok(())
    }
}
