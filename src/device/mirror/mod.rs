//! Gives an [`Evaluator`] what a device evaluator's feed holds, as the calls that it stands for.
//!
//! This is the meaning of a feed. It has no rule of sleep, and the device must decide as the evaluator does.

mod bodies;
mod links;

use self::bodies::Member;
use self::links::Known;
use super::bits::reason_at;
use super::columns::Control;
use super::inputs::{Copied, Quantity};
use super::layout::Layout;
use super::rules::Terms;
use super::table::Table;
use crate::{Backend, Evaluator, ProfileHandle, Result, Settings, State};

pub(super) struct Mirror {
    sleep: Evaluator,
    layout: Layout,
    terms: Terms,
    profiles: Vec<ProfileHandle>,
    /// By the host's index.
    members: Vec<Option<Member>>,
    known: Known,
    /// By world, the tick of its last reset.
    births: Vec<u64>,
}

impl Mirror {
    pub fn new(layout: Layout, terms: &Terms) -> Result<Self> {
        let mut sleep = Evaluator::new(terms.settings, Backend::cpu())?;
        let profiles =
            terms.profiles.iter().map(|it| sleep.add_profile(it)).collect::<Result<_>>()?;
        Ok(Self {
            sleep,
            layout,
            terms: terms.clone(),
            profiles,
            members: vec![None; layout.bodies as usize],
            known: Known::default(),
            births: vec![0; layout.worlds as usize],
        })
    }

    /// The capacities may have grown.
    pub fn set_layout(&mut self, layout: Layout) {
        self.members.resize(layout.bodies as usize, None);
        self.layout = layout;
    }

    /// As the host's solver is to see it: a body that is due to wake by a flag is awake already.
    pub fn state(&self, body: u32) -> Option<State> {
        let member = self.members[body as usize].as_ref().filter(|it| it.is_dynamic())?;
        if member.is_flagged { Some(State::Awake) } else { self.sleep.state(member.handle).ok() }
    }

    pub fn explain(&self, body: u32) -> String {
        let member = self.members[body as usize].as_ref();
        let explanation = member.and_then(|it| self.sleep.explain(it.handle).ok());
        explanation.map_or_else(String::new, |it| format!("{:?} ({:?})", it.cause, it.last_wake))
    }

    /// Of the device's `control` it reads only whether there was a fault or a change of settings.
    pub fn begin_step(
        &mut self,
        host: &Copied,
        settings: &Settings,
        control: &Table,
    ) -> Result<()> {
        self.sleep.rules().infer_all_loads();
        self.sleep.set_settings(settings, false)?;
        let resets: Vec<bool> =
            (0..self.births.len()).map(|world| host.word(Quantity::Resets, world) != 0).collect();
        for (birth, _) in self.births.iter_mut().zip(&resets).filter(|(_, is_reset)| **is_reset) {
            *birth = self.sleep.rules().now();
        }
        self.follow_flags(host, &resets, control.word(Control::wake_all) != 0)?;
        if let reason @ 1.. = control.word(Control::wake_all) {
            self.sleep.rules().wake_everything(reason_at(reason.trailing_zeros()));
            self.members.iter_mut().flatten().for_each(|it| it.is_flagged |= it.is_dynamic());
        }
        Ok(())
    }

    pub fn wake(&mut self, host: &Copied) -> Result<()> {
        self.add_fresh_links(host)?;
        // Under `island` the device keeps no motion, and drops anchors where the host has the bodies now.
        let mut solved = Vec::new();
        for (body, member) in self.members.iter().enumerate().filter(|_| !self.layout.is_frontier())
        {
            if let Some(member) = member.as_ref().filter(|it| it.is_dynamic()) {
                solved.push((member.handle, self.sleep.motion(member.handle)?));
                self.sleep.rules().overwrite_motion(member.handle.index, &host.motion(body));
            }
        }
        self.sleep.begin_step()?;
        for (body, motion) in solved {
            self.sleep.rules().overwrite_motion(body.index, &motion);
        }
        self.members.iter_mut().flatten().for_each(|it| it.is_flagged = false);
        Ok(())
    }

    pub fn end_step(&mut self, host: &Copied, dt: f32, control: &Table) -> Result<()> {
        self.match_links(host)?;
        self.sleep.rules().count_losses(self.terms.blind[0]);
        for body in 0..self.layout.bodies {
            if let (Some(State::Awake), Some(member)) =
                (self.state(body), &self.members[body as usize])
            {
                self.sleep.report(member.handle, &host.motion(body as usize))?;
            }
        }
        if control.word(Control::was_vetoed) != 0 {
            self.sleep.rules().veto(dt);
        }
        self.sleep.end_step(dt).map(|_| ())
    }
}
