//! The options that several commands share.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Context;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use islesleep::gpu::Gpu;
use islesleep::{Backend, ImprovedSleep, Policy, Preset};

use crate::lists::Adapter;
use crate::output::{OutputFile, note};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum BackendChoice {
    /// What is fastest for the host: the CPU for Rapier and for traces
    Auto,
    /// The best adapter, even a software driver
    Gpu,
    /// Vector instructions and threads
    Cpu,
    /// Plain scalar code, which the others are checked against
    Reference,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum EvaluatorChoice {
    /// An `Evaluator` behind the adapter, as a game would have it
    Plain,
    /// A `DeviceEvaluator`, to which each step is uploaded; for testing it, and slow
    Device,
}

#[derive(clap::Args)]
pub struct BackendOptions {
    /// Where the kernels run
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    pub backend: BackendChoice,
    /// Run the reference beside the back end, and stop at the first difference
    #[arg(long)]
    pub verify: bool,
}

impl BackendOptions {
    pub fn open(&self) -> anyhow::Result<Opened> {
        let device = match self.backend {
            BackendChoice::Auto => {
                note(
                    "Picked the cpu back end: this host's motion is on the CPU, and sending it to a GPU takes longer than judging it here.",
                );
                Device::Cpu
            }
            BackendChoice::Gpu => {
                Device::Gpu(Gpu::open().context("cannot open a GPU (`--backend cpu` needs none)")?)
            }
            BackendChoice::Cpu => Device::Cpu,
            BackendChoice::Reference => Device::Reference,
        };
        Ok(Opened { device, verify: self.verify, for_device: false })
    }

    pub fn open_for_device(&self) -> anyhow::Result<Opened> {
        let opened = Opened::on_any_gpu("--evaluator device")?;
        Ok(Opened { verify: self.verify, for_device: true, ..opened })
    }
}

enum Device {
    Gpu(Gpu),
    Cpu,
    Reference,
}

/// A chosen back end, on which any number of evaluators can be made.
pub struct Opened {
    device: Device,
    verify: bool,
    /// Whether `--evaluator device` opened it.
    for_device: bool,
}

impl Opened {
    /// For a `user` that runs nowhere else. Its steps may be long on a software driver.
    pub fn on_any_gpu(user: &str) -> anyhow::Result<Self> {
        let gpu = Gpu::open()
            .with_context(|| format!("{user} needs a GPU, or a software driver such as Mesa's"))?;
        Ok(Self {
            device: Device::Gpu(gpu.with_timeout(std::time::Duration::from_secs(600))),
            verify: false,
            for_device: false,
        })
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.device {
            Device::Gpu(gpu) => Some(gpu),
            Device::Cpu | Device::Reference => None,
        }
    }

    pub fn verifying(self) -> Self {
        Self { verify: true, ..self }
    }

    /// With the reference beside it, under `--verify`.
    pub fn backend(&self) -> Backend {
        if self.verify { self.alone().verified() } else { self.alone() }
    }

    pub fn verifies(&self) -> bool {
        self.verify
    }

    pub fn alone(&self) -> Backend {
        match &self.device {
            Device::Gpu(gpu) => Backend::gpu(gpu),
            Device::Cpu => Backend::cpu(),
            Device::Reference => Backend::reference(),
        }
    }

    pub fn name(&self) -> &'static str {
        match self.device {
            Device::Gpu(_) => "gpu",
            Device::Cpu => "cpu",
            Device::Reference => "reference",
        }
    }

    /// The GPU's name, its API, and whether it is hardware or software.
    pub fn adapter(&self) -> Option<String> {
        self.gpu().map(|gpu| Adapter::from(&gpu.adapter_info()).to_string())
    }
}

impl fmt::Display for Opened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.for_device { "device evaluator" } else { self.name() })?;
        self.adapter().map_or(Ok(()), |adapter| write!(f, " on {adapter}"))
    }
}

/// Each is `None` when not given, since the commands differ in their defaults.
#[derive(clap::Args)]
pub struct RuleOptions {
    /// Whether islands sleep whole, or part of one may [default: frontier; for replay, the
    /// trace's own, else island]
    #[arg(long, ignore_case = true, value_parser = one_of(Policy::ALL, Policy::name))]
    pub policy: Option<Policy>,
    /// Whose limits and switches to use [default: default, or a trace's own]
    #[arg(long, ignore_case = true, value_parser = one_of(Preset::ALL, Preset::name))]
    pub preset: Option<Preset>,
    /// `disabled` models the older sleep behaviour, for comparison; `default` is `enabled`
    #[arg(long, value_name = "SWITCH", ignore_case = true)]
    #[arg(value_parser = one_of(ImprovedSleep::ALL, ImprovedSleep::name))]
    pub improved_sleep: Option<ImprovedSleep>,
}

/// Parses one of the library's enums, and lists its names in the help and in errors.
pub fn one_of<T>(
    all: &[T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + FromStr<Err: std::error::Error + Send + Sync> + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|text| text.parse())
}

#[derive(clap::Args)]
pub struct OutputOptions {
    /// Print machine-readable output only
    #[arg(long)]
    pub json: bool,
    /// Write a report: one HTML file that works offline
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

impl OutputOptions {
    /// Call this before the long work, so that a bad path is refused at once.
    pub fn open_report(&self) -> anyhow::Result<Option<OutputFile>> {
        self.report.as_deref().map(OutputFile::create).transpose()
    }
}
