//! Hides the sleepers that nothing can reach from MuJoCo's broad phase, which would sort them all.
//!
//! That phase passes over a body whose `body_contype` and `body_conaffinity` are zero. They are so only
//! during `mj_step`. A contact wakes a whole island, whose contacts MuJoCo then finds in the same step,
//! so an island is hidden whole or not at all.

use glam::DVec3;
use islesleep::{IslandId, Motion, State};
use numpy::PyArrayMethods;
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use super::Live;
use super::motion::vector;
use crate::error::Result;
use crate::world::World;

/// With more bodies awake than this share, the search costs about what it saves.
const MOST_AWAKE: f32 = 0.25;

struct Sleeper {
    centre: DVec3,
    radius: f64,
    row: usize,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Hiding {
    /// The geoms of each assembly. It is empty if nothing may be hidden in this model.
    geoms: Vec<Vec<usize>>,
    body_weldid: Vec<usize>,
    geom_xpos: Live<f64>,
    geom_rbound: Live<f64>,
    /// `body_contype` and `body_conaffinity`.
    masks: [Live<i32>; 2],
    #[pyo3(default, from_py_with = super::own)]
    kept: Kept,
}

#[derive(Default)]
struct Kept {
    /// The totals of sleeps and wakes for which `sleepers` holds.
    changes: Option<(u64, u64)>,
    /// The sleepers' geoms, in order along `axis`, and their largest radius.
    sleepers: Vec<Sleeper>,
    axis: usize,
    largest: f64,
    /// The sleepers in reach, and for each body a mask that is zero if it is hidden.
    near: Vec<usize>,
    shown: Vec<i32>,
    /// The model's own masks, while others stand in their place.
    originals: [Vec<i32>; 2],
}

/// How far a point of a body may go in a step: twice what its velocity says.
fn travel(motion: &Motion, point: DVec3, dt: f32) -> f64 {
    let [centre, velocity, spin] = [motion.position, motion.velocity, motion.angular_velocity]
        .map(|vector| DVec3::from(vector.map(f64::from)));
    2.0 * f64::from(dt) * (velocity.length() + spin.length() * point.distance(centre))
}

impl Hiding {
    /// Geoms make a contact when they are `margin` apart. `geom_xpos` is `dt` old,
    /// so nothing may have been placed by hand since. MuJoCo must hold every sleeper asleep already.
    pub fn hide(&mut self, py: Python, world: &World, dt: f32, margin: f64) -> Result {
        let (sleep, kept) = (&world.sleep, &mut self.kept);
        let counts = sleep.counts();
        if self.geoms.is_empty() || counts.awake as f32 >= MOST_AWAKE * counts.total() as f32 {
            return Ok(());
        }
        let arrays = [&self.geom_xpos, &self.geom_rbound].map(|array| array.bind(py).readonly());
        let [centres, radii] =
            arrays.each_ref().map(|array| array.as_slice().expect("flat views are contiguous"));

        let changes = Some((sleep.totals().sleeps, sleep.totals().wakes));
        if std::mem::replace(&mut kept.changes, changes) != changes {
            let rows = (0..self.geoms.len()).filter(|&row| island_asleep(world, row).is_some());
            let geoms = rows.flat_map(|row| self.geoms[row].iter().map(move |&geom| (row, geom)));
            let sleeper =
                |(row, geom)| Sleeper { centre: vector(centres, geom), radius: radii[geom], row };
            kept.start_with(geoms.map(sleeper).collect());
        }

        let mut near = Vec::new();
        for &body in sleep.active() {
            let motion = sleep.motion(body)?;
            for &geom in &self.geoms[body.index()] {
                // The half radius is for the curve of its path, which the velocity does not show.
                let centre = vector(centres, geom);
                let reach = 1.5 * radii[geom] + margin + travel(&motion, centre, dt);
                if !(reach + centre.element_sum()).is_finite() {
                    return Ok(());
                }
                near.extend(kept.within(centre, reach).map(|sleeper| sleeper.row));
            }
        }
        near.sort_unstable();
        near.dedup();
        if kept.shown.is_empty() || near != kept.near {
            let islands: FxHashSet<_> = near.iter().map(|&row| island_asleep(world, row)).collect();
            let is_shown =
                |row| island_asleep(world, row).is_none_or(|it| islands.contains(&Some(it)));
            kept.shown = self.body_weldid.iter().map(|&row| -i32::from(is_shown(row))).collect();
            kept.near = near;
        }

        for (mask, original) in self.masks.iter().zip(&mut kept.originals) {
            let mut mask = mask.bind(py).try_readwrite().map_err(PyErr::from)?;
            let mask = mask.as_slice_mut().map_err(PyErr::from)?;
            original.extend_from_slice(mask);
            mask.iter_mut().zip(&kept.shown).for_each(|(mask, shown)| *mask &= shown);
        }
        Ok(())
    }

    /// Gives the model its own masks back.
    pub fn show(&mut self, py: Python) -> Result {
        for (mask, original) in self.masks.iter().zip(&mut self.kept.originals) {
            if !original.is_empty() {
                let mut mask = mask.bind(py).try_readwrite().map_err(PyErr::from)?;
                mask.as_slice_mut().map_err(PyErr::from)?.copy_from_slice(original);
                original.clear();
            }
        }
        Ok(())
    }
}

fn island_asleep(world: &World, row: usize) -> Option<IslandId> {
    let body = world.bodies[row];
    world.sleep.island_of(body).ok()?.filter(|_| world.sleep.state(body) == Ok(State::Asleep))
}

impl Kept {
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
