mod contexts;
mod edits;
pub mod game;
pub mod hooks;
mod messages;
mod set_up;
mod sleeping;
mod states;
mod timesteps;
mod wall;
mod writeback;

/// What every case uses.
mod prelude {
    pub use bevy::prelude::*;
    pub use bevy_islesleep::islesleep::{Limit, Policy, Reason};
    pub use bevy_islesleep::*;

    pub use super::super::host::prelude::*;
    pub(super) use super::super::{
        Adapter, SleepContext, cuboid, hinge, host, soft_body, vect, with_hooks,
    };
    pub use super::game::{FRAME, Game, Sleep, assert_near, twins};
}
