//! The HTML reports: one file each, which works offline.
//!
//! A [`Recording`] watches a [`Subject`] step by step and ends as a [`FrameLog`]. The page that
//! plays it is in `viewer/` at the root of the crate.

mod changes;
mod chart;
mod frame_log;
mod page;
mod shown_bodies;
mod subject;
mod wakes;
mod words;

pub use frame_log::{Finding, FrameLog, Recording};
pub use page::{write_bench, write_playback};
pub use subject::{
    Answer, Census, NAMED_LINKS, ORIGIN, Part, RANKED, Role, Sighting, Solid, Subject, events_of,
    pose,
};
