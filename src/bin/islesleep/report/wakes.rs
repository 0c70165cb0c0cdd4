//! Remembers each body's last wake, and the wake with which that one's chain of causes began.

use islesleep::{BodyHandle, Event, Reason};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub struct Wake {
    pub step: u64,
    pub body: BodyHandle,
    pub reason: Reason,
    pub by: Option<BodyHandle>,
}

struct Record {
    last: Wake,
    /// Known once the step's other wakes are.
    first: Option<Wake>,
    /// A body that has slept since this wake does not pass it on.
    slept_at: Option<u64>,
    count: u16,
}

#[derive(Default)]
pub struct Wakes(FxHashMap<BodyHandle, Record>);

impl Wakes {
    pub fn add(&mut self, step: u64, events: &[(Event, Option<BodyHandle>)]) {
        for &(event, by) in events {
            let (body, reason) = (event.body(), event.reason());
            if event.woke() {
                let last = Wake { step, body, reason, by };
                let count = self.0.get(&body).map_or(1, |record| record.count.saturating_add(1));
                self.0.insert(body, Record { last, first: None, slept_at: None, count });
            } else if let Some(record) = self.0.get_mut(&body).filter(|_| event.slept()) {
                record.slept_at = Some(step);
            }
        }
        for (event, _) in events.iter().filter(|(event, _)| event.woke()) {
            self.trace(step, event.body());
        }
    }

    /// Follows who woke whom. Each body on the way is its own first cause for now, which ends a circle.
    fn trace(&mut self, step: u64, body: BodyHandle) {
        let (mut passed, mut next, mut first) = (Vec::new(), Some(body), None);
        while let Some(record) = next.and_then(|body| self.0.get_mut(&body)) {
            if record.slept_at.is_some_and(|slept| slept < step) {
                break;
            }
            next = record.last.by.filter(|_| record.first.is_none());
            passed.extend(record.first.is_none().then_some(record.last.body));
            first = Some(*record.first.get_or_insert(record.last));
        }
        for body in passed {
            self.0.entry(body).and_modify(|record| record.first = first);
        }
    }

    /// A body's last wake, and its first cause if that is another. It is `None` unless all of the body's
    /// `wakes` were seen: a device drops the events for which it has no room.
    pub fn of(&self, body: BodyHandle, wakes: u32) -> Option<(Wake, Option<Wake>)> {
        let record = self.0.get(&body).filter(|record| u32::from(record.count) == wakes)?;
        Some((record.last, record.first.filter(|&first| first != record.last)))
    }

    pub fn retain(&mut self, exists: impl Fn(BodyHandle) -> bool) {
        self.0.retain(|&body, _| exists(body));
    }
}
