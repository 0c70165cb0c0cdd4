//! Random structures. Each lies along x, stands by itself, and offers places at which to load it.

use std::f32::consts::PI;

use fastrand::Rng;
use rapier3d::prelude::*;

use crate::site::{Site, at, cuboid};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Row,
    Wall,
    Stack,
    Train,
    Ledge,
    Arch,
    Lever,
    Door,
    Lid,
}

pub const FORMS: [Form; 9] = {
    use Form::*;
    [Row, Wall, Stack, Train, Ledge, Arch, Lever, Door, Lid]
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Push,
    Pull,
    Lift,
    Weigh,
}

/// A point on a body's surface, and a load there that can move the structure.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    pub body: RigidBodyHandle,
    pub point: Vector,
    pub way: Way,
    pub direction: Vector,
}

#[derive(Default)]
pub struct Structure {
    pub bodies: Vec<RigidBodyHandle>,
    pub grips: Vec<Grip>,
    /// A point on top of one of the bodies, away from the grips.
    pub perch: Vector,
}

pub fn between(rng: &mut Rng, least: f32, most: f32) -> f32 {
    least * (most / least).powf(rng.f32())
}

/// Three bonded layers of blocks, from x = -3 to 9. Gives the height of their top.
pub fn heap(site: &mut Site, mass: f32) -> f32 {
    let friction = std::mem::replace(&mut site.friction, 1.0);
    for layer in 0..3 {
        let (long, wide) = (14 - layer, 4 - layer);
        for (i, k) in (0..long).flat_map(|i| (0..wide).map(move |k| (i, k))) {
            let offset = |index: i32, count: i32| 1.02 * (index as f32 - (count - 1) as f32 / 2.0);
            let foot = Vector::new(3.0 + offset(i, long), 0.5 * layer as f32, offset(k, wide));
            site.block(foot, Vector::new(1.0, 0.5, 1.0), mass);
        }
    }
    site.friction = friction;
    1.5
}

pub struct Builder<'a> {
    pub site: &'a mut Site,
    pub rng: &'a mut Rng,
    /// The height of what the structure stands on.
    pub floor: f32,
    /// Its parts weigh from half of this to twice as much.
    pub mass: f32,
    pub built: Structure,
}

impl Builder<'_> {
    pub fn build(mut self, form: Form) -> Structure {
        match form {
            Form::Row => self.row(),
            Form::Wall => self.wall(),
            Form::Stack => self.stack(),
            Form::Train => self.train(),
            Form::Ledge => self.ledge(),
            Form::Arch => self.arch(),
            Form::Lever => self.lever(),
            Form::Door => self.door(),
            Form::Lid => self.lid(),
        }
        self.built
    }

    fn point(&self, x: f32, y: f32) -> Vector {
        at(x, self.floor + y)
    }

    fn part(&mut self, foot: Vector, size: [f32; 3], masses: f32) -> RigidBodyHandle {
        let mass = masses * self.mass * between(self.rng, 0.5, 2.0);
        let body = self.site.block(foot + at(0.0, self.floor), size.into(), mass);
        self.built.bodies.push(body);
        body
    }

    /// Cubes of half a metre, one on the other. The perch is on the last.
    fn crates(&mut self, foot: Vector, count: usize, masses: f32) -> Vec<RigidBodyHandle> {
        self.built.perch = foot + self.point(0.0, 0.5 * count as f32);
        (0..count).map(|i| self.part(foot + at(0.0, 0.5 * i as f32), [0.5; 3], masses)).collect()
    }

    /// Pushes go along x, and pulls against it.
    fn grip(&mut self, body: RigidBodyHandle, [x, y]: [f32; 2], ways: &[Way]) {
        for &way in ways {
            let direction = match way {
                Way::Push => Vector::X,
                Way::Pull => Vector::NEG_X,
                Way::Lift => Vector::Y,
                Way::Weigh => Vector::NEG_Y,
            };
            self.built.grips.push(Grip { body, point: self.point(x, y), way, direction });
        }
    }

    fn row(&mut self) {
        for i in 0..self.rng.usize(2..=16) {
            self.crates(at(0.5 * i as f32, 0.0), 1, 1.0);
        }
        self.grip(self.built.bodies[0], [-0.25, 0.15], &[Way::Push]);
    }

    /// Bonded courses, three bricks thick, behind a board.
    fn wall(&mut self) {
        let board = self.part(at(-0.5, 0.0), [0.5, 0.5, 1.5], 2.0);
        let long = self.rng.usize(4..=10);
        for course in 0..self.rng.usize(1..=3) {
            let shift = 0.25 * course as f32;
            for (i, k) in (0..long - course).flat_map(|i| (course..3).map(move |k| (i, k))) {
                let z = 0.5 * k as f32 - 0.5 - shift;
                self.crates(Vector::new(0.5 * i as f32 + shift, 2.0 * shift, z), 1, 1.0);
            }
        }
        self.grip(board, [-0.75, 0.15], &[Way::Push]);
    }

    fn stack(&mut self) {
        let height = self.rng.usize(2..=6);
        let (crates, level) = (self.crates(Vector::ZERO, height, 1.0), self.rng.usize(..height));
        let side = [-0.25, 0.5 * level as f32 + 0.25];
        self.grip(crates[level], side, &[Way::Push, Way::Pull, Way::Lift]);
    }

    fn train(&mut self) {
        let mut last = self.crates(Vector::ZERO, 1, 1.0)[0];
        self.grip(last, [-0.25, 0.25], &[Way::Pull, Way::Push, Way::Lift]);
        for i in 1..self.rng.usize(2..=12) {
            let next = self.crates(at(0.7 * i as f32, 0.0), 1, 1.0)[0];
            let coupling = self.point(0.7 * i as f32 - 0.35, 0.25);
            self.site.join([last, next], coupling, Vector::X, SphericalJoint::new());
            last = next;
        }
    }

    /// A plank that juts out from a table, with crates on its inner end.
    fn ledge(&mut self) {
        self.part(at(1.5, 0.0), [3.0, 0.5, 1.0], 12.0);
        let centre = between(self.rng, 0.2, 0.8);
        let plank = self.part(at(centre, 0.5), [4.0, 0.1, 0.6], 3.0);
        let count = self.rng.usize(..3);
        self.crates(at(centre + 0.8, 0.6), count, 0.5);
        self.grip(plank, [centre - 1.5, 0.6], &[Way::Weigh]);
        self.grip(plank, [centre + 1.7, 0.6], &[Way::Lift]);
        self.grip(plank, [centre - 2.0, 0.55], &[Way::Push]);
    }

    /// A half circle of loose stones, which needs friction to stand.
    fn arch(&mut self) {
        const RADII: [f32; 2] = [1.2, 1.7];
        self.site.friction = self.site.friction.max(0.6);
        let count = 2 * self.rng.usize(2..=4) + 1;
        let ray = |place: f32| {
            let (sin, cos) = (PI * place / count as f32).sin_cos();
            at(-cos, sin)
        };
        for stone in (0..count).map(|stone| stone as f32) {
            let corner = |i: usize| {
                let depth = Vector::Z * ((i / 4) as f32 - 0.5);
                ray(stone + (i % 2) as f32) * RADII[i / 2 % 2] + depth
            };
            let shape = ColliderBuilder::convex_hull(&(0..8).map(corner).collect::<Vec<_>>());
            let shape = shape.unwrap().mass(self.mass * between(self.rng, 0.9, 1.1));
            let body = RigidBodyBuilder::dynamic().translation(self.point(2.0, 0.0));
            self.built.bodies.push(self.site.add(body, shape));
        }
        let back = |stone: usize| ray(stone as f32).midpoint(ray(stone as f32 + 1.0)) * RADII[1];
        let stone = self.rng.usize(..count / 2);
        let [haunch, crown] = [stone, count / 2].map(|stone| back(stone) + at(2.0, 0.0));
        self.built.perch = crown + self.point(0.0, 0.0) + Vector::Z * 0.4;
        self.grip(self.built.bodies[stone], [haunch.x, haunch.y], &[Way::Pull, Way::Lift]);
        self.grip(self.built.bodies[count / 2], [crown.x, crown.y], &[Way::Weigh, Way::Lift]);
    }

    /// A plank on two blocks. Weight on its free end lifts the crates on the other.
    fn lever(&mut self) {
        let fulcrum = between(self.rng, 1.0, 1.7);
        for x in [fulcrum, 3.7] {
            self.part(at(x, 0.0), [0.4, 0.3, 0.8], 2.0);
        }
        let plank = self.part(at(2.0, 0.3), [4.0, 0.1, 0.6], 2.0);
        let count = self.rng.usize(1..=3);
        self.crates(at(3.0, 0.4), count, 1.0);
        self.grip(plank, [0.3, 0.4], &[Way::Weigh]);
        self.grip(plank, [3.8, 0.4], &[Way::Lift]);
    }

    /// A door on a free hinge, with crates behind it. They nudge it as they settle, and its damping
    /// brings it to rest before the ramp starts.
    fn door(&mut self) {
        let door = self.part(at(0.0, 0.05), [0.1, 1.2, 1.4], 2.0);
        self.site.edit(door).set_angular_damping(10.0);
        let hinge = self.point(0.0, 0.65) - Vector::Z * 0.7;
        self.site.join([self.site.ground, door], hinge, Vector::Y, RevoluteJoint::new(Vector::X));
        let z = self.rng.f32() * 0.4;
        for i in 0..self.rng.usize(1..=6) {
            self.crates(Vector::new(0.3 + 0.5 * i as f32, 0.0, z), 1, 1.0);
        }
        self.grip(door, [-0.05, 0.3], &[Way::Push]);
    }

    /// A plank that is hinged to one block and lies on another, under crates.
    fn lid(&mut self) {
        let post = self.part(at(1.0, 0.0), [0.8, 0.4, 0.8], 4.0);
        self.part(at(3.6, 0.0), [0.6, 0.4, 0.8], 2.0);
        let lid = self.part(at(1.8, 0.4), [4.0, 0.1, 0.6], 2.0);
        self.site.join(
            [post, lid],
            self.point(1.0, 0.45),
            Vector::Z,
            RevoluteJoint::new(Vector::X),
        );
        let count = self.rng.usize(1..=3);
        self.crates(at(2.5, 0.5), count, 0.5);
        self.grip(lid, [0.1, 0.5], &[Way::Weigh]);
        self.grip(lid, [3.5, 0.5], &[Way::Lift]);
    }
}

/// Lays a small body that never sleeps at `top`, so that its island never sleeps whole.
pub fn restless_on(site: &mut Site, top: Vector, mass: f32) {
    let body = RigidBodyBuilder::dynamic().translation(top + at(0.0, 0.025)).can_sleep(false);
    site.add(body, cuboid(Vector::new(0.1, 0.05, 0.1)).mass(mass));
}
