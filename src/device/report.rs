//! The small readbacks: counts, events, faults and times.

use std::time::Duration;

use serde::Serialize;

use super::DeviceEvaluator;
use super::bits::{reason_at, state_of};
use super::buffers::Own;
use super::columns::Control;
use super::faults::{Fault, Problem, problems};
use super::table::{Column, Table};
use crate::gpu::{Copies, whole};
use crate::{BodyHandle, Counts, Event, Result, Totals};

/// The answer of [`DeviceEvaluator::report`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many bodies are in each state.
    pub counts: Counts,
    /// Sums over the evaluator's life.
    pub totals: Totals,
    /// A checksum of every change of state so far, which is the same on every device. It is not comparable
    /// with an [`Evaluator`](crate::Evaluator)'s.
    pub decision_hash: u64,
    /// How many bodies are awake in each world.
    pub awake_by_world: Vec<u32>,
    /// The faults since the last report.
    pub faults: Vec<Fault>,
    /// The same faults, each with where it is.
    pub problems: Vec<Problem>,
    /// The changes of state since the last report, each with its step, by step and then by body. A
    /// handle's [`index`](BodyHandle::index) is the host's.
    pub events: Vec<(u64, Event)>,
    /// How many more did not fit in the feed's [capacity](super::DeviceFeed::with_event_capacity).
    pub missed_events: usize,
}

/// What a [`DeviceEvaluator`] costs, whatever the device's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Footprint {
    /// In a step. None is indirect.
    pub dispatches: usize,
    /// The size of its own buffers.
    pub bytes: u64,
    /// How often it has sent something to the CPU, which is all that the CPU could wait for.
    pub readbacks: u64,
}

pub(super) fn counts(control: &Table) -> Counts {
    let [awake, checking, asleep] = Control::COUNTS.map(|count| control.word(count) as usize);
    Counts { pending: 0, awake, checking, asleep }
}

fn decode(control: &Table) -> Report {
    let total = |before: Control, since: Control| {
        let words = control.column(before);
        (u64::from(words[1]) << 32 | u64::from(words[0])) + u64::from(control.word(since))
    };
    let count = control.word(Control::event_count) as usize;
    let mut events: Vec<_> =
        control.column(Control::events).as_chunks().0.iter().take(count).collect();
    // The sort is stable, and a body's events are listed in the order of the passes that gave them.
    events.sort_by_key(|&&[step, body, _]| (step, body));
    let event = |&[step, body, what]: &[u32; 3]| {
        let [from, to] = [what & 0xff, what >> 8 & 0xff].map(state_of);
        let body = BodyHandle::from_bits(body.into());
        (u64::from(step), Event { body, from, to, reason: reason_at(what >> 16) })
    };
    let steps = control.word(Control::step).wrapping_sub(control.word(Control::is_open)).into();
    let problems = problems(control, control.word(Control::unreported));
    let mut faults: Vec<_> = problems.iter().map(|it| it.fault).collect();
    faults.dedup();
    Report {
        counts: counts(control),
        totals: Totals {
            steps,
            wakes: total(Control::total_wakes, Control::wakes),
            sleeps: total(Control::total_sleeps, Control::sleeps),
        },
        decision_hash: control.word(Control::hash).into(),
        awake_by_world: control.column(Control::world_awake)[..control.layout.worlds as usize]
            .to_vec(),
        faults,
        problems,
        missed_events: count - events.len(),
        events: events.into_iter().map(event).collect(),
    }
}

impl DeviceEvaluator {
    /// Reads the counts, and takes the faults and events since the last report. Its cost does not depend
    /// on the number of bodies.
    ///
    /// # Errors
    /// If the device is lost or out of memory.
    pub fn report(&mut self) -> impl Future<Output = Result<Report>> + use<> {
        let (layout, control) = (self.layout, self.kernels.buffer(Own::Control).clone());
        let copied = self.read_back(|gpu, _, encoder| {
            let end = 4 * Control::events.range(&layout).end as u64;
            let copies = Copies::encode(gpu, encoder, [(&control, 0..end)]);
            for taken in [Control::unreported, Control::event_count] {
                encoder.clear_buffer(&control, 4 * taken.range(&layout).start as u64, Some(4));
            }
            copies
        });
        async move { Ok(decode(&Table { layout, words: copied.await?.concat() })) }
    }

    /// The name and time of each dispatch of the last step, from the device's timestamps. There are none
    /// without [`Gpu::with_kernel_timing`](crate::gpu::Gpu::with_kernel_timing), or before the first step.
    /// The names may change with a release.
    ///
    /// # Errors
    /// If the device is lost or out of memory.
    pub fn pass_times(
        &mut self,
    ) -> impl Future<Output = Result<Vec<(&'static str, Duration)>>> + use<> {
        let (names, period): (Vec<_>, _) = (
            self.kernels.dispatches().collect(),
            f64::from(self.gpu.queue().get_timestamp_period()),
        );
        let queries = self.kernels.timestamps.clone().filter(|_| self.has_begun);
        let copied = self.read_back(|gpu, _, encoder| {
            let resolved = queries.map(|queries| {
                let buffer = gpu.device().create_buffer(&wgpu::BufferDescriptor {
                    label: Some("islesleep timestamps"),
                    size: 16 * names.len() as u64,
                    usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                    mapped_at_creation: false,
                });
                encoder.resolve_query_set(&queries, 0..2 * names.len() as u32, &buffer, 0);
                buffer
            });
            Copies::encode(gpu, encoder, resolved.iter().map(whole))
        });
        async move {
            let time = |&words: &[u32; 4]| {
                let [start, end]: [u64; 2] = bytemuck::cast(words);
                Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64)
            };
            Ok(names
                .into_iter()
                .zip(copied.await?.concat().as_chunks().0.iter().map(time))
                .collect())
        }
    }

    /// Its dispatches, bytes and readbacks.
    pub fn footprint(&self) -> Footprint {
        let own = self.kernels.buffers.iter().filter(|it| !it.name.starts_with("host_"));
        let bytes = own.map(|it| it.buffer.size()).sum();
        Footprint {
            dispatches: self.kernels.dispatches().count(),
            bytes,
            readbacks: self.readbacks,
        }
    }
}
