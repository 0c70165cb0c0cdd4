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

pub use frame_log::{FrameLog, Recording};
pub use page::{write_bench, write_playback};
pub use subject::{Census, Look, NAMED_LINKS, Part, Role, Sighting, Solid, Spheres, Subject, pose};
