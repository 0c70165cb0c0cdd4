//! The calls that Python makes on a world.

use std::cell::RefCell;
use std::fs::File;
use std::path::PathBuf;

use islesleep::{BodyHandle, Evaluator, Limit, Settings};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::arrays::Pairs;
use crate::bodies::Properties;
use crate::error::{Error, Result};
use crate::exclusive::Exclusive;
use crate::links::Contacts;
use crate::loads::Loads;
use crate::settings::{self, Changes};
use crate::step::Motions;
use crate::world::{World, grounds};

#[pyclass(frozen, name = "World", module = "islesleep._native")]
pub struct SharedWorld(pub Exclusive<World>);

impl From<World> for SharedWorld {
    fn from(world: World) -> Self {
        Self(Exclusive::new(world))
    }
}

#[pymethods]
impl SharedWorld {
    #[new]
    fn new(worlds: usize, per_world: usize, bodies: Properties, changes: Changes) -> Result<Self> {
        let backend = changes.backend()?.unwrap_or_else(settings::cpu);
        let mut sleep = Evaluator::new(changes.settings(Settings::default())?, backend)?;
        bodies.add(&mut sleep, worlds * per_world)?;
        Ok(World::around(sleep, per_world).into())
    }

    #[classattr]
    const MAX_BODIES: usize = islesleep::MAX_BODIES;

    #[staticmethod]
    fn restore(snapshot: &[u8], worlds: usize, per_world: usize) -> Result<Self> {
        let sleep = Evaluator::restore(snapshot, settings::cpu())?;
        if !sleep.bodies().map(|body| body.index()).eq(0..worlds * per_world) {
            return Err(Error::value(format!(
                "this pickle is damaged, as its shape has {} bodies and its state {}; load another copy",
                worlds * per_world,
                sleep.bodies().count()
            )));
        }
        Ok(World::around(sleep, per_world).into())
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        Ok(self.0.enter()?.sleep.snapshot()?)
    }

    fn configure(&self, changes: Changes) -> Result {
        let sleep = &mut self.0.enter()?.sleep;
        let settings = changes.settings(sleep.settings())?;
        // A trial, so that bad settings leave the back end as it is.
        Evaluator::new(settings, settings::cpu())?;
        if let Some(backend) = changes.backend()? {
            sleep.set_backend(backend)?;
        }
        Ok(sleep.set_settings(&settings, true)?)
    }

    fn edit(&self, rows: Vec<usize>, properties: Properties, wake: bool) -> Result {
        let world = &mut *self.0.enter()?;
        let bodies = rows.into_iter().map(|row| world.body(row)).collect::<Result<Vec<_>>>()?;
        properties.edit(&mut world.sleep, &bodies, wake)?;
        if properties.has_kind() {
            world.grounds = grounds(&world.sleep);
        }
        Ok(())
    }

    fn wake(&self, rows: Vec<usize>) -> Result {
        let world = &mut *self.0.enter()?;
        rows.into_iter().try_for_each(|row| Ok(world.sleep.wake(world.body(row)?, true)?))
    }

    fn reset(&self, rows: Vec<usize>) -> Result {
        {
            let world = &mut *self.0.enter()?;
            rows.iter().try_for_each(|&row| world.drop_contacts(world.body(row)?))?;
        }
        self.wake(rows)
    }

    fn set_joints(&self, py: Python, joints: Pairs, driven: Vec<bool>) -> Result {
        let (world, joints) = (&mut *self.0.enter()?, joints.view());
        py.detach(|| world.match_joints(joints, &driven))
    }

    fn begin_step(&self, py: Python, contacts: Option<Contacts>) -> Result {
        let (world, contacts) = (&mut *self.0.enter()?, contacts.as_ref().map(Contacts::view));
        py.detach(|| {
            if let Some(contacts) = contacts {
                world.read_contacts(&contacts)?;
                world.sleep.set_contacts(&world.contacts)?;
            }
            Ok(world.sleep.begin_step().map(drop)?)
        })
    }

    fn step(
        &self,
        py: Python,
        dt: f32,
        motions: Motions,
        contacts: Option<Contacts>,
        joint_loads: Option<Loads>,
    ) -> Result {
        if !(dt.is_finite() && dt >= 0.0) {
            return Err(Error::value(format!("dt is {dt}; it must be finite, and zero or more")));
        }
        let (motions, contacts) = (motions.view(), contacts.as_ref().map(Contacts::view));
        let joint_loads = joint_loads.as_ref().map(|loads| loads.view("joint_loads"));
        let world = &mut *self.0.enter()?;
        py.detach(|| {
            contacts.as_ref().map(|contacts| world.read_contacts(contacts)).transpose()?;
            let joint_loads =
                joint_loads.map(|loads| world.read_joint_loads(&loads)).transpose()?;
            // The host may have found its contacts after it moved the bodies. So they are set within
            // the step, where a body that loses one does not count as simulated without it.
            world.begin()?;
            if contacts.is_some() {
                world.sleep.set_contacts(&world.contacts)?;
            }
            match joint_loads {
                Some(loads) => world.report_joint_loads(&loads)?,
                None => world.forget_joint_loads()?,
            }
            world.report(&motions)?;
            world.end(dt)
        })
    }

    fn awake<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<bool>>> {
        Ok(self.0.enter()?.awake_mask()?.into_pyarray(py))
    }

    fn states<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<u8>>> {
        Ok(self.0.enter()?.state_codes()?.into_pyarray(py))
    }

    fn islands<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<i32>>> {
        Ok(self.0.enter()?.island_labels()?.into_pyarray(py))
    }

    fn explain(&self, row: usize, name: &Bound<PyAny>) -> Result<(String, String)> {
        let world = self.0.enter()?;
        let found = world.sleep.explain(world.body(row)?)?;
        Ok((with_names(name, |name| found.describe(name))?, serde_json::json!(found).to_string()))
    }

    fn survey(&self, most: usize, name: &Bound<PyAny>) -> Result<(String, String)> {
        let found = self.0.enter()?.sleep.survey(most)?;
        Ok((with_names(name, |name| found.describe(name))?, serde_json::json!(found).to_string()))
    }

    fn record(&self, path: PathBuf) -> Result {
        let mut world = self.0.enter()?;
        // A trial, so that a refused call leaves the file as it is.
        world.sleep.record(std::io::sink())?;
        let _ = world.sleep.finish_recording::<std::io::Sink>();
        let failed = |error: std::io::Error| {
            PyOSError::new_err((
                error.raw_os_error(),
                error.to_string(),
                path.clone().into_os_string(),
            ))
        };
        world.sleep.record(File::create(&path).map_err(failed)?)?;
        world.is_recording = true;
        Ok(())
    }

    fn finish_recording(&self) -> PyResult<()> {
        let mut world = self.0.enter()?;
        world.is_recording = false;
        let finished = world.sleep.finish_recording::<File>();
        finished.map(drop).map_err(|error| PyOSError::new_err(error.to_string()))
    }

    fn settled(&self) -> Result<bool> {
        Ok(self.0.enter()?.sleep.is_settled())
    }

    fn decision_hash(&self) -> Result<u64> {
        Ok(self.0.enter()?.sleep.decision_hash())
    }

    fn backend(&self) -> Result<&'static str> {
        Ok(self.0.enter()?.sleep.backend().name())
    }

    fn limits(&self) -> Result<Vec<(&'static str, f32)>> {
        let settings = self.0.enter()?.sleep.settings();
        Ok(Limit::ALL.iter().map(|&limit| (limit.name(), settings.limit(limit))).collect())
    }
}

/// Writes a text whose bodies Python names, and passes on what Python raised meanwhile.
fn with_names(
    name: &Bound<PyAny>,
    write: impl FnOnce(&dyn Fn(BodyHandle) -> String) -> String,
) -> PyResult<String> {
    let raised = RefCell::new(None);
    let text = write(&|body| {
        let named = name.call1((body.index(),)).and_then(|name| name.extract());
        named.map_err(|error| raised.replace(Some(error))).unwrap_or_default()
    });
    raised.into_inner().map_or(Ok(text), Err)
}
