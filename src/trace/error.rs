//! What can go wrong with a trace, and where.

use std::{fmt, io};

use crate::Error;

/// A fault in reading, playing or writing a trace.
///
/// Its message names the line, the field and the remedy.
#[derive(Debug)]
pub struct TraceError {
    line: Option<u64>,
    field: Option<String>,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    Input(String),
    Io(io::Error),
    Evaluator(Error),
}

impl TraceError {
    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The field at fault, if one field is.
    pub fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// The evaluator's error, if a phase of a step failed or the back end would not start.
    ///
    /// Such a fault is not the trace's: the GPU failed, or a verified back end disagreed.
    pub fn evaluator_error(&self) -> Option<&Error> {
        match &self.cause {
            Cause::Evaluator(error) => Some(error),
            _ => None,
        }
    }

    pub(super) fn input(message: impl fmt::Display) -> Self {
        Self::new(Cause::Input(message.to_string()))
    }

    pub(super) fn in_field(field: &str, message: impl fmt::Display) -> Self {
        Self { field: Some(field.to_owned()), ..Self::input(message) }
    }

    pub(super) fn evaluator(error: Error) -> Self {
        Self::new(Cause::Evaluator(error))
    }

    pub(super) fn io(error: io::Error) -> Self {
        Self::new(Cause::Io(error))
    }

    pub(super) fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    fn new(cause: Cause) -> Self {
        Self { line: None, field: None, cause }
    }
}

impl fmt::Display for TraceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, &self.field) {
            (Some(line), Some(field)) => {
                write!(f, "line {line}, field `{}`: ", field.escape_debug())?
            }
            (Some(line), None) => write!(f, "line {line}: ")?,
            (None, _) => {}
        }
        match &self.cause {
            Cause::Input(message) => f.write_str(message),
            Cause::Io(error) => error.fmt(f),
            Cause::Evaluator(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for TraceError {}

/// Cuts text from a trace down to a length that suits a message.
pub(super) fn excerpt(text: impl fmt::Display) -> String {
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(60) {
        text.truncate(end);
        text.push('…');
    }
    text
}
