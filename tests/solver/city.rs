//! The scene `city`.

use glam::Vec3;
use islesleep::device::DeviceEvaluator;
use islesleep::solver::{Body, Scene, Solver};
use islesleep::{BodyKind, Error, GpuError, Policy, Settings, wgpu};

use crate::run::{Run, gpu};

#[test]
fn a_city_has_just_the_bodies_asked_for_and_follows_its_seed() {
    for bodies in (100..400).chain([2601, 5000, 20_000]) {
        assert_eq!(Scene::city(bodies, bodies.into()).unwrap().bodies().len(), bodies as usize);
    }
    assert_eq!(Scene::city(1000, 1), Scene::city(1000, 1));
    assert_ne!(Scene::city(1000, 1), Scene::city(1000, 2));
    assert!(Scene::city(99, 0).is_err());
}

#[test]
fn a_hundred_times_the_bodies_have_ten_times_the_machines() {
    let machines = [10_000, 1_000_000].map(|bodies| {
        let city = Scene::city(bodies, 0).unwrap();
        city.bodies().iter().filter(|body| body.kind() == Some(BodyKind::Kinematic)).count()
    });
    assert_eq!(machines, [4, 40]);
}

fn with_bindings_of(bytes: u64) -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        max_buffer_size: bytes,
        ..Default::default()
    }
}

#[test]
fn a_million_bodies_fit_the_bindings_of_a_desktop_card() {
    let (city, desktop) = (Scene::city(1_000_000, 0).unwrap(), with_bindings_of((1 << 31) - 4));
    for policy in [None, Some(Policy::Island), Some(Policy::Frontier)] {
        Solver::check_fit(&city, policy, &desktop).unwrap();
        let refusal = Solver::check_fit(&city, policy, &Default::default()).unwrap_err();
        println!("{policy:?}: {refusal}");
    }
}

#[test]
fn a_city_is_said_to_fit_just_when_it_can_be_allocated() {
    let need = |error: Error| match error {
        Error::Gpu(GpuError::LimitTooLow { need, .. }) => need,
        other => panic!("{other}"),
    };
    // The second is too large only for its evaluator, and the third for its solver.
    let frontier = Some(Policy::Frontier);
    for (bodies, policy, fits) in
        [(88_000, frontier, true), (90_000, frontier, false), (120_000, None, false)]
    {
        let city = Scene::city(bodies, 0).unwrap();
        let built = Solver::new(gpu(), &city).and_then(|solver| {
            let settings = Settings::default().with_policy(Policy::Frontier);
            let sleep = DeviceEvaluator::new(gpu(), settings, &solver.feed())?;
            println!("{:?}", sleep.footprint());
            Ok(())
        });
        assert_eq!(built.is_ok(), fits, "{bodies}");
        let said = Solver::check_fit(&city, policy, &gpu().device().limits());
        assert_eq!(said.map_err(need), built.map_err(need));
    }
}

/// How many bodies that were built above the plinths are a quarter of a metre lower now.
fn fallen(run: &Run, city: &Scene) -> usize {
    let has_fallen = |(now, then): &(&Body, &Body)| {
        now.kind().is_some() && !now.is_sphere() && now.position[1] < then.position[1] - 0.25
    };
    run.bodies().iter().zip(city.bodies()).filter(has_fallen).count()
}

#[test]
fn a_city_stands_until_it_is_struck_and_then_falls_with_sleep_as_without() {
    let city = Scene::city(200, 0).unwrap();
    // The run with sleep off shows that the city's own room is enough.
    let mut with_usual_room = city.clone();
    with_usual_room.room = None;
    let counts =
        [Run::new(&city), Run::with_sleep(&with_usual_room, Policy::Frontier)].map(|mut run| {
            assert_eq!(fallen(run.steps(60), &city), 0);
            assert!((0..city.joints().len() as u32).all(|joint| run.load(joint).is_some()));
            let count = fallen(run.steps(300), &city);
            // Nothing here falls from higher than 14 m, which gives 17 m/s.
            assert!(run.top_speed() < 17.0);
            assert!(run.bodies()[1..].iter().all(|body| Vec3::from(body.position).y >= 0.0));
            count
        });
    println!("{counts:?} have fallen");
    // A collapse is chaotic, so only its size can agree.
    assert!(counts[0] >= 10 && counts[0].abs_diff(counts[1]) <= counts[0] / 4, "{counts:?}");
}
