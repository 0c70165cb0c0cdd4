//! `islesleep bench`: measures this machine.

mod case;
mod cases;
mod checking;
pub mod device;
mod levels;
mod measure;
mod peers;
mod rig;
mod worlds;

use std::io::Write;
use std::time::Duration;

use anyhow::anyhow;
use clap::ValueEnum;
use islesleep::gpu::Gpu;

use self::case::Case;
use self::device::World;
pub use self::measure::Runner;
use self::measure::{Row, Setup};
use crate::exit::bad_input;
use crate::memory;
use crate::options::{BackendChoice, OutputOptions};
use crate::output::{Progress, grouped, note, print_json};
use crate::report;
use crate::table::{self, Table};

/// A checking body takes kilobytes, so a size that suits the other cases may not fit in memory.
const MOST_CHECKING: usize = 100_000;

#[derive(clap::Args)]
pub struct Args {
    /// Use smaller worlds and fewer samples, and end within 40 seconds
    #[arg(long)]
    quick: bool,
    /// Measure only this back end; `auto` is the CPU and a hardware GPU [default: the CPU and the
    /// best adapter, even a software driver]
    #[arg(long, value_enum, ignore_case = true)]
    backend: Option<BackendChoice>,
    /// Run only these cases
    #[arg(
        long = "case",
        value_name = "CASE",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    cases: Vec<Case>,
    /// Use worlds of these sizes
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(4..=100_000_000))]
    bodies: Vec<u32>,
    /// Of the case `device`, run only these worlds
    #[arg(
        long = "world",
        value_name = "WORLD",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    worlds: Vec<World>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn main(args: &Args) -> anyhow::Result<()> {
    let cases = if args.cases.is_empty() { Case::value_variants() } else { &args.cases };
    let levels = if args.cases.contains(&Case::Levels) { levels::LEVELS } else { &[] };
    if args.output.report.is_some() && cases.iter().all(|&case| case == Case::Levels) {
        let remedy = "leave it out, or use `compare LEVEL --report` to see one level";
        return Err(bad_input(anyhow!("--report has no plot for `levels`; {remedy}")));
    }
    if !args.worlds.is_empty() && !args.cases.contains(&Case::Device) {
        return Err(bad_input(anyhow!(
            "--world chooses among those of `device`; add --case device"
        )));
    }
    // A level is simulated in four worlds at once.
    let each = if levels.is_empty() { memory::LEANEST } else { 4 * memory::IN_RAPIER };
    args.bodies.iter().try_for_each(|&bodies| memory::check(bodies, each))?;
    let report = args.output.open_report()?;
    let gpu = open_gpu(args.backend)?;
    let setups = setups(args.backend, gpu.as_ref());
    let machine = describe_machine(gpu.as_ref());
    if cfg!(debug_assertions) {
        note("warning: this is not a release build, so its times mean little");
    }

    let given: Vec<usize> = args.bodies.iter().map(|&bodies| bodies as usize).collect();
    let mut jobs = Vec::new();
    for &case in cases.iter().filter(|case| case.is_usual()) {
        let setups = &setups[..if case.times_kernels() { setups.len() } else { 1 }];
        for &bodies in if given.is_empty() { case.sizes(args.quick) } else { &given } {
            if case == Case::Frontier && bodies > MOST_CHECKING && args.cases.is_empty() {
                note(format_args!(
                    "leaving out `frontier` at {} bodies; name it with --case to run it",
                    grouped(bodies)
                ));
                continue;
            }
            jobs.extend(setups.iter().map(|setup| (case, setup, bodies)));
        }
    }
    let sizes = given.iter().copied().map(Some).chain(given.is_empty().then_some(None));
    let level_jobs: Vec<_> =
        sizes.flat_map(|size| levels.iter().map(move |level| (level, size))).collect();

    let device = gpu.as_ref().filter(|_| args.cases.contains(&Case::Device));
    if args.cases.contains(&Case::Device) && device.is_none() {
        return Err(bad_input(anyhow!(
            "`device` needs a GPU; use --backend gpu, which takes a software driver too"
        )));
    }

    let runner = Runner { budget: Duration::from_millis(if args.quick { 100 } else { 1000 }) };
    let mut progress = Progress::new("bench", Some((jobs.len() + level_jobs.len()) as u64));
    let (mut rows, mut level_rows) = (Vec::new(), Vec::new());
    for (case, setup, bodies) in jobs {
        rows.extend(case.run(&runner, setup, bodies)?);
        progress.advance();
    }
    for (level, bodies) in level_jobs {
        level_rows.push(levels::measure(level, &setups[0], bodies, args.quick)?);
        progress.advance();
    }
    drop(progress);
    let sizes = if given.is_empty() { Case::Device.sizes(args.quick) } else { &given };
    let device_rows = device
        .map(|gpu| device::measure_all(&runner, gpu, sizes, &args.worlds))
        .transpose()?
        .unwrap_or_default();

    let mut all: Vec<_> =
        rows.iter().map(AnyRow::Step).chain(device_rows.iter().map(AnyRow::Device)).collect();
    if let Some(file) = report {
        report::write_bench(file, &machine, &all)?;
    }
    if args.output.json {
        all.extend(level_rows.iter().map(AnyRow::Level));
        return Ok(print_json(&all)?);
    }
    let mut out = std::io::stdout().lock();
    writeln!(out, "{machine}")?;
    if !level_rows.is_empty() {
        writeln!(out, "\n{}\n\n{}", levels::table(&level_rows), levels::LEGEND)?;
    }
    if !device_rows.is_empty() {
        device::write_tables(&mut out, &device_rows)?;
    }
    if !rows.is_empty() {
        writeln!(out, "\n{}\n", table(&rows))?;
    }
    if rows.iter().any(|row| matches!(row.peer, Some("rapier" | "box3d"))) {
        writeln!(out, "The other engines' timers include some work that is not for sleep.")?;
    }
    Ok(crossovers(&rows).try_for_each(|line| writeln!(out, "{line}"))?)
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum AnyRow<'a> {
    Step(&'a Row),
    Level(&'a levels::LevelRow),
    Device(&'a device::DeviceRow),
}

fn open_gpu(choice: Option<BackendChoice>) -> anyhow::Result<Option<Gpu>> {
    let opened = match choice {
        Some(BackendChoice::Cpu | BackendChoice::Reference) => return Ok(None),
        Some(BackendChoice::Gpu) => Ok(Gpu::open()?),
        Some(BackendChoice::Auto) => Gpu::open_hardware(),
        None => Gpu::open(),
    };
    let gpu =
        opened.inspect_err(|error| note(format_args!("measuring the CPU only: {error}"))).ok();
    Ok(gpu.map(|gpu| gpu.with_kernel_timing(true).with_timeout(Duration::from_secs(600))))
}

/// The first also runs the cases that time the island pass.
fn setups(choice: Option<BackendChoice>, gpu: Option<&Gpu>) -> Vec<Setup> {
    let mut threads = vec![1, rayon::current_num_threads()];
    threads.dedup();
    let mut setups = match choice {
        Some(BackendChoice::Reference) => vec![Setup::Reference],
        Some(BackendChoice::Gpu) => Vec::new(),
        _ => threads.into_iter().map(|threads| Setup::Cpu { threads }).collect(),
    };
    setups.extend(
        gpu.iter().flat_map(|&gpu| {
            [false, true].map(|resident| Setup::Gpu { gpu: gpu.clone(), resident })
        }),
    );
    setups
}

pub fn describe_machine(gpu: Option<&Gpu>) -> String {
    let cpu_info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpu_info
        .lines()
        .find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let adapter = gpu.map_or("none".to_owned(), |gpu| {
        let info = gpu.adapter_info();
        let kind =
            if gpu.is_software() { "software, so its times are not a GPU's" } else { "hardware" };
        format!(
            "{} on {}; driver {} {}; {kind}",
            info.name, info.backend, info.driver, info.driver_info
        )
    });
    format!(
        "islesleep {} on {}\nCPU: {}, {} threads\nAdapter: {adapter}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        model.unwrap_or(std::env::consts::ARCH),
        rayon::current_num_threads(),
    )
}

fn table(rows: &[Row]) -> Table {
    let mut table = table::with_headings(&[
        "case",
        "back end",
        "feed",
        ">bodies",
        ">awake",
        ">threads",
        ">step ms",
        ">report ms",
        ">kernel ms",
        ">up B",
        ">down B",
        ">submits",
        "peer",
        ">peer ms",
        ">peer / step",
    ]);
    let ms = |time: Option<f64>| {
        time.map_or(String::new(), |time| format!("{time:.*}", if time < 1.0 { 4 } else { 2 }))
    };
    for row in rows {
        table.add_row([
            row.case
                .to_possible_value()
                .map(|value| value.get_name().to_owned())
                .unwrap_or_default(),
            format!("{}{}", row.backend, if row.software { " (software)" } else { "" }),
            row.feed.to_owned(),
            grouped(row.bodies).to_string(),
            grouped(row.awake).to_string(),
            row.threads.to_string(),
            ms(Some(row.step_ms)),
            ms(row.report_ms),
            ms(row.kernel_ms),
            grouped(row.upload_bytes).to_string(),
            grouped(row.readback_bytes).to_string(),
            row.submits.to_string(),
            row.peer.unwrap_or_default().to_owned(),
            ms(row.peer_ms),
            row.peer_ms.map_or(String::new(), |peer| format!("{:.2}", peer / row.step_ms)),
        ]);
    }
    table
}

/// For each feed, the size from which the GPU stays ahead of the best CPU row.
fn crossovers(rows: &[Row]) -> impl Iterator<Item = String> {
    let all_awake = |backend: &'static str| {
        rows.iter().filter(move |row| row.case == Case::AllAwake && row.backend == backend)
    };
    ["host", "resident"].into_iter().filter_map(move |feed| {
        let mut gpu: Vec<&Row> = all_awake("gpu").filter(|row| row.feed == feed).collect();
        gpu.sort_by_key(|row| row.bodies);
        all_awake("cpu").next()?;
        if gpu.first()?.software {
            return (feed == "host").then(|| "A software driver cannot show where a GPU overtakes the CPU.".to_owned());
        }
        let is_ahead = |row: &&&Row| all_awake("cpu").filter(|cpu| cpu.bodies == row.bodies).all(|cpu| row.step_ms < cpu.step_ms);
        Some(match gpu.iter().rev().take_while(is_ahead).last() {
            Some(row) => format!("With the {feed} feed the GPU is ahead of the CPU from {} bodies, transfers included.", grouped(row.bodies)),
            None => format!("With the {feed} feed the GPU is behind the CPU at the largest size, transfers included."),
        })
    })
}
