//! What can go wrong.

use crate::{BodyHandle, LinkHandle, ProfileHandle};

/// A refused call. Unless a variant says otherwise, the evaluator is as it was before the call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The body was removed, or belongs to another evaluator.
    #[error(
        "body {0} was removed or belongs to another evaluator; use a handle from this evaluator's add_body"
    )]
    StaleBody(BodyHandle),
    /// The link was removed, or belongs to another evaluator.
    #[error(
        "link {0} was removed, perhaps with one of its bodies, or belongs to another evaluator; use a handle from this evaluator's add_link"
    )]
    StaleLink(LinkHandle),
    /// The profile was removed, or belongs to another evaluator.
    #[error(
        "profile {0} was removed or belongs to another evaluator; use a handle from this evaluator's add_profile"
    )]
    StaleProfile(ProfileHandle),
    /// A number is out of its range.
    #[error("{what} is {value}; it must be {need}")]
    #[non_exhaustive]
    InvalidValue { what: &'static str, value: String, need: &'static str },
    /// A name is not one of an enum's.
    #[error("unknown {what} {name:?}; use one of {known}")]
    #[non_exhaustive]
    UnknownName { what: &'static str, name: String, known: String },
    /// Both ends of a link are one body.
    #[error("body {0} cannot be linked to itself; name two different bodies")]
    SelfLink(BodyHandle),
    /// An edit names other bodies than the link has.
    #[error("the ends of link {0} cannot change; remove it and add a new link")]
    LinkEnds(LinkHandle),
    /// A slice does not match the active set.
    #[error(
        "{what} has {got} entries for {expected} active bodies; give one for each body of active(), in its order"
    )]
    #[non_exhaustive]
    WrongLength { what: &'static str, expected: usize, got: usize },
    /// A call came in the wrong phase of the step.
    #[error("{call} was called out of order; {remedy}")]
    #[non_exhaustive]
    OutOfOrder { call: &'static str, remedy: &'static str },
    /// A stated limit was reached.
    #[error("an evaluator holds at most {limit} {what}; split the world over several evaluators")]
    #[non_exhaustive]
    TooMany { what: &'static str, limit: usize },
    /// The call does not apply to this back end or feed.
    #[error("{what}; {remedy}")]
    #[non_exhaustive]
    Unsupported { what: &'static str, remedy: &'static str },
    /// The bytes are not a snapshot that this release can restore.
    #[error("cannot restore the snapshot: {0}")]
    Snapshot(String),
    /// A verified back end and the reference disagree. The step stops where they did.
    #[error(
        "step {step}: the back end and the reference disagree on {test} for body {body}: {detail}; please report this with the adapter's name"
    )]
    #[non_exhaustive]
    Diverged { step: u64, body: BodyHandle, test: &'static str, detail: String },
    /// [`Evaluator::validate`](crate::Evaluator::validate) found a fault in this library.
    #[error("broken invariant: {0}; please report this with a trace")]
    Invariant(String),
    /// The GPU failed.
    #[error(transparent)]
    Gpu(#[from] GpuError),
}

/// A fault of the GPU. The world is intact: go on with
/// [`Evaluator::set_backend`](crate::Evaluator::set_backend), then repeat the call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum GpuError {
    /// No adapter could be opened.
    #[error(
        "no usable GPU adapter: {0}; install a Vulkan, Metal or DirectX 12 driver, or use the cpu back end"
    )]
    NoAdapter(String),
    /// The device cannot hold the work.
    #[error(
        "the device's {limit} is {have}, and {need} is needed; request higher limits, or give it less to hold"
    )]
    #[non_exhaustive]
    LimitTooLow { limit: &'static str, have: u64, need: u64 },
    /// An allocation failed.
    #[error("the GPU is out of memory; free some, or move to the cpu back end with set_backend")]
    OutOfMemory,
    /// The device did not answer in time.
    #[error(
        "the GPU did not answer within {0:?}; go on with set_backend, on the CPU or with a longer timeout"
    )]
    Timeout(std::time::Duration),
    /// The device was lost or destroyed, or refused our commands.
    #[error(
        "the GPU or its timers are lost ({0}); go on with set_backend, on the CPU or a working device"
    )]
    Lost(String),
    /// A buffer of the host cannot be used as described.
    #[error("the host's {what} buffer {problem}")]
    #[non_exhaustive]
    HostBuffer { what: &'static str, problem: String },
}

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where a back end left the reference.
pub(crate) struct Difference {
    pub slot: u32,
    pub test: &'static str,
    pub detail: String,
}

impl Difference {
    pub fn to_error(&self, body: BodyHandle, step: u64) -> Error {
        Error::Diverged { step, body, test: self.test, detail: self.detail.clone() }
    }
}
