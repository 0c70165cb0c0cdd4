//! Reports the bodies' motion from arrays, and finds the sleepers that the host has moved.

use glam::{Vec3, Vec4};
use islesleep::{BodyHandle, Evaluator, Limit, Motion};
use pyo3::FromPyObject;

use crate::arrays::{FloatView, Floats};
use crate::error::Result;
use crate::world::{UNSEEN, World};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Motions<'py> {
    position: Floats<'py>,
    rotation: Floats<'py>,
    velocity: Floats<'py>,
    angular_velocity: Floats<'py>,
    scalar_first: bool,
    /// Whether the host simulates its sleepers too.
    watch: bool,
    read_sleepers: bool,
}

pub struct MotionView<'a> {
    columns: [FloatView<'a>; 4],
    scalar_first: bool,
    watch: bool,
    read_sleepers: bool,
}

impl Motions<'_> {
    pub fn view(&self) -> MotionView<'_> {
        let columns = [&self.position, &self.rotation, &self.velocity, &self.angular_velocity];
        MotionView {
            columns: columns.map(Floats::view),
            scalar_first: self.scalar_first,
            watch: self.watch,
            read_sleepers: self.read_sleepers,
        }
    }
}

impl MotionView<'_> {
    #[inline(always)]
    fn row(&self, row: usize) -> Motion {
        let [position, rotation, velocity, angular_velocity] = &self.columns;
        let q = rotation.row(row);
        Motion {
            position: position.row(row),
            rotation: if self.scalar_first { [q[1], q[2], q[3], q[0]] } else { q },
            velocity: velocity.row(row),
            angular_velocity: angular_velocity.row(row),
        }
    }
}

impl World {
    pub fn report(&mut self, motions: &MotionView) -> Result {
        let active = &mut self.motions;
        active.clear();
        active.extend(self.sleep.active().iter().map(|body| motions.row(body.index())));
        self.sleep.report_all(active)?;

        for &body in &self.grounds {
            follow_inactive(&mut self.sleep, body, &motions.row(body.index()), false)?;
        }
        let counts = self.sleep.counts();
        if !motions.read_sleepers || counts.awake == counts.total() {
            return Ok(());
        }
        let mut skipped = vec![false; self.bodies.len()];
        self.sleep
            .active()
            .iter()
            .chain(&self.grounds)
            .for_each(|body| skipped[body.index()] = true);
        self.sleepers.resize(self.bodies.len(), UNSEEN);
        for (row, (seen, skipped)) in self.sleepers.iter_mut().zip(skipped).enumerate() {
            if !skipped && motions.row(row) != *seen {
                *seen = motions.row(row);
                follow_inactive(&mut self.sleep, self.bodies[row], seen, motions.watch)?;
            }
        }
        Ok(())
    }
}

/// Follows the motion of a body outside the active set. Any change wakes a sleeper, but for its
/// velocity being zeroed. With `watch` it goes on being simulated, so only passing its limits does.
#[inline]
pub fn follow_inactive(
    sleep: &mut Evaluator,
    body: BodyHandle,
    new: &Motion,
    watch: bool,
) -> Result {
    let old = sleep.motion(body)?;
    if *new == old {
        return Ok(());
    }
    if sleep.island_of(body)?.is_none() {
        return Ok(sleep.report(body, new)?);
    }
    if watch && !has_strayed(sleep, body, &old, new)? {
        return Ok(());
    }
    let is_still = new.velocity == [0.0; 3] && new.angular_velocity == [0.0; 3];
    let edited = sleep
        .set_pose(body, new.position, new.rotation, true)
        .and_then(|()| sleep.set_velocity(body, new.velocity, new.angular_velocity, !is_still));
    // An edit refuses a value that is not finite, while a report wakes the body for it.
    Ok(edited.or_else(|_| sleep.report(body, new))?)
}

/// Whether a sleeper is too fast, or further from where it fell asleep than it may drift in a delay.
fn has_strayed(sleep: &Evaluator, body: BodyHandle, old: &Motion, new: &Motion) -> Result<bool> {
    let (radius, delay) = (sleep.body(body)?.radius(), sleep.limit_of(body, Limit::Delay)?);
    let [from, to] = [old, new].map(|motion| Vec4::from(motion.rotation).normalize());
    let angle = 2.0 * from.distance(to).min(from.distance(-to));
    let spin = Vec3::from(new.angular_velocity).length();
    let measures = [
        (Limit::LinearSpeed, Vec3::from(new.velocity).length(), 1.0),
        (Limit::RotationalSpeed, spin * radius, 1.0),
        (Limit::AngularSpeed, spin, 1.0),
        (Limit::LinearDrift, Vec3::from(new.position).distance(old.position.into()), delay),
        (Limit::RotationalDrift, angle * radius, delay),
    ];
    for (limit, measure, seconds) in measures {
        if !measure.is_finite() || measure > sleep.limit_of(body, limit)? * seconds {
            return Ok(true);
        }
    }
    Ok(false)
}
