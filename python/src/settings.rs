//! Settings and back ends from keyword arguments.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use islesleep::gpu::Gpu;
use islesleep::{Backend, CpuOptions, Profile, Settings};
use pyo3::FromPyObject;

use crate::error::{Error, Result};

pub type Limits = BTreeMap<String, f32>;

/// What to change; the rest stays.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Changes {
    #[pyo3(default)]
    preset: Option<String>,
    #[pyo3(default)]
    policy: Option<String>,
    #[pyo3(default)]
    gravity: Option<[f32; 3]>,
    #[pyo3(default)]
    length_unit: Option<f32>,
    limits: Limits,
    #[pyo3(default)]
    sleep_enabled: Option<bool>,
    #[pyo3(default)]
    backend: Option<String>,
}

impl Changes {
    pub fn settings(&self, old: Settings) -> Result<Settings> {
        let start = self.preset.as_deref().map(str::parse).transpose()?.map_or(old, Settings::new);
        let policy = self.policy.as_deref().map(str::parse).transpose()?;
        let new = start
            .with_policy(policy.unwrap_or(old.policy()))
            .with_gravity(self.gravity.unwrap_or(old.gravity()))
            .with_length_unit(self.length_unit.unwrap_or(old.length_unit()))
            .with_sleep_enabled(self.sleep_enabled.unwrap_or(old.sleep_enabled()));
        Ok(profile(&self.limits)?.iter().fold(new, |new, (limit, to)| new.with_limit(limit, to)))
    }

    pub fn backend(&self) -> Result<Option<Backend>> {
        self.backend.as_deref().map(backend).transpose()
    }
}

pub fn profile(limits: &Limits) -> Result<Profile> {
    limits.iter().map(|(name, &value)| Ok((name.parse()?, value))).collect()
}

fn backend(name: &str) -> Result<Backend> {
    match name {
        "cpu" => Ok(cpu()),
        "gpu" => Ok(Backend::gpu(&Gpu::open()?)),
        "reference" => Ok(Backend::reference()),
        _ => Err(Error::value(format!("unknown backend {name:?}; use one of cpu, gpu, reference"))),
    }
}

/// A forked process inherits the thread pool without its threads, and would wait for them for ever.
pub fn cpu() -> Backend {
    static POOL_OWNER: LazyLock<u32> = LazyLock::new(std::process::id);
    match std::process::id() == *POOL_OWNER {
        true => Backend::cpu(),
        false => Backend::cpu_with(CpuOptions::new().with_threads(1)),
    }
}
