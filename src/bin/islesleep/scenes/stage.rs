//! What a scene's script may do to a running world.

use islesleep::rapier::Adapter;
use islesleep::rapier::on_device::DeviceHost;
use rapier3d::prelude::*;

/// A running world. Its edits work alike under each kind of sleep.
pub struct Stage {
    pub(super) world: PhysicsWorld,
    pub(super) dynamic: Vec<RigidBodyHandle>,
    pub(super) adapter: Option<Adapter>,
    /// In place of the adapter.
    pub(super) device: Option<DeviceHost>,
}

impl Stage {
    /// Adds a dynamic body.
    pub fn add(&mut self, body: RigidBodyBuilder, shape: ColliderBuilder) -> RigidBodyHandle {
        let (handle, _) = self.world.insert(body, shape);
        self.dynamic.push(handle);
        handle
    }

    /// Sets a box down at rest on a body whose top face is `top` above its origin.
    pub fn lay_on(&mut self, base: RigidBodyHandle, top: f32, half: Vector, mass: f32) {
        let pose = *self.world.bodies[base].position() * Pose::translation(0.0, top + half.y, 0.0);
        self.add(
            RigidBodyBuilder::dynamic().pose(pose),
            ColliderBuilder::cuboid(half.x, half.y, half.z).mass(mass),
        );
    }

    /// Sets a body's velocity and wakes it.
    pub fn push(&mut self, body: RigidBodyHandle, velocity: Vector) {
        let body = match &mut self.device {
            Some(device) => device.body_mut(&mut self.world, body),
            None => self.world.bodies.get_mut(body),
        };
        body.expect("scenes remove no body").set_linvel(velocity, true);
    }

    /// Sets the speed of the motor on a joint's axis and wakes its ends.
    pub fn drive(&mut self, joint: ImpulseJointHandle, axis: JointAxis, speed: f32) {
        let joint = match &mut self.adapter {
            Some(adapter) => adapter.impulse_joint_mut(&mut self.world, joint, true),
            None => self.world.impulse_joints.get_mut(joint, true),
        };
        joint.expect("scenes remove no joint").data.motors[axis as usize].target_vel = speed;
    }
}
