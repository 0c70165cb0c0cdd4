//! Structures in the plane z = 0: their loads against worked statics, and their fates against sleep off.

use islesleep::{Backend, Evaluator, Load, Policy, Settings};

use super::engine::prelude::*;
use super::{Adapter, cuboid, dynamic, vector, world_with_floor};

const G: f32 = 9.81;

struct Site {
    world: PhysicsWorld,
    ground: RigidBodyHandle,
    /// Without one, sleep is off.
    sleep: Option<Adapter>,
}

impl Site {
    fn new() -> Self {
        let settings = Settings::default().with_policy(Policy::Frontier);
        let sleep = Adapter::new(Evaluator::new(settings, Backend::cpu().verified()).unwrap());
        let (world, ground) = world_with_floor();
        Self { world, ground, sleep: Some(sleep) }
    }

    /// Plays `scene` under `frontier` and with sleep off.
    fn against_sleep_off<T>(scene: impl Fn(&mut Self) -> T) -> [T; 2] {
        [Self::new(), Self { sleep: None, ..Self::new() }].map(|mut site| scene(&mut site))
    }

    fn add(&mut self, body: RigidBodyBuilder, shape: ColliderBuilder) -> RigidBodyHandle {
        let can_sleep = body.can_sleep && self.sleep.is_some();
        self.world.insert(body.can_sleep(can_sleep), shape).0
    }

    fn crate_at(&mut self, x: f32, y: f32, mass: f32) -> RigidBodyHandle {
        self.add(dynamic(x, y), cuboid(0.5, 0.5, 0.5).mass(mass))
    }

    /// Joins two bodies where they stand.
    fn join(
        &mut self,
        ends: [RigidBodyHandle; 2],
        at: Vector,
        locked: JointAxesMask,
    ) -> ImpulseJointHandle {
        let [a, b] =
            ends.map(|end| self.world.bodies[end].position().inv_mul(&Pose::from_translation(at)));
        let joint = GenericJointBuilder::new(locked).local_frame1(a).local_frame2(b);
        self.world.insert_impulse_joint(
            ends[0],
            ends[1],
            joint.contacts_enabled(ends[0] == self.ground),
        )
    }

    /// Keeps a body's island from sleeping whole, and adds no load to speak of.
    fn keep_watched(&mut self, body: RigidBodyHandle) {
        let at = self.world.bodies[body].translation();
        let speck = RigidBodyBuilder::dynamic().translation(at).can_sleep(false).gravity_scale(0.0);
        let speck = self.add(speck, ColliderBuilder::ball(0.1).mass(1e-3).sensor(true));
        self.join([body, speck], at, JointAxesMask::LIN_AXES);
    }

    fn run(&mut self, steps: usize) {
        for _ in 0..steps {
            match &mut self.sleep {
                Some(sleep) => sleep.step(&mut self.world).unwrap(),
                None => self.world.step(),
            }
        }
    }

    #[track_caller]
    fn assert_frozen(&self, bodies: &[RigidBodyHandle]) {
        let Some(sleep) = &self.sleep else { return };
        for &body in bodies {
            assert!(sleep.is_frozen(body), "{}", sleep.explain(body).unwrap().unwrap());
        }
    }

    fn at(&self, body: RigidBodyHandle) -> Vector {
        self.world.bodies[body].translation()
    }
}

/// Checks a load's force along x and y, and its torque about z at a point, to 2% of the force.
#[track_caller]
fn assert_load(load: Option<Load>, about: Vector, right: [f32; 3]) {
    let load = load.unwrap();
    let ([x, y, _], point) = (load.force().unwrap(), load.point().unwrap());
    let found = [x, y, load.torque()[2] + (point[0] - about.x) * y - (point[1] - about.y) * x];
    let is_near = |i: usize| (found[i] - right[i]).abs() < 0.02 * right[0].hypot(right[1]);
    assert!((0..3).all(is_near), "{found:?}, not {right:?}");
}

#[test]
fn the_floor_holds_a_crate_against_its_weight_and_a_push() {
    let mut site = Site::new();
    let body = site.crate_at(3.0, 0.5, 2.0);
    site.keep_watched(body);
    site.world.bodies[body].add_force(Vector::X * 4.0, true);
    for steps in [20, 120] {
        site.run(steps);
        let [own, floor] = [body, site.ground].map(|it| site.world.bodies[it].colliders()[0]);
        let load = site.sleep.as_ref().unwrap().contact_load(&site.world, own, floor).unwrap();
        assert_load(load, site.at(body), [-4.0, 2.0 * G, 0.0]);
    }
    site.assert_frozen(&[body]);
}

/// Rapier solves 64 joints or more in vector batches, with their rows in another order.
#[test]
fn welds_carry_a_weight_and_its_moment_alone_and_in_batches() {
    for count in [1, 63, 64, 150] {
        let mut site = Site::new();
        let roots: Vec<_> = (0..count).map(|i| vector(0.0, 3.0 + i as f32, 0.0)).collect();
        let weld = |&root: &Vector| {
            let bar = site.add(dynamic(0.6, root.y + 0.2), cuboid(0.6, 0.2, 0.3).mass(2.0));
            site.join([site.ground, bar], root, JointAxesMask::LOCKED_FIXED_AXES)
        };
        let welds: Vec<_> = roots.iter().map(weld).collect();
        site.run(25);
        for (weld, root) in welds.into_iter().zip(roots) {
            let load = site.sleep.as_ref().unwrap().joint_load(&site.world, weld).unwrap();
            assert_load(load, root, [0.0, -2.0 * G, -2.0 * G * 0.6]);
        }
    }
}

#[test]
fn a_frozen_row_slides_under_a_steady_push() {
    let [ours, right] = Site::against_sleep_off(|site| {
        let row = [0, 1, 2, 3, 4, 5, 6, 7].map(|x| site.crate_at(x as f32, 0.5, 20.0));
        site.keep_watched(row[7]);
        let tug = site.crate_at(-1.0, 0.5, 80.0);
        site.run(180);
        site.assert_frozen(&row);
        site.world.bodies[tug].add_force(Vector::X * 1500.0, true);
        site.run(120);
        site.at(row[7]).x - 7.0
    });
    assert!(right > 2.0 && (ours / right - 1.0).abs() < 0.1, "{ours}, not {right}");
}

#[test]
fn a_frozen_seesaw_tips_under_a_gentle_weight() {
    let [ours, right] = Site::against_sleep_off(|site| {
        let beam =
            site.add(dynamic(0.0, 0.6).angular_damping(1.0), cuboid(3.0, 0.05, 0.5).mass(10.0));
        site.join([site.ground, beam], Vector::Y, JointAxesMask::LIN_AXES);
        let ends = [-2.5, 2.5].map(|x| site.crate_at(x, 1.15, 5.0));
        site.keep_watched(ends[0]);
        site.run(150);
        site.assert_frozen(&[beam, ends[0], ends[1]]);
        site.add(dynamic(2.5, site.at(ends[1]).y + 0.6), cuboid(0.3, 0.1, 0.3).mass(4.0));
        site.run(400);
        site.at(ends[1])
    });
    assert!(right.y < 0.75 && ours.distance(right) < 0.03, "{ours}, not {right}");
}

#[test]
fn a_wall_with_a_restless_top_freezes_and_falls_as_with_sleep_off_when_its_foot_goes() {
    let [ours, right] = Site::against_sleep_off(|site| {
        let places =
            (0..10).flat_map(|row| (0..10 - row).map(move |column| [row as f32, column as f32]));
        let wall: Vec<_> = places
            .map(|[row, column]| site.crate_at(1.05 * (column + row / 2.0), row + 0.5, 1.0))
            .collect();
        site.keep_watched(wall[54]);
        site.run(240);
        site.assert_frozen(&wall);
        assert!(site.sleep.is_none() || site.world.islands.num_active_bodies() == 2);
        wall[..10].iter().for_each(|&body| _ = site.world.remove_body(body));
        site.run(25);
        wall[10..].iter().map(|&body| site.at(body)).collect::<Vec<_>>()
    });
    assert!(right[44].y < 8.7, "{}", right[44]);
    // A step's delay would be 7 cm.
    ours.iter()
        .zip(right)
        .for_each(|(ours, right)| assert!(ours.distance(right) < 0.02, "{ours}, not {right}"));
}
