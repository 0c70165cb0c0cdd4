//! The count of bodies in each state over time, in bounded memory.

use serde::Serialize;

use super::{Census, Subject};

/// More than a wide screen has pixels to draw. Even, so that samples pair up.
const MOST_SAMPLES: usize = 2048;

#[derive(Clone, Copy, Serialize)]
pub struct Sample {
    pub step: u64,
    /// Its checking and asleep bodies are those that are really skipped.
    #[serde(flatten)]
    pub census: Census,
    pub unfrozen: usize,
}

impl Sample {
    pub fn of(subject: &impl Subject, step: u64) -> Self {
        let (mut census, [checking, asleep]) = (subject.census(), subject.unfrozen());
        census.checking -= checking;
        census.asleep -= asleep;
        Self { step, census, unfrozen: checking + asleep }
    }
}

/// Keeps the busiest step of each stretch of steps, so that a brief wake is never thinned away.
#[derive(Default)]
pub struct Chart {
    samples: Vec<Sample>,
    /// A stretch is two to this power steps long.
    halvings: u32,
    seen: u64,
}

impl Chart {
    pub fn push(&mut self, sample: Sample) {
        if self.seen >> self.halvings == MOST_SAMPLES as u64 {
            self.samples = self.samples.chunks(2).map(|pair| busier(pair[0], pair[1])).collect();
            self.halvings += 1;
        }
        match self.samples.get_mut((self.seen >> self.halvings) as usize) {
            Some(kept) => *kept = busier(*kept, sample),
            None => self.samples.push(sample),
        }
        self.seen += 1;
    }

    pub fn finish(mut self, last: Sample) -> Vec<Sample> {
        if self.samples.last().is_none_or(|kept| kept.step < last.step) {
            self.samples.push(last);
        }
        self.samples
    }
}

fn busier(earlier: Sample, later: Sample) -> Sample {
    if later.census.awake > earlier.census.awake { later } else { earlier }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wake_of_one_step_survives_thinning() {
        let sample = |step| {
            let awake = usize::from(step == 54_321);
            let census = Census { awake, asleep: 1 - awake, ..Census::default() };
            Sample { step, census, unfrozen: 0 }
        };
        let mut chart = Chart::default();
        (1..=100_000).for_each(|step| chart.push(sample(step)));
        let kept = chart.finish(sample(100_000));
        assert!(kept.len() <= MOST_SAMPLES + 1);
        assert!(kept.iter().any(|sample| sample.step == 54_321));
        assert_eq!((kept[0].step, kept[kept.len() - 1].step), (1, 100_000));
    }
}
