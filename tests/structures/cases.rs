//! Worked cases. On both evaluators, each ends within a tenth of where it does with sleep off.

use rapier3d::prelude::*;

use crate::site::{EVALUATORS, G, Judge, STEPS_A_SECOND, Site, at, cuboid};

/// Holds what `scene` measures to the same with sleep off, which must be about `worked`.
#[track_caller]
fn assert_within(error: f32, friction: f32, worked: f32, scene: impl Fn(&mut Site) -> f32) {
    let right = scene(&mut Site::new(Judge::SleepOff, friction));
    assert!((right / worked - 1.0).abs() < 0.2, "with sleep off it is {right}, not {worked}");
    for judge in EVALUATORS {
        let found = scene(&mut Site::new(judge, friction));
        println!("{judge:?}: {found} against {right}");
        assert!((found - right).abs() <= error * right.abs(), "{judge:?}: {found}, not {right}");
    }
}

#[track_caller]
fn assert_as_with_sleep_off(friction: f32, worked: f32, scene: impl Fn(&mut Site) -> f32) {
    assert_within(0.1, friction, worked, scene);
}

/// Cubes that start at x = 0.
struct Row {
    count: usize,
    edge: f32,
    mass: f32,
    has_rotor: bool,
}

const CRATES: Row = Row { count: 8, edge: 1.0, mass: 20.0, has_rotor: true };
const SMALL_CRATES: Row = Row { count: 8, edge: 0.5, mass: 10.0, has_rotor: false };

impl Row {
    fn lay(&self, site: &mut Site, gap: f32) -> Vec<RigidBodyHandle> {
        let foot = |i: usize| at(self.edge / 2.0 + (self.edge + gap) * i as f32, 0.0);
        let crates: Vec<_> = (0..self.count)
            .map(|i| site.block(foot(i), Vector::splat(self.edge), self.mass))
            .collect();
        if self.has_rotor {
            site.rotor_on(crates[self.count - 1], foot(self.count - 1) + at(0.0, self.edge));
        }
        crates
    }

    /// Lets the row sleep, calls `start`, and gives how far the last crate goes.
    fn travel(&self, site: &mut Site, seconds: f32, start: impl FnOnce(&mut Site)) -> f32 {
        let crates = self.lay(site, 0.0);
        site.run(4.0);
        assert!(site.has_frozen(&crates[..self.count - 1]) || !self.has_rotor);
        let before = site.pose(crates[self.count - 1]).translation;
        start(site);
        site.run(seconds);
        site.pose(crates[self.count - 1]).translation.x - before.x
    }

    fn tugged(&self, site: &mut Site, mass: f32, force: f32, seconds: f32) -> f32 {
        let tug = site.block(at(-0.5, 0.0), Vector::ONE, mass);
        self.travel(site, seconds, |site| site.edit(tug).add_force(Vector::X * force, true))
    }

    fn rammed(&self, site: &mut Site, speed: f32, most: f32, seconds: f32) -> f32 {
        let slider = ram(site, at(-0.1, self.edge / 2.0));
        self.travel(site, seconds, |site| drive(site, slider, speed, most))
    }
}

/// A ram of 10 kg on a slider along x. Its face is 0.1 ahead of `centre`.
fn ram(site: &mut Site, centre: Vector) -> ImpulseJointHandle {
    let body = RigidBodyBuilder::dynamic().translation(centre);
    let ram = site.add(body, cuboid(Vector::splat(0.2)).mass(10.0));
    site.join([site.ground, ram], centre, Vector::X, PrismaticJoint::new(Vector::X))
}

fn drive(site: &mut Site, slider: ImpulseJointHandle, speed: f32, most: f32) {
    let motor = site.edit_joint(slider);
    motor.set_motor_velocity(JointAxis::LinX, speed, 1e6);
    motor.set_motor_max_force(JointAxis::LinX, most);
}

#[test]
fn a_tug_pushes_a_row() {
    assert_as_with_sleep_off(0.5, 39.0, |site| CRATES.tugged(site, 80.0, 2354.0, 4.0));
}

#[test]
fn a_tug_pushes_a_long_row_that_sleeps_whole() {
    let row = Row { count: 40, has_rotor: false, ..CRATES };
    assert_as_with_sleep_off(0.5, 10.6, |site| row.tugged(site, 80.0, 8633.0, 2.0));
}

#[test]
fn a_light_tug_pushes_a_heavy_row_on_ice() {
    let row = Row { mass: 100.0, ..CRATES };
    assert_as_with_sleep_off(0.01, 4.95, |site| row.tugged(site, 10.0, 400.0, 5.0));
}

#[test]
fn a_slow_motor_pushes_a_row() {
    assert_as_with_sleep_off(0.5, 1.19, |site| CRATES.rammed(site, 0.1, 2354.0, 12.0));
}

#[test]
fn a_motor_pushes_a_row_under_the_limit_of_drift() {
    let friction = 0.5 * 80.0 * G;
    assert_as_with_sleep_off(0.5, 0.19, |site| {
        SMALL_CRATES.rammed(site, 0.02, 2.0 * friction, 10.0)
    });
}

#[test]
fn a_motor_with_little_to_spare_pushes_a_row() {
    let friction = 0.5 * 80.0 * G;
    assert_as_with_sleep_off(0.5, 0.48, |site| {
        SMALL_CRATES.rammed(site, 0.05, 1.2 * friction, 10.0)
    });
}

#[test]
fn a_slow_kinematic_ram_pushes_a_long_row() {
    assert_as_with_sleep_off(0.5, 1.0, |site| {
        let body = RigidBodyBuilder::kinematic_velocity_based().translation(at(-0.25, 0.5));
        let ram = site.add(body, cuboid(Vector::splat(0.5)));
        let start = |site: &mut Site| site.edit(ram).set_linvel(Vector::X * 0.1, true);
        Row { count: 40, ..CRATES }.travel(site, 12.0, start)
    });
}

#[test]
fn a_tug_pulls_a_train_by_a_rope() {
    assert_as_with_sleep_off(0.1, 3.9, |site| {
        let crates = Row { count: 12, ..CRATES }.lay(site, 0.2);
        for (i, pair) in crates.windows(2).enumerate() {
            let coupling = at(1.1 + 1.2 * i as f32, 0.5);
            site.join([pair[0], pair[1]], coupling, Vector::X, SphericalJoint::new());
        }
        let tug = site.block(at(-1.5, 0.0), Vector::ONE, 80.0);
        site.world.insert_impulse_joint(tug, crates[0], RopeJointBuilder::new(2.0));
        site.run(4.0);
        assert!(site.has_frozen(&crates[..11]));
        let before = site.pose(crates[11]).translation;
        site.edit(tug).add_force(Vector::NEG_X * 471.0, true);
        site.run(4.0);
        before.x - site.pose(crates[11]).translation.x
    });
}

/// A plank of 100 kg whose centre is 0.5 m inside a table's edge, and a crate of 40 kg on it, 1 m outside.
/// Gives the plank, and the top of the crate.
fn ledge(site: &mut Site) -> (RigidBodyHandle, Vector) {
    site.fixed_block(at(-2.0, 0.0), Vector::new(4.0, 1.0, 2.0));
    let plank = site.block(at(-0.5, 1.0), Vector::new(4.0, 0.1, 0.6), 100.0);
    site.block(at(1.0, 1.1), Vector::splat(0.5), 40.0);
    site.run(3.0);
    (plank, at(1.0, 1.6))
}

fn tilt(site: &Site, body: RigidBodyHandle) -> f32 {
    site.pose(body).rotation.to_scaled_axis().length()
}

#[test]
fn a_ledge_tips_within_two_tiles() {
    assert_within(2.0 / 12.0, 0.5, 12.0, |site| {
        let (plank, top) = ledge(site);
        let tips = |&tile: &u32| {
            site.block(top + at(0.0, 0.02 * (tile - 1) as f32), Vector::new(0.4, 0.02, 0.4), 1.0);
            site.run(1.0);
            tilt(site, plank) > 0.05
        };
        (1..40).find(tips).unwrap_or(40) as f32
    });
}

#[test]
fn a_ledge_tips_under_a_load_that_is_laid_on_at_once() {
    // Within a quarter of a second.
    assert_within(15.0 / 60.0, 0.5, 75.0, |site| {
        let (plank, top) = ledge(site);
        site.block(top, Vector::new(0.4, 0.2, 0.4), 12.0);
        let tips = |_: &u32| {
            site.step();
            tilt(site, plank) > 0.05
        };
        (1..10 * STEPS_A_SECOND).find(tips).map_or(f32::INFINITY, |steps| steps as f32)
    });
}

/// A platform of 100 kg, welded to the level 10 m up.
fn platform(site: &mut Site) -> ImpulseJointHandle {
    let platform = site.block(at(0.0, 9.8), Vector::new(4.0, 0.2, 2.0), 100.0);
    site.join([site.ground, platform], at(0.0, 9.9), Vector::X, FixedJoint::new())
}

#[test]
fn a_weld_reports_each_load_that_is_laid_on_its_tray() {
    EVALUATORS.into_iter().for_each(|judge| load_a_tray(Site::new(judge, 0.5)));
}

fn load_a_tray(mut site: Site) {
    let weld = platform(&mut site);
    let crates = [0.0, 1.0, 2.0].map(|y| site.block(at(0.0, 10.0 + y), Vector::ONE, 20.0));
    site.rotor_on(crates[2], at(0.4, 13.0));
    site.run(4.0);
    assert!(site.has_frozen(&crates[..2]));
    for load in 0..6 {
        site.block(at(-0.2, 13.0 + 0.1 * load as f32), Vector::new(0.5, 0.1, 0.5), 10.0);
        site.run(0.5);
        let (found, right) = (site.weight_on(weld), (170.2 + 10.0 * load as f32) * G);
        assert!((found / right - 1.0).abs() < 0.02, "load {load}: {found}, not {right}");
    }
}

#[test]
fn a_stack_falls_with_its_platform() {
    assert_as_with_sleep_off(0.5, 4.8, |site| {
        let weld = platform(site);
        let slab =
            |i| site.block(at(0.0, 10.0 + 0.25 * i as f32), Vector::new(1.0, 0.25, 1.0), 10.0);
        let slabs: Vec<_> = (0..20).map(slab).collect();
        site.run(6.0);
        let before = site.pose(slabs[19]).translation;
        site.world.remove_impulse_joint(weld);
        site.run(1.0);
        before.y - site.pose(slabs[19]).translation.y
    });
}

#[test]
fn a_gentle_push_opens_a_door() {
    assert_as_with_sleep_off(0.5, 27.0, |site| {
        let door = site.block(Vector::new(0.05, 0.1, 0.5), Vector::new(0.1, 2.0, 1.0), 40.0);
        site.join([site.ground, door], at(0.05, 1.1), Vector::Y, RevoluteJoint::new(Vector::X));
        site.rotor_on(door, at(0.05, 2.1));
        let slider = ram(site, Vector::new(-0.1, 1.1, 0.8));
        site.edit(door).set_angular_damping(1.0);
        site.run(4.0);
        let before = tilt(site, door);
        drive(site, slider, 0.05, 30.0);
        site.run(8.0);
        (tilt(site, door) - before).to_degrees()
    });
}

#[test]
fn a_kilogram_tips_a_seesaw() {
    assert_as_with_sleep_off(0.5, 0.25, |site| {
        let seesaw = site.block(at(0.0, 0.5), Vector::new(4.0, 0.1, 0.5), 50.0);
        site.join([site.ground, seesaw], at(0.0, 0.55), Vector::Z, RevoluteJoint::new(Vector::X));
        site.rotor_on(seesaw, at(0.0, 0.6));
        site.run(4.0);
        site.block(at(1.8, 0.6), Vector::splat(0.1), 1.0);
        site.run(3.0);
        tilt(site, seesaw)
    });
}

/// Eight storeys of 3 m, each of four columns and four beams. The last member is a column of the top one.
fn welded_building(site: &mut Site) -> Vec<RigidBodyHandle> {
    let corners = [[0.0, 0.0], [3.0, 0.0], [3.0, 3.0], [0.0, 3.0]];
    let (mut columns, mut members) = ([site.ground; 4], Vec::new());
    for storey in 0..8 {
        let feet = corners.map(|[x, z]| Vector::new(x, 3.0 * storey as f32, z));
        for (column, foot) in columns.iter_mut().zip(feet) {
            let below =
                std::mem::replace(column, site.block(foot, Vector::new(0.3, 3.0, 0.3), 135.0));
            site.join([below, *column], foot, Vector::X, FixedJoint::new());
        }
        for ends in [[0, 1], [1, 2], [2, 3], [3, 0]] {
            let [from, to] = ends.map(|end| feet[end] + at(0.0, 2.7));
            let size = (0.9 * (to - from).abs()).max(Vector::splat(0.3));
            let beam = site.block(from.midpoint(to) - at(0.0, 0.15), size, 120.0);
            site.join([columns[ends[0]], beam], from.lerp(to, 0.05), Vector::X, FixedJoint::new());
            site.join([columns[ends[1]], beam], to.lerp(from, 0.05), Vector::X, FixedJoint::new());
            members.push(beam);
        }
        members.extend(columns.into_iter().rev());
    }
    members
}

#[test]
fn a_welded_building_stays_frozen_under_an_unbalanced_engine() {
    const STEPS: usize = 30 * STEPS_A_SECOND as usize;
    for judge in EVALUATORS {
        let mut site = Site::new(judge, 0.5);
        let members = welded_building(&mut site);
        let body = RigidBodyBuilder::dynamic().translation(at(0.01, 24.2));
        let rotor = site.add(body, ColliderBuilder::cylinder(0.1, 0.25).mass(5.0));
        let motor = RevoluteJointBuilder::new(Vector::X).motor_velocity(40.0, 10.0);
        site.join([members[members.len() - 1], rotor], at(0.0, 24.2), Vector::Y, motor);
        let step = |_| {
            site.step();
            site.count_frozen(&members)
        };
        let skipped = (0..STEPS).map(step).sum::<usize>() as f32 / (STEPS * members.len()) as f32;
        let spin = site.world.bodies[rotor].angvel().length();
        println!("{judge:?}: {skipped} skipped, at {spin} rad/s");
        assert!(skipped >= 0.9 && (spin - 40.0).abs() < 1.0, "{judge:?}");
    }
}
