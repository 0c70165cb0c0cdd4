//! A random structure starts to move at the load, or the time, at which it does with sleep off.
//!
//! `ISLESLEEP_STRUCTURES` gives the number of seeds, or a range such as `7..8`. The ignored test shows how well
//! sleep off agrees with itself.

use std::ops::Range;

use fastrand::Rng;
use rapier3d::prelude::*;

use crate::drives::{Drive, Source};
use crate::shapes::{Builder, FORMS, Structure, Way, between, heap, restless_on};
use crate::site::{G, Judge, STEPS_A_SECOND, Site};

/// A structure has started once a point of it has moved this far.
const MOVED: f32 = 0.02;
/// With sleep off it starts no sooner than this many seconds into the ramp.
const SHORTEST_RAMP: f32 = 10.0;
/// The seconds in which a ramp reaches its rated load.
const RAMP: f32 = 12.0;

struct Trial {
    site: Site,
    structure: Structure,
    drive: Drive,
    source: Source,
    name: String,
    /// The last time at which any of the structure was frozen.
    frozen_until: f32,
}

impl Trial {
    /// `strength` scales the rated load. Each body is set down up to `play` metres beside its place.
    fn new(seed: u64, judge: Judge, strength: f32, play: f32) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (form, on_heap) = (FORMS[seed as usize % FORMS.len()], rng.u32(..3) == 0);
        let (mass, friction) = (between(rng, 1.0, 200.0), between(rng, 0.05, 1.0));
        let mut site = Site::new(judge, 1.0);
        let floor = if on_heap { heap(&mut site, mass * between(rng, 3.0, 10.0)) } else { 0.0 };
        site.friction = friction;
        let built = Structure::default();
        let structure = Builder { site: &mut site, rng, floor, mass, built }.build(form);
        if !on_heap || rng.bool() {
            restless_on(&mut site, structure.perch, mass / 100.0);
        }

        let grip = structure.grips[rng.usize(..structure.grips.len())];
        let source = match rng.u32(..7) {
            _ if grip.way == Way::Weigh && rng.bool() => Source::Tiles,
            0 => Source::Force,
            1 => Source::ForcedTug,
            2 => Source::Motor,
            3 => Source::SetVelocity,
            4 => Source::HangingWeight,
            5 => Source::Spring,
            _ => Source::Kinematic(between(rng, 0.01, 0.5)),
        };
        let tug = site.world.bodies[grip.body].mass();
        let drive = Drive::new(&mut site, source, grip, strength * mass * G, tug);
        let name = format!(
            "seed {seed}: {form:?} of {} {}, friction {friction:.2}, {:?} by {source:?}",
            structure.bodies.len(),
            if on_heap { "on a heap" } else { "on the ground" },
            grip.way,
        );
        for &body in structure.bodies.iter().filter(|_| play > 0.0) {
            let aside = Vector::new(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 2.0 * play;
            let place = site.pose(body).translation + aside;
            site.edit(body).set_translation(place, true);
        }
        site.run(4.0);
        Self { site, structure, drive, source, name, frozen_until: 0.0 }
    }

    /// The seconds after which the structure starts to move, if it does within `most`.
    fn start(&mut self, most: f32) -> Option<f32> {
        let Self { site, structure, drive, frozen_until, .. } = self;
        let before: Vec<Pose> = structure.bodies.iter().map(|&body| site.pose(body)).collect();
        let times = (1..).map(|step| step as f32 / STEPS_A_SECOND as f32);
        times.take_while(|&time| time <= most).find(|time| {
            drive.apply(site, time / RAMP, 1.0 / RAMP);
            site.step();
            if site.count_frozen(&structure.bodies) > 0 {
                *frozen_until = *time;
            }
            structure.bodies.iter().zip(&before).any(|(&body, before)| {
                let (body, centre) =
                    (&site.world.bodies[body], |it: &RigidBody| it.local_center_of_mass());
                let reach = body.mass_properties().max_extent();
                let shift = (body.position() * centre(body)).distance(before * centre(body));
                shift + 2.0 * reach * (*body.rotation() - before.rotation).length() > MOVED
            })
        })
    }
}

/// A strength at which the ramp is long enough, and when the structure then starts with sleep off.
fn calibrate(seed: u64) -> (f32, f32) {
    let mut strength = 1.0;
    for _ in 0..12 {
        let mut trial = Trial::new(seed, Judge::SleepOff, strength, 0.0);
        match trial.start(2.0 * RAMP) {
            Some(time) if time >= SHORTEST_RAMP || matches!(trial.source, Source::Kinematic(_)) => {
                return (strength, time);
            }
            Some(time) => strength *= time / RAMP,
            None => strength *= 3.0,
        }
    }
    panic!("{}: no ramp moves it in time", Trial::new(seed, Judge::SleepOff, strength, 0.0).name)
}

fn seeds() -> Range<u64> {
    let given = std::env::var("ISLESLEEP_STRUCTURES").unwrap_or_else(|_| "45".to_owned());
    let (first, end) = given.split_once("..").unwrap_or(("0", &given));
    first.parse().unwrap()..end.parse().unwrap()
}

/// Gives the number of seeds that start too early or too late, and of those that were not frozen at first or
/// stay put under twice the load.
///
/// A structure that is wholly simulated from the first sixth of its load on is left out of both. It differs only
/// by the solver's history, on which Rapier's creep under a set velocity depends.
fn misses(judge: Judge, play: f32) -> (usize, usize) {
    let (mut missed, mut missed_awake, mut broken, mut errors) = (0, 0, 0, Vec::new());
    for seed in seeds() {
        let (strength, right) = calibrate(seed);
        let mut trial = Trial::new(seed, judge, strength, play);
        let was_frozen = trial.site.has_frozen(&trial.structure.bodies);
        let found = trial.start(2.0 * right).unwrap_or(f32::INFINITY);
        // The load of a ramp is in proportion to the time.
        let is_ramp = !matches!(trial.source, Source::Kinematic(_));
        let error = (found - right).abs();
        let is_near = error <= 0.25 || is_ramp && error <= 0.15 * right;
        if !(is_near && was_frozen) {
            let Trial { name, frozen_until, .. } = &trial;
            println!(
                "{name}: {found:.2} s, not {right:.2}; frozen: {was_frozen}, until {frozen_until:.2}"
            );
        }
        errors.extend((is_ramp && found.is_finite()).then_some(100.0 * error / right));
        let was_awake = is_ramp && trial.frozen_until < right / 6.0;
        missed += usize::from(!is_near && !was_awake);
        missed_awake += usize::from(!is_near && was_awake);
        broken += usize::from(found.is_infinite() && !was_awake || !was_frozen);
    }
    errors.sort_by(f32::total_cmp);
    let [median, most, worst] = [5, 9, 10].map(|tenths| {
        errors.get(errors.len().saturating_sub(1) * tenths / 10).copied().unwrap_or_default()
    });
    println!("{missed} of {} missed, and {missed_awake} more that were awake", seeds().count());
    println!(
        "the load is off by {median:.1}% at the median, {most:.1}% for nine in ten, and {worst:.0}% at worst"
    );
    (missed, broken)
}

fn assert_starts_in_time(judge: Judge) {
    let (missed, broken) = misses(judge, 0.0);
    assert!(broken == 0, "{broken} were not frozen at first, or stayed put under twice the load");
    assert!(missed <= seeds().count().div_ceil(100));
}

#[test]
fn a_frozen_structure_starts_to_move_when_it_would_with_sleep_off() {
    assert_starts_in_time(Judge::Evaluator);
}

#[test]
#[ignore = "it measures Rapier, and not this library"]
fn sleep_off_mostly_agrees_with_itself_after_a_shift_of_a_tenth_of_a_millimetre() {
    let (missed, _) = misses(Judge::SleepOff, 1e-4);
    assert!(missed <= (3 * seeds().count()).div_ceil(100));
}

#[test]
#[ignore = "a software driver takes some seconds for each seed"]
fn the_same_on_the_device_evaluator() {
    assert_starts_in_time(Judge::Device);
}
