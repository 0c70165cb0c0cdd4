//! A trace as a report sees it. It knows each body only by its bounding sphere.

use glam::Vec3;
use islesleep::{BodyHandle, BodyKind, Event, Explanation, Survey};

use super::{Replay, name};
use crate::report::{
    self, Answer, Census, NAMED_LINKS, ORIGIN, Part, RANKED, Role, Sighting, Solid, Subject,
};
use crate::run::in_metres;

pub struct Spheres<'a>(pub &'a Replay);

impl Subject for Spheres<'_> {
    fn census(&self) -> Census {
        self.0.evaluator().counts().into()
    }

    fn events(&self) -> anyhow::Result<Vec<(Event, Option<BodyHandle>)>> {
        report::events_of(self.0.evaluator())
    }

    fn sightings(&self) -> anyhow::Result<Vec<Sighting>> {
        let evaluator = self.0.evaluator();
        let sighting = |handle: BodyHandle| {
            let body = evaluator.body(handle)?;
            let role = match body.kind() {
                BodyKind::Dynamic => Role::Dynamic(evaluator.state(handle)?),
                BodyKind::Kinematic => Role::Kinematic,
                BodyKind::Static => Role::Static,
            };
            let pose = report::pose(body.motion().position, body.motion().rotation);
            let island = evaluator.island_of(handle)?;
            Ok(Sighting { key: handle.to_bits(), role, pose, radius: body.radius(), island })
        };
        evaluator.bodies().map(sighting).collect()
    }

    fn key(&self, body: BodyHandle) -> Option<u64> {
        self.0.id(body).map(|_| body.to_bits())
    }

    fn name(&self, key: u64) -> String {
        name(self.0, BodyHandle::from_bits(key))
    }

    fn parts(&self, body: &Sighting) -> Vec<Part> {
        // A point mass must still be large enough to see and to click.
        let dot = 0.05 * self.0.evaluator().settings().length_unit();
        let radius = if body.radius > 0.0 { body.radius } else { dot };
        vec![Part { solid: Solid::Bounds, half: [radius; 3], pose: ORIGIN }]
    }

    fn explain(&self, keys: &[u64]) -> anyhow::Result<Vec<Answer<Explanation>>> {
        let bodies: Vec<_> = keys.iter().copied().map(BodyHandle::from_bits).collect();
        Ok(self.0.evaluator().explain_all(&bodies, NAMED_LINKS)?.map(Answer::Ours).collect())
    }

    fn survey(&self) -> anyhow::Result<Answer<Survey>> {
        Ok(Answer::Ours(self.0.evaluator().survey(RANKED)?))
    }

    fn gravity(&self) -> [f32; 3] {
        self.0.evaluator().settings().gravity()
    }

    /// A trace names no unit. Its limits and its gravity must both speak for metres.
    fn length_unit(&self) -> &'static str {
        let settings = self.0.evaluator().settings();
        let is_on_earth = (9.7..=10.0).contains(&Vec3::from(settings.gravity()).length());
        let is_metric = settings.length_unit() == in_metres(settings.preset()).length_unit();
        if is_on_earth && is_metric { "m" } else { "units" }
    }
}
