//! A body that loses a link is simulated without it before it may sleep.
//!
//! Its timer goes on, since contacts that come and go must not keep it awake. It only counts as not
//! ready until a fall would have shown: for one step, or more under weak gravity or loose limits. A
//! new link of the same kind to the same body replaces the lost one, and ends the wait.

use std::cmp::Reverse;

use super::History;
use crate::lists::{push_bounded, trim};
use crate::rest::Verdicts;
use crate::rest::thresholds::{bound, is_creeping, ticks_to_notice};
use crate::rounded::length;
use crate::world::World;
use crate::{BodyHandle, Limit, LinkHandle, LinkKind};

/// In this order, a body's latest loss of each partner comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Loss {
    pub slot: u32,
    pub partner: BodyHandle,
    pub kind: LinkKind,
    /// Whether the solver has been without the link since this step began.
    pub counts: bool,
    /// How much longer the body must be simulated: at least one.
    pub ticks: Reverse<u32>,
    /// Tells the losses of one pair apart.
    pub link: u32,
}

#[derive(Clone, Default)]
pub(super) struct LostLinks {
    losses: Vec<Loss>,
    /// The links that awake bodies have gained since the last step ended.
    gains: Vec<LinkHandle>,
    /// Empty between steps.
    replacements: Vec<(u32, BodyHandle, LinkKind)>,
}

impl LostLinks {
    /// For a link that is about to go.
    pub fn lost(&mut self, world: &World, link: u32) {
        for (slot, partner) in world.links.active_ends(link) {
            if world.status(slot).is_member() {
                let loss = Loss {
                    slot,
                    partner: world.bodies.handle(partner),
                    kind: world.links.record(link).kind,
                    counts: false,
                    ticks: Reverse(1),
                    link,
                };
                push_bounded(&mut self.losses, loss, 2 * world.links.slots.span());
            }
        }
    }

    /// Has an awake body simulated for so many more ticks before it may sleep, whatever links it gains.
    pub fn wait(&mut self, slot: u32, ticks: u32) {
        let (partner, kind, ticks) = (History::NOBODY, LinkKind::Contact, Reverse(ticks.max(1)));
        self.losses.push(Loss { slot, partner, kind, counts: true, ticks, link: 0 });
    }

    pub fn gained(&mut self, world: &World, link: u32) {
        if world.links.active_ends(link).any(|(slot, _)| world.is_awake(slot)) {
            push_bounded(&mut self.gains, world.links.handle(link), world.links.slots.span());
        }
    }

    /// Starts the waits of the latest losses, from the speeds that the solver starts with.
    pub fn begin_step(&mut self, world: &World) {
        for loss in self.losses.iter_mut().filter(|loss| !loss.counts && world.is_awake(loss.slot))
        {
            let limits = world.limits(loss.slot);
            let creeps = !world.is_unseen(loss.slot)
                && is_creeping(
                    world.motion(loss.slot).velocity,
                    bound(limits.get(Limit::LinearSpeed)),
                );
            let free_fall = length(world.free_fall(loss.slot));
            loss.ticks.0 = loss.ticks.0.max(ticks_to_notice(limits, creeps, free_fall));
            loss.counts = true;
        }
    }

    /// Has the latest losses count from the start of this step, for at least so many ticks each.
    #[cfg(feature = "gpu")]
    pub fn backdate(&mut self, world: &World, least: impl Fn(u32) -> u32) {
        self.losses.retain(|loss| world.is_awake(loss.slot));
        for loss in self.losses.iter_mut().filter(|loss| !loss.counts) {
            loss.ticks.0 = least(loss.slot);
        }
        self.begin_step(world);
    }

    /// Counts a step of `ticks`, and keeps the bodies that must wait longer from being ready.
    pub fn end_step(&mut self, world: &World, ticks: u32, verdicts: &mut Verdicts) {
        if !self.losses.is_empty() && !self.gains.is_empty() {
            self.drop_replaced(world);
        }
        self.gains.clear();
        self.losses.retain_mut(|loss| {
            loss.ticks.0 = loss.ticks.0.saturating_sub(if loss.counts { ticks } else { 0 });
            let waits = loss.ticks.0 > 0 && world.is_awake(loss.slot);
            if waits {
                verdicts.withhold_ready(world, loss.slot);
            }
            waits
        });
    }

    /// Each new link that is still there replaces one loss of its kind between its bodies.
    fn drop_replaced(&mut self, world: &World) {
        self.gains.sort_unstable();
        self.gains.dedup();
        let lasting =
            self.gains.iter().filter(|link| world.links.slots.holds(link.index, link.generation));
        for link in lasting {
            let (ends, kind) =
                (world.links.active_ends(link.index), world.links.record(link.index).kind);
            self.replacements
                .extend(ends.map(|(slot, partner)| (slot, world.bodies.handle(partner), kind)));
        }
        self.replacements.sort_unstable();
        self.losses.sort_unstable();
        self.losses.dedup();
        let mut replacements = self.replacements.drain(..).peekable();
        self.losses.retain(|loss| {
            let pair = (loss.slot, loss.partner, loss.kind);
            while replacements.next_if(|other| *other < pair).is_some() {}
            replacements.next_if_eq(&pair).is_none()
        });
    }

    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    pub fn gains(&self) -> &[LinkHandle] {
        &self.gains
    }

    pub fn restore(losses: Vec<Loss>, gains: Vec<LinkHandle>) -> Self {
        Self { losses, gains, replacements: Vec::new() }
    }

    pub fn trim(&mut self) {
        trim(&mut self.losses);
        trim(&mut self.gains);
        trim(&mut self.replacements);
    }
}
