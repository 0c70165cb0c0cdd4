//! The equilibrium kernel with no short cuts: every step and sweep sums every net again.

use crate::backend::Remembered;
use crate::equilibrium::body::{self, Frame, Outcome};
use crate::equilibrium::fixed::RANGE;
use crate::equilibrium::link::{Coupling, Effort};
use crate::equilibrium::watch::Sum;
use crate::equilibrium::{LoadRecord, SWEEPS, Six, TRIALS, Work, WorkBody};
use crate::handle::NONE;
use crate::world::World;

pub(super) fn watch(world: &World, work: &Work, memory: &mut Remembered) -> Vec<u8> {
    let judge = |body: &WorkBody| {
        let mut sum = Sum::new(world, body);
        world.links.active_of(body.slot).for_each(|end| sum.add(world, body, end.link()));
        sum.judge(body, &work.pace, memory.balance_state(body.slot))
    };
    work.watched.iter().map(judge).collect()
}

pub(super) fn relax(world: &World, work: &Work, memory: &mut Remembered) -> Vec<u8> {
    let (bodies, links) = (&work.bodies, &work.links);
    let frames: Vec<Frame> =
        bodies.iter().map(|body| Frame::new(body, &world.motion(body.slot))).collect();
    let mut balance_state: Vec<_> =
        bodies.iter().map(|body| body::recall(body, memory.balance_state(body.slot))).collect();
    let (couplings, opening): (Vec<Coupling>, Vec<Six>) = links
        .iter()
        .map(|link| {
            Coupling::new(
                link,
                &LoadRecord::of(world, link.slot),
                memory.taken(link.slot),
                bodies,
                &frames,
            )
        })
        .unzip();

    // Each body's links, as (link, side).
    let mut ends = vec![Vec::new(); bodies.len()];
    for (l, link) in links.iter().enumerate() {
        for (side, end) in link.ends.iter().enumerate().filter(|(_, end)| end.body != NONE) {
            ends[end.body as usize].push((l, side));
        }
    }
    let openers: Vec<Six> =
        (0..bodies.len()).map(|b| body::opening_net(&bodies[b], &balance_state[b])).collect();
    let is_overloaded = |b: usize| {
        let burden: i64 =
            ends[b].iter().map(|&(l, side)| i64::from(couplings[l].burden(side))).sum();
        burden >= RANGE.into()
    };
    // The net of body `b` when its `n`th link, which is link `l`, exerts `force(n, l)`. That of an
    // overloaded body would not fit, and starts from nothing.
    let net = |b: usize, force: &dyn Fn(usize, usize) -> Six| {
        let overloaded = is_overloaded(b);
        let only_changes = overloaded || !bodies[b].is(WorkBody::RELAXING);
        let mut net = if overloaded { [0; 6] } else { openers[b] };
        for (n, &(l, side)) in ends[b].iter().enumerate() {
            let now = couplings[l].push(&links[l], side, &force(n, l));
            for k in 0..6 {
                net[k] +=
                    if only_changes { now[k] - couplings[l].opening[side][k] } else { now[k] };
            }
        }
        net
    };

    let mut efforts: Vec<Effort> = opening.iter().map(|&force| Effort::at(force)).collect();
    for round in 0..SWEEPS {
        let felt: Vec<Six> = (0..bodies.len())
            .map(|b| body::felt(&bodies[b], &net(b, &|_, l| efforts[l].ahead)))
            .collect();
        for (l, link) in links.iter().enumerate() {
            let felt = link.ends.map(|end| felt.get(end.body as usize));
            couplings[l].sweep(link, felt, round, SWEEPS, &mut efforts[l]);
        }
    }
    for (l, link) in links.iter().enumerate() {
        *memory.taken(link.slot) = couplings[l].taken(link, &efforts[l].force);
    }

    let mut verdicts = Vec::new();
    for (b, body) in bodies.iter().enumerate() {
        let after = net(b, &|_, l| efforts[l].force);
        let mut trials: Vec<Effort> = ends[b].iter().map(|&(l, _)| efforts[l]).collect();
        let before = net(b, &|_, l| opening[l]);
        if body::is_stuck(body, &before, &after) {
            for round in 0..TRIALS {
                let felt = body::felt(body, &net(b, &|n, _| trials[n].ahead));
                for (&(l, side), trial) in ends[b].iter().zip(&mut trials) {
                    let felt = [0, 1].map(|end| (end == side).then_some(&felt));
                    couplings[l].sweep(&links[l], felt, round, TRIALS, trial);
                }
            }
        }
        let outcome = Outcome {
            opening: before,
            net: after,
            left: net(b, &|n, _| trials[n].force),
            eased: ends[b]
                .iter()
                .map(|&(l, side)| couplings[l].eased(&links[l], side, &efforts[l].force))
                .sum(),
            may_break: ends[b]
                .iter()
                .any(|&(l, _)| couplings[l].nears_breaking(&links[l], &efforts[l].force)),
            invalid: frames[b].invalid || is_overloaded(b),
        };
        verdicts.push(body::judge(body, &outcome, &work.pace, &mut balance_state[b]));
        *memory.balance_state(body.slot) = balance_state[b];
    }
    verdicts
}
