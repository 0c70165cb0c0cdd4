//! A feed's values as the shaders and the verifier read them: four words each, from a buffer or fixed.

use std::fmt::Write;
use std::mem::offset_of;

use super::bits::{AXIS_WORD, FRICTION_WORD, POINT_WORD, STRENGTHS_WORD};
use super::layout::{Layout, Parts, links_a_block};
use super::{DeviceFeed, JointLoad};
use crate::gpu::{Field, Gpu};
use crate::numbers::{is_sane, require};
use crate::{GpuError, MAX_BODIES, MAX_LINKS, Motion, Result, Settings};

/// One quantity. The shaders call `read_NAME`, and know its buffer as `host_BINDING`.
#[derive(Clone)]
pub(super) struct Input {
    pub name: &'static str,
    /// The same, but for the parts of a joint's load, which share one.
    binding: &'static str,
    pub source: Option<Source>,
    /// For each of the four words, where it is in a record.
    places: [Option<u32>; 4],
    defaults: [u32; 4],
}

#[derive(Clone)]
pub(super) struct Source {
    pub buffer: wgpu::Buffer,
    /// The bytes that are bound.
    pub offset: u64,
    pub size: u64,
    /// In words, within those.
    first: u32,
    stride: u32,
}

impl Input {
    pub fn wgsl(&self) -> String {
        let (name, buffer, mut words) = (self.name, self.buffer_name(), String::new());
        for (place, default) in self.places.iter().zip(self.defaults) {
            let _ = match self.source.as_ref().zip(*place) {
                Some((it, place)) => {
                    write!(
                        words,
                        "{buffer}[index * {}u + sizes.{name}_start + {place}u], ",
                        it.stride
                    )
                }
                None => write!(words, "{default}u, "),
            };
        }
        format!("fn read_{name}(index: u32) -> vec4<u32> {{ return vec4({words}); }}\n")
    }

    /// Whether the shaders that read the other can read this.
    pub fn is_read_as(&self, other: &Self) -> bool {
        let form =
            |it: &Self| (it.source.as_ref().map(|source| source.stride), it.places, it.defaults);
        form(self) == form(other)
    }

    /// Its member of the shaders' `sizes`.
    pub fn start(&self) -> (String, u64) {
        (format!("{}_start", self.name), self.source.as_ref().map_or(0, |it| it.first.into()))
    }

    /// Whether the evaluator clears it.
    pub fn is_written(&self) -> bool {
        matches!(self.name, "flags" | "resets")
    }

    pub fn buffer_name(&self) -> String {
        format!("host_{}", self.binding)
    }
}

/// In the order of [`DeviceFeed::inputs`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Position,
    Rotation,
    Velocity,
    Spin,
    Radius,
    Mass,
    Profile,
    World,
    Contact,
    ContactCount,
    Joint,
    JointCount,
    Force,
    Point,
    Normal,
    Friction,
    Inertia,
    Frame,
    GravityScale,
    LockedAxes,
    AppliedForce,
    AppliedTorque,
    Flags,
    Resets,
    JointForce,
    JointTorque,
    JointPoint,
    JointAxis,
    JointTurningAxis,
    JointFreedom,
    JointStrengths,
}

/// The inputs, read from copies of the host's buffers.
pub(super) struct Copied<'a> {
    /// Each with the place of its copy.
    inputs: Vec<(&'a Input, Option<usize>)>,
    copies: Vec<Vec<u32>>,
}

impl<'a> Copied<'a> {
    pub fn new(inputs: &'a [Input], buffers: &[wgpu::Buffer], copies: Vec<Vec<u32>>) -> Self {
        let place = |input: &Input| {
            buffers.iter().position(|it| Some(it) == input.source.as_ref().map(|it| &it.buffer))
        };
        Self { inputs: inputs.iter().map(|input| (input, place(input))).collect(), copies }
    }

    pub fn words(&self, quantity: Quantity, index: usize) -> [u32; 4] {
        let (input, copy) = self.inputs[quantity as usize];
        std::array::from_fn(|word| match (&input.source, copy, input.places[word]) {
            (Some(it), Some(copy), Some(place)) => {
                self.copies[copy][it.offset as usize / 4
                    + index * it.stride as usize
                    + (it.first + place) as usize]
            }
            _ => input.defaults[word],
        })
    }

    pub fn has(&self, quantity: Quantity) -> bool {
        self.inputs[quantity as usize].0.source.is_some()
    }

    pub fn word(&self, quantity: Quantity, index: usize) -> u32 {
        self.words(quantity, index)[0]
    }

    pub fn vector(&self, quantity: Quantity, index: usize) -> [f32; 3] {
        let [x, y, z, _] = self.words(quantity, index).map(f32::from_bits);
        [x, y, z]
    }

    pub fn motion(&self, body: usize) -> Motion {
        Motion {
            position: self.vector(Quantity::Position, body),
            rotation: self.words(Quantity::Rotation, body).map(f32::from_bits),
            velocity: self.vector(Quantity::Velocity, body),
            angular_velocity: self.vector(Quantity::Spin, body),
        }
    }
}

/// As the shaders read a vector that may not be finite.
pub(super) fn or_zero(vector: [f32; 3]) -> [f32; 3] {
    vector.map(|c| if is_sane(&[c]) { c } else { 0.0 })
}

pub(super) fn refuse<T>(what: &'static str, problem: impl Into<String>) -> Result<T> {
    Err(GpuError::HostBuffer { what, problem: problem.into() }.into())
}

/// Finds the part of a buffer that holds `count` records of `width` bytes.
fn source(gpu: &Gpu, what: &'static str, field: &Field, count: u32, width: u64) -> Result<Source> {
    let Some((buffer, start, stride)) = field.in_one_buffer() else {
        return refuse(what, "is in several parts; the device evaluator needs it in one");
    };
    if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
        return refuse(what, "cannot be read by a shader; create it with BufferUsages::STORAGE");
    } else if start % 4 != 0 || stride % 4 != 0 || count > 1 && stride < width || stride >= 1 << 30
    {
        return refuse(
            what,
            format!(
                "has offset {start} and stride {stride}; use multiples of 4, and a stride from {width} to 1 GiB"
            ),
        );
    }
    let end = start.saturating_add(u64::from(count.saturating_sub(1)) * stride + width);
    if end > buffer.size() {
        return refuse(
            what,
            format!(
                "has {} bytes, and {count} values need {end}; bind a larger one",
                buffer.size()
            ),
        );
    }
    let offset =
        start - start % u64::from(gpu.device().limits().min_storage_buffer_offset_alignment);
    gpu.check_binding(end - offset)?;
    Ok(Source {
        buffer: buffer.clone(),
        offset,
        size: end - offset,
        first: (start - offset) as u32 / 4,
        stride: stride as u32 / 4,
    })
}

impl DeviceFeed {
    pub(super) fn layout(&self, settings: &Settings) -> Result<Layout> {
        let (bodies, contacts) = (self.bodies, self.contacts.capacity);
        let joints = self.joints.as_ref().map_or(0, |joints| joints.capacity);
        let links = u64::from(contacts) + u64::from(joints);
        require(
            (1..=MAX_BODIES).contains(&(bodies as usize)),
            "the number of bodies",
            bodies,
            "from 1 to MAX_BODIES",
        )?;
        require(
            contacts > 0 && links <= MAX_LINKS as u64,
            "the capacity for pairs",
            links,
            "from 1 contact to MAX_LINKS",
        )?;
        require(
            (1..=1 << 16).contains(&self.workgroup_size),
            "the feed's workgroup size",
            self.workgroup_size,
            "from 1 to 65,536",
        )?;
        let worlds = self.worlds.as_ref().map_or(1, |(_, resets)| resets.size() / 4);
        require(
            (1..=1 << 21).contains(&worlds),
            "the number of words in the buffer of resets",
            worlds,
            "from 1 to 2,097,152",
        )?;
        let mut load_words = 0;
        if settings.is_frontier() {
            let needs = [
                ("force", self.forces.is_some(), "with_forces"),
                ("velocity", self.velocities.is_some(), "with_velocities"),
                ("mass", self.masses.is_some() || self.mass.is_some(), "with_masses or with_mass"),
            ];
            if let Some((what, _, call)) = needs.into_iter().find(|(_, is_given, _)| !is_given) {
                return refuse(
                    what,
                    format!(
                        "is missing, and the frontier policy needs it; add it with DeviceFeed::{call}"
                    ),
                );
            }
            let parts = [
                (self.joint_loads.is_some() && joints > 0, STRENGTHS_WORD + 1),
                (self.frictions.is_some(), FRICTION_WORD + 1),
                (self.points.is_some(), POINT_WORD + 3),
                (self.normals.is_some(), AXIS_WORD + 3),
            ];
            load_words = parts.iter().find(|(is_given, _)| *is_given).map_or(3, |part| part.1);
        }
        let is_loaded = |field: &Option<Field>| field.is_some() && settings.is_frontier();
        Ok(Layout {
            bodies,
            contacts,
            joints,
            worlds: worlds as u32,
            events: self.events,
            load_words,
            links_a_block: links_a_block(bodies, links),
            parts: Parts {
                joints: joints > 0,
                classes: self.radii.is_some() || self.profiles.len() > 1,
                inertias: is_loaded(&self.inertias),
                applied: [&self.gravity_scales, &self.applied_forces, &self.applied_torques]
                    .into_iter()
                    .any(is_loaded),
                locks: is_loaded(&self.locked_axes),
            },
        })
    }

    /// One for each [`Quantity`].
    pub(super) fn inputs(&self, gpu: &Gpu, layout: &Layout) -> Result<Vec<Input>> {
        let first =
            |words: u32| std::array::from_fn(|word| (word < words as usize).then_some(word as u32));
        let (one, two, vector) = (first(1), first(2), first(if self.is_planar { 2 } else { 3 }));
        let spin = if self.is_planar { [None, None, Some(0), None] } else { vector };
        let turn = if self.is_wxyz { [1, 2, 3, 0].map(Some) } else { first(4) };
        let Layout { bodies, contacts, joints, worlds, .. } = *layout;
        let (frontier, jointed) =
            (layout.is_frontier(), self.joints.as_ref().filter(|_| joints > 0));
        let flags = Field::new(&self.flags, 0, 4);
        let resets = self.worlds.as_ref().map(|(_, resets)| Field::new(resets, 0, 4));
        let moments = if self.is_planar { [Some(0), Some(0), Some(0), None] } else { vector };
        let frames = if self.inertias.is_some() { &self.inertia_frames } else { &None };
        let loaded = |field| Option::as_ref(field).filter(|_| frontier);
        let all = [
            ("position", Some(&self.positions), bodies, vector, 0.0),
            ("rotation", self.rotations.as_ref(), bodies, turn, 1.0),
            ("velocity", self.velocities.as_ref(), bodies, vector, 0.0),
            ("spin", self.angular_velocities.as_ref(), bodies, spin, 0.0),
            ("radius", self.radii.as_ref(), bodies, one, *self.radius_range.end() + 0.0),
            ("mass", loaded(&self.masses), bodies, one, self.mass.unwrap_or(1.0)),
            ("profile", self.profile_numbers.as_ref(), bodies, one, 0.0),
            ("world", self.worlds.as_ref().map(|it| &it.0), bodies, one, 0.0),
            ("contact", Some(&self.contacts.ends), contacts, two, 0.0),
            ("contact_count", Some(&self.contacts.count), 1, one, 0.0),
            ("joint", jointed.map(|it| &it.ends), joints, two, 0.0),
            ("joint_count", self.joints.as_ref().map(|it| &it.count), 1, one, 0.0),
            ("force", loaded(&self.forces), contacts, vector, 0.0),
            ("point", loaded(&self.points), contacts, vector, 0.0),
            ("normal", loaded(&self.normals), contacts, vector, 0.0),
            ("friction", loaded(&self.frictions), contacts, one, self.friction + 0.0),
            ("inertia", loaded(&self.inertias), bodies, moments, 0.0),
            ("frame", loaded(frames), bodies, turn, 1.0),
            ("gravity_scale", loaded(&self.gravity_scales), bodies, one, 1.0),
            ("locked_axes", loaded(&self.locked_axes), bodies, one, 0.0),
            ("applied_force", loaded(&self.applied_forces), bodies, vector, 0.0),
            ("applied_torque", loaded(&self.applied_torques), bodies, spin, 0.0),
            ("flags", Some(&flags), bodies, one, 0.0),
            ("resets", resets.as_ref(), worlds, one, 0.0),
        ];
        let mut inputs = Vec::new();
        for (name, field, count, places, default) in all {
            let width = 4 * u64::from(places.into_iter().flatten().max().unwrap_or(0) + 1);
            let source = field.map(|field| source(gpu, name, field, count, width)).transpose()?;
            let mut defaults = [0; 4];
            defaults[if matches!(name, "rotation" | "frame") { 3 } else { 0 }] = default.to_bits();
            inputs.push(Input { name, binding: name, source, places, defaults });
        }
        let (binding, width) = ("joint_load", size_of::<JointLoad>() as u64);
        let joint_loads = loaded(&self.joint_loads).filter(|_| jointed.is_some());
        let shared =
            joint_loads.map(|field| source(gpu, binding, field, joints, width)).transpose()?;
        for (name, offset, places) in [
            ("joint_force", offset_of!(JointLoad, force), first(3)),
            ("joint_torque", offset_of!(JointLoad, torque), first(3)),
            ("joint_point", offset_of!(JointLoad, point), first(3)),
            ("joint_axis", offset_of!(JointLoad, axes), first(3)),
            ("joint_turning_axis", offset_of!(JointLoad, axes) + 12, first(3)),
            ("joint_freedom", offset_of!(JointLoad, freedom), one),
            ("joint_strengths", offset_of!(JointLoad, strengths), two),
        ] {
            let places = places.map(|place| place.map(|place| place + offset as u32 / 4));
            inputs.push(Input { name, binding, source: shared.clone(), places, defaults: [0; 4] });
        }
        for cleared in inputs.iter().filter(|input| input.is_written()) {
            let buffer = |input: &Input| input.source.as_ref().map(|it| it.buffer.clone());
            if buffer(cleared).is_some()
                && inputs.iter().filter(|it| buffer(it) == buffer(cleared)).count() > 1
            {
                return refuse(
                    cleared.name,
                    "holds other values of the feed too; give it a buffer of its own",
                );
            }
        }
        Ok(inputs)
    }
}
