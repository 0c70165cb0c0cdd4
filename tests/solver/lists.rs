//! The broad phase, and the lists when they are full.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};
use islesleep::solver::{Body, EVERY_WORLD, Fault, Room, Scene};
use islesleep::{BodyKind, Policy};

use crate::run::{Run, crate_at, gpu, on_a_floor};

/// Overlapping spheres of many sizes, some static and some large, in three worlds and in all.
fn cloud(seed: u64) -> Scene {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(seed));
    for index in 0..400 {
        let radius =
            if index % 40 == 0 { 4.0 + 4.0 * random.f32() } else { 0.1 + 0.5 * random.f32() };
        let at = [(); 3].map(|()| 8.0 * random.f32() - 4.0);
        let world = [0, 0, 0, 0, 1, 1, 7, EVERY_WORLD][random.usize(..8)];
        let body = Body::sphere(radius).at(at).in_world(world);
        scene.add(if random.u32(..4) == 0 { body.fixed() } else { body });
    }
    scene.room = Some(Room { grid: 10_000, pairs: 10_000, manifolds: 10_000, contacts: 10_000 });
    scene
}

fn assert_lists_each_touching_pair_once(scene: &Scene, run: &Run) {
    let (bodies, listed) = (scene.bodies(), run.places());
    let pairs =
        listed.iter().flatten().map(|it| [it.ends[0].min(it.ends[1]), it.ends[0].max(it.ends[1])]);
    let pairs: BTreeSet<_> = pairs.collect();
    assert_eq!(pairs.len(), listed.len());
    assert!(pairs.len() > 500, "{}", pairs.len());
    for ends in (0..400).flat_map(|second| (0..second).map(move |first| [first, second])) {
        let [a, b] = ends.map(|end| bodies[end as usize]);
        let meet = a.world == b.world || a.world.max(b.world) == EVERY_WORLD;
        let moves = [a, b].iter().any(|body| body.kind() == Some(BodyKind::Dynamic));
        let gap = Vec3::from(a.position).distance(b.position.into()) - a.radius() - b.radius();
        // Contact begins 5 mm apart, and rounding may decide at just that gap.
        if (gap - 0.005).abs() > 1e-5 {
            assert_eq!(
                pairs.contains(&ends),
                meet && moves && gap < 0.005,
                "{ends:?}, {gap} apart"
            );
        }
    }
}

#[test]
fn every_pair_that_touches_is_listed_once() {
    for scene in (0..3).map(cloud) {
        assert_lists_each_touching_pair_once(&scene, Run::new(&scene).steps(1));
    }
}

#[test]
fn a_body_that_leaves_its_cells_and_comes_back_has_each_pair_once() {
    // The many that stand still keep the grid from being made afresh at each move.
    let mut scene = on_a_floor();
    for place in 0..60 {
        let at = [(place % 10) as f32, 0.25, (2 + place / 10) as f32];
        scene.add(Body::cuboid([0.25; 3]).at(at));
    }
    // Of two awake bodies the first finds the pair, so the rail meets all the entries that the puck has left.
    let rail = scene.add(Body::cuboid([3.0, 0.25, 0.25]).at([0.0, 0.25, 0.0]).with_mass(100.0));
    let puck = scene.add(Body::sphere(0.2).at([-2.0, 0.7, 0.0]).with_friction(0.0));
    let mut run = Run::new(&scene);
    run.steps(1);
    for step in 0..240 {
        let speed = if step / 40 % 2 == 0 { 6.0 } else { -6.0 };
        run.solver.set_velocity(puck, [speed, 0.0, 0.0]).unwrap();
        assert_eq!(run.steps(1).touches(puck, rail).len(), 1, "step {step}");
        assert!(step != 39 || run.position(puck).x > 1.9);
    }
}

#[test]
fn a_full_grid_is_reported_and_loses_no_pair() {
    let mut scene = cloud(0);
    scene.room.as_mut().unwrap().grid = 300;
    let mut run = Run::new(&scene);
    assert!(matches!(
        run.try_steps(1)[..],
        [Fault::Full { list: "grid", room: 300, needed: 301.. }]
    ));
    assert_lists_each_touching_pair_once(&scene, &run);
}

/// Ten crates, each with one pair and four contacts, in lists of which one is too short by one.
fn too_little_room() -> impl Iterator<Item = (Scene, Fault)> {
    let exact = Room { grid: 100, pairs: 10, manifolds: 10, contacts: 40 };
    let cases = [
        (Room { pairs: 9, ..exact }, "pairs", 10),
        (Room { manifolds: 9, ..exact }, "manifolds", 10),
        (Room { contacts: 39, ..exact }, "contacts", 40),
    ];
    cases.into_iter().map(move |(room, list, needed)| {
        let mut scene = on_a_floor();
        for n in 0..10 {
            scene.add(crate_at([2.0 * n as f32, 0.5, 0.0]));
        }
        scene.room = Some(exact);
        Run::new(&scene).steps(10);
        scene.room = Some(room);
        (scene, Fault::Full { list, room: needed - 1, needed })
    })
}

#[test]
fn a_list_that_is_one_too_short_is_reported_with_what_it_needs() {
    for (scene, fault) in too_little_room() {
        assert_eq!(Run::new(&scene).try_steps(1), [fault]);
    }
}

#[test]
fn an_evaluator_learns_that_contacts_are_missing() {
    for (scene, fault) in too_little_room() {
        let mut run = Run::with_sleep(&scene, Policy::Island);
        assert_eq!(run.try_steps(1), [fault]);
        let faults = gpu().block_on(run.sleep.unwrap().0.report()).unwrap().faults;
        assert_eq!(faults, [islesleep::device::Fault::TooManyLinks]);
    }
}

#[test]
fn a_warm_start_that_finds_no_room_is_reported() {
    // Each crate sleeps before the next comes, so only their memories add up.
    let mut scene = on_a_floor();
    for n in 0..4 {
        scene.add_during(crate_at([2.0 * n as f32, 0.5, 0.0]), 1 + 60 * n..u32::MAX);
    }
    scene.room = Some(Room { manifolds: 2, ..scene.usual_room() });
    assert_eq!(Run::with_sleep(&scene, Policy::Island).try_steps(200), [Fault::Forgot]);
}

/// Cuboids and spheres that fall in a heap.
fn heap() -> Scene {
    let (mut scene, mut random) = (on_a_floor(), fastrand::Rng::with_seed(0));
    for n in 0..100 {
        let at = Vec3::new((n % 3) as f32, 0.6 + (n / 9) as f32, (n / 3 % 3) as f32);
        let turn = Quat::from_scaled_axis([(); 3].map(|()| 3.0 * random.f32()).into());
        let cuboid = Body::cuboid([(); 3].map(|()| 0.15 + 0.13 * random.f32()));
        let body = if n % 4 == 0 { Body::sphere(0.3).with_rolling_friction(0.1) } else { cuboid };
        scene.add(body.at(at).with_rotation(turn).with_density(1000.0));
    }
    scene
}

#[test]
fn a_heap_comes_to_rest_with_its_weight_on_the_floor() {
    let scene = heap();
    let mut run = Run::new(&scene);
    run.steps(480);
    assert!(run.top_speed() < 0.01, "{}", run.top_speed());
    let on_floor = run.places().into_iter().flatten().filter(|it| it.ends[1] == 0);
    let mass: f32 = scene.bodies()[1..].iter().map(Body::mass).sum();
    crate::run::assert_near(
        on_floor.map(|it| Vec3::from(it.force)).sum::<Vec3>(),
        Vec3::Y * mass * 9.81,
    );
}

#[test]
fn the_order_in_which_pairs_are_found_changes_no_bit_of_the_motion() {
    let (scene, mut other) = (heap(), heap());
    // With next to no grid, pairs are found by another kernel; with more room, by more threads.
    other.room = Some(Room { grid: 40, pairs: 100_000, ..scene.usual_room() });
    let (mut run, mut reordered) = (Run::new(&scene), Run::new(&other));
    run.steps(120);
    reordered.try_steps(120);
    assert_ne!(run.places(), reordered.places());
    assert_eq!(run.bodies(), reordered.bodies());
}

#[test]
fn contacts_keep_their_places_until_most_are_empty() {
    let mut scene = on_a_floor();
    for n in 0..60 {
        let leaves = [u32::MAX, 20, 30, 30, 30, 30][n % 6];
        scene.add_during(crate_at([2.0 * n as f32 - 60.0, 0.5, 0.0]), 1..leaves);
    }
    let mut run = Run::new(&scene);
    let mut ends =
        |steps| Vec::from_iter(run.steps(steps).places().iter().map(|it| it.map(|it| it.ends)));
    let (first, later, last) = (ends(1), ends(28), ends(2));
    assert_eq!((first.len(), later.len(), later.iter().flatten().count()), (240, 240, 200));
    assert!(first.iter().zip(later).all(|(first, later)| later.is_none() || later == *first));
    assert_eq!((last.len(), last.iter().flatten().count()), (40, 40));
}

#[test]
fn a_body_that_runs_away_is_named_and_harms_no_other() {
    let mut scene = on_a_floor();
    let bystander = scene.add(crate_at([0.0, 0.5, 0.0]));
    let rocket = Body::cuboid([0.5; 3]).at([0.0, 9.0, 0.0]).with_spin([1e18, 0.0, 0.0]);
    let rocket = scene.add(rocket);
    let mut run = Run::new(&scene);
    assert_eq!(run.try_steps(30), [Fault::Runaway(rocket)]);
    crate::run::assert_near(run.position(bystander), [0.0, 0.5, 0.0]);
}

#[test]
fn a_search_that_is_too_long_for_the_driver_is_reported() {
    // A body of every world counts as large, and each ball must go through all of those.
    let mut scene = Scene::new();
    for n in 0..8000 {
        scene.add(Body::sphere(0.5).at([2.0 * n as f32, 0.0, 0.0]).in_world(EVERY_WORLD).fixed());
    }
    for n in 0..100 {
        scene.add(Body::sphere(0.5).at([2.0 * n as f32, 1.0, 0.0]));
    }
    let mut run = Run::new(&scene);
    let (faults, found) = (run.try_steps(1), run.places().len());
    println!("{found} contacts; {faults:?}");
    assert!(faults == [Fault::CutShort] || (faults.is_empty() && found == 100));
}
