//! What each case builds, what it times, and what it is compared with.

use std::hint::black_box;

use anyhow::ensure;
use islesleep::{Body, Link};

use super::case::Case;
use super::measure::{Row, Runner, Sample, Setup, timed};
use super::peers::PEERS;
use super::rig::{DT, LONG_STEP, Rig};
use super::worlds::{self, Built, Churn, Graph};

/// The bytes that the `cpu` rest kernel touches for a resting body: motion, anchor, filter, swings, timer,
/// the id of its thresholds and the verdict.
const BYTES_TOUCHED: usize = 52 + 28 + 24 + 4 + 4 + 4 + 1;
/// The other engines take seconds for each step past this.
const LARGEST_PEER_WORLD: usize = 400_000;

impl Case {
    pub fn run(self, runner: &Runner, setup: &Setup, bodies: usize) -> anyhow::Result<Vec<Row>> {
        let row = |rig: &Rig, samples| Row::new(self, setup, bodies, &rig.sleep, samples);
        match self {
            Self::AllAwake | Self::MostlyAsleep => {
                let mut sleep = setup.evaluator()?;
                worlds::stacks(
                    &mut sleep,
                    bodies,
                    if self == Self::AllAwake { bodies } else { bodies.min(100) },
                )?;
                let mut rig = setup.rig(sleep, Vec::new())?;
                rig.step(LONG_STEP)?;
                let samples = runner.sample(|| Ok(Sample::of_step(rig.step(DT)?, &rig.sleep)))?;
                let row = row(&rig, samples);
                drop(rig);
                if self == Self::MostlyAsleep
                    || !setup.is_one_cpu_thread()
                    || bodies > LARGEST_PEER_WORLD
                {
                    return Ok(vec![row]);
                }
                let against = |(name, open): &(&'static str, super::peers::Opener)| {
                    let mut peer = open(bodies)?;
                    Ok(row.clone().against(name, &runner.sample(|| peer().map(Sample::of))?))
                };
                PEERS.iter().map(against).collect()
            }
            Self::Frontier => {
                let (rig, samples) = super::checking::sample(runner, setup, bodies)?;
                Ok(vec![row(&rig, samples)])
            }
            Self::RestKernel => {
                let mut sleep = setup.evaluator()?;
                (0..bodies).try_for_each(|_| {
                    sleep.add_body(&Body::dynamic().with_can_sleep(false)).map(drop)
                })?;
                let mut rig = setup.rig(sleep, Vec::new())?;
                let samples = runner.sample(|| Ok(Sample::of(rig.step(DT)?.end)))?;
                let (source, mut copy) =
                    (vec![1u8; bodies * BYTES_TOUCHED], vec![2u8; bodies * BYTES_TOUCHED]);
                let copies = runner.sample(|| {
                    Ok(Sample::of(timed(|| black_box(&mut copy).copy_from_slice(&source)).0))
                })?;
                Ok(vec![row(&rig, samples).against("copy", &copies)])
            }
            _ => {
                let (rig, samples, graph) = self.run_islands(runner, setup, bodies.max(4))?;
                let mut parents = Vec::new();
                let rebuilds = runner.sample(|| {
                    Ok(Sample::of(timed(|| black_box(graph.union_find(&mut parents))).0))
                })?;
                Ok(vec![row(&rig, samples).against("union-find", &rebuilds)])
            }
        }
    }

    /// Times the host's edits and the phase that follows them, but for `MassSleep`, where it is the
    /// phase that judges the pile and puts it to sleep.
    fn run_islands(
        self,
        runner: &Runner,
        setup: &Setup,
        bodies: usize,
    ) -> anyhow::Result<(Rig, Vec<Sample>, Graph)> {
        let graph = match self {
            Self::RingCut => Graph::ring(bodies),
            Self::HubRemoved => Graph::star(bodies),
            _ => Graph::pile(bodies),
        };
        let mut sleep = setup.evaluator()?;
        let may_sleep = matches!(self, Self::MassWake | Self::MassSleep);
        let mut built = graph.build(&mut sleep, &Body::dynamic().with_can_sleep(may_sleep))?;
        let mut rig = setup.rig(sleep, Vec::new())?;
        rig.step(LONG_STEP)?;
        let after_edits =
            |rig: &mut Rig,
             edit: &mut dyn FnMut(&mut islesleep::Evaluator) -> islesleep::Result<()>| {
                let (edits, outcome) = timed(|| edit(&mut rig.sleep));
                outcome?;
                anyhow::Ok(Sample::of(edits + rig.step(DT)?.begin))
            };

        let samples = match self {
            Self::Churn => {
                let mut churn = Churn::new(graph.clone(), built);
                runner.sample(|| {
                    churn.choose();
                    after_edits(&mut rig, &mut |sleep| churn.apply(sleep))
                })
            }
            Self::RingCut => runner.sample(|| {
                let cuts = [0, bodies / 2];
                let sample = after_edits(&mut rig, &mut |sleep| {
                    cuts.iter().try_for_each(|&link| sleep.remove_link(built.links[link], true))
                })?;
                ensure!(rig.sleep.island_count() == 2, "the ring was not cut in two");
                for link in cuts {
                    let [a, b] = graph.links[link].map(|end| built.bodies[end as usize]);
                    built.links[link] = rig.sleep.add_link(&Link::contact(a, b), true)?;
                }
                rig.step(DT)?;
                Ok(sample)
            }),
            Self::HubRemoved => runner.sample(|| {
                let sample =
                    after_edits(&mut rig, &mut |sleep| sleep.remove_body(built.bodies[0], true))?;
                ensure!(rig.sleep.island_count() == bodies - 1, "the star did not fall apart");
                restore_hub(&mut rig, &mut built)?;
                Ok(sample)
            }),
            _ => runner.sample(|| {
                let (edits, outcome) = timed(|| rig.sleep.wake_all());
                outcome?;
                let lap = rig.step(LONG_STEP)?;
                ensure!(rig.sleep.events().len() == 2 * bodies, "the pile did not wake and sleep");
                Ok(Sample::of(if self == Self::MassWake { edits + lap.begin } else { lap.end }))
            }),
        }?;
        if may_sleep {
            // The row then counts the bodies that the timed phase dealt with as awake.
            rig.sleep.wake_all()?;
            rig.step(DT)?;
        }
        Ok((rig, samples, graph))
    }
}

fn restore_hub(rig: &mut Rig, built: &mut Built) -> islesleep::Result<()> {
    built.bodies[0] = rig.sleep.add_body(&Body::dynamic().with_can_sleep(false))?;
    for &spoke in &built.bodies[1..] {
        rig.sleep.add_link(&Link::contact(built.bodies[0], spoke), true)?;
    }
    rig.step(DT).map(drop)
}
