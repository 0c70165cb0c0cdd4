//! What the device can find wrong with its input, and where.

use std::fmt;

use serde::Serialize;

use super::bits;
use super::columns::Control;
use super::table::Table;

/// Something that the device found wrong. It displays its remedy.
///
/// A bad property, load or motion keeps its own bodies awake. After any other, everything wakes in the next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// A pair does not name two bodies.
    BadIndex,
    /// There are more pairs than the feed's capacity.
    TooManyLinks,
    /// A word of flags has an unknown bit.
    BadFlag,
    /// A body's world is out of range.
    BadWorld,
    /// A body's radius, mass, profile or other property is out of range.
    BadProperty,
    /// A step was begun before the last had ended.
    UnfinishedStep,
    /// A search reached its bound.
    Exhausted,
    /// A value of a contact's or a joint's load is out of range.
    BadLoad,
    /// A body's motion is not finite, or its rotation not a unit quaternion.
    BadMotion,
    /// The forces are as small as impulses would be.
    Impulses,
}

impl Fault {
    const BITS: [(Self, u32); bits::FAULT_KINDS as usize] = [
        (Self::BadIndex, bits::BAD_INDEX),
        (Self::TooManyLinks, bits::TOO_MANY_LINKS),
        (Self::BadFlag, bits::BAD_FLAG),
        (Self::BadWorld, bits::BAD_WORLD),
        (Self::BadProperty, bits::BAD_PROPERTY),
        (Self::UnfinishedStep, bits::UNFINISHED_STEP),
        (Self::Exhausted, bits::EXHAUSTED),
        (Self::BadLoad, bits::BAD_LOAD),
        (Self::BadMotion, bits::BAD_MOTION),
        (Self::Impulses, bits::IMPULSES),
    ];
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BadIndex => "a pair names one body twice, or an index that is no body's; add each body by its flags before you list it, static ones too",
            Self::TooManyLinks => "there are more pairs than the feed's capacity, with those of sleepers; give Pairs::new room for all of them at once, or raise it with set_feed",
            Self::BadFlag => "a word of the flags buffer has an unknown bit; write only those of device::flags",
            Self::BadWorld => "a body's world has no word in the buffer of resets; enlarge that, or use u32::MAX for a body of no world",
            Self::BadProperty => "a body stays awake for a radius above the feed's range, a mass outside 1e-12 to 1e12, an unknown profile, or an inertia, gravity scale or applied force that is not finite; correct it, and set the body's WAKE flag",
            Self::UnfinishedStep => "a step was begun before the last had ended; submit all three phases of each step",
            Self::Exhausted => "a search reached the bound that this driver puts on loops; everything wakes and the world goes on. On lavapipe, tens of thousands of links on one body cause it; otherwise please report it",
            Self::BadLoad => "a force, torque, point or axis is not finite, a free axis is zero, or a friction or a strength is negative; its bodies stay awake until you correct that, or leave the place empty with Pairs::EMPTY",
            Self::BadMotion => "a body's motion is not finite, or its rotation is not a unit quaternion; it stays awake until you correct that",
            Self::Impulses => "the links of resting bodies hold up only their weight times the length of a step, as impulses would; divide impulses by the length of their step or substep. If bodies really weigh so little, give their gravity scales",
        })
    }
}

impl std::error::Error for Fault {}

/// An index of the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Culprit {
    /// Of a body.
    Body(u32),
    /// In the list of contacts.
    Contact(u32),
    /// In the list of joints.
    Joint(u32),
}

/// A fault, and where it is. It displays as "contact 17: ...", with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// What is wrong.
    pub fault: Fault,
    /// The lowest index of its list that has the fault, unless that is of the whole step.
    pub culprit: Option<Culprit>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.culprit {
            Some(Culprit::Body(index)) => write!(f, "body {index}: ")?,
            Some(Culprit::Contact(index)) => write!(f, "contact {index}: ")?,
            Some(Culprit::Joint(index)) => write!(f, "joint {index}: ")?,
            None => {}
        }
        self.fault.fmt(f)
    }
}

impl std::error::Error for Problem {}

/// Those of the faults that have these bits.
pub(super) fn problems(control: &Table, faults: u32) -> Vec<Problem> {
    let mut all = Vec::new();
    for (fault, bit) in Fault::BITS.into_iter().filter(|&(_, bit)| bits::has(faults, bit)) {
        let is_of_links = matches!(fault, Fault::BadIndex | Fault::TooManyLinks | Fault::BadLoad);
        let lists = [if is_of_links { Culprit::Contact } else { Culprit::Body }, Culprit::Joint];
        let inverted = control.column(Control::culprits).as_chunks::<2>().0[bit.ilog2() as usize];
        let culprits = lists.into_iter().zip(inverted).filter(|&(_, word)| word != 0);
        all.extend(culprits.map(|(list, word)| Problem { fault, culprit: Some(list(!word)) }));
        all.extend((inverted == [0; 2]).then_some(Problem { fault, culprit: None }));
    }
    all
}
