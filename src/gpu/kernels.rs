//! The `gpu` back end as the evaluator sees it. After any fault it refuses all work, since its
//! buffers can no longer be trusted.

use std::sync::{Mutex, PoisonError};

use super::driver::Driver;
use super::{ActiveSet, Feed, Gpu};
use crate::backend::WorldView;
use crate::backend::{Awaited, Job, Kernels, Memory, Wanted};
use crate::rest::RestReset;
use crate::rest::Verdicts;
use crate::world::World;
use crate::world::updates::{Dirty, Updates};
use crate::{Error, Result, Traffic};

struct Guarded {
    driver: Driver,
    fault: Option<Error>,
}

impl Guarded {
    fn run<T>(&mut self, work: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let gpu = self.driver.gpu().clone();
        gpu.guarded(|| work(&mut self.driver)).inspect_err(|error| self.fault = Some(error.clone()))
    }
}

/// Reading state back changes buffers, but to the host it is a question, asked through `&self`.
pub(crate) struct GpuKernels(Mutex<Guarded>);

impl GpuKernels {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let driver = gpu.guarded(|| Ok(Driver::new(gpu)))?;
        Ok(Self(Mutex::new(Guarded { driver, fault: None })))
    }

    fn inner(&mut self) -> &mut Guarded {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks a feed against the world, without touching the device.
    pub fn check_feed(&mut self, world: &World, feed: Option<&Feed>) -> Result<()> {
        let driver = &self.inner().driver;
        let links = world.settings.is_frontier().then(|| world.links.slots.span());
        feed.or(driver.feed())
            .map_or(Ok(()), |feed| feed.check(driver.gpu(), world.bodies.slots.span(), links))
    }

    pub fn bind(&mut self, world: &World, updates: &mut Updates, feed: &Feed) -> Result<()> {
        self.check_feed(world, Some(feed))?;
        if self.inner().driver.bind(feed) {
            updates.motions = Dirty::default();
            updates.statuses = Dirty::starting_with(0..world.bodies.core.len() as u32);
            updates.rows = Dirty::starting_with(0..world.rows.awake as u32);
        }
        Ok(())
    }

    pub fn has_encoded_active_set(&mut self) -> bool {
        self.inner().driver.has_encoded_active_set()
    }

    pub fn encode_active_set(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<ActiveSet> {
        let active = self.inner().run(|driver| driver.plan_active_set(view, updates))?;
        self.encode(encoder).map(|()| active)
    }

    pub fn encode_step(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        job: &Job,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        self.inner().run(|driver| driver.plan_step(view, updates, job))?;
        self.encode(encoder)
    }

    fn encode(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.inner().run(|driver| {
            driver.encode(encoder);
            Ok(())
        })
    }
}

impl Kernels for GpuKernels {
    fn subscribe(&self, world: &World) -> Updates {
        Updates {
            rows: Dirty::starting_with(0..world.rows.awake as u32),
            motions: Dirty::starting_with(world.bodies.slots.used()),
            loads: Dirty::starting_with([]),
            thresholds: Dirty::starting_with(0..world.classes.list.len() as u32),
            statuses: Dirty::default(),
        }
    }

    fn reset(&mut self, view: WorldView<'_>, resets: &[(u32, RestReset)]) {
        self.inner().driver.reset(view, resets);
    }

    fn launch(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        job: &Job,
        _: &mut Verdicts,
    ) -> Result<()> {
        self.inner().run(|driver| driver.plan_step(view, updates, job).map(|()| driver.submit()))
    }

    fn collect(
        &mut self,
        world: &World,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool> {
        self.inner().run(|driver| driver.collect(job, world.rows.awake, verdicts, balances, wait))
    }

    fn export(&self, _: &World, wanted: &Wanted) -> Result<Memory> {
        if wanted.awake.is_empty() && wanted.sleepers.is_empty() && wanted.links.is_empty() {
            return Ok(Memory::default());
        }
        if !cfg!(feature = "blocking") {
            return Err(Error::Unsupported {
                what: "reading timers back waits for the GPU, which needs the `blocking` feature",
                remedy: "turn it on, or move to the cpu back end with set_backend first",
            });
        }
        let mut inner = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if inner.driver.is_in_resident_step() {
            return Err(Error::OutOfOrder {
                call: "a call that reads the GPU's timers",
                remedy: "under a resident feed, make it between steps",
            });
        }
        inner.run(|driver| driver.export(wanted))
    }

    fn import(&mut self, _: &World, wanted: &Wanted, memory: &Memory) {
        self.inner().driver.import(wanted, memory);
    }

    fn traffic(&self) -> Traffic {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).driver.last_traffic
    }

    fn arrival(&mut self) -> Awaited<'_, ()> {
        Box::pin(self.inner().driver.arrival())
    }
}
