//! The example in a browser. `scripts/build-browser` builds it, and `index.html` calls it.

#[allow(dead_code, reason = "the command line and the tests use the rest")]
#[path = "scene.rs"]
mod scene;
#[path = "sleep.rs"]
mod sleep;
#[allow(dead_code, reason = "the command line and the tests use the rest")]
#[path = "solver.rs"]
mod solver;

use islesleep::device::DeviceEvaluator;
use islesleep::gpu::Gpu;
use islesleep::wgpu::{self, web_sys::HtmlCanvasElement};
use islesleep::{Policy, Settings};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use self::scene::{RADIUS, SETTLING, Scene};
use self::solver::{Bound, Solver};

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

#[wasm_bindgen]
pub struct Heap {
    gpu: Gpu,
    solver: Solver,
    sleep: DeviceEvaluator,
    sets: [Bound; 2],
    last_start: u64,
    surface: wgpu::Surface<'static>,
    depth: wgpu::TextureView,
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
}

#[wasm_bindgen]
pub struct Census {
    pub awake: usize,
    pub checking: usize,
    pub asleep: usize,
    /// Whether the spout has closed, and everything sleeps.
    pub is_over: bool,
}

fn pipeline(device: &wgpu::Device, format: wgpu::TextureFormat, view: f32) -> wgpu::RenderPipeline {
    let module = device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
    let constants = [("RADIUS", RADIUS.into()), ("VIEW", view.into())];
    let compilation_options =
        wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("grains"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options,
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

#[wasm_bindgen]
impl Heap {
    /// So many grains, on which more pour for so many steps.
    pub async fn open(
        canvas: HtmlCanvasElement,
        grains: u32,
        pouring: u32,
    ) -> Result<Heap, JsError> {
        let size = wgpu::Extent3d {
            width: canvas.width(),
            height: canvas.height(),
            depth_or_array_layers: 1,
        };
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let adapter = instance.request_adapter(&Default::default()).await?;
        let (device, queue) = adapter.request_device(&Default::default()).await?;
        let config = surface.get_default_config(&adapter, size.width, size.height);
        let config = config.ok_or_else(|| JsError::new("this adapter cannot draw on a canvas"))?;
        surface.configure(&device, &config);

        let (gpu, scene) = (Gpu::borrow(&device, &queue)?, Scene::pour(grains, pouring));
        let solver = Solver::new(&device, &scene);
        let settings = Settings::default().with_policy(Policy::Frontier);
        let sleep = DeviceEvaluator::new(&gpu, settings, &sleep::feed(&solver))?;
        let sets = [sleep.active(), sleep.woken()].map(|set| solver.bind(set));

        let pipeline = pipeline(&device, config.format, 4.0 * scene.door + 1.0);
        let buffers = (0..).zip([&solver.bodies, sleep.active().states()]);
        let entries: Vec<_> = buffers
            .map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() })
            .collect();
        let (label, layout) = (Some("grains"), pipeline.get_bind_group_layout(0));
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout: &layout,
            entries: &entries,
        });
        let depth = device.create_texture(&wgpu::TextureDescriptor {
            label,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: DEPTH,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let (depth, last_start) =
            (depth.create_view(&Default::default()), u64::from(SETTLING + pouring));
        Ok(Self { gpu, solver, sleep, sets, last_start, surface, depth, pipeline, bindings })
    }

    /// Takes steps and draws, in one submission.
    pub fn frame(&mut self, steps: u32) -> Result<(), JsError> {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        (0..steps).try_for_each(|_| {
            sleep::step(&self.solver, &mut self.sleep, &self.sets, &mut encoder)
        })?;
        let wgpu::CurrentSurfaceTexture::Success(picture) = self.surface.get_current_texture()
        else {
            return Err(JsError::new("the canvas was lost; reload the page"));
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &picture.texture.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::WHITE),
                    store: wgpu::StoreOp::Store,
                },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..4, 0..self.solver.count);
        drop(pass);
        self.gpu.queue().submit([encoder.finish()]);
        self.gpu.queue().present(picture);
        Ok(())
    }

    /// For the caption. The steps do not need it.
    pub async fn census(&mut self) -> Result<Census, JsError> {
        let report = self.sleep.report().await?;
        if let Some(&fault) = report.faults.first() {
            return Err(fault.into());
        }
        let islesleep::Counts { awake, checking, asleep, .. } = report.counts;
        Ok(Census {
            awake,
            checking,
            asleep,
            is_over: awake + checking == 0 && report.totals.steps > self.last_start,
        })
    }
}
