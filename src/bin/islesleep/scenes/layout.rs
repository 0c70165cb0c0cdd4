//! The parts that scenes are built from.

use rapier3d::prelude::*;

use super::stage::Stage;

/// Something that a scene does before each step, given the number of steps that are done.
pub type Action = Box<dyn FnMut(&mut Stage, u64) + Send>;

/// Measures how a run turns out. It looks at the world after each step, and its last value counts.
pub type Gauge = Box<dyn FnMut(&Stage) -> f32 + Send>;

/// A scene under construction.
#[derive(Default)]
pub struct Layout {
    pub world: PhysicsWorld,
    /// The dynamic bodies, in order of creation.
    pub dynamic: Vec<RigidBodyHandle>,
    pub script: Vec<Action>,
    /// Each with a name for what it measures.
    pub gauges: Vec<(&'static str, Gauge)>,
}

/// The same at every run.
pub struct Random(fastrand::Rng);

impl Random {
    pub fn new() -> Self {
        Self(fastrand::Rng::with_seed(0))
    }

    /// Each component is between -1 and 1.
    pub fn vector(&mut self) -> Vector {
        Vector::from_array([(); 3].map(|()| 2.0 * self.0.f32() - 1.0))
    }
}

/// The size, from `least` up, at which `count` is nearest to `wanted`.
pub fn size_for(wanted: usize, least: usize, count: impl Fn(usize) -> usize) -> usize {
    let mut size = least;
    while count(size + 1).abs_diff(wanted) < count(size).abs_diff(wanted) {
        size += 1;
    }
    size
}

/// A heap in which something still rolls after this many steps counts as settled.
const LONGEST_SETTLING: u32 = 1200;

/// The height of the highest of these bodies' centres.
pub fn highest(world: &PhysicsWorld, bodies: &[RigidBodyHandle]) -> f32 {
    bodies.iter().map(|&body| world.bodies[body].translation().y).fold(0.0, f32::max)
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
        let mut action = Some(action);
        self.always(move |stage, done| {
            if let Some(action) = action.take_if(|_| done == steps) {
                action(stage);
            }
        });
    }

    /// Schedules an action for before every step.
    pub fn always(&mut self, action: impl FnMut(&mut Stage, u64) + Send + 'static) {
        self.script.push(Box::new(action));
    }

    /// Adds a measure of how the run turns out.
    pub fn gauge(&mut self, name: &'static str, gauge: impl FnMut(&Stage) -> f32 + Send + 'static) {
        self.gauges.push((name, Box::new(gauge)));
    }

    /// Measures how high the highest of the bodies so far ends.
    pub fn gauge_height(&mut self) {
        let bodies = self.dynamic.clone();
        self.gauge("height, m", move |stage| highest(&stage.world, &bodies));
    }

    /// Measures how high the dynamic bodies end, on average.
    pub fn gauge_mean_height(&mut self) {
        self.gauge("mean height, m", |stage| {
            let heights =
                stage.dynamic.iter().map(|&body| stage.world.bodies[body].translation().y);
            heights.sum::<f32>() / stage.dynamic.len() as f32
        });
    }

    /// Lets what is there come to rest under Rapier's own sleep, before the scene's first step.
    pub fn settle(&mut self) {
        for _ in 0..LONGEST_SETTLING {
            self.world.step();
            if self.dynamic.iter().all(|&body| self.world.bodies[body].is_sleeping()) {
                break;
            }
        }
    }
}
