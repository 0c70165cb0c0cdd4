//! The command line: simulates scenes, replays traces, measures the machine and writes reports.
//!
//! Results go to standard output, progress and warnings to standard error.

mod bench;
mod check;
mod compare;
mod exit;
mod hosted;
mod lists;
mod memory;
mod options;
mod output;
mod replay;
mod report;
mod run;
mod scenes;
mod table;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Decides which rigid bodies a physics engine may skip.
#[derive(Parser)]
#[command(version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a scene, in Rapier or on the GPU, with the evaluator deciding sleep
    Run(run::Args),
    /// Run a trace from any engine
    Replay(replay::Args),
    /// Run a scene under Rapier's own sleep and under each of our policies
    Compare(compare::Args),
    /// Measure this machine
    Bench(bench::Args),
    /// Verify this machine's GPU against the reference, and time it, in under five minutes
    Check(check::Args),
    /// List the scenes
    Scenes(lists::Args),
    /// List the GPUs
    Adapters(lists::Args),
}

fn main() -> ExitCode {
    exit::status(match Cli::parse().command {
        Command::Run(args) => run::main(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Compare(args) => compare::main(&args),
        Command::Bench(args) => bench::main(&args),
        Command::Check(args) => check::main(&args),
        Command::Scenes(args) => lists::scenes(&args),
        Command::Adapters(args) => lists::adapters(&args),
    })
}
