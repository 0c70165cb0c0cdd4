//! The shaders. Each is compiled once for a device, by the call that sets up its use.

use std::sync::OnceLock;

use super::commands::PARAMS_SIZE;

pub(super) const WORKGROUP_SIZE: u32 = 64;

macro_rules! sources {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../shaders/", $file, ".wgsl"))),+)
    };
}

/// A shader module, whose entry points share their bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Module {
    Copy,
    Reset,
    Rest,
    Equilibrium,
    Watch,
    Changes,
}

impl Module {
    pub fn source(self) -> &'static str {
        match self {
            Self::Copy => sources!("step", "common", "copy"),
            Self::Changes => sources!("step", "common", "changes"),
            Self::Reset => sources!("step", "common", "exact", "rest_state", "motion", "reset"),
            Self::Rest => {
                sources!("step", "common", "exact", "rest_state", "motion", "rest", "rest_pass")
            }
            Self::Equilibrium => sources!(
                "step",
                "common",
                "exact",
                "fixed",
                "dense",
                "nets",
                "equilibrium_body",
                "equilibrium_link",
                "relax",
                "equilibrium"
            ),
            Self::Watch => {
                sources!(
                    "step",
                    "common",
                    "exact",
                    "fixed",
                    "dense",
                    "nets",
                    "equilibrium_body",
                    "watch_body",
                    "watch"
                )
            }
        }
    }

    pub fn label(self) -> &'static str {
        [
            "islesleep copy",
            "islesleep reset",
            "islesleep rest",
            "islesleep equilibrium",
            "islesleep watch",
            "islesleep changes",
        ][self as usize]
    }

    /// After the two uniforms come this many read-only storage buffers, then this many writable.
    pub fn storage(self) -> (u32, u32) {
        [(2, 1), (6, 1), (6, 2), (2, 4), (2, 4), (0, 2)][self as usize]
    }

    pub fn entry_points(self) -> &'static [&'static str] {
        match self {
            Self::Equilibrium => {
                &["open_bodies", "couple_links", "feel_bodies", "sweep_links", "judge_bodies"]
            }
            Self::Watch => &["open_bodies", "sum_links", "judge_bodies"],
            _ => &["main"],
        }
    }
}

pub(super) struct Compiled {
    pub layout: wgpu::BindGroupLayout,
    /// In the order of [`Module::entry_points`].
    pub pipelines: Vec<wgpu::ComputePipeline>,
}

#[derive(Default)]
pub(super) struct Pipelines([OnceLock<Compiled>; 6]);

impl Pipelines {
    pub fn get(&self, device: &wgpu::Device, module: Module) -> &Compiled {
        self.0[module as usize].get_or_init(|| compile(device, module))
    }
}

fn compile(device: &wgpu::Device, module: Module) -> Compiled {
    let label = Some(module.label());
    let (read_only, writable) = module.storage();
    let entries: Vec<_> = (0..2 + read_only + writable)
        .map(|binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match binding {
                    0 | 1 => wgpu::BufferBindingType::Uniform,
                    _ => wgpu::BufferBindingType::Storage { read_only: binding < 2 + read_only },
                },
                has_dynamic_offset: binding == 1,
                min_binding_size: wgpu::BufferSize::new(if binding == 1 {
                    PARAMS_SIZE as u64
                } else {
                    0
                }),
            },
            count: None,
        })
        .collect();
    let layout = device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: 0,
    });
    let source = wgpu::ShaderSource::Wgsl(module.source().into());
    let shader = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let pipelines = module.entry_points().iter().map(|entry| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &shader,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        })
    });
    Compiled { pipelines: pipelines.collect(), layout }
}

#[cfg(all(test, feature = "blocking"))]
mod tests {
    use crate::gpu::Gpu;
    use crate::{Backend, Evaluator, Policy, Settings};

    #[test]
    fn shaders_are_compiled_by_the_call_that_sets_their_use_up() {
        let compiled = |gpu: &Gpu| gpu.pipelines.0.each_ref().map(|module| module.get().is_some());
        let (gpu, frontier) =
            (Gpu::open().unwrap(), Settings::default().with_policy(Policy::Frontier));
        let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(&gpu)).unwrap();
        assert_eq!(compiled(&gpu), [true, false, true, false, false, true]);
        sleep.set_settings(&frontier, true).unwrap();
        assert_eq!(compiled(&gpu), [true, false, true, true, true, true]);

        let fresh = || Gpu::borrow(gpu.device(), gpu.queue()).unwrap();
        let [made, restored, moved] = [fresh(), fresh(), fresh()];
        Evaluator::new(frontier, Backend::gpu(&made)).unwrap();
        Evaluator::restore(&sleep.snapshot().unwrap(), Backend::gpu(&restored)).unwrap();
        sleep.set_backend(Backend::gpu(&moved)).unwrap();
        assert_eq!(
            [&made, &restored, &moved].map(compiled),
            [[true, false, true, true, true, true]; 3]
        );
    }
}
