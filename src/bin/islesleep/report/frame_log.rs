//! Records a run of unknown length within a fixed size.
//!
//! Every step is a frame until the frames outgrow the budget. Then every other one is folded into
//! the next, and from there on half as many are taken. The first and the last step always stay.

use serde::Serialize;

use super::changes::{Changes, Packed};
use super::chart::{Chart, Sample};
use super::shown_bodies::ShownBodies;
use super::subject::{self, Subject};
use crate::output::grouped;

/// Bytes of frames in one page. With the viewer (1 MB) and the charts it stays under 20 MB.
const PAGE_BUDGET: usize = 17_000_000;
const MOST_FRAMES: usize = 2048;

#[derive(Serialize)]
struct Frame {
    sample: Sample,
    /// Simulated seconds.
    time: f64,
    changes: Packed,
}

/// A recorded run, as `viewer/src/frame_log.js` reads it.
#[derive(Serialize)]
pub struct FrameLog {
    label: String,
    facts: Vec<String>,
    /// What was left out to keep the page small.
    thinning: Option<String>,
    up: [f32; 3],
    frames: Vec<Frame>,
    chart: Vec<Sample>,
}

impl FrameLog {
    /// Short phrases about the run, shown above its picture.
    pub fn with_facts(self, facts: Vec<String>) -> Self {
        Self { facts, ..self }
    }

    /// Puts one more fact before the others.
    pub fn led_by(mut self, fact: String) -> Self {
        self.facts.insert(0, fact);
        self
    }
}

pub struct Recording {
    label: String,
    budget: usize,
    shown_bodies: ShownBodies,
    chart: Chart,
    frames: Vec<Frame>,
    /// Steps from one frame to the next: a power of two.
    stride: u64,
    steps: u64,
    time: f64,
}

impl Recording {
    pub fn new(label: &str) -> Self {
        Self::one_of(1, label)
    }

    /// A recording that shares its page with others: `runs` in all.
    pub fn one_of(runs: usize, label: &str) -> Self {
        Self {
            label: label.to_owned(),
            budget: PAGE_BUDGET / runs,
            shown_bodies: ShownBodies::default(),
            chart: Chart::default(),
            frames: Vec::new(),
            stride: 1,
            steps: 0,
            time: 0.0,
        }
    }

    /// Call this after every step.
    pub fn after_step(&mut self, subject: &impl Subject, dt: f32) -> anyhow::Result<()> {
        self.steps += 1;
        self.time += f64::from(dt);
        self.chart.push(self.sample(subject));
        if self.is_due(self.steps) {
            let changes = self.shown_bodies.changes(subject)?;
            self.keep(self.sample(subject), &changes)?;
        }
        Ok(())
    }

    /// Ends on the subject as it stands, with any edits since the last step.
    pub fn finish(mut self, subject: &impl Subject) -> anyhow::Result<FrameLog> {
        let last = self.sample(subject);
        let same_step = self.frames.pop_if(|frame| frame.sample.step == last.step);
        let mut changes = same_step.map(|f| f.changes.unpack()).transpose()?.unwrap_or_default();
        changes.extend(self.shown_bodies.changes(subject)?);
        self.keep(last, &changes)?;
        Ok(FrameLog {
            thinning: self.thinning(),
            label: self.label,
            facts: Vec::new(),
            up: subject::up(subject),
            frames: self.frames,
            chart: self.chart.finish(last),
        })
    }

    fn sample(&self, subject: &impl Subject) -> Sample {
        Sample { step: self.steps, census: subject.census() }
    }

    fn is_due(&self, step: u64) -> bool {
        step <= 1 || step.is_multiple_of(self.stride)
    }

    fn keep(&mut self, sample: Sample, changes: &Changes) -> anyhow::Result<()> {
        self.frames.push(Frame { sample, time: self.time, changes: changes.pack()? });
        // The limits on shown bodies keep the first and the last frame within the budget by
        // themselves.
        while self.frames.len() > 2 && self.is_too_large() {
            self.halve()?;
        }
        Ok(())
    }

    fn is_too_large(&self) -> bool {
        let weight: usize = self.frames.iter().map(|frame| frame.changes.weight()).sum();
        weight > self.budget || self.frames.len() > MOST_FRAMES
    }

    fn halve(&mut self) -> anyhow::Result<()> {
        self.stride *= 2;
        let mut dropped: Option<Changes> = None;
        for mut frame in std::mem::take(&mut self.frames) {
            let step = frame.sample.step;
            // The newest frame stays even when it is not due: later changes are measured from it.
            let stays = self.is_due(step) || step == self.steps;
            if !stays || dropped.is_some() {
                dropped.get_or_insert_default().extend(frame.changes.unpack()?);
            }
            if stays {
                if let Some(changes) = dropped.take() {
                    frame.changes = changes.pack()?;
                }
                self.frames.push(frame);
            }
        }
        Ok(())
    }

    fn thinning(&self) -> Option<String> {
        let steps = (self.stride > 1).then(|| format!("one step in {}", grouped(self.stride)));
        let bodies = self
            .shown_bodies
            .shortfall()
            .map(|(shown, all)| format!("{} of {} bodies", grouped(shown), grouped(all)));
        let shown: Vec<_> = steps.into_iter().chain(bodies).collect();
        (!shown.is_empty()).then(|| {
            format!("Thinned to stay under 20 MB: the picture shows {}.", shown.join(", and "))
        })
    }
}
