//! `compare`: one scene under each way of sleeping, measured against the run with sleep off.

use std::io::{self, Write};

use anyhow::anyhow;
use glam::Vec3;
use islesleep::{ImprovedSleep, Policy, Preset};
use serde::Serialize;

use crate::exit::bad_input;
use crate::options::{BackendOptions, OutputOptions, one_of};
use crate::output::{grouped, print_json};
use crate::report::{self, Recording};
use crate::run::{Outcome, Rules, SLIPPED, SceneOptions, drive, in_metres, milliseconds, quantile};
use crate::scenes::Sleep;
use crate::table::{self, Table};

const ERROR: &str = "Error is the distance of each final position from the one with sleep off.";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    backend: BackendOptions,
    /// Whose limits and switches our policies use
    #[arg(long, default_value = "default", ignore_case = true)]
    #[arg(value_parser = one_of(Preset::ALL, Preset::name))]
    preset: Preset,
    #[command(flatten)]
    output: OutputOptions,
}

#[derive(Clone, Copy)]
enum Variant {
    Off,
    Host,
    Ours(Policy, ImprovedSleep),
}

/// Sleep off comes first, since the others are measured against it.
const VARIANTS: [(&str, Variant); 5] = [
    ("sleep off", Variant::Off),
    ("Rapier's own sleep", Variant::Host),
    ("island", Variant::Ours(Policy::Island, ImprovedSleep::Enabled)),
    ("frontier, improved sleep disabled", Variant::Ours(Policy::Frontier, ImprovedSleep::Disabled)),
    ("frontier", Variant::Ours(Policy::Frontier, ImprovedSleep::Enabled)),
];

#[derive(Serialize)]
struct Row {
    label: &'static str,
    scene: &'static str,
    #[serde(flatten)]
    rules: Rules,
    #[serde(flatten)]
    outcome: Outcome,
    /// Metres between a body's final position and the one that it has with sleep off.
    position_error_median: f64,
    position_error_p99: f64,
    position_error_max: f64,
}

impl Row {
    /// What a report shows of a comparison, beside the run's own figures.
    fn figures(&self, host: &Row) -> impl Iterator<Item = (&'static str, String)> {
        let gain = host.outcome.times.total_ms / self.outcome.times.total_ms;
        let figures = [
            ("as fast as Rapier's", gain.is_finite().then(|| format!("{gain:.2}×"))),
            ("median error", Some(millimetres(self.position_error_median) + " mm")),
            ("worst error", Some(millimetres(self.position_error_max) + " mm")),
        ];
        figures.into_iter().filter_map(|(label, value)| Some((label, value?)))
    }
}

fn millimetres(metres: f64) -> String {
    format!("{:.2}", 1e3 * metres)
}

pub fn main(args: &Args) -> anyhow::Result<()> {
    args.scene.check()?;
    if args.scene.scene.is_on_gpu() {
        let name = args.scene.scene.name;
        return Err(bad_input(anyhow!(
            "compare is for Rapier's scenes; use `run {name}` with and without `--sleep off`"
        )));
    }
    let report = args.output.open_report()?;
    let opened = args.scene.open(&args.backend)?;
    let scene = args.scene.scene.name;

    let (mut rows, mut frame_logs) = (Vec::new(), Vec::new());
    let mut with_sleep_off = None;
    for (label, variant) in VARIANTS {
        let (mut simulation, rules) = match variant {
            Variant::Off => (args.scene.build(Sleep::Off), Rules::off()),
            Variant::Host => (args.scene.build(Sleep::Host), Rules::host()),
            Variant::Ours(policy, improved) => {
                let settings =
                    in_metres(args.preset).with_policy(policy).with_improved_sleep(improved);
                (args.scene.build_ours(settings, &opened)?, Rules::ours(&settings, &opened))
            }
        };
        let recording = report.is_some().then(|| Recording::one_of(VARIANTS.len(), label));
        let title = format!("{scene} ({label})");
        let (mut outcome, frame_log) =
            drive(&mut simulation, args.scene.steps(), &title, recording)?;
        frame_logs.extend(frame_log);

        let positions = simulation.positions();
        outcome.slipped = args.scene.audit(simulation);
        let truth = with_sleep_off.get_or_insert_with(|| positions.clone());
        let errors: Vec<f64> = (positions.iter().zip(truth))
            .map(|(&ours, &mut truth)| Vec3::from(ours).distance(truth.into()).into())
            .collect();
        let error = |share| quantile(errors.clone(), share).unwrap_or(0.0);
        rows.push(Row {
            label,
            scene,
            rules,
            outcome,
            position_error_median: error(0.5),
            position_error_p99: error(0.99),
            position_error_max: error(1.0),
        });
    }

    if let Some(file) = report {
        let mut frame_logs: Vec<_> = (frame_logs.into_iter().zip(&rows))
            .map(|(log, row)| {
                row.outcome.described_in(log).with_figures(row.figures(&rows[1])).with_term(ERROR)
            })
            .collect();
        // The page opens on its first and last runs: Rapier's own sleep beside `frontier`.
        frame_logs.swap(0, 1);
        report::write_playback(file, scene, frame_logs)?;
    }
    if args.output.json {
        return Ok(print_json(&rows)?);
    }
    let mut out = io::stdout().lock();
    writeln!(out, "{scene}: {}; {} preset, {opened}\n", rows[0].outcome.size(), args.preset)?;
    writeln!(out, "{}\n", table(&rows))?;
    writeln!(out, "Skipped is the share of body-steps that were not simulated.")?;
    writeln!(
        out,
        "Times are Rapier and the evaluator together; a step is the last quarter's median."
    )?;
    writeln!(out, "{ERROR}")?;
    if rows[0].outcome.slipped.is_some() {
        writeln!(out, "{SLIPPED}")?;
    }
    Ok(())
}

fn table(rows: &[Row]) -> Table {
    let mut table = table::with_headings(&[
        "run",
        ">settled at",
        ">awake",
        ">wakes",
        ">skipped",
        ">slipped",
        ">total, ms",
        ">worst step, ms",
        ">step, ms",
        ">median error, mm",
        ">worst, mm",
    ]);
    for row in rows {
        let outcome = &row.outcome;
        table.add_row([
            row.label.to_owned(),
            outcome.settled_step.map_or("never".to_owned(), |step| grouped(step).to_string()),
            grouped(outcome.census.awake).to_string(),
            grouped(outcome.wakes).to_string(),
            outcome.skipped_percent(),
            outcome.slipped.map_or("-".to_owned(), |slipped| grouped(slipped).to_string()),
            milliseconds(Some(outcome.times.total_ms)),
            milliseconds(outcome.times.worst_step_ms),
            milliseconds(outcome.step_ms),
            millimetres(row.position_error_median),
            millimetres(row.position_error_max),
        ]);
    }
    table
}
