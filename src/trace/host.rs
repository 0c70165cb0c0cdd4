//! Carries out a trace's lines on an evaluator.

use std::collections::{BTreeMap, HashSet};

use super::describe::{self, APPLIED, BODY, POSE, VELOCITY};
use super::error::excerpt;
use super::fields::{Field, Fields, Read};
use super::id_map::IdMap;
use super::strays::Strays;
use super::{Id, Overrides, TraceError};
use crate::{
    Body, BodyHandle, BodyKind, Error, Evaluator, Link, LinkHandle, Load, Motion, Profile,
    ProfileHandle, State, Wake,
};

pub(super) struct Host {
    pub evaluator: Evaluator,
    pub bodies: IdMap<BodyHandle>,
    pub strays: Strays,
    links: IdMap<LinkHandle>,
    profiles: IdMap<ProfileHandle>,
    overrides: Overrides,
    /// Between the two phases of a step.
    solving: bool,
    /// The coming step's solver output. It waits for the first phase, which must see the old poses.
    waiting: BTreeMap<BodyHandle, Motion>,
    /// Links whose last line named their ends the other way round from their first.
    reversed: HashSet<LinkHandle>,
    /// Links that went with a body in this step and the last. An engine may yet report their end.
    orphans: [HashSet<Id>; 2],
}

/// Turns the evaluator's refusal of a line into an error that names the field.
pub(super) fn refused(line: &Fields) -> impl Fn(Error) -> TraceError {
    |error| match &error {
        Error::Gpu(_) | Error::Diverged { .. } | Error::Invariant(_) => {
            TraceError::evaluator(error)
        }
        Error::InvalidValue { what, .. } => match line.named_in(what) {
            Some(field) => TraceError::in_field(field, error),
            None => TraceError::input(error),
        },
        _ => TraceError::input(error),
    }
}

impl Host {
    pub fn new(evaluator: Evaluator, overrides: Overrides) -> Self {
        Self {
            evaluator,
            bodies: IdMap::new("body"),
            strays: Strays::default(),
            links: IdMap::new("link"),
            profiles: IdMap::new("profile"),
            overrides,
            solving: false,
            waiting: BTreeMap::new(),
            reversed: HashSet::new(),
            orphans: Default::default(),
        }
    }

    /// A `begin` line. What was reported before it came before the first phase.
    pub fn begin(&mut self) -> Read<()> {
        if self.solving {
            return Err(TraceError::in_field(
                "op",
                "the step has begun already; end it with a `step` line first",
            ));
        }
        self.report_waiting().and_then(|()| self.first_phase()).map_err(TraceError::evaluator)
    }

    /// Brings the coming step to where its solver has run.
    pub fn solve(&mut self) -> Result<(), Error> {
        if !self.solving {
            self.first_phase()?;
        }
        self.report_waiting()?;
        self.strays.measure(&self.evaluator);
        Ok(())
    }

    fn first_phase(&mut self) -> Result<(), Error> {
        self.strays.note_events(self.evaluator.begin_step()?);
        self.solving = true;
        Ok(())
    }

    pub fn second_phase(&mut self, dt: f32) -> Result<(), Error> {
        self.strays.note_events(self.evaluator.end_step(dt)?);
        self.solving = false;
        self.orphans.swap(0, 1);
        self.orphans[0].clear();
        Ok(())
    }

    fn report(&mut self, body: BodyHandle, motion: &Motion) -> Result<(), Error> {
        if is_sleeper(&self.evaluator, body)?
            && let Some(id) = self.bodies.id(body)
        {
            self.strays.note_report(id.clone(), body, self.evaluator.motion(body)?);
        }
        self.evaluator.report(body, motion)
    }

    fn report_waiting(&mut self) -> Result<(), Error> {
        std::mem::take(&mut self.waiting)
            .iter()
            .try_for_each(|(&body, motion)| self.report(body, motion))
    }

    /// Reports what waits for this body, which a later line is about to build on.
    fn catch_up(&mut self, body: BodyHandle) -> Read<BodyHandle> {
        if let Some(motion) = self.waiting.remove(&body) {
            self.report(body, &motion).map_err(TraceError::evaluator)?;
        }
        Ok(body)
    }

    fn named_body(&self, line: &Fields) -> Read<BodyHandle> {
        line.need("id", |field| self.bodies.find(field))
    }

    fn with_profile(&self, line: &Fields, body: Body) -> Read<Body> {
        match line.nullable("profile") {
            None => Ok(body),
            Some(field) if field.value.is_null() => Ok(body.with_profile(None)),
            Some(field) => Ok(body.with_profile(Some(self.profiles.find(field)?))),
        }
    }

    pub fn add_body(&mut self, line: &Fields) -> Read<()> {
        let id = line.need("id", Field::id)?;
        if self.bodies.handle(&id).is_some() {
            let message = format!(
                "body {} exists already; change it with `edit`, or use another id",
                excerpt(id)
            );
            return Err(TraceError::in_field("id", message));
        }
        let body = describe::applied(line, describe::body(line, Body::dynamic())?)?;
        let body = self
            .with_profile(line, body)?
            .with_asleep(line.is_set("asleep")?)
            .with_held(line.is_set("held")?);
        self.bodies.insert(id, self.evaluator.add_body(&body).map_err(refused(line))?);
        Ok(())
    }

    pub fn state(&mut self, line: &Fields) -> Read<()> {
        let body = self.named_body(line)?;
        let known = self.evaluator.motion(body).map_err(refused(line))?;
        let motion = describe::motion(line, self.waiting.remove(&body).unwrap_or(known))?;
        // The host moves the other kinds, and the first phase must wake what they carry.
        if line.is_set("now")?
            || self.solving
            || self.evaluator.body(body).map_err(refused(line))?.kind() != BodyKind::Dynamic
        {
            return self.report(body, &motion).map_err(refused(line));
        }
        self.waiting.insert(body, motion);
        Ok(())
    }

    pub fn edit(&mut self, line: &Fields) -> Read<()> {
        let (handle, wake) = (self.catch_up(self.named_body(line)?)?, describe::wake(line)?);
        let old = self.evaluator.body(handle).map_err(refused(line))?;
        let replace = line.is_set("replace")?;
        let base = if replace { Body::dynamic().with_motion(old.motion) } else { old };
        let unforced = self.with_profile(line, describe::body(line, base)?)?;
        let new = describe::applied(line, unforced)?;
        let impulse = line.get("impulse", Field::vector)?;
        let (changed, asleep) = (line.is_set("changed")?, line.get("asleep", Field::flag)?);
        let held = line.get("held", Field::flag)?;
        if held == Some(true) {
            return Err(TraceError::in_field(
                "held",
                "only a new body can be held; set it on the `body` line",
            ));
        }
        if new.kind != old.kind || !new.motion.same_pose(&old.motion) {
            self.strays.release(handle);
        }

        let evaluator = &mut self.evaluator;
        let mut carry_out = || {
            if replace {
                evaluator.edit_body(handle, &new, wake)?;
            } else {
                if BODY.iter().any(|name| line.nullable(name).is_some()) {
                    evaluator.edit_body(handle, &unforced, wake)?;
                }
                if line.has_any(POSE) {
                    evaluator.set_pose(handle, new.position(), new.rotation(), wake)?;
                }
                if line.has_any(VELOCITY) {
                    evaluator.set_velocity(handle, new.velocity(), new.angular_velocity(), wake)?;
                }
                if line.has_any(APPLIED) {
                    evaluator.set_force(handle, new.force, new.torque, wake)?;
                }
            }
            impulse.map_or(Ok(()), |impulse| evaluator.apply_impulse(handle, impulse, wake))?;
            if changed {
                evaluator.shape_changed(handle, wake)?;
            }
            if held.is_some() {
                evaluator.admit(handle)?;
            }
            match asleep {
                Some(true) => evaluator.sleep(handle).map(drop),
                Some(false) if is_sleeper(evaluator, handle)? => evaluator.wake(handle, wake),
                _ => Ok(()),
            }
        };
        carry_out().map_err(refused(line))
    }

    pub fn remove(&mut self, line: &Fields) -> Read<()> {
        let (body, wake) = (self.catch_up(self.named_body(line)?)?, describe::wake(line)?);
        for link in self.evaluator.links_of(body).map_err(refused(line))? {
            self.orphans[0].extend(self.links.remove(link));
            self.reversed.remove(&link);
        }
        self.bodies.remove(body);
        self.strays.remove(body);
        self.evaluator.remove_body(body, wake).map_err(refused(line))
    }

    pub fn link(&mut self, line: &Fields) -> Read<()> {
        let (id, wake) = (line.need("id", Field::id)?, describe::wake(line)?);
        let handle = self.links.handle(&id);
        let old =
            handle.map(|handle| self.evaluator.link(handle)).transpose().map_err(refused(line))?;
        let was_reversed = handle.is_some_and(|handle| self.reversed.contains(&handle));
        let old_ends = old.map(|old| if was_reversed { [old.b, old.a] } else { [old.a, old.b] });
        let mut end = |name, i: usize| {
            let find = |field| self.bodies.find(field);
            match old_ends {
                Some(ends) => line.get(name, find)?.map_or(Ok(ends[i]), |body| self.catch_up(body)),
                None => self.catch_up(line.need(name, find)?),
            }
        };
        let (a, b) = (end("a", 0)?, end("b", 1)?);
        if a == b {
            return Err(TraceError::in_field(
                "b",
                "it is the same body as `a`; link two different bodies",
            ));
        }

        // The same two bodies in either order are the same link. Others make it a new one.
        let kept = handle.zip(old).filter(|(_, old)| [(a, b), (b, a)].contains(&(old.a, old.b)));
        let reversed = kept.is_some_and(|(_, old)| old.a != a);
        let (a, b) = if reversed { (b, a) } else { (a, b) };
        let base = match (old, line.is_set("replace")?) {
            (Some(old), false) if kept.is_some() => old,
            (Some(old), false) => Link { a, b, load: Load::new(), ..old },
            _ => Link::contact(a, b),
        };
        let load = describe::load(line, base.load, reversed)?;
        // A force that is not finite is the solver's fault, and is reported as its output.
        let is_sound = load.check().is_ok();
        load.check_shape().map_err(refused(line))?;
        let link = describe::link(line, if is_sound { base.with_load(load) } else { base })?;
        let changed = line.is_set("changed")?;

        let mut carry_out = || {
            let handle = match kept {
                Some((handle, _)) if changed && Some(link) == old => handle,
                Some((handle, _)) => {
                    self.evaluator.edit_link(handle, &link, wake).map(|()| handle)?
                }
                None => {
                    handle.map_or(Ok(()), |handle| self.remove_link(handle, wake))?;
                    let handle = self.evaluator.add_link(&link, wake)?;
                    self.orphans.iter_mut().for_each(|orphans| _ = orphans.remove(&id));
                    self.links.insert(id.clone(), handle);
                    handle
                }
            };
            _ = if reversed { self.reversed.insert(handle) } else { self.reversed.remove(&handle) };
            if !is_sound {
                self.evaluator.report_load(handle, &load)?;
            }
            if changed { self.evaluator.link_changed(handle, wake) } else { Ok(()) }
        };
        carry_out().map_err(refused(line))
    }

    pub fn load(&mut self, line: &Fields) -> Read<()> {
        let link = line.need("id", |field| self.links.find(field))?;
        let load = describe::load(line, Load::new(), self.reversed.contains(&link))?;
        self.evaluator.report_load(link, &load).map_err(refused(line))
    }

    pub fn unlink(&mut self, line: &Fields) -> Read<()> {
        let (id, wake) = (line.need("id", Field::id)?, describe::wake(line)?);
        if self.orphans.iter_mut().any(|orphans| orphans.remove(&id)) {
            return Ok(());
        }
        let link = line.need("id", |field| self.links.find(field))?;
        self.remove_link(link, wake).map_err(refused(line))
    }

    fn remove_link(&mut self, link: LinkHandle, wake: Wake) -> Result<(), Error> {
        self.links.remove(link);
        self.reversed.remove(&link);
        self.evaluator.remove_link(link, wake)
    }

    pub fn wake(&mut self, line: &Fields) -> Read<()> {
        let strong = line.get("strong", Field::flag)?.unwrap_or(true);
        let wake = if strong { Wake::Strong } else { Wake::Weak };
        self.evaluator.wake(self.named_body(line)?, wake).map_err(refused(line))
    }

    pub fn sleep(&mut self, line: &Fields) -> Read<()> {
        let body = self.catch_up(self.named_body(line)?)?;
        self.evaluator.sleep(body).map(drop).map_err(refused(line))
    }

    pub fn admit(&mut self, line: &Fields) -> Read<()> {
        self.evaluator.admit(self.named_body(line)?).map_err(refused(line))
    }

    pub fn wake_all(&mut self, line: &Fields) -> Read<()> {
        self.evaluator.wake_all().map_err(refused(line))
    }

    pub fn wake_region(&mut self, line: &Fields) -> Read<()> {
        let (centre, radius) =
            (line.need("centre", Field::vector)?, line.need("radius", Field::number)?);
        self.report_waiting()
            .and_then(|()| self.evaluator.wake_region(centre, radius))
            .map_err(refused(line))
    }

    pub fn shift_origin(&mut self, line: &Fields) -> Read<()> {
        let origin = line.need("origin", Field::vector)?;
        self.report_waiting()
            .and_then(|()| self.evaluator.shift_origin(origin))
            .map_err(refused(line))?;
        self.strays.shift_origin(origin);
        Ok(())
    }

    pub fn gravity(&mut self, line: &Fields) -> Read<()> {
        let (value, wake) = (line.need("value", Field::vector)?, describe::wake(line)?);
        self.evaluator
            .set_gravity(value, wake)
            .map_err(|error| TraceError::in_field("value", error))
    }

    pub fn settings(&mut self, line: &Fields) -> Read<()> {
        let settings = self.overrides.settings(line, self.evaluator.settings())?;
        self.evaluator.set_settings(&settings, describe::wake(line)?).map_err(refused(line))
    }

    pub fn profile(&mut self, line: &Fields) -> Read<()> {
        let (id, wake) = (line.need("id", Field::id)?, describe::wake(line)?);
        let handle = self.profiles.handle(&id);
        let base = match (handle, line.is_set("replace")?) {
            (Some(handle), false) => self.evaluator.profile(handle).map_err(refused(line))?,
            _ => Profile::new(),
        };
        let limits = line
            .get("limits", |field| describe::limits(field, base, Profile::new()))?
            .unwrap_or(base);
        match handle {
            Some(handle) => self.evaluator.edit_profile(handle, &limits, wake),
            None => {
                self.evaluator.add_profile(&limits).map(|handle| self.profiles.insert(id, handle))
            }
        }
        .map_err(refused(line))
    }

    pub fn remove_profile(&mut self, line: &Fields) -> Read<()> {
        let (profile, wake) =
            (line.need("id", |field| self.profiles.find(field))?, describe::wake(line)?);
        self.profiles.remove(profile);
        self.evaluator.remove_profile(profile, wake).map_err(refused(line))
    }
}

fn is_sleeper(evaluator: &Evaluator, body: BodyHandle) -> Result<bool, Error> {
    let is_skipped = matches!(evaluator.state(body)?, State::Checking | State::Asleep);
    Ok(is_skipped && evaluator.body(body)?.kind() == BodyKind::Dynamic)
}
