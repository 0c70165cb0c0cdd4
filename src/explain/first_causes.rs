//! Traces repeated wakes back to where they start.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::sleep::{History, Sleep};
use crate::{BodyHandle, Reason};

/// A body with which repeated wakes start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FirstCause {
    /// The body. It may never have slept itself, and may be static or kinematic.
    pub body: BodyHandle,
    /// The reason for the first wake on the way from it.
    pub reason: Reason,
    /// How many other bodies that flap were last woken on its account.
    pub bystanders: usize,
    /// How often they have woken in all, with the body itself if it flaps.
    pub wakes: u64,
}

/// The worst causes of these bodies' wakes. Only each body's last wake is known, so it stands for
/// all of them.
pub(super) fn first_causes(sleep: &Sleep, flappers: &[u32], most: usize) -> Vec<FirstCause> {
    let (bodies, mut roots) = (&sleep.world().bodies, FxHashMap::default());
    let mut causes: BTreeMap<u32, FirstCause> = BTreeMap::new();
    for &slot in flappers {
        let (root, reason) = trace(sleep, slot, &mut roots);
        let new = FirstCause { body: bodies.handle(root), reason, bystanders: 0, wakes: 0 };
        let cause = causes.entry(root).or_insert(new);
        cause.bystanders += usize::from(root != slot);
        cause.wakes += u64::from(sleep.ledger().history(slot).wakes);
    }
    let mut causes: Vec<FirstCause> = causes.into_values().collect();
    causes.sort_by_key(|cause| Reverse(cause.wakes));
    causes.truncate(most);
    causes
}

/// Follows who woke whom from a body that has woken. Each body that it passes is noted in `roots`: as
/// its own cause at first, which ends a circle.
fn trace(sleep: &Sleep, mut slot: u32, roots: &mut FxHashMap<u32, (u32, Reason)>) -> (u32, Reason) {
    let mut passed = Vec::new();
    let root = loop {
        if let Some(&root) = roots.get(&slot) {
            break root;
        }
        let History { by, reason, .. } = sleep.ledger().history(slot);
        roots.insert(slot, (slot, reason));
        passed.push(slot);
        if !sleep.world().bodies.slots.holds(by.index, by.generation) {
            break (slot, reason);
        } else if sleep.ledger().history(by.index).wakes == 0 {
            break (by.index, reason);
        }
        slot = by.index;
    };
    roots.extend(passed.into_iter().map(|slot| (slot, root)));
    root
}
