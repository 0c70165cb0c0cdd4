//! Sequences that have corrupted island managers.

use islesleep::{Body, Evaluator, Link, State};

use crate::backends;
use crate::host::*;

#[test]
fn two_bodies_and_their_joint_can_go_in_any_order_and_leave_nothing_behind() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for (steps_before, steps_between) in [(0, 0), (1, 0), (1, 1), (40, 0), (40, 1)] {
            under_both_policies(|host| {
                let old = [(); 2].map(|()| host.add(Body::dynamic()));
                let joint = host.join(Link::joint(old[0], old[1]));
                host.run(steps_before);
                for part in order {
                    match old.get(part) {
                        Some(&body) => host.remove_body(body, true).unwrap(),
                        // A link goes with the first of its bodies.
                        None => assert_eq!(host.remove_link(joint, true).is_ok(), order[0] == 2),
                    }
                    host.run(steps_between);
                }
                host.step();

                let new = [(); 2].map(|()| host.add(Body::dynamic()));
                assert!(new.iter().all(|body| body.index() < 2), "the slots should be reused");
                host.step();
                assert_eq!((host.links().count(), host.island_count()), (0, 2));
                assert_eq!(host.join(Link::joint(new[0], new[1])).index(), joint.index());
                assert!(host.remove_link(joint, true).is_err());
                for body in old {
                    assert!(host.state(body).is_err() && host.remove_body(body, true).is_err());
                }
                host.settle();
                assert_eq!((host.counts().asleep, host.island_count()), (2, 1));
            });
        }
    }
}

#[test]
fn a_link_to_a_missing_body_or_to_itself_is_refused() {
    under_both_policies(|host| {
        let (body, missing) = (host.grounded(Body::dynamic()), host.add(Body::dynamic()));
        host.remove_body(missing, true).unwrap();
        host.settle();
        let before = host.snapshot().unwrap();
        for (a, b) in [(body, missing), (missing, body), (body, body)] {
            assert!(host.add_link(&Link::contact(a, b), true).is_err());
        }
        assert_eq!(host.snapshot().unwrap(), before);
    });
}

#[test]
fn a_link_between_two_static_bodies_has_no_effect() {
    under_both_policies(|host| {
        let (left, right) = (host.ground(), host.ground());
        host.stack::<1>(left);
        host.stack::<1>(right);
        host.settle();
        let link = host.join(Link::joint(left, right).with_driven(true));
        host.next_solve_has(&[]);
        assert_eq!(host.island_count(), 2);
        host.remove_link(link, true).unwrap();
        host.next_solve_has(&[]);
    });
}

#[test]
fn a_rollback_from_mid_countdown_replays_the_same_events_each_time() {
    under_both_policies(|host| {
        let [_, top] = host.grounded_stack();
        let bystander = host.grounded(Body::dynamic());
        host.run(DELAY / 2);
        let snapshot = host.snapshot().unwrap();
        let collide = |host: &mut Host| {
            host.log.clear();
            host.run(DELAY);
            let ball = host.put_on(top, Body::dynamic().with_velocity([0.0, -5.0, 0.0]));
            host.step();
            host.set_velocity(ball, ZERO, ZERO, true).unwrap();
            host.settle();
            (host.log.clone(), host.decision_hash())
        };
        let first = collide(host);
        assert_eq!((host.wakes_of(top), host.sleeps_of(top), host.wakes_of(bystander)), (1, 2, 0));
        for _ in 0..5 {
            for backend in backends::all() {
                assert_eq!(
                    collide(&mut Host::around(Evaluator::restore(&snapshot, backend).unwrap())),
                    first
                );
            }
        }
    });
}

#[test]
fn a_body_inside_a_sensor_gives_one_event_for_each_transition() {
    under_both_policies(|host| {
        let (body, zone) = (host.grounded(Body::dynamic()), host.ground());
        let sensor = host.join(Link::sensor(zone, body));
        host.settle();
        host.wake(body, true).unwrap();
        host.wake(body, true).unwrap();
        host.settle();
        let states: Vec<_> = host.log.iter().map(|(_, event)| event.to()).collect();
        assert_eq!(states, [State::Awake, State::Asleep, State::Awake, State::Asleep]);
        assert_eq!(host.link(sensor).unwrap(), Link::sensor(zone, body));
    });
}
