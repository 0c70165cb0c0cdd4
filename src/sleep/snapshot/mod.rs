//! The whole evaluator as versioned bytes: a header, a body (`format.rs`) and a checksum.

mod format;
mod load;
mod save;

use super::{Passes, Sleep};
use crate::{Error, Result, Settings};

/// The largest snapshot that is written or read: 64 GiB, or what the address space allows.
pub const MAX_SNAPSHOT_BYTES: u64 = 1 << 36;

const MAGIC: &[u8; 8] = b"islesnap";
const VERSION: u32 = 1;
/// The magic, the version and the length of the body. All numbers are little-endian.
const HEADER: usize = 8 + 4 + 8;
/// The CRC-32 of all that comes before it.
const TRAILER: usize = 4;

impl Sleep {
    pub fn snapshot(&self) -> Result<Vec<u8>> {
        let mut bytes = [MAGIC.as_slice(), &VERSION.to_le_bytes(), &[0; 8]].concat();
        bytes = postcard::to_extend(&self.save()?, bytes)
            .map_err(|error| Error::Invariant(error.to_string()))?;
        if (bytes.len() + TRAILER) as u64 > MAX_SNAPSHOT_BYTES {
            return Err(Error::TooMany {
                what: "GiB in a snapshot",
                limit: (MAX_SNAPSHOT_BYTES >> 30) as usize,
            });
        }
        let length = (bytes.len() - HEADER) as u64;
        bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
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
        if version != VERSION {
            return refuse(format!(
                "it is of version {version}, and this release reads version {VERSION}; use a later release"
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
        match postcard::take_from_bytes(body).map_err(damaged)? {
            (saved, []) => Self::load(saved, open),
            _ => Err(damaged("it has bytes left over")),
        }
    }
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Snapshot(format!("it is damaged ({why}); use an undamaged copy"))
}
