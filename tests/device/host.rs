//! A scripted host, which keeps its world on the CPU and uploads it for each phase.

use std::mem::offset_of;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use islesleep::device::flags::*;
use islesleep::device::{DeviceEvaluator, DeviceFeed, Inspection, JointLoad, Pairs, Report};
use islesleep::gpu::{Field, Gpu};
use islesleep::{Motion, Policy, Settings, State, wgpu};

use crate::devices;

pub const DT: f32 = 1.0 / 60.0;
pub const DELAY: u32 = 30;
pub const G: f32 = 9.81;
pub const WORLDS: usize = 4;
pub const MANY_EVENTS: u32 = 1000;

pub fn island() -> Settings {
    Settings::default().with_policy(Policy::Island)
}

pub fn frontier() -> Settings {
    Settings::default().with_policy(Policy::Frontier)
}

/// A device with wgpu's default limits.
pub fn gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        devices::device_with(wgpu::Limits::default())
            .with_timeout(std::time::Duration::from_secs(600))
    });
    &GPU
}

pub fn buffer(gpu: &Gpu, bytes: usize) -> wgpu::Buffer {
    use wgpu::BufferUsages as Usage;
    let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
    gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}

pub fn submit<T>(gpu: &Gpu, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let outcome = record(&mut encoder);
    gpu.queue().submit([encoder.finish()]);
    outcome
}

pub fn read(gpu: &Gpu, buffer: &wgpu::Buffer) -> Vec<u32> {
    let (sender, receiver) = std::sync::mpsc::channel();
    wgpu::util::DownloadBuffer::read_buffer(
        gpu.device(),
        gpu.queue(),
        &buffer.slice(..),
        move |bytes| {
            sender.send(bytemuck::pod_collect_to_vec(&bytes.unwrap())).unwrap();
        },
    );
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    receiver.recv().unwrap()
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub motion: Motion,
    pub radius: f32,
    pub mass: f32,
    pub profile: u32,
    pub world: u32,
    pub inertia: [f32; 3],
    pub frame: [f32; 4],
    pub gravity_scale: f32,
    pub locked_axes: u32,
    pub force: [f32; 3],
    pub torque: [f32; 3],
}

pub const BALL: Record = Record {
    motion: Motion::IDENTITY,
    radius: 0.5,
    mass: 1.0,
    profile: 0,
    world: 0,
    inertia: [0.1; 3],
    frame: Motion::IDENTITY.rotation,
    gravity_scale: 1.0,
    locked_axes: 0,
    force: [0.0; 3],
    torque: [0.0; 3],
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Contact {
    pub ends: [u32; 2],
    pub force: [f32; 3],
    pub point: [f32; 3],
    pub normal: [f32; 3],
    pub friction: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Joint {
    pub ends: [u32; 2],
    pub load: JointLoad,
}

pub struct Buffers {
    pub bodies: wgpu::Buffer,
    pub flags: wgpu::Buffer,
    pub resets: wgpu::Buffer,
    pub contacts: wgpu::Buffer,
    pub joints: wgpu::Buffer,
    pub counts: wgpu::Buffer,
    room: u32,
}

impl Buffers {
    /// With room for four contacts and a joint to a body.
    pub fn new(room: u32) -> Self {
        let new = |bytes: usize| buffer(gpu(), bytes * room as usize);
        let (bodies, contacts) = (new(size_of::<Record>()), new(4 * size_of::<Contact>()));
        Self {
            bodies,
            flags: new(4),
            resets: buffer(gpu(), 4 * WORLDS),
            contacts,
            joints: new(size_of::<Joint>()),
            counts: buffer(gpu(), 8),
            room,
        }
    }

    pub fn of_body(&self, offset: usize) -> Field {
        Field::new(&self.bodies, offset as u64, size_of::<Record>() as u64)
    }

    pub fn of_contact(&self, offset: usize) -> Field {
        Field::new(&self.contacts, offset as u64, size_of::<Contact>() as u64)
    }

    fn of_joint(&self, offset: usize) -> Field {
        Field::new(&self.joints, offset as u64, size_of::<Joint>() as u64)
    }

    /// Positions and pairs.
    pub fn least(&self) -> DeviceFeed {
        let contacts =
            Pairs::new(self.of_contact(0), Field::new(&self.counts, 0, 4), 4 * self.room);
        let joints = Pairs::new(self.of_joint(0), Field::new(&self.counts, 4, 4), self.room);
        DeviceFeed::new(self.room, &self.flags, self.of_body(0), contacts)
            .with_joints(joints)
            .with_event_capacity(64)
    }

    /// All but profiles and points.
    pub fn usual(&self) -> DeviceFeed {
        self.least()
            .with_rotations(self.of_body(offset_of!(Motion, rotation)))
            .with_velocities(self.of_body(offset_of!(Motion, velocity)))
            .with_angular_velocities(self.of_body(offset_of!(Motion, angular_velocity)))
            .with_radii(self.of_body(offset_of!(Record, radius)), 0.25..=2.0)
            .with_masses(self.of_body(offset_of!(Record, mass)))
            .with_worlds(self.of_body(offset_of!(Record, world)), &self.resets)
            .with_forces(self.of_contact(offset_of!(Contact, force)))
            .with_normals(self.of_contact(offset_of!(Contact, normal)))
    }

    /// All but profiles. It has the random games' room for events, and so shares their shaders.
    pub fn full(&self) -> DeviceFeed {
        self.usual()
            .with_event_capacity(MANY_EVENTS)
            .with_points(self.of_contact(offset_of!(Contact, point)))
            .with_frictions(self.of_contact(offset_of!(Contact, friction)))
            .with_joint_loads(self.of_joint(offset_of!(Joint, load)))
            .with_inertias(self.of_body(offset_of!(Record, inertia)))
            .with_inertia_frames(self.of_body(offset_of!(Record, frame)))
            .with_gravity_scales(self.of_body(offset_of!(Record, gravity_scale)))
            .with_locked_axes(self.of_body(offset_of!(Record, locked_axes)))
            .with_applied_forces(self.of_body(offset_of!(Record, force)))
            .with_applied_torques(self.of_body(offset_of!(Record, torque)))
    }
}

/// Every step is checked against an `Evaluator`.
pub struct Host {
    pub sleep: DeviceEvaluator,
    pub buffers: Buffers,
    pub dt: f32,
    pub bodies: Vec<Record>,
    pub flags: Vec<u32>,
    pub resets: [u32; WORLDS],
    /// All that touches. Only what a solver would find is listed.
    pub contacts: Vec<Contact>,
    /// Listed before the next step's solver, and found not to touch.
    pub near_misses: Vec<Contact>,
    pub joints: Vec<Joint>,
    /// As the solver last saw them.
    pub states: Vec<u32>,
    pub is_verified: bool,
}

impl Host {
    pub fn new(settings: Settings) -> Self {
        Self::with_feed(settings, 64, Buffers::usual)
    }

    pub fn with_feed(
        settings: Settings,
        room: u32,
        feed: impl FnOnce(&Buffers) -> DeviceFeed,
    ) -> Self {
        let host = Self::unverified(settings, room, feed);
        Self { sleep: host.sleep.verified().unwrap(), is_verified: true, ..host }
    }

    pub fn unverified(
        settings: Settings,
        room: u32,
        feed: impl FnOnce(&Buffers) -> DeviceFeed,
    ) -> Self {
        let buffers = Buffers::new(room);
        let sleep = DeviceEvaluator::new(gpu(), settings, &feed(&buffers)).unwrap();
        let (bodies, flags, contacts, joints, states) = Default::default();
        Self {
            sleep,
            buffers,
            dt: DT,
            bodies,
            flags,
            resets: [0; WORLDS],
            contacts,
            near_misses: Vec::new(),
            joints,
            states,
            is_verified: false,
        }
    }

    /// Goes over to new buffers, which need no copy since each step uploads all.
    pub fn move_to(&mut self, room: u32, feed: impl FnOnce(&Buffers) -> DeviceFeed) {
        self.buffers = Buffers::new(room);
        submit(gpu(), |encoder| self.sleep.set_feed(encoder, &feed(&self.buffers))).unwrap();
    }

    pub fn add(&mut self, flags: u32) -> u32 {
        self.bodies.push(BALL);
        self.flags.push(flags);
        self.bodies.len() as u32 - 1
    }

    /// The second bears so many kilograms of the first.
    pub fn lay(&mut self, upper: u32, lower: u32, kilograms: f32) {
        self.contacts.push(Contact {
            ends: [upper, lower],
            force: [0.0, kilograms * G, 0.0],
            point: [0.0; 3],
            normal: [0.0, 1.0, 0.0],
            friction: 0.5,
        });
    }

    pub fn weld(&mut self, body: u32, other: u32) {
        self.joints.push(Joint { ends: [body, other], load: JointLoad::zeroed() });
    }

    pub fn part(&mut self, body: u32, other: u32) {
        self.contacts.retain(|it| it.ends != [body, other] && it.ends != [other, body]);
    }

    /// A static body, and so many on it, from the bottom up.
    pub fn stack(&mut self, height: u32) -> Vec<u32> {
        let mut bodies = vec![self.add(ADD_STATIC)];
        for level in 0..height {
            bodies.push(self.add(ADD_DYNAMIC));
            self.lay(bodies[level as usize + 1], bodies[level as usize], (height - level) as f32);
        }
        bodies
    }

    pub fn motion(&mut self, body: u32) -> &mut Motion {
        &mut self.bodies[body as usize].motion
    }

    pub fn flag(&mut self, body: u32, flags: u32) {
        self.flags[body as usize] |= flags;
    }

    fn write<T: Pod>(buffer: &wgpu::Buffer, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        gpu().queue().write_buffer(buffer, 0, &bytes[..bytes.len().min(buffer.size() as usize)]);
    }

    /// Lists the contacts of what is awake, and of the other kinds that were added or moved.
    fn collide(&mut self) -> Vec<Contact> {
        self.states = read(gpu(), self.sleep.active().states());
        let near_misses = std::mem::take(&mut self.near_misses);
        let is_listed = |end: &u32| match self.states.get(*end as usize) {
            Some(0) => self
                .flags
                .get(*end as usize)
                .is_none_or(|flags| flags & (MOVED | ADD_STATIC | ADD_KINEMATIC) != 0),
            Some(3 | 4) => self.flags[*end as usize] & ADD_ASLEEP != 0,
            state => state.is_none_or(|&state| state == 2),
        };
        let listed: Vec<_> = near_misses
            .iter()
            .chain(&self.contacts)
            .filter(|it| it.ends.iter().any(is_listed))
            .copied()
            .collect();
        Self::write(&self.buffers.contacts, &listed);
        Self::write(&self.buffers.joints, &self.joints);
        Self::write(&self.buffers.counts, &[listed.len() as u32, self.joints.len() as u32]);
        listed
    }

    /// Gives the list before the wakes, and after.
    pub fn step_with(&mut self, mut solve: impl FnMut(u32, &mut Motion)) -> [Vec<Contact>; 2] {
        Self::write(&self.buffers.bodies, &self.bodies);
        Self::write(&self.buffers.flags, &self.flags);
        Self::write(&self.buffers.resets, &std::mem::take(&mut self.resets));
        submit(gpu(), |encoder| self.sleep.encode_begin_step(encoder, self.dt)).unwrap();
        let first = self.collide();
        submit(gpu(), |encoder| self.sleep.encode_wakes(encoder)).unwrap();
        let second = self.collide();
        for (body, record) in
            (0..).zip(&mut self.bodies).filter(|(body, _)| self.states[*body as usize] == 2)
        {
            solve(body, &mut record.motion);
        }
        Self::write(&self.buffers.bodies, &self.bodies);
        submit(gpu(), |encoder| self.sleep.encode_end_step(encoder)).unwrap();
        self.flags.fill(0);
        if self.is_verified {
            gpu().block_on(self.sleep.verify()).unwrap_or_else(|error| panic!("{error}"));
        }
        [first, second]
    }

    /// Bodies coast.
    pub fn run(&mut self, steps: u32) {
        let dt = self.dt;
        (0..steps).for_each(|_| _ = self.step_with(|_, motion| coast(motion, dt)));
    }

    pub fn report(&mut self) -> Report {
        gpu().block_on(self.sleep.report()).unwrap()
    }

    pub fn inspect(&mut self) -> Inspection {
        gpu().block_on(self.sleep.inspect()).unwrap()
    }

    #[track_caller]
    pub fn expect(&mut self, state: State, bodies: &[u32]) {
        let all = self.inspect();
        bodies.iter().for_each(|&body| {
            assert_eq!(all.state(body), Some(state), "{}", all.explain(body).unwrap())
        });
    }

    /// Which of these the last step's solver was given.
    pub fn solved(&self, bodies: &[u32]) -> Vec<u32> {
        bodies.iter().copied().filter(|&body| self.states[body as usize] == 2).collect()
    }
}

pub fn coast(motion: &mut Motion, dt: f32) {
    (0..3).for_each(|axis| motion.position[axis] += motion.velocity[axis] * dt);
}
