//! A small world with an adapter, checked after every step.

use islesleep::rapier::Adapter;
use islesleep::{Backend, Evaluator, Policy, Settings, State};
use rapier3d::prelude::*;

pub use crate::tools::{Heard, Touching, copy, poses, reload};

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

pub fn kinematic(x: f32, y: f32) -> RigidBodyBuilder {
    RigidBodyBuilder::kinematic_velocity_based().translation(Vector::new(x, y, 0.0))
}

pub fn fixed(x: f32, y: f32) -> RigidBodyBuilder {
    RigidBodyBuilder::fixed().translation(Vector::new(x, y, 0.0))
}

pub fn watched(shape: ColliderBuilder) -> ColliderBuilder {
    shape.active_events(ActiveEvents::COLLISION_EVENTS)
}

pub fn each_policy(test: impl Fn(Rig)) {
    for policy in [Policy::Island, Policy::Frontier] {
        println!("under {policy}");
        test(Rig::new(policy));
    }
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

    /// Lays so many cubes beside a stack at the origin that it is part of a large pile.
    pub fn crowd(&mut self) {
        (1..=32).for_each(|x| _ = self.stack::<1>(x as f32));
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

    /// A pyramid of cubes in the plane z = 0, with the top one last.
    pub fn wall(&mut self, rows: usize, shape: &ColliderBuilder) -> Vec<RigidBodyHandle> {
        let places = (0..rows).flat_map(|row| (0..rows - row).map(move |column| [row, column]));
        let at = |[row, column]: [f32; 2]| dynamic(1.05 * (column + row / 2.0), row + 0.5, 0.0);
        places.map(|place| self.add(at(place.map(|i| i as f32)), shape.clone())).collect()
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
        &mut self.world.bodies[body]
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
        }
    }
}

#[track_caller]
pub fn assert_near(found: Vector, expected: Vector, within: f32) {
    let error = found.distance(expected);
    assert!(error <= within, "{found} is {error} from {expected}");
}
