//! Writing to the terminal and to files.
//!
//! `println!` and `eprintln!` panic on a closed pipe, so the program uses neither.

mod file;
mod progress;

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

pub use file::{OutputFile, same_file};
pub use progress::Progress;

/// Prints one line of JSON.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(value)?)
}

/// Says something on standard error. A run does not fail because nobody is listening there.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Escapes control characters, so that a name from a file cannot steer the terminal.
pub fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// A count with its thousands set apart: 2,870.
pub fn grouped(count: impl TryInto<u64>) -> indicatif::HumanCount {
    indicatif::HumanCount(count.try_into().unwrap_or(u64::MAX))
}

/// A count and its noun: 1 body, 2,870 bodies.
pub fn counted(count: impl TryInto<u64>, one: &str, many: &str) -> String {
    let count = grouped(count);
    format!("{count} {}", if count.0 == 1 { one } else { many })
}
