//! Takes samples, and reduces them to a row.

use std::time::{Duration, Instant};

use islesleep::gpu::Gpu;
use islesleep::{Backend, CpuOptions, Evaluator, Settings, wgpu};
use serde::Serialize;

use super::case::Case;
use super::rig::{Lap, Rig};

/// A back end and a feed.
pub enum Setup {
    Cpu { threads: usize },
    Reference,
    Gpu { gpu: Gpu, resident: bool },
}

impl Setup {
    pub fn backend(&self) -> Backend {
        match self {
            Self::Cpu { threads } => Backend::cpu_with(CpuOptions::new().with_threads(*threads)),
            Self::Reference => Backend::reference(),
            Self::Gpu { gpu, .. } => Backend::gpu(gpu),
        }
    }

    pub fn evaluator(&self) -> islesleep::Result<Evaluator> {
        Evaluator::new(Settings::default(), self.backend())
    }

    /// Only a resident feed has a use for `forces`.
    pub fn rig(&self, sleep: Evaluator, forces: Vec<wgpu::Buffer>) -> islesleep::Result<Rig> {
        match self {
            Self::Gpu { gpu, resident: true } => Rig::resident(sleep, gpu, forces),
            _ => Ok(Rig::host_fed(sleep)),
        }
    }

    pub fn is_software(&self) -> bool {
        matches!(self, Self::Gpu { gpu, .. } if gpu.is_software())
    }

    pub fn is_one_cpu_thread(&self) -> bool {
        matches!(self, Self::Cpu { threads: 1 })
    }
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub whole: Duration,
    report: Option<Duration>,
    kernels: Option<Duration>,
}

impl Sample {
    pub fn of(whole: Duration) -> Self {
        Self { whole, report: None, kernels: None }
    }

    pub fn of_step(lap: Lap, sleep: &Evaluator) -> Self {
        Self {
            whole: lap.begin + lap.report + lap.end,
            report: Some(lap.report),
            kernels: sleep.traffic().kernel_time,
        }
    }
}

pub struct Runner {
    /// How long to go on sampling, once there are the fewest samples that will do.
    pub budget: Duration,
}

impl Runner {
    const WARM_UP: usize = 2;
    const FEWEST: usize = 5;
    const MOST: usize = 2000;

    pub fn sample<T>(&self, mut once: impl FnMut() -> anyhow::Result<T>) -> anyhow::Result<Vec<T>> {
        (0..Self::WARM_UP).try_for_each(|_| once().map(drop))?;
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < Self::FEWEST
            || samples.len() < Self::MOST && start.elapsed() < self.budget
        {
            samples.push(once()?);
        }
        Ok(samples)
    }
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let outcome = work();
    (start.elapsed(), outcome)
}

pub fn median_ms<T>(samples: &[T], part: impl Fn(&T) -> Option<Duration>) -> Option<f64> {
    let mut times: Vec<Duration> = samples.iter().filter_map(part).collect();
    times.sort_unstable();
    times.get(times.len() / 2).map(|time| time.as_nanos() as f64 / 1e6)
}

/// Times are medians, and all is for one step.
#[derive(Clone, Serialize)]
pub struct Row {
    pub case: Case,
    pub backend: &'static str,
    pub feed: &'static str,
    pub bodies: usize,
    pub awake: usize,
    pub checking: usize,
    pub threads: usize,
    pub step_ms: f64,
    /// The part of `step_ms` that goes on handing the motion over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_ms: Option<f64>,
    /// From the device's timestamps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_ms: Option<f64>,
    pub upload_bytes: u64,
    pub readback_bytes: u64,
    pub submits: u32,
    /// Buffers and bind groups created.
    pub allocations: u32,
    /// The adapter is a software driver, so the times are no GPU's.
    pub software: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_ms: Option<f64>,
}

impl Row {
    pub fn new(
        case: Case,
        setup: &Setup,
        bodies: usize,
        sleep: &Evaluator,
        samples: Vec<Sample>,
    ) -> Self {
        let traffic = sleep.traffic();
        let resident = matches!(setup, Setup::Gpu { resident: true, .. });
        Self {
            case,
            backend: sleep.backend().name(),
            feed: if resident { "resident" } else { "host" },
            bodies,
            awake: sleep.counts().awake,
            checking: sleep.counts().checking,
            threads: if let Setup::Cpu { threads } = setup { *threads } else { 1 },
            step_ms: median_ms(&samples, |sample| Some(sample.whole)).unwrap_or_default(),
            report_ms: median_ms(&samples, |sample| sample.report).filter(|_| !resident),
            kernel_ms: median_ms(&samples, |sample| sample.kernels),
            upload_bytes: traffic.upload_bytes,
            readback_bytes: traffic.readback_bytes,
            // A resident host makes the step's one submission itself.
            submits: traffic.submits + u32::from(resident),
            allocations: traffic.allocations,
            software: setup.is_software(),
            peer: None,
            peer_ms: None,
        }
    }

    pub fn against(self, peer: &'static str, samples: &[Sample]) -> Self {
        Self { peer: Some(peer), peer_ms: median_ms(samples, |sample| Some(sample.whole)), ..self }
    }
}
