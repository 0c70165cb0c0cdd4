//! Reads the force and torque in an impulse joint.
//!
//! Rapier keeps the last substep's impulse for each row of a joint. The rows are not the joint's
//! axes: each is made orthogonal, under the bodies' masses, to the locked rows before it. So the
//! rows are built again here. Their order depends on whether Rapier solved the joint alone or in
//! a vector batch, which it does not tell; where both are possible, the reading is taken that
//! leaves an awake body in balance.

use std::ops::{Add, Mul, Sub};

use glam::{Quat, Vec3};

use super::contact_loads::contact_loads;
use super::description::user_forces;
use super::engine::prelude::{
    GenericJoint, ImpulseJoint, ImpulseJointHandle, JointAxesMask, PhysicsWorld, RigidBody,
    RigidBodyHandle,
};
use super::solve::{Solve, is_special};
use super::space::{self, JOINT_AXES};
use crate::{FreeAxes, Load};

/// Rapier batches only sets of at least this many joints.
const SMALLEST_BATCH: usize = 64;

/// The most joints of one body whose readings are tried in every combination.
const MOST_TRIED: usize = 6;

/// A force, and a torque about some point.
#[derive(Clone, Copy, Default)]
struct Wrench {
    force: Vec3,
    torque: Vec3,
}

impl Add for Wrench {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { force: self.force + other.force, torque: self.torque + other.torque }
    }
}

impl Sub for Wrench {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f32> for Wrench {
    type Output = Self;
    fn mul(self, scale: f32) -> Self {
        Self { force: self.force * scale, torque: self.torque * scale }
    }
}

impl Wrench {
    fn linear(force: Vec3) -> Self {
        let torque = Vec3::ZERO;
        Self { force, torque }
    }

    fn angular(torque: Vec3) -> Self {
        let force = Vec3::ZERO;
        Self { force, torque }
    }

    /// The same load, which is about `point`, about a body's centre of mass.
    fn on(self, body: &RigidBody, point: Vec3) -> Self {
        self + Self::angular((point - space::linear(body.center_of_mass())).cross(self.force))
    }

    /// The product of two loads about a body's centre, weighed by how readily it gives way.
    fn dot(self, other: Self, body: &RigidBody) -> f32 {
        let inv_mass = space::linear(body.mass_properties().effective_inv_mass);
        self.force.dot(other.force * inv_mass) + self.torque.dot(space::turning(body, other.torque))
    }
}

/// The order of a joint's locked rows. Axes 0 to 2 are linear, and 3 to 5 angular.
type Order = [usize; 6];
const ALONE: Order = [3, 4, 5, 0, 1, 2];
const BATCHED: Order = [0, 1, 2, 3, 4, 5];

/// Whether the adapter had a body's axes locked during the solve.
pub type IsHeld<'a> = &'a dyn Fn(RigidBodyHandle) -> bool;

/// One bit for each of the six axes that Rapier's mask holds.
fn six_bits(mask: JointAxesMask) -> u8 {
    let has = |index: Option<usize>| index.is_some_and(|index| mask.bits() >> index & 1 != 0);
    (0..6).map(|axis| u8::from(has(JOINT_AXES[axis])) << axis).sum()
}

/// A joint with its bodies and its frames in world space.
struct Placed<'a> {
    joint: &'a ImpulseJoint,
    bodies: [&'a RigidBody; 2],
    yields: [bool; 2],
    anchors: [Vec3; 2],
    frames: [Quat; 2],
    substep: f32,
}

impl<'a> Placed<'a> {
    fn new(
        world: &'a PhysicsWorld,
        solve: &mut Solve,
        is_held: IsHeld,
        joint: &'a ImpulseJoint,
    ) -> Option<Self> {
        let handles = [joint.body1(), joint.body2()];
        if !joint.data.is_enabled() || handles.iter().any(|&body| is_special(world, body)) {
            return None;
        }
        let bodies = [world.bodies.get(handles[0])?, world.bodies.get(handles[1])?];
        let poses = [
            bodies[0].position() * joint.data.local_frame1,
            bodies[1].position() * joint.data.local_frame2,
        ];
        Some(Self {
            joint,
            bodies,
            yields: [0, 1].map(|end| bodies[end].is_dynamic() && !is_held(handles[end])),
            anchors: poses.map(|pose| space::linear(pose.translation)),
            frames: poses.map(|pose| space::rotation(pose.rotation)),
            substep: solve.substep(world, handles.map(Some)),
        })
    }

    fn point(&self) -> Vec3 {
        self.anchors[1]
    }

    fn axis(&self, index: usize) -> Vec3 {
        self.frames[0] * Vec3::AXES[index % 3]
    }

    /// The row of a motor or a limit, if the axis has one of its own.
    fn free_row(&self, axis: usize) -> Option<Wrench> {
        let coupled = six_bits(self.joint.data.coupled_axes);
        if coupled & (1 << axis) == 0 {
            let along = self.axis(axis);
            return Some(if axis < 3 { Wrench::linear(along) } else { Wrench::angular(along) });
        }
        // Coupled axes share one row, which the first of them holds.
        let group = coupled & if axis < 3 { 0b000_111 } else { 0b111_000 };
        if group.trailing_zeros() as usize != axis {
            return None;
        }
        if axis < 3 {
            let gap = self.point() - self.anchors[0];
            let axes = (0..3).filter(|axis| group & (1 << axis) != 0);
            let gap: Vec3 = axes.map(|axis| gap.project_onto_normalized(self.axis(axis))).sum();
            return Some(Wrench::linear(gap.normalize_or_zero()));
        }
        let twist = Vec3::AXES[(group >> 3).trailing_ones() as usize % 3];
        let [from, to] = self.frames.map(|frame| frame * twist);
        Some(Wrench::angular(from.cross(to).normalize_or_zero()))
    }

    fn locked_row(&self, axis: usize) -> Wrench {
        if axis < 3 {
            return Wrench::linear(self.axis(axis));
        }
        Wrench::angular(space::locked_turn(self.frames, axis - 3))
    }

    fn product(&self, a: Wrench, b: Wrench) -> f32 {
        let on = |body: &RigidBody| a.on(body, self.point()).dot(b.on(body, self.point()), body);
        (0..2).filter(|&end| self.yields[end]).map(|end| on(self.bodies[end])).sum()
    }

    /// The load on the first body, about the joint's point.
    fn read(&self, order: Order) -> Wrench {
        let data = &self.joint.data;
        let has = |mask: JointAxesMask, index: usize| mask.bits() & (1 << index) != 0;
        let with_index = |axis: usize| Some((axis, JOINT_AXES[axis]?));
        let is_locked = |&(_, index): &(usize, usize)| has(data.locked_axes, index);
        let mut rows: Vec<(Wrench, f32)> = Vec::with_capacity(6);
        let orthogonal = |row: Wrench, rows: &[(Wrench, f32)]| {
            rows.iter().fold(row, |row, &(earlier, inv_square)| {
                row - earlier * (self.product(row, earlier) * inv_square)
            })
        };

        let mut total = Wrench::default();
        for (axis, index) in order.into_iter().filter_map(with_index).filter(is_locked) {
            let row = orthogonal(self.locked_row(axis), &rows);
            total = total + row * self.joint.impulses[index];
            let square = self.product(row, row);
            rows.push((row, if square > 0.0 { square.recip() } else { 0.0 }));
        }
        for (axis, index) in (0..6).filter_map(with_index).filter(|it| !is_locked(it)) {
            let Some(row) = self.free_row(axis) else { continue };
            if has(data.motor_axes, index) {
                total = total + row * data.motors[index].impulse;
            }
            if has(data.limit_axes, index) {
                total = total + orthogonal(row, &rows) * data.limits[index].impulse;
            }
        }
        total * self.substep.recip()
    }

    /// The axes of one kind that are not locked. A motor or a limit takes up no further load.
    fn free_axes(&self, first: usize) -> FreeAxes {
        let locked = !(six_bits(!self.joint.data.locked_axes) >> first) & 0b111;
        let axis = |bits: u8| self.axis(bits.trailing_zeros() as usize).to_array();
        match locked.count_ones() {
            0 => FreeAxes::All,
            1 => FreeAxes::AllBut(axis(locked)),
            2 => FreeAxes::Along(axis(!locked)),
            _ => FreeAxes::None,
        }
    }
}

/// Whether Rapier may have solved a joint in a batch, and the order of its rows would then differ.
fn is_in_doubt(world: &PhysicsWorld, joint: &GenericJoint) -> bool {
    let locked = six_bits(joint.locked_axes);
    world.impulse_joints.len() >= SMALLEST_BATCH
        && (locked & 0b000_111 != 0 && locked & 0b111_000 != 0)
        && (joint.motor_axes - joint.locked_axes).is_empty()
        && (joint.limit_axes & joint.coupled_axes).is_empty()
}

/// Gravity, the user's forces and all contacts on a body, about its centre of mass.
fn load_without_joints(world: &PhysicsWorld, solve: &mut Solve, body: RigidBodyHandle) -> Wrench {
    let rigid = &world.bodies[body];
    let [force, torque] = user_forces(rigid);
    let weight = space::linear(world.gravity) * rigid.mass() * rigid.gravity_scale();
    let mut total = Wrench { force: weight + force, torque };
    let (substep, mut loads) = (solve.substep(world, [Some(body), None]), Vec::new());
    for &own in rigid.colliders() {
        for pair in world.contact_pairs_with(own) {
            contact_loads(world, pair, own, [solve.dt, substep], &mut loads);
            for (force, point) in loads.iter().filter_map(|load| load.force().zip(load.point())) {
                total = total + Wrench::linear(force.into()).on(rigid, point.into());
            }
        }
    }
    total
}

/// The order of rows under which a joint's dynamic end is nearest to balance.
///
/// Loads are read only at bodies that rest or move slowly, so balance is what to expect.
fn balancing_order(
    world: &PhysicsWorld,
    solve: &mut Solve,
    is_held: IsHeld,
    handle: ImpulseJointHandle,
    placed: &Placed,
) -> Order {
    let end = usize::from(!placed.yields[0]);
    let (body, rigid) = ([placed.joint.body1(), placed.joint.body2()][end], placed.bodies[end]);
    let mut known = load_without_joints(world, solve, body);
    // What reading each joint as batched would add, with the joint in question first.
    let mut shifts = Vec::new();
    for (first, _, other, joint) in world.impulse_joints_with(body) {
        let Some(joint) = Placed::new(world, solve, is_held, joint) else { continue };
        let sign = if first == body { 1.0 } else { -1.0 };
        let read = |order| joint.read(order).on(rigid, joint.point()) * sign;
        known = known + read(ALONE);
        if is_in_doubt(world, &joint.joint.data) {
            let place = if other == handle { 0 } else { shifts.len() };
            shifts.insert(place, read(BATCHED) - read(ALONE));
        }
    }
    // Past those that are tried one by one, the rest count as one.
    while shifts.len() > MOST_TRIED
        && let Some(last) = shifts.pop()
    {
        shifts[MOST_TRIED - 1] = shifts[MOST_TRIED - 1] + last;
    }
    let imbalance = |choice: &u32| {
        let chosen = shifts.iter().enumerate().filter(|(bit, _)| choice & (1 << bit) != 0);
        let net = chosen.fold(known, |net, (_, &shift)| net + shift);
        net.dot(net, rigid)
    };
    let best = (0..1 << shifts.len()).min_by(|a, b| imbalance(a).total_cmp(&imbalance(b)));
    if best.is_some_and(|choice| choice & 1 != 0) { BATCHED } else { ALONE }
}

/// The load of a joint that took part in the last solve, where it can be known.
pub fn joint_load(
    world: &PhysicsWorld,
    solve: &mut Solve,
    is_held: IsHeld,
    handle: ImpulseJointHandle,
) -> Option<Load> {
    let joint = world.impulse_joints.get(handle)?;
    let placed = Placed::new(world, solve, is_held, joint)?;
    let order = if is_in_doubt(world, &joint.data) {
        balancing_order(world, solve, is_held, handle, &placed)
    } else {
        ALONE
    };
    let Wrench { force, torque } = placed.read(order);
    let has_axes = (0.5..2.0).contains(&placed.frames[0].length_squared());
    (has_axes && (force + torque + placed.point()).is_finite()).then(|| {
        Load::new()
            .with_force(force)
            .with_torque(torque)
            .with_point(placed.point())
            .with_free_linear(placed.free_axes(0))
            .with_free_angular(placed.free_axes(3))
    })
}

/// The same to keep while both bodies are still.
///
/// A limit lets go and catches again from one substep to the next, so one reading says little. The
/// force of such a joint is left unknown, and the evaluator works it out from the bodies' balance.
pub fn lasting_load(joint: &GenericJoint, read: Load) -> Load {
    let limits = joint.limit_axes - joint.locked_axes - joint.coupled_axes;
    match read.point() {
        Some(point) if !limits.is_empty() => Load::new()
            .with_point(point)
            .with_free_linear(read.free_linear())
            .with_free_angular(read.free_angular()),
        _ => read,
    }
}
