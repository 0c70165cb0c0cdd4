//! Keeps the sleepers' parts of arrays as they were when last simulated, and puts them back.

use std::cell::Cell;
use std::ops::Range;

use pyo3::prelude::*;

use super::live::{Live, Span, own, write};

/// MuJoCo sums in another order while sleep is off.
const ROUNDING: f64 = 1e-9;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Kept {
    live: Live<f64>,
    /// In order, each part and its *owner*. That is a tree, or something that depends on several.
    parts: Vec<(Span, usize)>,
    #[pyo3(default, from_py_with = own)]
    pub values: Vec<f64>,
    /// The parts whose owners sleep, with neighbours joined.
    #[pyo3(default, from_py_with = own)]
    runs: Vec<Range<usize>>,
}

impl Kept {
    /// Takes the values of the owners that have just fallen asleep.
    fn keep(&mut self, py: Python, has_slept: impl Fn(usize) -> bool) {
        let cells = self.live.cells(py);
        self.values.resize(cells.len(), 0.0);
        for (part, _) in self.parts.iter().filter(|&&(_, owner)| has_slept(owner)) {
            let now = cells[part.range()].iter().map(Cell::get);
            self.values[part.range()].iter_mut().zip(now).for_each(|(kept, now)| *kept = now);
        }
    }

    fn follow_sleepers(&mut self, is_asleep: &[bool]) {
        self.runs.clear();
        for (part, _) in
            self.parts.iter().filter(|&&(_, owner)| is_asleep.get(owner) == Some(&true))
        {
            match self.runs.last_mut() {
                Some(run) if run.end == part.0 => run.end += part.1,
                _ => self.runs.push(part.range()),
            }
        }
    }

    /// Whether the kept parts are as they were, but for rounding or, if that is allowed, for being cleared.
    fn is_intact(&self, py: Python, may_be_cleared: bool) -> bool {
        let cells = self.live.cells(py);
        self.runs.iter().all(|run| {
            let pairs = || cells[run.clone()].iter().map(Cell::get).zip(&self.values[run.clone()]);
            let is_near = |(now, kept): (f64, &f64)| {
                (now - kept).abs() <= ROUNDING * kept.abs().max(1.0) || may_be_cleared && now == 0.0
            };
            // The first pass is vectorized.
            pairs().fold(0, |bits, (now, kept)| bits | (now.to_bits() ^ kept.to_bits())) == 0
                || pairs().all(is_near)
        })
    }

    pub fn clear(&self, py: Python) {
        let cells = self.live.cells(py);
        self.runs.iter().flat_map(|run| &cells[run.clone()]).for_each(|cell| cell.set(0.0));
    }

    pub fn put_back(&self, py: Python) {
        let cells = self.live.cells(py);
        self.runs.iter().for_each(|run| write(&cells[run.clone()], &self.values[run.clone()]));
    }
}

/// All that is kept.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Keeper {
    /// What MuJoCo clears for sleepers, or what the user's calls may overwrite.
    pub outputs: Vec<Kept>,
    /// What only a step with sleep off changes.
    pub state: Vec<Kept>,
    /// What MuJoCo integrates, or takes for its next first guess, even for sleepers. It must be zero.
    pub rates: Vec<Kept>,
    /// Some of what MuJoCo leaves as it is for sleepers. It changes if the user has had MuJoCo work on another
    /// state, and then put the old one back. Velocities may also be cleared, as a sleeper's are zero.
    poses: Vec<Kept>,
    velocities: Vec<Kept>,
    /// For each owner after the trees and the shared sensors, the trees that must all sleep.
    joint_owners: Vec<Vec<usize>>,
    /// For each owner, whether it slept at the last call of `follow_sleepers`.
    #[pyo3(default, from_py_with = own)]
    pub asleep: Vec<bool>,
}

impl Keeper {
    pub fn arrays(&mut self) -> impl Iterator<Item = &mut Kept> {
        [&mut self.outputs, &mut self.state, &mut self.rates, &mut self.poses, &mut self.velocities]
            .into_iter()
            .flatten()
    }

    pub fn is_intact(&self, py: Python) -> bool {
        self.poses.iter().all(|kept| kept.is_intact(py, false))
            && self.velocities.iter().all(|kept| kept.is_intact(py, true))
    }

    pub fn restore(&mut self, asleep: Vec<bool>, values: Vec<Vec<f64>>) {
        for (kept, values) in self.arrays().zip(values) {
            kept.values = values;
            kept.follow_sleepers(&asleep);
        }
        self.asleep = asleep;
    }

    /// `asleep` has an item for each tree and each shared sensor. Call this as soon as one falls asleep.
    pub fn follow_sleepers(&mut self, py: Python, mut asleep: Vec<bool>) {
        for trees in &self.joint_owners {
            asleep.push(trees.iter().all(|&tree| asleep[tree]));
        }
        let before = std::mem::take(&mut self.asleep);
        for kept in self.arrays() {
            kept.keep(py, |owner| asleep[owner] && before.get(owner) != Some(&true));
            kept.follow_sleepers(&asleep);
        }
        self.asleep = asleep;
    }
}
