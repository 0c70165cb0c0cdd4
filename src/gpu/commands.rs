//! A list of GPU commands, with the uploads and bind groups that they need.
//!
//! Commands are planned first and encoded afterwards, so that a fault while planning leaves a
//! host's encoder untouched. A queue write lands before the whole submission, so only upload
//! buffers, parameters and globals get one; every other buffer changes by a command, in order.
//!
//! Whatever a step needs is kept for the next, and only what differs is written again: a steady
//! step creates nothing and uploads only its [`Globals`].

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::pipelines::{Module, PARAMS_SIZE, WORKGROUP_SIZE};
use crate::equilibrium::Pace;
use crate::rest::Step;
use crate::{GpuError, Result, Traffic};

/// Dispatches whose parameters share one buffer.
const PARAMS_PER_BUFFER: usize = 128;
/// Uploads go through buffers of at most this many bytes.
const LARGEST_UPLOAD: u64 = 32 << 20;
/// The smallest upload buffer, which is kept for good.
const SMALLEST_UPLOAD: u64 = 1 << 16;
/// A bind group or a larger upload buffer is dropped after this many rounds without use.
const PATIENCE: u64 = 4;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Globals {
    pub step: Step,
    pub pace: Pace,
    /// Comes back with the verdicts, and so proves that they are this step's.
    pub ticket: u32,
}

/// A range of a buffer, as a pass binds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Binding {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub size: u64,
}

impl From<&wgpu::Buffer> for Binding {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self { buffer: buffer.clone(), offset: 0, size: buffer.size() }
    }
}

pub(super) enum Command {
    Dispatch {
        module: Module,
        entry: usize,
        group: wgpu::BindGroup,
        params: u32,
        groups: [u32; 2],
    },
    Copy {
        source: wgpu::Buffer,
        from: u64,
        destination: wgpu::Buffer,
        to: u64,
        size: u64,
    },
    Clear {
        buffer: wgpu::Buffer,
        size: u64,
    },
    /// The dispatches from here to the next other command are timed.
    Time(wgpu::QuerySet),
    Resolve(wgpu::QuerySet, wgpu::Buffer),
}

/// A buffer that is replaced by a larger one when it is too small. Its contents are then lost.
pub(super) struct Elastic {
    label: &'static str,
    usage: Usage,
    pub buffer: Option<wgpu::Buffer>,
    /// What [`Commands::keep_equal`] last wrote.
    contents: Vec<u32>,
}

impl Elastic {
    pub fn new(label: &'static str, usage: Usage) -> Self {
        Self { label, usage, buffer: None, contents: Vec::new() }
    }

    pub fn storage(label: &'static str) -> Self {
        Self::new(label, Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC)
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.as_ref().map_or(0, wgpu::Buffer::size)
    }
}

struct Upload {
    buffer: wgpu::Buffer,
    used: u64,
    last_round: u64,
}

/// A module, the buffer that holds the parameters, and the storage bindings.
type GroupKey = (Module, usize, Vec<Binding>);

pub(super) struct Commands {
    pub gpu: Gpu,
    pub traffic: Traffic,
    /// How many buffers there have ever been.
    pub created: u32,
    pub globals: wgpu::Buffer,
    list: Vec<Command>,
    /// Where the commands end that only bring our own buffers up to date.
    updates_end: Option<usize>,
    params_buffers: Vec<wgpu::Buffer>,
    /// What each place in them holds.
    params: Vec<[u8; PARAMS_SIZE]>,
    params_used: usize,
    uploads: Vec<Upload>,
    groups: FxHashMap<GroupKey, (wgpu::BindGroup, u64)>,
    round: u64,
}

impl Commands {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = Usage::UNIFORM | Usage::COPY_DST | Usage::COPY_SRC;
        Self {
            globals: create(gpu, "islesleep globals", size_of::<Globals>() as u64, usage),
            gpu: gpu.clone(),
            traffic: Traffic::default(),
            created: 1,
            list: Vec::new(),
            updates_end: None,
            params_buffers: Vec::new(),
            params: Vec::new(),
            params_used: 0,
            uploads: Vec::new(),
            groups: FxHashMap::default(),
            round: 0,
        }
    }

    /// Starts using the parameters and upload buffers from their beginnings again. All that was
    /// planned so far must have been submitted, since queue writes come before a whole submission.
    pub fn next_round(&mut self) {
        self.round += 1;
        self.params_used = 0;
        let round = self.round;
        self.uploads.retain(|upload| {
            upload.buffer.size() <= SMALLEST_UPLOAD || upload.last_round + PATIENCE > round
        });
        self.uploads.iter_mut().for_each(|upload| upload.used = 0);
        self.groups.retain(|_, (_, last_round)| *last_round + PATIENCE > round);
    }

    pub fn bytes(&self) -> u64 {
        let uploads = self.uploads.iter().map(|upload| &upload.buffer);
        uploads.chain(&self.params_buffers).chain([&self.globals]).map(wgpu::Buffer::size).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn buffer(&mut self, label: &'static str, size: u64, usage: Usage) -> Result<wgpu::Buffer> {
        if size > self.gpu.max_binding() {
            let limit = "max_storage_buffer_binding_size";
            return Err(
                GpuError::LimitTooLow { limit, have: self.gpu.max_binding(), need: size }.into()
            );
        }
        self.traffic.allocations += 1;
        self.created = self.created.wrapping_add(1);
        Ok(create(&self.gpu, label, size, usage))
    }

    /// A size to allocate that leaves room to grow.
    pub fn roomy(&self, bytes: u64) -> u64 {
        bytes.max(1024).next_power_of_two().min(self.gpu.max_binding()).max(bytes)
    }

    pub fn fit(&mut self, elastic: &mut Elastic, bytes: u64) -> Result<wgpu::Buffer> {
        if let Some(buffer) = elastic.buffer.as_ref().filter(|buffer| buffer.size() >= bytes) {
            return Ok(buffer.clone());
        }
        elastic.contents.clear();
        Ok(elastic
            .buffer
            .insert(self.buffer(elastic.label, self.roomy(bytes), elastic.usage)?)
            .clone())
    }

    /// Makes a buffer start with `words`, uploading the stretches that differ.
    pub fn keep_equal(&mut self, elastic: &mut Elastic, words: &[u32]) -> Result<wgpu::Buffer> {
        /// Each stretch costs a command, so a change in more places goes up as one.
        const MOST_STRETCHES: usize = 256;
        const BLOCK: usize = 32;
        let buffer = self.fit(elastic, size_of_val(words) as u64)?;
        let mut stretches: Vec<std::ops::Range<usize>> = Vec::new();
        for (block, start) in words.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            let (end, is_full) = (start + block.len(), stretches.len() == MOST_STRETCHES);
            match stretches.last_mut() {
                _ if elastic.contents.get(start..end) == Some(block) => {}
                Some(last) if last.end == start || is_full => last.end = end,
                _ => stretches.push(start..end),
            }
        }
        for stretch in stretches {
            let mut at = stretch.start;
            for chunk in words[stretch].chunks(self.largest_upload()) {
                let (source, first) = self.upload(chunk)?;
                self.copy(
                    &source,
                    4 * u64::from(first),
                    &buffer,
                    4 * at as u64,
                    size_of_val(chunk) as u64,
                );
                elastic.contents.resize(elastic.contents.len().max(at + chunk.len()), 0);
                elastic.contents[at..at + chunk.len()].copy_from_slice(chunk);
                at += chunk.len();
            }
        }
        Ok(buffer)
    }

    /// The same by a queue write, for when no command is waiting to be submitted.
    pub fn overwrite(&mut self, elastic: &mut Elastic, words: &[u32]) -> Result<()> {
        let buffer = self.fit(elastic, size_of_val(words) as u64)?;
        if elastic.contents != words {
            self.write(&buffer, 0, bytemuck::cast_slice(words));
            words.clone_into(&mut elastic.contents);
        }
        Ok(())
    }

    pub fn write(&mut self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.traffic.upload_bytes += bytes.len() as u64;
            self.gpu.queue.write_buffer(buffer, offset, bytes);
        }
    }

    /// The most words that one [`upload`](Self::upload) takes.
    pub fn largest_upload(&self) -> usize {
        (LARGEST_UPLOAD.min(self.gpu.max_binding()) / 4) as usize
    }

    /// Puts words where this round's passes can read them. Returns the buffer and the first word.
    pub fn upload(&mut self, words: &[u32]) -> Result<(wgpu::Buffer, u32)> {
        let size = size_of_val(words) as u64;
        let index =
            match self.uploads.iter().position(|upload| upload.used + size <= upload.buffer.size())
            {
                Some(index) => index,
                None => {
                    let buffer = self.buffer(
                        "islesleep upload",
                        self.roomy(size.max(SMALLEST_UPLOAD)),
                        Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC,
                    )?;
                    self.uploads.push(Upload { buffer, used: 0, last_round: 0 });
                    self.uploads.len() - 1
                }
            };
        let upload = &mut self.uploads[index];
        let (buffer, offset) = (upload.buffer.clone(), upload.used);
        (upload.used, upload.last_round) = (offset + size, self.round);
        self.write(&buffer, offset, bytemuck::cast_slice(words));
        Ok((buffer, (offset / 4) as u32))
    }

    /// Plans `count` invocations of an entry point.
    pub fn dispatch(
        &mut self,
        module: Module,
        entry: usize,
        bindings: Vec<Binding>,
        params: &impl Pod,
        count: u32,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let groups = grid(&self.gpu.limits, count.div_ceil(WORKGROUP_SIZE))?;
        let (params_buffer, params) = self.place_params(bytemuck::bytes_of(params))?;
        let key = (module, params_buffer, bindings);
        let group = match self.groups.get_mut(&key) {
            Some((group, last_round)) => {
                *last_round = self.round;
                group.clone()
            }
            None => {
                let group = self.bind(&key);
                self.groups.insert(key, (group.clone(), self.round));
                group
            }
        };
        self.list.push(Command::Dispatch { module, entry, group, params, groups });
        Ok(())
    }

    fn place_params(&mut self, bytes: &[u8]) -> Result<(usize, u32)> {
        let stride = PARAMS_SIZE
            .next_multiple_of(self.gpu.limits.min_uniform_buffer_offset_alignment as usize);
        let (index, offset) =
            (self.params_used / PARAMS_PER_BUFFER, self.params_used % PARAMS_PER_BUFFER * stride);
        if index == self.params_buffers.len() {
            let buffer = self.buffer(
                "islesleep parameters",
                (PARAMS_PER_BUFFER * stride) as u64,
                Usage::UNIFORM | Usage::COPY_DST,
            )?;
            self.params_buffers.push(buffer);
            self.params.resize((index + 1) * PARAMS_PER_BUFFER, [0; PARAMS_SIZE]);
        }
        let held = &mut self.params[self.params_used][..bytes.len()];
        if held != bytes {
            held.copy_from_slice(bytes);
            self.write(&self.params_buffers[index].clone(), offset as u64, bytes);
        }
        self.params_used += 1;
        Ok((index, offset as u32))
    }

    fn bind(&mut self, (module, params_buffer, storage): &GroupKey) -> wgpu::BindGroup {
        let params = Binding {
            size: PARAMS_SIZE as u64,
            ..Binding::from(&self.params_buffers[*params_buffer])
        };
        let uniforms = [Binding::from(&self.globals), params];
        let entries: Vec<_> = (0..)
            .zip(uniforms.iter().chain(storage))
            .map(|(binding, Binding { buffer, offset, size })| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset: *offset,
                    size: wgpu::BufferSize::new(*size),
                }),
            })
            .collect();
        self.traffic.allocations += 1;
        let layout = &self.gpu.pipelines.get(&self.gpu.device, *module).layout;
        self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(module.label()),
            layout,
            entries: &entries,
        })
    }

    pub fn copy(
        &mut self,
        source: &wgpu::Buffer,
        from: u64,
        destination: &wgpu::Buffer,
        to: u64,
        size: u64,
    ) {
        self.list.push(Command::Copy {
            source: source.clone(),
            from,
            destination: destination.clone(),
            to,
            size,
        });
    }

    pub fn clear(&mut self, buffer: &wgpu::Buffer, size: u64) {
        self.list.push(Command::Clear { buffer: buffer.clone(), size });
    }

    /// Times what `plan` adds, which must be dispatches only, into the first two words of 64 bits
    /// of `buffer`.
    pub fn timed(
        &mut self,
        queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
        plan: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let start = self.list.len();
        plan(self)?;
        if let Some((queries, buffer)) = queries {
            self.list.insert(start, Command::Time(queries.clone()));
            self.list.push(Command::Resolve(queries, buffer));
        }
        Ok(())
    }

    /// Starts the plan with updates that were encoded before, and never ran.
    pub fn repeat(&mut self, missed: Vec<Command>) {
        self.list.splice(..0, missed);
    }

    /// What is planned from here on reads the host's buffers, and is planned anew if it never runs.
    pub fn end_updates(&mut self) {
        self.updates_end.get_or_insert(self.list.len());
    }

    /// Encodes what was planned, and returns the updates among it.
    pub fn encode(&mut self, encoder: &mut wgpu::CommandEncoder) -> Vec<Command> {
        let updates = self.updates_end.take().unwrap_or(self.list.len());
        let is_dispatch = |command: &Command| matches!(command, Command::Dispatch { .. });
        let mut queries = None;
        for run in self.list.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b)) {
            match &run[0] {
                Command::Copy { source, from, destination, to, size } => {
                    encoder.copy_buffer_to_buffer(source, *from, destination, *to, *size)
                }
                Command::Clear { buffer, size } => encoder.clear_buffer(buffer, 0, Some(*size)),
                Command::Time(set) => queries = Some(set),
                Command::Resolve(set, buffer) => encoder.resolve_query_set(set, 0..2, buffer, 0),
                Command::Dispatch { .. } => self.encode_pass(encoder, run, queries.take()),
            }
        }
        self.list.truncate(updates);
        self.list.drain(..).collect()
    }

    fn encode_pass(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        dispatches: &[Command],
        queries: Option<&wgpu::QuerySet>,
    ) {
        let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("islesleep"),
            timestamp_writes,
        });
        for command in dispatches {
            if let Command::Dispatch { module, entry, group, params, groups: [x, y] } = command {
                pass.set_pipeline(
                    &self.gpu.pipelines.get(&self.gpu.device, *module).pipelines[*entry],
                );
                pass.set_bind_group(0, group, &[*params]);
                pass.dispatch_workgroups(*x, *y, 1);
            }
        }
    }
}

fn create(gpu: &Gpu, label: &'static str, size: u64, usage: Usage) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage,
        mapped_at_creation: false,
    })
}

/// Lays workgroups out in two dimensions, with as few to spare as will do.
pub(super) fn grid(limits: &wgpu::Limits, groups: u32) -> Result<[u32; 2]> {
    let most = limits.max_compute_workgroups_per_dimension;
    let rows = groups.div_ceil(most).max(1);
    if rows > most {
        let limit = "max_compute_workgroups_per_dimension";
        return Err(GpuError::LimitTooLow {
            limit,
            have: most.into(),
            need: u64::from(groups.isqrt()) + 1,
        }
        .into());
    }
    Ok([groups.div_ceil(rows), rows])
}
