//! Runs a trace, one step at a time.

use std::io::BufRead;

use super::fields::{Field, Fields, Read};
use super::host::{Host, refused};
use super::lines::Lines;
use super::ops::{self, Action};
use super::{Id, Overrides, Stray, TraceError, VERSION};

use crate::{Backend, BodyHandle, Evaluator, Settings};

/// What one call of [`Player::advance`] did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Played {
    /// The length of the step, or `None` for a `step` line with a `count` of zero.
    pub dt: Option<f32>,
    /// Whether this was the last step of its `step` line.
    pub ends_line: bool,
}

/// Runs a trace from any engine on an evaluator of its own. The [module](super) has an example.
pub struct Player<R> {
    lines: Lines<R>,
    host: Host,
    /// The first line, if it turned out not to be `world`.
    unread: Option<(Action, Fields)>,
    /// What is left of the current `step` line.
    steps_left: u32,
    dt: f32,
    skipped: u64,
    simulated: u64,
}

impl<R: BufRead> Player<R> {
    /// Reads as far as the trace's first line, which may be its `world`.
    ///
    /// # Errors
    /// If that line is invalid, or the back end cannot be opened.
    pub fn new(input: R, backend: Backend, overrides: Overrides) -> Result<Self, TraceError> {
        let mut lines = Lines::new(input);
        let (settings, unread) =
            read_world(&mut lines, overrides).map_err(|error| error.at_line(lines.number()))?;
        let evaluator = Evaluator::new(settings, backend).map_err(TraceError::evaluator)?;
        let host = Host::new(evaluator, overrides);
        Ok(Self { lines, host, unread, steps_left: 0, dt: 0.0, skipped: 0, simulated: 0 })
    }

    /// Plays up to the end of the next step. Returns `None` at the end of the trace.
    ///
    /// # Errors
    /// If a line is invalid or cannot be read, or the evaluator fails. The world is whole, and can
    /// be looked at, but part of that line may have taken effect.
    pub fn advance(&mut self) -> Result<Option<Played>, TraceError> {
        self.play().map_err(|error| error.at_line(self.lines.number()))
    }

    fn play(&mut self) -> Read<Option<Played>> {
        while self.steps_left == 0 {
            let next =
                self.unread.take().map_or_else(|| read(&mut self.lines), |line| Ok(Some(line)))?;
            let Some((action, line)) = next else { return Ok(None) };
            match action {
                Action::Change(change) => change(&mut self.host, &line)?,
                Action::Begin => self.host.begin()?,
                Action::Step => {
                    self.dt = line.get("dt", seconds)?.unwrap_or(1.0 / 60.0);
                    self.steps_left = line.get("count", Field::count)?.unwrap_or(1);
                    if self.steps_left == 0 {
                        return Ok(Some(Played { dt: None, ends_line: true }));
                    }
                }
                Action::World => {
                    let message = "`world` must be the first line; move it there, or use `settings` for a change";
                    return Err(TraceError::in_field("op", message));
                }
            }
        }
        self.host.solve().map_err(TraceError::evaluator)?;
        let counts = self.evaluator().counts();
        self.host.second_phase(self.dt).map_err(TraceError::evaluator)?;
        self.skipped += (counts.checking + counts.asleep) as u64;
        self.simulated += counts.awake as u64;
        self.steps_left -= 1;
        Ok(Some(Played { dt: Some(self.dt), ends_line: self.steps_left == 0 }))
    }
}

impl<R> Player<R> {
    /// The world as far as it has been played.
    pub fn evaluator(&self) -> &Evaluator {
        &self.host.evaluator
    }

    /// The body with this id, unless it has been removed.
    pub fn body(&self, id: &Id) -> Option<BodyHandle> {
        self.host.bodies.handle(id)
    }

    /// A body's id, unless it has been removed.
    pub fn id(&self, body: BodyHandle) -> Option<&Id> {
        self.host.bodies.id(body)
    }

    /// The bodies of every kind, in order of creation.
    pub fn bodies(&self) -> impl Iterator<Item = (&Id, BodyHandle)> {
        self.host.bodies.iter()
    }

    /// The bodies that were asleep or checking when the solver ran, summed over the steps.
    pub fn skipped_body_steps(&self) -> u64 {
        self.skipped
    }

    /// The bodies that were awake when the solver ran, summed over the steps.
    pub fn simulated_body_steps(&self) -> u64 {
        self.simulated
    }

    /// The bodies that moved at all while they were held asleep, worst first. Of those that have
    /// since been removed, only the hundred worst are kept.
    pub fn strays(&self) -> Vec<Stray> {
        self.host.strays.list(self.bodies().map(|(_, body)| body))
    }
}

impl<R> std::fmt::Debug for Player<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Player").field("evaluator", self.evaluator()).finish_non_exhaustive()
    }
}

fn read(lines: &mut Lines<impl BufRead>) -> Read<Option<(Action, Fields)>> {
    let Some(text) = lines.next()? else { return Ok(None) };
    let mut line = Fields::parse(&text)?;
    // Before the names: a later version may have fields that this one does not know.
    if let Ok(Some(version)) = line.get("version", Field::count)
        && version != VERSION
    {
        let message =
            format_args!("found version {version}; this release reads version {VERSION} only");
        return Err(TraceError::in_field("version", message));
    }
    Ok(Some((ops::action(&mut line)?, line)))
}

/// The settings to start with, and the first line if it is not `world`.
fn read_world(
    lines: &mut Lines<impl BufRead>,
    overrides: Overrides,
) -> Read<(Settings, Option<(Action, Fields)>)> {
    let (world, other) = match read(lines)? {
        Some((Action::World, line)) => (line, None),
        other => (Fields::default(), other),
    };
    world.get("version", Field::count)?;
    let settings =
        overrides.settings(&world, Settings::new(overrides.preset.unwrap_or_default()))?;
    settings.check().map_err(refused(&world))?;
    Ok((settings, other))
}

fn seconds(field: Field) -> Read<f32> {
    let dt = field.number().ok().filter(|dt| dt.is_finite() && *dt >= 0.0);
    dt.ok_or_else(|| field.expected("a number of seconds, zero or more"))
}
