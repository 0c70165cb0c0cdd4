//! A frame of a report, as its differences from the frame before: a sleeper costs nothing.
//!
//! Each shown body holds a numbered slot, which another may take once it is gone. So the size of a
//! frame follows the number of slots, however many bodies came and went.

use std::collections::BTreeMap;

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::{deflate, inflate};
use serde::{Deserialize, Serialize, Serializer};

use super::subject::{Look, Pose, Role, Slot};
use super::words::Ranking;

#[derive(Default, Serialize, Deserialize)]
pub struct Changes {
    /// `None` empties the slot.
    pub looks: BTreeMap<Slot, Option<Look>>,
    pub poses: BTreeMap<Slot, Pose>,
    pub roles: BTreeMap<Slot, Role>,
    /// An island goes by the first of its slots, which keeps its colour from frame to frame.
    pub islands: BTreeMap<Slot, Option<Slot>>,
    pub reasons: BTreeMap<Slot, String>,
    pub wakes: BTreeMap<Slot, String>,
    pub ranking: Option<Ranking>,
}

impl Changes {
    /// Follows these changes with later ones.
    pub fn extend(&mut self, later: Changes) {
        self.looks.extend(later.looks);
        self.poses.extend(later.poses);
        self.roles.extend(later.roles);
        self.islands.extend(later.islands);
        self.reasons.extend(later.reasons);
        self.wakes.extend(later.wakes);
        self.ranking = later.ranking.or(self.ranking.take());
    }

    /// Drops what `shown` holds already, and brings `shown` up to date with the rest.
    pub fn keep_news(&mut self, shown: &mut Changes) {
        fn keep<T: Clone + PartialEq>(new: &mut BTreeMap<Slot, T>, old: &mut BTreeMap<Slot, T>) {
            new.retain(|slot, value| old.get(slot) != Some(value));
            old.extend(new.iter().map(|(&slot, value)| (slot, value.clone())));
        }
        keep(&mut self.looks, &mut shown.looks);
        keep(&mut self.poses, &mut shown.poses);
        keep(&mut self.roles, &mut shown.roles);
        keep(&mut self.islands, &mut shown.islands);
        keep(&mut self.reasons, &mut shown.reasons);
        keep(&mut self.wakes, &mut shown.wakes);
        self.ranking.take_if(|new| shown.ranking.replace(new.clone()).as_ref() == Some(new));
    }

    pub fn pack(&self) -> anyhow::Result<Packed> {
        let json = serde_json::to_vec(self)?;
        let bytes = deflate::compress_to_vec_zlib(&json, 4).into();
        Ok(Packed { bytes, unpacked: json.len() })
    }
}

/// Changes as zlib-compressed JSON, which browsers unpack by themselves.
pub struct Packed {
    bytes: Box<[u8]>,
    unpacked: usize,
}

impl Packed {
    /// What these changes count against a report's size: their bytes in the page. Text that packs
    /// very well counts for more, since the browser must still hold all of it.
    pub fn weight(&self) -> usize {
        (4 * self.bytes.len().div_ceil(3)).max(self.unpacked / 8)
    }

    pub fn unpack(&self) -> anyhow::Result<Changes> {
        let json = inflate::decompress_to_vec_zlib(&self.bytes)
            .map_err(|error| anyhow!("cannot unpack a frame of the report: {error}"))?;
        Ok(serde_json::from_slice(&json)?)
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.bytes))
    }
}
