//! An evaluator whose bodies are rows, and the calls that Python makes on it.

use std::fs::File;
use std::path::PathBuf;

use islesleep::{BodyHandle, BodyKind, Evaluator, Limit, Link, Settings};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyIndexError, PyOSError};
use pyo3::prelude::*;

use crate::arrays::Pairs;
use crate::bodies::Properties;
use crate::error::{Error, Result};
use crate::links::Contacts;
use crate::settings::{self, Changes};
use crate::step::{Motions, Reader};

/// No body is ever removed, so a body's row is its handle's index.
#[pyclass(module = "islesleep._native")]
pub struct World {
    pub sleep: Evaluator,
    pub bodies: Vec<BodyHandle>,
    /// The static and kinematic bodies.
    pub grounds: Vec<BodyHandle>,
    /// How many bodies each of the caller's worlds has.
    pub per_world: usize,
    /// The contacts of the call in progress. It is kept for its memory.
    pub contacts: Vec<Link>,
    pub reader: Reader,
    /// The process in which the back end was opened.
    process: u32,
}

impl World {
    fn around(sleep: Evaluator, per_world: usize) -> Self {
        let (bodies, process) = (sleep.bodies().collect(), std::process::id());
        Self {
            grounds: grounds(&sleep),
            sleep,
            bodies,
            per_world,
            contacts: Vec::new(),
            reader: Reader::default(),
            process,
        }
    }

    pub fn body(&self, row: usize) -> Result<BodyHandle> {
        let missing = || PyIndexError::new_err(format!("there is no body {row}")).into();
        self.bodies.get(row).copied().ok_or_else(missing)
    }

    pub fn begin(&mut self) -> Result {
        if !self.sleep.is_in_step() {
            self.sleep.begin_step()?;
        }
        Ok(())
    }

    pub fn end(&mut self, dt: f32) -> Result {
        let process = std::process::id();
        if std::mem::replace(&mut self.process, process) != process {
            self.sleep.set_backend(settings::cpu())?;
        }
        self.sleep.end_step(dt)?;
        self.forget_rows_of_new_sleepers();
        Ok(())
    }
}

#[pymethods]
impl World {
    #[new]
    fn new(worlds: usize, per_world: usize, bodies: Properties, changes: Changes) -> Result<Self> {
        let backend = changes.backend()?.unwrap_or_else(settings::cpu);
        let mut sleep = Evaluator::new(changes.settings(Settings::default())?, backend)?;
        bodies.add(&mut sleep, worlds * per_world)?;
        Ok(Self::around(sleep, per_world))
    }

    #[classattr]
    const MAX_BODIES: usize = islesleep::MAX_BODIES;

    #[staticmethod]
    fn restore(snapshot: &[u8], per_world: usize) -> Result<Self> {
        Ok(Self::around(Evaluator::restore(snapshot, settings::cpu())?, per_world))
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        Ok(self.sleep.snapshot()?)
    }

    fn configure(&mut self, changes: Changes) -> Result {
        let settings = changes.settings(self.sleep.settings())?;
        // A trial, so that bad settings leave the back end as it is.
        Evaluator::new(settings, settings::cpu())?;
        if let Some(backend) = changes.backend()? {
            self.sleep.set_backend(backend)?;
        }
        Ok(self.sleep.set_settings(&settings, true)?)
    }

    fn edit(&mut self, rows: Vec<usize>, properties: Properties, wake: bool) -> Result {
        let bodies = rows.into_iter().map(|row| self.body(row)).collect::<Result<Vec<_>>>()?;
        properties.edit(&mut self.sleep, &bodies, wake)?;
        if properties.has_kind() {
            self.grounds = grounds(&self.sleep);
        }
        Ok(())
    }

    fn wake(&mut self, rows: Vec<usize>) -> Result {
        rows.into_iter().try_for_each(|row| Ok(self.sleep.wake(self.body(row)?, true)?))
    }

    fn reset(&mut self, rows: Vec<usize>) -> Result {
        rows.iter().try_for_each(|&row| self.drop_contacts(self.body(row)?))?;
        self.wake(rows)
    }

    fn set_joints(&mut self, py: Python, joints: Pairs, driven: Vec<bool>) -> Result {
        let joints = joints.view();
        py.detach(|| self.match_joints(joints, &driven))
    }

    fn begin_step(&mut self, py: Python, contacts: Option<Contacts>) -> Result {
        let contacts = contacts.as_ref().map(Contacts::view);
        py.detach(|| {
            if let Some(contacts) = contacts {
                self.read_contacts(&contacts)?;
                self.sleep.set_contacts(&self.contacts)?;
            }
            Ok(self.sleep.begin_step().map(drop)?)
        })
    }

    fn step(
        &mut self,
        py: Python,
        dt: f32,
        motions: Motions,
        contacts: Option<Contacts>,
    ) -> Result {
        if !(dt.is_finite() && dt >= 0.0) {
            return Err(Error::value(format!("dt is {dt}; it must be finite, and zero or more")));
        }
        let (motions, contacts) = (motions.view(), contacts.as_ref().map(Contacts::view));
        py.detach(|| {
            contacts.as_ref().map(|contacts| self.read_contacts(contacts)).transpose()?;
            // The host may have found its contacts after it moved the bodies. So they are set within
            // the step, where a body that loses one does not count as simulated without it.
            self.begin()?;
            if contacts.is_some() {
                self.sleep.set_contacts(&self.contacts)?;
            }
            self.report(&motions)?;
            self.end(dt)
        })
    }

    fn awake<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<bool>>> {
        Ok(self.awake_mask()?.into_pyarray(py))
    }

    fn states<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<u8>>> {
        Ok(self.state_codes()?.into_pyarray(py))
    }

    fn islands<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<i32>>> {
        Ok(self.island_labels()?.into_pyarray(py))
    }

    fn explain(&self, row: usize, name: &Bound<PyAny>) -> Result<(String, String)> {
        let found = self.sleep.explain(self.body(row)?)?;
        Ok((found.describe(|body| named(name, body)), serde_json::json!(found).to_string()))
    }

    fn survey(&self, most: usize, name: &Bound<PyAny>) -> Result<(String, String)> {
        let found = self.sleep.survey(most)?;
        Ok((found.describe(|body| named(name, body)), serde_json::json!(found).to_string()))
    }

    fn record(&mut self, path: PathBuf) -> Result {
        // A trial, so that a refused call leaves the file as it is.
        self.sleep.record(std::io::sink())?;
        let _ = self.sleep.finish_recording::<std::io::Sink>();
        let failed = |error: std::io::Error| {
            PyOSError::new_err((
                error.raw_os_error(),
                error.to_string(),
                path.clone().into_os_string(),
            ))
        };
        Ok(self.sleep.record(File::create(&path).map_err(failed)?)?)
    }

    fn finish_recording(&mut self) -> PyResult<()> {
        let finished = self.sleep.finish_recording::<File>();
        finished.map(drop).map_err(|error| PyOSError::new_err(error.to_string()))
    }

    fn settled(&self) -> bool {
        self.sleep.is_settled()
    }

    fn decision_hash(&self) -> u64 {
        self.sleep.decision_hash()
    }

    fn backend(&self) -> &'static str {
        self.sleep.backend().name()
    }

    fn limits(&self) -> Vec<(&'static str, f32)> {
        Limit::ALL.iter().map(|&limit| (limit.name(), self.sleep.settings().limit(limit))).collect()
    }
}

fn grounds(sleep: &Evaluator) -> Vec<BodyHandle> {
    let is_ground = |&body: &_| sleep.body(body).is_ok_and(|body| body.kind() != BodyKind::Dynamic);
    sleep.bodies().filter(is_ground).collect()
}

fn named(name: &Bound<PyAny>, body: BodyHandle) -> String {
    name.call1((body.index(),)).map_or_else(|_| body.to_string(), |name| name.to_string())
}
