//! The device's buffers and pipelines, and recording a phase.

use wgpu::BufferUsages as Usage;
use wgpu::util::DeviceExt;

use super::buffers::{Own, STORED};
use super::inputs::Input;
use super::layout::Layout;
use super::passes::{Params, Pass, phases};
use super::rules::{Class, Rules, Terms};
use super::shader::{Declared, Library, preamble, sizes};
use crate::Result;
use crate::gpu::{ActiveSet, Gpu};

/// Each dispatch's parameters are this many bytes after the last's, which any device can bind.
const PARAMS_STRIDE: usize = 256;
const LABEL: Option<&str> = Some("islesleep device evaluator");

struct Compiled {
    pass: Pass,
    /// Places among the buffers.
    uses: Vec<usize>,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
}

pub(super) struct Kernels {
    gpu: Gpu,
    layout: Layout,
    /// Those of the [layout](Layout::buffers) come first, and the classes last.
    pub buffers: Vec<Declared>,
    compiled: Vec<Compiled>,
    /// For each phase, places in `compiled`.
    phases: [Vec<(usize, Params)>; 3],
    /// The rules, the parameters and the sizes.
    uniforms: [wgpu::Buffer; 3],
    uniforms_layout: wgpu::BindGroupLayout,
    bound_uniforms: wgpu::BindGroup,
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
pub(super) fn constant(
    device: &wgpu::Device,
    label: &str,
    contents: &[u8],
    usage: Usage,
) -> wgpu::Buffer {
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

fn rules_buffer(device: &wgpu::Device, rules: &Rules) -> wgpu::Buffer {
    constant(device, "islesleep rules", bytemuck::bytes_of(rules), Usage::UNIFORM)
}

fn sizes_buffer(device: &wgpu::Device, layout: &Layout, inputs: &[Input]) -> wgpu::Buffer {
    let mut words: Vec<_> = sizes(layout, inputs).map(|(_, size)| size as u32).collect();
    words.resize(words.len().next_multiple_of(4), 0);
    constant(device, "islesleep sizes", bytemuck::cast_slice(&words), Usage::UNIFORM)
}

fn bind_uniforms(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    uniforms: &[wgpu::Buffer; 3],
) -> wgpu::BindGroup {
    let mut bindings = uniforms.each_ref().map(wgpu::Buffer::as_entire_buffer_binding);
    bindings[1].size = wgpu::BufferSize::new(size_of::<Params>() as u64);
    bind(device, layout, bindings.into_iter())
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

/// One of the evaluator's own buffers, full of zeros.
fn allocate(gpu: &Gpu, (name, kind, words): (&str, &'static str, u64)) -> Result<Declared> {
    gpu.check_binding(4 * words)?;
    let more =
        if name.ends_with("args") { Usage::INDIRECT | Usage::UNIFORM } else { Usage::empty() };
    let buffer = gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: Some(&format!("islesleep {name}")),
        size: 4 * words,
        usage: Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | more,
        mapped_at_creation: false,
    });
    Ok(Declared { name: name.to_owned(), kind, is_written: true, buffer, offset: 0, size: None })
}

fn hosts_buffer(input: &Input) -> Option<Declared> {
    input.source.as_ref().map(|source| Declared {
        name: input.buffer_name(),
        kind: "array<u32>",
        is_written: input.is_written(),
        buffer: source.buffer.clone(),
        offset: source.offset,
        size: wgpu::BufferSize::new(source.size),
    })
}

pub(super) fn declare(
    gpu: &Gpu,
    layout: &Layout,
    inputs: &[Input],
    classes: &[Class],
) -> Result<Vec<Declared>> {
    gpu.check_binding(layout.largest_buffer())?;
    gpu.check_binding(size_of_val(classes) as u64)?;
    let mut buffers =
        layout.buffers().into_iter().map(|own| allocate(gpu, own)).collect::<Result<Vec<_>>>()?;
    for input in inputs {
        let name = input.buffer_name();
        match hosts_buffer(input) {
            _ if buffers.iter().any(|known| known.name == name) => {}
            None if input.is_written() => buffers.push(allocate(gpu, (&name, "array<u32>", 1))?),
            declared => buffers.extend(declared),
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
        let entries = &[0, 1, 2].map(|at| entry(at, wgpu::BufferBindingType::Uniform, at == 1));
        let uniforms_layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: LABEL, entries });
        let compile = |pass: Pass| {
            let shader = library.shader(pass.name, &buffers);
            let storage = |(binding, &place): (usize, &usize)| {
                let read_only = !buffers[place].is_written;
                entry(binding, wgpu::BufferBindingType::Storage { read_only }, false)
            };
            let entries: Vec<_> = shader.buffers.iter().enumerate().map(storage).collect();
            let own = gpu.compiled(&shader.source, &[pass.name], &entries, Some(&uniforms_layout));
            Compiled {
                pass,
                bindings: bind_storage(device, &own.layout, &shader.buffers, &buffers),
                uses: shader.buffers,
                pipeline: own.pipelines[0].clone(),
                layout: own.layout,
            }
        };
        let (mut compiled, mut params) = (Vec::<Compiled>::new(), Vec::new());
        let phases = phases(layout).map(|phase| {
            let place = |(pass, own): (Pass, Params)| {
                params.extend(bytemuck::bytes_of(&own));
                params.resize(params.len().next_multiple_of(PARAMS_STRIDE), 0);
                let known = compiled.iter().position(|known| known.pass.name == pass.name);
                let place = known.unwrap_or_else(|| {
                    compiled.push(compile(pass));
                    compiled.len() - 1
                });
                (place, own)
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
        let uniforms = [
            rules_buffer(device, &terms.rules(0.0)),
            constant(device, "islesleep dispatches", &params, Usage::UNIFORM),
            sizes_buffer(device, layout, inputs),
        ];
        Ok(Self {
            gpu: gpu.clone(),
            layout: *layout,
            buffers,
            compiled,
            phases,
            bound_uniforms: bind_uniforms(device, &uniforms_layout, &uniforms),
            uniforms,
            uniforms_layout,
            timestamps,
        })
    }

    pub fn buffer(&self, own: Own) -> &wgpu::Buffer {
        &self.buffers[own as usize].buffer
    }

    /// The awake bodies, the woken ones, and the awake joints.
    pub fn sets(&self) -> [ActiveSet; 3] {
        [
            (Own::Awake, Own::AwakeArgs),
            (Own::Woken, Own::WokenArgs),
            (Own::AwakeJoints, Own::JointArgs),
        ]
        .map(|(list, args)| {
            ActiveSet::new([list, Own::States, args].map(|own| self.buffer(own).clone()))
        })
    }

    fn set_uniform(&mut self, binding: usize, buffer: wgpu::Buffer) {
        self.uniforms[binding] = buffer;
        self.bound_uniforms =
            bind_uniforms(self.gpu.device(), &self.uniforms_layout, &self.uniforms);
    }

    pub fn set_rules(&mut self, rules: &Rules) {
        self.set_uniform(0, rules_buffer(self.gpu.device(), rules));
    }

    pub fn set_classes(&mut self, classes: &[Class]) {
        self.replace(vec![class_table(&self.gpu, classes)]);
    }

    /// Larger buffers for those of its own that this layout has outgrown.
    pub fn allocate_for(&self, layout: &Layout) -> Result<Vec<Declared>> {
        let needs = layout.buffers().into_iter().zip(&self.buffers);
        let outgrown = needs.filter(|((.., words), old)| 4 * words != old.buffer.size());
        outgrown.map(|(own, _)| allocate(&self.gpu, own)).collect()
    }

    /// Goes over to the host's new buffers, and to larger ones of its own, which get all that the old ones hold.
    pub fn set_buffers(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        layout: &Layout,
        inputs: &[Input],
        mut larger: Vec<Declared>,
    ) {
        for old in &self.buffers[..STORED.len()] {
            if let Some(new) = larger.iter().find(|new| new.name == old.name) {
                encoder.copy_buffer_to_buffer(&old.buffer, 0, &new.buffer, 0, None);
            }
        }
        larger.extend(inputs.iter().filter_map(hosts_buffer));
        self.replace(larger);
        self.set_uniform(2, sizes_buffer(self.gpu.device(), layout, inputs));
        self.layout = *layout;
    }

    /// Puts each buffer in the place of its namesake, and binds the passes anew for which that is a change.
    fn replace(&mut self, buffers: Vec<Declared>) {
        let mut changed = Vec::new();
        for new in buffers {
            if let Some(place) =
                self.buffers.iter().position(|old| old.name == new.name && *old != new)
            {
                self.buffers[place] = new;
                changed.push(place);
            }
        }
        for it in self
            .compiled
            .iter_mut()
            .filter(|it| it.uses.iter().any(|place| changed.contains(place)))
        {
            it.bindings = bind_storage(self.gpu.device(), &it.layout, &it.uses, &self.buffers);
        }
    }

    /// The name of each dispatch of a step.
    pub fn dispatches(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.phases.iter().flatten().map(|&(place, _)| self.compiled[place].pass.name)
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
            for (&(place, params), index) in places.iter().zip(index..) {
                let it = &self.compiled[place];
                pass.set_pipeline(&it.pipeline);
                pass.set_bind_group(0, &it.bindings, &[]);
                pass.set_bind_group(1, &self.bound_uniforms, &[index * PARAMS_STRIDE as u32]);
                pass.dispatch_workgroups(it.pass.groups(&self.gpu, &self.layout, params), 1, 1);
            }
        }
    }
}
