//! The rows of `device`, as text.

use std::io::{self, Write};

use islesleep::Policy;

use super::{DeviceRow, PassTime};
use crate::output::grouped;
use crate::run::milliseconds;
use crate::table::{self, Table};

const LEGEND: &str = "A step is recorded, submitted and waited for. `reads` is its time over that of a \
    plain read of all bodies and contacts. `kernel` adds up the device's timestamps.";

pub fn write_tables(out: &mut impl Write, rows: &[DeviceRow]) -> io::Result<()> {
    writeln!(out, "\n{}\n{LEGEND}", table(rows))?;
    let mut of_passes = Policy::ALL.iter().filter_map(|&policy| pass_table(rows, policy));
    of_passes.try_for_each(|table| writeln!(out, "\n{table}"))
}

fn table(rows: &[DeviceRow]) -> Table {
    let mut table = table::with_headings(&[
        "world",
        "policy",
        ">bodies",
        ">contacts",
        ">awake",
        ">step ms",
        ">reads",
        ">kernel ms",
        ">dispatches",
        ">bytes",
        "peers, ms",
    ]);
    for row in rows {
        let peers: Vec<_> = row
            .peers
            .iter()
            .map(|it| format!("{} {}", it.peer, milliseconds(Some(it.peer_ms))))
            .collect();
        table.add_row([
            row.world.name(),
            row.policy.to_string(),
            grouped(row.bodies).to_string(),
            grouped(row.contacts).to_string(),
            grouped(row.awake).to_string(),
            milliseconds(Some(row.step_ms)),
            row.reads.map_or(String::new(), |reads| format!("{reads:.2}")),
            milliseconds(row.kernel_ms),
            row.dispatches.to_string(),
            grouped(row.bytes).to_string(),
            peers.join(", "),
        ]);
    }
    table
}

/// A policy's passes in the largest worlds, if the device has timestamps.
fn pass_table(rows: &[DeviceRow], policy: Policy) -> Option<Table> {
    let timed = rows.iter().filter(|row| row.policy == policy && !row.passes.is_empty());
    let most = timed.clone().map(|row| row.bodies).max()?;
    let rows: Vec<_> = timed.filter(|row| row.bodies == most).collect();
    let mut headings = vec![format!("{policy}, ms at {} bodies", grouped(most))];
    headings.extend(rows.iter().map(|row| format!(">{}", row.world.name())));
    let mut table = table::with_headings(&headings.iter().map(String::as_str).collect::<Vec<_>>());
    for &PassTime { name, .. } in &rows[0].passes {
        let time = |row: &&DeviceRow| {
            milliseconds(row.passes.iter().find(|pass| pass.name == name).map(|pass| pass.ms))
        };
        table.add_row([name.to_owned()].into_iter().chain(rows.iter().map(time)));
    }
    Some(table)
}
