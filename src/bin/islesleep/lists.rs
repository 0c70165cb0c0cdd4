//! `scenes` and `adapters`: what there is to run, and to run it on.

use std::io::{self, Write};

use serde_json::json;

use crate::output::{grouped, print_json};
use crate::scenes::SCENES;

#[derive(clap::Args)]
pub struct Args {
    /// Print machine-readable output only
    #[arg(long)]
    json: bool,
}

pub fn scenes(args: &Args) -> anyhow::Result<()> {
    if args.json {
        let rows = SCENES.iter().map(|scene| {
            json!({
                "name": scene.name,
                "description": scene.description,
                "bodies": scene.bodies,
                "steps": scene.steps,
                "scales": scene.scales,
            })
        });
        return Ok(print_json(&rows.collect::<Vec<_>>())?);
    }
    let width = SCENES.iter().map(|scene| scene.name.len()).fold(0, usize::max);
    for scene in SCENES {
        let (name, description) = (scene.name, scene.description);
        let size = scene.scales.then(|| format!(" (--bodies {})", grouped(scene.bodies)));
        writeln!(io::stdout(), "{name:width$}  {description}{}", size.unwrap_or_default())?;
    }
    Ok(())
}
