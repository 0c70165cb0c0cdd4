//! `islesleep check`: is this GPU right, and how fast is it?

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use islesleep::gpu::Gpu;
use islesleep::solver::Scene;
use islesleep::{Error, Policy, Settings};
use serde::Serialize;

use crate::bench::device::{self, DeviceRow, Piles, TooLarge, World};
use crate::bench::{Runner, describe_machine};
use crate::hosted::Hosted;
use crate::options::{EvaluatorChoice, Opened, OutputOptions};
use crate::output::{grouped, note, print_json};
use crate::run::{SceneOptions, verify_hosted};
use crate::{memory, report, scenes};

/// No world is begun that is expected to end later than this, which leaves a minute for a bad guess.
const DEADLINE: Duration = Duration::from_secs(240);
/// Each is about three times the last.
const SIZES: [u32; 6] = [30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000];
/// The worlds other than `fast` are timed at no more bodies than this.
const COMPARED_AT: u32 = 1_000_000;
/// Of this process's memory, with an `Evaluator` for the resident feed.
const BYTES_A_BODY: u64 = 700;

#[derive(clap::Args)]
pub struct Args {
    /// Verify shorter runs, and time only one small world
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    output: OutputOptions,
}

/// The field names are the keys of `--json`.
#[derive(Serialize)]
struct Findings {
    adapter: String,
    software: bool,
    verified: bool,
    /// The first decision that differed from the reference's.
    difference: Option<String>,
    rows: Vec<DeviceRow>,
}

pub fn main(args: &Args) -> anyhow::Result<()> {
    let (start, report) = (Instant::now(), args.output.open_report()?);
    let opened = Opened::on_any_gpu("`check`")?.verifying();
    let gpu = opened.gpu().context("no GPU was opened")?;
    let difference = match verify(&opened, gpu, args.quick) {
        Ok(()) => None,
        Err(error) if matches!(error.downcast_ref(), Some(Error::Diverged { .. })) => {
            Some(format!("{error:#}"))
        }
        Err(error) => return Err(error),
    };
    // The speed of a wrong answer is of no interest.
    let rows = match difference {
        None => time(&gpu.clone().with_kernel_timing(true), start, args.quick)?,
        Some(_) => Vec::new(),
    };
    let findings = Findings {
        adapter: opened.adapter().unwrap_or_default(),
        software: gpu.is_software(),
        verified: difference.is_none(),
        difference,
        rows,
    };

    let verdict = findings.difference.as_deref().unwrap_or("every decision equals the reference's");
    let heading = format!("{}\nVerified: {verdict}", describe_machine(Some(gpu)));
    if let Some(file) = report {
        report::write_bench(file, &heading, &findings.rows)?;
    }
    if args.output.json {
        print_json(&findings)?;
    } else if findings.verified {
        let mut out = std::io::stdout().lock();
        writeln!(out, "{heading}")?;
        device::write_tables(&mut out, &findings.rows)?;
    }
    findings.difference.map_or(Ok(()), |difference| {
        Err(anyhow!("{} decides wrongly; please report this: {difference}", findings.adapter))
    })
}

/// A Rapier scene with joints, motors and a block of crates, on both evaluators; and a solver on the GPU.
fn verify(opened: &Opened, gpu: &Gpu, is_quick: bool) -> anyhow::Result<()> {
    let truck = scenes::find("truck").context("there is no truck")?;
    let (bodies, steps) = if is_quick { (50, 90) } else { (300, 480) };
    for &policy in Policy::ALL {
        let settings = Settings::default().with_policy(policy);
        for (evaluator, name) in [
            (EvaluatorChoice::Plain, "an Evaluator"),
            (EvaluatorChoice::Device, "a device evaluator"),
        ] {
            note(format_args!("verifying {name} under {policy}"));
            SceneOptions::new(truck, bodies, steps.into(), evaluator)
                .verify(settings, opened)
                .with_context(|| format!("{name} under {policy}"))?;
        }
        if !is_quick {
            let city = Hosted::new(gpu, &Scene::city(500, 0)?, 0)?.with_sleep(settings, true, 0)?;
            verify_hosted(city, steps, "city").with_context(|| format!("city under {policy}"))?;
        }
    }
    Ok(())
}

/// Grows `fast` under both policies for as long as it fits and there is time, and then times the rest.
fn time(gpu: &Gpu, start: Instant, is_quick: bool) -> anyhow::Result<Vec<DeviceRow>> {
    let runner = Runner { budget: Duration::from_millis(200) };
    let mut rows = Vec::new();
    // Gives how long it took, unless the world was left out.
    let mut attempt = |piles: Piles, policy: Policy, expected: Duration, deadline: Duration| {
        let (world, bodies, began) = (piles.world.name(), grouped(piles.bodies), Instant::now());
        let why_not = if start.elapsed() + expected > deadline {
            "there is no time".to_owned()
        } else if memory::check(piles.bodies, BYTES_A_BODY).is_err() {
            "there is too little memory".to_owned()
        } else {
            note(format_args!("timing `{world}` under {policy} at {bodies} bodies"));
            match device::measure(&runner, gpu, piles, policy) {
                Err(error) if error.is::<TooLarge>() => error.to_string(),
                row => return row.map(|row| rows.push(row)).map(|()| Some(began.elapsed())),
            }
        };
        note(format_args!("leaving out `{world}` under {policy} at {bodies} bodies: {why_not}"));
        Ok(None)
    };

    let mut growing: Vec<_> = Policy::ALL.iter().map(|&policy| (policy, Duration::ZERO)).collect();
    let (mut compared_at, mut each) = (None, Duration::ZERO);
    for &bodies in if is_quick { &[1000][..] } else { &SIZES } {
        for (policy, last) in std::mem::take(&mut growing) {
            // The least size is always timed, and half a minute is kept for the other worlds.
            let deadline =
                compared_at.map_or(Duration::MAX, |_| DEADLINE - Duration::from_secs(30));
            let took = attempt(Piles { world: World::Fast, bodies }, policy, 3 * last, deadline)?;
            growing.extend(took.map(|took| (policy, took)));
        }
        if bodies <= COMPARED_AT && growing.len() == Policy::ALL.len() {
            compared_at = Some(bodies);
            each = growing.iter().map(|&(_, took)| took).max().unwrap_or_default();
        }
    }
    if let Some(bodies) = compared_at.filter(|_| !is_quick) {
        for (world, policy) in World::without_solver().filter(|(world, _)| *world != World::Fast) {
            attempt(Piles { world, bodies }, policy, each, DEADLINE)?;
        }
    }
    Ok(rows)
}
