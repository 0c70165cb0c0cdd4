//! A host with real physics, which reports its contacts at any point of the step and edits its
//! world at random. Whatever it does, nothing may stay asleep in mid-air.
//!
//! `ISLESLEEP_SEEDS` sets the number of worlds.

mod spheres;

use std::collections::BTreeMap;

use fastrand::Rng;
use glam::Vec3;
use islesleep::{
    Backend, Body, BodyHandle, Error, Evaluator, Limit, Link, LinkHandle, Policy, Preset, Settings,
    State, Wake,
};
use spheres::{Pair, RADIUS, Sphere, Spheres};

struct Game {
    sleep: Evaluator,
    spheres: Spheres,
    links: BTreeMap<Pair, LinkHandle>,
    random: Rng,
    dt: f32,
    /// For how long each sleeper has had nothing to stand on.
    airborne: BTreeMap<BodyHandle, f32>,
    /// How often a still body lost the last thing that it stood on.
    drops: u32,
}

impl Game {
    fn new(seed: u64) -> Result<Self, Error> {
        let mut random = Rng::with_seed(seed);
        let preset =
            [Preset::Default, Preset::Default, Preset::Rapier, Preset::Unity][random.usize(..4)];
        // The weakest gravity is one that the preset's limits can tell from rest.
        let weak = if preset == Preset::Default { 0.3 } else { 1.6 };
        let settings = Settings::new(preset)
            .with_policy(Policy::ALL[random.usize(..2)])
            .with_gravity([0.0, -[9.81, weak][random.usize(..2)], 0.0]);
        let mut sleep = Evaluator::new(settings, Backend::cpu())?;
        let spheres = Spheres::new(sleep.add_body(&Body::fixed())?);
        let dt = [1.0 / 30.0, 1.0 / 60.0, 1.0 / 240.0][random.usize(..3)];
        let (links, airborne) = Default::default();
        let mut game = Self { sleep, spheres, links, random, dt, airborne, drops: 0 };
        for column in 0..4 {
            // Each column stands on a static sphere, a sled that never sleeps, or an ordinary one.
            let kind = game.random.u32(..3);
            for level in 0..game.random.u32(2..5) {
                let position = Vec3::new(3.0 * column as f32, RADIUS * (1 + 2 * level) as f32, 0.0);
                let mass = if (level, kind) == (0, 0) { 0.0 } else { 1.0 + game.random.f32() };
                let drive = ((level, kind) == (0, 1)).then_some(Vec3::ZERO);
                game.add(Sphere { position, velocity: Vec3::ZERO, mass, drive })?;
            }
        }
        Ok(game)
    }

    fn add(&mut self, sphere: Sphere) -> Result<(), Error> {
        let body =
            if sphere.mass == 0.0 { Body::fixed() } else { Body::dynamic().with_mass(sphere.mass) };
        let body = body.with_motion(sphere.motion()).with_can_sleep(sphere.drive.is_none());
        self.spheres.all.insert(self.sleep.add_body(&body)?, sphere);
        Ok(())
    }

    fn edit(&mut self) -> Result<(), Error> {
        let wake = if self.random.bool() { Wake::Weak } else { Wake::Strong };
        let Some((&body, &old)) = self.random.choice(&self.spheres.all) else { return Ok(()) };
        let aside = Vec3::Z * (2.0 + 20.0 * self.random.f32());
        let new = match self.random.u32(..5) {
            // The solver moves a sled, so only its contacts tell that it has left.
            _ if old.drive.is_some() => Sphere {
                drive: Some(aside.normalize() * [0.1, 4.0, 200.0][self.random.usize(..3)]),
                ..old
            },
            0 => {
                self.spheres.all.remove(&body);
                self.links.retain(|pair, _| !pair.contains(&body));
                return self.sleep.remove_body(body, wake);
            }
            1 => {
                return self.add(Sphere {
                    position: old.position + Vec3::Y * 1.05,
                    mass: 1.0,
                    ..old
                });
            }
            2 if old.mass > 0.0 => {
                self.sleep.set_velocity(body, aside / 4.0, [0.0; 3], wake)?;
                Sphere { velocity: aside / 4.0, ..old }
            }
            _ => {
                self.sleep.set_pose(body, old.position + aside, [0.0, 0.0, 0.0, 1.0], wake)?;
                Sphere { position: old.position + aside, ..old }
            }
        };
        self.spheres.all.insert(body, new);
        Ok(())
    }

    /// At one point of the step: perhaps an edit, and each change of the contacts by chance.
    fn interlude(&mut self) -> Result<(), Error> {
        if self.random.f32() < self.dt / 3.0 && self.sleep.totals().steps as f32 * self.dt > 1.0 {
            self.edit()?;
        }
        let touching = self.spheres.touching();
        for (pair, link) in self.links.clone() {
            if !touching.contains(&pair) && self.random.bool() {
                self.links.remove(&pair);
                self.sleep.remove_link(
                    link,
                    if self.random.bool() { Wake::Weak } else { Wake::Strong },
                )?;
                let is_still = |body| {
                    self.spheres.all.get(body).is_some_and(|it| {
                        it.mass > 0.0 && it.drive.is_none() && it.velocity.length() < 0.01
                    })
                };
                self.drops += pair
                    .iter()
                    .filter(|&body| is_still(body) && self.is_in_mid_air(*body, &touching))
                    .count() as u32;
            }
        }
        for pair in touching {
            if !self.links.contains_key(&pair) && self.random.bool() {
                let link = Link::contact(pair[0], pair[1]).with_load(self.spheres.load(pair));
                self.links.insert(pair, self.sleep.add_link(&link, true)?);
            }
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), Error> {
        self.interlude()?;
        self.sleep.begin_step()?;
        self.interlude()?;
        let active = self.sleep.active().to_vec();
        self.spheres.solve(&active, self.sleep.settings().gravity().into(), self.dt);
        for body in active {
            self.sleep.report(body, &self.spheres.all[&body].motion())?;
        }
        for (&pair, &link) in &self.links {
            if pair.iter().any(|&body| self.sleep.state(body) == Ok(State::Awake)) {
                self.sleep.report_load(link, &self.spheres.load(pair))?;
            }
        }
        self.interlude()?;
        self.sleep.end_step(self.dt).map(drop)
    }

    /// A sphere stands on one contact from below, or is wedged between two. Where `frontier` may
    /// leave all of its weight unbalanced, any contact will do.
    fn is_in_mid_air(&self, body: BodyHandle, touching: &[Pair]) -> bool {
        let settings = self.sleep.settings();
        let is_light = settings.policy() == Policy::Frontier
            && -settings.gravity()[1] < settings.limit(Limit::WakeLinearAcceleration);
        let lift =
            |pair: &Pair| self.spheres.gap(*pair).1.y * if pair[0] == body { 1.0 } else { -1.0 };
        let lifts: Vec<f32> =
            touching.iter().filter(|pair| pair.contains(&body)).map(lift).collect();
        match lifts[..] {
            [] => true,
            [lift] => lift <= 0.0 && !is_light,
            _ => false,
        }
    }

    /// A sleeper that has been in mid-air for longer than late reports and checking explain.
    fn floater(&mut self) -> Option<BodyHandle> {
        let touching = self.spheres.touching();
        let floats = |(&body, sphere): (&BodyHandle, &Sphere)| {
            let is_skipped = matches!(self.sleep.state(body), Ok(State::Checking | State::Asleep));
            let time = self.airborne.get(&body).unwrap_or(&0.0) + self.dt;
            (sphere.mass > 0.0 && is_skipped && self.is_in_mid_air(body, &touching))
                .then_some((body, time))
        };
        self.airborne = self.spheres.all.iter().filter_map(floats).collect();
        self.airborne.iter().find(|(_, time)| **time > 0.6).map(|(&body, _)| body)
    }
}

#[test]
fn nothing_stays_asleep_in_mid_air() -> Result<(), Error> {
    let seeds = std::env::var("ISLESLEEP_SEEDS").map_or(200, |text| text.parse().unwrap());
    let (mut drops, mut sleeps) = (0, 0);
    for seed in 0..seeds {
        let mut game = Game::new(seed)?;
        for step in 0..(8.0 / game.dt) as u32 {
            game.step()?;
            if let Some(body) = game.floater() {
                panic!(
                    "seed {seed}, step {step}: {}\n{:?}",
                    game.sleep.explain(body)?,
                    game.sleep.settings()
                );
            }
        }
        game.sleep.validate()?;
        (drops, sleeps) = (drops + u64::from(game.drops), sleeps + game.sleep.totals().sleeps);
    }
    // A host in which little sleeps, or nothing loses its footing, would show nothing.
    assert!(drops > seeds / 2 && sleeps > 5 * seeds, "{drops} drops and {sleeps} sleeps");
    Ok(())
}
