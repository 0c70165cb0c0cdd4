//! A GPU scene as a report sees it.

use std::cell::{OnceCell, RefCell};

use islesleep::device::Inspection;
use islesleep::{BodyHandle, Event, Explanation, State, Survey};

use crate::grains::Grains;
use crate::grains::scene::{NEVER, RADIUS, STATICS, Scene};
use crate::report::{self, Answer, Census, Part, RANKED, Role, Sighting, Solid, Subject};

/// Grains count from zero, as in `--poses`.
pub fn name(index: u32, each_world: u32) -> String {
    match (index / each_world, index % each_world) {
        (world, 0) => format!("floor {world}"),
        (world, 1) => format!("trapdoor {world}"),
        (world, _) => format!("body {}", index - STATICS * (world + 1)),
    }
}

fn sleep_is_off<T>() -> Answer<T> {
    Answer::Plain("Sleep is off.".to_owned())
}

pub struct Filmed {
    grains: RefCell<Grains>,
    census: Census,
    events: Vec<(u64, Event)>,
    /// Of this step, once a frame needs it.
    inspection: OnceCell<Option<Inspection>>,
    /// Half the side of a world's floor, and how many floors are shown in a row.
    floor: f32,
    row: u32,
    each_world: u32,
}

impl Filmed {
    pub fn new(grains: Grains, scene: &Scene) -> anyhow::Result<Self> {
        let floor = 1.5
            * scene.starts.iter().map(|start| start.position[0].abs()).fold(4.0 * RADIUS, f32::max);
        let (each_world, census) =
            (scene.each_world, Census { awake: grains.grains()?.len(), ..Census::default() });
        let row = f64::from(scene.bodies() / each_world).sqrt().ceil() as u32;
        Ok(Self {
            grains: grains.into(),
            census,
            events: Vec::new(),
            inspection: OnceCell::new(),
            floor,
            row,
            each_world,
        })
    }

    pub fn step(&mut self) -> anyhow::Result<()> {
        let grains = self.grains.get_mut();
        grains.run(1)?;
        self.inspection.take();
        (self.census, self.events) = match grains.report()? {
            Some(report) => (report.counts.into(), report.events),
            None => (Census { awake: grains.grains()?.len(), ..Census::default() }, Vec::new()),
        };
        Ok(())
    }

    fn inspection(&self) -> anyhow::Result<Option<&Inspection>> {
        if self.inspection.get().is_none() {
            let mut grains = self.grains.borrow_mut();
            let asked = grains.evaluator().map(|sleep| sleep.inspect());
            let _ = self.inspection.set(asked.map(|asked| grains.gpu.block_on(asked)).transpose()?);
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
        let (all, bodies) = (self.inspection()?, self.grains.borrow().bodies()?);
        let shown = (0..)
            .zip(bodies)
            .filter(|(index, body)| body.world != NEVER && index % self.each_world != 1);
        let sightings = shown.map(|(index, body)| {
            let ([x, y, z], pitch) = (body.position, 2.2 * self.floor);
            let position = [
                x + pitch * (body.world % self.row) as f32,
                y,
                z + pitch * (body.world / self.row) as f32,
            ];
            let (role, radius) = match index % self.each_world {
                0 => (Role::Static, self.floor),
                _ => (
                    Role::Dynamic(all.and_then(|all| all.state(index)).unwrap_or(State::Awake)),
                    RADIUS,
                ),
            };
            Sighting {
                key: index.into(),
                role,
                pose: report::pose(position, body.rotation),
                radius,
                island: None,
            }
        });
        Ok(sightings.collect())
    }

    fn key(&self, body: BodyHandle) -> Option<u64> {
        Some(body.index() as u64)
    }

    fn name(&self, key: u64) -> String {
        name(key as u32, self.each_world)
    }

    fn parts(&self, body: &Sighting) -> Vec<Part> {
        let (solid, half, below) = match body.role {
            Role::Static => (Solid::Box, [self.floor, RADIUS, self.floor], -RADIUS),
            _ => (Solid::Ball, [RADIUS; 3], 0.0),
        };
        vec![Part { solid, half, pose: report::pose([0.0, below, 0.0], [0.0, 0.0, 0.0, 1.0]) }]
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
        [0.0, -9.81, 0.0]
    }
}
