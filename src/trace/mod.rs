//! Traces: an engine's bodies, links and steps as JSON Lines, one operation a line.
//!
//! [`Evaluator::record`](crate::Evaluator::record) writes one, and so can any engine in any
//! language. A [`Player`] runs one as a stream, in memory that follows the world's size.
//! `docs/trace-format.md` in the repository is the format's reference.
//!
//! ```
//! use islesleep::trace::{Overrides, Player};
//! use islesleep::{Backend, State};
//!
//! let trace = r#"
//!     {"op": "body", "id": "floor", "kind": "static"}
//!     {"op": "body", "id": "crate", "position": [0, 0.5, 0]}
//!     {"op": "link", "id": 1, "a": "crate", "b": "floor"}
//!     {"op": "step", "count": 60}
//! "#;
//! let mut player = Player::new(trace.as_bytes(), Backend::cpu(), Overrides::new())?;
//! while player.advance()?.is_some() {}
//!
//! let body = player.body(&"crate".into()).expect("the trace adds it");
//! assert_eq!(player.evaluator().state(body)?, State::Asleep);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod axes;
mod describe;
mod error;
mod fields;
mod host;
mod id;
mod id_map;
mod lines;
mod ops;
mod overrides;
mod player;
mod recorder;
mod strays;
mod write;

pub use error::TraceError;
pub use id::Id;
pub use overrides::Overrides;
pub use player::{Played, Player};
pub use strays::Stray;

/// The longest line that is read, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The deepest nesting of arrays and objects that is read. The format itself needs four levels.
pub const MAX_NESTING: usize = 16;

/// The version of the format that this release reads and writes.
const VERSION: u32 = 1;
