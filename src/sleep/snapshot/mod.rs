//! The whole evaluator as versioned bytes: a header, a body (`format.rs`) and a checksum.

mod format;
mod load;
mod migrate_v1;
mod save;

use super::{Passes, Sleep};
use crate::backend::{Memory, Question};
use crate::{Error, Result, Settings};

/// The largest snapshot that is written or read: 64 GiB, or what the address space allows.
pub const MAX_SNAPSHOT_BYTES: u64 = 1 << 36;

const MAGIC: &[u8; 8] = b"islesnap";
const VERSION: u32 = 2;
/// The magic, the version and the length of the body. All numbers are little-endian.
const HEADER: usize = 8 + 4 + 8;
/// The CRC-32 of all that comes before it.
const TRAILER: usize = 4;

impl Sleep {
    /// The snapshot as of now, which lacks only what the kernels hold.
    pub fn snapshot(&self) -> Question<impl FnOnce(Memory) -> Result<Vec<u8>> + use<>> {
        let (mut saved, mut additions) = (self.save(), self.save_additions());
        let answer = move |memory| {
            saved.set_memory(&mut additions, memory);
            seal(&(saved, additions))
        };
        Question { wanted: self.all_kernel_state(), answer }
    }

    /// Opens the back end only once the bytes are known to be whole.
    pub fn restore(bytes: &[u8], open: impl FnOnce(&Settings) -> Result<Passes>) -> Result<Self> {
        let refuse = |why: String| Err(Error::Snapshot(why));
        if !bytes.starts_with(&MAGIC[..bytes.len().min(8)]) {
            return refuse(
                "it does not start as one does; pass the bytes that snapshot() returned".to_owned(),
            );
        }
        let Some((header, rest)) = bytes.split_first_chunk::<HEADER>() else {
            return refuse(format!(
                "it ends after {} bytes; pass all that snapshot() returned",
                bytes.len()
            ));
        };
        let version = u32::from_le_bytes(bytemuck::pod_read_unaligned(&header[8..12]));
        let length = u64::from_le_bytes(bytemuck::pod_read_unaligned(&header[12..]));
        if !(1..=VERSION).contains(&version) {
            return refuse(format!(
                "it is of version {version}, and this release reads versions 1 to {VERSION}; use a later release"
            ));
        }
        let total = length.saturating_add((HEADER + TRAILER) as u64);
        if total > MAX_SNAPSHOT_BYTES {
            return refuse(format!(
                "it claims {total} bytes, past the limit of {MAX_SNAPSHOT_BYTES}; use an undamaged copy"
            ));
        }
        if total != bytes.len() as u64 {
            return refuse(format!(
                "it has {} bytes where its header says {total}; pass exactly what snapshot() returned",
                bytes.len()
            ));
        }
        let (body, checksum) = rest.split_at(length as usize);
        if checksum != crc32fast::hash(&bytes[..bytes.len() - TRAILER]).to_le_bytes() {
            return Err(damaged("its checksum is wrong"));
        }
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

/// Puts a body between its header and its checksum.
fn seal(body: &impl serde::Serialize) -> Result<Vec<u8>> {
    let header = [MAGIC.as_slice(), &VERSION.to_le_bytes(), &[0; 8]].concat();
    let mut bytes =
        postcard::to_extend(body, header).map_err(|error| Error::Invariant(error.to_string()))?;
    if (bytes.len() + TRAILER) as u64 > MAX_SNAPSHOT_BYTES {
        let limit = (MAX_SNAPSHOT_BYTES >> 30) as usize;
        return Err(Error::TooMany { what: "GiB in a snapshot", limit });
    }
    let length = (bytes.len() - HEADER) as u64;
    bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Snapshot(format!("it is damaged ({why}); use an undamaged copy"))
}
