//! Any text is played or refused: no panic, no broken invariant, no difference from the reference.

#![no_main]

use islesleep::Backend;
use islesleep::trace::{Overrides, Player};

/// A short line can ask for billions of steps.
const MOST_STEPS: usize = 100;

libfuzzer_sys::fuzz_target!(|trace: &[u8]| {
    let Ok(mut player) = Player::new(trace, Backend::cpu().verified(), Overrides::new()) else {
        return;
    };
    for _ in 0..MOST_STEPS {
        let played = player.advance();
        player.evaluator().validate().unwrap();
        match played {
            Ok(Some(_)) => {}
            Ok(None) => break,
            Err(error) => {
                assert!(error.evaluator_error().is_none() && error.line().is_some(), "{error}");
                break;
            }
        }
    }
    let evaluator = player.evaluator();
    for (_, body) in player.bodies() {
        evaluator.explain(body).unwrap().to_string();
    }
    player.strays();
    islesleep::Evaluator::restore(&evaluator.snapshot().unwrap(), Backend::cpu()).unwrap();
});
