//! The HTML reports: one file each, which works offline.
//!
//! A [`Recording`] watches a [`Subject`] step by step and ends as a [`Reel`]. The page that plays
//! it is in `viewer/` at the root of the crate.

mod cast;
mod changes;
mod chart;
mod page;
mod reel;
mod subject;

pub use page::{write_bench, write_playback};
pub use reel::{Recording, Reel};
pub use subject::{Census, Look, Part, Role, Sighting, Solid, Spheres, Subject, pose};
