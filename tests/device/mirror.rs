//! Under `island`, the same random lists and edits go to an `Evaluator` on the `reference` back end,
//! which shares no island code with the device or its twin.

use fastrand::Rng;
use islesleep::device::flags::*;
use islesleep::{Backend, Body, BodyHandle, Evaluator, Link, Motion, Preset, Settings, State};

use crate::host::*;
use crate::random::seeds;

const BODIES: u32 = 64;

struct Mirror {
    host: Host,
    sleep: Evaluator,
    handles: Vec<BodyHandle>,
}

impl Mirror {
    fn description(&self, body: u32) -> Body {
        let Record { motion, radius, .. } = self.host.bodies[body as usize];
        if body.is_multiple_of(8) {
            Body::fixed()
        } else {
            Body::dynamic().with_motion(motion).with_radius(radius)
        }
    }

    fn flag_of(body: u32) -> u32 {
        if body.is_multiple_of(8) { ADD_STATIC } else { ADD_DYNAMIC }
    }

    fn add_again(&mut self, body: u32) {
        self.sleep.remove_body(self.handles[body as usize], true).unwrap();
        self.handles[body as usize] = self.sleep.add_body(&self.description(body)).unwrap();
    }

    fn edit(&mut self, rng: &mut Rng) {
        let body = rng.u32(..BODIES);
        let other = body / 16 * 16 + rng.u32(..16);
        let is_awake =
            |body: u32| self.sleep.state(self.handles[body as usize]).unwrap() == State::Awake;
        // Only a simulated body comes to touch another, or leaves it.
        let (moves, is_dynamic) = (is_awake(body), !body.is_multiple_of(8));
        match rng.u32(..20) {
            0..6 if moves && body != other => self.host.lay(body, other, 1.0),
            6..13 if moves => {
                let place = self.host.contacts.iter().position(|it| it.ends.contains(&body));
                place.into_iter().for_each(|place| _ = self.host.contacts.remove(place));
            }
            13..16 if is_dynamic => {
                let velocity = [[0.0, 0.002, 0.04, 1.0][rng.usize(..4)], 0.0, 0.0];
                self.host.motion(body).velocity = velocity;
                self.host.flag(body, WAKE);
                self.sleep
                    .set_velocity(self.handles[body as usize], velocity, [0.0; 3], true)
                    .unwrap();
                self.sleep.wake(self.handles[body as usize], true).unwrap();
            }
            16 => {
                self.host.contacts.retain(|it| !it.ends.contains(&body));
                self.host.flag(body, Self::flag_of(body));
                self.add_again(body);
            }
            17 if rng.u32(..4) == 0 => {
                self.host.resets[body as usize / 16] = 1;
                (body / 16 * 16..).take(16).for_each(|body| self.add_again(body));
            }
            _ => rng.shuffle(&mut self.host.contacts),
        }
    }

    fn step(&mut self, rng: &mut Rng) {
        let dt = self.host.dt;
        let [first, second] = self.host.step_with(|_, motion| {
            coast(motion, dt);
            *motion = if rng.u32(..8) == 0 { Motion::at(motion.position) } else { *motion };
        });
        let links = |list: Vec<Contact>| {
            list.iter()
                .map(|it| {
                    Link::contact(
                        self.handles[it.ends[0] as usize],
                        self.handles[it.ends[1] as usize],
                    )
                })
                .collect::<Vec<_>>()
        };
        self.sleep.set_contacts(&links(first)).unwrap();
        self.sleep.begin_step().unwrap();
        self.sleep.set_contacts(&links(second)).unwrap();
        self.compare("before the solver");
        for (record, &body) in self.host.bodies.iter().zip(&self.handles) {
            if self.sleep.state(body).unwrap() == State::Awake {
                self.sleep.report(body, &record.motion).unwrap();
            }
        }
        self.sleep.end_step(dt).unwrap();
        self.host.states = read(gpu(), self.host.sleep.active().states());
        self.compare("after it");
    }

    fn compare(&mut self, when: &str) {
        for body in (0..BODIES).filter(|body| !body.is_multiple_of(8)) {
            let expected = self.sleep.explain(self.handles[body as usize]).unwrap();
            let is_same =
                (self.host.states[body as usize] == 2) == (expected.state == State::Awake);
            assert!(
                is_same,
                "step {}, {when}:\n{expected}\n{}",
                self.sleep.totals().steps,
                self.host.inspect().explain(body).unwrap()
            );
        }
    }
}

fn mirror(settings: Settings) {
    for seed in seeds() {
        println!("seed {seed}");
        let (mut host, mut rng) = (Host::new(settings), Rng::with_seed(seed));
        host.dt = [1.0 / 60.0, 0.005, 0.1][seed as usize % 3];
        let mut mirror = Mirror {
            host,
            sleep: Evaluator::new(settings, Backend::reference()).unwrap(),
            handles: Vec::new(),
        };
        for body in 0..BODIES {
            mirror.host.add(Mirror::flag_of(body));
            mirror.host.bodies[body as usize].world = body / 16;
            mirror.handles.push(mirror.sleep.add_body(&mirror.description(body)).unwrap());
            if !body.is_multiple_of(8) {
                mirror.host.lay(body, body - 1 - rng.u32(..body % 8), 1.0);
            }
        }
        for _ in 0..1000 {
            (0..rng.u32(..3)).for_each(|_| mirror.edit(&mut rng));
            mirror.step(&mut rng);
        }
        let totals = mirror.sleep.totals();
        assert!(totals.sleeps > 50 && totals.wakes > 50, "{totals:?}");
    }
}

#[test]
fn under_the_default_preset() {
    mirror(island());
}

#[test]
fn under_the_rapier_preset() {
    mirror(Settings::new(Preset::Rapier));
}
