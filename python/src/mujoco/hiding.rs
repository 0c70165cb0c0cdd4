//! Hides the sleepers that nothing can reach from MuJoCo's broad phase, which would sort them all. That
//! spares a fifth of a step among 200 arms.
//!
//! That phase passes over a body whose `body_contype` and `body_conaffinity` are zero. They are so only
//! during `mj_step`. A contact wakes a whole island, whose contacts MuJoCo then finds in the same step,
//! so an island is hidden whole or not at all.

use glam::DVec3;
use islesleep::Motion;
use pyo3::prelude::*;

use super::live::{Live, own};
use super::motion::{Kinematics, vector};
use super::trees::Trees;

/// With fewer trees asleep, or more than this share awake, the search costs about what it saves.
const LEAST_ASLEEP: usize = 24;
const MOST_AWAKE: f32 = 0.25;

struct Sleeper {
    centre: DVec3,
    radius: f64,
    tree: usize,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Hiding {
    /// The geoms of each assembly. It is empty if nothing may be hidden in this model.
    geoms: Vec<Vec<usize>>,
    body_trees: Vec<Option<usize>>,
    geom_xpos: Live<f64>,
    geom_rbound: Live<f64>,
    /// `body_contype` and `body_conaffinity`.
    masks: [Live<i32>; 2],
    /// No two geoms make a contact when they are further apart.
    #[pyo3(default, from_py_with = own)]
    pub margin: f64,
    #[pyo3(default, from_py_with = own)]
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    /// The [changes](Trees::changes) for which `sleepers` holds.
    changes: Option<u64>,
    /// The sleepers' geoms, in order along `axis`, and their largest radius.
    sleepers: Vec<Sleeper>,
    axis: usize,
    largest: f64,
    /// The sleeping trees in reach, and for each body a mask that is zero if it is hidden.
    near: Vec<usize>,
    shown: Vec<i32>,
    /// Whether `shown` holds for the next step.
    is_planned: bool,
    /// The model's own masks, while others stand in their place.
    originals: [Vec<i32>; 2],
}

/// How far a point of a body may go in a step: twice what its velocity says.
fn travel(motion: &Motion, point: DVec3, dt: f64) -> f64 {
    let [centre, velocity, spin] = [motion.position, motion.velocity, motion.angular_velocity]
        .map(|vector| DVec3::from(vector.map(f64::from)));
    2.0 * dt * (velocity.length() + spin.length() * point.distance(centre))
}

impl Hiding {
    pub fn pays(&self, trees: &Trees) -> bool {
        let awake = (trees.count() - trees.asleep()) as f32;
        !self.geoms.is_empty()
            && trees.asleep() >= LEAST_ASLEEP
            && awake < MOST_AWAKE * trees.count() as f32
    }

    /// Finds what the next step can reach. Call it after a step, whose poses are `dt` old.
    pub fn plan(&mut self, py: Python, kinematics: &mut Kinematics, dt: f64, trees: &Trees) {
        let (centres, radii) = (self.geom_xpos.cells(py), self.geom_rbound.cells(py));
        let memory = &mut self.memory;
        if memory.changes.replace(trees.changes()) != Some(trees.changes()) {
            let mut sleepers = Vec::new();
            for (geoms, tree) in self.geoms.iter().zip(&self.body_trees) {
                let Some(tree) = tree.filter(|&tree| trees.is_asleep(tree)) else { continue };
                let sleeper = |&geom| Sleeper {
                    centre: vector(centres, geom),
                    radius: radii[geom].get(),
                    tree,
                };
                sleepers.extend(geoms.iter().map(sleeper));
            }
            memory.start_with(sleepers);
        }

        let (mut near, mut is_finite) = (Vec::new(), true);
        for (row, motion) in kinematics.motions(py, trees) {
            for &geom in &self.geoms[row] {
                // The half radius is for the curve of its path, which the velocity does not show.
                let centre = vector(centres, geom);
                let reach = 1.5 * radii[geom].get() + self.margin + travel(&motion, centre, dt);
                is_finite &= (reach + centre.element_sum()).is_finite();
                near.extend(memory.within(centre, reach).map(|sleeper| sleeper.tree));
            }
        }
        near.sort_unstable();
        near.dedup();
        if memory.shown.is_empty() || near != memory.near {
            let mut is_shown: Vec<_> =
                (0..trees.count()).map(|tree| !trees.is_asleep(tree)).collect();
            for mut tree in near.iter().copied() {
                while !std::mem::replace(&mut is_shown[tree], true) {
                    tree = trees.next_asleep(tree).unwrap_or(tree);
                }
            }
            let mask = |tree: &Option<usize>| -i32::from(tree.is_none_or(|tree| is_shown[tree]));
            (memory.shown, memory.near) = (self.body_trees.iter().map(mask).collect(), near);
        }
        memory.is_planned = is_finite;
    }

    /// Drops the plan, as something has been placed by hand.
    pub fn cancel(&mut self) {
        self.memory.is_planned = false;
    }

    pub fn forget(&mut self) {
        self.memory = Memory::default();
    }

    /// Hides for one step, if there is a plan for these sleepers.
    pub fn hide(&mut self, py: Python, trees: &Trees) {
        let memory = &mut self.memory;
        if std::mem::take(&mut memory.is_planned) && memory.changes == Some(trees.changes()) {
            for (mask, original) in self.masks.iter().zip(&mut memory.originals) {
                mask.copy_to(py, original);
                let masks = mask.cells(py).iter().zip(&memory.shown);
                masks.for_each(|(mask, shown)| mask.set(mask.get() & shown));
            }
        }
    }

    /// Gives the model its own masks back.
    pub fn show(&mut self, py: Python) {
        for (mask, original) in self.masks.iter().zip(&mut self.memory.originals) {
            mask.write(py, original);
            original.clear();
        }
    }
}

impl Memory {
    /// Orders the sleepers along the axis on which they spread most.
    fn start_with(&mut self, sleepers: Vec<Sleeper>) {
        self.sleepers = sleepers;
        self.shown.clear();
        let centres = || self.sleepers.iter().map(|sleeper| sleeper.centre);
        let spread =
            centres().fold(DVec3::MIN, DVec3::max) - centres().fold(DVec3::MAX, DVec3::min);
        let axis = spread.max_position();
        self.sleepers.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
        self.largest = self.sleepers.iter().map(|sleeper| sleeper.radius).fold(0.0, f64::max);
        self.axis = axis;
    }

    fn within(&self, centre: DVec3, reach: f64) -> impl Iterator<Item = &Sleeper> {
        let [first, end] = [-1.0, 1.0].map(|side| {
            let bound = centre[self.axis] + side * (reach + self.largest);
            self.sleepers.partition_point(|sleeper| sleeper.centre[self.axis] < bound)
        });
        let touches =
            move |it: &&Sleeper| it.centre.distance_squared(centre) <= (reach + it.radius).powi(2);
        self.sleepers[first..end.max(first)].iter().filter(touches)
    }
}
