//! Seeded random contacts, flags and resets. The host checks each phase against an `Evaluator`.

use std::collections::BTreeSet;
use std::mem::offset_of;

use fastrand::Rng;
use islesleep::device::flags::*;
use islesleep::device::{DeviceFeed, JointLoad, Pairs};
use islesleep::{Limit, Motion, Policy, Preset, Profile, Reason, Settings};

use crate::host::*;

const BODIES: u32 = 96;

/// `ISLESLEEP_SEEDS` asks for a longer run.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ISLESLEEP_SEEDS").map_or(1, |count| count.parse().unwrap())
}

fn vector(rng: &mut Rng, size: f32) -> [f32; 3] {
    [(); 3].map(|()| size * (2.0 * rng.f32() - 1.0))
}

fn one_of<T: Copy, const N: usize>(rng: &mut Rng, values: [T; N]) -> T {
    values[rng.usize(..N)]
}

struct Game {
    host: Host,
    rng: Rng,
    /// The flag that added each body, or zero.
    kinds: Vec<u32>,
}

impl Game {
    fn replace(&mut self, body: u32, kind: u32) {
        let (rng, host) = (&mut self.rng, &mut self.host);
        host.contacts.retain(|it| !it.ends.contains(&body));
        host.joints.retain(|it| !it.ends.contains(&body));
        let (radius, mass) = (0.1 + 1.9 * rng.f32(), one_of(rng, [0.02, 0.7, 1.0, 1.3, 40.0]));
        let world = if rng.u32(..20) == 0 { u32::MAX } else { body * WORLDS as u32 / BODIES };
        let motion = Motion::at(vector(rng, 0.1));
        let applied = one_of(rng, [0.0, 0.0, 0.0, mass]);
        host.bodies[body as usize] = Record {
            motion,
            radius,
            mass,
            profile: rng.u32(..2),
            world,
            inertia: vector(rng, mass * radius * radius).map(f32::abs),
            frame: one_of(rng, [BALL.frame, [0.0, 0.6, 0.0, 0.8]]),
            gravity_scale: one_of(rng, [1.0, 1.0, 1.0, 0.0, -0.5]),
            locked_axes: one_of(rng, [0, 0, 0, 0b111000, 0b011100]),
            force: vector(rng, applied),
            torque: vector(rng, applied),
        };
        host.flags[body as usize] = kind;
        self.kinds[body as usize] = kind & !REMOVE;
    }

    /// Mostly near in index, so that there are several islands.
    fn pair(&mut self, body: u32) -> Option<[u32; 2]> {
        let other = (body + BODIES - 4 + self.rng.u32(..9)) % BODIES;
        Some([body, other])
            .filter(|ends| body != other && ends.iter().all(|&end| self.kinds[end as usize] != 0))
    }

    fn touch(&mut self, body: u32) {
        if let Some(ends) =
            self.pair(body).filter(|_| self.host.contacts.len() < 3 * BODIES as usize)
        {
            let (rng, size) = (&mut self.rng, G * self.host.bodies[body as usize].mass);
            let normal = one_of(rng, [[0.0, 1.0, 0.0], [0.6, 0.0, 0.8], [0.0; 3]]);
            let contact = Contact {
                ends,
                force: vector(rng, size),
                point: vector(rng, 0.05),
                normal,
                friction: one_of(rng, [0.0, 0.5, 0.5, 2.0]),
            };
            let point = one_of(rng, [[0.0; 3], [0.0, 3.0, 0.0], [900.0; 3]]);
            let unused = Contact { force: [0.0; 3], point, ..contact };
            self.host.contacts.push(if rng.u32(..8) == 0 { unused } else { contact });
        }
    }

    /// Where it can, by a body that is moving.
    fn miss_narrowly(&mut self) {
        let is_moving =
            |&body: &u32| self.host.bodies[body as usize].motion.velocity[0].abs() > 0.3;
        let moving: Vec<_> = (0..BODIES).filter(is_moving).collect();
        let body = self.rng.choice(moving).unwrap_or_else(|| self.rng.u32(..BODIES));
        let touching = self.host.contacts.len();
        self.touch(body);
        self.host.near_misses = self.host.contacts.split_off(touching);
    }

    fn join(&mut self, body: u32) {
        if let Some(ends) = self.pair(body) {
            let (rng, size) = (&mut self.rng, G * self.host.bodies[body as usize].mass);
            let freedom = one_of(rng, [0, 0, 4, 12, 1, 6, 15, JointLoad::TOGETHER]);
            let (force, torque, point) =
                (vector(rng, size), vector(rng, size / 4.0), vector(rng, 0.3));
            let load = JointLoad {
                force,
                torque,
                point,
                axes: [vector(rng, 1.0), vector(rng, 1.0)],
                freedom,
                strengths: one_of(
                    rng,
                    [[0.0; 2], [0.0; 2], [1.5 * size, 0.0], [3.0 * size, size / 2.0]],
                ),
            };
            self.host.joints.push(Joint { ends, load });
        }
    }

    fn edit(&mut self) {
        let (body, choice) = (self.rng.u32(..BODIES), self.rng.u32(..100));
        let (rng, host) = (&mut self.rng, &mut self.host);
        let contact = rng.usize(..host.contacts.len());
        match choice {
            0..25 => {
                let empty = host.contacts.iter().position(|it| it.ends[0] == Pairs::EMPTY);
                self.touch(body);
                empty.into_iter().for_each(|place| _ = self.host.contacts.swap_remove(place));
            }
            25..33 => _ = host.contacts.swap_remove(contact),
            33..38 => host.contacts[contact].ends[0] = Pairs::EMPTY,
            38..55 => {
                let factor = one_of(rng, [1.02, 0.9, 2.0, 0.0]);
                host.contacts[contact].force = host.contacts[contact].force.map(|c| c * factor);
            }
            55..70 => {
                let speed = one_of(rng, [0.02, 0.1, 0.5, 30.0]);
                host.motion(body).velocity = vector(rng, speed);
                host.flag(body, one_of(rng, [WAKE, WAKE, MOVED, MOVED, WAKE_ISLAND, 0, 0]));
                self.touch(body);
            }
            70..74 => host.motion(body).angular_velocity = vector(rng, 0.3),
            74..82 => {
                let kind = one_of(
                    rng,
                    [
                        ADD_DYNAMIC,
                        ADD_DYNAMIC,
                        ADD_DYNAMIC,
                        ADD_ASLEEP,
                        ADD_ASLEEP,
                        ADD_STATIC,
                        ADD_KINEMATIC,
                        REMOVE,
                    ],
                );
                self.replace(body, kind);
                self.touch(body);
            }
            82..88 => host.flag(
                body,
                one_of(
                    rng,
                    [
                        DRIVEN,
                        UNDRIVEN,
                        NEVER_SLEEP,
                        MAY_SLEEP,
                        MAY_SLEEP,
                        MOVED,
                        NEVER_FREEZE,
                        MAY_FREEZE,
                    ],
                ),
            ),
            88..90 => host.resets[rng.usize(..WORLDS)] = 1,
            90..92 if host.joints.len() < 24 => self.join(body),
            92 => _ = host.joints.pop(),
            93 => host.joints.iter_mut().take(1).for_each(|it| it.ends[0] = Pairs::EMPTY),
            94 => host.dt = one_of(rng, [0.0, 0.02, 0.05, 0.05, 0.1, 0.7]),
            95 => host.motion(body).velocity[0] = f32::NAN,
            96 => host.contacts[contact].force[1] = one_of(rng, [f32::INFINITY, 1e12]),
            97 if rng.u32(..4) == 0 => host.flag(body, 1 << 20),
            98 if rng.u32(..4) == 0 => {
                let settings = *host.sleep.settings();
                host.sleep
                    .set_settings(settings.with_gravity([0.0, -5.0 - 5.0 * rng.f32(), 0.0]))
                    .unwrap();
            }
            _ => rng.shuffle(&mut host.contacts),
        }
    }

    /// Gives the reasons that occurred.
    fn play(
        settings: Settings,
        feed: impl Fn(&Buffers) -> DeviceFeed,
        seed: u64,
    ) -> BTreeSet<&'static str> {
        let host = Host::with_feed(settings, BODIES, &feed);
        let mut game = Self { host, rng: Rng::with_seed(seed), kinds: vec![0; BODIES as usize] };
        game.host.dt = 0.05;
        for body in 0..BODIES {
            game.host.add(0);
            game.replace(
                body,
                match body % 12 {
                    0 => ADD_STATIC,
                    6 => ADD_KINEMATIC,
                    _ if body < BODIES / 4 => ADD_ASLEEP | MAY_SLEEP,
                    _ => ADD_DYNAMIC | MAY_SLEEP,
                },
            );
        }
        (0..3 * BODIES / 2).for_each(|body| game.touch(body % BODIES));
        (0..BODIES).step_by(7).for_each(|body| game.join(body));
        let mut reasons = BTreeSet::new();
        for step in 0..600 {
            (0..game.rng.u32(..[2, 3, 6][step / 50 % 3])).for_each(|_| game.edit());
            if step % 75 == 74 {
                // Every other move is to buffers of the same size.
                game.host.move_to(BODIES + [0, 1, 70, 1100][step / 150], &feed);
            }
            if step % 3 == 0 {
                game.miss_narrowly();
            }
            let (dt, rng) = (game.host.dt, &mut game.rng);
            game.host.step_with(|_, motion| {
                coast(motion, dt);
                if rng.u32(..4) == 0 {
                    *motion =
                        Motion::at(motion.position.map(|c| if c.abs() < 0.2 { c } else { 0.0 }));
                }
            });
            reasons
                .extend(game.host.report().events.iter().map(|(_, event)| event.reason().name()));
        }
        reasons
    }
}

fn play(settings: Settings, feed: impl Fn(&Buffers) -> DeviceFeed, expected: &[Reason]) {
    let mut missing = expected.to_vec();
    // Some reasons are rare, so it plays up to three more games to see them all.
    for seed in 0..seeds().end + 3 {
        println!("seed {seed}");
        let reasons =
            Game::play(settings, |buffers| feed(buffers).with_event_capacity(MANY_EVENTS), seed);
        missing.retain(|reason| !reasons.contains(reason.name()));
        if missing.is_empty() && seed + 1 >= seeds().end {
            return;
        }
    }
    panic!("no game got to {missing:?}");
}

fn with_profiles(buffers: &Buffers) -> DeviceFeed {
    let patient = Profile::new().with(Limit::Delay, 0.8).with(Limit::LinearSpeed, 0.03);
    buffers
        .usual()
        .with_profiles(buffers.of_body(offset_of!(Record, profile)), &[Profile::new(), patient])
}

const COMMON: [Reason; 5] = [
    Reason::Rested,
    Reason::Edited,
    Reason::LinkAdded,
    Reason::LinkRemoved,
    Reason::SupportChanged,
];

#[test]
fn islands() {
    play(island(), with_profiles, &[&COMMON[..], &[Reason::Island]].concat());
}

#[test]
fn islands_of_bare_positions() {
    play(island().with_moved_static_wakes(false), Buffers::least, &COMMON);
}

#[test]
fn a_frontier_with_torques() {
    let feed = |buffers: &Buffers| {
        with_profiles(buffers)
            .with_friction(0.6)
            .with_points(buffers.of_contact(offset_of!(Contact, point)))
    };
    play(
        frontier(),
        feed,
        &[
            &COMMON[..],
            &[Reason::Impact, Reason::FastNeighbour, Reason::Unbalanced, Reason::Unwatched],
        ]
        .concat(),
    );
}

#[test]
fn a_frontier_with_every_part_of_a_feed() {
    let expected = [Reason::Impact, Reason::Unbalanced, Reason::Pushed, Reason::Unsupported];
    play(frontier(), Buffers::full, &expected);
}

#[test]
fn a_flat_frontier_with_no_margin() {
    let settings =
        Settings::new(Preset::Roblox).with_length_unit(0.28).with_policy(Policy::Frontier);
    play(
        settings,
        |buffers| buffers.usual().with_two_components().with_wxyz(),
        &[Reason::Rested, Reason::Impact],
    );
}
