//! Explains a copy of the device's state.

use std::cmp::Reverse;
use std::sync::OnceLock;

use super::DeviceEvaluator;
use super::bits::*;
use super::columns::{Control, Motions, Standing};
use super::faults::{Fault, Problem, problems};
use super::layout::{Layout, Own, slot_of};
use super::report::counts;
use super::rules::Terms;
use super::table::Table;
use crate::explain::own::Suspect;
use crate::explain::survey::FLAPPING;
use crate::handle::NONE;
use crate::numbers::require;
use crate::rest::{RestState, test};
use crate::{
    Blocker, BodyHandle, BodyKind, Cause, Cost, Counts, Explanation, FirstCause, Flapper,
    LinkHandle, Reason, Result, State, Survey,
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
    routes: OnceLock<Vec<Route>>,
}

/// The way from a body to the nearest that keeps it awake.
#[derive(Clone, Copy)]
struct Route {
    blocker: u32,
    /// The first link, and the body that it leads to.
    hop: [u32; 2],
    length: u32,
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
            let (counts, routes) = (counts(&control), OnceLock::new());
            let vetoes = control.word(Control::faults);
            let veto = problems(&control, vetoes).first().copied();
            Ok(Inspection { layout, terms, dt, counts, veto, standing, motions, links, routes })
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
        let (status, route) = (self.status(body), self.routes()[body as usize]);
        let cause = if route.blocker == body {
            self.own_cause(body)
        } else if route.blocker != NONE {
            let first = std::iter::successors(Some(route), |route| {
                self.routes().get(route.hop[1] as usize).copied()
            });
            let hop = |Route { hop: [link, body], .. }| {
                (LinkHandle::from_bits(u64::from(link)), handle(body))
            };
            let (links, because) = (route.length as usize, Box::new(self.own_cause(route.blocker)));
            Cause::HeldBy {
                body: handle(route.blocker),
                chain: first.take(links).map(hop).collect(),
                links,
                because,
            }
        } else {
            match status {
                AWAKE => Cause::Ready,
                CHECKING => Cause::HoldingLoad,
                ASLEEP => Cause::Asleep,
                _ => Cause::NotDynamic,
            }
        };
        let (wakes, reason) = self.history(body);
        let (state, last_wake) = (state_of(status), (wakes > 0).then_some(reason));
        let kind = self.kind(body).unwrap_or(BodyKind::Dynamic);
        Ok(Explanation { body: handle(body), state, cause, last_wake, woken_by: None, wakes, kind })
    }

    /// Counts what costs time and why, and finds up to `most` bodies that keep most others awake, and as
    /// many that flap.
    pub fn survey(&self, most: usize) -> Survey {
        let (mut cost, mut kept) = (Cost::default(), vec![0; self.layout.bodies as usize]);
        let (mut blockers, mut flappers) = (Vec::new(), Vec::new());
        for (body, route) in (0..).zip(self.routes()) {
            let (status, (wakes, last_wake)) = (self.status(body), self.history(body));
            flappers.extend((wakes >= FLAPPING.into()).then_some(Flapper {
                body: handle(body),
                wakes,
                last_wake,
            }));
            blockers.extend(self.is_unready(body).then_some(body));
            *match status {
                AWAKE if self.is_restless(body) => &mut cost.restless,
                AWAKE if self.is_unready(body) => &mut cost.settling,
                AWAKE => {
                    kept.get_mut(route.blocker as usize).into_iter().for_each(|kept| *kept += 1);
                    &mut cost.held
                }
                CHECKING
                    if self.links_of(body).any(|[_, other, _]| self.status(other) == AWAKE) =>
                {
                    &mut cost.beside_awake
                }
                CHECKING => &mut cost.holding_load,
                _ => continue,
            } += 1;
        }
        blockers.sort_by_cached_key(|&body| Reverse((kept[body as usize], self.is_restless(body))));
        flappers.sort_by_key(|flapper| Reverse(flapper.wakes));
        flappers.truncate(most);
        let blocker = |body: u32| Blocker {
            body: handle(body),
            keeps_awake: kept[body as usize],
            cause: self.own_cause(body),
        };
        let alone = |it: &Flapper| FirstCause {
            body: it.body,
            reason: it.last_wake,
            bystanders: 0,
            wakes: it.wakes.into(),
        };
        let (blockers, first_causes) = (
            blockers.into_iter().take(most).map(blocker).collect(),
            flappers.iter().map(alone).collect(),
        );
        Survey { counts: self.counts, blockers, flappers, cost, first_causes }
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

    fn is_restless(&self, body: u32) -> bool {
        self.is_unready(body)
            && !matches!(self.own_cause(body), Cause::Resting { .. } | Cause::LostLink)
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

    /// Grows a region from every blocker at once: first from the restless ones, then from those that are
    /// only counting down.
    fn routes(&self) -> &[Route] {
        self.routes.get_or_init(|| {
            let mut routes = vec![
                Route { blocker: NONE, hop: [NONE; 2], length: 0 };
                self.layout.bodies as usize
            ];
            for restless in [true, false] {
                let is_source =
                    |body: &u32| self.is_unready(*body) && self.is_restless(*body) == restless;
                let mut queue: std::collections::VecDeque<u32> =
                    (0..self.layout.bodies).filter(is_source).collect();
                queue.iter().for_each(|&body| routes[body as usize].blocker = body);
                while let Some(body) = queue.pop_front() {
                    let Route { blocker, length, .. } = routes[body as usize];
                    for [_, other, link] in self.links_of(body) {
                        let state = self.status(other);
                        if routes[other as usize].blocker == NONE
                            && matches!(state, AWAKE | CHECKING)
                            && !self.is_unready(other)
                        {
                            routes[other as usize] =
                                Route { blocker, hop: [link, body], length: length + 1 };
                            queue.extend((state == AWAKE).then_some(other));
                        }
                    }
                }
            }
            routes
        })
    }
}

impl std::fmt::Debug for Inspection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inspection").field("counts", &self.counts).finish_non_exhaustive()
    }
}
