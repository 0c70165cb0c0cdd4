//! Checking bodies against statics that are worked out by hand.
//!
//! An awake, motionless "hand" presses on a frozen body through a live link. The load is then
//! changed, and the body must wake just if its sleeping links cannot take the change up.

use glam::{Quat, Vec3};
use islesleep::{
    Body, BodyHandle, FreeAxes, ImprovedSleep, Link, LinkHandle, Load, LockedAxes, Policy,
    Settings, State,
};

use crate::host::*;

/// The `default` preset's wake limit, linear and rotational, in m/s².
const WAKE: f32 = 0.85;
/// Its limit on the acceleration of a resting body.
const REST: f32 = 0.067;

/// A level contact that holds up `weight`.
pub fn resting(point: impl Into<[f32; 3]>, weight: f32, friction: f32) -> Load {
    Load::new()
        .with_point(point)
        .with_normal(Vec3::Y)
        .with_force(Vec3::Y * weight)
        .with_friction(friction)
}

/// Lays a metre-wide face of `body` on `support`, with a contact at each corner.
fn lay(host: &mut Host, body: BodyHandle, support: BodyHandle, weight: f32, friction: f32) {
    let centre = Vec3::from(host.motion(body).unwrap().position);
    for (x, z) in [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)] {
        let load = resting(centre + Vec3::new(x, -0.5, z), weight / 4.0, friction);
        host.join(Link::contact(body, support).with_load(load));
    }
}

fn cube(position: [f32; 3]) -> Body {
    Body::dynamic().with_position(position).with_radius(0.75f32.sqrt()).with_inertia([1.0 / 6.0; 3])
}

/// Cubes of 1 kg, from the bottom up, whose contacts also carry `on_top` kg.
pub fn loaded_stack<const N: usize>(
    host: &mut Host,
    on_top: f32,
    ground_friction: f32,
) -> [BodyHandle; N] {
    let mut support = host.ground();
    std::array::from_fn(|level| {
        let body = host.add(cube([0.0, level as f32 + 0.5, 0.0]));
        let friction = if level == 0 { ground_friction } else { 1.0 };
        lay(host, body, support, ((N - level) as f32 + on_top) * G, friction);
        support = body;
        body
    })
}

pub struct Hand {
    link: LinkHandle,
    point: Vec3,
}

impl Hand {
    /// Touches `body` with no force, and waits until it is checking.
    pub fn on(host: &mut Host, body: BodyHandle, point: impl Into<Vec3>) -> Self {
        let point = point.into();
        let hand = host.add(insomniac().with_position(point));
        let link = host.join(
            Link::contact(body, hand).with_load(Load::new().with_point(point).with_force(ZERO)),
        );
        host.run(2 * DELAY);
        assert!(host.is(State::Checking, body) || host.settings().policy() == Policy::Island);
        Self { link, point }
    }

    pub fn press(
        &self,
        host: &mut Host,
        force: impl Into<[f32; 3]>,
        torque: impl Into<[f32; 3]>,
        steps: u32,
    ) {
        let load = Load::new().with_point(self.point).with_force(force).with_torque(torque);
        for _ in 0..steps {
            host.report_load(self.link, &load).unwrap();
            host.step();
        }
    }
}

#[test]
fn a_weld_that_may_break_wakes_its_body_once_half_of_its_reserve_is_used() {
    let strong = Load::new().with_point([0.0, 0.5, 0.0]).with_force(Vec3::Y * G);
    let (by_force, by_torque) =
        (strong.with_breaking_force(2.0 * G), strong.with_breaking_torque(4.0));
    let down = |share: f32| [Vec3::NEG_Y * share * G, Vec3::ZERO];
    let twist = |torque: f32| [Vec3::ZERO, Vec3::Y * torque];
    for (weld, load, wakes) in [
        (strong, down(50.0), false),
        (by_force, down(0.45), false),
        (by_force, down(0.55), true),
        (by_force, down(-0.9), false),
        (by_force, twist(20.0), false),
        (by_torque, twist(1.8), false),
        (by_torque, twist(2.2), true),
    ] {
        let hung = |host: &mut Host| {
            let (ceiling, body) = (host.ground(), host.add(cube(ZERO)));
            host.join(Link::joint(body, ceiling).with_load(weld));
            body
        };
        check(frontier(), hung, ZERO, load, wakes);
    }
}

#[test]
fn the_unused_places_of_a_manifold_neither_wake_a_body_nor_prop_it_up() {
    const UP: [f32; 3] = [0.0, 1.0, 0.0];
    let stale = [-30.0, 0.0, 0.0];
    for (x, point, normal) in
        [(500.0, ZERO, ZERO), (500.0, ZERO, UP), (1.0, ZERO, UP), (1.0, stale, UP)]
    {
        let padded = |host: &mut Host| {
            let (ground, body) = (host.ground(), host.add(cube([x, 0.5, 0.0])));
            lay(host, body, ground, G, 1.0);
            let unused = Load::new().with_force(ZERO).with_point(point).with_normal(normal);
            host.join(Link::contact(body, ground).with_load(unused));
            body
        };
        // Beyond its edge the load tips it, towards the unused point.
        for (arm, wakes) in [(0.3, false), (0.9, true)] {
            let load = [Vec3::NEG_Y * 5.0 * G, Vec3::ZERO];
            check(frontier(), padded, [x - arm, 1.0, 0.0], load, wakes);
        }
    }
}

/// Checks whether a load, kept up for three seconds, wakes the body that `build` gives.
#[track_caller]
fn check(
    settings: Settings,
    build: impl Fn(&mut Host) -> BodyHandle,
    at: [f32; 3],
    load: [Vec3; 2],
    wakes: bool,
) {
    everywhere(settings, |host| {
        let body = build(host);
        let hand = Hand::on(host, body, at);
        assert_eq!(host.totals().wakes, 0, "the set-up should be in balance");
        hand.press(host, load[0], load[1], 180);
        assert_eq!(host.wakes_of(body) > 0, wakes, "force and torque {load:?} at {at:?}");
    });
}

fn force(x: f32, y: f32, z: f32) -> [Vec3; 2] {
    [Vec3::new(x, y, z), Vec3::ZERO]
}

/// Hangs a body from the ground by a joint at `point` that carries its weight.
fn hang(
    host: &mut Host,
    body: Body,
    point: [f32; 3],
    linear: FreeAxes,
    angular: FreeAxes,
) -> BodyHandle {
    let weight = -Vec3::from(host.settings().gravity()) * body.mass();
    let (ground, body) = (host.ground(), host.add(body));
    let load = Load::new()
        .with_point(point)
        .with_force(weight)
        .with_free_linear(linear)
        .with_free_angular(angular);
    host.join(Link::joint(body, ground).with_load(load));
    body
}

/// A body that is free to move in every way, though it counts as supported.
pub fn unheld(host: &mut Host, body: Body) -> BodyHandle {
    hang(host, body, ZERO, FreeAxes::All, FreeAxes::All)
}

#[test]
fn a_hanging_mass_holds_any_pull_along_its_rope_and_swings_when_pushed() {
    let mass = |host: &mut Host| {
        hang(host, Body::dynamic().with_mass(2.0), [0.0, 1.0, 0.0], FreeAxes::None, FreeAxes::All)
    };
    check(frontier(), mass, ZERO, force(0.0, -200.0, 0.0), false);
    // About the pivot the inertia is 0.2 + 2 kg m², so the centre accelerates at F / 2.2. What hangs
    // must meet the rest limit.
    check(frontier(), mass, ZERO, force(2.2 * REST * 0.9, 0.0, 0.0), false);
    check(frontier(), mass, ZERO, force(2.2 * REST * 1.1, 0.0, 0.0), true);
}

#[test]
fn a_lever_holds_while_the_torques_about_its_pivot_cancel() {
    // 10 N at 2 m against the hand at 1 m. The limit is a torque of 0.85 × 4 / 2 = 1.7 N m.
    for (push, wakes) in [(20.0, false), (21.5, false), (18.5, false), (22.0, true), (18.0, true)] {
        everywhere(frontier(), |host| {
            let beam =
                Body::dynamic().with_mass(3.0).with_radius(2.0).with_inertia([0.1, 4.0, 4.0]);
            let lever = hang(host, beam, ZERO, FreeAxes::None, FreeAxes::Along([0.0, 0.0, 1.0]));
            let (far, near) =
                (Hand::on(host, lever, along_x(-2.0)), Hand::on(host, lever, along_x(1.0)));
            host.report_load(
                far.link,
                &Load::new().with_point(far.point).with_force(Vec3::Y * -10.0),
            )
            .unwrap();
            near.press(host, Vec3::Y * -push, ZERO, 180);
            assert_eq!(host.wakes_of(lever) > 0, wakes, "{push} N");
        });
    }
}

#[test]
fn a_joint_holds_along_its_locked_axes_and_gives_along_its_free_ones() {
    let slider = |host: &mut Host| {
        hang(host, Body::dynamic(), ZERO, FreeAxes::Along(along_x(1.0)), FreeAxes::None)
    };
    check(frontier(), slider, ZERO, [Vec3::new(0.0, 50.0, -50.0), Vec3::splat(20.0)], false);
    check(frontier(), slider, ZERO, force(1.0, 50.0, -50.0), true);
    let hinge = |host: &mut Host| {
        hang(host, Body::dynamic(), ZERO, FreeAxes::None, FreeAxes::Along(along_x(1.0)))
    };
    check(frontier(), hinge, ZERO, [Vec3::splat(50.0), Vec3::new(0.0, 20.0, 20.0)], false);
    check(frontier(), hinge, ZERO, [Vec3::ZERO, Vec3::X * 0.2], true);
}

#[test]
fn locked_axes_take_up_any_load() {
    let locks = LockedAxes::new([true, false, false], [false, true, false]);
    let body = |host: &mut Host| unheld(host, Body::dynamic().with_locked_axes(locks));
    check(frontier(), body, ZERO, [Vec3::X * 1e4, Vec3::Y * 1e4], false);
    check(frontier(), body, ZERO, [Vec3::Z, Vec3::ZERO], true);
    check(frontier(), body, ZERO, [Vec3::ZERO, Vec3::Z], true);
}

#[test]
fn a_box_on_a_slope_takes_a_weight_only_under_its_friction_angle() {
    // Friction 0.5 holds up to 26.6°. The box starts out held by a force that makes it stick.
    for (degrees, slides) in [(24.0f32, false), (29.0, true)] {
        let tilt = Quat::from_rotation_z(degrees.to_radians());
        let normal = tilt * Vec3::Y;
        let on_slope = |host: &mut Host| {
            let clamp = -normal * 2.0;
            let ground = host.ground();
            let body = host.add(cube(ZERO).with_rotation(tilt).with_force(clamp));
            // A flat box, with its centre in the plane of its contacts.
            for (x, z) in [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)] {
                let load = Load::new()
                    .with_point(tilt * Vec3::new(x, 0.0, z))
                    .with_normal(normal)
                    .with_friction(0.5);
                host.join(
                    Link::contact(body, ground)
                        .with_load(load.with_force((Vec3::Y * G - clamp) / 4.0)),
                );
            }
            body
        };
        // At 29°, 5 kg more leave 6 g (sin 29° - 0.5 cos 29°) - 1 = 1.8 N unheld.
        check(frontier(), on_slope, ZERO, force(0.0, -5.0 * G, 0.0), slides);
    }
}

#[test]
fn friction_holds_up_to_its_cone() {
    let body = |host: &mut Host| loaded_stack::<1>(host, 0.0, 0.5)[0];
    for direction in [Vec3::X, Vec3::new(-0.6, 0.0, 0.8)] {
        check(frontier(), body, ZERO, [direction * 0.5 * G, Vec3::ZERO], false);
        check(frontier(), body, ZERO, [direction * (0.5 * G + 1.5 * WAKE), Vec3::ZERO], true);
    }
}

#[test]
fn a_contact_pushes_harder_or_lets_go_but_never_pulls() {
    let body = |host: &mut Host| loaded_stack::<1>(host, 0.0, 0.5)[0];
    for (lift, wakes) in [(-10.0 * G, false), (G + 0.8 * WAKE, false), (G + 1.2 * WAKE, true)] {
        check(frontier(), body, [0.0, 1.0, 0.0], force(0.0, lift, 0.0), wakes);
    }
}

#[test]
fn a_box_pushed_at_its_top_edge_tips_before_it_slides() {
    // It tips about the far bottom edge when F × 1 m passes g × 0.5 m.
    let body = |host: &mut Host| loaded_stack::<1>(host, 0.0, 2.0)[0];
    check(frontier(), body, [0.0, 1.0, 0.0], force(0.45 * G, 0.0, 0.0), false);
    check(frontier(), body, [0.0, 1.0, 0.0], force(0.65 * G, 0.0, 0.0), true);
}

#[test]
fn a_rotated_body_resists_torque_with_the_moment_that_lies_along_it() {
    // This rotation takes the body's x axis to the world's y, y to z, and z to x.
    let rotation = [0.5; 4];
    let body = Body::dynamic().with_radius(2.0).with_inertia([1.0, 3.0, 3.5]);
    for body in [body.with_rotation(rotation), body.with_inertia_frame(rotation)] {
        for (axis, moment) in [(Vec3::Y, 1.0), (Vec3::Z, 3.0), (Vec3::X, 3.5)] {
            for share in [0.95, 1.05] {
                let torque = axis * share * WAKE * moment / 2.0;
                check(
                    frontier(),
                    |host| unheld(host, body),
                    ZERO,
                    [Vec3::ZERO, torque],
                    share > 1.0,
                );
            }
        }
    }
}

#[test]
fn gravity_scale_and_applied_forces_count_in_the_balance() {
    let changes: [fn(Body) -> Body; 3] = [
        |body| body.with_gravity_scale(1.1),
        |body| body.with_force(along_x(1.0)),
        |body| body.with_torque(along_x(0.2)),
    ];
    for change in changes {
        everywhere(frontier(), |host| {
            let body = unheld(host, Body::dynamic());
            Hand::on(host, body, ZERO);
            host.edit(body, false, change);
            host.run(120);
            assert!(host.wakes_of(body) > 0);
        });
    }
}

#[test]
fn a_short_spike_leaks_away_and_a_lasting_load_adds_up() {
    everywhere(frontier(), |host| {
        let body = unheld(host, Body::dynamic());
        let hand = Hand::on(host, body, ZERO);
        for _ in 0..5 {
            hand.press(host, along_x(5.0 * WAKE), ZERO, 1);
            hand.press(host, ZERO, ZERO, 30);
        }
        // Twice the limit passes it after 0.25 s × ln 2, which is 10.4 steps.
        hand.press(host, along_x(2.0 * WAKE), ZERO, 8);
        assert_eq!(host.wakes_of(body), 0);
        hand.press(host, along_x(2.0 * WAKE), ZERO, 4);
        assert_eq!(host.wakes_of(body), 1);
    });
}

#[test]
fn a_weight_passes_down_a_stack_to_the_ground_and_wakes_nothing() {
    everywhere(frontier(), |host| {
        let stack = loaded_stack::<4>(host, 0.0, 1.0);
        let hand = Hand::on(host, stack[3], [0.0, 4.0, 0.0]);
        host.log.clear();
        hand.press(host, [0.0, -G, 0.0], ZERO, 300);
        assert_eq!(host.totals().wakes, 0);
        host.expect(State::Asleep, &stack[..3]);
        let was_checking =
            |body| host.log.iter().any(|(_, e)| e.body() == body && e.to() == State::Checking);
        assert!(
            stack[..3].iter().all(|&body| was_checking(body)),
            "each should hold the load for a while"
        );
    });
}

#[test]
fn a_push_that_finds_no_way_to_the_ground_wakes_its_holders() {
    for (ground_friction, wakes) in [(1.0, false), (0.0, true)] {
        everywhere(frontier(), |host| {
            let [bottom, top] = loaded_stack(host, 0.0, ground_friction);
            Hand::on(host, top, [0.0, 1.0, 0.0]).press(host, along_x(4.0), ZERO, 2 * DELAY);
            assert_eq!(host.wakes_of(bottom) > 0, wakes);
        });
    }
}

#[test]
fn small_loads_accumulate_on_a_sleeper() {
    everywhere(frontier(), |host| {
        let [bottom, top] = loaded_stack(host, 0.0, 0.0);
        let hand = Hand::on(host, top, [0.0, 1.0, 0.0]);
        for step in 0..800 {
            hand.press(host, along_x(0.005 * step as f32), ZERO, 1);
        }
        assert!(host.wakes_of(bottom) > 0);
    });
}

#[test]
fn a_weight_laid_on_a_sleeping_seesaw_tips_it_unless_it_is_over_the_pivot() {
    for (seat, tips) in [(0, true), (1, false)] {
        everywhere(frontier(), |host| {
            let ground = host.ground();
            let plank = host
                .add(Body::dynamic().with_mass(3.0).with_radius(2.5).with_inertia([0.3, 6.5, 6.2]));
            let pivot = Load::new().with_point(ZERO).with_force([0.0, 6.0 * G, 0.0]);
            host.join(
                Link::joint(plank, ground)
                    .with_load(pivot.with_free_angular(FreeAxes::Along([0.0, 0.0, 1.0]))),
            );
            let seats = [-2.0, 0.0, 2.0];
            let boxes = seats.map(|x| {
                let body = host.add(cube([x, 0.5, 0.0]));
                lay(host, body, plank, G, 1.0);
                body
            });
            let hand = Hand::on(host, boxes[seat], [seats[seat], 1.0, 0.0]);
            host.expect(State::Asleep, &[plank]);
            hand.press(host, [0.0, -G, 0.0], ZERO, 2 * DELAY);
            assert_eq!(host.wakes_of(plank) > 0, tips);
        });
    }
}

#[test]
fn a_body_on_ten_thousand_contacts_is_judged_like_any_other() {
    everywhere(frontier(), |host| {
        let ground = host.ground();
        let slab = host.add(Body::dynamic().with_mass(100.0).with_radius(7.0));
        for i in 0..10_000 {
            let point = [(i % 100) as f32 * 0.1 - 4.95, 0.0, (i / 100) as f32 * 0.1 - 4.95];
            host.join(Link::contact(slab, ground).with_load(resting(point, G / 100.0, 0.5)));
        }
        host.dt = 0.05;
        let hand = Hand::on(host, slab, ZERO);
        hand.press(host, [300.0, -500.0, 0.0], ZERO, 20);
        assert_eq!(host.wakes_of(slab), 0);
        hand.press(host, [700.0, 0.0, 0.0], ZERO, 20);
        assert!(host.wakes_of(slab) > 0);
    });
}

#[test]
fn the_order_of_links_changes_no_decision() {
    let first = std::cell::OnceCell::new();
    for seed in 0..6 {
        everywhere(frontier(), |host| {
            let stack = loaded_stack::<4>(host, 0.0, 0.1);
            let mut links = Vec::new();
            for handle in host.links().collect::<Vec<_>>() {
                links.push(host.link(handle).unwrap());
                host.remove_link(handle, false).unwrap();
            }
            fastrand::Rng::with_seed(seed).shuffle(&mut links);
            links.into_iter().for_each(|link| _ = host.join(link));
            let hand = Hand::on(host, stack[3], [0.1, 4.0, 0.2]);
            for step in 0..200 {
                hand.press(host, Vec3::new(0.03, -0.05, 0.02) * step as f32, ZERO, 1);
            }
            assert!(host.totals().wakes > 0);
            assert_eq!(*first.get_or_init(|| host.decision_hash()), host.decision_hash());
        });
    }
}

#[test]
fn with_unknown_loads_only_changes_since_the_freeze_count() {
    let body = |host: &mut Host| host.grounded(Body::dynamic());
    check(frontier(), body, ZERO, force(0.0, 0.0, 0.0), false);
    check(frontier(), body, ZERO, force(2.0 * WAKE, 0.0, 0.0), true);
}

#[test]
fn the_first_load_of_a_new_contact_is_not_credited_to_unknown_links() {
    everywhere(frontier(), |host| {
        let body = host.grounded(Body::dynamic());
        host.settle();
        let pusher = host.add(insomniac());
        let hand = Hand { link: host.touch(body, pusher), point: Vec3::ZERO };
        host.step();
        hand.press(host, along_x(2.0 * WAKE), ZERO, 20);
        assert_eq!(host.wakes_of(body), 1);
    });
}

#[test]
fn a_further_point_of_a_new_contact_hides_none_of_its_push() {
    for (from_the_start, force) in [(true, 0.0), (false, 0.0), (false, 0.01)] {
        everywhere(frontier(), |host| {
            let body = host.grounded(Body::dynamic());
            host.settle();
            let pusher = host.add(insomniac());
            let (floor, touch) = (host.links_of(body).unwrap().next(), Link::contact(body, pusher));
            let floor = host.link(floor.unwrap()).unwrap();
            let pressing = |force| touch.with_load(Load::new().with_force(along_x(force)));
            for step in 0..30 {
                let points = if from_the_start || step > 1 { 3 } else { 2 };
                host.set_contacts(&[floor, touch, touch][..points]).unwrap();
                if step > 0 {
                    let loaded = [floor, pressing(2.0 * WAKE), pressing(force)];
                    host.set_contacts(&loaded[..points]).unwrap();
                }
                host.step();
            }
            assert_eq!(host.wakes_of(body), 1, "{from_the_start}, {force}");
        });
    }
}

#[test]
fn the_older_behaviour_judges_one_step_of_raw_forces() {
    for (switch, wakes) in [(ImprovedSleep::Enabled, 0), (ImprovedSleep::Disabled, 1)] {
        everywhere(frontier().with_improved_sleep(switch), |host| {
            let [body] = loaded_stack(host, 0.0, 1.0);
            let hand = Hand::on(host, body, [0.0, 1.0, 0.0]);
            hand.press(host, [0.0, -0.9 * WAKE, 0.0], ZERO, 100);
            assert_eq!(host.wakes_of(body), 0);
            hand.press(host, [0.0, -1.1 * WAKE, 0.0], ZERO, 1);
            assert_eq!(host.wakes_of(body), wakes);
        });
    }
}

#[test]
fn a_platform_under_many_boxes_sleeps() {
    const BOXES: usize = 1500;
    everywhere(frontier(), |host| {
        let (ground, platform) =
            (host.ground(), host.add(Body::dynamic().with_mass(100.0).with_radius(30.0)));
        let carried = resting(ZERO, (100 + BOXES) as f32 * G, 0.5);
        host.join(Link::contact(platform, ground).with_load(carried));
        for index in 0..BOXES {
            let on_top = host.add(Body::dynamic().with_can_sleep(index > 0));
            host.join(Link::contact(on_top, platform).with_load(resting(ZERO, G, 0.5)));
        }
        for _ in 0..2 * DELAY + 5 {
            host.step();
            assert_eq!(host.invalid_bodies(), []);
        }
        host.expect(State::Checking, &[platform]);
        assert_eq!((host.totals().wakes, host.counts().awake), (0, 1));
    });
}

#[test]
fn loads_that_fit_one_by_one_and_not_together_wake_their_body() {
    everywhere(frontier(), |host| {
        let body = unheld(host, Body::dynamic());
        let hands = [(); 512].map(|()| host.add(insomniac()));
        let links = hands.map(|hand| {
            host.join(Link::contact(body, hand).with_load(Load::new().with_force(ZERO)))
        });
        host.run(2 * DELAY);
        // In the kernel's unit these add up to 2^32, which wraps to no load at all.
        for link in links {
            host.report_load(link, &Load::new().with_force(along_x(2048.0))).unwrap();
        }
        host.step();
        assert_eq!((host.invalid_bodies(), host.wakes_of(body)), (&[body][..], 1));
    });
}

#[test]
fn what_is_welded_to_the_ground_takes_any_load_until_a_weld_on_the_way_is_gone() {
    everywhere(frontier(), |host| {
        let (mut below, mut welds) = (host.ground(), Vec::new());
        for level in 0..30 {
            let body = host.add(cube([0.0, level as f32 + 0.5, 0.0]));
            let load = Load::new()
                .with_point([0.0, level as f32, 0.0])
                .with_force(Vec3::Y * G * (30 - level) as f32);
            welds.push(
                host.join(Link::joint(body, std::mem::replace(&mut below, body)).with_load(load)),
            );
        }
        let hand = Hand::on(host, below, [0.0, 30.0, 0.0]);
        hand.press(host, along_x(100.0), ZERO, 3 * DELAY);
        assert_eq!((host.totals().wakes, host.checking()), (0, &[below][..]));

        let weld = host.link(welds[0]).unwrap();
        let slider = weld.load().with_free_linear(FreeAxes::Along(along_x(1.0)));
        host.edit_link(welds[0], &weld.with_load(slider), false).unwrap();
        hand.press(host, along_x(100.0), ZERO, 3 * DELAY);
        assert!(host.totals().wakes > 0);
    });
}

#[test]
fn a_body_under_a_load_has_wider_limits_only_as_far_as_friction_grips_it() {
    // Under nine times its weight, it slips at 49 N if the friction is 0.5. A twelfth of that grip
    // is 4.1 m/s².
    for (friction, push, wakes) in [(0.0, 1.5 * WAKE, true), (0.5, 52.0, false), (0.5, 55.0, true)]
    {
        everywhere(frontier(), |host| {
            let (floor, ceiling, body) = (host.ground(), host.ground(), host.add(cube(ZERO)));
            lay(host, body, floor, 10.0 * G, friction);
            let pressing = resting([0.0, 0.5, 0.0], -9.0 * G, friction).with_normal(-Vec3::Y);
            // A joint that gives way in every direction stands for a weight, which presses no harder.
            let weight = pressing.with_free_linear(FreeAxes::All).with_free_angular(FreeAxes::All);
            host.join(Link::joint(body, ceiling).with_load(weight));
            let hand = Hand::on(host, body, [0.0, -0.5, 0.0]);
            hand.press(host, along_x(push), ZERO, 4 * DELAY);
            assert_eq!(host.wakes_of(body) > 0, wakes, "{friction}, {push}");
        });
    }
}

#[test]
fn a_body_that_is_relieved_of_its_load_wakes_for_fresh_forces() {
    for (left, wakes) in [(80.0, false), (0.0, true)] {
        everywhere(frontier(), |host| {
            let [bottom, top] = loaded_stack(host, 100.0, 1.0);
            let weight = host.add(insomniac().with_position([0.0, 2.5, 0.0]));
            let contact = host.join(Link::contact(weight, top).with_load(resting(
                [0.0, 2.0, 0.0],
                100.0 * G,
                1.0,
            )));
            host.run(2 * DELAY);
            host.report_load(contact, &resting([0.0, 2.0, 0.0], left * G, 1.0)).unwrap();
            host.run(3 * DELAY);
            assert_eq!(host.wakes_of(top) + host.wakes_of(bottom) > 0, wakes, "{left} kg");
        });
    }
}

#[test]
fn load_that_an_anchor_took_is_passed_on_once_the_anchor_is_gone() {
    everywhere(frontier(), |host| {
        let unloaded = |x: f32| Load::new().with_point(along_x(x)).with_force(ZERO);
        let weightless = |x: f32| Body::dynamic().with_gravity_scale(0.0).with_position(along_x(x));
        let [a, b, c] = [-1.0, 0.0, 1.0].map(|x| host.add(weightless(x)));
        let (ground, weight) = (host.ground(), host.add(weightless(1.0)));
        let lock = host.join(Link::joint(a, ground).with_load(unloaded(-1.0)));
        host.join(Link::joint(a, b).with_load(unloaded(-0.5)));
        host.join(Link::joint(b, c).with_load(unloaded(0.5)));
        host.join(Link::joint(b, ground).with_load(unloaded(0.0).with_free_angular(FreeAxes::All)));
        host.join(Link::contact(weight, c).with_load(unloaded(1.0).with_normal(Vec3::Y)));
        let hand = Hand::on(host, weight, along_x(1.0));
        hand.press(host, Vec3::Y * -20.0, ZERO, 4 * DELAY);
        host.expect(State::Asleep, &[c]);
        host.remove_link(lock, true).unwrap();
        host.run(2 * DELAY);
        assert!(host.wakes_of(c) > 0);
    });
}
