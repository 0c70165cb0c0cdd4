//! The rest rule against its formulas in `f64`, with none of the kernels' arithmetic.

use glam::{DQuat, DVec3};
use islesleep::{Backend, Body, Evaluator, Limit, Link, Motion, Settings, State};
use proptest::prelude::*;

use crate::kernels::{direction, seeded};

const SMOOTHING: f64 = 0.1;
/// The kernels stay this close to each limit.
const TOLERANCE: f64 = 0.005;

struct Textbook {
    settings: Settings,
    radius: f64,
    /// The factor on every limit.
    slack: f64,
    anchor: Motion,
    filtered: [DVec3; 2],
    rested: f64,
}

fn wide(vector: [f32; 3]) -> DVec3 {
    vector.map(f64::from).into()
}

impl Textbook {
    /// Returns whether the body is ready.
    fn step(&mut self, motion: &Motion, dt: f64) -> bool {
        let limit = |limit| f64::from(self.settings.limit(limit));
        let velocities = [motion.velocity, motion.angular_velocity].map(wide);
        for (filtered, velocity) in self.filtered.iter_mut().zip(velocities) {
            *filtered += (velocity - *filtered) * dt / (SMOOTHING + dt);
        }
        let [now, anchor] =
            [motion.rotation, self.anchor.rotation].map(|q| DQuat::from_array(q.map(f64::from)));
        let turn = now * anchor.conjugate();
        let angle = 2.0 * turn.xyz().length().atan2(turn.w.abs());
        let window = limit(Limit::Delay).max(dt);
        let measures = [
            (Limit::LinearSpeed, velocities[0].length()),
            (Limit::RotationalSpeed, velocities[1].length() * self.radius),
            (
                Limit::LinearDrift,
                wide(motion.position).distance(wide(self.anchor.position)) / window,
            ),
            (Limit::RotationalDrift, angle * self.radius / window),
            (Limit::LinearAcceleration, velocities[0].distance(self.filtered[0]) / SMOOTHING),
            (
                Limit::RotationalAcceleration,
                velocities[1].distance(self.filtered[1]) / SMOOTHING * self.radius,
            ),
        ];
        self.rested += dt;
        if measures.iter().any(|&(test, measured)| measured >= limit(test) * self.slack) {
            (self.rested, self.anchor) = (0.0, *motion);
        }
        self.rested >= limit(Limit::Delay) - 1e-6
    }
}

/// The motion at time `t` of a body that tries only one test, at `rate` along `axis`.
fn moving(test: Limit, start: &Motion, axis: DVec3, rate: f64, t: f64) -> Motion {
    let mut motion = *start;
    let along = |amount: f64| (axis * amount).as_vec3().to_array();
    match test {
        Limit::LinearSpeed => motion.velocity = along(rate),
        Limit::RotationalSpeed => motion.angular_velocity = along(rate),
        Limit::LinearDrift => {
            motion.position = (wide(start.position) + axis * rate * t).as_vec3().into()
        }
        Limit::RotationalDrift => {
            let turned = DQuat::from_axis_angle(axis, rate * t)
                * DQuat::from_array(start.rotation.map(f64::from));
            motion.rotation = turned.as_quat().into();
        }
        Limit::LinearAcceleration => motion.velocity = along(rate * t),
        _ => motion.angular_velocity = along(rate * t),
    }
    motion
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn bodies_sleep_when_the_formulas_say_from_millimetres_to_kilometres(
        seed: u64,
        (test, rotational) in prop::sample::select(vec![
            (Limit::LinearSpeed, false),
            (Limit::RotationalSpeed, true),
            (Limit::LinearDrift, false),
            (Limit::RotationalDrift, true),
            (Limit::LinearAcceleration, false),
            (Limit::RotationalAcceleration, true),
        ]),
        share in prop_oneof![0.97..1.03, 0.1..2.0],
        size in -3.0..3.0f64,
        distance in -1.0..4.0f64,
        steps_in_delay in prop::sample::select(vec![5, 15, 30, 120, 500]),
    ) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (settings, radius, dt) = (Settings::default(), 10f64.powf(size) as f32, 0.5 / steps_in_delay as f32);
        let rate = f64::from(settings.limit(test)) * share / if rotational { radius.into() } else { 1.0 };
        let axis = direction(&mut rng).as_dvec3().normalize();
        let mut pose = Motion::at(direction(&mut rng) * 10f32.powf(distance as f32));
        pose.rotation = glam::Quat::from_scaled_axis(direction(&mut rng) * 2.0).into();
        let start = moving(test, &pose, axis, rate, 0.0);

        let mut sleep = Evaluator::new(settings, Backend::cpu()).unwrap();
        let ground = sleep.add_body(&Body::fixed()).unwrap();
        let body = sleep.add_body(&Body::dynamic().with_radius(radius).with_motion(start)).unwrap();
        sleep.add_link(&Link::contact(body, ground), true).unwrap();
        let filtered = [start.velocity, start.angular_velocity].map(wide);
        let mut books = [1.0 - TOLERANCE, 1.0 + TOLERANCE]
            .map(|slack| Textbook { settings, radius: radius.into(), slack, anchor: start, filtered, rested: 0.0 });

        for step in 1..=steps_in_delay {
            let motion = moving(test, &pose, axis, rate, f64::from(dt) * f64::from(step));
            sleep.begin_step().unwrap();
            sleep.report(body, &motion).unwrap();
            sleep.end_step(dt).unwrap();
            let [must, may] = books.each_mut().map(|book| book.step(&motion, dt.into()));
            let asleep = sleep.state(body).unwrap() == State::Asleep;
            prop_assert!(must <= asleep && asleep <= may, "step {step}: must {must}, may {may}, asleep {asleep}");
        }
    }
}
