//! How the program ends: the message and the exit status for each kind of failure.

use std::io;
use std::process::ExitCode;

use crate::output::note;

pub const HELP: &str =
    "Exit status: 0 done, 1 the back ends disagreed or the run failed, 2 bad arguments or input.";

#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct BadInput(anyhow::Error);

/// Marks an error as a fault in the arguments or the input, which ends in status 2.
pub fn bad_input(error: impl Into<anyhow::Error>) -> anyhow::Error {
    BadInput(error.into()).into()
}

pub fn status(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    let mut io_errors = error.chain().filter_map(|e| e.downcast_ref::<io::Error>());
    if io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    note(format_args!("error: {error:#}"));
    ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
}
