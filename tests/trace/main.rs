//! The trace format, its player and its recorder, and `islesleep replay`.

mod command;
mod errors;
mod fixtures;
mod forms;
mod recorder;
mod timing;

use islesleep::trace::{Id, Overrides, Player, TraceError};
use islesleep::{Backend, Body, Link, State};

type Replay = Player<std::io::Cursor<Vec<u8>>>;

/// `a` rests on `floor` through link 1.
const ON_THE_FLOOR: &str = r#"{"op":"body","id":"floor","kind":"static"}
{"op":"body","id":"a"}
{"op":"link","id":1,"a":"a","b":"floor"}
"#;
const SETTLE: &str = r#"{"op":"step","count":60}"#;
const STEP: &str = r#"{"op":"step"}"#;

fn try_play(trace: impl Into<Vec<u8>>) -> Result<Replay, TraceError> {
    let mut player = Player::new(
        std::io::Cursor::new(trace.into()),
        Backend::cpu().verified(),
        Overrides::new(),
    )?;
    while player.advance()?.is_some() {
        player.evaluator().validate().unwrap();
    }
    Ok(player)
}

#[track_caller]
fn play(lines: &[&str]) -> Replay {
    try_play(lines.join("\n")).unwrap_or_else(|error| panic!("{error}"))
}

fn state(player: &Replay, id: impl Into<Id>) -> State {
    player.evaluator().state(player.body(&id.into()).unwrap()).unwrap()
}

fn body(player: &Replay, id: impl Into<Id>) -> Body {
    player.evaluator().body(player.body(&id.into()).unwrap()).unwrap()
}

fn only_link(player: &Replay) -> Link {
    let links: Vec<_> = player.evaluator().links().collect();
    assert_eq!(links.len(), 1);
    player.evaluator().link(links[0]).unwrap()
}
