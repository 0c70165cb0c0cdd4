//! The shaders. Each is compiled once for a device, by the call that sets up its use.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

/// The room for one dispatch's `Params`.
pub(super) const PARAMS_SIZE: usize = 112;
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

    fn bindings(self) -> Vec<wgpu::BindGroupLayoutEntry> {
        let (read_only, writable) = self.storage();
        (0..2 + read_only + writable)
            .map(|binding| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: match binding {
                        0 | 1 => wgpu::BufferBindingType::Uniform,
                        _ => {
                            wgpu::BufferBindingType::Storage { read_only: binding < 2 + read_only }
                        }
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
            .collect()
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

#[derive(Clone)]
pub(crate) struct Compiled {
    pub layout: wgpu::BindGroupLayout,
    /// In the order of the entry points.
    pub pipelines: Vec<wgpu::ComputePipeline>,
}

#[derive(Default)]
pub(super) struct Pipelines {
    modules: [OnceLock<Compiled>; 6],
    /// The shaders that are put together at run time, by their text.
    assembled: Mutex<FxHashMap<String, Arc<OnceLock<Compiled>>>>,
}

impl Pipelines {
    pub fn get(&self, device: &wgpu::Device, module: Module) -> &Compiled {
        self.modules[module as usize].get_or_init(|| {
            let (label, source) = (module.label(), module.source());
            compile(device, label, source, module.entry_points(), &module.bindings(), None)
        })
    }

    /// See `Gpu::compiled`.
    pub fn assembled(&self, source: &str, compile: impl FnOnce() -> Compiled) -> Compiled {
        let mut known = self.assembled.lock().unwrap_or_else(PoisonError::into_inner);
        let place = known.entry(source.to_owned()).or_default().clone();
        drop(known);
        place.get_or_init(compile).clone()
    }
}

pub(super) fn compile(
    device: &wgpu::Device,
    label: &str,
    source: &str,
    entry_points: &[&str],
    entries: &[wgpu::BindGroupLayoutEntry],
    second_group: Option<&wgpu::BindGroupLayout>,
) -> Compiled {
    let label = Some(label);
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
    let groups: Vec<_> = std::iter::once(&layout).chain(second_group).map(Some).collect();
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &groups,
        immediate_size: 0,
    });
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let shader = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let pipelines = entry_points.iter().map(|entry| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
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
    fn clones_of_a_device_share_each_shader_of_the_same_text() {
        let gpu = Gpu::open().unwrap();
        let pipelines = |gpu: &Gpu, size: u32| {
            let source = format!("@compute @workgroup_size({size}) fn main() {{}}");
            gpu.compiled(&source, &["main"], &[], None).pipelines
        };
        assert_eq!(pipelines(&gpu, 1), pipelines(&gpu.clone(), 1));
        assert_ne!(pipelines(&gpu, 1), pipelines(&gpu, 2));
    }

    #[test]
    fn no_amount_of_work_takes_more_workgroups_than_one_dimension_has() {
        for is_software in [false, true] {
            let gpu = Gpu { is_software, ..Gpu::open().unwrap() };
            for items in [0, 1, 11_000_000, u64::from(u32::MAX)] {
                assert!((1..=65_535).contains(&gpu.workgroups(items, 32)), "{items}");
            }
        }
    }

    #[test]
    fn shaders_are_compiled_by_the_call_that_sets_their_use_up() {
        let compiled =
            |gpu: &Gpu| gpu.pipelines.modules.each_ref().map(|module| module.get().is_some());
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
