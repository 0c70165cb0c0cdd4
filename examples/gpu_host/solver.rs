//! The host's side of the GPU: its buffers and passes. Nothing here knows of sleep.

use islesleep::wgpu::{self, BufferUsages as Usage, util::DeviceExt};

/// Bodies in a chain, and chains in a row across the gust's path.
pub const LINKS: u32 = 16;
pub const ROWS: u32 = 25;
pub const DT: f32 = 1.0 / 60.0;
const STIFFNESS: f32 = 1500.0;
/// The size of `Body` in `chains.wgsl`.
pub const STRIDE: u64 = 64;

/// Where a body hangs at rest.
pub fn rest_position(body: u32) -> [f32; 3] {
    let (chain, link) = (body / LINKS, body % LINKS);
    let stretch: u32 = (0..=link).map(|spring| LINKS - spring).sum();
    [(chain / ROWS) as f32 * 0.25, -9.81 * stretch as f32 / STIFFNESS, (chain % ROWS) as f32 * 0.25]
}

pub fn buffer(
    device: &wgpu::Device,
    label: &str,
    words: &[impl bytemuck::Pod],
    usage: Usage,
) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some(label),
        contents: bytemuck::cast_slice(words),
        usage,
    })
}

pub struct Solver {
    pub bodies: wgpu::Buffer,
    pub gust: wgpu::Buffer,
    layout: wgpu::BindGroupLayout,
    passes: [wgpu::ComputePipeline; 2],
}

impl Solver {
    pub fn new(device: &wgpu::Device, bodies: u32) -> Self {
        let at_rest = |body: u32| {
            let [x, y, z] = rest_position(body);
            [[x, y, z, 0.0], [0.0, 0.0, 0.0, 1.0], [0.0; 4], [0.0; 4]]
        };
        let bodies =
            buffer(device, "bodies", &(0..bodies).map(at_rest).collect::<Vec<_>>(), Usage::STORAGE);
        let gust = buffer(device, "gust", &[0u32; 4], Usage::UNIFORM | Usage::COPY_DST);

        use wgpu::BufferBindingType::{Storage, Uniform};
        let kinds = [Storage { read_only: false }, Storage { read_only: true }, Uniform, Uniform];
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let (label, entries) = (Some("chains"), (0..).zip(kinds).map(entry).collect::<Vec<_>>());
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let module = device.create_shader_module(wgpu::include_wgsl!("chains.wgsl"));
        let constants = [
            ("LINKS", LINKS.into()),
            ("ROWS", ROWS.into()),
            ("STIFFNESS", STIFFNESS.into()),
            ("DT", DT.into()),
        ];
        let passes = ["accelerate", "advance"].map(|entry| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&pipeline_layout),
                module: &module,
                entry_point: Some(entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            })
        });
        Self { bodies, gust, layout, passes }
    }

    /// Binds a list of bodies, and the arguments for dispatching over it.
    pub fn bind(
        &self,
        device: &wgpu::Device,
        list: &wgpu::Buffer,
        args: &wgpu::Buffer,
    ) -> wgpu::BindGroup {
        let entries = (0..).zip([&self.bodies, list, args, &self.gust]);
        let entries: Vec<_> = entries
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("chains"),
            layout: &self.layout,
            entries: &entries,
        })
    }

    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        group: &wgpu::BindGroup,
        args: &wgpu::Buffer,
    ) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("chains"),
            timestamp_writes: None,
        });
        pass.set_bind_group(0, group, &[]);
        for pipeline in &self.passes {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups_indirect(args, 0);
        }
    }
}
