//! A body that loses a link is simulated without it before it may sleep.

use islesleep::{
    Body, BodyHandle, BodyKind, Link, LinkHandle, LinkKind, Load, Preset, State, Wake,
};

use crate::host::*;
use crate::statics::resting;

struct Sled {
    sled: BodyHandle,
    cargo: BodyHandle,
    contact: LinkHandle,
}

/// A box that is ready, and awake only because its sled is too fast to sleep beside.
fn sled(host: &mut Host) -> Sled {
    let sled = host.grounded(Body::dynamic().with_velocity(along_x(1.0)));
    let cargo = host.add(Body::dynamic().with_position([0.0, 1.0, 0.0]));
    let contact = host.touch(cargo, sled);
    host.run((1.0 / host.dt) as u32);
    host.expect(State::Awake, &[cargo]);
    Sled { sled, cargo, contact }
}

/// Lets a body fall for a second, and checks that it never stops.
#[track_caller]
fn falls(host: &mut Host, body: BodyHandle) {
    let (dt, gravity) = (host.dt, host.settings().gravity()[1]);
    for _ in 0..(1.0 / dt) as u32 {
        host.step_with(|other, motion| {
            motion.velocity[1] += if other == body { gravity * dt } else { 0.0 };
            coast(motion, dt);
        });
        host.expect(State::Awake, &[body]);
    }
}

#[test]
fn a_ready_box_that_loses_its_sled_after_the_solve_falls() {
    let ways: [fn(&mut Host, &Sled, Wake); 4] = [
        |host, it, wake| host.remove_link(it.contact, wake).unwrap(),
        |host, it, wake| host.remove_body(it.sled, wake).unwrap(),
        |host, it, wake| {
            let sensor = host.link(it.contact).unwrap().with_kind(LinkKind::Sensor);
            host.edit_link(it.contact, &sensor, wake).unwrap();
        },
        |host, it, wake| {
            let fixed = host.body(it.sled).unwrap().with_kind(BodyKind::Static);
            host.edit_body(it.sled, &fixed, wake).unwrap();
            host.remove_link(it.contact, wake).unwrap();
        },
    ];
    for (lose, wake) in ways.into_iter().flat_map(|way| [(way, Wake::Strong), (way, Wake::Weak)]) {
        under_both_policies(|host| {
            let it = sled(host);
            host.begin_step().unwrap();
            lose(host, &it, wake);
            host.finish_step();
            falls(host, it.cargo);
        });
    }
}

#[test]
fn a_fall_too_gentle_to_show_in_one_step_is_not_slept_through() {
    for (settings, dt) in [
        (island().with_gravity([0.0, -0.1, 0.0]), DT),
        (island(), 1e-4),
        (preset(Preset::Rapier), 1.0 / 240.0),
        (preset(Preset::Unity).with_gravity([0.0, -1.6, 0.0]), DT),
    ] {
        let mut host = Host::new(&settings, islesleep::Backend::cpu());
        host.dt = dt;
        let it = sled(&mut host);
        host.remove_link(it.contact, true).unwrap();
        falls(&mut host, it.cargo);
    }
}

#[test]
fn a_step_of_no_time_does_not_count_as_simulating_it() {
    under_both_policies(|host| {
        let it = sled(host);
        host.remove_link(it.contact, true).unwrap();
        host.dt = 0.0;
        host.run(3);
        assert!(host.explain(it.cargo).unwrap().to_string().contains("has lost a link"));
        host.dt = DT;
        falls(host, it.cargo);
    });
}

#[test]
fn a_box_that_stays_put_without_the_link_sleeps_after_one_step() {
    under_both_policies(|host| {
        let it = sled(host);
        let wall = host.ground();
        host.touch(it.cargo, wall);
        host.begin_step().unwrap();
        host.remove_link(it.contact, true).unwrap();
        host.finish_step();
        host.expect(State::Awake, &[it.cargo]);
        host.step();
        host.expect(State::Asleep, &[it.cargo]);
    });
}

#[test]
fn without_the_wake_flag_losing_a_link_delays_nothing() {
    everywhere(island(), |host| {
        let it = sled(host);
        host.begin_step().unwrap();
        host.remove_link(it.contact, false).unwrap();
        host.finish_step();
        host.expect(State::Asleep, &[it.cargo]);
    });
}

#[test]
fn a_host_that_replaces_its_contacts_after_every_solve_sleeps_on_time() {
    for (adds_first, gravity) in [(false, G), (true, G), (false, 0.1), (true, 0.1)] {
        everywhere(island().with_gravity([0.0, -gravity, 0.0]), |host| {
            let (ground, body) = (host.ground(), host.add(Body::dynamic()));
            let mut contact = host.touch(body, ground);
            for _ in 0..DELAY {
                host.begin_step().unwrap();
                let early = adds_first.then(|| host.touch(body, ground));
                host.remove_link(contact, true).unwrap();
                contact = early.unwrap_or_else(|| host.touch(ground, body));
                host.finish_step();
            }
            host.expect(State::Asleep, &[body]);
        });
    }
}

#[test]
fn a_contact_that_came_back_and_went_again_is_no_replacement() {
    everywhere(island(), |host| {
        let mut it = sled(host);
        for _ in 0..5 {
            host.begin_step().unwrap();
            host.remove_link(it.contact, true).unwrap();
            host.finish_step();
            host.expect(State::Awake, &[it.cargo]);
            it.contact = host.touch(it.cargo, it.sled);
        }
    });
}

#[test]
fn a_frozen_box_too_light_to_pass_the_wake_limit_still_falls_when_its_support_goes() {
    for mid_step in [false, true] {
        everywhere(frontier().with_gravity([0.0, -0.5, 0.0]), |host| {
            let support = host.grounded(insomniac());
            let cargo = host.add(Body::dynamic().with_position([0.0, 1.0, 0.0]));
            let contact = host.join(Link::contact(cargo, support).with_load(resting(
                [0.0, 0.5, 0.0],
                0.5,
                1.0,
            )));
            host.run(2 * DELAY);
            host.expect(State::Checking, &[cargo]);
            if mid_step {
                host.begin_step().unwrap();
            }
            host.remove_link(contact, true).unwrap();
            if mid_step {
                host.finish_step();
            }
            falls(host, cargo);
        });
    }
}

#[test]
fn an_awake_body_does_not_fall_asleep_hanging_from_a_frozen_one_in_mid_air() {
    // With no loads given, and with loads too small to pass the wake limit.
    for (gravity, load) in [(G, Load::new()), (0.3, resting([0.0, 0.5, 0.0], 0.3, 1.0))] {
        everywhere(frontier().with_gravity([0.0, -gravity, 0.0]), |host| {
            let (ground, lower) = (host.ground(), host.add(insomniac()));
            let upper = host.add(Body::dynamic().with_position([0.0, 1.0, 0.0]));
            let footing = host.touch(lower, ground);
            host.join(Link::joint(upper, lower).with_load(load));
            host.run(3 * DELAY);
            host.expect(State::Checking, &[upper]);
            host.edit(lower, false, |body| body.with_can_sleep(true));
            host.remove_link(footing, true).unwrap();
            // The solver holds the lower body still for as long as the upper one is immovable.
            let thaws = (0..2 * DELAY).any(|_| {
                host.step();
                host.solved.contains(&upper)
            });
            assert!(thaws, "{:?}", host.counts());
        });
    }
}

#[test]
fn a_body_that_is_allowed_to_sleep_as_it_loses_its_link_still_falls() {
    under_both_policies(|host| {
        let (ground, body) = (host.ground(), host.add(insomniac()));
        let contact = host.touch(body, ground);
        host.run(2 * DELAY);
        host.begin_step().unwrap();
        host.remove_link(contact, true).unwrap();
        host.edit(body, false, |body| body.with_can_sleep(true));
        host.finish_step();
        falls(host, body);
    });
}

#[test]
fn a_contact_is_no_replacement_for_a_joint() {
    everywhere(island(), |host| {
        let (wall, body) = (host.ground(), host.add(Body::dynamic()));
        let joint = host.join(Link::joint(body, wall));
        host.run(DELAY - 1);
        host.begin_step().unwrap();
        host.remove_link(joint, Wake::Weak).unwrap();
        host.touch(body, wall);
        host.finish_step();
        falls(host, body);
    });
}

#[test]
fn a_frozen_box_whose_awake_support_slips_away_falls_however_short_the_steps_are() {
    let loose = preset(Preset::Rapier).with_policy(frontier().policy());
    for (settings, dt) in
        [(loose, 1.0 / 120.0), (loose, 0.002), (frontier().with_gravity([0.0, -1.6, 0.0]), 0.002)]
    {
        for phase in 0..4 {
            let (mut host, gravity) =
                (Host::new(&settings, islesleep::Backend::cpu()), settings.gravity()[1]);
            let [support, wall] = [(); 2].map(|()| host.grounded(insomniac()));
            let cargo = host.add(Body::dynamic().with_position([0.0, 1.0, 0.0]));
            let held = Load::new()
                .with_force([0.0, -gravity, 0.0])
                .with_normal([1.0, 0.0, 0.0])
                .with_point([0.0, 1.0, 0.0]);
            let contact = host.join(Link::contact(cargo, support).with_load(held));
            host.join(Link::contact(cargo, wall).with_load(held.with_force(ZERO)));
            host.run(2 * DELAY);
            host.sleep(cargo).unwrap();
            host.dt = dt;
            host.run(1 + 7 * phase);
            host.remove_link(contact, true).unwrap();
            for _ in 0..(0.6 / dt) as u32 {
                host.step_with(|body, motion| {
                    motion.velocity[1] += if body == cargo { gravity * dt } else { 0.0 }
                });
            }
            host.expect(State::Awake, &[cargo]);
        }
    }
}
