//! The world of `bench --case device`: piles of 5 × 5 × 4 touching spheres, with 2.6 contacts a body.

use islesleep::device::flags::{ADD_DYNAMIC, ADD_STATIC, NEVER_SLEEP};
use islesleep::device::{DeviceEvaluator, DeviceFeed, Pairs};
use islesleep::gpu::{Field, Gpu};
use islesleep::{Body, Evaluator, Link, Motion, Policy, Settings, wgpu};
use wgpu::util::DeviceExt;

use super::rig::LONG_STEP;

pub const PILE: u32 = 100;

/// The ground has the index after the bodies. The first `awake` of those never sleep.
#[derive(Clone, Copy)]
pub struct Piles {
    pub bodies: u32,
    pub awake: u32,
}

impl Piles {
    pub fn position(self, body: u32) -> [f32; 3] {
        let (pile, row) = (body / PILE, f64::from(self.bodies / PILE).sqrt() as u32 + 1);
        [
            (7 * (pile % row) + body % 5) as f32,
            (body % PILE / 25) as f32 + 0.5,
            (7 * (pile / row) + body / 5 % 5) as f32,
        ]
    }

    /// Those of the first so many bodies.
    pub fn contacts(self, bodies: u32) -> impl Iterator<Item = [u32; 2]> {
        (0..bodies).flat_map(move |body| {
            let below = if body % PILE >= 25 { body - 25 } else { self.bodies };
            let beside = [(body % 5 > 0).then(|| body - 1), (body / 5 % 5 > 0).then(|| body - 5)];
            beside.into_iter().flatten().chain([below]).map(move |other| [body, other])
        })
    }

    pub fn evaluator(self, mut sleep: Evaluator) -> islesleep::Result<Evaluator> {
        let dynamic = |body| {
            Body::dynamic().with_position(self.position(body)).with_can_sleep(body >= self.awake)
        };
        let bodies = (0..self.bodies).map(dynamic).chain([Body::fixed()]);
        let handles =
            bodies.map(|body| sleep.add_body(&body)).collect::<islesleep::Result<Vec<_>>>()?;
        for [a, b] in self.contacts(self.bodies) {
            sleep.add_link(&Link::contact(handles[a as usize], handles[b as usize]), true)?;
        }
        Ok(sleep)
    }

    /// One in which all that may sleep does.
    pub fn device_evaluator(self, gpu: &Gpu, policy: Policy) -> anyhow::Result<DeviceEvaluator> {
        let buffer = |contents: &[u8]| {
            let (need, have) = (contents.len() as u64, gpu.device().limits().max_buffer_size);
            anyhow::ensure!(need <= have, TooLarge);
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
            Ok(gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("bench piles"),
                contents,
                usage,
            }))
        };
        let motions: Vec<_> =
            (0..=self.bodies).map(|body| Motion::at(self.position(body))).collect();
        let flags = (0..self.bodies)
            .map(|body| ADD_DYNAMIC | if body < self.awake { NEVER_SLEEP } else { 0 });
        let (flags, pairs): (Vec<_>, Vec<_>) =
            (flags.chain([ADD_STATIC]).collect(), self.contacts(self.bodies).collect());
        let (motions, count) =
            (buffer(bytemuck::cast_slice(&motions))?, buffer(&(pairs.len() as u32).to_le_bytes())?);
        let forces = buffer(bytemuck::cast_slice(&vec![[0.0, 9.81f32, 0.0]; pairs.len()]))?;

        let at = |offset| Field::new(&motions, offset, size_of::<Motion>() as u64);
        let contacts = Pairs::new(
            Field::new(&buffer(bytemuck::cast_slice(&pairs))?, 0, 8),
            Field::new(&count, 0, 4),
            pairs.len() as u32,
        );
        let feed = DeviceFeed::new(
            self.bodies + 1,
            &buffer(bytemuck::cast_slice(&flags))?,
            at(0),
            contacts,
        );
        let feed =
            feed.with_rotations(at(12)).with_velocities(at(28)).with_angular_velocities(at(40));
        let feed = feed.with_forces(Field::new(&forces, 0, 12)).with_mass(1.0);
        let mut sleep = DeviceEvaluator::new(gpu, Settings::default().with_policy(policy), &feed)
            .map_err(|error| match error {
            islesleep::Error::Gpu(islesleep::GpuError::LimitTooLow { .. }) => {
                anyhow::Error::msg(TooLarge)
            }
            error => error.into(),
        })?;
        step(gpu, &mut sleep, LONG_STEP)?;
        gpu.queue().write_buffer(
            &count,
            0,
            &(self.contacts(self.awake).count() as u32).to_le_bytes(),
        );
        Ok(sleep)
    }
}

/// The world does not fit in the adapter's buffers.
#[derive(Debug)]
pub struct TooLarge;

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("this adapter's bindings are too small")
    }
}

/// Takes a step, and waits for it.
pub fn step(gpu: &Gpu, sleep: &mut DeviceEvaluator, dt: f32) -> anyhow::Result<()> {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    sleep.encode_begin_step(&mut encoder, dt)?;
    sleep.encode_wakes(&mut encoder)?;
    sleep.encode_end_step(&mut encoder)?;
    gpu.queue().submit([encoder.finish()]);
    gpu.device().poll(wgpu::PollType::wait_indefinitely())?;
    Ok(())
}
