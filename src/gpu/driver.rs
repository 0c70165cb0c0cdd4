//! Plans each step's uploads and passes, and sees them onto the device and back.

use super::active_set::Outputs;
use super::commands::Commands;
use super::equilibrium::EquilibriumPass;
use super::export::{self, Export};
use super::pipelines::Module;
use super::queued::QueuedWrites;
use super::readback::Readback;
use super::recordings::{Missed, Recordings};
use super::rest::{MotionRecords, RestPass};
use super::table::{Records, Table};
use super::verdicts::VerdictBuffers;
use super::{ActiveSet, Feed, Gpu};
use crate::backend::{Job, Memory, Wanted, WorldView};
use crate::equilibrium::{BalanceState, Taken};
use crate::rest::{RestReset, RestState, Verdicts};
use crate::world::World;
use crate::world::updates::Updates;
use crate::{Error, Motion, Result, Settings, Traffic};

/// Where motion comes from.
enum Source {
    Reports(Table),
    Resident(Box<Feed>, Outputs),
}

impl Source {
    fn with_records<T>(&self, gpu: &Gpu, visit: impl FnOnce(MotionRecords<'_>) -> T) -> T {
        match self {
            Self::Reports(table) => visit(
                [0, 3, 7, 10]
                    .map(|word| table.from(word))
                    .each_ref()
                    .map(|part| part as &dyn Records),
            ),
            Self::Resident(feed, _) => {
                visit(feed.motion(gpu).each_ref().map(|part| part as &dyn Records))
            }
        }
    }
}

pub(super) struct Driver {
    commands: Commands,
    source: Source,
    rest: RestPass,
    equilibrium: EquilibriumPass,
    queued: QueuedWrites,
    /// To be carried out from a resident host's buffers: a slot, the id of its thresholds, a reset.
    resets: Vec<[u32; 3]>,
    recordings: Recordings,
    verdicts: VerdictBuffers,
    /// The buffer and size that the planned commands end by filling.
    to_read: Option<(wgpu::Buffer, u64)>,
    readback: Option<Readback>,
    /// Under a resident feed: whether this step has its active set, and has put commands into the
    /// host's encoder.
    has_active_set: bool,
    has_encoded: bool,
    pub last_traffic: Traffic,
}

fn no_feed() -> Error {
    Error::Invariant("no feed is bound".to_owned())
}

impl Driver {
    pub fn new(gpu: &Gpu) -> Self {
        let commands = Commands::new(gpu);
        Self {
            source: Source::Reports(Table::new(
                &commands,
                "islesleep motion",
                size_of::<Motion>() / 4,
            )),
            rest: RestPass::new(&commands),
            equilibrium: EquilibriumPass::new(&commands),
            commands,
            queued: QueuedWrites::default(),
            resets: Vec::new(),
            recordings: Recordings::default(),
            verdicts: VerdictBuffers::new(gpu),
            to_read: None,
            readback: None,
            has_active_set: false,
            has_encoded: false,
            last_traffic: Traffic::default(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.commands.gpu
    }

    pub fn buffers_created(&self) -> u32 {
        self.commands.created
    }

    /// Compiles the shaders that these settings and the feed can come to need.
    pub fn compile(&self, settings: &Settings) {
        let needed = [
            (Module::Copy, true),
            (Module::Rest, true),
            (Module::Changes, true),
            (Module::Reset, self.feed().is_some()),
            (Module::Equilibrium, settings.is_frontier()),
            (Module::Watch, settings.is_frontier()),
        ];
        for (module, _) in needed.into_iter().filter(|(_, is_needed)| *is_needed) {
            self.gpu().pipelines.get(&self.gpu().device, module);
        }
    }

    pub fn feed(&self) -> Option<&Feed> {
        match &self.source {
            Source::Resident(feed, _) => Some(feed),
            Source::Reports(_) => None,
        }
    }

    /// Returns whether this is the first feed.
    pub fn bind(&mut self, feed: &Feed) -> bool {
        if let Source::Resident(bound, _) = &mut self.source {
            bound.as_mut().clone_from(feed);
            return false;
        }
        self.source = Source::Resident(Box::new(feed.clone()), Outputs::new());
        true
    }

    pub fn has_encoded_active_set(&self) -> bool {
        self.has_active_set && !self.is_dropped()
    }

    pub fn is_in_resident_step(&self) -> bool {
        self.has_encoded || !self.resets.is_empty()
    }

    pub fn reset(&mut self, view: WorldView<'_>, resets: &[(u32, RestReset)]) {
        if self.feed().is_none() {
            return self.queued.reset(view, resets);
        }
        let rows = &view.world.rows;
        let entry = |&(row, reset): &(u32, RestReset)| {
            [rows.slot(row as usize), rows.threshold_ids[row as usize], reset as u32]
        };
        self.resets.extend(resets.iter().map(entry));
    }

    pub fn import(&mut self, wanted: &Wanted, memory: &Memory) {
        self.queued.import(wanted, memory);
    }

    fn plan_queued(&mut self) -> Result<()> {
        self.queued.plan(&mut self.commands, &mut self.rest, &mut self.equilibrium)
    }

    /// Brings the GPU's copies up to date with the world.
    fn plan_updates(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
    ) -> Result<Option<ActiveSet>> {
        let world = view.world;
        let awake = world.rows.awake;
        let changed: Vec<u32> =
            updates.rows.take().into_iter().filter(|&row| (row as usize) < awake).collect();
        self.rest.update(&mut self.commands, view, updates, &changed)?;
        let active = match &mut self.source {
            Source::Resident(feed, outputs) => Some(outputs.update(
                &mut self.commands,
                world,
                updates,
                &changed,
                feed.workgroup_size,
            )?),
            Source::Reports(table) => {
                let moved = updates.motions.take().into_iter();
                let present = moved.filter(|&slot| world.bodies.slots.in_use(slot));
                table.write_each(
                    &mut self.commands,
                    present.map(|slot| (slot, world.motion(slot))),
                )?;
                table.grow(&mut self.commands, world.bodies.core.len() as u32)?;
                None
            }
        };
        Ok(active)
    }

    pub fn plan_active_set(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
    ) -> Result<ActiveSet> {
        let missed = self.recordings.take_missed();
        self.commands.repeat(missed.updates);
        self.resets.splice(..0, missed.resets);
        self.has_active_set = true;
        let active = self.plan_updates(view, updates)?;
        self.plan_queued()?;
        self.commands.end_updates();
        let gpu = self.gpu().clone();
        self.source.with_records(&gpu, |motion| {
            self.rest.reset(&mut self.commands, motion, &self.resets)
        })?;
        active.ok_or_else(no_feed)
    }

    /// Brings the host's buffers up to date between steps.
    pub fn refresh(&mut self, world: &World, updates: &mut Updates) -> Result<ActiveSet> {
        let Source::Resident(feed, outputs) = &mut self.source else { return Err(no_feed()) };
        let active = outputs.refresh(&mut self.commands, world, updates, feed.workgroup_size);
        self.last_traffic.upload_bytes += std::mem::take(&mut self.commands.traffic.upload_bytes);
        active
    }

    pub fn plan_step(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        job: &Job,
    ) -> Result<()> {
        let world = view.world;
        let (awake, work) = (world.rows.awake, &job.work);
        let is_idle = awake == 0 && work.watched.is_empty() && !self.has_encoded;
        if !is_idle || self.feed().is_some() {
            self.plan_updates(view, updates)?;
        }
        if is_idle && self.commands.is_empty() {
            // Nothing is judged, and no rest state will be read before it is reset again.
            self.queued.forget_rest_states();
            return Ok(());
        }
        self.plan_queued()?;
        self.equilibrium.update(&mut self.commands, world, updates, work)?;

        self.commands.end_updates();
        let gpu = self.gpu().clone();
        let host_loads: Vec<_> = match &self.source {
            Source::Resident(feed, _) => feed.loads(&gpu).collect(),
            Source::Reports(_) => Vec::new(),
        };
        let filled = self.verdicts.plan(&mut self.commands, job, awake, |commands, output| {
            self.source.with_records(&gpu, |motion| {
                self.rest.judge(commands, motion, awake, output.0)?;
                self.equilibrium.judge(commands, work, motion, &host_loads, output)
            })
        })?;
        self.to_read = Some(filled);
        Ok(())
    }

    /// Encodes what was planned into a host's encoder.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let is_empty = self.commands.is_empty();
        let work = Missed {
            updates: self.commands.encode(encoder),
            resets: std::mem::take(&mut self.resets),
        };
        // With nothing in it, the host is free to drop the encoder.
        if !is_empty {
            self.has_encoded = true;
            self.read_back_after(encoder);
            self.recordings.add(encoder, work);
        }
    }

    /// Submits what was planned, if anything was.
    pub fn submit(&mut self) {
        if !self.commands.is_empty() {
            let encoder = self.own_encoder();
            self.read_back_after(&encoder);
            let submission = self.finish(encoder);
            self.readback
                .iter_mut()
                .for_each(|readback| readback.submission = Some(submission.clone()));
        }
    }

    /// An encoder that holds what was planned.
    fn own_encoder(&mut self) -> wgpu::CommandEncoder {
        let descriptor = wgpu::CommandEncoderDescriptor { label: Some("islesleep") };
        let mut encoder = self.gpu().device.create_command_encoder(&descriptor);
        self.commands.encode(&mut encoder);
        encoder
    }

    #[allow(clippy::useless_conversion, reason = "wgpu 31 gives an option, and 30 does not")]
    fn finish(&mut self, encoder: wgpu::CommandEncoder) -> Option<wgpu::SubmissionIndex> {
        self.commands.traffic.submits += 1;
        self.gpu().queue.submit([encoder.finish()]).into()
    }

    fn read_back_after(&mut self, encoder: &wgpu::CommandEncoder) {
        if let Some((buffer, size)) = self.to_read.take() {
            self.commands.traffic.readback_bytes += size;
            self.readback = Some(Readback::after(encoder, &buffer, size));
        }
    }

    /// Whether the host has dropped the encoder that was last recorded into.
    pub fn is_dropped(&self) -> bool {
        self.recordings.last_is_dropped()
    }

    /// Goes back to before the step's active set was recorded.
    pub fn rewind(&mut self) {
        (self.readback, self.has_active_set) = (None, false);
    }

    pub async fn arrival(&mut self) {
        if let Some(readback) = &mut self.readback {
            readback.arrival().await;
        }
    }

    pub fn collect(
        &mut self,
        job: &Job,
        awake: usize,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool> {
        balances.clear();
        if let Some(readback) = &mut self.readback
            && !readback.has_arrived(&self.commands.gpu, wait)?
        {
            return Ok(false);
        }
        if let Some(readback) = self.readback.take() {
            self.recordings.finish()?;
            let gpu = &self.commands.gpu;
            self.commands.traffic.kernel_time = readback
                .read(|bytes| self.verdicts.unpack(gpu, bytes, job, awake, verdicts, balances))?;
            self.equilibrium.put_in_order(&job.work, balances);
            self.commands.next_round();
        }
        (self.has_active_set, self.has_encoded) = (false, false);
        let source = match &self.source {
            Source::Reports(table) => table.bytes(),
            Source::Resident(_, outputs) => outputs.bytes(),
        };
        let buffers = [
            source,
            self.commands.bytes(),
            self.rest.bytes(),
            self.equilibrium.bytes(),
            self.verdicts.bytes(),
        ];
        self.last_traffic = Traffic {
            device_bytes: buffers.iter().sum(),
            ..std::mem::take(&mut self.commands.traffic)
        };
        Ok(true)
    }

    pub fn export(&mut self, wanted: &Wanted) -> Result<Export> {
        // A step's traffic does not include questions about it.
        let traffic = self.commands.traffic;
        self.plan_queued()?;
        let (commands, equilibrium) = (&mut self.commands, &self.equilibrium);
        let parts = [
            export::plan::<RestState>(commands, &self.rest.states, &wanted.awake)?,
            export::plan::<BalanceState>(commands, &equilibrium.balance_state, &wanted.sleepers)?,
            export::plan::<Taken>(commands, &equilibrium.taken, &wanted.links)?,
        ];
        let encoder = self.own_encoder();
        let after = |buffer: &wgpu::Buffer| Readback::after(&encoder, buffer, buffer.size());
        let mut readbacks = parts.map(|buffers| buffers.iter().map(after).collect::<Vec<_>>());
        let submission = self.finish(encoder);
        readbacks
            .iter_mut()
            .flatten()
            .for_each(|readback| readback.submission = Some(submission.clone()));
        self.commands.next_round();
        self.commands.traffic = traffic;
        Ok(Export(readbacks))
    }
}
