//! A town in which something is always at work, and most things stand still.

use std::f32::consts::{FRAC_PI_2, PI};

use fastrand::Rng;
use glam::{Quat, Vec3};

use super::{Body, Joint, NEVER, Room, Scene};
use crate::numbers::require;
use crate::{MAX_BODIES, Result};

/// Every building has a square plan, and reaches so far from its middle.
const HALF_WIDTH: f32 = 1.75;
/// From one building of a terrace to the next. They are near enough to touch.
const FRONTAGE: f32 = 2.0 * HALF_WIDTH + 0.002;
const HALF_STREET: f32 = 4.0;
/// A block is two terraces of so many buildings, which face each other across a street along x.
const TERRACE: u32 = 4;
const BLOCK_PITCH: Vec3 = Vec3::new(32.0, 0.0, 22.0);
/// About as many as a block has.
const BODIES_A_BLOCK: u32 = 600;
/// Each building stands on two static plinths of this height, and may lose the one on the street.
const PLINTH: f32 = 1.5;
const BRICK: Vec3 = Vec3::new(0.49, 0.25, 0.25);
const BRICKS_A_COURSE: u32 = 12;
const MASONRY: f32 = 1800.0;
const RUBBLE_A_DOZER: u32 = 12;
/// A support goes after each so many steps.
const BETWEEN_COLLAPSES: u32 = 180;

struct Building {
    /// On the ground.
    middle: Vec3,
    /// The body on which an engine may stand, and the height of its top.
    roof: (u32, f32),
    /// The same for a bridge.
    landing: (u32, f32),
}

struct Town {
    scene: Scene,
    random: Rng,
    buildings: Vec<Building>,
}

impl Scene {
    /// Terraces of brick houses and welded frames, with hinged bridges across their streets. Engines run
    /// on roofs, wrecking balls swing, dozers push rubble, and every three seconds a building loses a
    /// support. The number of machines grows with the square root of the bodies.
    ///
    /// It has just so many indices. The first is the ground, and the last is spare, for a ball to be
    /// [placed](super::Solver::place) at.
    ///
    /// # Errors
    /// If they are fewer than 100, or more than [`MAX_BODIES`].
    pub fn city(bodies: u32, seed: u64) -> Result<Self> {
        let fits = (100..=MAX_BODIES).contains(&(bodies as usize));
        require(fits, "the number of a city's bodies", bodies, "from 100 to MAX_BODIES")?;
        let [engines, wreckers] = [10, 50].map(|each| bodies.isqrt().div_ceil(each));
        let for_buildings = bodies - engines - wreckers * (3 + RUBBLE_A_DOZER) - 1;
        let columns = bodies.div_ceil(BODIES_A_BLOCK).isqrt();

        let mut town =
            Town { scene: Self::new(), random: Rng::with_seed(seed), buildings: Vec::new() };
        let reach = BLOCK_PITCH.x * (columns + 4) as f32;
        town.scene.add(Body::cuboid([reach, 1.0, reach]).at(Vec3::NEG_Y).fixed());
        let mut supports = town.build(for_buildings, columns);
        town.random.shuffle(&mut supports);
        for (turn, support) in (1..).zip(supports) {
            town.scene.lives[support as usize].end = BETWEEN_COLLAPSES.saturating_mul(turn);
        }

        let mut roofs = Vec::from_iter(0..town.buildings.len());
        town.random.shuffle(&mut roofs);
        roofs.iter().take(engines as usize).for_each(|&building| town.engine(building));
        let mut blocks =
            Vec::from_iter(town.buildings.iter().step_by(2 * TERRACE as usize).map(|it| it.middle));
        town.random.shuffle(&mut blocks);
        blocks.iter().take(wreckers as usize).for_each(|&corner| town.wrecking_ball(corner));
        // What the buildings left over is rubble too.
        for (later, &corner) in (0..wreckers).rev().zip(blocks.iter().rev()) {
            town.dozer(
                corner.with_z(corner.z + HALF_STREET + HALF_WIDTH),
                (bodies - 1 - town.count()) / (later + 1) - 1,
            );
        }
        town.scene.add_during(Body::sphere(0.5), NEVER..NEVER);
        // Standing, it has 2.1 manifolds and 8.6 contacts for each body. An evaluator pays for all of the room.
        let [pairs, manifolds, contacts] = [8, 4, 11].map(|each| each * bodies + 256);
        town.scene.room = Some(Room { pairs, manifolds, contacts, ..town.scene.usual_room() });
        Ok(town.scene)
    }
}

impl Town {
    fn count(&self) -> u32 {
        self.scene.bodies.len() as u32
    }

    /// Fills lot after lot, up to so many bodies. Gives the supports that may go.
    fn build(&mut self, bodies: u32, columns: u32) -> Vec<u32> {
        // Two plinths and two leaves of a bridge, and a house's three planks.
        const EXTRAS: u32 = 7;
        const A_STOREY: u32 = 5;
        let mut supports = Vec::new();
        for lot in 0.. {
            let Some(left) =
                bodies.checked_sub(self.count() + EXTRAS).filter(|&left| left >= 2 * A_STOREY)
            else {
                break;
            };
            let (block, along, is_across) = (lot / (2 * TERRACE), lot / 2 % TERRACE, lot % 2 == 1);
            // Round the origin, where positions are finest.
            let [column, row] =
                [block % columns, block / columns].map(|it| it as f32 - (columns / 2) as f32);
            let corner = BLOCK_PITCH * Vec3::new(column, 0.0, row);
            let to_street = if is_across { Vec3::NEG_Z } else { Vec3::Z };
            let middle =
                corner + Vec3::X * FRONTAGE * along as f32 - to_street * (HALF_STREET + HALF_WIDTH);
            let plinth = Body::cuboid([HALF_WIDTH, PLINTH / 2.0, HALF_WIDTH / 2.0]).fixed();
            let [front, _] = [0.5, -0.5].map(|side| {
                self.scene
                    .add(plinth.at(middle.with_y(PLINTH / 2.0) + side * HALF_WIDTH * to_street))
            });
            supports.push(front);
            // Even the smallest town has a house, and keeps enough for a frame across the street.
            let courses = self
                .random
                .u32(6..=10)
                .min(left.saturating_sub(EXTRAS + 2 * A_STOREY) / BRICKS_A_COURSE);
            let building = if courses >= 4 && (lot == 0 || self.random.u32(..4) > 0) {
                self.house(middle, courses)
            } else {
                let storeys = self.random.u32(3..=5).min(left / A_STOREY);
                self.frame(middle, storeys)
            };
            self.buildings.push(building);
            if is_across && (along == 0 || self.random.bool()) {
                self.bridge(lot as usize - 1, lot as usize);
            }
        }
        supports
    }

    /// Four walls of loose bricks, and a roof of three planks.
    fn house(&mut self, middle: Vec3, courses: u32) -> Building {
        for (course, brick) in
            (0..courses).flat_map(|course| (0..BRICKS_A_COURSE).map(move |brick| (course, brick)))
        {
            // Each side starts in a corner. Courses wind to the left and to the right in turn, which bonds them.
            let along = ((brick % 3) as f32 - 1.25) * if course % 2 == 0 { 1.0 } else { -1.0 };
            let turn = Quat::from_rotation_y((brick / 3) as f32 * FRAC_PI_2);
            let at =
                Vec3::new(along, PLINTH + BRICK.y * (2 * course + 1) as f32, HALF_WIDTH - BRICK.z);
            self.scene.add(
                Body::cuboid(BRICK)
                    .at(middle + turn * at)
                    .with_rotation(turn)
                    .with_density(MASONRY),
            );
        }
        let (eaves, plank) =
            (PLINTH + 2.0 * BRICK.y * courses as f32, Vec3::new(0.57, 0.1, HALF_WIDTH));
        let [_, ridge, _] = [-1.17, 0.0, 1.17].map(|x| {
            self.scene.add(
                Body::cuboid(plank)
                    .at(middle + Vec3::new(x, eaves + plank.y, 0.0))
                    .with_density(MASONRY),
            )
        });
        let roof = (ridge, eaves + 2.0 * plank.y);
        Building { middle, roof, landing: roof }
    }

    /// Floors that are welded to columns. A weld takes eight times what a column at the foot
    /// carries: as the frame first settles, its load may peak at half of that.
    fn frame(&mut self, middle: Vec3, storeys: u32) -> Building {
        const STOREY: f32 = 2.5;
        // It takes that force on an arm of this length too.
        const LEVER: f32 = 0.5;
        const COLUMN: Vec3 = Vec3::new(0.15, 1.15, 0.15);
        const FLOOR: Vec3 = Vec3::new(HALF_WIDTH, STOREY / 2.0 - COLUMN.y, HALF_WIDTH);
        let (column, floor) =
            (Body::cuboid(COLUMN).with_mass(400.0), Body::cuboid(FLOOR).with_mass(2000.0));
        let weight = storeys as f32 * (4.0 * column.mass + floor.mass) * -self.scene.gravity[1];
        let weld = |ends, at: Vec3| {
            Joint::weld(ends, at).with_strength(2.0 * weight, 2.0 * weight * LEVER)
        };
        let mut floors: Vec<(u32, f32)> = Vec::new();
        for storey in 0..storeys {
            let foot = PLINTH + STOREY * storey as f32;
            let above = self.scene.add(floor.at(middle.with_y(foot + STOREY - FLOOR.y)));
            for [x, z] in [[-1.5, -1.5], [-1.5, 1.5], [1.5, -1.5], [1.5, 1.5]] {
                let base = middle + Vec3::new(x, foot, z);
                let post = self.scene.add(column.at(base + Vec3::Y * COLUMN.y));
                self.scene.join(weld([above, post], base + Vec3::Y * 2.0 * COLUMN.y));
                if let Some(&(below, _)) = floors.last() {
                    self.scene.join(weld([post, below], base));
                }
            }
            floors.push((above, foot + STOREY));
        }
        Building { middle, roof: floors[floors.len() - 1], landing: floors[0] }
    }

    /// An arch of two leaves and three hinges, which tear at ten times its weight.
    fn bridge(&mut self, near: usize, far: usize) {
        const RISE: f32 = 1.2;
        const LEAF_MASS: f32 = 150.0;
        let [near, far] = [(near, 1.0), (far, -1.0)].map(|(building, side)| {
            let Building { middle, landing: (body, height), .. } = self.buildings[building];
            (body, middle + Vec3::new(0.0, height, side * (HALF_WIDTH + 0.1)))
        });
        let crown = near.1.midpoint(far.1) + Vec3::Y * RISE;
        let strength = 20.0 * LEAF_MASS * -self.scene.gravity[1];
        let hinge =
            |ends, at: Vec3| Joint::hinge(ends, at, Vec3::X).with_strength(strength, strength);
        let leaves = [near, far].map(|(landing, foot)| {
            let (span, leaf) =
                (crown - foot, Body::cuboid([0.5, 0.05, foot.distance(crown) / 2.0]));
            let slope = Quat::from_rotation_x(-(span.y / span.z).atan());
            let leaf = self
                .scene
                .add(leaf.at(foot.midpoint(crown)).with_rotation(slope).with_mass(LEAF_MASS));
            self.scene.join(hinge([leaf, landing], foot));
            leaf
        });
        self.scene.join(hinge(leaves, crown));
    }

    fn engine(&mut self, building: usize) {
        let Building { middle, roof: (roof, height), .. } = self.buildings[building];
        let hub = middle.with_y(height + 0.3);
        let rotor = self.scene.add(Body::cuboid([0.8, 0.05, 0.1]).at(hub).with_mass(30.0));
        self.scene.join(Joint::hinge([rotor, roof], hub, Vec3::Y).with_motor(6.0, 50.0));
    }

    /// It swings at the gable of a terrace, from a trolley that goes to and fro in time with it.
    fn wrecking_ball(&mut self, building: Vec3) {
        const ROPE: f32 = 8.0;
        let half_swing = PI * (ROPE / -self.scene.gravity[1]).sqrt() / self.scene.dt;
        let pivot = building + Vec3::new(-HALF_WIDTH - 3.0, PLINTH + 1.2 + ROPE, 0.0);
        let trolley = Body::cuboid([0.3; 3])
            .at(pivot)
            .kinematic(half_swing as u32)
            .with_velocity(Vec3::X * 0.5);
        let drawn_back = pivot + Quat::from_rotation_z(-0.8) * Vec3::NEG_Y * ROPE;
        let ball = Body::sphere(0.6).at(drawn_back).with_mass(3000.0).with_drag(0.05);
        let ends = [ball, trolley].map(|body| self.scene.add(body));
        self.scene.join(Joint::ball(ends, pivot));
    }

    /// A blade that goes up and down a street at 1 m/s, and so many pieces of rubble in its way.
    fn dozer(&mut self, start: Vec3, rubble: u32) {
        let length = FRONTAGE * TERRACE as f32;
        let blade = Body::cuboid([0.2, 0.6, 1.0]).at(start + Vec3::new(-HALF_WIDTH, 0.62, 0.0));
        self.scene.add(blade.kinematic((length / self.scene.dt) as u32).with_velocity(Vec3::X));
        for piece in 0..rubble {
            let half = Vec3::from([(); 3].map(|()| 0.15 + 0.15 * self.random.f32()));
            let at = start + Vec3::new((piece / 3) as f32, half.y, (piece % 3) as f32 - 1.0);
            let turn = Quat::from_rotation_y(PI * self.random.f32());
            self.scene.add(Body::cuboid(half).at(at).with_rotation(turn).with_density(MASONRY));
        }
    }
}
