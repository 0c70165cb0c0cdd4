//! The `gpu` back end as the evaluator sees it. After any fault it refuses all work, since its
//! buffers can no longer be trusted.

use std::sync::{Mutex, PoisonError};

use super::driver::Driver;
use super::{ActiveSet, Feed, Gpu};
use crate::backend::{Awaited, Job, Kernels, Memory, Wanted};
use crate::rest::RestReset;
use crate::world::World;
use crate::world::dirty::Dirty;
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

    pub fn bind(&mut self, world: &mut World, feed: &Feed) {
        if self.inner().driver.bind(feed) {
            world.rows.moved = Dirty::new(false);
            world.restated = Dirty::new(true);
            (0..world.bodies.core.len() as u32).for_each(|slot| world.restated.insert(slot));
            (0..world.rows.awake as u32).for_each(|row| world.rows.changed.insert(row));
        }
    }

    pub fn has_encoded_active_set(&mut self) -> bool {
        self.inner().driver.has_encoded_active_set()
    }

    pub fn encode_active_set(
        &mut self,
        world: &mut World,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<ActiveSet> {
        let active = self.inner().run(|driver| driver.plan_active_set(world))?;
        self.encode(encoder).map(|()| active)
    }

    pub fn encode_step(
        &mut self,
        world: &mut World,
        job: &Job,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        self.inner().run(|driver| driver.plan_step(world, job))?;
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
    fn attach(&mut self, world: &mut World) {
        for list in [&mut world.rows.changed, &mut world.rows.moved, &mut world.links.reloaded] {
            *list = Dirty::new(true);
        }
        (0..world.rows.awake as u32).for_each(|row| world.rows.changed.insert(row));
        world.rows.handles.iter().for_each(|body| world.rows.moved.insert(body.index));
    }

    fn reset(&mut self, world: &World, resets: &[(u32, RestReset)]) {
        self.inner().driver.reset(world, resets);
    }

    fn launch(&mut self, world: &mut World, job: &Job) -> Result<()> {
        self.inner().run(|driver| driver.plan_step(world, job).map(|()| driver.submit()))
    }

    fn collect(
        &mut self,
        world: &mut World,
        job: &Job,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool> {
        self.inner().run(|driver| driver.collect(world, job, balances, wait))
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
