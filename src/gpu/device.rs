//! Opening or borrowing a device, and turning its faults into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::pipelines::{Compiled, Pipelines, WORKGROUP_SIZE, compile};
use crate::backend::Awaited;
use crate::{GpuError, Result};

/// A device to run kernels on. Clones share it, and its compiled shaders.
#[derive(Clone)]
pub struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) limits: Arc<wgpu::Limits>,
    pub(super) pipelines: Arc<Pipelines>,
    pub(super) timeout: Duration,
    pub(super) is_software: bool,
    pub(crate) timed: bool,
}

/// The adapters that wgpu finds, best first. It honours `WGPU_BACKEND` and wgpu's other variables.
#[cfg(feature = "blocking")]
pub fn adapters() -> Vec<wgpu::AdapterInfo> {
    pollster::block_on(ranked_adapters()).iter().map(wgpu::Adapter::get_info).collect()
}

async fn ranked_adapters() -> Vec<wgpu::Adapter> {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other, VirtualGpu};
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters = instance.enumerate_adapters(wgpu::Backends::all()).await;
    adapters.sort_by_cached_key(|adapter| {
        let info = adapter.get_info();
        let kinds = [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu];
        (
            is_software(&info),
            kinds.iter().position(|&kind| kind == info.device_type),
            info.backend == wgpu::Backend::Gl,
        )
    });
    adapters
}

/// Whether an adapter is a software driver, whose speed says nothing of a GPU's.
pub fn is_software(info: &wgpu::AdapterInfo) -> bool {
    // OpenGL does not always say what kind of device it is.
    let name = info.name.to_lowercase();
    let known = ["llvmpipe", "softpipe", "swiftshader", "microsoft basic render"];
    info.device_type == wgpu::DeviceType::Cpu || known.iter().any(|driver| name.contains(driver))
}

impl Gpu {
    /// Opens the best adapter, even a software driver. `WGPU_ADAPTER_NAME` narrows the choice to
    /// those whose name contains it.
    ///
    /// Open one and clone it: NVIDIA's Linux driver can hang when threads open several at once.
    ///
    /// # Errors
    /// If no adapter can run the kernels.
    #[cfg(feature = "blocking")]
    pub fn open() -> Result<Self> {
        pollster::block_on(Self::request(true))
    }

    /// Opens the best adapter that is not a software driver.
    ///
    /// # Errors
    /// If there is none that can run the kernels.
    #[cfg(feature = "blocking")]
    pub fn open_hardware() -> Result<Self> {
        pollster::block_on(Self::request(false))
    }

    /// Opens the best adapter without blocking.
    ///
    /// # Errors
    /// If no adapter can run the kernels.
    pub async fn request(allow_software: bool) -> Result<Self> {
        let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
        let mut refusals = Vec::new();
        for adapter in ranked_adapters().await {
            let info = adapter.get_info();
            let outcome = if !info.name.to_lowercase().contains(&wanted) {
                Err("does not match WGPU_ADAPTER_NAME".to_owned())
            } else if is_software(&info) && !allow_software {
                Err("is a software driver".to_owned())
            } else {
                Self::on_adapter(&adapter).await
            };
            match outcome {
                Ok(gpu) => return Ok(gpu),
                Err(why) => refusals.push(format!("{} on {} {why}", info.name, info.backend)),
            }
        }
        let why =
            if refusals.is_empty() { "none was found".to_owned() } else { refusals.join(", and ") };
        Err(GpuError::NoAdapter(why).into())
    }

    async fn on_adapter(adapter: &wgpu::Adapter) -> Result<Self, String> {
        if !adapter
            .get_downlevel_capabilities()
            .flags
            .contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        {
            return Err("has no compute shaders".to_owned());
        }
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("islesleep"),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter
            .request_device(&descriptor)
            .await
            .map_err(|error| format!("failed to open ({error})"))?;
        Self::borrow(&device, &queue).map_err(|error| format!("is too weak ({error})"))
    }

    /// Uses the host's device. Its error and device-lost handlers are left alone, and wgpu's
    /// default limits are enough for tens of millions of bodies.
    ///
    /// # Errors
    /// If the device's limits are too low for the kernels.
    pub fn borrow(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let limits = Arc::new(device.limits());
        let needs: [(_, u64, u64); 9] = [
            (
                "max_storage_buffers_per_shader_stage",
                limits.max_storage_buffers_per_shader_stage.into(),
                8,
            ),
            (
                "max_uniform_buffers_per_shader_stage",
                limits.max_uniform_buffers_per_shader_stage.into(),
                2,
            ),
            (
                "max_dynamic_uniform_buffers_per_pipeline_layout",
                limits.max_dynamic_uniform_buffers_per_pipeline_layout.into(),
                1,
            ),
            ("max_bindings_per_bind_group", limits.max_bindings_per_bind_group.into(), 10),
            (
                "max_compute_workgroup_size_x",
                limits.max_compute_workgroup_size_x.into(),
                WORKGROUP_SIZE.into(),
            ),
            (
                "max_compute_invocations_per_workgroup",
                limits.max_compute_invocations_per_workgroup.into(),
                WORKGROUP_SIZE.into(),
            ),
            (
                "max_compute_workgroups_per_dimension",
                limits.max_compute_workgroups_per_dimension.into(),
                16,
            ),
            ("max_storage_buffer_binding_size", limits.max_storage_buffer_binding_size, 1 << 16),
            ("max_buffer_size", limits.max_buffer_size, 1 << 16),
        ];
        if let Some(&(limit, have, need)) = needs.iter().find(|(_, have, need)| have < need) {
            return Err(GpuError::LimitTooLow { limit, have, need }.into());
        }
        let (device, queue) = (device.clone(), queue.clone());
        #[allow(clippy::arc_with_non_send_sync, reason = "only in a browser, which has one thread")]
        let pipelines = Arc::new(Pipelines::default());
        Ok(Self {
            is_software: is_software(&device.adapter_info()),
            device,
            queue,
            limits,
            pipelines,
            timeout: Duration::from_secs(30),
            timed: false,
        })
    }

    /// Sets how long a blocking call waits for the device. It is 30 seconds unless set.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Has [`Traffic::kernel_time`](crate::Traffic::kernel_time) measured, if the device has
    /// timestamp queries.
    #[must_use]
    pub fn with_kernel_timing(mut self, timed: bool) -> Self {
        self.timed = timed && self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        self
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The adapter's name, driver and kind.
    pub fn adapter_info(&self) -> wgpu::AdapterInfo {
        self.device.adapter_info()
    }

    /// Whether the adapter is a software driver, whose speed says nothing of a GPU's.
    pub fn is_software(&self) -> bool {
        self.is_software
    }

    /// Polls the device until the answer to an async question is there.
    ///
    /// # Errors
    /// The question's own, or if the device is lost or the [timeout](Self::with_timeout) passes.
    #[cfg(all(feature = "blocking", not(target_family = "wasm")))]
    pub fn block_on<T>(&self, question: impl Future<Output = Result<T>>) -> Result<T> {
        let (mut question, mut start) = (pin!(question), None);
        loop {
            if let Some(answer) = ready_now(&mut question) {
                return answer;
            } else if start.get_or_insert_with(std::time::Instant::now).elapsed() > self.timeout {
                return Err(GpuError::Timeout(self.timeout).into());
            }
            let until_idle =
                wgpu::PollType::Wait { submission_index: None, timeout: Some(self.timeout) };
            self.guarded(|| self.poll(until_idle)).0?;
            std::thread::yield_now();
        }
    }

    pub(super) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        match self.device.poll(how) {
            Ok(_) => Ok(()),
            Err(wgpu::PollError::Timeout) => Err(GpuError::Timeout(self.timeout).into()),
            Err(other) => Err(GpuError::Lost(other.to_string()).into()),
        }
    }

    /// Whether one binding can hold so many bytes.
    pub(crate) fn check_binding(&self, need: u64) -> Result<()> {
        check_binding(&self.limits, need)
    }

    /// The most bytes in one of our buffers. Shaders index words with 32 bits, and smaller buffers
    /// are easier to place, so a device's larger limits are not used in full.
    pub(super) fn max_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size).min(1 << 30)
            & !3
    }

    /// Runs wgpu calls so that no fault of theirs reaches the host's handlers or unwinds into it.
    ///
    /// A browser tells of its faults only later, and the second value is then that answer.
    pub(crate) fn guarded<T>(
        &self,
        calls: impl FnOnce() -> Result<T>,
    ) -> (Result<T>, Option<LateAnswer>) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let [internal, validation, memory] =
            [Internal, Validation, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        // Polling a lost device panics. The caller gives this back end up after any error.
        let outcome = catch_unwind(AssertUnwindSafe(calls)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map_or("wgpu panicked", String::as_str);
            Err(GpuError::Lost(message.to_owned()).into())
        });
        let [memory, validation, internal] =
            [memory, validation, internal].map(|scope| scope.pop());
        let mut answer: LateAnswer = Box::pin(async {
            // Running out of memory causes validation errors too, and so has the first word.
            if memory.await.is_some() {
                return Err(GpuError::OutOfMemory.into());
            }
            let Some(error) = validation.await.or(internal.await) else { return Ok(()) };
            Err(GpuError::Lost(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
                .into())
        });
        match ready_now(&mut answer) {
            Some(answer) => (answer.and(outcome), None),
            None => (outcome, Some(answer)),
        }
    }
}

/// Whether one binding can hold so many bytes under these limits.
pub(crate) fn check_binding(limits: &wgpu::Limits, need: u64) -> Result<()> {
    let binding = limits.max_storage_buffer_binding_size.min(u32::MAX.into());
    let (limit, have) = match limits.max_buffer_size {
        buffer if buffer < binding => ("max_buffer_size", buffer),
        _ => ("max_storage_buffer_binding_size", binding),
    };
    if need <= have { Ok(()) } else { Err(GpuError::LimitTooLow { limit, have, need }.into()) }
}

/// Whether some calls worked.
pub(crate) type LateAnswer = Awaited<'static, Result<()>>;

/// Whether a call may wait for the device. In a browser nothing would arrive meanwhile.
pub(crate) const CAN_WAIT: bool = cfg!(all(feature = "blocking", not(target_family = "wasm")));

/// A future's value, if it has one already.
pub(super) fn ready_now<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gpu").field("adapter", &self.adapter_info().name).finish_non_exhaustive()
    }
}

impl Gpu {
    /// Compiles a shader, unless this device has done so before. Its text must settle the other arguments: the
    /// entry points, the bindings of group 0, and the layout of any group 1.
    pub(crate) fn compiled(
        &self,
        source: &str,
        entry_points: &[&str],
        bindings: &[wgpu::BindGroupLayoutEntry],
        second_group: Option<&wgpu::BindGroupLayout>,
    ) -> Compiled {
        let label = entry_points.first().copied().unwrap_or_default();
        let fresh = || compile(&self.device, label, source, entry_points, bindings, second_group);
        self.pipelines.assembled(source, fresh)
    }

    /// How many workgroups share out so many items: enough to fill a GPU. On a software driver even an idle one is
    /// dear, so each thread takes as many as it can. lavapipe silently ends a thread's loops after 65,535 turns.
    pub(crate) fn workgroups(&self, items: u64, each_in_software: u64) -> u32 {
        // They have about as many threads as an H100 runs at once.
        const TO_FILL_A_GPU: u64 = 4096;
        let rows = items.div_ceil(WORKGROUP_SIZE.into());
        let groups = match self.is_software {
            true => rows.div_ceil(each_in_software),
            false => rows.min(TO_FILL_A_GPU),
        };
        groups.clamp(1, self.limits.max_compute_workgroups_per_dimension.min(65_535).into()) as u32
    }
}
