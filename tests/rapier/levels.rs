//! What `frontier` simulates in the game levels, and how they turn out. Work is counted, not timed.

use islesleep::{Backend, Evaluator, Policy};

use crate::rig::settings;
use crate::scenes::{self, Simulation, Sleep};

/// Bodies that Rapier simulated, summed over the steps; the level's gauges; and the audit.
fn play(level: &str, bodies: Option<usize>, steps: u32, sleep: Sleep) -> (usize, Vec<f32>, usize) {
    let mut simulation = Simulation::new(scenes::find(level).unwrap(), bodies, sleep);
    let (mut simulated, mut untrue) = (0, 0);
    for _ in 0..steps {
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
        let (ours, outcome, slipped) =
            play(level, bodies, 600, Sleep::islesleep(evaluator.unwrap()));
        let (all, right, _) = play(level, bodies, 600, Sleep::Off);
        assert!(4 * ours < all && slipped == 0, "{level}: {ours} of {all}, and {slipped} slipped");
        for (found, right) in outcome.into_iter().zip(right) {
            assert!((found - right).abs() <= 0.02 * right, "{level}: {found}, not {right}");
        }
    }
}

#[test]
fn a_slow_giant_pushes_a_frozen_wall() {
    let evaluator = Evaluator::new(settings(Policy::Frontier), Backend::cpu().verified());
    let (_, pushed, _) = play("slow-giant", None, 600, Sleep::islesleep(evaluator.unwrap()));
    let (_, right, _) = play("slow-giant", None, 600, Sleep::Off);
    assert!(
        right[0] > 0.3 && (pushed[0] / right[0] - 1.0).abs() < 0.1,
        "{pushed:?}, not {right:?}"
    );
}

#[test]
fn a_dozer_moves_about_as_many_rocks_and_leaves_most_of_the_heap_frozen() {
    const ROCKS: usize = 600;
    let evaluator = Evaluator::new(settings(Policy::Frontier), Backend::cpu()).unwrap();
    let (ours, moved, slipped) = play("dozer", Some(ROCKS), 1500, Sleep::islesleep(evaluator));
    let (all, right, _) = play("dozer", Some(ROCKS), 1500, Sleep::Off);
    assert!(8 * ours < all && 200 * slipped <= ROCKS, "{ours} of {all}, and {slipped} slipped");
    // Which rocks tumble is chaotic.
    assert!(
        right[0] > 30.0 && (moved[0] / right[0] - 1.0).abs() < 0.25,
        "{moved:?}, not {right:?}"
    );
}

#[test]
fn a_walker_gets_as_far_over_a_heap_of_which_most_stays_frozen() {
    const ROCKS: usize = 600;
    let evaluator = Evaluator::new(settings(Policy::Frontier), Backend::cpu()).unwrap();
    let (ours, walked, slipped) = play("walker", Some(ROCKS), 900, Sleep::islesleep(evaluator));
    let (all, right, _) = play("walker", Some(ROCKS), 900, Sleep::Off);
    assert!(4 * ours < all && 200 * slipped <= ROCKS, "{ours} of {all}, and {slipped} slipped");
    assert!((walked[0] / right[0] - 1.0).abs() < 0.1, "{walked:?}, not {right:?}");
}
