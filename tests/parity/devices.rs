//! Devices for tests. With no adapter these panic: a GPU test never passes by skipping.

use std::sync::LazyLock;

use islesleep::gpu::Gpu;
use islesleep::wgpu;

/// A device that no other test uses.
pub fn device_with(limits: wgpu::Limits) -> Gpu {
    let (device, queue) = raw_device_with(limits);
    Gpu::borrow(&device, &queue).unwrap()
}

pub fn raw_device_with(limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    // One instance serves every test. NVIDIA's driver can hang when several come and go at once.
    static BEST: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        let best = shared().adapter_info();
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapters = pollster::block_on(instance.enumerate_adapters(best.backend.into()));
        adapters.into_iter().find(|adapter| adapter.get_info().name == best.name).unwrap()
    });
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
    pollster::block_on(BEST.request_device(&descriptor)).unwrap()
}

pub fn shared() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().unwrap());
    &GPU
}

/// A device on which a few thousand bodies pass the limits on a binding and on a dispatch.
pub fn cramped() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        device_with(wgpu::Limits {
            max_storage_buffer_binding_size: 1 << 17,
            max_compute_workgroups_per_dimension: 24,
            ..wgpu::Limits::default()
        })
    });
    &GPU
}
