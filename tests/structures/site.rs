//! A Rapier world with a floor, stepped under `frontier` or with sleep off.

use std::sync::LazyLock;

use islesleep::gpu::Gpu;
use islesleep::rapier::Adapter;
use islesleep::rapier::on_device::{Capacities, DeviceHost};
use islesleep::{Backend, Evaluator, LinkKind, Load, Policy, Settings};
use rapier3d::prelude::*;

pub const G: f32 = 9.81;
pub const STEPS_A_SECOND: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Judge {
    SleepOff,
    Evaluator,
    /// Each of its steps is verified.
    Device,
}

pub const EVALUATORS: [Judge; 2] = [Judge::Evaluator, Judge::Device];

enum Sleep {
    Off,
    Adapter(Box<Adapter>),
    Device(Box<DeviceHost>),
}

/// All sites have the same capacities, so that a driver can reuse its compiled shaders.
fn device_host(settings: Settings) -> DeviceHost {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().unwrap());
    let capacities = Capacities { bodies: 1024, contacts: 32_768, joints: 4096 };
    DeviceHost::new(&GPU, settings, capacities).unwrap().verified().unwrap()
}

pub struct Site {
    pub world: PhysicsWorld,
    sleep: Sleep,
    pub ground: RigidBodyHandle,
    /// That of the bodies which are added from now on.
    pub friction: f32,
}

pub fn at(x: f32, y: f32) -> Vector {
    Vector::new(x, y, 0.0)
}

pub fn cuboid(size: Vector) -> ColliderBuilder {
    ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
}

impl Site {
    pub fn new(judge: Judge, friction: f32) -> Self {
        let mut world = PhysicsWorld::new();
        let floor = cuboid(Vector::new(400.0, 1.0, 400.0)).friction(friction);
        let (ground, _) = world.insert(RigidBodyBuilder::fixed().translation(at(0.0, -0.5)), floor);
        let settings = Settings::default().with_policy(Policy::Frontier);
        let adapter = || Adapter::new(Evaluator::new(settings, Backend::cpu()).unwrap());
        let sleep = match judge {
            Judge::SleepOff => Sleep::Off,
            Judge::Evaluator => Sleep::Adapter(adapter().into()),
            Judge::Device => Sleep::Device(device_host(settings).into()),
        };
        Self { world, sleep, ground, friction }
    }

    /// Of two frictions that meet, the lesser holds.
    pub fn add(&mut self, body: RigidBodyBuilder, shape: ColliderBuilder) -> RigidBodyHandle {
        let body = if matches!(self.sleep, Sleep::Off) { body.can_sleep(false) } else { body };
        let shape = shape.friction(self.friction);
        self.world.insert(body, shape.friction_combine_rule(CoefficientCombineRule::Min)).0
    }

    /// A box that stands on the point `foot`.
    pub fn block(&mut self, foot: Vector, size: Vector, mass: f32) -> RigidBodyHandle {
        let body = RigidBodyBuilder::dynamic().translation(foot + at(0.0, size.y / 2.0));
        self.add(body, cuboid(size).mass(mass))
    }

    pub fn fixed_block(&mut self, foot: Vector, size: Vector) -> RigidBodyHandle {
        self.add(RigidBodyBuilder::fixed().translation(foot + at(0.0, size.y / 2.0)), cuboid(size))
    }

    /// Joins two bodies where they stand. The joint's x axis comes to lie along `axis`.
    pub fn join(
        &mut self,
        [a, b]: [RigidBodyHandle; 2],
        point: Vector,
        axis: Vector,
        joint: impl Into<GenericJoint>,
    ) -> ImpulseJointHandle {
        let frame = Pose::from_parts(point, Rotation::from_rotation_arc(Vector::X, axis));
        let mut joint = joint.into();
        joint.local_frame1 = self.world.bodies[a].position().inv_mul(&frame);
        joint.local_frame2 = self.world.bodies[b].position().inv_mul(&frame);
        joint.contacts_enabled = a == self.ground;
        self.world.insert_impulse_joint(a, b, joint)
    }

    /// Mounts a small rotor over the point `top` of a body, so that its island never sleeps whole.
    pub fn rotor_on(&mut self, base: RigidBodyHandle, top: Vector) {
        let (hub, mass) = (top + at(0.0, 0.05), self.world.bodies[base].mass() / 100.0);
        let body = RigidBodyBuilder::dynamic().translation(hub);
        let rotor = self.add(body, cuboid(Vector::new(0.2, 0.02, 0.05)).mass(mass));
        let motor = RevoluteJointBuilder::new(Vector::X).motor_velocity(3.0, 10.0);
        self.join([base, rotor], hub, Vector::Y, motor);
    }

    pub fn edit(&mut self, body: RigidBodyHandle) -> &mut RigidBody {
        match &mut self.sleep {
            Sleep::Device(it) => it.body_mut(&mut self.world, body).unwrap(),
            Sleep::Adapter(_) | Sleep::Off => &mut self.world.bodies[body],
        }
    }

    pub fn edit_joint(&mut self, joint: ImpulseJointHandle) -> &mut GenericJoint {
        let joint = match &mut self.sleep {
            Sleep::Adapter(it) => it.impulse_joint_mut(&mut self.world, joint, true),
            Sleep::Device(_) | Sleep::Off => self.world.impulse_joints.get_mut(joint, true),
        };
        &mut joint.unwrap().data
    }

    pub fn step(&mut self) {
        match &mut self.sleep {
            Sleep::Adapter(it) => it.step(&mut self.world).unwrap(),
            Sleep::Device(it) => it.step(&mut self.world).unwrap(),
            Sleep::Off => self.world.step(),
        }
    }

    pub fn run(&mut self, seconds: f32) {
        (0..(seconds * STEPS_A_SECOND as f32) as u32).for_each(|_| self.step());
    }

    pub fn pose(&self, body: RigidBodyHandle) -> Pose {
        *self.world.bodies[body].position()
    }

    /// With sleep off, nothing need be frozen, so all count.
    pub fn count_frozen(&self, bodies: &[RigidBodyHandle]) -> usize {
        let is_frozen = |&&body: &&RigidBodyHandle| match &self.sleep {
            Sleep::Adapter(it) => it.is_frozen(body),
            Sleep::Device(it) => it.is_frozen(body),
            Sleep::Off => true,
        };
        bodies.iter().filter(is_frozen).count()
    }

    /// Whether nine tenths of these bodies are frozen.
    pub fn has_frozen(&self, bodies: &[RigidBodyHandle]) -> bool {
        10 * self.count_frozen(bodies) >= 9 * bodies.len()
    }

    /// The weight that a weld to the ground bears. Of a frozen body, the device gives the other loads.
    pub fn weight_on(&self, weld: ImpulseJointHandle) -> f32 {
        let joint = self.world.impulse_joints.get(weld).unwrap();
        let (body, parameters) = (joint.body2(), &self.world.integration_parameters);
        let lift = |load: Load| load.force().unwrap()[1];
        match &self.sleep {
            Sleep::Adapter(it) => -lift(it.joint_load(&self.world, weld).unwrap().unwrap()),
            Sleep::Device(it) if it.is_frozen(body) => {
                let index = it.handle(body).unwrap().index() as u32;
                let links = it.frozen_links().unwrap().into_iter();
                let on_it =
                    links.filter(|it| it.kind == LinkKind::Contact && it.ends.contains(&index));
                let loads = on_it
                    .map(|it| if it.ends[0] == index { -lift(it.load) } else { lift(it.load) });
                G * self.world.bodies[body].mass() + loads.sum::<f32>()
            }
            _ => joint.impulses[1].abs() * parameters.num_solver_iterations as f32 / parameters.dt,
        }
    }
}
