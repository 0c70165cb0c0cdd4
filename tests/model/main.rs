//! Random operations on each back end, against the reference and against a model of the API.
//!
//! `ISLESLEEP_OPERATIONS` sets how many the `cpu` test makes; the others make a tenth as many.
//! `ISLESLEEP_SEED` sets the first seed, which a failure prints.

#[path = "../support/backends.rs"]
mod backends;
mod host;
mod invalid;
mod memory;
mod model;

use islesleep::Backend;

use host::RandomHost;
use model::Model;

/// Operations in one world, after it has been filled.
const EPISODE: u64 = 1500;
const MOST_EXTRA_WORLDS: u64 = 300;

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number"))
    })
}

/// Names the seed if its world panics.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("repeat this with ISLESLEEP_SEED={}", self.0);
        }
    }
}

/// The seeds for one `share` of the operations.
fn seeds(share: u64) -> impl Iterator<Item = Seed> {
    let worlds = (variable("ISLESLEEP_OPERATIONS", 300_000) / share).div_ceil(EPISODE);
    (variable("ISLESLEEP_SEED", 0)..).take(worlds as usize).map(Seed)
}

/// Only the back end on trial goes through snapshots, so they must change nothing either. It runs
/// more worlds than its share until every reason has come up.
fn agrees_with_the_reference(share: u64, backend: fn() -> Backend) {
    let (mut seen, mut losses) = (model::Coverage::default(), 0);
    let (first, worlds) = (variable("ISLESLEEP_SEED", 0), seeds(share).count() as u64);
    for seed in (first..).map(Seed) {
        let (done, missing) = (seed.0 - first, seen.missing());
        if done >= worlds && missing.is_empty() && losses > 0 {
            break;
        }
        assert!(
            done < worlds + MOST_EXTRA_WORLDS,
            "{losses} lost links, and no event for {missing:?}"
        );

        let mut hosts =
            [Backend::reference(), backend()].map(|backend| RandomHost::new(seed.0, backend));
        hosts[1].restore_on = Some(backend);
        hosts.iter_mut().for_each(RandomHost::populate);
        let mut model = Model::default();
        for operation in 0..EPISODE {
            let [was_phase, _] = hosts.each_mut().map(|host| {
                if host.one_in(20) {
                    let before = host.evaluator.snapshot().unwrap();
                    let (call, result) = invalid::call(host);
                    assert!(result.is_err(), "invalid call {call} was accepted");
                    assert!(
                        host.evaluator.snapshot().unwrap() == before,
                        "invalid call {call} had an effect"
                    );
                    return false;
                }
                host.operate().unwrap_or_else(|error| panic!("operation {operation}: {error}"))
            });
            if was_phase {
                for host in &hosts {
                    host.evaluator
                        .validate()
                        .unwrap_or_else(|error| panic!("operation {operation}: {error}"));
                }
                let [expected, got] = hosts.each_ref().map(|host| model::outcome(&host.evaluator));
                assert_eq!(expected, got, "operation {operation}");
                if operation % 8 == 0 {
                    let [expected, got] =
                        hosts.each_ref().map(|host| model::explanations(&host.evaluator));
                    assert_eq!(expected, got, "operation {operation}");
                }
                if !hosts[1].solving {
                    losses += model::check_lost_links(&hosts[1].evaluator, &hosts[1].lost);
                }
                model.check(&hosts[1].evaluator, hosts[1].solving, &mut seen);
            } else if let Some(edited) = hosts[1].touched {
                model.follow(&hosts[1].evaluator, edited);
            }
        }
    }
}

#[test]
fn cpu_agrees_with_the_reference() {
    agrees_with_the_reference(1, Backend::cpu);
}

#[test]
fn cpu_agrees_with_the_reference_on_every_test_and_not_only_on_the_outcome() {
    agrees_with_the_reference(10, || Backend::cpu().verified());
}

#[cfg(feature = "blocking")]
#[test]
fn gpu_agrees_with_the_reference() {
    agrees_with_the_reference(10, backends::gpu);
}

#[test]
fn a_world_that_keeps_moving_between_back_ends_agrees_with_the_reference() {
    thread_local!(static TURN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    agrees_with_the_reference(10, || {
        let mut all = backends::all();
        all.swap_remove(TURN.replace(TURN.get() + 1) % all.len())
    });
}

#[cfg(feature = "trace")]
#[test]
fn a_recording_replays_to_the_same_world() {
    use islesleep::trace::{Overrides, Player};

    for seed in seeds(10) {
        let mut host = RandomHost::new(seed.0, Backend::cpu());
        host.evaluator.record(Vec::new()).unwrap();
        host.populate();
        let mut outcomes = Vec::new();
        for _ in 0..EPISODE {
            if host.one_in(20) {
                invalid::call(&mut host).1.unwrap_err();
            } else if host.operate().unwrap() && !host.solving {
                outcomes.push(model::outcome(&host.evaluator));
            }
        }
        let trace: Vec<u8> = host.evaluator.finish_recording().unwrap();

        let mut player = Player::new(&trace[..], Backend::cpu(), Overrides::new()).unwrap();
        for expected in outcomes {
            player.advance().unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(model::outcome(player.evaluator()), expected);
        }
        assert_eq!(player.advance().unwrap(), None);
        assert_eq!(model::contents(player.evaluator()), model::contents(&host.evaluator));
    }
}
