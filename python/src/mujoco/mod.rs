//! MuJoCo as a host. A *tree* is its unit of sleep: a body that moves, with its descendants.
//!
//! Between calls the user's model and data show no sign of sleep. Who sleeps is kept here, and MuJoCo's
//! own sleep is switched on only while it steps. A call goes like this:
//!
//! 1. Find what the user has written to the data (`inputs`) and the model (`edits`), and wake what that
//!    acts on (`trees`).
//! 2. Have MuJoCo skip the sleepers (`switch`, `hiding`), and put back the outputs that it clears (`kept`).
//! 3. Every 20 ms of simulated time, *look* at the awake trees. If one is calm, *judge* them: the
//!    evaluator decides which islands rest (`judge`), save those that move on slowly (`creep`).
//!
//! `simulation` orders these, and `host` calls MuJoCo. A body's row in the evaluator is its id.

mod contacts;
mod creep;
mod edits;
mod hiding;
mod host;
mod inputs;
mod judge;
mod kept;
mod live;
mod motion;
mod policy;
mod saved;
mod simulation;
mod switch;
mod trees;

pub use host::Host;
