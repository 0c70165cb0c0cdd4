//! The whole evaluator as versioned bytes: a header, a body (`format.rs`) and a checksum.

mod format;
mod load;
mod migrate_v1;
mod save;

use super::{Passes, Sleep};
use crate::backend::{Memory, Question};
use crate::envelope::{Envelope, damaged};
use crate::{Result, Settings};

const ENVELOPE: Envelope = Envelope { magic: b"islesnap", source: "snapshot()", version: 2 };

impl Sleep {
    /// The snapshot as of now, which lacks only what the kernels hold.
    pub fn snapshot(&self) -> Question<impl FnOnce(Memory) -> Result<Vec<u8>> + use<>> {
        let (mut saved, mut additions) = (self.save(), self.save_additions());
        let answer = move |memory| {
            saved.set_memory(&mut additions, memory);
            ENVELOPE.seal(&(saved, additions))
        };
        Question { wanted: self.all_kernel_state(), answer }
    }

    /// Opens the back end only once the bytes are known to be whole.
    pub fn restore(bytes: &[u8], open: impl FnOnce(&Settings) -> Result<Passes>) -> Result<Self> {
        let (version, body) = ENVELOPE.open(bytes)?;
        let (saved, mut rest) = postcard::take_from_bytes(body).map_err(damaged)?;
        let mut additions = None;
        if version >= 2 {
            let (found, after) = postcard::take_from_bytes(rest).map_err(damaged)?;
            (additions, rest) = (Some(found), after);
        }
        if !rest.is_empty() {
            return Err(damaged("it has bytes left over"));
        }
        Self::load(saved, additions, open)
    }
}
