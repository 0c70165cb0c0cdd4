//! `scenes` and `adapters`: what there is to run, and to run it on.

use std::fmt;
use std::io::{self, Write};

use islesleep::{gpu, wgpu};
use serde::Serialize;
use serde_json::json;

use crate::output::{grouped, note, print_json};
use crate::scenes;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// Print machine-readable output only
    #[arg(long)]
    json: bool,
}

pub fn scenes(args: &Args) -> anyhow::Result<()> {
    if args.json {
        let rows = scenes::all().map(|scene| {
            json!({
                "name": scene.name,
                "description": scene.description,
                "bodies": scene.bodies,
                "steps": scene.steps,
                "scales": scene.scales,
                "solver": if scene.is_on_gpu() { "gpu" } else { "rapier" },
            })
        });
        return Ok(print_json(&rows.collect::<Vec<_>>())?);
    }
    let width = scenes::all().map(|scene| scene.name.len()).fold(0, usize::max);
    for scene in scenes::all() {
        let (name, description) = (scene.name, scene.description);
        let size = scene.scales.then(|| format!(" (--bodies {})", grouped(scene.bodies)));
        writeln!(io::stdout(), "{name:width$}  {description}{}", size.unwrap_or_default())?;
    }
    Ok(())
}

pub fn adapters(args: &Args) -> anyhow::Result<()> {
    let adapters: Vec<_> = gpu::adapters().iter().map(Adapter::from).collect();
    if args.json {
        print_json(&adapters)?;
    } else if !adapters.is_empty() {
        let mut table = table::with_headings(&["adapter", "API", "kind", "driver"]);
        for adapter in &adapters {
            let Adapter { name, api, driver, .. } = adapter;
            table.add_row([name, api, adapter.kind(), driver].map(str::to_owned));
        }
        writeln!(io::stdout(), "{table}")?;
    }
    if adapters.is_empty() {
        note("No GPU adapter was found. `--backend auto` and `--backend cpu` need none.");
    }
    Ok(())
}

#[derive(Serialize)]
pub struct Adapter {
    name: String,
    api: String,
    driver: String,
    software: bool,
}

impl Adapter {
    fn kind(&self) -> &'static str {
        if self.software { "software" } else { "hardware" }
    }
}

impl From<&wgpu::AdapterInfo> for Adapter {
    fn from(info: &wgpu::AdapterInfo) -> Self {
        Self {
            name: info.name.clone(),
            api: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            software: gpu::is_software(info),
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}, {}]", self.name, self.api, self.kind())
    }
}
