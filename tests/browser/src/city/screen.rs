//! The device and the canvas.

use std::sync::{Arc, OnceLock};

use islesleep::gpu::Gpu;
use islesleep::wgpu::{self, web_sys::HtmlCanvasElement};
use wasm_bindgen::JsError;

pub struct Screen {
    pub gpu: Gpu,
    pub surface: wgpu::Surface<'static>,
    pub config: wgpu::SurfaceConfiguration,
    /// The device's first complaint, which a browser would only log.
    failure: Arc<OnceLock<String>>,
}

impl Screen {
    pub async fn open(canvas: HtmlCanvasElement) -> Result<Self, JsError> {
        let (width, height, instance) =
            (canvas.width(), canvas.height(), wgpu::Instance::default());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let failure = Arc::new(OnceLock::new());
        let (error, loss) = (failure.clone(), failure.clone());
        device
            .on_uncaptured_error(Arc::new(move |it: wgpu::Error| drop(error.set(it.to_string()))));
        device.set_device_lost_callback(move |_, why| {
            drop(loss.set(format!("the device was lost ({why}); reload the page")));
        });

        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let config = surface.get_default_config(&adapter, width, height);
        let config = config.ok_or_else(|| JsError::new("this adapter cannot draw on a canvas"))?;
        surface.configure(&device, &config);
        Ok(Self { gpu: Gpu::borrow(&device, &queue)?, surface, config, failure })
    }

    /// Its width over its height.
    pub fn aspect(&self) -> f32 {
        self.config.width as f32 / self.config.height as f32
    }

    pub fn check(&self) -> Result<(), JsError> {
        self.failure.get().map_or(Ok(()), |failure| Err(JsError::new(failure)))
    }
}
