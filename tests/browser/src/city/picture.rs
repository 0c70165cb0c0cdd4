//! Draws the bodies from the solver's buffer, in the colours of the evaluator's states.

use islesleep::wgpu;
use wasm_bindgen::JsError;

use super::camera::View;
use super::screen::Screen;

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
const CORNERS_A_CUBOID: u32 = 36;
/// The size of `View` in `draw.wgsl`.
const VIEW_BYTES: u64 = 144;

pub struct Picture {
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
    view: wgpu::Buffer,
    colour: wgpu::TextureView,
    depth: wgpu::TextureView,
}

impl Picture {
    pub fn new(screen: &Screen, bodies: &wgpu::Buffer, states: &wgpu::Buffer) -> Self {
        let (device, format) = (screen.gpu.device(), screen.config.format);
        let (label, pipeline) = (Some("picture"), pipeline(device, format));
        let view = device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size: VIEW_BYTES,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let entries = [(0, &view), (1, bodies), (2, states)].map(|(binding, it)| {
            wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() }
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let [colour, depth] = [format, DEPTH].map(|format| attachment(screen, format));
        Self { pipeline, bindings, view, colour, depth }
    }

    pub fn draw(
        &self,
        screen: &Screen,
        view: View,
        bodies: u32,
        may_sleep: bool,
    ) -> Result<(), JsError> {
        let wgpu::CurrentSurfaceTexture::Success(canvas) = screen.surface.get_current_texture()
        else {
            return Err(JsError::new("the canvas was lost; reload the page"));
        };
        let [to_world, to_clip] = [view.to_world, view.to_clip].map(|it| it.to_cols_array());
        let words = [&to_world[..], &to_clip, &[may_sleep.into()]].concat();
        screen.gpu.queue().write_buffer(&self.view, 0, bytemuck::cast_slice(&words));

        let store = wgpu::StoreOp::Discard;
        let mut encoder = screen.gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.colour,
                depth_slice: None,
                resolve_target: Some(&canvas.texture.create_view(&Default::default())),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::WHITE), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..CORNERS_A_CUBOID, 0..bodies);
        drop(pass);
        screen.gpu.queue().submit([encoder.finish()]);
        screen.gpu.queue().present(canvas);
        Ok(())
    }
}

fn pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("picture"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn attachment(screen: &Screen, format: wgpu::TextureFormat) -> wgpu::TextureView {
    let wgpu::SurfaceConfiguration { width, height, .. } = screen.config;
    let texture = screen.gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: SAMPLES,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}
