//! Each engine's limits, as data.

use crate::Limit;
use crate::names::named_enum;

named_enum! {
    /// A starting point for [`Settings`](crate::Settings): limits and switches, with no code of its own.
    #[derive(Default)]
    #[non_exhaustive]
    Preset, "preset" {
        /// Every test on, in metres.
        #[default]
        Default = "default",
        /// Roblox's limits, in studs.
        Roblox = "roblox",
        /// Rapier's limits, in metres.
        Rapier = "rapier",
        /// Unity's limits, in metres.
        Unity = "unity",
        /// The example limits of AGX Dynamics, in metres. Each body must opt in.
        Agx = "agx",
    }
}

const OFF: Option<f32> = Some(f32::INFINITY);
/// Follows the limit that [`Limit`] names as its fallback.
const SAME: Option<f32> = None;
const HALF_PI: f32 = std::f32::consts::FRAC_PI_2;

/// One column for each preset, in the order of [`Preset::ALL`].
#[rustfmt::skip]
const LIMITS: [(Limit, [Option<f32>; 5]); Limit::ALL.len()] = [
    //                                   default      roblox      rapier         unity       agx
    (Limit::LinearSpeed,                [Some(0.1),   Some(0.33), Some(0.1),     Some(0.15), Some(0.3)]),
    (Limit::RotationalSpeed,            [Some(0.1),   Some(0.42), Some(0.1),     OFF,        OFF]),
    (Limit::AngularSpeed,               [OFF,         OFF,        Some(HALF_PI), Some(0.14), Some(0.1)]),
    (Limit::PointAngularSpeed,          [SAME,        SAME,       Some(0.5),     SAME,       SAME]),
    (Limit::LinearDrift,                [Some(0.03),  SAME,       SAME,          OFF,        OFF]),
    (Limit::RotationalDrift,            [Some(0.03),  SAME,       SAME,          OFF,        OFF]),
    (Limit::LinearAcceleration,         [Some(0.067), Some(0.24), OFF,           OFF,        Some(0.067)]),
    (Limit::RotationalAcceleration,     [Some(0.067), Some(0.24), OFF,           OFF,        Some(0.067)]),
    (Limit::Delay,                      [Some(0.5),   Some(0.5),  Some(0.5),     Some(0.4),  Some(0.7)]),
    (Limit::NeighbourLinearSpeed,       metres_and_studs(0.134, 0.48)),
    (Limit::NeighbourRotationalSpeed,   metres_and_studs(0.134, 0.48)),
    (Limit::WakeLinearAcceleration,     metres_and_studs(0.85, 16.9)),
    (Limit::WakeRotationalAcceleration, metres_and_studs(0.85, 16.9)),
    (Limit::ImpactSpeed,                metres_and_studs(0.28, 1.0)),
];

/// A row for a limit that only Roblox has a figure of its own for.
const fn metres_and_studs(metres: f32, studs: f32) -> [Option<f32>; 5] {
    [Some(metres), Some(studs), Some(metres), Some(metres), Some(metres)]
}

impl Preset {
    pub(crate) fn limits(self) -> impl Iterator<Item = (Limit, f32)> {
        LIMITS.iter().filter_map(move |(limit, row)| Some((*limit, row[self as usize]?)))
    }
}
