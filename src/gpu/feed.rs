//! A resident host's own buffers.

use super::Gpu;
use super::commands::Binding;
use super::table::{Records, View, Window};
use crate::{GpuError, Result};

/// Where one quantity of every body or link is in the host's buffers: three `f32`s, or four for a
/// rotation, at `offset + index * stride` bytes, where `index` is the handle's
/// [`index`](crate::BodyHandle::index).
///
/// The buffer needs `STORAGE` usage, and the offset and stride must be multiples of four. It may be
/// larger than one binding.
#[derive(Clone, Debug)]
pub struct Field {
    spans: Vec<Span>,
}

#[derive(Clone, Debug)]
struct Span {
    first: u32,
    buffer: wgpu::Buffer,
    offset: u64,
    stride: u64,
}

impl Field {
    /// A quantity in one buffer.
    pub fn new(buffer: &wgpu::Buffer, offset: u64, stride: u64) -> Self {
        Self { spans: Vec::new() }.then(0, buffer, offset, stride)
    }

    /// Continues in another buffer, whose first record has the index `first`, for a world that
    /// one buffer cannot hold.
    #[must_use]
    pub fn then(mut self, first: u32, buffer: &wgpu::Buffer, offset: u64, stride: u64) -> Self {
        self.spans.push(Span { first, buffer: buffer.clone(), offset, stride });
        self
    }

    /// The buffer, offset and stride, unless it continues in another.
    pub(crate) fn in_one_buffer(&self) -> Option<(&wgpu::Buffer, u64, u64)> {
        let [Span { buffer, offset, stride, .. }] = self.spans.as_slice() else { return None };
        Some((buffer, *offset, *stride))
    }
}

/// The host's buffers that the kernels read in place of reports. Pass it to
/// [`bind_feed`](crate::Evaluator::bind_feed).
///
/// ```no_run
/// # fn bind(sleep: &mut islesleep::Evaluator, bodies: &islesleep::wgpu::Buffer) -> islesleep::Result<()> {
/// use islesleep::gpu::{Feed, Field};
///
/// // struct Body { position: vec3f, rotation: vec4f, velocity: vec3f, spin: vec3f }
/// let at = |offset| Field::new(bodies, offset, 64);
/// sleep.bind_feed(&Feed::new(at(0), at(16), at(32), at(48)))?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Feed {
    motion: [Field; 4],
    loads: [Option<Field>; 5],
    pub(super) workgroup_size: u32,
}

const MOTION_NAMES: [&str; 4] = ["position", "rotation", "velocity", "angular velocity"];
/// In the order of a `LoadRecord`, three words each.
const LOAD_NAMES: [&str; 5] =
    ["link force", "link torque", "link point", "link normal", "link hinge axis"];

impl Feed {
    /// The parts of each body's [`Motion`](crate::Motion).
    pub fn new(position: Field, rotation: Field, velocity: Field, angular_velocity: Field) -> Self {
        Self {
            motion: [position, rotation, velocity, angular_velocity],
            loads: Default::default(),
            workgroup_size: 64,
        }
    }

    /// Each link's force on its body `a`, which `frontier` needs. The entry of a link that is not
    /// simulated must keep its last value. Parts of a load that the feed does not give come from
    /// the link's [`Load`](crate::Load).
    #[must_use]
    pub fn with_link_forces(self, field: Field) -> Self {
        self.with_load(0, field)
    }

    /// Each link's torque on its body `a`, about its point.
    #[must_use]
    pub fn with_link_torques(self, field: Field) -> Self {
        self.with_load(1, field)
    }

    /// Where each link's force acts.
    #[must_use]
    pub fn with_link_points(self, field: Field) -> Self {
        self.with_load(2, field)
    }

    /// A unit vector for each link: the direction in which a contact pushes `a`, or the axis of a
    /// joint's [`free_linear`](crate::Load::free_linear).
    #[must_use]
    pub fn with_link_normals(self, field: Field) -> Self {
        self.with_load(3, field)
    }

    /// A unit vector for each joint: the axis of its [`free_angular`](crate::Load::free_angular).
    #[must_use]
    pub fn with_link_hinge_axes(self, field: Field) -> Self {
        self.with_load(4, field)
    }

    fn with_load(mut self, part: usize, field: Field) -> Self {
        self.loads[part] = Some(field);
        self
    }

    /// The workgroup size of the host's own passes, for
    /// [`ActiveSet::dispatch_args`](super::ActiveSet::dispatch_args). It is 64 unless set.
    #[must_use]
    pub fn with_workgroup_size(mut self, size: u32) -> Self {
        self.workgroup_size = size;
        self
    }

    pub(crate) fn has_points(&self) -> bool {
        self.loads[2].is_some()
    }

    pub(super) fn motion<'a>(&'a self, gpu: &'a Gpu) -> [HostRecords<'a>; 4] {
        [0, 1, 2, 3].map(|part| {
            HostRecords::new(
                gpu,
                MOTION_NAMES[part],
                &self.motion[part],
                if part == 1 { 16 } else { 12 },
            )
        })
    }

    /// The parts that the feed gives, each with its first word in a `LoadRecord`.
    pub(super) fn loads<'a>(
        &'a self,
        gpu: &'a Gpu,
    ) -> impl Iterator<Item = (u32, HostRecords<'a>)> {
        let given = self.loads.iter().zip(LOAD_NAMES).zip(0..);
        given.filter_map(|((field, name), part)| {
            Some((3 * part, HostRecords::new(gpu, name, field.as_ref()?, 12)))
        })
    }

    /// Checks that the buffers can be bound, and hold this many bodies and, for `frontier`, links.
    pub(super) fn check(&self, gpu: &Gpu, bodies: usize, links: Option<usize>) -> Result<()> {
        let size = self.workgroup_size;
        crate::numbers::require(size > 0, "the feed's workgroup size", size, "one or more")?;
        if links.is_some_and(|links| links > 0) && self.loads[0].is_none() {
            let problem =
                "is missing, and the frontier policy needs it; add it with Feed::with_link_forces"
                    .to_owned();
            return Err(GpuError::HostBuffer { what: LOAD_NAMES[0], problem }.into());
        }
        self.motion(gpu).iter().try_for_each(|records| records.check(bodies))?;
        self.loads(gpu).try_for_each(|(_, records)| records.check(links.unwrap_or(0)))
    }
}

/// A [`Field`] on a device.
pub(super) struct HostRecords<'a> {
    gpu: &'a Gpu,
    name: &'static str,
    spans: &'a [Span],
    /// The bytes of one value.
    width: u64,
}

impl<'a> HostRecords<'a> {
    fn new(gpu: &'a Gpu, name: &'static str, field: &'a Field, width: u64) -> Self {
        Self { gpu, name, spans: &field.spans, width }
    }

    /// How many values start at `offset` or later and end by `end`.
    fn fitting(&self, span: &Span, offset: u64, end: u64) -> u64 {
        end.checked_sub(offset.saturating_add(self.width)).map_or(0, |room| room / span.stride + 1)
    }

    fn check(&self, len: usize) -> Result<()> {
        let refuse =
            |problem: String| Err(GpuError::HostBuffer { what: self.name, problem }.into());
        for (index, span) in self.spans.iter().enumerate() {
            let Span { first, offset, stride, .. } = *span;
            if !span.buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
                return refuse(
                    "cannot be read by a shader; create it with BufferUsages::STORAGE".to_owned(),
                );
            }
            if offset % 4 != 0 || stride % 4 != 0 || !(self.width..1 << 30).contains(&stride) {
                let width = self.width;
                return refuse(format!(
                    "has offset {offset} and stride {stride}; use multiples of 4, and a stride from {width} to 1 GiB"
                ));
            }
            let next = self.spans.get(index + 1).map(|next| next.first);
            if next.is_some_and(|next| next <= first) {
                return refuse(
                    "has parts out of order; call Field::then with rising indices".to_owned(),
                );
            }
            let needed = next
                .map_or(len as u64, |next| u64::from(next).min(len as u64))
                .saturating_sub(first.into());
            let held = self.fitting(span, offset, span.buffer.size());
            if held < needed {
                return refuse(format!(
                    "holds {held} values from index {first}, and {needed} are needed; bind a larger one"
                ));
            }
        }
        Ok(())
    }
}

impl Records for HostRecords<'_> {
    fn window(&self, index: u32) -> Window {
        let next = self.spans.partition_point(|span| span.first <= index);
        let span = &self.spans[next - 1];
        // Windows start at fixed indices, whichever is asked for, so their bind groups can be kept.
        let alignment = u64::from(self.gpu.limits.min_storage_buffer_offset_alignment);
        let per_window = ((self.gpu.max_binding() - alignment) / span.stride).max(1);
        let skipped = u64::from(index - span.first) / per_window * per_window;
        let start = span.offset + skipped * span.stride;
        let offset = start / alignment * alignment;
        let size = (span.buffer.size() - offset).min(self.gpu.max_binding()) & !3;
        let len = self.fitting(span, start, offset + size).min(per_window);
        let first = span.first + skipped as u32;
        Window {
            binding: Binding { buffer: span.buffer.clone(), offset, size },
            view: View {
                first,
                ..View::rows(((start - offset) / 4) as u32, (span.stride / 4) as u32)
            },
            end: first
                .saturating_add(len as u32)
                .min(self.spans.get(next).map_or(u32::MAX, |next| next.first)),
        }
    }
}
