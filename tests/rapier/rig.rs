//! A small world with an adapter, checked after every step.

use std::sync::Mutex;

use islesleep::rapier::Adapter;
use islesleep::{Backend, Evaluator, Policy, Settings, State};
use rapier3d::prelude::*;

pub const GRAVITY: f32 = 9.81;

pub fn evaluator(settings: Settings) -> Evaluator {
    Evaluator::new(settings, Backend::cpu().verified()).unwrap()
}

pub fn settings(policy: Policy) -> Settings {
    Settings::default().with_policy(policy)
}

pub fn cube() -> ColliderBuilder {
    ColliderBuilder::cuboid(0.5, 0.5, 0.5)
}

pub fn dynamic(x: f32, y: f32, z: f32) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(Vector::new(x, y, z))
}

/// The events that reach the user.
#[derive(Default)]
pub struct Heard {
    pub collisions: Mutex<Vec<CollisionEvent>>,
    pub forces: Mutex<Vec<f32>>,
}

impl EventHandler for Heard {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        _: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        self.collisions.lock().unwrap().push(event);
    }

    fn handle_contact_force_event(
        &self,
        _: f32,
        _: &RigidBodySet,
        _: &ColliderSet,
        _: &ContactPair,
        force: f32,
    ) {
        self.forces.lock().unwrap().push(force);
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

pub struct Rig {
    pub world: PhysicsWorld,
    pub sleep: Adapter,
    pub ground: RigidBodyHandle,
    pub heard: Heard,
    pub hooks: Box<dyn PhysicsHooks>,
    /// Steps the world without the adapter, and lets nothing sleep.
    pub sleep_off: bool,
}

impl Rig {
    /// A world with a floor at height zero.
    pub fn new(policy: Policy) -> Self {
        Self::with(settings(policy))
    }

    pub fn with(settings: Settings) -> Self {
        let mut world = PhysicsWorld::new();
        let floor = RigidBodyBuilder::fixed().translation(Vector::Y * -0.5);
        let (ground, _) = world.insert(floor, ColliderBuilder::cuboid(100.0, 0.5, 100.0));
        Self {
            world,
            sleep: Adapter::new(evaluator(settings)),
            ground,
            heard: Heard::default(),
            hooks: Box::new(()),
            sleep_off: false,
        }
    }

    /// Plays `scene` under `frontier` and with sleep off, and returns both results in that order.
    pub fn against_sleep_off<T>(scene: impl Fn(&mut Self) -> T) -> [T; 2] {
        [false, true].map(|sleep_off| scene(&mut Self { sleep_off, ..Self::new(Policy::Frontier) }))
    }

    pub fn add(&mut self, body: RigidBodyBuilder, shape: ColliderBuilder) -> RigidBodyHandle {
        let body = if self.sleep_off { body.can_sleep(false) } else { body };
        self.world.insert(body, shape).0
    }

    /// Cubes of 1 m and 1 kg, from the floor up.
    pub fn stack<const N: usize>(&mut self, x: f32) -> [RigidBodyHandle; N] {
        std::array::from_fn(|level| self.add(dynamic(x, level as f32 + 0.5, 0.0), cube()))
    }

    /// Lays a 10 g body that never sleeps on a top face. Under `frontier` all below it freezes.
    pub fn restless_on(&mut self, x: f32, top: f32) -> RigidBodyHandle {
        let shape = ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(0.01);
        self.add(dynamic(x, top + 0.1, 0.0).can_sleep(false), shape)
    }

    /// A stack at the origin that has been run until it is frozen.
    pub fn frozen_stack<const N: usize>(&mut self) -> [RigidBodyHandle; N] {
        let stack = self.stack(0.0);
        self.restless_on(0.0, N as f32);
        self.run(150);
        self.assert_frozen(&stack);
        stack
    }

    /// A stack at the origin that sleeps in the way that is particular to the policy.
    pub fn sleeping_stack<const N: usize>(&mut self) -> [RigidBodyHandle; N] {
        if self.sleep.evaluator().settings().policy() == Policy::Frontier {
            return self.frozen_stack();
        }
        let stack = self.stack(0.0);
        self.run(90);
        self.assert_parked(&stack);
        stack
    }

    pub fn run(&mut self, steps: usize) {
        for _ in 0..steps {
            if self.sleep_off {
                self.world.step_with_events(&*self.hooks, &self.heard);
                continue;
            }
            self.sleep.step_with_events(&mut self.world, &*self.hooks, &self.heard).unwrap();
            self.sleep.evaluator().validate().unwrap();
        }
    }

    pub fn edit(&mut self, body: RigidBodyHandle) -> &mut RigidBody {
        self.sleep.body_mut(&mut self.world, body).unwrap()
    }

    pub fn collider(&self, body: RigidBodyHandle) -> ColliderHandle {
        self.world.bodies[body].colliders()[0]
    }

    pub fn at(&self, body: RigidBodyHandle) -> Vector {
        self.world.bodies[body].translation()
    }

    pub fn state(&self, body: RigidBodyHandle) -> State {
        self.sleep.state(body).unwrap()
    }

    pub fn wakes(&self) -> u64 {
        self.sleep.evaluator().totals().wakes
    }

    /// The collision events since the last call.
    pub fn events(&self) -> Vec<CollisionEvent> {
        std::mem::take(&mut self.heard.collisions.lock().unwrap())
    }

    #[track_caller]
    pub fn assert_awake(&self, bodies: &[RigidBodyHandle]) {
        for &body in bodies {
            assert_eq!(self.state(body), State::Awake, "{body:?}");
            let rigid = &self.world.bodies[body];
            assert!(rigid.is_dynamic() && !rigid.is_sleeping(), "{body:?}");
        }
    }

    /// Asleep to the evaluator, and by Rapier's own sleep.
    #[track_caller]
    pub fn assert_parked(&self, bodies: &[RigidBodyHandle]) {
        for &body in bodies {
            assert_eq!(self.state(body), State::Asleep, "{body:?}");
            let rigid = &self.world.bodies[body];
            assert!(rigid.is_dynamic() && rigid.is_sleeping(), "{body:?}");
        }
    }

    #[track_caller]
    pub fn assert_frozen(&self, bodies: &[RigidBodyHandle]) {
        for &body in bodies.iter().filter(|_| !self.sleep_off) {
            assert!(self.sleep.is_frozen(body), "{}", self.sleep.explain(body).unwrap().unwrap());
            assert!(!self.world.bodies[body].is_dynamic(), "{body:?}");
        }
    }
}

#[track_caller]
pub fn assert_near(found: Vector, expected: Vector, within: f32) {
    let error = found.distance(expected);
    assert!(error <= within, "{found} is {error} from {expected}");
}
