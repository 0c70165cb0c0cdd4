//! Ranks the bodies with which most wakes have started.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::sleep::Sleep;
use crate::{BodyHandle, Reason};

/// A body with which repeated wakes start.
///
/// A wake by a body that is awake from a wake of its own has the same first cause as that one. Any other
/// starts with the other body in it or, if it has none, with the body that wakes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FirstCause {
    /// The body. It may never have slept itself, and may be static or kinematic.
    pub body: BodyHandle,
    /// The reason for the latest wake that started with it.
    pub reason: Reason,
    /// How many other bodies were last woken on its account.
    pub bystanders: usize,
    /// How many wakes it has been the first cause of, its own among them.
    pub wakes: u64,
}

/// The `most` worst of those that have caused at least `least` wakes.
pub(super) fn first_causes(sleep: &Sleep, least: u32, most: usize) -> Vec<FirstCause> {
    let (bodies, ledger) = (&sleep.world().bodies, sleep.ledger());
    let mut slots: Vec<_> =
        bodies.slots.used().filter(|&slot| ledger.history(slot).caused >= least).collect();
    slots.sort_by_key(|&slot| Reverse(ledger.history(slot).caused));
    slots.truncate(most);

    let mut bystanders: FxHashMap<_, _> = slots.iter().map(|&it| (bodies.handle(it), 0)).collect();
    for slot in bodies.slots.used() {
        let first = ledger.history(slot).first_cause;
        if let Some(count) = bystanders.get_mut(&first).filter(|_| first.index != slot) {
            *count += 1;
        }
    }
    let cause = |slot| {
        let (body, history) = (bodies.handle(slot), ledger.history(slot));
        let (reason, wakes) = (history.caused_by, history.caused.into());
        FirstCause { body, reason, bystanders: bystanders[&body], wakes }
    };
    slots.into_iter().map(cause).collect()
}
