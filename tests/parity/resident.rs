//! A host whose motion and link forces are in its own GPU buffers.

use islesleep::gpu::{ActiveSet, Feed, Field, Gpu};
use islesleep::{
    Backend, Body, Error, Evaluator, Event, GpuError, Link, Motion, Policy, Result, Settings,
    State, wgpu,
};
use wgpu::BufferUsages as Usage;

use crate::devices;
use crate::piles::{Pile, frontier};
use crate::twins::{DT, Twins};

/// An awkward layout: motion after a header, with a gap between bodies, and split over two buffers.
const HEADER: u64 = 20;
const STRIDE: u64 = 60;
const SPLIT: usize = 2500;

pub struct Host {
    pub gpu: Gpu,
    bodies: [wgpu::Buffer; 2],
    forces: wgpu::Buffer,
    pub active: Option<ActiveSet>,
}

pub fn buffer(gpu: &Gpu, size: u64, usage: Usage) -> wgpu::Buffer {
    gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

impl Host {
    /// Copies the evaluator's world into new buffers, and binds them.
    pub fn attach(gpu: &Gpu, sleep: &mut Evaluator) -> Self {
        let storage = |size: u64| buffer(gpu, size, Usage::STORAGE | Usage::COPY_DST);
        let host = Self {
            gpu: gpu.clone(),
            bodies: [(); 2].map(|()| storage(HEADER + STRIDE * 4000)),
            forces: storage(16 * 8000),
            active: None,
        };
        for body in sleep.bodies() {
            host.set_motion(body.index(), &sleep.motion(body).unwrap());
        }
        for link in sleep.links() {
            host.set_force(
                link.index(),
                sleep.link(link).unwrap().load().force().unwrap_or_default(),
            );
        }
        let at = |word: u64| {
            Field::new(&host.bodies[0], HEADER + 4 * word, STRIDE).then(
                SPLIT as u32,
                &host.bodies[1],
                HEADER + 4 * word,
                STRIDE,
            )
        };
        let feed = Feed::new(at(0), at(3), at(7), at(10)).with_link_forces(Field::new(
            &host.forces,
            4,
            16,
        ));
        sleep.bind_feed(&feed.with_workgroup_size(128)).unwrap();
        host
    }

    pub fn set_motion(&self, index: usize, motion: &Motion) {
        let part = usize::from(index >= SPLIT);
        let offset = HEADER + STRIDE * (index - part * SPLIT) as u64;
        self.gpu.queue().write_buffer(&self.bodies[part], offset, bytemuck::bytes_of(motion));
    }

    fn set_force(&self, index: usize, force: [f32; 3]) {
        self.gpu.queue().write_buffer(
            &self.forces,
            4 + 16 * index as u64,
            bytemuck::bytes_of(&force),
        );
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device().create_command_encoder(&Default::default())
    }

    pub fn wait(&self) {
        self.gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    /// One step. Queue writes stand in for a solver, so the first half is submitted before them.
    pub fn step(
        &mut self,
        sleep: &mut Evaluator,
        solve: impl FnOnce(&Self, &Evaluator),
    ) -> Result<Vec<Event>> {
        sleep.begin_step()?;
        let mut encoder = self.encoder();
        self.active = Some(sleep.encode_active_set(&mut encoder)?);
        self.gpu.queue().submit([encoder.finish()]);
        solve(self, sleep);
        let mut encoder = self.encoder();
        sleep.encode_end_step(&mut encoder, DT)?;
        self.gpu.queue().submit([encoder.finish()]);
        self.wait();
        pollster::block_on(sleep.finish_step())?;
        Ok(sleep.events().to_vec())
    }

    pub fn read(&self, source: &wgpu::Buffer, words: usize) -> Vec<u32> {
        let staging = buffer(&self.gpu, source.size(), Usage::MAP_READ | Usage::COPY_DST);
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(source, 0, &staging, 0, source.size());
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., Result::unwrap);
        self.gpu.queue().submit([encoder.finish()]);
        self.wait();
        // Another test that polls this device may still be running the callback.
        while staging.get_mapped_range(..).is_err() {
            std::thread::yield_now();
        }
        bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).unwrap()[..4 * words])
    }

    pub fn assert_sees_the_active_set(&self, sleep: &Evaluator) {
        let active = self.active.as_ref().unwrap();
        let indices: Vec<u32> = sleep.active().iter().map(|body| body.index() as u32).collect();
        assert_eq!(self.read(active.list(), indices.len()), indices);
        let args = self.read(active.dispatch_args(), 4);
        let groups = (indices.len() as u32).div_ceil(128);
        assert!((groups..groups + args[1]).contains(&(args[0] * args[1])), "{args:?}");
        assert_eq!(args[2..], [1, indices.len() as u32]);
        let states = self.read(active.states(), sleep.bodies().last().unwrap().index() + 1);
        for body in sleep.bodies().skip(1) {
            let code = [State::Pending, State::Awake, State::Checking, State::Asleep]
                .iter()
                .position(|&state| Ok(state) == sleep.state(body));
            assert_eq!(states[body.index()] as usize, code.unwrap() + 1);
        }
        assert_eq!(states[0], 0, "the ground");
    }
}

/// The ground, and `count` bodies on it in pairs.
pub fn pairs(sleep: &mut Evaluator, count: usize) -> Result<Vec<islesleep::BodyHandle>> {
    let ground = sleep.add_body(&Body::fixed())?;
    let mut bodies = Vec::new();
    for index in 0..count {
        let body = sleep.add_body(&Body::dynamic())?;
        sleep.add_link(
            &Link::contact(body, if index % 2 == 0 { ground } else { bodies[index - 1] }),
            true,
        )?;
        bodies.push(body);
    }
    Ok(bodies)
}

#[test]
fn a_resident_feed_decides_as_the_reference_does_across_buffers_and_pages() {
    for gpu in [devices::shared(), devices::cramped()] {
        let mut twins = Twins::on(Settings::default(), [Backend::gpu(gpu)]);
        let bodies = twins.each(|twin| pairs(twin, 6000));
        let mut host = Host::attach(gpu, &mut twins.0[1]);
        let mut rng = fastrand::Rng::with_seed(9);
        for step in 0..100 {
            for &body in bodies.iter().filter(|_| step % 10 == 0 && rng.u8(..20) == 0) {
                twins.each(|twin| {
                    twin.wake(
                        body,
                        if body.index() % 2 == 0 { islesleep::Wake::Weak } else { true.into() },
                    )
                });
            }
            let [reference, resident] = &mut twins.0[..] else { unreachable!() };
            reference.begin_step().unwrap();
            let events = host.step(resident, |host, resident| {
                if step % 10 == 0 {
                    host.assert_sees_the_active_set(resident);
                }
                for body in
                    rng.choose_multiple(resident.active().to_vec(), resident.active().len() / 60)
                {
                    let mut motion = Motion::at([rng.f32() * 0.03, 0.0, 0.0]);
                    motion.angular_velocity[1] =
                        if rng.u8(..30) == 0 { f32::NAN } else { rng.f32() * 0.03 };
                    host.set_motion(body.index(), &motion);
                    reference.report(body, &motion).unwrap();
                }
            });
            reference.end_step(DT).unwrap();
            assert_eq!(events.unwrap(), reference.events(), "step {step}");
            assert_eq!(resident.invalid_bodies(), reference.invalid_bodies());
        }
        assert!(twins.reference().totals().wakes > 1000 && twins.reference().counts().awake > 0);
    }
}

#[test]
fn a_resident_feed_checks_sleepers_against_the_hosts_link_forces() {
    let gpu = devices::cramped();
    let mut twins = Twins::on(frontier(), [Backend::gpu(gpu)]);
    let mut pile = Pile::build(&mut twins, 4, 40);
    let mut host = Host::attach(gpu, &mut twins.0[1]);
    let [reference, resident] = &mut twins.0[..] else { unreachable!() };
    for step in 0..60 {
        reference.begin_step().unwrap();
        let events = host.step(resident, |host, resident| {
            host.assert_sees_the_active_set(resident);
            for (link, force) in pile.shoves() {
                host.set_force(link.index(), force);
                reference
                    .report_load(link, &reference.link(link).unwrap().load().with_force(force))
                    .unwrap();
            }
        });
        reference.end_step(DT).unwrap();
        assert_eq!(events.unwrap(), reference.events(), "step {step}");
    }
    assert!(reference.totals().wakes > 10 && reference.counts().checking > 10);
}

#[test]
fn a_buffer_that_cannot_serve_is_refused_and_changes_nothing() {
    let gpu = devices::shared();
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(gpu)).unwrap();
    pairs(&mut sleep, 9).unwrap();
    let good = buffer(gpu, 160, Usage::STORAGE);
    let with_rotations = |field| {
        Feed::new(
            Field::new(&good, 0, 16),
            field,
            Field::new(&good, 4, 16),
            Field::new(&good, 0, 12),
        )
    };
    for (field, remedy) in [
        (Field::new(&good, 4, 16), "bind a larger one"),
        (Field::new(&good, u64::MAX - 3, 16), "bind a larger one"),
        (Field::new(&good, 2, 16), "multiples of 4"),
        (Field::new(&good, 0, 0), "multiples of 4"),
        (Field::new(&good, 0, 16).then(0, &good, 0, 16), "rising indices"),
        (Field::new(&buffer(gpu, 160, Usage::UNIFORM), 0, 16), "STORAGE"),
    ] {
        let error = sleep.bind_feed(&with_rotations(field)).unwrap_err();
        assert!(
            matches!(error, Error::Gpu(GpuError::HostBuffer { what: "rotation", .. })),
            "{error}"
        );
        assert!(error.to_string().contains(remedy), "{error}");
    }
    sleep.begin_step().unwrap();
    sleep.end_step(DT).unwrap();

    // The world then outgrows a feed that was large enough.
    sleep.bind_feed(&with_rotations(Field::new(&good, 0, 16))).unwrap();
    sleep.add_body(&Body::dynamic()).unwrap();
    sleep.begin_step().unwrap();
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    assert!(matches!(
        sleep.encode_active_set(&mut encoder),
        Err(Error::Gpu(GpuError::HostBuffer { .. }))
    ));
    let host = Host::attach(gpu, &mut sleep);
    sleep.encode_active_set(&mut host.encoder()).unwrap();
}

#[test]
fn frontier_refuses_a_feed_without_link_forces() {
    let gpu = devices::shared();
    let mut sleep =
        Evaluator::new(Settings::default().with_policy(Policy::Frontier), Backend::gpu(gpu))
            .unwrap();
    pairs(&mut sleep, 2).unwrap();
    let field = || Field::new(&buffer(gpu, 160, Usage::STORAGE), 0, 16);
    let error = sleep.bind_feed(&Feed::new(field(), field(), field(), field())).unwrap_err();
    assert!(error.to_string().contains("with_link_forces"), "{error}");
}

#[test]
fn resident_calls_out_of_order_are_refused() {
    let gpu = devices::device_with(wgpu::Limits::default());
    let mut sleep = Evaluator::new(Settings::default(), Backend::gpu(&gpu)).unwrap();
    let bodies = pairs(&mut sleep, 2).unwrap();
    let out_of_order =
        |result: Result<()>| assert!(matches!(result, Err(Error::OutOfOrder { .. })), "{result:?}");
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    out_of_order(sleep.encode_active_set(&mut encoder).map(drop));
    let host = Host::attach(&gpu, &mut sleep);
    out_of_order(sleep.encode_end_step(&mut encoder, DT));
    sleep.begin_step().unwrap();
    out_of_order(sleep.encode_end_step(&mut encoder, DT));
    out_of_order(sleep.try_finish_step().map(drop));
    assert!(matches!(sleep.end_step(DT), Err(Error::Unsupported { .. })));
    sleep.encode_active_set(&mut encoder).unwrap();
    out_of_order(sleep.snapshot().map(drop));
    sleep.encode_end_step(&mut encoder, DT).unwrap();
    out_of_order(sleep.wake(bodies[0], true));
    out_of_order(sleep.begin_step().map(drop));
    out_of_order(sleep.encode_active_set(&mut encoder).map(drop));

    // Nothing arrives until the host submits and polls.
    assert_eq!(sleep.try_finish_step(), Ok(None));
    gpu.queue().submit([encoder.finish()]);
    host.wait();
    assert_eq!(sleep.try_finish_step(), Ok(Some(&[][..])));
    assert!(sleep.explain(bodies[0]).unwrap().to_string().contains("has rested for 0.02 s"));
}
