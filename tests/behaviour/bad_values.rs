//! Invalid calls are refused and change nothing. Invalid solver output harms no other body.

use islesleep::{
    Backend, Body, BodyHandle, Error, Evaluator, FreeAxes, Limit, Link, LinkHandle, Load, Motion,
    Profile, State,
};

use crate::host::*;
use crate::statics::{Hand, loaded_stack};

const NOT_FINITE: [f32; 3] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];

type Call<'a> = &'a dyn Fn(&mut Evaluator, BodyHandle, LinkHandle) -> Result<(), Error>;

/// Makes each call in both phases of a step, on a world with sleepers and running timers.
#[track_caller]
fn refused(is_right: fn(&Error) -> bool, calls: &[Call]) {
    under_both_policies(|host| {
        let [body, _] = loaded_stack(host, 0.0, 1.0);
        let link = host.links_of(body).unwrap().next().unwrap();
        host.settle();
        host.grounded(Body::dynamic());
        host.run(5);
        for solving in [false, true] {
            if solving {
                host.begin_step().unwrap();
            }
            let before = host.snapshot().unwrap();
            for (i, call) in calls.iter().enumerate() {
                let error =
                    call(host, body, link).expect_err(&format!("call {i} should be refused"));
                assert!(is_right(&error), "call {i} gave {error:?}");
                assert!(host.snapshot().unwrap() == before, "call {i} changed the evaluator");
            }
        }
        host.finish_step();
        host.settle();
        assert_eq!(host.totals().wakes, 0);
    });
}

fn is_invalid_value(error: &Error) -> bool {
    matches!(error, Error::InvalidValue { .. })
}

#[test]
fn an_invalid_body_is_refused() {
    let body = Body::dynamic().with_position([9.0; 3]);
    let mut bodies = vec![
        body.with_mass(0.0),
        body.with_mass(-1.0),
        body.with_radius(-0.1),
        body.with_rotation([0.0; 4]),
        body.with_rotation([1.0; 4]),
        body.with_inertia([1.0, -1.0, 1.0]),
        body.with_inertia_frame([0.0; 4]),
    ];
    for bad in NOT_FINITE {
        let vector = along_x(bad);
        bodies.extend([body.with_mass(bad), body.with_radius(bad), body.with_gravity_scale(bad)]);
        bodies.extend([
            body.with_position(vector),
            body.with_rotation([bad; 4]),
            body.with_inertia(vector),
        ]);
        bodies.extend([body.with_velocity(vector), body.with_angular_velocity(vector)]);
        bodies.extend([body.with_force(vector), body.with_torque(vector)]);
    }
    for bad in bodies {
        println!("{bad:?}");
        refused(
            is_invalid_value,
            &[&|e, _, _| e.add_body(&bad).map(drop), &|e, body, _| e.edit_body(body, &bad, true)],
        );
    }
}

#[test]
fn an_edit_that_is_not_finite_is_refused() {
    for bad in NOT_FINITE {
        let vector = along_x(bad);
        refused(
            is_invalid_value,
            &[
                &|e, body, _| e.set_pose(body, vector, UPRIGHT, true),
                &|e, body, _| e.set_pose(body, [9.0; 3], [bad; 4], true),
                &|e, body, _| e.set_velocity(body, [9.0; 3], vector, true),
                &|e, body, _| e.set_force(body, [9.0; 3], vector, true),
                &|e, body, _| e.apply_impulse(body, vector, true),
                &|e, _, _| e.set_gravity(vector, true),
                &|e, _, _| e.shift_origin(vector),
                &|e, _, _| e.wake_region(vector, 1.0),
                &|e, _, _| e.wake_region(ZERO, bad),
                &|e, _, _| e.set_settings(&e.settings().with_length_unit(bad), true),
                &|e, _, link| {
                    e.edit_link(
                        link,
                        &e.link(link)?.with_load(Load::new().with_force(vector)),
                        true,
                    )
                },
                &|e, _, link| e.add_link(&e.link(link)?.with_closing_speed(bad), true).map(drop),
                &|e, _, link| e.report_load(link, &Load::new().with_friction(bad)),
                &|e, _, link| {
                    e.report_load(link, &Load::new().with_free_linear(FreeAxes::Along(vector)))
                },
            ],
        );
    }
}

#[test]
fn an_invalid_limit_is_refused() {
    let negative = Limit::ALL.iter().flat_map(|&limit| [(limit, -0.1), (limit, f32::NAN)]);
    for (limit, value) in negative.chain([(Limit::Delay, f32::INFINITY)]) {
        let profile = Profile::new().with(limit, value);
        refused(
            is_invalid_value,
            &[
                &|e, _, _| e.add_profile(&profile).map(drop),
                &|e, body, _| e.edit_body(body, &e.body(body)?.with_limits(profile), true),
                &|e, _, _| e.set_settings(&e.settings().with_limit(limit, value), true),
                &|e, _, _| {
                    Evaluator::new(e.settings().with_limit(limit, value), Backend::cpu()).map(drop)
                },
            ],
        );
    }
}

#[test]
fn a_handle_from_another_evaluator_is_refused() {
    let mut other = Host::new(&island(), Backend::cpu());
    let [stranger, _] = other.grounded_stack();
    let strange_link = other.links().next().unwrap();
    let strange_profile = other.add_profile(&Profile::new()).unwrap();
    for stranger in [stranger, BodyHandle::from_bits(u64::MAX), BodyHandle::from_bits(0)] {
        refused(
            |error| matches!(error, Error::StaleBody(_)),
            &[
                &|e, _, _| e.remove_body(stranger, true),
                &|e, _, _| e.edit_body(stranger, &Body::dynamic(), true),
                &|e, _, _| e.report(stranger, &Motion::IDENTITY),
                &|e, _, _| e.wake(stranger, true),
                &|e, _, _| e.sleep(stranger).map(drop),
                &|e, _, _| e.admit(stranger),
                &|e, _, _| e.explain(stranger).map(drop),
                &|e, _, _| e.island_bodies(stranger).map(drop),
                &|e, body, _| e.add_link(&Link::joint(body, stranger), true).map(drop),
            ],
        );
    }
    refused(
        |error| matches!(error, Error::StaleLink(_) | Error::StaleProfile(_)),
        &[
            &|e, _, _| e.remove_link(strange_link, true),
            &|e, _, _| e.link_changed(strange_link, true),
            &|e, _, _| e.report_load(strange_link, &Load::new()),
            &|e, _, _| e.remove_profile(strange_profile, true),
            &|e, body, _| {
                e.edit_body(body, &Body::dynamic().with_profile(Some(strange_profile)), true)
            },
        ],
    );
}

#[test]
fn a_slice_of_the_wrong_length_is_refused() {
    refused(
        |error| matches!(error, Error::WrongLength { .. }),
        &[
            &|e, _, _| e.report_all(&[]),
            &|e, _, _| e.report_all(&[Motion::at([9.0; 3]); 2]),
            &|e, _, _| e.report_columns(&[[9.0; 3]], &[UPRIGHT], &[ZERO], &[]),
        ],
    );
}

#[test]
fn a_phase_out_of_order_or_an_invalid_dt_is_refused() {
    under_both_policies(|host| {
        host.grounded(Body::dynamic());
        let before = host.snapshot().unwrap();
        assert!(matches!(host.end_step(DT), Err(Error::OutOfOrder { .. })));
        assert!(host.snapshot().unwrap() == before);

        host.begin_step().unwrap();
        let before = host.snapshot().unwrap();
        assert!(matches!(host.begin_step(), Err(Error::OutOfOrder { .. })));
        for dt in NOT_FINITE.into_iter().chain([-DT]) {
            assert!(matches!(host.end_step(dt), Err(Error::InvalidValue { .. })));
        }
        assert!(host.snapshot().unwrap() == before);
        host.finish_step();
    });
}

#[test]
fn solver_output_that_is_not_finite_keeps_that_body_awake_and_harms_no_other() {
    for bad in NOT_FINITE {
        under_both_policies(|host| {
            // One body for each number of a motion, with sound ones between them.
            let bodies = [(); 13].map(|()| [(); 2].map(|()| host.grounded(Body::dynamic())));
            let (broken, sound) = (bodies.map(|pair| pair[0]), bodies.map(|pair| pair[1]));
            host.run_with(2 * DELAY, |body, motion| {
                if let Some(i) = broken.iter().position(|&other| other == body) {
                    bytemuck::cast_mut::<_, [f32; 13]>(motion)[i] = bad;
                }
            });
            assert_eq!(host.invalid_bodies(), broken);
            host.expect(State::Awake, &broken);
            host.expect(State::Asleep, &sound);

            host.run_with(DELAY + 2, |_, motion| *motion = Motion::IDENTITY);
            assert!(host.invalid_bodies().is_empty() && host.is_settled());
        });
    }
}

#[test]
fn a_load_that_is_not_finite_wakes_the_body_that_it_acts_on() {
    for bad in NOT_FINITE {
        everywhere(frontier(), |host| {
            let [bottom, middle, top] = loaded_stack(host, 0.0, 1.0);
            let hand = Hand::on(host, top, [0.0, 3.0, 0.0]);
            hand.press(host, along_x(bad), ZERO, 1);
            assert!(host.invalid_bodies().contains(&top));
            host.expect(State::Awake, &[top]);
            hand.press(host, ZERO, ZERO, 3 * DELAY);
            assert_eq!([bottom, middle, top].map(|body| host.wakes_of(body)), [0, 0, 1]);
        });
    }
}
