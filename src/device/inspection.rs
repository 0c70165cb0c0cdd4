//! Explains a copy of the device's state.

use std::cmp::Reverse;
use std::sync::OnceLock;

use super::DeviceEvaluator;
use super::layout::*;
use super::report::counts;
use super::rules::Terms;
use crate::explain::own::Suspect;
use crate::explain::survey::FLAPPING;
use crate::handle::NONE;
use crate::numbers::require;
use crate::rest::{RestState, test};
use crate::{
    Blocker, BodyHandle, BodyKind, Cause, Cost, Explanation, FirstCause, Flapper, LinkHandle,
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
    words: Vec<u32>,
    rest_states: Vec<u32>,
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

impl DeviceEvaluator {
    /// Copies every body's state, for [`explain`](Inspection::explain) and [`survey`](Inspection::survey).
    ///
    /// # Errors
    /// If only part of a step has been submitted, or the device is lost or out of memory.
    pub fn inspect(&mut self) -> impl Future<Output = Result<Inspection>> + use<> {
        let (layout, terms, dt) = (self.layout, self.terms.clone(), self.dt.unwrap_or_default());
        let copied = self.read_between_steps("inspect", &["words", "rest_states", "live"]);
        async move {
            let [words, rest_states, live] = copied.await?.try_into().unwrap_or_default();
            let side = &live[layout.live_pairs(words[SIDE as usize] & 1) as usize..];
            let pairs = side
                .as_chunks()
                .0
                .iter()
                .take(words[NEW_LINKS as usize] as usize)
                .map(|&[a, b]| [a & !JOINT, b]);
            let valid = pairs.zip(0..).filter(|([a, b], _)| *a.max(b) < layout.bodies);
            let mut links: Vec<_> =
                valid.flat_map(|([a, b], place)| [[a, b, place], [b, a, place]]).collect();
            links.sort_unstable();
            Ok(Inspection { layout, terms, dt, words, rest_states, links, routes: OnceLock::new() })
        }
    }
}

impl Inspection {
    /// What has this index, if anything does.
    fn kind(&self, body: u32) -> Option<BodyKind> {
        match self.status(body) & STATE {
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
            match status & STATE {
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
            *match status & STATE {
                AWAKE if self.is_restless(body) => &mut cost.restless,
                AWAKE if self.is_unready(body) => &mut cost.settling,
                AWAKE => {
                    kept.get_mut(route.blocker as usize).into_iter().for_each(|kept| *kept += 1);
                    &mut cost.held
                }
                CHECKING
                    if self.links_of(body).any(|[_, other, _]| is_awake(self.status(other))) =>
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
        Survey { counts: counts(&self.words), blockers, flappers, cost, first_causes }
    }

    fn word(&self, column: Column, body: u32) -> u32 {
        if body < self.layout.bodies {
            self.words[self.layout.start_of(column) as usize + body as usize]
        } else {
            0
        }
    }

    fn status(&self, body: u32) -> u32 {
        self.word(Column::Statuses, body)
    }

    fn history(&self, body: u32) -> (u32, Reason) {
        let history = self.word(Column::Histories, body);
        (history >> 8, REASONS[history as usize % REASONS.len()])
    }

    fn links_of(&self, body: u32) -> impl Iterator<Item = [u32; 3]> + '_ {
        let first = self.links.partition_point(|link| link[0] < body);
        self.links[first..].iter().copied().take_while(move |link| link[0] == body)
    }

    fn is_unready(&self, body: u32) -> bool {
        is_awake(self.status(body)) && !has(self.status(body), IS_READY)
    }

    fn is_restless(&self, body: u32) -> bool {
        self.is_unready(body)
            && !matches!(self.own_cause(body), Cause::Resting { .. } | Cause::LostLink)
    }

    fn own_cause(&self, body: u32) -> Cause {
        let (status, limits) =
            (self.status(body), self.terms.limits_of(self.word(Column::Classes, body)));
        let words: [u32; 16] = std::array::from_fn(|part| {
            self.rest_states[part * self.layout.bodies as usize + body as usize]
        });
        let (state, is_failing): (RestState, _) = (bytemuck::cast(words), has(status, UNTIMED));
        let carried_now = self.words[STEP as usize] << 6 | CARRIES;
        let carrier = self
            .links_of(body)
            .find(|link| self.word(Column::Edits, link[1]) & (!63 | CARRIES) == carried_now);
        let plain_cause = match carrier {
            _ if !limits.can_sleep || has(status, SLEEPLESS | UNDESCRIBED) => {
                Some(Cause::NeverSleeps)
            }
            Some([_, by, _]) => Some(Cause::Carried { by: handle(by) }),
            None => (is_failing && state.failed_test >> 29 == test::INVALID)
                .then_some(Cause::InvalidValue),
        };
        let (lost_a_link, strict) = (has(status, WAITED), has(status, IS_STRICT));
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
                        let state = self.status(other) & STATE;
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
        f.debug_struct("Inspection").field("counts", &counts(&self.words)).finish_non_exhaustive()
    }
}
