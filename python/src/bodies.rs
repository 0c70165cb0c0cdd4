//! Bodies from columns of properties.

use islesleep::{Backend, Body, BodyHandle, BodyKind, Evaluator, Settings};
use numpy::PyReadonlyArray1;
use pyo3::FromPyObject;

use crate::arrays::Floats;
use crate::error::Result;
use crate::settings::{Limits, profile};

/// Each array has a row for each body in question. What is missing stays as it is.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Properties<'py> {
    /// Places in [`BodyKind::ALL`].
    #[pyo3(default)]
    kind: Option<PyReadonlyArray1<'py, u8>>,
    #[pyo3(default)]
    can_sleep: Option<PyReadonlyArray1<'py, bool>>,
    #[pyo3(default)]
    mass: Option<Floats<'py>>,
    #[pyo3(default)]
    radius: Option<Floats<'py>>,
    #[pyo3(default)]
    inertia: Option<Floats<'py>>,
    #[pyo3(default)]
    gravity_scale: Option<Floats<'py>>,
    #[pyo3(default)]
    force: Option<Floats<'py>>,
    #[pyo3(default)]
    torque: Option<Floats<'py>>,
    limits: Option<Limits>,
}

impl Properties<'_> {
    pub fn has_kind(&self) -> bool {
        self.kind.is_some()
    }

    pub fn add(&self, sleep: &mut Evaluator, count: usize) -> Result {
        let describe = self.describer()?;
        sleep.reserve(count, 0);
        (0..count)
            .try_for_each(|row| Ok(sleep.add_body(&describe(row, Body::dynamic())).map(drop)?))
    }

    pub fn edit(&self, sleep: &mut Evaluator, bodies: &[BodyHandle], wake: bool) -> Result {
        let describe = self.describer()?;
        // Each edit is tried on a spare body first, so that one bad value refuses them all.
        let mut trial = Evaluator::new(Settings::default(), Backend::reference())?;
        let spare = trial.add_body(&Body::dynamic())?;
        for (row, &body) in bodies.iter().enumerate() {
            let new = describe(row, sleep.body(body)?).with_motion(Default::default());
            trial.edit_body(spare, &new, false)?;
        }
        for (row, &body) in bodies.iter().enumerate() {
            sleep.edit_body(body, &describe(row, sleep.body(body)?), wake)?;
        }
        Ok(())
    }

    /// A function that gives a body the properties of a row.
    fn describer(&self) -> Result<impl Fn(usize, Body) -> Body> {
        let limits = self.limits.as_ref().map(profile).transpose()?;
        let kind = self.kind.as_ref().map(PyReadonlyArray1::as_array);
        let can_sleep = self.can_sleep.as_ref().map(PyReadonlyArray1::as_array);
        let [mass, radius, inertia, scale, force, torque] = [
            &self.mass,
            &self.radius,
            &self.inertia,
            &self.gravity_scale,
            &self.force,
            &self.torque,
        ]
        .map(|column| column.as_ref().map(Floats::view));
        Ok(move |row: usize, mut body: Body| {
            body = kind.map_or(body, |kind| body.with_kind(BodyKind::ALL[usize::from(kind[row])]));
            body = can_sleep.map_or(body, |can_sleep| body.with_can_sleep(can_sleep[row]));
            body = mass.map_or(body, |mass| body.with_mass(mass.row::<1>(row)[0]));
            body = radius.map_or(body, |radius| body.with_radius(radius.row::<1>(row)[0]));
            body = inertia.map_or(body, |inertia| body.with_inertia(inertia.row::<3>(row)));
            body = scale.map_or(body, |scale| body.with_gravity_scale(scale.row::<1>(row)[0]));
            body = force.map_or(body, |force| body.with_force(force.row::<3>(row)));
            body = torque.map_or(body, |torque| body.with_torque(torque.row::<3>(row)));
            limits.map_or(body, |limits| body.with_limits(limits))
        })
    }
}
