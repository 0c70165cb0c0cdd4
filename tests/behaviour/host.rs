//! A scripted host: bodies coast, unless a test's own solver says otherwise.

use std::ops::{Deref, DerefMut};

use glam::{Quat, Vec3};
use islesleep::{
    Backend, Body, BodyHandle, Evaluator, Event, Link, LinkHandle, Motion, Policy, Preset,
    Settings, State,
};

use crate::backends;

pub const DT: f32 = 1.0 / 60.0;
/// The `default` preset's delay, in steps.
pub const DELAY: u32 = 30;
pub const G: f32 = 9.81;
pub const ZERO: [f32; 3] = [0.0; 3];
pub const UPRIGHT: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

pub fn island() -> Settings {
    Settings::default().with_policy(Policy::Island)
}

pub fn frontier() -> Settings {
    Settings::default().with_policy(Policy::Frontier)
}

pub fn preset(preset: Preset) -> Settings {
    Settings::new(preset).with_policy(Policy::Island)
}

/// Runs a script on every back end, and checks that all of them gave the same events.
pub fn everywhere(settings: Settings, script: impl Fn(&mut Host)) {
    let mut expected = None;
    for backend in backends::all() {
        let name = backend.name();
        println!("on {name}");
        let mut host = Host::new(&settings, backend);
        script(&mut host);
        host.validate().unwrap();
        // Handles name their evaluator, so compare slots.
        let events: Vec<_> = host
            .log
            .iter()
            .map(|(step, e)| (*step, e.body().index(), e.from(), e.to(), e.reason()))
            .collect();
        let outcome = (events, host.decision_hash());
        assert_eq!(
            expected.get_or_insert_with(|| outcome.clone()),
            &outcome,
            "{name} differs from the reference"
        );
    }
}

/// For the rules that do not depend on the policy.
pub fn under_both_policies(script: impl Fn(&mut Host)) {
    everywhere(island(), &script);
    everywhere(frontier(), &script);
}

pub struct Host {
    pub evaluator: Evaluator,
    pub dt: f32,
    /// Every event, with the number of its step.
    pub log: Vec<(u64, Event)>,
    /// The active set that the last step's solver was given.
    pub solved: Vec<BodyHandle>,
}

impl Host {
    pub fn new(settings: &Settings, backend: Backend) -> Self {
        Self::around(Evaluator::new(*settings, backend).unwrap())
    }

    pub fn around(evaluator: Evaluator) -> Self {
        Self { evaluator, dt: DT, log: Vec::new(), solved: Vec::new() }
    }

    pub fn add(&mut self, body: Body) -> BodyHandle {
        self.add_body(&body).unwrap()
    }

    pub fn join(&mut self, link: Link) -> LinkHandle {
        self.add_link(&link, true).unwrap()
    }

    pub fn touch(&mut self, a: BodyHandle, b: BodyHandle) -> LinkHandle {
        self.join(Link::contact(a, b))
    }

    pub fn ground(&mut self) -> BodyHandle {
        self.add(Body::fixed().with_position([0.0, -0.5, 0.0]))
    }

    /// Adds a body that touches `support`.
    pub fn put_on(&mut self, support: BodyHandle, body: Body) -> BodyHandle {
        let body = self.add(body);
        self.touch(body, support);
        body
    }

    /// Adds a body that touches a ground of its own.
    pub fn grounded(&mut self, body: Body) -> BodyHandle {
        let ground = self.ground();
        self.put_on(ground, body)
    }

    /// Stacks boxes a metre tall on `support`, and gives them from the bottom up.
    pub fn stack<const N: usize>(&mut self, mut support: BodyHandle) -> [BodyHandle; N] {
        std::array::from_fn(|_| {
            let position = Vec3::from(self.motion(support).unwrap().position) + Vec3::Y;
            support = self.put_on(support, Body::dynamic().with_position(position));
            support
        })
    }

    pub fn grounded_stack<const N: usize>(&mut self) -> [BodyHandle; N] {
        let ground = self.ground();
        self.stack(ground)
    }

    pub fn edit(&mut self, body: BodyHandle, wake: bool, change: impl FnOnce(Body) -> Body) {
        let edited = change(self.body(body).unwrap());
        self.edit_body(body, &edited, wake).unwrap();
    }

    /// One step, in which `solver` moves each active body.
    pub fn step_with(&mut self, mut solver: impl FnMut(BodyHandle, &mut Motion)) {
        self.begin_step().unwrap();
        self.solved = self.active().to_vec();
        for body in self.solved.clone() {
            let mut motion = self.motion(body).unwrap();
            solver(body, &mut motion);
            self.report(body, &motion).unwrap();
        }
        self.finish_step();
    }

    /// The second phase, for a test that ran the first itself.
    pub fn finish_step(&mut self) {
        self.evaluator.end_step(self.dt).unwrap();
        self.validate().unwrap();
        let step = self.totals().steps;
        self.log.extend(self.evaluator.events().iter().map(|event| (step, *event)));
    }

    pub fn step(&mut self) {
        let dt = self.dt;
        self.step_with(|_, motion| coast(motion, dt));
    }

    pub fn run(&mut self, steps: u32) {
        (0..steps).for_each(|_| self.step());
    }

    pub fn run_with(&mut self, steps: u32, mut solver: impl FnMut(BodyHandle, &mut Motion)) {
        (0..steps).for_each(|_| self.step_with(&mut solver));
    }

    /// Steps until all is asleep, and gives the number of steps that it took.
    #[track_caller]
    pub fn settle(&mut self) -> u32 {
        (1..=600)
            .find(|_| {
                self.step();
                self.is_settled()
            })
            .expect("the world should settle")
    }

    /// Checks that the world settles after one whole delay, to a step's rounding.
    #[track_caller]
    pub fn settle_after_the_delay(&mut self) {
        let steps = self.settle();
        assert!((DELAY..=DELAY + 1).contains(&steps), "settled after {steps} steps");
    }

    /// Steps once, and checks that the solver was given just these bodies.
    #[track_caller]
    pub fn next_solve_has(&mut self, bodies: &[BodyHandle]) {
        self.step();
        let sorted = |bodies: &[BodyHandle]| {
            bodies.iter().copied().collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(sorted(&self.solved), sorted(bodies));
    }

    #[track_caller]
    pub fn expect(&self, state: State, bodies: &[BodyHandle]) {
        for (i, &body) in bodies.iter().enumerate() {
            assert_eq!(
                self.state(body).unwrap(),
                state,
                "body {i} of the list, after step {}",
                self.totals().steps
            );
        }
    }

    pub fn is(&self, state: State, body: BodyHandle) -> bool {
        self.state(body).unwrap() == state
    }

    pub fn wakes_of(&self, body: BodyHandle) -> usize {
        self.log.iter().filter(|(_, event)| event.body() == body && event.woke()).count()
    }

    pub fn sleeps_of(&self, body: BodyHandle) -> usize {
        self.log.iter().filter(|(_, event)| event.body() == body && event.slept()).count()
    }
}

impl Deref for Host {
    type Target = Evaluator;

    fn deref(&self) -> &Evaluator {
        &self.evaluator
    }
}

impl DerefMut for Host {
    fn deref_mut(&mut self) -> &mut Evaluator {
        &mut self.evaluator
    }
}

/// Moves a body at its own velocities.
pub fn coast(motion: &mut Motion, dt: f32) {
    motion.position = (Vec3::from(motion.position) + Vec3::from(motion.velocity) * dt).into();
    if motion.angular_velocity != ZERO {
        turn(motion, Vec3::from(motion.angular_velocity) * dt);
    }
}

pub fn turn(motion: &mut Motion, by: Vec3) {
    motion.rotation =
        (Quat::from_scaled_axis(by) * Quat::from_array(motion.rotation)).normalize().into();
}

pub fn along_x(value: f32) -> [f32; 3] {
    [value, 0.0, 0.0]
}

/// A body that stays awake without moving.
pub fn insomniac() -> Body {
    Body::dynamic().with_can_sleep(false)
}
