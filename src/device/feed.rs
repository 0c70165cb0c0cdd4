//! How a host describes its buffers.

use std::ops::RangeInclusive;

use crate::Profile;
use crate::gpu::Field;

/// A list of pairs of bodies that the host's shaders write: contacts, or joints.
#[derive(Clone, Debug)]
pub struct Pairs {
    pub(super) ends: Field,
    pub(super) count: Field,
    pub(super) capacity: u32,
}

impl Pairs {
    /// As the first index of a pair, it leaves that place of the list empty. Nothing else of the place is used.
    pub const EMPTY: u32 = u32::MAX;

    /// `ends` has two `u32`s for each of up to `capacity` pairs, and `count` one: how many there are now.
    ///
    /// The capacity must hold the pairs of all bodies, as when all are awake.
    pub fn new(ends: Field, count: Field, capacity: u32) -> Self {
        Self { ends, count, capacity }
    }
}

/// The host's buffers that a [`DeviceEvaluator`](super::DeviceEvaluator) reads. Each value of a body is
/// at its index, and each of a contact at its place in the list.
#[derive(Clone, Debug)]
pub struct DeviceFeed {
    pub(super) bodies: u32,
    pub(super) flags: wgpu::Buffer,
    pub(super) positions: Field,
    pub(super) contacts: Pairs,
    pub(super) joints: Option<Pairs>,
    pub(super) rotations: Option<Field>,
    pub(super) velocities: Option<Field>,
    pub(super) angular_velocities: Option<Field>,
    pub(super) forces: Option<Field>,
    pub(super) points: Option<Field>,
    pub(super) normals: Option<Field>,
    pub(super) radii: Option<Field>,
    pub(super) radius_range: RangeInclusive<f32>,
    pub(super) masses: Option<Field>,
    pub(super) mass: Option<f32>,
    pub(super) inertias: Option<Field>,
    pub(super) inertia_frames: Option<Field>,
    pub(super) gravity_scales: Option<Field>,
    pub(super) locked_axes: Option<Field>,
    pub(super) applied_forces: Option<Field>,
    pub(super) applied_torques: Option<Field>,
    pub(super) frictions: Option<Field>,
    pub(super) joint_loads: Option<Field>,
    pub(super) profile_numbers: Option<Field>,
    pub(super) profiles: Vec<Profile>,
    pub(super) worlds: Option<(Field, wgpu::Buffer)>,
    pub(super) friction: f32,
    pub(super) is_planar: bool,
    pub(super) is_wxyz: bool,
    pub(super) workgroup_size: u32,
    pub(super) events: u32,
}

macro_rules! fields {
    ($($(#[$meta:meta])* $field:ident, $with:ident: $kind:ty;)+) => {$(
        $(#[$meta])*
        #[must_use]
        pub fn $with(self, $field: $kind) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )+};
}

impl DeviceFeed {
    /// Room for the indices below `bodies`, none of which names a body yet.
    ///
    /// `flags` has a `u32` of [flags](super::flags) for each. The evaluator clears them, so that buffer
    /// must hold nothing else that it reads. `positions` are centres of mass.
    pub fn new(bodies: u32, flags: &wgpu::Buffer, positions: Field, contacts: Pairs) -> Self {
        Self {
            bodies,
            flags: flags.clone(),
            positions,
            contacts,
            joints: None,
            rotations: None,
            velocities: None,
            angular_velocities: None,
            forces: None,
            points: None,
            normals: None,
            radii: None,
            radius_range: 0.5..=0.5,
            masses: None,
            mass: None,
            inertias: None,
            inertia_frames: None,
            gravity_scales: None,
            locked_axes: None,
            applied_forces: None,
            applied_torques: None,
            frictions: None,
            joint_loads: None,
            profile_numbers: None,
            profiles: vec![Profile::new()],
            worlds: None,
            friction: 0.0,
            is_planar: false,
            is_wxyz: false,
            workgroup_size: 64,
            events: 0,
        }
    }

    fields! {
        /// Unit quaternions, as `xyzw`. Without them no body turns.
        rotations, with_rotations: Field;
        /// Without them only drift shows motion, so the settings must limit that.
        velocities, with_velocities: Field;
        /// In radians a second.
        angular_velocities, with_angular_velocities: Field;
        /// All joints, also those between sleepers. Set [`WAKE`](super::flags::WAKE) on the dynamic ends of
        /// one that comes, goes or changes.
        joints, with_joints: Pairs;
        /// For `frontier`: each contact's force on its first body, as the solver found it.
        forces, with_forces: Field;
        /// For `frontier`: where each force acts. Without them it acts on the centres of mass, which will
        /// do for spheres.
        points, with_points: Field;
        /// For `frontier`: the direction in which each contact pushes its first body. Without them, that of
        /// its force stands in, and a contact that only grazes counts as an impact.
        normals, with_normals: Field;
        /// For `frontier`: the coefficient of friction of every contact; zero unless set. Without friction,
        /// frozen contacts take up no sideways load.
        friction, with_friction: f32;
        /// For `frontier`: an `f32` coefficient of friction for each contact.
        frictions, with_frictions: Field;
        /// For `frontier`: a [`JointLoad`](super::JointLoad) for each joint. Without them, jointed bodies
        /// freeze and wake together.
        joint_loads, with_joint_loads: Field;
        /// For `frontier`: the mass of every body.
        mass, with_mass: f32;
        /// For `frontier`: an `f32` mass for each body.
        masses, with_masses: Field;
        /// For `frontier`: each body's three principal moments of inertia, or in 2D its one. Without them it
        /// turns as a solid sphere does.
        inertias, with_inertias: Field;
        /// For `frontier`: a quaternion for each body, from its principal axes to its own.
        inertia_frames, with_inertia_frames: Field;
        /// For `frontier`: an `f32` for each body, by which gravity is multiplied.
        gravity_scales, with_gravity_scales: Field;
        /// For `frontier`: a `u32` for each body. Bits 0 to 2 lock its motion along x, y and z, and bits 3
        /// to 5 about them.
        locked_axes, with_locked_axes: Field;
        /// For `frontier`: the force that the host applies to each body's centre of mass.
        applied_forces, with_applied_forces: Field;
        /// For `frontier`: the torque that the host applies to each body.
        applied_torques, with_applied_torques: Field;
        /// The workgroup size of the host's own passes, for
        /// [`ActiveSet::dispatch_args`](crate::gpu::ActiveSet::dispatch_args). It is 64 unless set.
        workgroup_size, with_workgroup_size: u32;
        /// How many events the device keeps between two [reports](super::DeviceEvaluator::report); none
        /// unless set.
        events, with_event_capacity: u32;
    }

    /// The radius of every body's bounding sphere; 0.5 unless set.
    #[must_use]
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radii: None, radius_range: radius..=radius, ..self }
    }

    /// An `f32` radius for each body. One below the range counts as its start. A negative one, or one
    /// above it, is a fault. Each doubling in the range takes 200 kB for each profile.
    #[must_use]
    pub fn with_radii(self, radii: Field, range: RangeInclusive<f32>) -> Self {
        Self { radii: Some(radii), radius_range: range, ..self }
    }

    /// A `u32` for each body: which of these profiles lies over the world's limits.
    #[must_use]
    pub fn with_profiles(self, numbers: Field, profiles: &[Profile]) -> Self {
        Self { profile_numbers: Some(numbers), profiles: profiles.to_vec(), ..self }
    }

    /// Many worlds in one space of indices. `worlds` has each body's `u32` world, which is read when it is
    /// added, removed or reset; `u32::MAX` is for a body of none, such as a floor that all share.
    ///
    /// `resets` has a `u32` for each world, and nothing else. A world whose word is not zero starts again,
    /// as if its bodies were removed and added, and the evaluator clears the word. They keep `DRIVEN`,
    /// `NEVER_SLEEP` and `NEVER_FREEZE`.
    #[must_use]
    pub fn with_worlds(self, worlds: Field, resets: &wgpu::Buffer) -> Self {
        Self { worlds: Some((worlds, resets.clone())), ..self }
    }

    /// Vectors have two components, and an angular velocity one: about z.
    #[must_use]
    pub fn with_two_components(self) -> Self {
        Self { is_planar: true, ..self }
    }

    /// Quaternions are stored as `wxyz`.
    #[must_use]
    pub fn with_wxyz(self) -> Self {
        Self { is_wxyz: true, ..self }
    }
}
