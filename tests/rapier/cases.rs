//! Each scene's right result under `frontier`, with the reference running beside the back end.

use std::sync::LazyLock;

use islesleep::gpu::Gpu;
use islesleep::{Backend, Evaluator, Policy, State};
use rapier3d::prelude::*;

use crate::rig::settings;
use crate::scenes::{self, Simulation, Sleep};

/// A scene, with counts of what happened in it.
struct Run {
    simulation: Simulation,
    length: u64,
    /// By dynamic body.
    sleeps: Vec<u32>,
}

impl Run {
    fn new(scene: &str, sleep: Sleep) -> Self {
        let scene = scenes::find(scene).unwrap();
        Self {
            simulation: Simulation::new(scene, None, sleep),
            length: scene.steps,
            sleeps: Vec::new(),
        }
    }

    fn frontier(scene: &str, backend: Backend) -> Self {
        let evaluator = Evaluator::new(settings(Policy::Frontier), backend.verified());
        Self::new(scene, Sleep::islesleep(evaluator.unwrap()))
    }

    fn off(scene: &str) -> Self {
        Self::new(scene, Sleep::Off)
    }

    fn until(&mut self, step: u64) -> &mut Self {
        while self.simulation.steps() < step {
            self.simulation.step().unwrap();
            let events = self.simulation.evaluator().map_or(&[][..], Evaluator::events);
            for event in events.iter().filter(|event| event.slept()) {
                let index = event.body().index();
                self.sleeps.resize(self.sleeps.len().max(index + 1), 0);
                self.sleeps[index] += 1;
            }
        }
        self
    }

    fn finish(&mut self) -> &mut Self {
        self.until(self.length)
    }

    /// Runs until all is asleep, which must be no later than `step`.
    #[track_caller]
    fn settle_by(&mut self, step: u64) -> &mut Self {
        loop {
            self.until(self.simulation.steps() + 1);
            if self.awake() == 0 {
                return self;
            }
            assert!(self.simulation.steps() < step, "{} are awake", self.awake());
        }
    }

    fn awake(&self) -> usize {
        self.simulation.awake()
    }

    fn wakes(&self) -> u64 {
        self.simulation.evaluator().unwrap().totals().wakes
    }

    fn positions(&self) -> Vec<Vector> {
        let positions = self.simulation.positions().into_iter();
        positions.map(Vector::from).collect()
    }

    /// Each body's distance from where it is in another run, smallest first.
    fn errors(&self, other: &Self) -> Vec<f32> {
        let pairs = self.positions().into_iter().zip(other.positions());
        let mut errors: Vec<f32> = pairs.map(|(a, b)| a.distance(b)).collect();
        errors.sort_by(f32::total_cmp);
        errors
    }

    fn worst_error(&self, other: &Self) -> f32 {
        *self.errors(other).last().unwrap()
    }
}

fn the_bridge_sleeps_and_stays_asleep(backend: Backend) {
    let mut run = Run::frontier("bridge", backend);
    let wakes = run.settle_by(1500).wakes();
    assert_eq!(run.finish().wakes(), wakes);
    assert!(run.worst_error(Run::off("bridge").finish()) < 0.05);
}

fn no_part_of_the_heavy_mechanism_sleeps_more_than_twice(backend: Backend) {
    let mut run = Run::frontier("heavy-mechanism", backend);
    assert_eq!(run.finish().awake(), 0);
    assert!(run.sleeps.iter().all(|&sleeps| sleeps <= 2), "{:?}", run.sleeps);
}

fn the_locomotive_sleeps_within_five_seconds(backend: Backend) {
    let mut run = Run::frontier("locomotive", backend);
    assert_eq!(run.positions().len(), 44);
    let wakes = run.settle_by(300).wakes();
    assert_eq!(run.finish().wakes(), wakes);
}

fn just_the_spinners_over_the_limit_stay_awake(backend: Backend) {
    let mut run = Run::frontier("spinners", backend);
    run.until(1);
    let world = run.simulation.world();
    let expected: Vec<_> = (run.simulation.dynamic_bodies().iter())
        .map(|&body| {
            let rigid = &world.bodies[body];
            let surface = rigid.angvel().length() * rigid.mass_properties().max_extent();
            (body, if surface > 0.1 { State::Awake } else { State::Asleep })
        })
        .collect();
    assert_eq!(run.finish().awake(), 6);
    for (body, state) in expected {
        assert_eq!(run.simulation.state(body), state);
    }
}

fn slow_motors_arrive(scene: &str, backend: Backend) {
    let (mut run, mut off) = (Run::frontier(scene, backend), Run::off(scene));
    let start = run.positions();
    let ends = run.finish().positions().into_iter().zip(off.finish().positions());
    for (start, (end, right)) in start.into_iter().zip(ends) {
        assert!(right.distance(start) > 0.02);
        assert!(end.distance(right) < 0.01 * right.distance(start), "{end}, not {right}");
    }
}

fn slow_hinges_arrive(backend: Backend) {
    slow_motors_arrive("slow-hinge", backend);
}

fn slow_sliders_arrive(backend: Backend) {
    slow_motors_arrive("slow-slider", backend);
}

fn the_pile_sleeps_under_its_rotor(backend: Backend) {
    let mut run = Run::frontier("rotor-pile", backend);
    assert_eq!(run.positions().len(), 2871);
    for step in 180..=600 {
        assert!((1..=20).contains(&run.until(step).awake()), "step {step}");
    }
    assert!(run.wakes() < 300, "{} wakes", run.wakes());
}

fn a_struck_pile_ends_as_with_sleep_off(backend: Backend) {
    // The slowest run of all, so the back ends share it.
    static OFF: LazyLock<Vec<Vector>> =
        LazyLock::new(|| Run::off("rotor-pile-hit").finish().positions());
    let mut run = Run::frontier("rotor-pile-hit", backend);
    assert!(run.until(180).awake() <= 20);
    assert!((21..1000).contains(&run.until(200).awake()), "the ball wakes what it can move");
    assert!(run.finish().awake() <= 20);
    let pairs = run.positions().into_iter().zip(OFF.iter());
    let errors: Vec<f32> = pairs.map(|(a, b)| a.distance(*b)).collect();
    let share =
        |within| errors.iter().filter(|&&e| e < within).count() as f32 / errors.len() as f32;
    assert!(share(0.005) > 0.5, "{}", share(0.005));
    assert!(share(0.02) >= 0.99, "{}", share(0.02));
}

fn a_gentle_weight_tips_the_sleeping_seesaw(backend: Backend) {
    let mut run = Run::frontier("seesaw", backend);
    assert_eq!(run.until(180).awake(), 0);
    let level = run.positions()[2].y;
    assert!(run.finish().positions()[2].y < level - 0.4);
    assert!(run.worst_error(Run::off("seesaw").finish()) < 0.02);
}

fn the_sleeping_bridge_sags_under_a_gentle_load(backend: Backend) {
    let (mut run, mut off) = (Run::frontier("loaded-bridge", backend), Run::off("loaded-bridge"));
    assert_eq!(run.until(1800).awake(), 0);
    let [sag, right] = [&mut run, &mut off].map(|run| {
        let before = run.until(1800).positions()[50].y;
        before - run.finish().positions()[50].y
    });
    assert!(right > 0.1);
    assert!((sag - right).abs() < 0.05 * right, "{sag}, not {right}");
    assert_eq!(run.awake(), 0);
}

/// With sleep off the chain creeps by a millimetre before the push, which makes that ten. So the close
/// comparison is with a run that has sleep off from the push on.
fn a_pushed_chain_moves_as_with_sleep_off(backend: Backend) {
    let (mut run, mut off) = (Run::frontier("pushed-chain", backend), Run::off("pushed-chain"));
    let mut off_later = Run::frontier("pushed-chain", Backend::cpu());
    off_later.until(120).simulation.turn_sleep_off();
    assert_eq!(run.until(120).awake(), 0);
    for step in [121, 125, 140] {
        let error = run.until(step).worst_error(off_later.until(step));
        assert!(error < 0.001, "{error} at step {step}");
    }
    assert!(run.finish().worst_error(off.finish()) < 0.02);
    assert!(run.positions()[10].z > 0.2);
}

fn nothing_floats_where_a_support_was(backend: Backend) {
    let mut run = Run::frontier("pulled-support", backend);
    assert_eq!(run.until(120).awake(), 0);
    let positions = run.finish().positions();
    assert!(positions[0].x > 1.25);
    for (level, position) in positions[1..].iter().enumerate() {
        assert!((position.y - (level as f32 + 0.5)).abs() < 0.02, "{position}");
    }
    assert_eq!(run.awake(), 0);
}

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().unwrap());

macro_rules! on_each_backend {
    ($($case:ident),* $(,)?) => {
        mod cpu {
            $(#[test]
            fn $case() {
                super::$case(islesleep::Backend::cpu()); })* }

        mod gpu {
            $(#[test]
            fn $case() {
                super::$case(islesleep::Backend::gpu(&super::GPU));
            })*
        }
    };
}

on_each_backend!(
    the_bridge_sleeps_and_stays_asleep,
    no_part_of_the_heavy_mechanism_sleeps_more_than_twice,
    the_locomotive_sleeps_within_five_seconds,
    just_the_spinners_over_the_limit_stay_awake,
    slow_hinges_arrive,
    slow_sliders_arrive,
    the_pile_sleeps_under_its_rotor,
    a_struck_pile_ends_as_with_sleep_off,
    a_gentle_weight_tips_the_sleeping_seesaw,
    the_sleeping_bridge_sags_under_a_gentle_load,
    a_pushed_chain_moves_as_with_sleep_off,
    nothing_floats_where_a_support_was,
);
