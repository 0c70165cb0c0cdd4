//! What must hold of any evaluator, worked out from its public API alone. The back ends share
//! the code that keeps states and events, so comparing them would not find a fault there.

use std::collections::BTreeMap;

use islesleep::{BodyHandle, BodyKind, Counts, Evaluator, LinkKind, Policy, Reason, State, Totals};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a host sees after a phase, by index, since handles differ between evaluators.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    events: Vec<(usize, State, State, Reason)>,
    lists: [Vec<usize>; 3],
    counts: Counts,
    totals: Totals,
    islands: usize,
    hash: u64,
}

pub fn outcome(evaluator: &Evaluator) -> Outcome {
    let lists = [evaluator.active(), evaluator.checking(), evaluator.invalid_bodies()];
    Outcome {
        events: evaluator
            .events()
            .iter()
            .map(|e| (e.body().index(), e.from(), e.to(), e.reason()))
            .collect(),
        lists: lists.map(|list| list.iter().map(|body| body.index()).collect()),
        counts: evaluator.counts(),
        totals: evaluator.totals(),
        islands: evaluator.island_count(),
        hash: evaluator.decision_hash(),
    }
}

/// What the evaluator says of its bodies, as text, since handles differ between evaluators.
pub fn explanations(evaluator: &Evaluator) -> Vec<String> {
    let bodies: Vec<_> = evaluator.bodies().collect();
    let each = evaluator.explain_all(&bodies, usize::MAX).unwrap().map(|why| why.to_string());
    each.chain([evaluator.survey(5).unwrap().to_string()]).collect()
}

/// A body that lost a link in the middle of a step has not been simulated without it. Unless the two
/// bodies are linked again, it must not have slept at that step's end. Returns how many there were.
pub fn check_lost_links(evaluator: &Evaluator, lost: &[[BodyHandle; 2]]) -> usize {
    let is_linked = |pair: &[BodyHandle; 2]| {
        let mut links = evaluator
            .links_of(pair[0])
            .into_iter()
            .flatten()
            .map(|link| evaluator.link(link).unwrap());
        links.any(|link| {
            link.kind() != LinkKind::Sensor && pair.contains(&link.a()) && pair.contains(&link.b())
        })
    };
    let bereft: Vec<_> = lost.iter().filter(|pair| !is_linked(pair)).flatten().collect();
    for event in evaluator.events().iter().filter(|event| event.reason() == Reason::Rested) {
        assert!(!bereft.contains(&&event.body()), "{} slept as it lost a link", event.body());
    }
    bereft.len()
}

/// Every description, as text, in which a NaN equals itself.
#[cfg(feature = "trace")]
pub fn contents(evaluator: &Evaluator) -> Vec<String> {
    let bodies = evaluator.bodies().map(|handle| evaluator.body(handle).unwrap()).map(|body| {
        format!(
            "{:?} {:?}",
            body.with_profile(None),
            body.profile().map(|handle| evaluator.profile(handle))
        )
    });
    let links = evaluator.links().map(|handle| evaluator.link(handle).unwrap()).map(|link| {
        format!(
            "{} {} {} {} {} {:?}",
            link.a(),
            link.b(),
            link.kind(),
            link.driven(),
            link.together(),
            link.load()
        )
    });
    bodies.chain(links).chain([format!("{:?}", evaluator.settings())]).collect()
}

/// How often each reason came up, so that a run which exercises little cannot pass.
#[derive(Default)]
pub struct Coverage(BTreeMap<Reason, u64>);

impl Coverage {
    pub fn missing(&self) -> Vec<Reason> {
        Reason::ALL.iter().copied().filter(|reason| !self.0.contains_key(reason)).collect()
    }
}

/// Each dynamic body's state, as a host that only listens to events would have it.
#[derive(Default)]
pub struct Model {
    states: FxHashMap<BodyHandle, State>,
    heard: usize,
}

impl Model {
    /// Forgets a body that an edit removed or made other than dynamic.
    pub fn follow(&mut self, evaluator: &Evaluator, edited: BodyHandle) {
        if !evaluator.body(edited).is_ok_and(|body| body.kind() == BodyKind::Dynamic) {
            self.states.remove(&edited);
        }
    }

    pub fn check(&mut self, evaluator: &Evaluator, solving: bool, seen: &mut Coverage) {
        for event in &evaluator.events()[self.heard..] {
            assert_ne!(event.from(), event.to());
            *seen.0.entry(event.reason()).or_default() += 1;
            if let Some(state) = self.states.get_mut(&event.body()) {
                assert_eq!(std::mem::replace(state, event.to()), event.from(), "{event:?}");
            }
        }
        self.heard = if solving { evaluator.events().len() } else { 0 };

        let mut sets = BTreeMap::<State, FxHashSet<BodyHandle>>::new();
        for handle in evaluator.bodies() {
            let (body, state) = (evaluator.body(handle).unwrap(), evaluator.state(handle).unwrap());
            if body.kind() == BodyKind::Dynamic {
                assert_eq!(
                    *self.states.entry(handle).or_insert(state),
                    state,
                    "{handle} changed with no event"
                );
                sets.entry(state).or_default().insert(handle);
                let settings = evaluator.settings();
                let may_sleep = settings.sleep_enabled()
                    && body.can_sleep().unwrap_or(settings.can_sleep_by_default());
                assert!(
                    may_sleep || matches!(state, State::Awake | State::Pending),
                    "{handle} may not sleep"
                );
            }
        }
        for (state, list) in
            [(State::Awake, evaluator.active()), (State::Checking, evaluator.checking())]
        {
            let set = sets.remove(&state).unwrap_or_default();
            assert!(
                list.len() == set.len() && list.iter().all(|body| set.contains(body)),
                "the {state} list"
            );
        }
        self.check_links(evaluator);
    }

    /// Finds the islands by flooding, and checks the states at the ends of each link.
    fn check_links(&self, evaluator: &Evaluator) {
        let frontier = evaluator.settings().policy() == Policy::Frontier;
        assert!(frontier || evaluator.checking().is_empty());
        let state = |body| self.states.get(&body).copied().filter(|&state| state != State::Pending);
        let (mut reached, mut islands) = (FxHashSet::default(), FxHashSet::default());
        for first in evaluator.bodies().filter(|&body| state(body).is_some()) {
            if !reached.insert(first) {
                continue;
            }
            let island = evaluator.island_of(first).unwrap();
            assert!(
                island.is_some() && islands.insert(island),
                "{first} shares an island with a stranger"
            );
            let mut queue = vec![first];
            while let Some(body) = queue.pop() {
                assert_eq!(evaluator.island_of(body).unwrap(), island);
                let links =
                    evaluator.links_of(body).unwrap().map(|link| evaluator.link(link).unwrap());
                for link in links.filter(|link| link.kind() != LinkKind::Sensor) {
                    let other = if link.a() == body { link.b() } else { link.a() };
                    let ends = (state(body), state(other));
                    assert!(
                        !frontier || ends != (Some(State::Asleep), Some(State::Awake)),
                        "{body} should be checking"
                    );
                    if ends.1.is_some() && reached.insert(other) {
                        queue.push(other);
                    }
                }
            }
        }
        assert_eq!(evaluator.island_count(), islands.len());
    }
}
