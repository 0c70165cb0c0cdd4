//! The whole evaluator as versioned bytes: a header, a body (`format.rs`) and a checksum.

mod format;
mod load;
mod migrate_v1;
mod save;

use serde::de::DeserializeOwned;

use super::{Passes, Sleep};
use crate::backend::{Memory, Question};
use crate::envelope::{Envelope, damaged};
use crate::{Result, Settings};

const ENVELOPE: Envelope = Envelope { magic: b"islesnap", source: "snapshot()", version: 3 };

/// Reads one part from the front of the bytes.
fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (part, rest) = postcard::take_from_bytes(bytes).map_err(damaged)?;
    *bytes = rest;
    Ok(part)
}

impl Sleep {
    /// The snapshot as of now, which lacks only what the kernels hold.
    pub fn snapshot(&self) -> Question<impl FnOnce(Memory) -> Result<Vec<u8>> + use<>> {
        let (mut saved, mut additions) = (self.save(), self.save_additions());
        let supplement = self.save_supplement();
        let answer = move |memory| {
            saved.set_memory(&mut additions, memory);
            ENVELOPE.seal(&(saved, additions, supplement))
        };
        Question { wanted: self.all_kernel_state(), answer }
    }

    /// Opens the back end only once the bytes are known to be whole.
    pub fn restore(bytes: &[u8], open: impl FnOnce(&Settings) -> Result<Passes>) -> Result<Self> {
        let (version, mut rest) = ENVELOPE.open(bytes)?;
        let saved = take(&mut rest)?;
        let additions = (version >= 2).then(|| take(&mut rest)).transpose()?;
        let supplement = (version >= 3).then(|| take(&mut rest)).transpose()?;
        if !rest.is_empty() {
            return Err(damaged("it has bytes left over"));
        }
        Self::load(saved, additions, supplement.unwrap_or_default(), open)
    }
}
