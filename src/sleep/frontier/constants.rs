//! The constants of these rules, as the device evaluator's shaders get them.

use super::{leaning, newcomers, pushes, region, rounds};
use crate::equilibrium::describe;

pub(crate) const CONSTANTS: [(&str, u32); 25] = [
    ("LEANING", leaning::LEANING),
    ("BENEATH", leaning::BENEATH),
    ("SMALL", pushes::SMALL as u32),
    ("SLENDER", pushes::SLENDER as u32),
    ("STACKED", pushes::STACKED as u32),
    ("STRAIGHT", pushes::STRAIGHT),
    ("MOST_SLENDER_LINKS", pushes::MOST_LINKS as u32),
    ("PUSH_RINGS", pushes::PUSH_RINGS),
    ("HEADROOM", pushes::HEADROOM.to_bits()),
    ("LEAST_FRICTION", pushes::LEAST_FRICTION.to_bits()),
    ("MOST_RINGS", region::MOST_RINGS),
    ("MOST_JOLTED", region::MOST_JOLTED as u32),
    ("JOLTS_TO_A_MEMBER", region::JOLTS_TO_A_MEMBER as u32),
    ("MOST_PUSHED", region::MOST_PUSHED as u32),
    ("ENOUGH", region::ENOUGH),
    ("MEMORY", rounds::MEMORY as u32),
    ("MOST_RELAPSES", rounds::MOST_RELAPSES as u32),
    ("REACH", rounds::REACH as u32),
    ("MEMBERS_TO_A_NEWCOMER", newcomers::MEMBERS_TO_A_NEWCOMER as u32),
    ("FEWEST_NEWCOMERS", newcomers::FEWEST_NEWCOMERS as u32),
    ("FINEST_SPLIT", describe::FINEST_SPLIT),
    ("THINNEST", describe::THINNEST.to_bits()),
    ("LARGEST_LIMIT", describe::LARGEST_LIMIT),
    ("TICKS_PER_LINK", describe::TICKS_PER_LINK),
    ("MOST_TIMED_LINKS", describe::MOST_LINKS as u32),
];

/// The most bodies that one search holds.
pub(crate) const LARGEST_SEARCH: u32 = region::MOST_JOLTED as u32;
