//! The device's buffers and pipelines, and recording a phase.

use wgpu::BufferUsages as Usage;
use wgpu::util::DeviceExt;

use super::inputs::Input;
use super::layout::Layout;
use super::passes::{Declared, PHASES, Pass, shader};
use super::rules::{Class, Rules, Terms};
use crate::Result;
use crate::gpu::Gpu;

struct Compiled {
    pass: &'static Pass,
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
    /// Two for each dispatch of a step, if they are timed.
    pub timestamps: Option<wgpu::QuerySet>,
}

fn entry(binding: usize, ty: wgpu::BufferBindingType) -> wgpu::BindGroupLayoutEntry {
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    wgpu::BindGroupLayoutEntry {
        binding: binding as u32,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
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

fn bind_rules(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    rules: &Rules,
) -> wgpu::BindGroup {
    let buffer = constant(device, "islesleep rules", bytemuck::bytes_of(rules), Usage::UNIFORM);
    let entries = [wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("islesleep rules"),
        layout,
        entries: &entries,
    })
}

fn used<'a>(
    pass: &'a Pass,
    buffers: &'a [Declared],
) -> impl Iterator<Item = (usize, &'a Declared)> {
    buffers.iter().enumerate().filter(|(_, buffer)| pass.uses(&buffer.name))
}

fn bind(
    device: &wgpu::Device,
    pass: &Pass,
    layout: &wgpu::BindGroupLayout,
    buffers: &[Declared],
) -> wgpu::BindGroup {
    let entries: Vec<_> = used(pass, buffers)
        .map(|(binding, &Declared { ref buffer, offset, size, .. })| wgpu::BindGroupEntry {
            binding: binding as u32,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }),
        })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some(pass.name),
        layout,
        entries: &entries,
    })
}

fn declare(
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
            size: 4 * words.max(2),
            usage: Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | more,
            mapped_at_creation: false,
        });
        Declared { name: name.to_owned(), kind, is_written: true, buffer, offset: 0, size: None }
    };
    let mut buffers: Vec<_> = layout.buffers().map(own).into();
    for input @ Input { name, source, .. } in inputs {
        let is_written = input.is_written();
        match source {
            Some(source) => buffers.push(Declared {
                name: input.buffer_name(),
                kind: "array<u32>",
                is_written,
                buffer: source.buffer.clone(),
                offset: source.offset,
                size: wgpu::BufferSize::new(source.size),
            }),
            None => buffers.extend(is_written.then(|| own((name, "array<u32>", 1)))),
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
        let source = wgpu::ShaderSource::Wgsl(
            shader(gpu, layout, terms, workgroup, inputs, &buffers).into(),
        );
        let label = Some("islesleep device evaluator");
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let group_layout = |entries: &[_]| {
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries })
        };
        let rules_layout = group_layout(&[entry(0, wgpu::BufferBindingType::Uniform)]);
        let compile = |pass: &'static Pass| {
            let entries: Vec<_> = used(pass, &buffers)
                .map(|(binding, it)| {
                    entry(binding, wgpu::BufferBindingType::Storage { read_only: !it.is_written })
                })
                .collect();
            let own = group_layout(&entries);
            let both = [Some(&own), Some(&rules_layout)];
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(pass.name),
                layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts: &both,
                    immediate_size: 0,
                })),
                module: &module,
                entry_point: Some(pass.name),
                compilation_options: Default::default(),
                cache: None,
            });
            let bindings = bind(device, pass, &own, &buffers);
            Compiled { pass, layout: own, pipeline, bindings, groups: pass.groups(gpu, layout) }
        };
        let mut compiled: Vec<Compiled> = Vec::new();
        let phases = PHASES.map(|passes| {
            let place = |pass: &'static Pass| {
                compiled.iter().position(|known| known.pass.name == pass.name).unwrap_or_else(
                    || {
                        compiled.push(compile(pass));
                        compiled.len() - 1
                    },
                )
            };
            passes.iter().filter(|pass| pass.runs_under(layout)).map(place).collect::<Vec<_>>()
        });
        let count = 2 * phases.iter().flatten().count() as u32;
        let timestamps = gpu.timed.then(|| {
            device.create_query_set(&wgpu::QuerySetDescriptor {
                label,
                ty: wgpu::QueryType::Timestamp,
                count,
            })
        });
        let rules = bind_rules(device, &rules_layout, &terms.rules(0.0));
        Ok(Self { gpu: gpu.clone(), buffers, compiled, phases, rules_layout, rules, timestamps })
    }

    pub fn buffer(&self, name: &str) -> &wgpu::Buffer {
        &self.buffers[self.buffers.iter().position(|it| it.name == name).unwrap_or(0)].buffer
    }

    pub fn set_rules(&mut self, rules: &Rules) {
        self.rules = bind_rules(self.gpu.device(), &self.rules_layout, rules);
    }

    pub fn set_classes(&mut self, classes: &[Class]) {
        self.buffers.pop();
        self.buffers.push(class_table(&self.gpu, classes));
        for it in self.compiled.iter_mut().filter(|it| it.pass.uses("classes")) {
            it.bindings = bind(self.gpu.device(), it.pass, &it.layout, &self.buffers);
        }
    }

    /// The name of each dispatch of a step.
    pub fn dispatches(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.phases.iter().flatten().map(|&place| self.compiled[place].pass.name)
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
            for it in places.iter().map(|&place| &self.compiled[place]) {
                pass.set_pipeline(&it.pipeline);
                pass.set_bind_group(0, &it.bindings, &[]);
                pass.set_bind_group(1, &self.rules, &[]);
                pass.dispatch_workgroups(it.groups, 1, 1);
            }
        }
    }
}
