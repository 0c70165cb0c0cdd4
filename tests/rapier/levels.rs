//! What `frontier` simulates in the game levels, and how they turn out. Work is counted, not timed.

use islesleep::{Backend, Evaluator, Policy};

use crate::rig::settings;
use crate::scenes::{self, Simulation, Sleep};

/// Bodies that Rapier simulated, summed over the steps; the level's gauges; and the audit.
fn play(level: &str, bodies: Option<usize>, sleep: Sleep) -> (usize, Vec<f32>, usize) {
    let mut simulation = Simulation::new(scenes::find(level).unwrap(), bodies, sleep);
    let (mut simulated, mut untrue) = (0, 0);
    for _ in 0..600 {
        simulation.step().unwrap();
        simulated += simulation.simulated();
        untrue += simulation.simulated().saturating_sub(simulation.awake());
    }
    // Rapier takes a step to put a parked island to sleep.
    assert!(50 * untrue <= simulated, "{level}: {untrue} of {simulated} were not awake");
    (simulated, simulation.readings().map(|(_, value)| value).collect(), simulation.audit())
}

#[test]
fn most_of_a_level_is_not_simulated_and_it_turns_out_the_same() {
    let levels = [("tower", Some(320)), ("warehouse", None), ("wall", None), ("frame", Some(120))];
    for (level, bodies) in levels {
        let evaluator = Evaluator::new(settings(Policy::Frontier), Backend::cpu().verified());
        let (ours, outcome, slipped) = play(level, bodies, Sleep::islesleep(evaluator.unwrap()));
        let (all, right, _) = play(level, bodies, Sleep::Off);
        assert!(4 * ours < all && slipped == 0, "{level}: {ours} of {all}, and {slipped} slipped");
        for (found, right) in outcome.into_iter().zip(right) {
            assert!((found - right).abs() <= 0.02 * right, "{level}: {found}, not {right}");
        }
    }
}

#[test]
fn a_slow_giant_pushes_a_frozen_wall() {
    let evaluator = Evaluator::new(settings(Policy::Frontier), Backend::cpu().verified());
    let (_, pushed, _) = play("slow-giant", None, Sleep::islesleep(evaluator.unwrap()));
    assert!((0.25..0.6).contains(&pushed[0]), "{pushed:?}");
}
