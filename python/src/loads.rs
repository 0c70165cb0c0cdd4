//! The loads of contacts and joints from columns.

use islesleep::{FreeAxes, Load};
use pyo3::FromPyObject;

use crate::arrays::{FloatView, Floats};
use crate::error::{Error, Result};

/// In the order of Python's `_LOADS`.
#[derive(FromPyObject)]
pub struct Loads<'py>([Option<Floats<'py>>; 11]);

pub struct LoadView<'a> {
    argument: &'static str,
    columns: [Option<FloatView<'a>>; 11],
}

impl Loads<'_> {
    pub fn view(&self, argument: &'static str) -> LoadView<'_> {
        let columns = self.0.each_ref().map(|array| array.as_ref().map(Floats::view));
        LoadView { argument, columns }
    }
}

impl LoadView<'_> {
    pub fn row(&self, row: usize) -> Result<Load> {
        self.signed_row(row, 1.0)
    }

    /// A sign of -1 gives the load on a joint's second body. It refuses what the evaluator would, but
    /// before the step has begun, and by the argument's name.
    pub fn signed_row(&self, row: usize, sign: f32) -> Result<Load> {
        let [force, torque, point, normal, linear_axis, angular_axis, scalars @ ..] = &self.columns;
        let [friction, free_linear, free_angular, breaking_force, breaking_torque] = scalars;
        let vector = |key, column| self.value::<3>(key, column, row, -1e18);
        let scalar = |key, column| -> Result<f32> {
            Ok(self.value(key, column, row, 0.0)?.map_or(0.0, |[value]| value))
        };
        let free = |[key, axis_key]: [&'static str; 2], count, axis| {
            let axis = vector(axis_key, axis)?.filter(|&axis| axis != [0.0; 3]);
            match (scalar(key, count)?, axis) {
                (0.0, _) => Ok(FreeAxes::None),
                (1.0, Some(axis)) => Ok(FreeAxes::Along(axis)),
                (2.0, Some(axis)) => Ok(FreeAxes::AllBut(axis)),
                (3.0, _) => Ok(FreeAxes::All),
                (count, _) => Err(Error::value(format!(
                    "{}['{key}'] holds {count}; give 0 or 3, or give 1 or 2 and a nonzero '{axis_key}'",
                    self.argument
                ))),
            }
        };
        let signed = |vector: [f32; 3]| vector.map(|component| sign * component);
        let mut load = Load::new()
            .with_friction(scalar("friction", friction)?)
            .with_free_linear(free(["free_linear", "linear_axis"], free_linear, linear_axis)?)
            .with_free_angular(free(["free_angular", "angular_axis"], free_angular, angular_axis)?)
            .with_breaking_force(scalar("breaking_force", breaking_force)?)
            .with_breaking_torque(scalar("breaking_torque", breaking_torque)?);
        load = vector("force", force)?.map_or(load, |force| load.with_force(signed(force)));
        load = vector("torque", torque)?.map_or(load, |torque| load.with_torque(signed(torque)));
        load = vector("point", point)?.map_or(load, |point| load.with_point(point));
        Ok(vector("normal", normal)?.map_or(load, |normal| load.with_normal(normal)))
    }

    #[inline]
    fn value<const N: usize>(
        &self,
        key: &str,
        column: &Option<FloatView>,
        row: usize,
        least: f32,
    ) -> Result<Option<[f32; N]>> {
        let values = column.map(|column| column.row::<N>(row));
        match values {
            Some(values) if !values.iter().all(|value| (least..1e18).contains(value)) => {
                let range = format!("it must be from {least:e} to 1e18");
                Err(Error::value(format!("{}['{key}'] holds {values:?}; {range}", self.argument)))
            }
            _ => Ok(values),
        }
    }
}
