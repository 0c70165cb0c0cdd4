//! All that a simulation remembers, as bytes.

use pyo3::prelude::*;

use super::simulation::Simulation;
use crate::error::{Error, Result};

/// It starts the bytes, and a checksum ends them.
const FORMAT: &[u8] = b"islesleep stepper 1";

impl Simulation {
    /// `layout` stands for the model's structure and the settings.
    pub fn save(&mut self, layout: u32) -> Result<Vec<u8>> {
        let parts = &mut self.parts;
        let snapshot = parts.judge.world.get().0.enter()?.sleep.snapshot()?;
        let kept: Vec<_> = parts.keeper.arrays().map(|kept| kept.values.clone()).collect();
        let memory = (
            (layout, parts.edits.digest(), parts.policy.is_freezing),
            (snapshot, &self.trees, &self.progress, &parts.inputs.seen, &parts.judge.memory),
            (&parts.creep.tracks, &parts.contacts.hubs, &parts.keeper.asleep, kept),
        );
        let mut bytes = postcard::to_extend(&memory, FORMAT.to_vec()).expect("a vector has room");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    pub fn restore(&mut self, py: Python, layout: u32, bytes: &[u8]) -> Result {
        let damaged = || {
            Error::value(
                "this saved Stepper is damaged, or from a later release; use another copy, or upgrade islesleep".into(),
            )
        };
        let (bytes, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let is_whole = crc32fast::hash(bytes).to_le_bytes() == *checksum;
        let bytes = bytes.strip_prefix(FORMAT).filter(|_| is_whole).ok_or_else(damaged)?;
        let (known, (snapshot, trees, progress, seen, judged), (tracks, hubs, asleep, kept)) =
            postcard::from_bytes(bytes).map_err(|_| damaged())?;
        let (saved_layout, digest, was_freezing): (u32, u32, bool) = known;
        if saved_layout != layout {
            let remedy = "restore it into a Stepper that was made like the one that saved it";
            return Err(Error::value(format!(
                "this was saved with another model or other settings; {remedy}"
            )));
        }
        if self.parts.judge.is_recording()? {
            return Err(Error::value(
                "a trace cannot hold a restore; end the recording first".into(),
            ));
        }
        self.follow_user(py)?;
        self.check_model(py)?;

        let parts = &mut self.parts;
        parts.judge.world.get().0.enter()?.restore(snapshot)?;
        (self.trees, self.progress, parts.inputs.seen, parts.judge.memory) =
            (trees, progress, seen, judged);
        (parts.creep.tracks, parts.contacts.hubs) = (tracks, hubs);
        parts.keeper.restore(asleep, kept);
        parts.hiding.forget();
        parts.switch.start(&self.trees);
        if (digest, was_freezing) != (parts.edits.digest(), parts.policy.is_freezing) {
            self.trees.disturb_all("an edit of the model");
        }
        Ok(())
    }
}
