//! A Rapier scene as a report and a summary see it: shapes, states, and a name for each body.

use std::cell::OnceCell;

use islesleep::{BodyHandle, Event, Explanation, State, Survey};
use rapier3d::prelude::{Collider, Pose, RigidBodyHandle, TypedShape};
use rustc_hash::FxHashMap;

use crate::report::{
    self, Answer, Census, NAMED_LINKS, Part, RANKED, Role, Sighting, Solid, Subject,
};
use crate::scenes::Simulation;

pub struct Staged<'a> {
    simulation: &'a Simulation,
    numbers: OnceCell<FxHashMap<RigidBodyHandle, usize>>,
}

impl<'a> Staged<'a> {
    pub fn new(simulation: &'a Simulation) -> Self {
        Self { simulation, numbers: OnceCell::new() }
    }

    /// What the output calls one of the evaluator's bodies.
    pub fn name_of(&self, body: BodyHandle) -> String {
        self.key(body).map_or_else(|| body.to_string(), |key| self.name(key))
    }

    /// Why a body is in its state, in the words of whoever decides.
    pub fn describe(&self, body: RigidBodyHandle) -> anyhow::Result<String> {
        let text = |answer| match answer {
            Answer::<Explanation>::Ours(why) => why.describe(|body| self.name_of(body)),
            Answer::Plain(text) => text,
        };
        Ok(self.explain(&[key_of(body)])?.into_iter().map(text).collect())
    }

    /// The survey of whichever evaluator decides, with up to `most` bodies in each list.
    pub fn ranking(&self, most: usize) -> islesleep::Result<Option<Survey>> {
        match self.simulation.device() {
            Some(device) => Ok(Some(device.inspect()?.survey(most))),
            None => self.simulation.evaluator().map(|it| it.survey(most)).transpose(),
        }
    }

    fn number(&self, body: RigidBodyHandle) -> Option<usize> {
        let number_all = || self.simulation.dynamic_bodies().iter().copied().zip(0..).collect();
        self.numbers.get_or_init(number_all).get(&body).copied()
    }

    fn role(&self, body: RigidBodyHandle) -> Role {
        if self.number(body).is_some() {
            match self.unfrozen_state(body) {
                Some(_) => Role::Unfrozen,
                None => Role::Dynamic(self.simulation.state(body)),
            }
        } else if self.simulation.world().bodies[body].is_kinematic() {
            Role::Kinematic
        } else {
            Role::Static
        }
    }

    /// The state of a sleeper that Rapier still simulates.
    fn unfrozen_state(&self, body: RigidBodyHandle) -> Option<State> {
        let state = self.simulation.is_simulated(body).then(|| self.simulation.state(body));
        state.filter(|state| matches!(state, State::Checking | State::Asleep))
    }

    fn colliders(&self, body: RigidBodyHandle) -> impl Iterator<Item = Part> {
        let world = self.simulation.world();
        world.bodies[body].colliders().iter().map(|&collider| part(&world.colliders[collider]))
    }

    /// What can be said of a body that no evaluator knows.
    fn reason_in_rapier(&self, body: RigidBodyHandle) -> String {
        let timer = self.simulation.world().bodies[body].activation();
        let (rested, delay) = (timer.time_since_can_sleep, timer.time_until_sleep);
        match self.role(body) {
            Role::Static => "It is static: it stays put, and has no sleep.",
            Role::Kinematic => "It is kinematic: the host moves it, and it has no sleep.",
            Role::Dynamic(State::Pending) => "It has yet to be simulated.",
            Role::Dynamic(State::Asleep) => "Rapier put its whole island to sleep.",
            _ if timer.normalized_linear_threshold < 0.0 => "Sleep is off.",
            _ if rested >= delay => "It is at rest, but Rapier waits for all of its island.",
            _ if rested > 0.0 => {
                return format!("It has rested for {rested:.2} s of {delay:.2} s.");
            }
            _ => "It is not at rest by Rapier's limits.",
        }
        .to_owned()
    }
}

impl Subject for Staged<'_> {
    fn census(&self) -> Census {
        let bodies = self.simulation.dynamic_bodies().len();
        if self.simulation.steps() == 0 {
            return Census { pending: bodies, ..Census::default() };
        }
        match self.simulation.decisions() {
            Some((counts, ..)) => counts.into(),
            None => {
                let awake = self.simulation.awake();
                Census { awake, asleep: bodies - awake, ..Census::default() }
            }
        }
    }

    fn unfrozen(&self) -> [usize; 2] {
        let simulated = self.simulation.world().active_bodies();
        let states: Vec<_> = simulated.filter_map(|(body, _)| self.unfrozen_state(body)).collect();
        [State::Checking, State::Asleep]
            .map(|state| states.iter().filter(|&&it| it == state).count())
    }

    fn events(&self) -> anyhow::Result<Vec<(Event, Option<BodyHandle>)>> {
        if let Some(device) = self.simulation.device() {
            // It does not record who woke whom.
            return Ok(device.report().events.iter().map(|&(_, event)| (event, None)).collect());
        }
        self.simulation.evaluator().map_or(Ok(Vec::new()), report::events_of)
    }

    fn sightings(&self) -> anyhow::Result<Vec<Sighting>> {
        let on_device = self.simulation.device().map(|device| device.inspect()).transpose()?;
        let sightings = self.simulation.world().bodies.iter().map(|(handle, body)| {
            let island = match (self.simulation.handle(handle), self.simulation.evaluator()) {
                (Some(body), Some(evaluator)) => evaluator.island_of(body)?,
                (Some(body), None) => {
                    on_device.as_ref().and_then(|it| it.island_of(body.index() as u32))
                }
                (None, _) => None,
            };
            Ok(Sighting {
                key: key_of(handle),
                role: self.role(handle),
                pose: flat(body.position()),
                radius: self.colliders(handle).flat_map(|part| part.half).fold(0.0, f32::max),
                island,
            })
        });
        sightings.collect()
    }

    fn key(&self, body: BodyHandle) -> Option<u64> {
        self.simulation.rapier_handle(body).map(key_of)
    }

    /// Dynamic bodies go by their place in the scene, as in `--poses`, whoever decides sleep.
    fn name(&self, key: u64) -> String {
        match self.number(body_of(key)) {
            Some(number) => format!("body {number}"),
            None => format!("support {}", key as u32),
        }
    }

    fn parts(&self, body: &Sighting) -> Vec<Part> {
        self.colliders(body_of(body.key)).collect()
    }

    fn explain(&self, keys: &[u64]) -> anyhow::Result<Vec<Answer<Explanation>>> {
        let bodies = keys.iter().copied().map(body_of);
        let ours: Option<Vec<_>> =
            bodies.clone().map(|body| self.simulation.handle(body)).collect();
        if let Some((device, ours)) = self.simulation.device().zip(ours.as_ref()) {
            let all = device.inspect()?;
            return ours
                .iter()
                .map(|it| Ok(Answer::Ours(all.explain(it.index() as u32)?)))
                .collect();
        }
        Ok(match self.simulation.evaluator().zip(ours) {
            Some((evaluator, ours)) => {
                evaluator.explain_all(&ours, NAMED_LINKS)?.map(Answer::Ours).collect()
            }
            None => bodies.map(|body| Answer::Plain(self.reason_in_rapier(body))).collect(),
        })
    }

    fn survey(&self) -> anyhow::Result<Answer<Survey>> {
        Ok(match self.ranking(RANKED)? {
            Some(survey) => Answer::Ours(survey),
            None if self.simulation.is_sleep_off() => Answer::Plain("Sleep is off.".to_owned()),
            None => Answer::Plain("Rapier's own sleep does not say.".to_owned()),
        })
    }

    fn gravity(&self) -> [f32; 3] {
        self.simulation.world().gravity.into()
    }
}

fn key_of(body: RigidBodyHandle) -> u64 {
    let (index, generation) = body.into_raw_parts();
    u64::from(generation) << 32 | u64::from(index)
}

fn body_of(key: u64) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(key as u32, (key >> 32) as u32)
}

fn flat(pose: &Pose) -> [f32; 7] {
    report::pose(pose.translation.into(), pose.rotation.into())
}

/// Any shape but a ball or a cylinder is drawn as the box around it.
fn part(collider: &Collider) -> Part {
    let solid = match collider.shape().as_typed_shape() {
        TypedShape::Ball(_) => Solid::Ball,
        TypedShape::Cylinder(_) => Solid::Cylinder,
        _ => Solid::Box,
    };
    let bounds = collider.shape().compute_local_aabb();
    let mount = collider.position_wrt_parent().copied().unwrap_or(Pose::IDENTITY);
    let pose = flat(&(mount * Pose::from_translation(bounds.center())));
    Part { solid, half: bounds.half_extents().into(), pose }
}
