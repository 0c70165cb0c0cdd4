//! A GPU scene as a report sees it.

use std::cell::{OnceCell, RefCell};

use glam::Vec3;
use islesleep::device::Inspection;
use islesleep::solver::{Body, EVERY_WORLD, Scene};
use islesleep::{BodyHandle, BodyKind, Event, Explanation, State, Survey};

use crate::hosted::Hosted;
use crate::report::{self, Answer, Census, Part, RANKED, Role, Sighting, Solid, Subject};

/// The indices of a scene's dynamic bodies, which count from zero as in `--poses`.
pub struct Names(Vec<usize>);

impl Names {
    pub fn new(scene: &Scene) -> Self {
        let bodies = scene.bodies().iter().enumerate();
        Self(
            bodies
                .filter(|(_, body)| body.kind() == Some(BodyKind::Dynamic))
                .map(|it| it.0)
                .collect(),
        )
    }

    pub fn of(&self, index: usize) -> String {
        match self.0.binary_search(&index) {
            Ok(number) => format!("body {number}"),
            Err(dynamic_before) => format!("fixture {}", index - dynamic_before),
        }
    }
}

fn sleep_is_off<T>() -> Answer<T> {
    Answer::Plain("Sleep is off.".to_owned())
}

pub struct Filmed {
    hosted: RefCell<Hosted>,
    census: Census,
    events: Vec<(u64, Event)>,
    /// Of this step, once a frame needs it.
    inspection: OnceCell<Option<Inspection>>,
    names: Names,
    /// As the scene starts them.
    starts: Vec<Body>,
    gravity: [f32; 3],
    /// Worlds are shown side by side: so far apart, and so many in a row.
    pitch: f32,
    row: u32,
}

impl Filmed {
    pub fn new(hosted: Hosted, scene: &Scene) -> anyhow::Result<Self> {
        let in_worlds = scene.bodies().iter().filter(|body| body.world != EVERY_WORLD);
        let reach = in_worlds
            .clone()
            .map(|body| body.position[0].abs() + body.radius())
            .fold(0.0, f32::max);
        let worlds = in_worlds.map(|body| body.world + 1).max().unwrap_or(1);
        Ok(Self {
            census: Census { awake: hosted.dynamic_bodies()?.len(), ..Census::default() },
            hosted: hosted.into(),
            events: Vec::new(),
            inspection: OnceCell::new(),
            names: Names::new(scene),
            starts: scene.bodies().to_vec(),
            gravity: scene.gravity,
            pitch: 3.0 * reach,
            row: f64::from(worlds).sqrt().ceil() as u32,
        })
    }

    /// Of a world from where it is simulated.
    fn offset(&self, world: u32) -> Vec3 {
        let [x, z] =
            [world % self.row, world / self.row].map(|it| it as f32 - (self.row / 2) as f32);
        if world == EVERY_WORLD { Vec3::ZERO } else { self.pitch * Vec3::new(x, 0.0, z) }
    }

    pub fn step(&mut self) -> anyhow::Result<()> {
        let hosted = self.hosted.get_mut();
        hosted.run(1)?;
        self.inspection.take();
        (self.census, self.events) = match hosted.report()? {
            Some(report) => (report.counts.into(), report.events),
            None => {
                (Census { awake: hosted.dynamic_bodies()?.len(), ..Census::default() }, Vec::new())
            }
        };
        Ok(())
    }

    fn inspection(&self) -> anyhow::Result<Option<&Inspection>> {
        if self.inspection.get().is_none() {
            let mut hosted = self.hosted.borrow_mut();
            let asked = hosted.evaluator().map(|sleep| sleep.inspect());
            let _ = self.inspection.set(asked.map(|asked| hosted.gpu.block_on(asked)).transpose()?);
        }
        Ok(self.inspection.get().and_then(Option::as_ref))
    }
}

impl Subject for Filmed {
    fn census(&self) -> Census {
        self.census
    }

    /// The device does not record who woke whom.
    fn events(&self) -> anyhow::Result<Vec<(Event, Option<BodyHandle>)>> {
        Ok(self.events.iter().map(|&(_, event)| (event, None)).collect())
    }

    fn sightings(&self) -> anyhow::Result<Vec<Sighting>> {
        let (all, bodies) = (self.inspection()?, self.hosted.borrow().bodies()?);
        let sighting = |(index, body): (u32, Body)| {
            let role = match body.kind()? {
                BodyKind::Dynamic => {
                    Role::Dynamic(all.and_then(|all| all.state(index)).unwrap_or(State::Awake))
                }
                BodyKind::Kinematic => Role::Kinematic,
                _ => Role::Static,
            };
            let position = Vec3::from(body.position) + self.offset(body.world);
            let pose = report::pose(position.into(), body.rotation);
            let island = all.and_then(|all| all.island_of(index));
            Some(Sighting { key: index.into(), role, pose, radius: body.radius(), island })
        };
        Ok((0..).zip(bodies).filter_map(sighting).collect())
    }

    fn key(&self, body: BodyHandle) -> Option<u64> {
        Some(body.index() as u64)
    }

    fn name(&self, key: u64) -> String {
        self.names.of(key as usize)
    }

    fn parts(&self, body: &Sighting) -> Vec<Part> {
        let start = &self.starts[body.key as usize];
        let solid = if start.is_sphere() { Solid::Ball } else { Solid::Box };
        vec![Part { solid, half: start.half_extents(), pose: report::ORIGIN }]
    }

    fn explain(&self, keys: &[u64]) -> anyhow::Result<Vec<Answer<Explanation>>> {
        let all = self.inspection()?;
        let answer = |&key: &u64| match all.map(|all| all.explain(key as u32)) {
            Some(Ok(why)) => Answer::Ours(why),
            Some(Err(_)) => Answer::Plain("It has yet to be added.".to_owned()),
            None => sleep_is_off(),
        };
        Ok(keys.iter().map(answer).collect())
    }

    fn survey(&self) -> anyhow::Result<Answer<Survey>> {
        Ok(self.inspection()?.map_or_else(sleep_is_off, |all| Answer::Ours(all.survey(RANKED))))
    }

    fn gravity(&self) -> [f32; 3] {
        self.gravity
    }
}
