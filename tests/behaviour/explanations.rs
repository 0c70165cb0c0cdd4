//! "Why is it awake?"

use std::collections::HashMap;

use glam::Vec3;
use islesleep::{Backend, Evaluator, Event};
use islesleep::{Body, BodyHandle, Cause, FailedTest, Limit, Link, Motion, Reason, State};

use crate::host::*;

#[track_caller]
fn failure(cause: &Cause) -> FailedTest {
    match *cause {
        Cause::Failing(failed) | Cause::Resting { last_failed: Some(failed), .. } => failed,
        _ => panic!("{cause:?} names no test"),
    }
}

#[test]
fn a_failed_test_comes_with_the_measured_value_and_the_limit() {
    type Script = fn(&mut Motion, f32);
    // The body has a radius of 2. Drift is the distance from the anchor, against 0.03 × 0.5.
    let scripts: [(Limit, f32, f32, Script); 6] = [
        (Limit::LinearSpeed, 0.5, 0.1, |motion, _| motion.velocity = [0.3, 0.0, 0.4]),
        (Limit::RotationalSpeed, 0.6, 0.1, |motion, _| motion.angular_velocity = along_x(0.3)),
        (Limit::LinearDrift, 0.04, 0.015, |motion, _| motion.position[1] += 0.04),
        (Limit::RotationalDrift, 0.08, 0.015, |motion, _| turn(motion, Vec3::Z * 0.04)),
        (Limit::LinearAcceleration, 0.09, 0.067, |motion, time| {
            motion.velocity = along_x(0.09 * time)
        }),
        (Limit::RotationalAcceleration, 0.08, 0.067, |motion, time| {
            motion.angular_velocity = along_x(0.04 * time)
        }),
    ];
    for (test, measured, limit, script) in scripts {
        everywhere(island(), |host| {
            let body = host.grounded(Body::dynamic().with_radius(2.0));
            (1..=45).for_each(|step| host.step_with(|_, motion| script(motion, step as f32 * DT)));
            let why = host.explain(body).unwrap();
            let failed = failure(&why.cause);
            assert_eq!((why.state, failed.test), (State::Awake, test));
            assert!(
                (failed.measured / measured - 1.0).abs() < 0.02
                    && (failed.limit / limit - 1.0).abs() < 0.001,
                "{why}"
            );
            assert!(why.to_string().contains(test.name()));
        });
    }
}

#[test]
fn a_slow_drifter_is_explained_by_strict_rest_between_its_failures_too() {
    everywhere(island(), |host| {
        let body = host.add(Body::dynamic().with_velocity(along_x(0.0013)));
        host.run(DELAY);
        for _ in 0..DELAY {
            host.step();
            let failed = failure(&host.explain(body).unwrap().cause);
            assert!(
                failed.strict
                    && failed.test == Limit::LinearDrift
                    && failed.measured > failed.limit
            );
        }
    });
}

fn jitter(host: &mut Host, jittering: BodyHandle) {
    host.run_with(2 * DELAY, |body, motion| {
        if body == jittering {
            motion.velocity[1] = if motion.velocity[1] > 0.0 { -0.12 } else { 0.12 };
        }
    });
}

#[test]
fn a_far_body_names_the_one_that_holds_it_awake_and_the_chain_to_it() {
    everywhere(island(), |host| {
        let stack = host.grounded_stack::<20>();
        host.join(Link::sensor(stack[0], stack[19]));
        jitter(host, stack[19]);
        let Cause::HeldBy { body, chain, because, .. } = host.explain(stack[0]).unwrap().cause
        else {
            panic!("it should be held");
        };
        assert_eq!((body, failure(&because).test), (stack[19], Limit::LinearSpeed));
        assert_eq!(chain.len(), 19);
        for (pair, (link, leads_to)) in stack.windows(2).zip(chain) {
            assert_eq!(
                (host.link(link).unwrap(), leads_to),
                (Link::contact(pair[1], pair[0]), pair[1])
            );
        }
    });
}

#[test]
fn a_checking_body_names_its_awake_neighbour() {
    everywhere(frontier().with_margin(false), |host| {
        let [bottom, middle, top] = host.grounded_stack();
        jitter(host, top);
        assert!(
            matches!(host.explain(middle).unwrap().cause, Cause::HeldBy { body, .. } if body == top)
        );
        assert_eq!(host.explain(bottom).unwrap().cause, Cause::Asleep);
    });
}

#[test]
fn causes_other_than_a_failed_test_are_named() {
    under_both_policies(|host| {
        let mover = host.add(Body::kinematic().with_velocity(along_x(0.001)));
        let rider = host.put_on(mover, Body::dynamic());
        let [never, held, broken] = [insomniac(), Body::dynamic().with_held(true), Body::dynamic()]
            .map(|body| host.add(body));
        host.run_with(3, |body, motion| {
            motion.velocity[0] = if body == broken { f32::NAN } else { 0.0 }
        });
        let causes = [mover, never, held, broken].map(|body| host.explain(body).unwrap().cause);
        assert_eq!(
            causes,
            [Cause::NotDynamic, Cause::NeverSleeps, Cause::Pending, Cause::InvalidValue]
        );
        assert!(
            matches!(host.explain(rider).unwrap().cause, Cause::Carried { by, .. } if by == mover)
        );
    });
}

#[test]
fn the_event_and_the_explanation_give_what_last_woke_a_body() {
    type Waker = fn(&mut Host, BodyHandle, BodyHandle);
    let wakers: [(Reason, Waker); 8] = [
        (Reason::Requested, |host, body, _| host.wake(body, true).unwrap()),
        (Reason::Island, |host, _, other| host.wake(other, true).unwrap()),
        (Reason::Edited, |host, body, _| host.shape_changed(body, true).unwrap()),
        (Reason::Region, |host, _, _| host.wake_region(ZERO, 9.0).unwrap()),
        (Reason::LinkAdded, |host, body, other| _ = host.touch(body, other)),
        (Reason::LinkRemoved, |host, _, other| host.remove_body(other, true).unwrap()),
        (Reason::SettingsChanged, |host, _, _| host.set_gravity(ZERO, true).unwrap()),
        (Reason::SupportChanged, |host, _, _| {
            let ground = host.bodies().next().unwrap();
            host.shape_changed(ground, true).unwrap();
        }),
    ];
    for (reason, wake) in wakers {
        everywhere(island(), |host| {
            let [body, other] = host.grounded_stack();
            host.settle();
            assert_eq!(host.explain(body).unwrap().last_wake, None);
            wake(host, body, other);
            host.step();
            assert!(
                host.events().iter().any(|event| event.body() == body && event.reason() == reason),
                "{reason}"
            );
            host.settle();
            assert_eq!(host.explain(body).unwrap().last_wake, Some(reason));
        });
    }
}

#[test]
fn the_survey_ranks_the_bodies_that_keep_most_awake_and_those_that_flap() {
    everywhere(island(), |host| {
        let ([.., short], [.., tall]) = (host.grounded_stack::<2>(), host.grounded_stack::<5>());
        let [few, many] = [short, tall].map(|top| host.put_on(top, insomniac()));
        let flapper = host.grounded(Body::dynamic());
        for _ in 0..5 {
            host.wake(flapper, true).unwrap();
            host.run(DELAY + 1);
        }
        let before = host.snapshot().unwrap();
        let survey = host.survey(9).unwrap();
        let blockers: Vec<_> =
            survey.blockers.iter().map(|blocker| (blocker.body, blocker.keeps_awake)).collect();
        let flappers: Vec<_> =
            survey.flappers.iter().map(|flapper| (flapper.body, flapper.wakes)).collect();
        assert_eq!((blockers, flappers), (vec![(many, 5), (few, 2)], vec![(flapper, 4)]));
        assert!(host.snapshot().unwrap() == before, "asking should change nothing");
    });
}

#[test]
fn a_survey_counts_what_is_simulated_by_its_reason() {
    everywhere(frontier(), |host| {
        let stack = host.grounded_stack::<6>();
        jitter(host, stack[5]);
        host.grounded(Body::dynamic());
        host.run_with(1, |body, motion| {
            motion.velocity[0] = if body == stack[5] { 0.12 } else { 0.0 }
        });
        let survey = host.survey(3).unwrap();
        let islesleep::Cost { restless, settling, held, beside_awake, holding_load, .. } =
            survey.cost;
        assert_eq!([restless, settling, held, beside_awake, holding_load], [1, 1, 1, 1, 0]);
        assert!(survey.to_string().contains("1 restless, 1 settling, and 1 held"), "{survey}");
    });
}

#[test]
fn a_survey_names_the_first_cause_of_repeated_wakes_and_not_the_bystanders() {
    everywhere(island(), |host| {
        let (stack, poked) = (host.grounded_stack::<5>(), host.grounded_stack::<3>());
        let visitor = host.grounded(insomniac());
        for _ in 0..4 {
            host.run(DELAY + 2);
            let contact = host.touch(visitor, stack[4]);
            host.wake(poked[2], true).unwrap();
            host.step();
            host.remove_link(contact, true).unwrap();
        }
        let survey = host.survey(5).unwrap();
        let causes =
            survey.first_causes.iter().map(|it| (it.body, it.reason, it.bystanders, it.wakes));
        let expected = [(visitor, Reason::LinkAdded, 5, 20), (poked[2], Reason::Requested, 2, 12)];
        assert_eq!(causes.collect::<Vec<_>>(), expected);
        assert!(!survey.to_string().contains("has woken"), "{survey}");
    });
}

#[test]
fn a_static_or_kinematic_body_is_called_what_it_is() {
    everywhere(island(), |host| {
        for (body, words) in [(Body::fixed(), "is static: "), (Body::kinematic(), "is kinematic: ")]
        {
            let handle = host.add_body(&body).unwrap();
            let why = host.explain(handle).unwrap();
            assert!(why.kind == body.kind() && why.to_string().contains(words), "{why}");
        }
    });
}

#[test]
fn a_ready_body_that_is_jolted_names_what_keeps_it_awake() {
    everywhere(island(), |host| {
        let (body, motor) = (host.grounded(Body::dynamic()), host.add(insomniac()));
        let contact = host.touch(body, motor);
        (0..100).for_each(|_| host.step());
        host.step_with(|_, motion| motion.velocity = along_x(0.05));
        let why = host.explain(body).unwrap();
        assert!(matches!(why.cause, Cause::HeldBy { body, .. } if body == motor), "{why}");

        host.remove_link(contact, false).unwrap();
        host.step_with(|_, motion| motion.velocity = along_x(0.04));
        let why = host.explain(body).unwrap();
        assert!(matches!(why.cause, Cause::Resting { rested: 0.5, .. }), "{why}");
        assert!(why.to_string().contains("was just jolted"), "{why}");
    });
}

/// Counts the wakes of a run by their first causes, from the events and who woke whom.
#[derive(Default)]
struct Tally {
    /// That of each body that is awake from a wake.
    passed_on: HashMap<BodyHandle, BodyHandle>,
    counts: HashMap<BodyHandle, u64>,
}

impl Tally {
    /// For the events of one phase.
    fn add(&mut self, host: &Host, events: &[Event]) {
        let woken = events.iter().filter(|event| event.woke()).map(Event::body);
        let by: HashMap<_, _> = woken.map(|it| (it, host.explain(it).unwrap().woken_by)).collect();
        let first_cause = |mut body| loop {
            match by[&body] {
                Some(other) if by.contains_key(&other) => body = other,
                Some(other) => break *self.passed_on.get(&other).unwrap_or(&other),
                None => break body,
            }
        };
        for (body, first) in by.keys().map(|&it| (it, first_cause(it))).collect::<Vec<_>>() {
            self.passed_on.insert(body, first);
            *self.counts.entry(first).or_default() += 1;
        }
        events.iter().filter(|it| it.slept()).for_each(|it| _ = self.passed_on.remove(&it.body()));
    }
}

#[test]
fn the_counts_of_first_causes_are_those_of_a_tally_of_the_events() {
    for seed in 0..4 {
        under_both_policies(|host| {
            let (mut rng, mut tally) = (fastrand::Rng::with_seed(seed), Tally::default());
            let stacks = [(); 5].map(|()| host.grounded_stack::<4>()).concat();
            let visitors = [(); 2].map(|()| host.grounded(insomniac()));
            let (mut contacts, mut visiting) = (Vec::new(), None);
            for _ in 0..1200 {
                let [body, other] = [(); 2].map(|()| stacks[rng.usize(..stacks.len())]);
                visiting.take().into_iter().for_each(|it| host.remove_link(it, true).unwrap());
                match rng.u8(..20) {
                    0 => host.wake(body, true).unwrap(),
                    1 => visiting = Some(host.touch(visitors[rng.usize(..2)], body)),
                    2 if body != other && host.state(other) == Ok(State::Awake) => {
                        contacts.push(host.touch(other, body));
                    }
                    3 => contacts
                        .pop()
                        .into_iter()
                        .for_each(|it| host.remove_link(it, false).unwrap()),
                    _ => {}
                }
                host.step();
                tally.add(host, host.events());
            }
            let survey = host.survey(usize::MAX).unwrap();
            let found: HashMap<_, _> =
                survey.first_causes.iter().map(|it| (it.body, it.wakes)).collect();
            assert_eq!(tally.counts.values().sum::<u64>(), host.totals().wakes);
            tally.counts.retain(|_, count| *count >= 3);
            assert!(
                found.len() > 2 && found == tally.counts,
                "seed {seed}: {found:?}, {:?}",
                tally.counts
            );
            let restored = Evaluator::restore(&host.snapshot().unwrap(), Backend::cpu()).unwrap();
            assert_eq!(restored.survey(usize::MAX).unwrap(), survey);
        });
    }
}
