//! The active set and the states, as buffers for a resident host's own passes.

use super::commands::{Commands, Elastic, grid};
use super::table::Table;
use crate::world::World;
use crate::world::bodies::Status;
use crate::world::updates::Updates;
use crate::{Error, Result};

/// What a resident host dispatches over, from
/// [`encode_active_set`](crate::Evaluator::encode_active_set).
///
/// A [`DeviceEvaluator`](crate::device::DeviceEvaluator::active) gives one too, and says there when it is current.
///
/// The buffers are current as of the last `encode_active_set` or `encode_end_step`. When a step
/// leaves nothing awake they follow that too, by the time of the queue's next submission.
///
/// They stay the same from step to step until the world outgrows them. Keep the last value, and
/// make new bind groups when a new one is not equal to it.
///
/// ```wgsl
/// @group(0) @binding(0) var<storage, read> awake: array<u32>;  // list()
/// @group(0) @binding(1) var<uniform> args: vec4<u32>;          // dispatch_args()
///
/// @compute @workgroup_size(64)
/// fn integrate(@builtin(global_invocation_id) id: vec3<u32>) {
///     let entry = id.y * args.x * 64u + id.x;
///     if entry < args.w {
///         let body = awake[entry];
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActiveSet {
    list: wgpu::Buffer,
    states: wgpu::Buffer,
    dispatch_args: wgpu::Buffer,
}

impl ActiveSet {
    pub(crate) fn new([list, states, dispatch_args]: [wgpu::Buffer; 3]) -> Self {
        Self { list, states, dispatch_args }
    }

    /// A `u32` for each awake body: its [index](crate::BodyHandle::index), in the order of
    /// [`active`](crate::Evaluator::active). Entries past the count are stale.
    pub fn list(&self) -> &wgpu::Buffer {
        &self.list
    }

    /// A `u32` for each body index: 0 for a static or kinematic body or none, 1 pending, 2 awake,
    /// 3 checking, 4 asleep.
    pub fn states(&self) -> &wgpu::Buffer {
        &self.states
    }

    /// Four `u32`s: workgroups in x, y and z for `dispatch_workgroups_indirect`, then the number of
    /// awake bodies. It can also be bound as a uniform or a storage buffer. The y count is one
    /// until x would pass the device's limit.
    pub fn dispatch_args(&self) -> &wgpu::Buffer {
        &self.dispatch_args
    }
}

/// Words this near each other share a queue write, which costs more than a few thousand bytes do.
const LONGEST_GAP: u32 = 1024;

pub(super) struct Outputs {
    list: Table,
    states: Table,
    args: Elastic,
}

impl Outputs {
    pub fn new() -> Self {
        use wgpu::BufferUsages as Usage;
        let usage =
            Usage::INDIRECT | Usage::UNIFORM | Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC;
        Self {
            list: Table::unpaged("islesleep active list", 1),
            states: Table::unpaged("islesleep states", 1),
            args: Elastic::new("islesleep dispatch arguments", usage),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.list.bytes() + self.states.bytes() + self.args.bytes()
    }

    /// Writes the entries of the rows that changed, and the states that did.
    pub fn update(
        &mut self,
        commands: &mut Commands,
        world: &World,
        updates: &mut Updates,
        rows: &[u32],
        workgroup_size: u32,
    ) -> Result<ActiveSet> {
        // Both are as long as the world from the start, so that waking replaces no buffer.
        let slots = world.bodies.core.len().max(1) as u32;
        self.list.grow(commands, slots)?;
        self.states.grow(commands, slots)?;
        self.list
            .write_each(commands, rows.iter().map(|&row| (row, world.rows.slot(row as usize))))?;
        self.states.write_each(
            commands,
            updates.statuses.take().into_iter().map(|slot| (slot, state_code(world, slot))),
        )?;

        let args = dispatch_args(commands, world, workgroup_size)?;
        commands.keep_equal(&mut self.args, &args)?;
        self.buffers()
    }

    /// Does the same between steps, by queue writes. The host may take no further step, so there
    /// may be no encoder to put a command in.
    pub fn refresh(
        &mut self,
        commands: &mut Commands,
        world: &World,
        updates: &mut Updates,
        workgroup_size: u32,
    ) -> Result<ActiveSet> {
        let (slots, mut statuses) = (world.bodies.core.len() as u32, updates.statuses.take());
        // The next step needs these too. No row changes hands unless a status changes.
        let mut rows = if statuses.is_empty() { Vec::new() } else { updates.rows.members() };
        if self.states.bytes() < 4 * u64::from(slots.max(1)) {
            *self = Self::new();
            self.list.grow(commands, slots.max(1))?;
            self.states.grow(commands, slots.max(1))?;
            (statuses, rows) = ((0..slots).collect(), (0..slots).collect());
        }
        rows.retain(|&row| (row as usize) < world.rows.awake);
        let args = dispatch_args(commands, world, workgroup_size)?;
        commands.overwrite(&mut self.args, &args)?;
        let active = self.buffers()?;
        write_runs(commands, &active.states, &statuses, |slot| state_code(world, slot));
        write_runs(commands, &active.list, &rows, |row| world.rows.slot(row as usize));
        Ok(active)
    }

    fn buffers(&self) -> Result<ActiveSet> {
        match [self.list.first_page(), self.states.first_page(), self.args.buffer.as_ref()]
            .map(|it| it.cloned())
        {
            [Some(list), Some(states), Some(dispatch_args)] => {
                Ok(ActiveSet { list, states, dispatch_args })
            }
            _ => Err(Error::Invariant("the active set has no buffers".to_owned())),
        }
    }
}

fn dispatch_args(commands: &Commands, world: &World, workgroup_size: u32) -> Result<[u32; 4]> {
    let awake = world.rows.awake as u32;
    grid(&commands.gpu.limits, awake.div_ceil(workgroup_size)).map(|[x, y]| [x, y, 1, awake])
}

/// Writes the words at these indices, which ascend, and those in the short gaps between them.
fn write_runs(
    commands: &mut Commands,
    buffer: &wgpu::Buffer,
    indices: &[u32],
    word: impl Fn(u32) -> u32,
) {
    for run in indices.chunk_by(|a, b| b - a <= LONGEST_GAP) {
        let words: Vec<u32> = (run[0]..=run[run.len() - 1]).map(&word).collect();
        commands.write(buffer, 4 * u64::from(run[0]), bytemuck::cast_slice(&words));
    }
}

fn state_code(world: &World, slot: u32) -> u32 {
    match world.status(slot) {
        Status::Vacant | Status::Static | Status::Kinematic => 0,
        Status::Held | Status::Pending => 1,
        Status::Awake => 2,
        Status::Checking => 3,
        Status::Asleep => 4,
    }
}
