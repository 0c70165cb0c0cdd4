//! Relaxing on the CPU. Links add only their changes to the nets, and those that feel
//! nothing are skipped. The twin of `shaders/equilibrium.wgsl`.

use crate::backend::Remembered;
use crate::equilibrium::body::{self, Frame, Outcome};
use crate::equilibrium::fixed::RANGE;
use crate::equilibrium::link::{Coupling, Effort};
use crate::equilibrium::{LoadRecord, SWEEPS, Six, TRIALS, Work, WorkLink};
use crate::handle::NONE;
use crate::world::World;

struct LinkState {
    coupling: Coupling,
    effort: Effort,
    /// What the link adds to each end's net at present.
    pushed: [Six; 2],
}

impl LinkState {
    /// Brings the net of one end up to date with the effort.
    #[inline(always)]
    fn update(&mut self, link: &WorkLink, side: usize, net: &mut Six) {
        replace(net, &mut self.pushed[side], self.coupling.push(link, side, &self.effort.ahead));
    }
}

/// One end of a link, tried with the other end immovable.
struct Trial {
    link: usize,
    side: usize,
    effort: Effort,
    pushed: Six,
}

/// Buffers that are kept so that a steady step allocates nothing.
#[derive(Default)]
pub(super) struct Equilibrium {
    frames: Vec<Frame>,
    outcomes: Vec<Outcome>,
    /// See [`Coupling::burden`].
    burdens: Vec<i32>,
    felt: Vec<Six>,
    links: Vec<LinkState>,
    trials: Vec<Trial>,
}

impl Equilibrium {
    #[inline(always)]
    pub fn run(
        &mut self,
        world: &World,
        work: &Work,
        memory: &mut Remembered,
        verdicts: &mut Vec<u8>,
    ) {
        self.sum(world, work, memory);
        self.sweep(work);
        for (link, state) in work.links.iter().zip(&self.links) {
            *memory.taken(link.slot) = state.coupling.taken(link, &state.effort.force);
            let may_break = state.coupling.nears_breaking(link, &state.effort.force);
            for (side, b) in sleepers(link) {
                self.outcomes[b].may_break |= may_break;
                self.outcomes[b].eased += state.coupling.eased(link, side, &state.effort.force);
            }
        }
        self.try_alone(work);
        verdicts.clear();
        verdicts.extend(work.bodies.iter().zip(&self.outcomes).map(|(body, outcome)| {
            body::judge(body, outcome, &work.pace, memory.balance_state(body.slot))
        }));
    }

    #[inline(always)]
    fn sum(&mut self, world: &World, work: &Work, memory: &mut Remembered) {
        self.frames.clear();
        self.outcomes.clear();
        self.links.clear();
        self.burdens.clear();
        self.burdens.resize(work.bodies.len(), 0);
        for body in &work.bodies {
            let frame = Frame::new(body, &world.motion(body.slot));
            let balance_state = memory.balance_state(body.slot);
            *balance_state = body::recall(body, balance_state);
            let net = body::opening_net(body, balance_state);
            self.outcomes.push(Outcome {
                opening: net,
                net,
                left: net,
                eased: 0,
                may_break: false,
                invalid: frame.invalid,
            });
            self.frames.push(frame);
        }
        for link in &work.links {
            let load = LoadRecord::of(world, link.slot);
            let (coupling, force) =
                Coupling::new(link, &load, memory.taken(link.slot), &work.bodies, &self.frames);
            for (side, b) in sleepers(link) {
                self.burdens[b] = (self.burdens[b] + coupling.burden(side)).min(RANGE);
                if b < work.relaxing && self.burdens[b] < RANGE {
                    replace(&mut self.outcomes[b].net, &mut [0; 6], coupling.opening[side]);
                }
            }
            self.links.push(LinkState {
                effort: Effort::at(force),
                pushed: coupling.opening,
                coupling,
            });
        }
        for (outcome, _) in
            self.outcomes.iter_mut().zip(&self.burdens).filter(|(_, burden)| **burden == RANGE)
        {
            (outcome.invalid, outcome.net) = (true, [0; 6]);
        }
        for outcome in &mut self.outcomes {
            outcome.opening = outcome.net;
        }
    }

    #[inline(always)]
    fn sweep(&mut self, work: &Work) {
        self.felt.clear();
        self.felt.resize(work.bodies.len(), [0; 6]);
        for round in 0..SWEEPS {
            for b in 0..work.relaxing {
                self.felt[b] = body::felt(&work.bodies[b], &self.outcomes[b].net);
            }
            let mut any_moved = false;
            for (link, state) in work.links.iter().zip(&mut self.links) {
                let felt = std::array::from_fn(|side| self.felt.get(link.ends[side].body as usize));
                let before = state.effort.ahead;
                any_moved |= state.coupling.sweep(link, felt, round, SWEEPS, &mut state.effort);
                if state.effort.ahead == before {
                    continue;
                }
                for (side, b) in sleepers(link).filter(|&(_, b)| b < work.relaxing) {
                    state.update(link, side, &mut self.outcomes[b].net);
                }
            }
            if !any_moved {
                break;
            }
        }
        // The boundary feels nothing, so it need hear only of the last sweep.
        for (link, state) in work.links.iter().zip(&mut self.links) {
            for (side, b) in sleepers(link).filter(|&(_, b)| b >= work.relaxing) {
                state.update(link, side, &mut self.outcomes[b].net);
            }
        }
    }

    #[inline(always)]
    fn try_alone(&mut self, work: &Work) {
        let tried = |body, outcome: &Outcome| body::is_stuck(body, &outcome.opening, &outcome.net);
        for outcome in &mut self.outcomes {
            outcome.left = outcome.net;
        }
        self.trials.clear();
        for (l, (link, state)) in work.links.iter().zip(&self.links).enumerate() {
            for (side, b) in sleepers(link) {
                if state.coupling.holds != 0 && tried(&work.bodies[b], &self.outcomes[b]) {
                    self.trials.push(Trial {
                        link: l,
                        side,
                        effort: state.effort,
                        pushed: state.pushed[side],
                    });
                }
            }
        }
        if self.trials.is_empty() {
            return;
        }
        for round in 0..TRIALS {
            for b in 0..work.relaxing {
                self.felt[b] = body::felt(&work.bodies[b], &self.outcomes[b].left);
            }
            for trial in &mut self.trials {
                let (link, coupling) = (&work.links[trial.link], &self.links[trial.link].coupling);
                let b = link.ends[trial.side].body as usize;
                let felt = [0, 1].map(|side| (side == trial.side).then_some(&self.felt[b]));
                if coupling.sweep(link, felt, round, TRIALS, &mut trial.effort) {
                    let now = coupling.push(link, trial.side, &trial.effort.ahead);
                    replace(&mut self.outcomes[b].left, &mut trial.pushed, now);
                }
            }
        }
    }
}

/// The sides of a link that are in the work, with their bodies.
fn sleepers(link: &WorkLink) -> impl Iterator<Item = (usize, usize)> + '_ {
    (0..2)
        .filter(|&side| link.ends[side].body != NONE)
        .map(|side| (side, link.ends[side].body as usize))
}

/// Replaces a link's part of a net.
#[inline(always)]
fn replace(net: &mut Six, part: &mut Six, now: Six) {
    for k in 0..6 {
        net[k] += now[k] - part[k];
    }
    *part = now;
}
