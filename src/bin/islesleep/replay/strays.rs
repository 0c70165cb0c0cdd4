//! Words for the bodies that the trace moved while they were held asleep.

use islesleep::trace::Stray;

use super::label;
use crate::output::grouped;
use crate::report::Finding;

/// A body that moves by more than this share of its radius is listed.
const VISIBLE: f64 = 0.01;
/// Lists are cut to this length.
const LISTED: usize = 20;

/// How many moved visibly. They come first.
pub fn visible(strays: &[Stray]) -> usize {
    strays.partition_point(|stray| stray.share() > VISIBLE)
}

fn how_far(stray: &Stray, unit: &str) -> String {
    let share = match stray.radius > 0.0 {
        true => format!("{:.3}% of its radius", 100.0 * stray.share()),
        false => "its radius is 0".to_owned(),
    };
    format!("moved by {:.6} {unit} ({share})", stray.distance)
}

/// Lists the bodies that moved visibly, or else the one that moved most.
pub fn movement(strays: &[Stray], unit: &str) -> String {
    let (visible, all) = (visible(strays), grouped(strays.len()));
    let mut text = "Moved while held asleep: ".to_owned();
    text += &match visible {
        _ if strays.is_empty() => "none".to_owned(),
        0 => format!("{all}, none by more than 1% of its radius. The most:"),
        _ => format!("{all}, of which {} by more than 1% of its radius:", grouped(visible)),
    };
    for stray in strays.iter().take(visible.clamp(1, LISTED)) {
        text +=
            &format!("\n  {} {}, at step {}", label(&stray.id), how_far(stray, unit), stray.step);
    }
    if visible > LISTED {
        text += &format!("\n  and {} more", grouped(visible - LISTED));
    }
    text
}

/// The same list for a report.
pub fn findings(strays: &[Stray], unit: &str) -> Vec<Finding> {
    let finding = |stray: &Stray| Finding {
        key: stray.body.to_bits().to_string(),
        name: label(&stray.id),
        text: how_far(stray, unit),
        step: stray.step,
    };
    strays.iter().take(visible(strays).min(LISTED)).map(finding).collect()
}
