//! What every snapshot is wrapped in: a header, and a checksum.

use crate::{Error, Result};

/// The largest snapshot that is written or read: 64 GiB, or what the address space allows.
pub const MAX_SNAPSHOT_BYTES: u64 = 1 << 36;

/// The magic, the version and the length of the body. All numbers are little-endian.
const HEADER: usize = 8 + 4 + 8;
/// The CRC-32 of all that comes before it.
const TRAILER: usize = 4;

pub(crate) struct Envelope {
    pub magic: &'static [u8; 8],
    /// The call that gives such bytes.
    pub source: &'static str,
    /// The latest.
    pub version: u32,
}

impl Envelope {
    /// Puts a body between its header and its checksum.
    pub fn seal(&self, body: &impl serde::Serialize) -> Result<Vec<u8>> {
        let header = [self.magic.as_slice(), &self.version.to_le_bytes(), &[0; 8]].concat();
        let mut bytes = postcard::to_extend(body, header)
            .map_err(|error| Error::Invariant(error.to_string()))?;
        if (bytes.len() + TRAILER) as u64 > MAX_SNAPSHOT_BYTES {
            let limit = (MAX_SNAPSHOT_BYTES >> 30) as usize;
            return Err(Error::TooMany { what: "GiB in a snapshot", limit });
        }
        let length = (bytes.len() - HEADER) as u64;
        bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// The version and the body.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<(u32, &'a [u8])> {
        let Self { version: latest, source, .. } = *self;
        let refuse = |why: String| Err(Error::Snapshot(why));
        if !bytes.starts_with(&self.magic[..bytes.len().min(8)]) {
            return refuse(format!(
                "it does not start as one does; pass the bytes that {source} returned"
            ));
        }
        let Some((header, rest)) = bytes.split_first_chunk::<HEADER>() else {
            return refuse(format!(
                "it ends after {} bytes; pass all that {source} returned",
                bytes.len()
            ));
        };
        let version = u32::from_le_bytes(bytemuck::pod_read_unaligned(&header[8..12]));
        let length = u64::from_le_bytes(bytemuck::pod_read_unaligned(&header[12..]));
        if !(1..=latest).contains(&version) {
            return refuse(format!(
                "it is of version {version}, and this release reads versions 1 to {latest}; use a later release"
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
                "it has {} bytes where its header says {total}; pass exactly what {source} returned",
                bytes.len()
            ));
        }
        let (body, checksum) = rest.split_at(length as usize);
        if checksum != crc32fast::hash(&bytes[..bytes.len() - TRAILER]).to_le_bytes() {
            return Err(damaged("its checksum is wrong"));
        }
        Ok((version, body))
    }
}

pub(crate) fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Snapshot(format!("it is damaged ({why}); use an undamaged copy"))
}
