//! A whole host with no physics library in it: balls that drop onto a floor and come to rest.
//!
//! `cargo run --example host_loop`

use islesleep::{Backend, Body, BodyHandle, Error, Evaluator, Link, LinkHandle, Motion, Settings};

const DT: f32 = 1.0 / 60.0;
const RADIUS: f32 = 0.5;

struct Ball {
    motion: Motion,
    /// Its contact with the floor, while it has one.
    contact: Option<LinkHandle>,
}

struct Host {
    sleep: Evaluator,
    floor: BodyHandle,
    /// By `BodyHandle::index`.
    balls: Vec<Ball>,
    active: Vec<BodyHandle>,
}

impl Host {
    fn new(balls: u8) -> Result<Self, Error> {
        let mut sleep = Evaluator::new(Settings::default(), Backend::cpu())?;
        let balls = (0..balls).map(|i| {
            let motion = Motion::at([f32::from(i) * 2.0, 1.0 + f32::from(i), 0.0]);
            sleep.add_body(&Body::dynamic().with_radius(RADIUS).with_motion(motion))?;
            Ok(Ball { motion, contact: None })
        });
        let balls = balls.collect::<Result<_, Error>>()?;
        let floor = sleep.add_body(&Body::fixed())?;
        Ok(Self { sleep, floor, balls, active: Vec::new() })
    }

    fn step(&mut self) -> Result<(), Error> {
        // Collision detection, for what moved in the last step. Sleepers keep their contacts.
        for &handle in &self.active {
            let ball = &mut self.balls[handle.index()];
            match (ball.motion.position[1] <= RADIUS, ball.contact) {
                (true, None) => {
                    ball.contact =
                        Some(self.sleep.add_link(&Link::contact(handle, self.floor), true)?)
                }
                (false, Some(contact)) => {
                    self.sleep.remove_link(contact, true)?;
                    ball.contact = None;
                }
                _ => {}
            }
        }

        self.sleep.begin_step()?;
        self.active.clear();
        self.active.extend(self.sleep.active());
        for &handle in &self.active {
            let motion = &mut self.balls[handle.index()].motion;
            integrate(motion);
            self.sleep.report(handle, motion)?;
        }
        self.sleep.end_step(DT)?;

        let step = self.sleep.totals().steps;
        for event in self.sleep.events().iter().filter(|event| event.woke() || event.slept()) {
            println!("step {step:3}: ball {} is {} ({})", event.body(), event.to(), event.reason());
        }
        Ok(())
    }

    fn run_until_settled(&mut self) -> Result<(), Error> {
        while !self.sleep.is_settled() {
            self.step()?;
        }
        Ok(())
    }
}

/// The solver: gravity, and a bounce that loses most of the speed.
fn integrate(motion: &mut Motion) {
    let (height, speed) = (&mut motion.position[1], &mut motion.velocity[1]);
    *speed -= 9.81 * DT;
    *height += *speed * DT;
    if *height <= RADIUS {
        *height = RADIUS;
        *speed = if *speed < -1.0 { -0.4 * *speed } else { 0.0 };
    }
}

fn main() -> Result<(), Error> {
    let mut host = Host::new(4)?;
    host.run_until_settled()?;

    println!("All asleep. Kicking the first ball.");
    let first = host.sleep.bodies().next().expect("there are four balls");
    let kick = [0.0, 4.0, 0.0];
    host.balls[first.index()].motion.velocity = kick;
    host.sleep.set_velocity(first, kick, [0.0; 3], true)?;
    host.step()?;
    println!("{}", host.sleep.explain(first)?);
    host.run_until_settled()
}
