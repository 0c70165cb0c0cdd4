//! A host that does random things. Two with one seed do the same for as long as their evaluators
//! agree.

use fastrand::Rng;
use glam::{Quat, Vec3};
use islesleep::{
    Backend, Body, BodyHandle, BodyKind, Error, Evaluator, FreeAxes, ImprovedSleep, Limit, Link,
    LinkHandle, LinkKind, Load, LockedAxes, Motion, Policy, Preset, Profile, ProfileHandle,
    Settings, State, Wake,
};

/// Body counts on both sides of vector widths, workgroup sizes and the sizes at which storage grows.
const SMALL: [usize; 14] = [2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 31, 32, 33];
/// One world in ten has one of these, since each of its operations costs ten times as much.
const LARGE: [usize; 9] = [63, 64, 65, 127, 129, 255, 256, 257, 513];

pub struct RandomHost {
    pub evaluator: Evaluator,
    pub random: Rng,
    pub bodies: Vec<BodyHandle>,
    pub links: Vec<LinkHandle>,
    pub profiles: Vec<ProfileHandle>,
    /// The handles that were removed last.
    pub stale: (Option<BodyHandle>, Option<LinkHandle>, Option<ProfileHandle>),
    /// The body that was last edited or removed.
    pub touched: Option<BodyHandle>,
    /// The ends of the links that were removed with the wake flag since the step began.
    pub lost: Vec<[BodyHandle; 2]>,
    /// Between `begin_step` and `end_step`.
    pub solving: bool,
    /// Makes the back end that a snapshot is restored on. With none, no snapshot is taken.
    pub restore_on: Option<fn() -> Backend>,
    size: usize,
    /// The share of operations that are phases, and the share of motions that are not at rest.
    pace: f32,
    unrest: f32,
    dt: f32,
}

impl RandomHost {
    pub fn new(seed: u64, backend: Backend) -> Self {
        let mut random = Rng::with_seed(seed);
        let settings = settings(&mut random);
        Self {
            evaluator: Evaluator::new(settings, backend).unwrap(),
            bodies: Vec::new(),
            links: Vec::new(),
            profiles: Vec::new(),
            stale: (None, None, None),
            touched: None,
            lost: Vec::new(),
            solving: false,
            restore_on: None,
            size: pick(&mut random, if seed % 10 == 9 { &LARGE } else { &SMALL }),
            pace: pick(&mut random, &[0.1, 0.3, 0.7]),
            unrest: pick(&mut random, &[0.0, 0.01, 0.1, 0.5]),
            dt: pick(&mut random, &[1.0 / 60.0, 0.1, 0.1, 0.25]),
            random,
        }
    }

    /// Fills the world with bodies, and with one or two links for each.
    pub fn populate(&mut self) {
        (0..self.size).for_each(|_| self.add_body().unwrap());
        (0..self.random.usize(self.size..2 * self.size)).for_each(|_| self.add_link().unwrap());
    }

    /// Does one valid thing, and says whether it was a phase of a step.
    pub fn operate(&mut self) -> Result<bool, Error> {
        if self.random.f32() < self.pace {
            return self.phase().map(|()| true);
        }
        match self.random.u32(0..100) {
            0..8 if self.bodies.len() <= self.size => self.add_body(),
            0..12 if self.bodies.len() >= self.size.max(3) => self.remove_body(),
            12..45 if self.links.len() <= self.random.usize(self.size / 2..=3 * self.size) => {
                self.add_link()
            }
            12..60 if !self.links.is_empty() => self.change_link(),
            97 => self.change_world(),
            98 | 99 => self.change_profiles(),
            _ => self.change_body(),
        }
        .map(|()| false)
    }

    fn phase(&mut self) -> Result<(), Error> {
        self.solving = !self.solving;
        if self.solving {
            self.lost.clear();
            return self.evaluator.begin_step().map(drop);
        }
        let dt =
            if self.one_in(30) { pick(&mut self.random, &[0.0, 1e-6, 3.0, 1e4]) } else { self.dt };
        // In the order of this host's list, so that the active set's order plays no part.
        let mut solved = rustc_hash::FxHashMap::default();
        for body in self.bodies.clone() {
            if self.evaluator.state(body)? == State::Awake {
                solved.insert(body, self.solve(body, dt)?);
            }
        }
        let active = self.evaluator.active().to_vec();
        let motions: Vec<Motion> = active
            .iter()
            .map(|body| solved.get(body).copied().unwrap_or(Motion::IDENTITY))
            .collect();
        if self.random.bool() {
            self.evaluator.report_all(&motions)?;
        } else {
            active
                .iter()
                .zip(&motions)
                .try_for_each(|(&body, motion)| self.evaluator.report(body, motion))?;
        }
        self.evaluator.end_step(dt).map(drop)
    }

    /// Leaves a body at rest, or puts one of its measures right at a limit.
    fn solve(&mut self, handle: BodyHandle, dt: f32) -> Result<Motion, Error> {
        let old = self.evaluator.motion(handle)?;
        let mut motion = match old.position.iter().chain(&old.rotation).all(|x| x.is_finite()) {
            true => Motion { velocity: [0.0; 3], angular_velocity: [0.0; 3], ..old },
            false => Motion::IDENTITY,
        };
        if self.random.f32() >= self.unrest {
            return Ok(motion);
        }
        let radius = self.evaluator.body(handle)?.radius().max(1e-3);
        let span = self.evaluator.settings().limit(Limit::Delay).max(dt)
            * pick(&mut self.random, &[1.0, 0.01]);
        match self.random.u32(0..41) {
            0..8 => {
                motion.velocity =
                    self.near(&[Limit::LinearSpeed, Limit::NeighbourLinearSpeed]).into()
            }
            8..16 => {
                let speed = self.near(&[Limit::RotationalSpeed, Limit::NeighbourRotationalSpeed]);
                motion.angular_velocity = (speed / radius).into();
            }
            16..20 => {
                motion.angular_velocity =
                    self.near(&[Limit::AngularSpeed, Limit::PointAngularSpeed]).into()
            }
            20..26 => {
                motion.position =
                    (Vec3::from(motion.position) + self.near(&[Limit::LinearDrift]) * span).into()
            }
            26..32 => {
                let turn =
                    Quat::from_scaled_axis(self.near(&[Limit::RotationalDrift]) * span / radius);
                motion.rotation = (turn * Quat::from_array(motion.rotation)).normalize().into();
            }
            32..36 => {
                motion.velocity =
                    (self.near(&[Limit::LinearAcceleration]) * self.random.f32()).into()
            }
            36..38 => motion.rotation = motion.rotation.map(|q| -q),
            38..40 => {
                motion.velocity = self.vector(pick(&mut self.random.clone(), &[1e-40, 10.0, 1e30]))
            }
            _ => {
                let values: &mut [f32] =
                    bytemuck::cast_slice_mut(std::slice::from_mut(&mut motion));
                values[self.random.usize(..values.len())] =
                    pick(&mut self.random, &[f32::NAN, f32::INFINITY, -f32::INFINITY]);
            }
        }
        Ok(motion)
    }

    /// A vector whose length is within a few ulps of one of these limits, or within 0.5% of it.
    fn near(&mut self, limits: &[Limit]) -> Vec3 {
        let settings = self.evaluator.settings();
        let limit = settings.limit(pick(&mut self.random, limits)).clamp(1e-6, 20.0)
            * settings.length_unit();
        let length = match self.random.bool() {
            true => f32::from_bits(limit.to_bits().wrapping_add_signed(self.random.i32(-4..=4))),
            false => limit * (0.995 + 0.01 * self.random.f32()),
        };
        self.direction() * length
    }

    fn add_body(&mut self) -> Result<(), Error> {
        let mut body = Body::new(self.kind()).with_position(self.vector(5.0));
        for _ in 0..self.random.u32(0..4) {
            body = self.vary(body);
        }
        let dynamic = body.kind() == BodyKind::Dynamic;
        let (asleep, held) = (dynamic && self.one_in(8), dynamic && self.one_in(30));
        self.bodies
            .push(self.evaluator.add_body(&body.with_asleep(asleep && !held).with_held(held))?);
        Ok(())
    }

    fn kind(&mut self) -> BodyKind {
        match self.random.u32(0..16) {
            0 => BodyKind::Kinematic,
            1..4 => BodyKind::Static,
            _ => BodyKind::Dynamic,
        }
    }

    fn vary(&mut self, body: Body) -> Body {
        match self.random.u32(0..14) {
            0 => body.with_mass(pick(&mut self.random, &[1e-3, 0.7, 1.0, 40.0, 1e6])),
            1 => body.with_radius(pick(&mut self.random, &[0.0, 1e-3, 0.5, 2.0, 1e3])),
            2 => body.with_inertia(self.vector(1.0).map(|moment| moment.abs() + 0.01)),
            3 => body.with_inertia_frame(self.rotation()),
            4 => body.with_rotation(self.rotation()),
            5 => body.with_position(self.vector(pick(&mut self.random.clone(), &[5.0, 1e4]))),
            6 => body.with_gravity_scale(pick(&mut self.random, &[0.0, 1.0, -0.5])),
            7 => body.with_locked_axes(LockedAxes::new(
                [(); 3].map(|()| self.random.bool()),
                [(); 3].map(|()| self.random.bool()),
            )),
            8 => body.with_force(self.vector(2.0)).with_torque(self.vector(0.1)),
            9 => body.with_can_sleep(!self.one_in(3)).with_can_freeze(!self.one_in(3)),
            10 => body.with_profile(self.random.choice(&self.profiles).copied()),
            11 => body.with_limits(profile(&mut self.random)),
            12 => body.with_kind(self.kind()),
            _ => body.with_velocity([0.0; 3]).with_angular_velocity([0.0; 3]),
        }
    }

    fn remove_body(&mut self) -> Result<(), Error> {
        let (body, wake) =
            (self.bodies.swap_remove(self.random.usize(..self.bodies.len())), self.wake());
        self.evaluator.remove_body(body, wake)?;
        self.links.retain(|&link| self.evaluator.link(link).is_ok());
        (self.stale.0, self.touched) = (Some(body), Some(body));
        Ok(())
    }

    fn change_body(&mut self) -> Result<(), Error> {
        let (handle, wake) = (pick(&mut self.random, &self.bodies), self.wake());
        let body = self.evaluator.body(handle)?;
        self.touched = Some(handle);
        let (vector, rotation, push) =
            (self.vector(5.0), self.rotation(), self.near(&[Limit::ImpactSpeed]));
        let sound = bytemuck::cast::<_, [f32; 13]>(body.motion()).iter().all(|x| x.abs() < 1e18);
        let dynamic = body.kind() == BodyKind::Dynamic;
        match self.random.u32(0..16) {
            _ if !sound => {
                self.evaluator.edit_body(handle, &body.with_motion(Motion::IDENTITY), wake)
            }
            0 => self.evaluator.set_pose(handle, vector, rotation, wake),
            1 => self.evaluator.set_velocity(handle, push, [0.0; 3], wake),
            2 => self.evaluator.set_force(handle, vector, [0.0; 3], wake),
            3 => self.evaluator.apply_impulse(handle, push * body.mass(), wake),
            4 => self.evaluator.shape_changed(handle, wake),
            5 => self.evaluator.wake(handle, wake),
            6 if dynamic => self.evaluator.sleep(handle).map(drop),
            7 | 8 if dynamic => self.evaluator.admit(handle),
            9 => {
                let motion =
                    if dynamic { self.solve(handle, self.dt)? } else { Motion::at(vector) };
                self.evaluator.report(handle, &motion)
            }
            10 => self.evaluator.wake_region(vector, self.random.f32() * 2.0),
            11 => self.evaluator.edit_body(handle, &body, wake),
            _ => {
                let body = self.vary(body);
                self.evaluator.edit_body(handle, &body, wake)
            }
        }
    }

    fn add_link(&mut self) -> Result<(), Error> {
        // Near neighbours in the list make chains and rings, and far ones make hubs and short cuts.
        let count = self.bodies.len();
        let first = if self.one_in(10) { 0 } else { self.random.usize(..count) };
        let reach = if self.one_in(5) { count } else { count.min(3) };
        let (a, b) =
            (self.bodies[first], self.bodies[(first + self.random.usize(1..reach)) % count]);
        let (link, wake) = (self.link(a, b)?, self.wake());
        self.links.push(self.evaluator.add_link(&link, wake)?);
        Ok(())
    }

    fn link(&mut self, a: BodyHandle, b: BodyHandle) -> Result<Link, Error> {
        use LinkKind::{Contact, Joint, Sensor};
        let link = Link::new(
            pick(&mut self.random, &[Contact, Contact, Contact, Joint, Joint, Sensor]),
            a,
            b,
        );
        let link = link
            .with_driven(self.one_in(15))
            .with_together(self.one_in(15))
            .with_load(self.load(a)?);
        Ok(if self.one_in(4) {
            link.with_closing_speed(self.near(&[Limit::ImpactSpeed]).length())
        } else {
            link
        })
    }

    fn load(&mut self, on: BodyHandle) -> Result<Load, Error> {
        let body = self.evaluator.body(on)?;
        let centre =
            Some(Vec3::from(body.motion().position)).filter(|p| p.is_finite()).unwrap_or_default();
        let weight =
            -Vec3::from(self.evaluator.settings().gravity()) * f32::from(self.random.bool());
        let excess = self.near(&[Limit::WakeLinearAcceleration, Limit::LinearAcceleration]);
        let mut load = Load::new();
        for _ in 0..self.random.u32(0..10) {
            load = match self.random.u32(0..9) {
                0..3 => load.with_force((weight + excess) * body.mass()),
                3 => load.with_torque(self.vector(0.2)),
                4 => load.with_point(centre + Vec3::from(self.vector(body.radius()))),
                5 => load.with_normal(self.direction()),
                6 => load.with_friction(self.random.f32()),
                7 => load.with_free_linear(self.free_axes()),
                _ => load.with_free_angular(self.free_axes()),
            };
        }
        Ok(load)
    }

    fn free_axes(&mut self) -> FreeAxes {
        let axis = self.direction().into();
        pick(
            &mut self.random,
            &[FreeAxes::None, FreeAxes::Along(axis), FreeAxes::AllBut(axis), FreeAxes::All],
        )
    }

    fn change_link(&mut self) -> Result<(), Error> {
        let (index, wake) = (self.random.usize(..self.links.len()), self.wake());
        let handle = self.links[index];
        let old = self.evaluator.link(handle)?;
        match self.random.u32(0..10) {
            0 => self.evaluator.link_changed(handle, wake),
            1 => {
                let link = self.link(old.a(), old.b())?;
                self.evaluator.edit_link(handle, &link, wake)
            }
            2..5 => {
                let load = self.load(old.a())?;
                self.evaluator.report_load(handle, &load)
            }
            _ => {
                self.stale.1 = Some(self.links.swap_remove(index));
                let ends = [old.a(), old.b()];
                let is_pending =
                    |&end: &BodyHandle| self.evaluator.state(end) == Ok(State::Pending);
                if wake != Wake::No
                    && old.kind() != LinkKind::Sensor
                    && !ends.iter().any(is_pending)
                {
                    self.lost.push(ends);
                }
                self.evaluator.remove_link(handle, wake)
            }
        }
    }

    fn change_profiles(&mut self) -> Result<(), Error> {
        let (limits, wake) = (profile(&mut self.random), self.wake());
        let index = self.random.usize(..4);
        match self.profiles.get(index) {
            None => self.evaluator.add_profile(&limits).map(|handle| self.profiles.push(handle)),
            Some(&handle) if self.random.bool() => {
                self.evaluator.edit_profile(handle, &limits, wake)
            }
            Some(&handle) => {
                self.stale.2 = Some(self.profiles.swap_remove(index));
                self.evaluator.remove_profile(handle, wake)
            }
        }
    }

    fn change_world(&mut self) -> Result<(), Error> {
        let (wake, vector, settings) = (self.wake(), self.vector(10.0), settings(&mut self.random));
        match (self.random.u32(0..8), self.restore_on) {
            (0, _) => self.evaluator.wake_all()?,
            (1, _) => self.evaluator.set_gravity(vector, wake)?,
            (2, _) => self.evaluator.set_settings(&settings, wake)?,
            (3, _) => self.evaluator.shift_origin(vector)?,
            (4, Some(backend)) => self.evaluator.set_backend(backend())?,
            (_, Some(backend)) => {
                self.evaluator = Evaluator::restore(&self.evaluator.snapshot()?, backend())?
            }
            (_, None) => {}
        }
        Ok(())
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.random.u32(0..n) == 0
    }

    fn wake(&mut self) -> Wake {
        pick(&mut self.random, &[Wake::No, Wake::Weak, Wake::Strong, Wake::Strong])
    }

    fn vector(&mut self, scale: f32) -> [f32; 3] {
        [(); 3].map(|()| (2.0 * self.random.f32() - 1.0) * scale)
    }

    fn direction(&mut self) -> Vec3 {
        let any = Vec3::from(self.vector(1.0)).normalize_or(Vec3::Y);
        pick(&mut self.random, &[any, any, Vec3::X, Vec3::Y, Vec3::NEG_Z])
    }

    fn rotation(&mut self) -> [f32; 4] {
        Quat::from_scaled_axis(self.vector(3.0).into()).into()
    }
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn profile(random: &mut Rng) -> Profile {
    (0..random.u32(0..4)).fold(Profile::new(), |profile, _| match pick(random, Limit::ALL) {
        Limit::Delay => profile.with(Limit::Delay, pick(random, &[0.0, 0.05, 0.3, 1.0])),
        limit => profile.with(limit, pick(random, &[0.0, 0.01, 0.2, 5.0, f32::INFINITY])),
    })
}

fn settings(random: &mut Rng) -> Settings {
    let mut settings = Settings::new(pick(random, Preset::ALL))
        .with_policy(pick(random, Policy::ALL))
        .with_improved_sleep(pick(random, ImprovedSleep::ALL))
        .with_length_unit(pick(random, &[1.0, 1.0, 1.0, 0.01, 100.0]))
        .with_gravity(pick(random, &[[0.0, -9.81, 0.0], [0.0; 3]]))
        .with_margin(random.bool())
        .with_sleep_enabled(random.u32(0..30) != 0);
    for _ in 0..random.u32(0..4) {
        settings = match random.u32(0..6) {
            0 => settings.with_strict_when_driven(random.bool()),
            1 => settings.with_strict_when_unsupported(random.bool()),
            2 => settings.with_gravity_wakes(random.bool()),
            3 => settings.with_moved_static_wakes(random.bool()),
            4 => settings.with_can_sleep_by_default(true),
            _ => profile(random)
                .iter()
                .fold(settings, |all, (limit, value)| all.with_limit(limit, value)),
        };
    }
    settings
}
