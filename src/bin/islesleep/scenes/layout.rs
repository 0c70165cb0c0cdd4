//! The parts that scenes are built from.

use rapier3d::prelude::*;

use super::stage::Stage;

/// Something that a scene does while it runs.
pub type Action = Box<dyn FnOnce(&mut Stage) + Send>;

/// A scene under construction.
#[derive(Default)]
pub struct Layout {
    pub world: PhysicsWorld,
    /// The dynamic bodies, in order of creation.
    pub dynamic: Vec<RigidBodyHandle>,
    /// Each action, with the number of steps that come before it.
    pub script: Vec<(u64, Action)>,
}

/// A box with the given half extents.
pub fn cuboid(half: Vector) -> ColliderBuilder {
    ColliderBuilder::cuboid(half.x, half.y, half.z)
}

/// A cube with the given edge.
pub fn cube(edge: f32) -> ColliderBuilder {
    cuboid(Vector::splat(edge / 2.0))
}

/// A dynamic body without damping.
pub fn dynamic(at: Vector) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(at)
}

/// A dynamic body with the damping that a game gives to things that swing or roll.
pub fn damped(at: Vector) -> RigidBodyBuilder {
    dynamic(at).linear_damping(0.5).angular_damping(0.5)
}

impl Layout {
    /// Adds a dynamic body.
    pub fn add(&mut self, body: RigidBodyBuilder, shape: ColliderBuilder) -> RigidBodyHandle {
        let (handle, _) = self.world.insert(body, shape);
        self.dynamic.push(handle);
        handle
    }

    /// Adds a fixed box.
    pub fn block(&mut self, at: Vector, half: Vector) -> RigidBodyHandle {
        let body = RigidBodyBuilder::fixed().translation(at);
        self.world.insert(body, cuboid(half)).0
    }

    /// Adds a square floor whose top is at height zero.
    pub fn ground(&mut self, half_width: f32) -> RigidBodyHandle {
        self.block(Vector::Y * -0.5, Vector::new(half_width, 0.5, half_width))
    }

    /// Joins two bodies where they stand, at a point and along an axis in world space.
    pub fn join(
        &mut self,
        [a, b]: [RigidBodyHandle; 2],
        at: Vector,
        axis: Vector,
        joint: impl Into<GenericJoint>,
    ) -> ImpulseJointHandle {
        let frame = Pose::from_parts(at, Rotation::from_rotation_arc(Vector::X, axis));
        let mut joint = joint.into();
        joint.local_frame1 = self.world.bodies[a].position().inv_mul(&frame);
        joint.local_frame2 = self.world.bodies[b].position().inv_mul(&frame);
        joint.contacts_enabled = false;
        self.world.insert_impulse_joint(a, b, joint)
    }

    /// Joins two bodies by a free hinge.
    pub fn hinge(&mut self, bodies: [RigidBodyHandle; 2], at: Vector, axis: Vector) {
        self.join(bodies, at, axis, RevoluteJoint::new(Vector::X));
    }

    /// Schedules an action for when `steps` steps are done.
    pub fn after(&mut self, steps: u64, action: impl FnOnce(&mut Stage) + Send + 'static) {
        self.script.push((steps, Box::new(action)));
    }
}
