//! `islesleep replay`: runs a trace from any engine.

mod gravity_check;
mod spheres;
mod strays;

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use islesleep::trace::{Id, Overrides, Player, Stray, TraceError};
use islesleep::{BodyHandle, BodyKind, State};
use serde::Serialize;

use self::gravity_check::GravityCheck;
use self::spheres::Spheres;
use self::strays::{findings, movement, visible};
use crate::exit::bad_input;
use crate::options::{BackendOptions, Opened, OutputOptions, RuleOptions};
use crate::output::{Progress, counted, grouped, note, print_json, printable, same_file};
use crate::report::{Recording, Subject, write_playback};

type Replay = Player<Box<dyn BufRead>>;

#[derive(clap::Args)]
pub struct Args {
    /// A trace in JSON Lines; `-` is standard input
    file: PathBuf,
    /// Say why this body is in its state at the end
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    explain: Option<String>,
    #[command(flatten)]
    backend: BackendOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (source, input) = open(&args.file)?;
    if args.output.report.as_ref().is_some_and(|report| same_file(report, &args.file)) {
        return Err(bad_input(anyhow!("the report would replace the trace; name another file")));
    }
    let mut report = args.output.open_report()?.map(|file| (file, Recording::new(&source)));
    let backend = args.backend.open()?;
    let overrides = Overrides::new()
        .with_preset(args.rules.preset)
        .with_policy(args.rules.policy)
        .with_improved_sleep(args.rules.improved_sleep);

    let mut player = Player::new(input, backend.backend(), overrides)
        .map_err(|error| fault(&source, error, None))?;
    let mut progress = Progress::new("steps", None);
    let (mut warned, mut gravity) = (false, GravityCheck::default());
    let (mut is_read, is_shown) = (true, args.output.json && io::stdout().is_terminal());
    while let Some(played) =
        player.advance().map_err(|error| fault(&source, error, Some(&player)))?
    {
        if let (Some((_, recording)), Some(dt)) = (&mut report, played.dt) {
            recording.after_step(&Spheres(&player), dt)?;
        }
        if played.ends_line && args.output.json && is_read {
            match print_json(&StepLine::of(&player)?) {
                // The report is still wanted.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe && report.is_some() => {
                    is_read = false
                }
                outcome => outcome?,
            }
        }
        warned = warned || warn_of_invalid_values(&player);
        gravity.after_step(player.evaluator())?;
        // A bar would break the lines on a terminal, which show progress themselves.
        if !(is_shown && played.ends_line) {
            progress.advance();
        }
    }
    drop(progress);
    if player.evaluator().totals().steps == 0 {
        note(format_args!(
            "warning: {source} has no steps; add a line such as {{\"op\":\"step\",\"count\":60}}"
        ));
    }

    let (strays, unit) = (player.strays(), Spheres(&player).length_unit());
    if let Some((file, recording)) = report {
        let figures = [
            ("wakes", grouped(player.evaluator().totals().wakes).to_string()),
            ("skipped", skipped_percent(&player)),
            ("moved while asleep", counted(visible(&strays), "body", "bodies")),
        ];
        let frame_log = recording.finish(&Spheres(&player))?.with_figures(figures);
        let frame_log = frame_log.with_strays(findings(&strays, unit), visible(&strays));
        write_playback(file, &source, vec![frame_log])?;
    }
    if !args.output.json {
        summarise(&source, &player, &backend, &strays, args.explain.is_none())?;
    } else if visible(&strays) > 0 {
        note(format_args!("warning: {}", movement(&strays, unit)));
    }
    args.explain.as_ref().map_or(Ok(()), |id| explain(&player, id, args.output.json))
}

/// The trace's name for messages, and its bytes.
fn open(path: &Path) -> anyhow::Result<(String, Box<dyn BufRead>)> {
    if path == Path::new("-") {
        if io::stdin().is_terminal() {
            note("Reading a trace from the terminal, one operation a line.");
        }
        return Ok(("standard input".to_owned(), Box::new(io::stdin().lock())));
    }
    let name = printable(&path.display().to_string());
    if path.is_dir() {
        return Err(bad_input(anyhow!("{name} is a folder; name a trace file")));
    }
    let file =
        File::open(path).with_context(|| format!("cannot read {name}")).map_err(bad_input)?;
    Ok((name, Box::new(BufReader::with_capacity(1 << 16, file))))
}

fn fault(source: &str, error: TraceError, player: Option<&Replay>) -> anyhow::Error {
    let message = printable(&format!("{source}: {error}"));
    match (error.evaluator_error(), player) {
        (None, _) => bad_input(anyhow!(message)),
        (Some(islesleep::Error::Diverged { body, .. }), Some(player)) => {
            anyhow!("{message} ({body} is {} in the trace)", name(player, *body))
        }
        (Some(_), _) => anyhow!(message),
    }
}

fn name(player: &Replay, body: BodyHandle) -> String {
    player.id(body).map_or_else(|| "a body that has since been removed".to_owned(), label)
}

/// Text that reads as a number gets quotes, since `7` and `"7"` are two bodies.
fn label(id: &Id) -> String {
    match id.as_str() {
        Some(text) if text.parse::<i128>().is_ok() => format!("\"{text}\""),
        Some(text) => printable(text),
        None => id.to_string(),
    }
}

/// Says whether there was anything to warn of.
fn warn_of_invalid_values(player: &Replay) -> bool {
    let Some(&body) = player.evaluator().invalid_bodies().first() else { return false };
    note(format_args!(
        "warning: step {}: {} is kept awake, as its motion or load is not finite, is too large, or has a rotation \
         that is not of length 1; later cases are not reported",
        player.evaluator().totals().steps,
        name(player, body),
    ));
    true
}

#[derive(Serialize)]
struct StepLine<'a> {
    step: u64,
    awake: Vec<&'a Id>,
    checking: Vec<&'a Id>,
    asleep: Vec<&'a Id>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pending: Vec<&'a Id>,
    islands: usize,
    wakes: u64,
    sleeps: u64,
    decision_hash: String,
}

impl<'a> StepLine<'a> {
    fn of(player: &'a Replay) -> anyhow::Result<Self> {
        let evaluator = player.evaluator();
        let [mut pending, mut awake, mut checking, mut asleep] = [const { Vec::new() }; 4];
        for (id, body) in player.bodies() {
            if evaluator.body(body)?.kind() == BodyKind::Dynamic {
                match evaluator.state(body)? {
                    State::Pending => pending.push(id),
                    State::Awake => awake.push(id),
                    State::Checking => checking.push(id),
                    State::Asleep => asleep.push(id),
                }
            }
        }
        let totals = evaluator.totals();
        Ok(Self {
            step: totals.steps,
            awake,
            checking,
            asleep,
            pending,
            islands: evaluator.island_count(),
            wakes: totals.wakes,
            sleeps: totals.sleeps,
            decision_hash: format!("{:016x}", evaluator.decision_hash()),
        })
    }
}

fn summarise(
    source: &str,
    player: &Replay,
    backend: &Opened,
    strays: &[Stray],
    survey: bool,
) -> anyhow::Result<()> {
    let evaluator = player.evaluator();
    let (settings, counts, totals) = (evaluator.settings(), evaluator.counts(), evaluator.totals());
    let [awake, checking, asleep, pending] =
        [counts.awake, counts.checking, counts.asleep, counts.pending].map(grouped);
    let pending = if counts.pending > 0 { format!(", {pending} pending") } else { String::new() };
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "{source}: {} policy, {} preset, back end {backend}",
        settings.policy(),
        settings.preset()
    )?;
    writeln!(
        out,
        "At step {}: {awake} awake, {checking} checking, {asleep} asleep{pending}",
        grouped(totals.steps)
    )?;
    writeln!(
        out,
        "Wakes: {}. Sleeps: {}. Skipped: {} of body-steps ({} of {})",
        grouped(totals.wakes),
        grouped(totals.sleeps),
        skipped_percent(player),
        grouped(player.skipped_body_steps()),
        grouped(player.skipped_body_steps() + player.simulated_body_steps()),
    )?;
    writeln!(out, "{}", movement(strays, Spheres(player).length_unit()))?;
    writeln!(out, "Decision hash: {:016x}", evaluator.decision_hash())?;
    if survey && counts.awake > 0 {
        writeln!(out, "{}", evaluator.survey(5)?.describe(|body| name(player, body)))?;
    }
    Ok(())
}

fn skipped_percent(player: &Replay) -> String {
    let skipped = player.skipped_body_steps();
    let all = skipped + player.simulated_body_steps();
    format!("{:.1}%", 100.0 * skipped as f64 / all.max(1) as f64)
}

fn explain(player: &Replay, id: &str, json: bool) -> anyhow::Result<()> {
    // A number first, then the text as it stands, then text in the quotes of JSON.
    let readings = [
        id.parse::<i128>().ok().filter(|number| number.to_string() == id).map(Id::from),
        Some(Id::from(id)),
        serde_json::from_str::<String>(id).ok().map(|text| Id::from(text.as_str())),
    ];
    let Some(body) = readings.iter().flatten().find_map(|id| player.body(id)) else {
        let some: Vec<_> = player.bodies().take(5).map(|(id, _)| label(id)).collect();
        let remedy = if some.is_empty() {
            "it has none".to_owned()
        } else {
            format!("name one such as {}", some.join(", "))
        };
        return Err(bad_input(anyhow!(
            "--explain: the trace ends with no body `{}`; {remedy}",
            printable(id)
        )));
    };
    let why = player.evaluator().explain(body)?;
    let text = why.describe(|body| name(player, body));
    if !json {
        return Ok(writeln!(io::stdout(), "{text}")?);
    }
    // Through text, since `to_value` would widen 0.1 to 0.10000000149.
    let mut details = serde_json::from_str(&serde_json::to_string(&why)?)?;
    with_ids(player, &mut details);
    Ok(print_json(
        &serde_json::json!({ "explain": player.id(body), "text": text, "details": details }),
    )?)
}

/// Puts the trace's ids in place of the handles in an explanation, and leaves a chain's bodies.
fn with_ids(player: &Replay, value: &mut serde_json::Value) {
    if let Ok(body) = <BodyHandle as serde::Deserialize>::deserialize(&*value) {
        *value = serde_json::json!(player.id(body));
    } else if let Some(fields) = value.as_object_mut() {
        fields.values_mut().for_each(|field| with_ids(player, field));
    } else if let Some(chain) = value.as_array_mut() {
        for hop in chain {
            *hop = hop[1].take();
            with_ids(player, hop);
        }
    }
}
