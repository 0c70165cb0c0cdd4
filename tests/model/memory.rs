//! Long runs with churn hold their memory flat.
//!
//! The count is of this thread's live allocations, so other tests do not disturb it.

use std::collections::VecDeque;

use islesleep::{Backend, Body, Evaluator, Limit, Link, Load, Policy, Profile, Settings};

use crate::variable;

const BODIES: usize = 24;

/// Runs a tenth of the steps to warm up, and checks that the rest add next to nothing.
fn holds_flat(steps: u64, mut step: impl FnMut()) {
    let mut run =
        |steps| allocation_counter::measure(|| (0..steps).for_each(|_| step())).bytes_current;
    let (warm, growth) = (run(steps / 10), run(steps - steps / 10));
    println!("{warm} bytes after {} steps, and {growth} more after {steps}", steps / 10);
    assert!(growth < warm / 2, "memory grew from {warm} bytes by {growth}");
}

/// Each step replaces the oldest body of a few, and with it some links and limits.
#[test]
fn an_evaluator_holds_its_memory_flat_under_churn() {
    for &policy in Policy::ALL {
        let settings = Settings::default().with_policy(policy).with_limit(Limit::Delay, 0.03);
        let mut sleep = Evaluator::new(settings, Backend::cpu()).unwrap();
        let ground = sleep.add_body(&Body::fixed()).unwrap();
        let (mut bodies, mut random) = (VecDeque::from([]), fastrand::Rng::with_seed(0));
        holds_flat(variable("ISLESLEEP_STEPS", 100_000), || {
            let limits = Profile::new().with(Limit::LinearSpeed, 0.1 + random.f32());
            let profile = sleep.add_profile(&limits).unwrap();
            let new = sleep
                .add_body(&Body::dynamic().with_limits(limits).with_profile(Some(profile)))
                .unwrap();
            for _ in 0..random.u32(0..3) {
                let other =
                    bodies.get(random.usize(..2 * BODIES)).map_or(ground, |&(body, _)| body);
                let link = Link::contact(new, other).with_driven(random.bool());
                sleep
                    .add_link(&link.with_load(Load::new().with_force([0.0, 9.81, 0.0])), true)
                    .unwrap();
            }
            bodies.push_back((new, profile));
            if bodies.len() > BODIES {
                let (old, profile) = bodies.pop_front().unwrap();
                sleep.remove_body(old, true).unwrap();
                sleep.remove_profile(profile, true).unwrap();
            }
            sleep.begin_step().unwrap();
            sleep.end_step(1.0 / 60.0).unwrap();
        });
        assert!(sleep.totals().wakes > sleep.totals().steps / 10);
    }
}

/// No id is ever used twice, and every body moves while it is asleep.
#[cfg(feature = "trace")]
#[test]
fn a_replay_holds_its_memory_flat_under_churn() {
    use std::io::{BufReader, BufWriter, Write};

    use islesleep::trace::{Overrides, Player};

    let steps = variable("ISLESLEEP_STEPS", 100_000);
    let (reader, writer) = std::io::pipe().unwrap();
    let engine = std::thread::spawn(move || -> std::io::Result<()> {
        let mut out = BufWriter::new(writer);
        writeln!(out, r#"{{"op":"body","id":"floor","kind":"static"}}"#)?;
        for id in 0..steps {
            writeln!(out, r#"{{"op":"body","id":{id},"asleep":true}}"#)?;
            writeln!(out, r#"{{"op":"link","id":{id},"a":{id},"b":"floor"}}"#)?;
            writeln!(out, r#"{{"op":"state","id":{id},"position":[{id},1,0]}}"#)?;
            if let Some(old) = id.checked_sub(BODIES as u64) {
                writeln!(out, r#"{{"op":"remove","id":{old}}}"#)?;
            }
            writeln!(out, r#"{{"op":"step"}}"#)?;
        }
        out.flush()
    });
    let mut player = Player::new(BufReader::new(reader), Backend::cpu(), Overrides::new()).unwrap();
    holds_flat(steps, || assert!(player.advance().unwrap().is_some()));
    engine.join().unwrap().unwrap();
    assert_eq!(player.strays()[0].id, i128::from(steps - 1).into());
}
