//! Frozen structures in this solver answer a load as they do with sleep off.

use glam::Vec3;
use islesleep::solver::{Body, Joint, NEVER, Scene};
use islesleep::{LinkKind, Policy};

use crate::run::{FLOOR, G, Run, assert_near, crate_at, floor, gpu, on_a_floor};

/// By then all that can has frozen.
const FROZEN: u32 = 120;

fn weight(half: [f32; 3], at: [f32; 3], mass: f32) -> Body {
    Body::cuboid(half).at(at).with_mass(mass)
}

/// Keeps the island of the body beneath it from sleeping whole.
fn add_rotor(scene: &mut Scene, on: u32) {
    let base = scene.bodies()[on as usize];
    let hub = Vec3::from(base.position) + Vec3::Y * (base.half_extents()[1] + 0.1);
    let rotor = scene.add(Body::cuboid([0.2, 0.02, 0.02]).at(hub).with_mass(0.2));
    scene.join(Joint::hinge([rotor, on], hub, Vec3::Y).with_motor(3.0, 0.5));
}

/// With sleep off and under `frontier`, once `watched` has frozen.
fn frozen(scene: &Scene, watched: u32) -> [Run; 2] {
    let mut runs = [Run::new(scene), Run::with_sleep(scene, Policy::Frontier)];
    runs.iter_mut().for_each(|run| _ = run.steps(FROZEN));
    assert!(!runs[1].is_awake(watched));
    runs
}

/// `watched` must go at least so far in these steps, and within a tenth of as far as with sleep off.
#[track_caller]
fn check(scene: &Scene, watched: u32, (steps, least): (u32, f32), disturb: impl Fn(&Run)) {
    let [off, ours] = frozen(scene, watched).map(|mut run| {
        let start = run.position(watched);
        disturb(&run);
        run.steps(steps).position(watched).distance(start)
    });
    println!("{ours} m, and {off} with sleep off");
    assert!(off >= least && (ours - off).abs() <= off / 10.0, "{ours} m, and {off} with sleep off");
}

/// Bodies 1 to `count` stand from the origin along x, so far apart.
fn row(count: u32, pitch: f32, mass: f32, friction: f32) -> Scene {
    let mut scene = Scene::new();
    scene.add(floor().with_friction(friction));
    for place in 0..count {
        scene.add(
            crate_at([pitch * place as f32, 0.5, 0.0]).with_mass(mass).with_friction(friction),
        );
    }
    scene
}

#[test]
fn a_tug_pushes_a_row() {
    for (count, mass, friction, tug, force, has_rotor) in [
        (8, 20.0, 0.5, 80.0, 2354.0, true),
        (40, 20.0, 0.5, 80.0, 8633.0, false),
        (8, 100.0, 0.01, 10.0, 400.0, true),
    ] {
        let mut scene = row(count, 1.0, mass, friction);
        let tug = scene.add(crate_at([-1.0, 0.5, 0.0]).with_mass(tug).with_friction(friction));
        if has_rotor {
            add_rotor(&mut scene, count);
        }
        check(&scene, count / 2, (120, 0.5), |run| {
            run.solver.set_force(tug, Vec3::X * force).unwrap()
        });
    }
}

/// A ram of 10 kg, which a motor drives at this velocity with at most this force. It appears once all has frozen, and
/// its tip takes a second to reach `target`. The solver has no slider, so it is a long arm that hangs from a hinge.
fn add_ram(scene: &mut Scene, target: Vec3, velocity: Vec3, most: f32) {
    const ARM: f32 = 8.0;
    let tip = target - velocity - 0.1 * velocity.normalize();
    let arm = weight([0.1, ARM / 2.0, 0.1], (tip + Vec3::Y * ARM / 2.0).into(), 10.0);
    let ram = scene.add_during(arm, FROZEN + 1..NEVER);
    let hinge = Joint::hinge([ram, FLOOR], tip + Vec3::Y * ARM, velocity.cross(Vec3::Y));
    scene.join(hinge.with_motor(velocity.length() / ARM, most * ARM));
}

#[test]
fn a_slow_motor_pushes_a_row() {
    let friction = 0.5 * 80.0 * G;
    for (edge, mass, speed, most, has_rotor) in [
        (1.0, 20.0, 0.1, 2354.0, true),
        (0.5, 10.0, 0.02, 2.0 * friction, false),
        (0.5, 10.0, 0.05, 1.2 * friction, false),
    ] {
        let (mut scene, half) = (on_a_floor(), edge / 2.0);
        for place in 0..8 {
            scene.add(weight([half; 3], [half + edge * place as f32, half, 0.0], mass));
        }
        if has_rotor {
            add_rotor(&mut scene, 8);
        }
        add_ram(&mut scene, Vec3::Y * half / 2.0, Vec3::X * speed, most);
        check(&scene, 4, (300, 3.0 * speed), |_| ());
    }
}

#[test]
fn a_slow_kinematic_ram_pushes_a_row() {
    for (count, speed) in [(40, 0.1), (8, 0.02)] {
        let mut scene = row(count, 1.0, 20.0, 0.5);
        let ram = scene.add(weight([0.5, 0.3, 0.5], [-1.0, 0.5, 0.0], 1.0).kinematic(NEVER));
        add_rotor(&mut scene, count);
        check(&scene, count / 2, (240, 2.0 * speed), |run| {
            run.solver.set_velocity(ram, Vec3::X * speed).unwrap()
        });
    }
}

/// The level `slow-giant`.
#[test]
fn a_slow_giant_pushes_a_crate_out_of_a_wall() {
    let mut scene = on_a_floor();
    for (row, column) in (0..5).flat_map(|row| (0..5 - row).map(move |column| (row, column))) {
        let x = 1.05 * (column as f32 + row as f32 / 2.0);
        scene.add(crate_at([x, row as f32 + 0.5, 0.0]).with_mass(10.0));
    }
    add_rotor(&mut scene, 15);
    let giant = weight([0.4; 3], [0.0, 0.4, 0.95], 2000.0).with_friction(0.0);
    scene.add_during(giant.with_velocity(Vec3::Z * -0.25), FROZEN + 1..NEVER);
    check(&scene, 1, (240, 0.25), |_| ());
}

#[test]
fn a_tug_pulls_a_train() {
    let mut scene = row(13, 1.2, 20.0, 0.1);
    for first in 1..13 {
        scene.join(Joint::ball([first, first + 1], [1.2 * first as f32 - 0.6, 0.2, 0.0]));
    }
    add_rotor(&mut scene, 13);
    check(&scene, 7, (120, 0.5), |run| run.solver.set_force(1, Vec3::NEG_X * 471.0).unwrap());
}

/// Lays tiles of this mass at a place, one on another, the first after so many steps, and then after each so many more.
fn lay_tiles(scene: &mut Scene, at: Vec3, mass: f32, count: u32, [first, between]: [u32; 2]) {
    for tile in 0..count {
        let centre = at + Vec3::Y * (0.021 + 0.04 * tile as f32);
        scene.add_during(
            weight([0.25, 0.02, 0.25], centre.into(), mass),
            first + 1 + tile * between..NEVER,
        );
    }
}

/// For each run, how many turns of so many steps it takes.
fn turns_until(runs: [Run; 2], between: u32, has_given: impl Fn(&Run) -> bool) -> [u32; 2] {
    runs.map(|mut run| (1..40).find(|_| has_given(run.steps(between))).unwrap_or(40))
}

/// A plank whose centre is half a metre inside a table's edge, and a crate a metre outside. Gives the crate's top too.
fn ledge() -> (Scene, u32, Vec3) {
    let mut scene = on_a_floor();
    scene.add(weight([3.0, 1.0, 1.0], [-3.0, 1.0, 0.0], 1.0).fixed());
    let plank = scene.add(weight([2.0, 0.05, 0.3], [-0.5, 2.05, 0.0], 100.0));
    scene.add(weight([0.3; 3], [1.0, 2.4, 0.0], 40.0));
    (scene, plank, Vec3::new(1.0, 2.7, 0.0))
}

#[test]
fn a_ledge_tips_in_time_under_a_load_that_is_laid_on_at_once() {
    let (mut scene, plank, top) = ledge();
    lay_tiles(&mut scene, top, 12.0, 1, [FROZEN, 1]);
    let [off, ours] = turns_until(frozen(&scene, plank), 5, |run| run.position(plank).y > 2.1);
    assert!(
        off < 30 && off.abs_diff(ours) <= 2,
        "{ours} twelfths of a second, and {off} with sleep off"
    );
}

#[test]
fn a_ledge_tips_within_two_tiles() {
    let (mut scene, plank, top) = ledge();
    lay_tiles(&mut scene, top, 2.0, 12, [FROZEN, 45]);
    let [off, ours] = turns_until(frozen(&scene, plank), 45, |run| run.position(plank).y > 2.1);
    assert!(
        (5..=8).contains(&off) && off.abs_diff(ours) <= 1,
        "{ours} tiles of 2 kg, and {off} with sleep off"
    );
}

#[test]
fn a_weld_reports_each_load_that_is_laid_on_its_tray() {
    let mut scene = on_a_floor();
    let tray = scene.add(weight([2.0, 0.1, 1.0], [0.0, 9.9, 0.0], 100.0));
    let weld = Joint::weld([tray, FLOOR], [0.0, 9.9, 0.0]);
    let weld = scene.join(weld.with_strength(1000.0 * G, f32::INFINITY));
    let crates = [10.5, 11.5, 12.5].map(|y| scene.add(crate_at([0.0, y, 0.0])));
    let hub = [0.0, 12.5, 0.6];
    let rotor = scene.add(weight([0.2, 0.02, 0.02], hub, 0.2));
    scene.join(Joint::hinge([rotor, crates[2]], hub, Vec3::Z).with_motor(3.0, 0.5));
    lay_tiles(&mut scene, Vec3::Y * 13.0, 10.0, 6, [FROZEN, 30]);
    let mut run = Run::with_sleep(&scene, Policy::Frontier);
    assert!(!run.steps(FROZEN).is_awake(tray));
    for tiles in 1..=6 {
        let sleep = &mut run.steps(30).sleep.as_mut().unwrap().0;
        let frozen = gpu().block_on(sleep.frozen_links()).unwrap();
        let kept = frozen.iter().find(|it| it.kind == LinkKind::Joint && it.ends == [tray, FLOOR]);
        let force = kept.map_or(run.load(weld).unwrap()[0], |it| it.load.force().unwrap().into());
        assert_near(force, Vec3::Y * (160.2 + 10.0 * tiles as f32) * G);
    }
}

/// No row bears a tenth of the slab, so it does not lean on any. `tests/device` has the same with 10,000 grains.
#[test]
fn a_slab_tips_in_time_when_the_grains_under_it_go_row_by_row() {
    let mut scene = Scene::new();
    let slab = scene.add(weight([1.6, 0.1, 0.8], [1.5, 0.3, 0.0], 1000.0));
    for row in 0..16 {
        let shelf = weight([0.09, 0.05, 1.0], [0.2 * row as f32, -0.05, 0.0], 1.0);
        scene.add_during(shelf.fixed(), 1..FROZEN + 1 + 20 * row);
        for column in 0..8 {
            let at = [0.2 * row as f32, 0.1, 0.2 * column as f32 - 0.7];
            scene.add(Body::sphere(0.1).at(at).with_mass(10.0).with_rolling_friction(0.2));
        }
    }
    let [off, ours] = turns_until(frozen(&scene, slab), 10, |run| run.position(slab).y < 0.25);
    assert!(
        (14..=22).contains(&off) && off.abs_diff(ours) <= 1,
        "{ours} sixths of a second, and {off} with sleep off"
    );
}

#[test]
fn a_stack_falls_as_one_when_its_platform_is_cut_loose() {
    let mut scene = on_a_floor();
    let platform = scene.add(weight([1.0, 0.125, 1.0], [0.0, 20.0, 0.0], 100.0));
    let weld = scene.join(Joint::weld([platform, FLOOR], [0.0, 20.0, 0.0]));
    for level in 1..=20 {
        scene.add(weight([0.5, 0.125, 0.5], [0.0, 20.0 + 0.25 * level as f32, 0.0], 10.0));
    }
    check(&scene, platform + 20, (60, 4.0), |run| run.solver.cut(weld).unwrap());
}

#[test]
fn a_door_opens_to_a_gentle_push() {
    let mut scene = on_a_floor();
    let door = scene.add(weight([0.5, 1.0, 0.03], [0.5, 1.1, 0.0], 40.0));
    scene.join(Joint::hinge([door, FLOOR], [0.0, 1.1, 0.0], Vec3::Y));
    let mut with_motor = scene.clone();
    add_ram(&mut with_motor, Vec3::new(0.8, 1.1, -0.03), Vec3::Z * 0.05, 30.0);
    check(&with_motor, door, (240, 0.08), |_| ());
    let hand = scene.add(weight([0.05; 3], [0.8, 0.15, -0.08], 1.0).kinematic(NEVER));
    check(&scene, door, (240, 0.1), |run| run.solver.set_velocity(hand, Vec3::Z * 0.05).unwrap());
}

#[test]
fn a_seesaw_tips_under_a_fiftieth_of_its_mass() {
    let mut scene = on_a_floor();
    let seesaw = scene.add(weight([2.0, 0.05, 0.3], [0.0, 1.0, 0.0], 50.0));
    scene.join(Joint::hinge([seesaw, FLOOR], [0.0, 1.0, 0.0], Vec3::Z));
    lay_tiles(&mut scene, Vec3::new(1.7, 1.05, 0.0), 1.0, 1, [FROZEN, 1]);
    let [off, ours] = frozen(&scene, seesaw).map(|mut run| run.steps(60).body(seesaw).rotation[2]);
    assert!(off < -0.05 && (ours / off - 1.0).abs() <= 0.1, "{ours}, and {off} with sleep off");
}

/// Floors on four columns each, all welded, on the ground. Gives the roof.
fn add_frame(scene: &mut Scene, storeys: u32) -> u32 {
    (0..storeys).fold(FLOOR, |below, storey| {
        let foot = 2.5 * storey as f32;
        let above = scene.add(weight([2.0, 0.1, 2.0], [0.0, foot + 2.4, 0.0], 2000.0));
        for [x, z] in [[-1.5, -1.5], [-1.5, 1.5], [1.5, -1.5], [1.5, 1.5]] {
            let column = scene.add(weight([0.15, 1.15, 0.15], [x, foot + 1.15, z], 400.0));
            scene.join(Joint::weld([column, below], [x, foot, z]));
            scene.join(Joint::weld([above, column], [x, foot + 2.3, z]));
        }
        above
    })
}

#[test]
fn an_engine_leaves_nine_tenths_of_a_welded_building_frozen() {
    let mut scene = on_a_floor();
    let roof = add_frame(&mut scene, 8);
    add_rotor(&mut scene, roof);
    let mut run = Run::with_sleep(&scene, Policy::Frontier);
    let awake = run.steps(600).states().iter().filter(|&&state| state == 2).count();
    assert!((1..=4).contains(&awake), "{awake} of 41");
}

/// A pyramid lies between the tiles and the tray, and is too large to be tried.
#[test]
fn a_frozen_weld_breaks_within_a_twentieth_of_its_load() {
    for (rated, tile) in [(205.0, 1.0), (250.0, 3.0)] {
        let mut scene = on_a_floor();
        let tray = scene
            .add(weight([1.5, 0.05, 1.5], [0.0, 5.0, 0.0], 90.0).with_force(Vec3::Y * 150.0 * G));
        let weld = Joint::weld([tray, FLOOR], [0.0, 5.0, 0.0]);
        let weld = scene.join(weld.with_strength(rated * G, f32::INFINITY));
        for (side, level) in (1..=5).rev().zip(0..) {
            for place in 0..side * side {
                let [x, z] = [place % side, place / side]
                    .map(|it| 0.52 * (it as f32 - (side - 1) as f32 / 2.0));
                scene.add(weight([0.25, 0.1, 0.25], [x, 5.15 + 0.2 * level as f32, z], 2.0));
            }
        }
        lay_tiles(&mut scene, Vec3::new(0.0, 6.05, 0.0), tile, 25, [2 * FROZEN, 60]);
        let runs = [Run::new(&scene), Run::with_sleep(&scene, Policy::Frontier)].map(|mut run| {
            // The 200 kg are lowered gently, as their overshoot would break the weld.
            for held in (0..=150).rev().step_by(2) {
                run.steps(1).solver.set_force(tray, Vec3::Y * held as f32 * G).unwrap();
            }
            run.steps(2 * FROZEN - 76);
            run
        });
        assert!(runs[1].load(weld).is_some() && !runs[1].is_awake(tray));
        let loads = turns_until(runs, 60, |run| run.load(weld).is_none())
            .map(|tiles| 200.0 + tile * tiles as f32);
        println!("{loads:?} kg for {rated}");
        assert!(
            loads.iter().all(|load| (load / rated - 1.0).abs() <= 0.05),
            "{loads:?} kg for {rated}"
        );
    }
}
