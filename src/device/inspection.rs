//! Explains a copy of the device's state.

use std::sync::OnceLock;

use super::DeviceEvaluator;
use super::bits::*;
use super::buffers::Own;
use super::columns::{Control, Motions, Standing};
use super::faults::{Fault, Problem, problems};
use super::layout::{Layout, slot_of};
use super::report::counts;
use super::rules::Terms;
use super::table::Table;
use crate::explain::blockers::{self, Blockers, Graph};
use crate::explain::own::Suspect;
use crate::explain::survey::worst_flappers;
use crate::numbers::require;
use crate::rest::{RestState, test};
use crate::{
    Blocker, BodyHandle, BodyKind, Cause, Cost, Counts, Explanation, Flapper, IslandId, LinkHandle,
    Reason, Result, State, Survey,
};

/// A copy of a [`DeviceEvaluator`]'s state, from [`inspect`](DeviceEvaluator::inspect).
///
/// In its answers, the [`index`](BodyHandle::index) of a body's handle is the host's. That of a link is
/// its place in the last step's list, with the joints after the contacts. The device does not record who
/// woke whom.
pub struct Inspection {
    layout: Layout,
    terms: Terms,
    dt: f32,
    counts: Counts,
    /// What kept everything awake in the last step.
    veto: Option<Problem>,
    standing: Table,
    motions: Table,
    /// The last step's links that have an awake end: a body, the other, and the place. Each is here from
    /// both ends, in order.
    links: Vec<[u32; 3]>,
    blockers: OnceLock<Blockers>,
}

fn handle(body: u32) -> BodyHandle {
    BodyHandle::from_bits(body.into())
}

/// A link's ends and flags, if it is present. The twin of `link_at` in `shaders/device/graph.wgsl`.
pub(super) fn link_at(graph: &Table, link: u32) -> Option<([u32; 2], u32)> {
    let words = graph.words.as_chunks::<2>().0[slot_of(link, 4)];
    let (ends, flags) = (words.map(|word| word & INDEX_BITS), words[0] >> 27 | words[1] >> 27 << 5);
    (has(flags, PRESENT) && ends.iter().all(|&end| end < graph.layout.bodies))
        .then_some((ends, flags))
}

impl DeviceEvaluator {
    /// Copies every body's state, for [`explain`](Inspection::explain) and [`survey`](Inspection::survey).
    ///
    /// # Errors
    /// If only part of a step has been submitted, or the device is lost or out of memory.
    pub fn inspect(&mut self) -> impl Future<Output = Result<Inspection>> + use<> {
        let (layout, terms, dt) = (self.layout, self.terms.clone(), self.dt);
        let copied = self.read_between_steps(
            "inspect",
            &[Own::Control, Own::Standing, Own::Graph, Own::Motions],
        );
        async move {
            let copies: [_; 4] = copied.await?.try_into().unwrap_or_default();
            let [control, standing, graph, motions] = copies.map(|words| Table { layout, words });
            let listed = control.column(Control::listed_pairs);
            let joints = layout.contacts..layout.contacts + listed[1].min(layout.joints);
            let places = (0..listed[0].min(layout.contacts)).chain(joints).zip(0..);
            let present =
                places.filter_map(|(link, place)| Some((link_at(&graph, link)?.0, place)));
            let mut links: Vec<_> =
                present.flat_map(|([a, b], place)| [[a, b, place], [b, a, place]]).collect();
            links.sort_unstable();
            let (counts, blockers) = (counts(&control), OnceLock::new());
            let vetoes = control.word(Control::faults);
            let veto = problems(&control, vetoes).first().copied();
            Ok(Inspection { layout, terms, dt, counts, veto, standing, motions, links, blockers })
        }
    }
}

impl Inspection {
    /// What has this index, if anything does.
    fn kind(&self, body: u32) -> Option<BodyKind> {
        match self.status(body) {
            ABSENT => None,
            STATIC => Some(BodyKind::Static),
            KINEMATIC => Some(BodyKind::Kinematic),
            _ => Some(BodyKind::Dynamic),
        }
    }

    /// The state of a dynamic body.
    pub fn state(&self, body: u32) -> Option<State> {
        Some(self.status(body)).filter(|&status| is_dynamic(status)).map(state_of)
    }

    /// The island of a dynamic body.
    pub fn island_of(&self, body: u32) -> Option<IslandId> {
        self.state(body).map(|_| IslandId(self.word(Standing::label, body)))
    }

    /// Says why a body is in its state.
    ///
    /// # Errors
    /// If no body has this index.
    pub fn explain(&self, body: u32) -> Result<Explanation> {
        require(
            self.kind(body).is_some(),
            "the index to explain",
            body,
            "that of a body which was added",
        )?;
        let (status, blockers) = (self.status(body), self.blockers());
        let own = self.is_unready(body).then(|| self.own_cause(body));
        let blocker = blockers.nearest(body).filter(|_| own.as_ref().is_none_or(Cause::is_jolt));
        let held =
            blocker.and_then(|it| blockers.held_by(self, body, usize::MAX, self.own_cause(it)));
        let cause = held.or(own).unwrap_or(match status {
            AWAKE => Cause::Ready,
            CHECKING => Cause::HoldingLoad,
            ASLEEP => Cause::Asleep,
            _ => Cause::NotDynamic,
        });
        let (wakes, reason) = self.history(body);
        let (state, last_wake) = (state_of(status), (wakes > 0).then_some(reason));
        let kind = self.kind(body).unwrap_or(BodyKind::Dynamic);
        Ok(Explanation { body: handle(body), state, cause, last_wake, woken_by: None, wakes, kind })
    }

    /// Counts what costs time and why, and finds up to `most` bodies that keep most others awake, and as
    /// many that flap.
    pub fn survey(&self, most: usize) -> Survey {
        let blocker = |(body, keeps_awake)| Blocker {
            body: handle(body),
            keeps_awake,
            cause: self.own_cause(body),
        };
        let flapper = |body| {
            let (wakes, last_wake) = self.history(body);
            Flapper { body: handle(body), wakes, last_wake }
        };
        Survey {
            counts: self.counts,
            blockers: self.blockers().worst(self, most).into_iter().map(blocker).collect(),
            flappers: worst_flappers((0..self.layout.bodies).map(flapper), most),
            cost: Cost::of(self, &self.awake_or_checking()),
            first_causes: Vec::new(),
        }
    }

    fn awake_or_checking(&self) -> Vec<u32> {
        let all = 0..self.layout.bodies;
        all.filter(|&body| matches!(self.status(body), AWAKE | CHECKING)).collect()
    }

    fn blockers(&self) -> &Blockers {
        self.blockers.get_or_init(|| Blockers::of(self, self.awake_or_checking()))
    }

    fn word(&self, column: Standing, body: u32) -> u32 {
        self.standing.column(column).get(body as usize).copied().unwrap_or(0)
    }

    fn status(&self, body: u32) -> u32 {
        self.word(Standing::state, body)
    }

    fn history(&self, body: u32) -> (u32, Reason) {
        let history = self.word(Standing::history, body);
        (history >> 8, reason_at(history))
    }

    fn links_of(&self, body: u32) -> impl Iterator<Item = [u32; 3]> + '_ {
        let first = self.links.partition_point(|link| link[0] < body);
        self.links[first..].iter().copied().take_while(move |link| link[0] == body)
    }

    fn is_unready(&self, body: u32) -> bool {
        self.status(body) == AWAKE && self.word(Standing::verdict, body) & CODE != IS_READY
    }

    fn own_cause(&self, body: u32) -> Cause {
        let traits = self.word(Standing::traits, body);
        let limits = self.terms.limits_of(self.word(Standing::kind, body));
        let mut words = [0; 16];
        for (column, places) in Motions::OF_REST {
            let row = &self.motions.column(column)[4 * body as usize..];
            places.iter().zip(row).for_each(|(&place, &word)| words[place] = word);
        }
        let state: RestState = bytemuck::cast(words);
        let is_failing = self.word(Standing::verdict, body) & CODE > IS_READY;
        let carrier =
            self.links_of(body).find(|link| has(self.word(Standing::edit, link[1]), CARRIES));
        let undescribed = has(traits, UNDESCRIBED).then(|| Fault::BadProperty.to_string());
        let problem = undescribed.or(self.veto.filter(|_| !is_failing).map(|it| it.to_string()));
        let plain_cause = match carrier {
            _ if !limits.can_sleep || has(traits, SLEEPLESS) => Some(Cause::NeverSleeps),
            _ if problem.is_some() => problem.map(|problem| Cause::Fault { problem }),
            Some([_, by, _]) => Some(Cause::Carried { by: handle(by) }),
            None => (is_failing && state.failed_test >> 29 == test::INVALID)
                .then_some(Cause::InvalidValue),
        };
        let (lost_a_link, strict) = (has(traits, WAITED), has(traits, IS_STRICT));
        Suspect {
            plain_cause,
            has_state: true,
            is_failing,
            lost_a_link,
            limits,
            strict,
            dt: self.dt,
        }
        .cause(state)
    }
}

impl Graph for Inspection {
    fn standing(&self, body: u32) -> blockers::Standing {
        match self.is_unready(body).then(|| self.own_cause(body)) {
            Some(Cause::Resting { .. } | Cause::LostLink) => blockers::Standing::Settling,
            Some(_) => blockers::Standing::Restless,
            None if self.is_awake(body) => blockers::Standing::Ready,
            None => blockers::Standing::Idle,
        }
    }

    fn links(&self, body: u32) -> impl Iterator<Item = (u32, u32)> {
        self.links_of(body).map(|[_, other, link]| (link, other))
    }

    fn body_handle(&self, body: u32) -> BodyHandle {
        handle(body)
    }

    fn link_handle(&self, link: u32) -> LinkHandle {
        LinkHandle::from_bits(link.into())
    }

    fn is_awake(&self, body: u32) -> bool {
        self.status(body) == AWAKE
    }
}

impl std::fmt::Debug for Inspection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inspection").field("counts", &self.counts).finish_non_exhaustive()
    }
}
