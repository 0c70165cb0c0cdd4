//! Records a run of unknown length within a fixed size.
//!
//! Every step is a frame until the frames outgrow the budget. Then every other one is folded into
//! the next, and from there on half as many are taken. The first and the last step always stay.
//!
//! A *surge* is a step in which the awake bodies double, or the first of a quiet world wakes. It has a
//! frame too, so that a brief wake can be seen, until surges make up most of the frames.

use serde::Serialize;

use super::changes::{Changes, Packed};
use super::chart::{Chart, Sample};
use super::shown_bodies::{LONGEST_NAME, ShownBodies};
use super::subject::{self, Subject};
use super::wakes::Wakes;
use super::words::shortened;
use crate::output::grouped;

/// Bytes of frames in one page. With the viewer (1 MB) and the charts it stays under 20 MB.
const PAGE_BUDGET: usize = 17_000_000;
const MOST_FRAMES: usize = 2048;

#[derive(Serialize)]
struct Frame {
    sample: Sample,
    /// Simulated seconds.
    time: f64,
    is_surge: bool,
    changes: Packed,
}

/// Something about one body at one step, which the page lists and links to.
#[derive(Serialize)]
pub struct Finding {
    pub key: String,
    pub name: String,
    pub text: String,
    pub step: u64,
}

/// A recorded run, as `viewer/src/frame_log.js` reads it.
#[derive(Serialize)]
pub struct FrameLog {
    label: String,
    /// How the run was set up.
    caption: String,
    /// What came of it: a label and a value each.
    figures: Vec<(&'static str, String)>,
    /// What those mean that a label cannot say.
    terms: Vec<&'static str>,
    /// The bodies that moved while they were held asleep.
    strays: Vec<Finding>,
    /// How many more did, and are not listed.
    more_strays: usize,
    /// How many bodies were left out, when some last were.
    left_out: usize,
    /// What was left out to keep the page small.
    thinning: Option<String>,
    up: [f32; 3],
    frames: Vec<Frame>,
    chart: Vec<Sample>,
}

impl FrameLog {
    pub fn with_caption(self, caption: String) -> Self {
        Self { caption, ..self }
    }

    /// Adds to the figures above the picture.
    pub fn with_figures(mut self, more: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        self.figures.extend(more);
        self
    }

    pub fn with_term(mut self, definition: &'static str) -> Self {
        self.terms.push(definition);
        self
    }

    /// Lists some of so many.
    pub fn with_strays(self, strays: Vec<Finding>, all: usize) -> Self {
        let more_strays = all - strays.len();
        let cut = |stray: Finding| Finding { name: shortened(stray.name, LONGEST_NAME), ..stray };
        Self { strays: strays.into_iter().map(cut).collect(), more_strays, ..self }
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
    /// Of each stretch of this many steps, only the first surge is kept.
    surge_stride: u64,
    last_surge: Option<u64>,
    wakes: Wakes,
    /// After the last step.
    awake: usize,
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
            surge_stride: 1,
            last_surge: None,
            wakes: Wakes::default(),
            awake: 0,
            steps: 0,
            time: 0.0,
        }
    }

    /// Call this after every step.
    pub fn after_step(&mut self, subject: &impl Subject, dt: f32) -> anyhow::Result<()> {
        self.steps += 1;
        self.time += f64::from(dt);
        let (sample, events) = (Sample::of(subject, self.steps), subject.events()?);
        self.chart.push(sample);
        self.wakes.add(self.steps, &events);
        let before = std::mem::replace(&mut self.awake, sample.census.awake);
        let is_surge =
            self.steps > 1 && self.awake >= (2 * before).max(1) && self.admit_surge(self.steps);
        if is_surge || self.is_due(self.steps) {
            self.wakes.retain(|body| subject.key(body).is_some());
            let changes = self.shown_bodies.changes(subject, &self.wakes)?;
            self.keep(sample, is_surge, &changes)?;
        }
        Ok(())
    }

    /// Ends on the subject as it stands, with any edits since the last step.
    pub fn finish(mut self, subject: &impl Subject) -> anyhow::Result<FrameLog> {
        let last = Sample::of(subject, self.steps);
        let same_step = self.frames.pop_if(|frame| frame.sample.step == last.step);
        let is_surge = same_step.as_ref().is_some_and(|frame| frame.is_surge);
        let mut changes = same_step.map(|f| f.changes.unpack()).transpose()?.unwrap_or_default();
        changes.extend(self.shown_bodies.changes(subject, &self.wakes)?);
        self.keep(last, is_surge, &changes)?;
        Ok(FrameLog {
            thinning: self.thinning(),
            label: self.label,
            caption: String::new(),
            figures: Vec::new(),
            terms: Vec::new(),
            strays: Vec::new(),
            more_strays: 0,
            left_out: self.shown_bodies.shortfall().map_or(0, |(shown, all)| all - shown),
            up: subject::up(subject),
            frames: self.frames,
            chart: self.chart.finish(last),
        })
    }

    fn is_due(&self, step: u64) -> bool {
        step <= 1 || step.is_multiple_of(self.stride)
    }

    fn admit_surge(&mut self, step: u64) -> bool {
        let stretch = |step| step / self.surge_stride;
        self.last_surge.replace(step).is_none_or(|last| stretch(last) != stretch(step))
    }

    fn keep(&mut self, sample: Sample, is_surge: bool, changes: &Changes) -> anyhow::Result<()> {
        self.frames.push(Frame { sample, time: self.time, is_surge, changes: changes.pack()? });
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
        let inner = &self.frames[1..self.frames.len() - 1];
        match 2 * inner.iter().filter(|frame| frame.is_surge).count() > inner.len() {
            true if self.surge_stride <= self.steps => self.surge_stride *= 2,
            // One is left, and even that is too much.
            true => self.frames.iter_mut().for_each(|frame| frame.is_surge = false),
            false => self.stride *= 2,
        }
        self.last_surge = None;
        let mut dropped: Option<Changes> = None;
        for mut frame in std::mem::take(&mut self.frames) {
            let step = frame.sample.step;
            frame.is_surge = frame.is_surge && self.admit_surge(step);
            // The newest frame stays even when it is not due: later changes are measured from it.
            let stays = frame.is_surge || self.is_due(step) || step == self.steps;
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
            format!("Thinned to keep the page light: the picture shows {}.", shown.join(", and "))
        })
    }
}
