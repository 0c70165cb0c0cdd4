//! The device's buffers and pipelines, and recording a phase.

use wgpu::BufferUsages as Usage;
use wgpu::util::DeviceExt;

use super::inputs::Input;
use super::layout::{Layout, Own};
use super::passes::{Params, Pass, phases};
use super::rules::{Class, Rules, Terms};
use super::shader::{Declared, Library, preamble};
use crate::Result;
use crate::gpu::Gpu;

/// Each dispatch's parameters are this many bytes after the last's, which any device can bind.
const PARAMS_STRIDE: usize = 256;
const LABEL: Option<&str> = Some("islesleep device evaluator");

struct Compiled {
    name: &'static str,
    /// Places among the buffers.
    uses: Vec<usize>,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: u32,
}

pub(super) struct Kernels {
    gpu: Gpu,
    /// Those of the [layout](Layout::buffers) come first, and the classes last.
    pub buffers: Vec<Declared>,
    compiled: Vec<Compiled>,
    /// For each phase, places in `compiled`.
    phases: [Vec<usize>; 3],
    rules_layout: wgpu::BindGroupLayout,
    rules: wgpu::BindGroup,
    params: wgpu::Buffer,
    /// Two for each dispatch of a step, if they are timed.
    pub timestamps: Option<wgpu::QuerySet>,
}

fn entry(
    binding: usize,
    ty: wgpu::BufferBindingType,
    has_dynamic_offset: bool,
) -> wgpu::BindGroupLayoutEntry {
    wgpu::BindGroupLayoutEntry {
        binding: binding as u32,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
        count: None,
    }
}

/// Rules and classes never change in place. A queue write would reach the steps that are recorded
/// already, and a copy would be lost with a dropped encoder.
fn constant(device: &wgpu::Device, label: &str, contents: &[u8], usage: Usage) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some(label),
        contents,
        usage,
    })
}

fn bind<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    buffers: impl Iterator<Item = wgpu::BufferBinding<'a>>,
) -> wgpu::BindGroup {
    let entry = |(buffer, binding)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(buffer),
    };
    let entries: Vec<_> = buffers.zip(0..).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: LABEL, layout, entries: &entries })
}

fn bind_rules(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    rules: &Rules,
    params: &wgpu::Buffer,
) -> wgpu::BindGroup {
    let rules = constant(device, "islesleep rules", bytemuck::bytes_of(rules), Usage::UNIFORM);
    let size = wgpu::BufferSize::new(size_of::<Params>() as u64);
    let params = wgpu::BufferBinding { buffer: params, offset: 0, size };
    bind(device, layout, [rules.as_entire_buffer_binding(), params].into_iter())
}

fn bind_storage(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    uses: &[usize],
    buffers: &[Declared],
) -> wgpu::BindGroup {
    let used = uses.iter().map(|&place| &buffers[place]);
    bind(
        device,
        layout,
        used.map(|it| wgpu::BufferBinding { buffer: &it.buffer, offset: it.offset, size: it.size }),
    )
}

pub(super) fn declare(
    gpu: &Gpu,
    layout: &Layout,
    inputs: &[Input],
    classes: &[Class],
) -> Result<Vec<Declared>> {
    layout.buffers().iter().try_for_each(|(.., words)| gpu.check_binding(4 * words))?;
    gpu.check_binding(size_of_val(classes) as u64)?;
    let own = |(name, kind, words): (&str, &'static str, u64)| {
        let more =
            if name.ends_with("args") { Usage::INDIRECT | Usage::UNIFORM } else { Usage::empty() };
        let buffer = gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some(&format!("islesleep {name}")),
            size: 4 * words,
            usage: Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | more,
            mapped_at_creation: false,
        });
        Declared { name: name.to_owned(), kind, is_written: true, buffer, offset: 0, size: None }
    };
    let mut buffers: Vec<_> = layout.buffers().map(own).into();
    for input in inputs {
        let (name, is_written) = (input.buffer_name(), input.is_written());
        match &input.source {
            _ if buffers.iter().any(|known| known.name == name) => {}
            Some(source) => buffers.push(Declared {
                name,
                kind: "array<u32>",
                is_written,
                buffer: source.buffer.clone(),
                offset: source.offset,
                size: wgpu::BufferSize::new(source.size),
            }),
            None => buffers.extend(is_written.then(|| own((&name, "array<u32>", 1)))),
        }
    }
    buffers.push(class_table(gpu, classes));
    Ok(buffers)
}

fn class_table(gpu: &Gpu, classes: &[Class]) -> Declared {
    let buffer =
        constant(gpu.device(), "islesleep classes", bytemuck::cast_slice(classes), Usage::STORAGE);
    Declared {
        name: "classes".to_owned(),
        kind: "array<Class>",
        is_written: false,
        buffer,
        offset: 0,
        size: None,
    }
}

/// All the shaders of an evaluator with this feed.
pub(super) fn library(
    gpu: &Gpu,
    layout: &Layout,
    terms: &Terms,
    workgroup: u32,
    inputs: &[Input],
) -> Library {
    let most_groups = gpu.device().limits().max_compute_workgroups_per_dimension.min(1 << 30);
    let own = [("HOST_WORKGROUP", workgroup), ("MOST_GROUPS", most_groups)];
    Library::new(layout, &preamble(layout, terms, inputs, &own))
}

impl Kernels {
    pub fn new(
        gpu: &Gpu,
        layout: &Layout,
        terms: &Terms,
        classes: &[Class],
        workgroup: u32,
        inputs: &[Input],
    ) -> Result<Self> {
        let (device, buffers) = (gpu.device(), declare(gpu, layout, inputs, classes)?);
        let library = library(gpu, layout, terms, workgroup, inputs);
        let group_layout = |entries: &[_]| {
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: LABEL,
                entries,
            })
        };
        let uniform = wgpu::BufferBindingType::Uniform;
        let rules_layout = group_layout(&[entry(0, uniform, false), entry(1, uniform, true)]);
        let compile = |pass: Pass| {
            let (label, shader) = (Some(pass.name), library.shader(pass.name, &buffers));
            let storage = |(binding, &place): (usize, &usize)| {
                let read_only = !buffers[place].is_written;
                entry(binding, wgpu::BufferBindingType::Storage { read_only }, false)
            };
            let own =
                group_layout(&shader.buffers.iter().enumerate().map(storage).collect::<Vec<_>>());
            let source = wgpu::ShaderSource::Wgsl(shader.source.into());
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts: &[Some(&own), Some(&rules_layout)],
                    immediate_size: 0,
                })),
                module: &device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: label,
                compilation_options: Default::default(),
                cache: None,
            });
            Compiled {
                name: pass.name,
                bindings: bind_storage(device, &own, &shader.buffers, &buffers),
                uses: shader.buffers,
                layout: own,
                pipeline,
                groups: pass.groups(gpu, layout),
            }
        };
        let (mut compiled, mut params) = (Vec::<Compiled>::new(), Vec::new());
        let phases = phases(layout).map(|phase| {
            let place = |(pass, own): (Pass, Params)| {
                params.extend(bytemuck::bytes_of(&own));
                params.resize(params.len().next_multiple_of(PARAMS_STRIDE), 0);
                compiled.iter().position(|known| known.name == pass.name).unwrap_or_else(|| {
                    compiled.push(compile(pass));
                    compiled.len() - 1
                })
            };
            phase.dispatches.into_iter().map(place).collect::<Vec<_>>()
        });
        let timestamps = gpu.timed.then(|| {
            device.create_query_set(&wgpu::QuerySetDescriptor {
                label: LABEL,
                ty: wgpu::QueryType::Timestamp,
                count: 2 * phases.iter().flatten().count() as u32,
            })
        });
        let params = constant(device, "islesleep dispatches", &params, Usage::UNIFORM);
        let rules = bind_rules(device, &rules_layout, &terms.rules(0.0), &params);
        let gpu = gpu.clone();
        Ok(Self { gpu, buffers, compiled, phases, rules_layout, rules, params, timestamps })
    }

    pub fn buffer(&self, own: Own) -> &wgpu::Buffer {
        &self.buffers[own as usize].buffer
    }

    pub fn set_rules(&mut self, rules: &Rules) {
        self.rules = bind_rules(self.gpu.device(), &self.rules_layout, rules, &self.params);
    }

    pub fn set_classes(&mut self, classes: &[Class]) {
        let last = self.buffers.len() - 1;
        self.buffers[last] = class_table(&self.gpu, classes);
        for it in self.compiled.iter_mut().filter(|it| it.uses.contains(&last)) {
            it.bindings = bind_storage(self.gpu.device(), &it.layout, &it.uses, &self.buffers);
        }
    }

    /// The name of each dispatch of a step.
    pub fn dispatches(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.phases.iter().flatten().map(|&place| self.compiled[place].name)
    }

    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, phase: usize) {
        let (places, earlier) =
            (&self.phases[phase], self.phases[..phase].iter().flatten().count());
        // Only a whole compute pass can be timed.
        let together = if self.timestamps.is_some() { 1 } else { places.len() };
        for (places, index) in places.chunks(together).zip(earlier as u32..) {
            let timestamp_writes =
                self.timestamps.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(2 * index),
                    end_of_pass_write_index: Some(2 * index + 1),
                });
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some("islesleep"),
                timestamp_writes,
            });
            for (it, index) in places.iter().map(|&place| &self.compiled[place]).zip(index..) {
                pass.set_pipeline(&it.pipeline);
                pass.set_bind_group(0, &it.bindings, &[]);
                pass.set_bind_group(1, &self.rules, &[index * PARAMS_STRIDE as u32]);
                pass.dispatch_workgroups(it.groups, 1, 1);
            }
        }
    }
}
