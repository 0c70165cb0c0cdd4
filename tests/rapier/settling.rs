//! The `island` policy against Rapier's own sleep.

use islesleep::{Policy, Preset, Settings, State};
use rapier3d::prelude::RigidBodyHandle;

use crate::rig::{evaluator, settings};
use crate::scenes::{self, SCENES, Simulation, Sleep};

fn ours(settings: Settings) -> Sleep {
    Sleep::islesleep(evaluator(settings))
}

/// Runs a scene, and returns it with the step from which each body stayed asleep.
fn run(scene: &str, sleep: Sleep) -> (Simulation, Vec<Option<u64>>) {
    let scene = scenes::find(scene).unwrap();
    let mut simulation = Simulation::new(scene, None, sleep);
    let mut since = vec![None; scene.bodies];
    for step in 1..=scene.steps {
        simulation.step().unwrap();
        for (since, &body) in since.iter_mut().zip(simulation.dynamic_bodies()) {
            let asleep = simulation.state(body) == State::Asleep;
            *since = asleep.then(|| since.unwrap_or(step));
        }
    }
    (simulation, since)
}

#[test]
fn stacks_and_rain_settle_about_as_soon_as_in_rapier() {
    for scene in ["stacks", "rain"] {
        let [(simulation, ours), (_, host)] =
            [ours(settings(Policy::Island)), Sleep::Host].map(|sleep| run(scene, sleep));
        let [ours, host] =
            [ours, host].map(|since| since.into_iter().map(Option::unwrap).max().unwrap());
        assert!(2 * ours <= 3 * host, "{scene}: step {ours}, against {host}");
        assert_eq!(simulation.world().islands.num_active_bodies(), 0);
    }
}

#[test]
fn the_rapier_preset_sleeps_each_box_when_rapier_does() {
    let (_, ours) = run("stacks", ours(Settings::new(Preset::Rapier)));
    let (_, host) = run("stacks", Sleep::Host);
    for (ours, host) in ours.into_iter().zip(host) {
        assert!(ours.unwrap().abs_diff(host.unwrap()) <= 5, "{ours:?}, against {host:?}");
    }
}

#[test]
fn slow_hinges_turn_on_where_rapier_stops_them() {
    let angles = |sleep| {
        let (simulation, _) = run("slow-hinge", sleep);
        let angle =
            |&body: &RigidBodyHandle| simulation.world().bodies[body].rotation().to_scaled_axis().y;
        simulation.dynamic_bodies().iter().map(angle).collect::<Vec<f32>>()
    };
    let (ours, host) = (angles(ours(settings(Policy::Island))), angles(Sleep::Host));
    for (i, right) in [0.1, 0.5, 1.0].into_iter().enumerate() {
        assert!((ours[i] - right).abs() < 0.01 * right, "{ours:?}");
        assert!(host[i] < 0.06 * right, "{host:?}");
    }
}

#[test]
fn slow_sliders_arrive_and_then_sleep() {
    let (simulation, since) = run("slow-slider", ours(settings(Policy::Island)));
    let (host, _) = run("slow-slider", Sleep::Host);
    for (i, target) in [0.2, 0.1].into_iter().enumerate() {
        assert!((simulation.positions()[i][0] - target).abs() < 0.01 * target);
        assert!(host.positions()[i][0] < 0.25 * target);
        assert!(since[i].is_some());
    }
}

#[test]
fn every_scene_has_the_bodies_that_it_lists() {
    for scene in SCENES {
        let count = |bodies| Simulation::new(scene, bodies, Sleep::Off).dynamic_bodies().len();
        assert_eq!(count(None), scene.bodies, "{}", scene.name);
        if scene.scales {
            // A building grows by whole courses or bays, and has a smallest size.
            let (slack, least) = match scene.name {
                "tower" => (40, 160),
                "warehouse" => (30, 91),
                "frame" => (50, 25),
                "truck" => (30, 9),
                "pusher" => (60, 9),
                "collapse" => (80, 30),
                _ => (10, 2),
            };
            assert!(count(Some(200)).abs_diff(200) <= slack, "{}", scene.name);
            assert!(count(Some(0)) <= least, "{}", scene.name);
        }
    }
}
