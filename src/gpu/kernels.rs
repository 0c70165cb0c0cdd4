//! The `gpu` back end as the evaluator sees it. After any fault it refuses all work, since its
//! buffers can no longer be trusted.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::device::{CAN_WAIT, LateAnswer, ready_now};
use super::driver::Driver;
use super::export::Export;
use super::{ActiveSet, Feed, Gpu};
use crate::backend::{Awaited, Job, Kernels, Memory, Wanted, WorldView};
use crate::rest::{RestReset, Verdicts};
use crate::world::World;
use crate::world::updates::{Dirty, Updates};
use crate::{Error, Result, Settings, Traffic};

struct Guarded {
    driver: Driver,
    /// The first. A question on its way may find it, too.
    fault: Arc<OnceLock<Error>>,
    /// Allocations of which a browser has yet to say whether they worked. They are heard in order, since one
    /// that failed spoils the calls after it.
    unconfirmed: Vec<LateAnswer>,
}

/// Keeps the error of an outcome, if it is the first.
fn note<T>(fault: &OnceLock<Error>, outcome: Result<T>) -> Result<T> {
    outcome.inspect_err(|error| _ = fault.set(error.clone()))
}

impl Guarded {
    fn check(&mut self) -> Result<()> {
        while let Some(answer) = self.unconfirmed.first_mut().and_then(ready_now) {
            let _ = note(&self.fault, answer);
            drop(self.unconfirmed.remove(0));
        }
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    fn run<T>(&mut self, work: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
        self.check()?;
        let (gpu, buffers) = (self.driver.gpu().clone(), self.driver.buffers_created());
        let (outcome, late) = gpu.guarded(|| work(&mut self.driver));
        self.unconfirmed.extend(late.filter(|_| self.driver.buffers_created() != buffers));
        note(&self.fault, outcome)
    }

    fn start_export(&mut self, wanted: &Wanted) -> Result<Export> {
        if self.driver.is_in_resident_step() {
            return Err(Error::OutOfOrder {
                call: "a call that reads the GPU's timers",
                remedy: "under a resident feed, make it between steps",
            });
        }
        self.run(|driver| driver.export(wanted))
    }
}

/// Reading state back changes buffers, but to the host it is a question, asked through `&self`.
pub(crate) struct GpuKernels(Mutex<Guarded>);

impl GpuKernels {
    pub fn new(gpu: &Gpu, settings: &Settings) -> Result<Self> {
        let (driver, late) = gpu.guarded(|| {
            let driver = Driver::new(gpu);
            driver.compile(settings);
            Ok(driver)
        });
        Ok(Self(Mutex::new(Guarded {
            driver: driver?,
            fault: Arc::default(),
            unconfirmed: Vec::from_iter(late),
        })))
    }

    fn inner(&mut self) -> &mut Guarded {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> MutexGuard<'_, Guarded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
            self.set_up(&world.settings);
        }
        Ok(())
    }

    pub fn has_encoded_active_set(&mut self) -> bool {
        self.inner().driver.has_encoded_active_set()
    }

    /// Whether the host has dropped the encoder that was last recorded into.
    pub fn is_dropped(&mut self) -> bool {
        self.inner().driver.is_dropped()
    }

    pub fn encode_active_set(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<ActiveSet> {
        let active = self.inner().run(|driver| driver.plan_active_set(view, updates))?;
        self.record(encoder).map(|()| active)
    }

    pub fn encode_step(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        job: &Job,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        self.inner().run(|driver| driver.plan_step(view, updates, job))?;
        self.record(encoder)
    }

    /// Planning comes first and apart, so that its faults leave the host's encoder untouched.
    fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.inner().run(|driver| {
            driver.record(encoder);
            Ok(())
        })
    }

    pub fn refresh(&mut self, world: &World, updates: &mut Updates) -> Result<ActiveSet> {
        self.inner().run(|driver| driver.refresh(world, updates))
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
        _: &mut Vec<u8>,
    ) -> Result<()> {
        self.inner().run(|driver| driver.plan_step(view, updates, job).map(|()| driver.submit()))
    }

    fn set_up(&mut self, settings: &Settings) {
        // A fault is for the next step, which can be repeated on another back end.
        let _ = self.inner().run(|driver| {
            driver.compile(settings);
            Ok(())
        });
    }

    fn collect(
        &mut self,
        world: &World,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool> {
        let inner = self.inner();
        inner.check()?;
        if inner.driver.is_dropped() {
            inner.driver.rewind();
            return Err(Error::OutOfOrder {
                call: "try_finish_step or finish_step",
                remedy: "the command encoder was dropped without being submitted, so record the step again from encode_active_set",
            });
        }
        if !inner.unconfirmed.is_empty() {
            return Ok(false);
        }
        inner.run(|driver| driver.collect(job, world.rows.awake, verdicts, balances, wait))
    }

    fn export(&self, _: &World, wanted: &Wanted) -> Result<Memory> {
        if wanted.is_empty() {
            return Ok(Memory::default());
        }
        if !CAN_WAIT {
            return Err(Error::Unsupported {
                what: "reading timers back waits for the GPU, which needs the `blocking` feature and no browser",
                remedy: "await explain_async, survey_async or snapshot_async",
            });
        }
        let mut inner = self.lock();
        let export = inner.start_export(wanted)?;
        inner.run(|driver| export.wait(driver.gpu()))
    }

    fn export_later(&self, _: &World, wanted: &Wanted) -> Awaited<'static, Result<Memory>> {
        if wanted.is_empty() {
            return Box::pin(async { Ok(Memory::default()) });
        }
        let mut inner = self.lock();
        let export = inner.start_export(wanted);
        // The last allocations are this reading's own.
        let (gpu, unconfirmed) =
            (inner.driver.gpu().clone(), inner.unconfirmed.pop_if(|_| export.is_ok()));
        let fault = inner.fault.clone();
        Box::pin(async move {
            let mut export = export?;
            if let Some(late) = unconfirmed {
                note(&fault, late.await)?;
            }
            export.arrival().await;
            gpu.guarded(|| export.read()).0
        })
    }

    fn import(&mut self, _: &World, wanted: &Wanted, memory: &Memory) {
        self.inner().driver.import(wanted, memory);
    }

    fn traffic(&self) -> Traffic {
        self.lock().driver.last_traffic
    }

    fn arrival(&mut self) -> Awaited<'_, ()> {
        let inner = self.inner();
        Box::pin(async {
            while let Some(late) = inner.unconfirmed.first_mut() {
                let _ = note(&inner.fault, late.await);
                drop(inner.unconfirmed.remove(0));
            }
            inner.driver.arrival().await;
        })
    }
}
