//! A host with no solver, which feeds an evaluator and times its steps.

use std::time::{Duration, Instant};

use islesleep::gpu::{Feed, Field, Gpu};
use islesleep::{Evaluator, Motion, Result, wgpu};

pub const DT: f32 = 1.0 / 60.0;
/// A step in which every still body becomes ready.
pub const LONG_STEP: f32 = 0.6;

/// Where one step's time went.
#[derive(Clone, Copy, Default)]
pub struct Lap {
    /// Wakes and island upkeep.
    pub begin: Duration,
    /// Handing over the motion of the active set.
    pub report: Duration,
    /// Kernels, transfers and the island pass.
    pub end: Duration,
    /// The part of that in which a resident host has submitted, and waits for the device.
    pub waiting: Duration,
}

enum Feeding {
    /// The motion of the active set, as a solver would leave it.
    Host(Vec<Motion>),
    /// One feed for each buffer of link forces, if there are any. They take turns.
    Resident(Gpu, Vec<Feed>),
}

pub struct Rig {
    pub sleep: Evaluator,
    feeding: Feeding,
}

impl Rig {
    pub fn host_fed(sleep: Evaluator) -> Self {
        Self { sleep, feeding: Feeding::Host(Vec::new()) }
    }

    /// Puts every body's motion into buffers that the device's default limits allow. Each of
    /// `forces` has three floats for each link.
    pub fn resident(mut sleep: Evaluator, gpu: &Gpu, forces: Vec<wgpu::Buffer>) -> Result<Self> {
        const PER_BUFFER: usize = 1 << 22;
        const STRIDE: u64 = size_of::<Motion>() as u64;
        let motions = sleep.bodies().map(|body| sleep.motion(body)).collect::<Result<Vec<_>>>()?;
        let buffers: Vec<wgpu::Buffer> = motions
            .chunks(PER_BUFFER)
            .map(|motions| {
                let buffer = gpu.device().create_buffer(&wgpu::BufferDescriptor {
                    label: Some("bench motion"),
                    size: STRIDE * motions.len() as u64,
                    usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
                    mapped_at_creation: false,
                });
                gpu.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(motions));
                buffer
            })
            .collect();
        let at = |offset: u64| {
            let more = buffers.iter().zip((0..).step_by(PER_BUFFER)).skip(1);
            more.fold(Field::new(&buffers[0], offset, STRIDE), |field, (buffer, first)| {
                field.then(first, buffer, offset, STRIDE)
            })
        };
        let feed = Feed::new(at(0), at(12), at(28), at(40));
        let feeds: Vec<Feed> = forces
            .iter()
            .map(|forces| feed.clone().with_link_forces(Field::new(forces, 0, 12)))
            .collect();
        sleep.bind_feed(feeds.first().unwrap_or(&feed))?;
        Ok(Self { sleep, feeding: Feeding::Resident(gpu.clone(), feeds) })
    }

    pub fn step(&mut self, dt: f32) -> Result<Lap> {
        let sleep = &mut self.sleep;
        let start = Instant::now();
        let reordered = !sleep.events().is_empty() | !sleep.begin_step()?.is_empty();
        let mut lap = Lap { begin: start.elapsed(), ..Lap::default() };
        match &mut self.feeding {
            Feeding::Host(motions) => {
                if reordered || motions.len() != sleep.active().len() {
                    *motions = sleep
                        .active()
                        .iter()
                        .map(|&body| sleep.motion(body))
                        .collect::<Result<_>>()?;
                }
                // A solver's residue, so that every body has moved and must be uploaded.
                let residue = if sleep.totals().steps.is_multiple_of(2) { 1e-4 } else { -1e-4 };
                motions.iter_mut().for_each(|motion| motion.velocity[1] = residue);
                let start = Instant::now();
                sleep.report_all(motions)?;
                lap.report = start.elapsed();
                sleep.end_step(dt)?;
                lap.end = start.elapsed() - lap.report;
            }
            Feeding::Resident(gpu, feeds) => {
                if !feeds.is_empty() {
                    sleep.bind_feed(&feeds[sleep.totals().steps as usize % feeds.len()])?;
                }
                let start = Instant::now();
                let mut encoder = gpu.device().create_command_encoder(&Default::default());
                sleep.encode_active_set(&mut encoder)?;
                sleep.encode_end_step(&mut encoder, dt)?;
                let (commands, submitted) = (encoder.finish(), Instant::now());
                gpu.queue().submit([commands]);
                loop {
                    // A fault shows in the try that follows.
                    let _ = gpu.device().poll(wgpu::PollType::wait_indefinitely());
                    lap.waiting = submitted.elapsed();
                    if sleep.try_finish_step()?.is_some() {
                        break;
                    }
                }
                lap.end = start.elapsed();
            }
        }
        Ok(lap)
    }
}
