//! Writes every call that an evaluator accepts as a line of a trace.

use std::io::{self, Write};

use super::write::Line;
use super::{TraceError, VERSION};
use crate::evaluator::observer::{Observer, Op};
use crate::{Error, Evaluator, Result, Settings, Wake};

/// Lines gather until a step ends or there are this many bytes of them.
const BUFFER_BYTES: usize = 1 << 16;

impl Evaluator {
    /// Writes a [trace](crate::trace) of all that is done to this evaluator from now on. The
    /// writer needs no buffer of its own, and is flushed at the end of each step. The ids in the
    /// trace are the handles' indices.
    ///
    /// Start before the first edit, and the replay makes the same decisions with the same
    /// [`decision_hash`](Self::decision_hash). A later start first writes the world as it stands,
    /// whose timers start afresh in the replay.
    ///
    /// ```
    /// # use islesleep::{Backend, Body, Evaluator, Settings};
    /// # let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
    /// sleep.record(Vec::new())?;
    /// sleep.add_body(&Body::dynamic())?;
    /// sleep.begin_step()?;
    /// sleep.end_step(0.25)?;
    ///
    /// let trace: Vec<u8> = sleep.finish_recording()?;
    /// assert!(trace.ends_with(b"{\"op\":\"step\",\"dt\":0.25}\n"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// In the middle of a step, while another recording runs, or under a resident feed. A failed
    /// write never fails a step: it ends the recording, and
    /// [`finish_recording`](Self::finish_recording) returns it.
    pub fn record<W: Write + Send + Sync + 'static>(&mut self, writer: W) -> Result<()> {
        let settings = self.settings();
        self.observe(|| {
            let mut recorder = Recorder { output: Ok(writer), text: String::new(), settings };
            Line::new(&mut recorder.text, "world").plain("version", VERSION).settings(&settings);
            recorder
        })
    }

    /// Ends the recording, and gives back the writer that [`record`](Self::record) took.
    ///
    /// # Errors
    /// If a write failed, which leaves the trace incomplete; if nothing is being recorded; or if
    /// `W` is not the writer's type, and then the recording goes on.
    pub fn finish_recording<W: Write + Send + Sync + 'static>(&mut self) -> Result<W, TraceError> {
        let mut recorder = self.take_observer::<Recorder<W>>().map_err(|is_recording| {
            TraceError::evaluator(match is_recording {
                false => {
                    Error::OutOfOrder { call: "finish_recording", remedy: "call record first" }
                }
                true => Error::Unsupported {
                    what: "finish_recording was asked for another type of writer than record took",
                    remedy: "name that type",
                },
            })
        })?;
        recorder.flush();
        // All that is left for the recorder's last flush to find is that its writer has gone.
        std::mem::replace(
            &mut recorder.output,
            Err(TraceError::io(io::ErrorKind::BrokenPipe.into())),
        )
    }
}

struct Recorder<W: Write> {
    /// The writer, or the first fault.
    output: Result<W, TraceError>,
    text: String,
    settings: Settings,
}

impl<W: Write> Recorder<W> {
    fn flush(&mut self) {
        let write = |writer: &mut W| -> io::Result<()> {
            writer.write_all(self.text.as_bytes())?;
            writer.flush()
        };
        if let Ok(writer) = &mut self.output
            && let Err(error) = write(writer)
        {
            self.output = Err(TraceError::io(error));
        }
        self.text.clear();
    }

    fn line(&mut self, evaluator: &Evaluator, op: &Op<'_>) -> Line<'_> {
        let text = &mut self.text;
        let on = |text, op, id: usize| Line::new(text, op).plain("id", id);
        match *op {
            Op::AddBody(handle, body) => on(text, "body", handle.index())
                .body(body)
                .flag("asleep", body.asleep)
                .flag("held", body.held),
            Op::RemoveBody(body, wake) => on(text, "remove", body.index()).wake(wake),
            Op::Admit(body) => on(text, "admit", body.index()),
            Op::EditBody(handle, body, wake) => {
                on(text, "edit", handle.index()).flag("replace", true).body(body).wake(wake)
            }
            Op::SetPose(body, position, rotation, wake) => on(text, "edit", body.index())
                .numbers("position", position)
                .numbers("rotation", rotation)
                .wake(wake),
            Op::SetVelocity(body, linear, angular, wake) => on(text, "edit", body.index())
                .numbers("velocity", linear)
                .numbers("angular_velocity", angular)
                .wake(wake),
            Op::SetForce(body, force, torque, wake) => on(text, "edit", body.index())
                .numbers("force", force)
                .numbers("torque", torque)
                .wake(wake),
            Op::Impulse(body, impulse, wake) => {
                on(text, "edit", body.index()).numbers("impulse", impulse).wake(wake)
            }
            Op::ShapeChanged(body, wake) => {
                on(text, "edit", body.index()).flag("changed", true).wake(wake)
            }
            Op::Wake(body, wake) => {
                on(text, "wake", body.index()).plain("strong", wake == Wake::Strong)
            }
            Op::Sleep(body) => on(text, "sleep", body.index()),
            Op::WakeAll => Line::new(text, "wake_all"),
            Op::WakeRegion(centre, radius) => {
                Line::new(text, "wake_region").numbers("centre", centre).number("radius", radius)
            }
            Op::AddLink(handle, link, wake) => {
                on(text, "link", handle.index()).link(link).wake(wake)
            }
            Op::RemoveLink(link, wake) => on(text, "unlink", link.index()).wake(wake),
            Op::EditLink(handle, link, wake) => {
                on(text, "link", handle.index()).flag("replace", true).link(link).wake(wake)
            }
            Op::LinkChanged(link, wake) => {
                on(text, "link", link.index()).flag("changed", true).wake(wake)
            }
            Op::AddProfile(handle, limits) => on(text, "profile", handle.index()).limits(limits),
            Op::EditProfile(handle, limits, wake) => {
                on(text, "profile", handle.index()).flag("replace", true).limits(limits).wake(wake)
            }
            Op::RemoveProfile(profile, wake) => {
                on(text, "remove_profile", profile.index()).wake(wake)
            }
            Op::SetSettings(new, wake) => {
                match std::mem::replace(&mut self.settings, *new).with_gravity(new.gravity) == *new
                {
                    true => Line::new(text, "gravity").numbers("value", new.gravity).wake(wake),
                    false => Line::new(text, "settings").settings(new).wake(wake),
                }
            }
            Op::ShiftOrigin(origin) => Line::new(text, "shift_origin").numbers("origin", origin),
            Op::BeginStep => Line::new(text, "begin"),
            Op::Report(body, motion) => {
                on(text, "state", body.index()).motion(motion).flag("now", !evaluator.is_in_step())
            }
            Op::ReportLoad(link, load) => on(text, "load", link.index()).load(load),
            Op::EndStep(dt) => Line::new(text, "step").number("dt", dt),
        }
    }
}

impl<W: Write + 'static> Observer for Recorder<W> {
    fn see(&mut self, evaluator: &Evaluator, op: &Op<'_>) {
        if self.output.is_err() || matches!(op, Op::Wake(_, Wake::No)) {
            return;
        }
        self.line(evaluator, op);
        if matches!(op, Op::EndStep(_)) || self.text.len() >= BUFFER_BYTES {
            self.flush();
        }
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        self.flush();
    }
}
