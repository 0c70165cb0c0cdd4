//! What is done before and after each of MuJoCo's steps.

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::contacts::Contacts;
use super::creep::Creep;
use super::edits::Edits;
use super::hiding::Hiding;
use super::inputs::Inputs;
use super::judge::Judge;
use super::kept::Keeper;
use super::live::Live;
use super::policy::Policy;
use super::switch::{Position, Switch};
use super::trees::Trees;
use crate::calls::SharedWorld;
use crate::error::Result;

/// The simulated seconds between looks.
const PERIOD: f64 = 0.02;
/// While no awake tree is calm, looks are this many periods apart.
const RESTLESS_PERIODS: usize = 5;
/// How often the evaluator judges in one delay.
const JUDGEMENTS: f64 = 5.0;

/// How a step is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// With sleep off. Sleepers are put back afterwards, so that only their contacts show for it.
    Full,
    Skipping,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parts {
    pub inputs: Inputs,
    pub edits: Edits,
    pub switch: Switch,
    pub hiding: Hiding,
    pub keeper: Keeper,
    pub contacts: Contacts,
    pub creep: Creep,
    pub judge: Judge,
    /// Whether MuJoCo is left to simulate what it will.
    watch: bool,
    timestep: Live<f64>,
    /// `ncon` and `nefc`.
    constraint_counts: [Live<i32>; 2],
    pub policy: Policy,
}

/// The first half of a step that left the sleepers out.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stage {
    constraint_counts: [i32; 2],
    changes: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    steps_to_look: usize,
    /// Whether the last look found trees awake, and none of them calm.
    is_restless: bool,
    /// It is zero if no tree has been calm since the last judgement.
    looks_to_judge: usize,
    stage: Option<Stage>,
    /// The [changes](Trees::changes) that the keeper has followed.
    kept_changes: u64,
    /// Whether MuJoCo has advanced the state since the inputs last took it.
    has_advanced: bool,
    /// Whether the model has been compared in this call.
    is_model_checked: bool,
    /// The time at which the steps in progress began.
    start: f64,
}

pub struct Simulation {
    pub parts: Parts,
    pub trees: Trees,
    pub progress: Progress,
}

impl Simulation {
    pub fn new(py: Python, mut parts: Parts) -> Result<Self> {
        parts.creep.start(&parts.judge.start()?);
        parts.edits.start(py);
        let trees = Trees::new(parts.creep.tracks.len());
        parts.switch.start(&trees);
        parts.policy.follow_callbacks(py)?;
        parts.hiding.margin = parts.policy.review(py)?;
        let mut simulation = Self { parts, trees, progress: Progress::default() };
        simulation.restart(py)?;
        Ok(simulation)
    }

    pub fn is_skipping(&self) -> bool {
        self.parts.policy.is_freezing && self.trees.asleep() > 0
    }

    /// Whether a step's first half may show that a sleeper is needed in its second.
    pub fn needs_halves(&self) -> bool {
        self.parts.policy.has_control_callback() || self.keeps_a_shared_sensor()
    }

    fn keeps_a_shared_sensor(&self) -> bool {
        self.parts.contacts.sensors_asleep(&self.trees).any(|is_asleep| is_asleep)
    }

    fn wake_reached(&mut self, py: Python) -> Result {
        let pairs = self.parts.contacts.pairs(py, &self.parts.inputs)?;
        self.parts.contacts.wake_reached(&pairs, &mut self.trees);
        Ok(())
    }

    /// Follows what the user has done since MuJoCo last ran. Returns whether something was moved.
    pub fn follow_user(&mut self, py: Python) -> Result<bool> {
        self.accept_state(py);
        self.progress.is_model_checked = false;
        if self.parts.inputs.has_jumped(py) {
            self.restart(py)?;
            return Ok(true);
        }
        if self.is_skipping() {
            self.follow_sleepers(py);
            if !self.parts.keeper.is_intact(py) {
                self.trees.disturb_all("a call of MuJoCo's on another state");
            }
            self.check_model(py)?;
        }
        let is_moved = self.parts.inputs.follow(py, &mut self.trees);
        if is_moved {
            self.parts.hiding.cancel();
        }
        Ok(is_moved)
    }

    /// Readies MuJoCo for a step, or for half of one.
    pub fn prepare(&mut self, py: Python, way: Way) {
        let position = match way {
            _ if self.parts.watch => Position::User,
            Way::Skipping if self.is_skipping() => Position::On(self.trees.changes()),
            _ => Position::Off,
        };
        self.parts.switch.turn(py, position, &self.trees);
    }

    /// Returns how many of the steps that are left MuJoCo may take at once.
    pub fn begin_steps(&mut self, py: Python, left: usize) -> usize {
        if self.parts.switch.is_on() {
            self.follow_sleepers(py);
            self.parts.keeper.rates.iter().for_each(|kept| kept.clear(py));
        }
        let progress = &mut self.progress;
        (progress.start, progress.has_advanced) = (self.parts.inputs.time(py), true);
        // A look that may put a tree to sleep needs the pose from one step before.
        let needs_pose = self.parts.policy.is_freezing && progress.looks_to_judge == 1;
        if needs_pose && progress.steps_to_look == 1 {
            self.parts.creep.remember_pose(py);
        }
        let count = left.min(progress.steps_to_look - usize::from(needs_pose)).max(1);
        if !self.parts.switch.is_on() || !self.parts.hiding.pays(&self.trees) {
            return count;
        }
        self.parts.hiding.hide(py, &self.trees);
        1
    }

    pub fn end_steps(&mut self, py: Python, count: usize) -> Result {
        self.parts.hiding.show(py);
        self.parts.hiding.cancel();
        // MuJoCo resets a simulation that diverges.
        let has_gone_on = self.parts.inputs.time(py) > self.progress.start;
        if !has_gone_on {
            return self.restart(py);
        }
        if self.is_skipping() && !self.parts.switch.is_on() {
            self.wake_reached(py)?;
            self.follow_sleepers(py);
            self.parts.keeper.state.iter().for_each(|kept| kept.put_back(py));
        }
        self.end_stage(py);
        self.trees.now += count as f64 * self.parts.timestep.get(py);
        self.progress.steps_to_look -= count;
        if self.progress.steps_to_look == 0 {
            // An error must not leave the count at zero.
            self.progress.steps_to_look = self.steps_in_period(py);
            self.progress.is_restless = self.look(py)?;
            if self.progress.is_restless {
                self.progress.steps_to_look *= RESTLESS_PERIODS;
            }
        }
        if self.is_skipping() && self.parts.hiding.pays(&self.trees) && !self.needs_halves() {
            let Parts { hiding, judge, timestep, .. } = &mut self.parts;
            hiding.plan(py, &mut judge.kinematics, timestep.get(py), &self.trees);
        }
        Ok(())
    }

    /// Follows a step, or the first half of one.
    pub fn end_stage(&mut self, py: Python) {
        self.parts.switch.follow_wakes(py, &mut self.trees);
        self.progress.stage = self.parts.switch.is_on().then(|| self.stage(py));
        self.put_back(py);
    }

    /// Returns the way to take a step's second half, and whether its first must be done again.
    pub fn plan_second_half(&mut self, py: Python) -> Result<(Way, bool)> {
        let is_moved = self.follow_user(py)?;
        self.parts.hiding.cancel();
        // If the counts have changed, the user has called `mj_forward`.
        let counts = self.stage(py).constraint_counts;
        let stage = self.progress.stage.filter(|stage| stage.constraint_counts == counts);
        if stage.is_some() && self.keeps_a_shared_sensor() {
            self.wake_reached(py)?;
        }
        Ok(match stage {
            Some(stage) => (Way::Skipping, is_moved || stage.changes != self.trees.changes()),
            None => (Way::Full, false),
        })
    }

    /// Gives the model and the data back to the user.
    pub fn leave(&mut self, py: Python) {
        self.parts.hiding.show(py);
        self.parts.switch.turn(py, Position::User, &self.trees);
        self.accept_state(py);
    }

    pub fn accept_state(&mut self, py: Python) {
        if std::mem::take(&mut self.progress.has_advanced) {
            self.parts.inputs.accept_state(py);
        }
    }

    pub fn current(&mut self, py: Python) -> Result<Py<SharedWorld>> {
        let parts = &mut self.parts;
        let pairs = parts.contacts.pairs(py, &parts.inputs)?;
        let is_held =
            |tree| parts.policy.is_sleepless(tree) || parts.creep.moves_on(tree).is_some();
        parts.judge.current(py, parts.contacts.links(&pairs), is_held, &self.trees)
    }

    /// Compares the model, once in a call, and wakes everything if it was edited.
    pub fn check_model(&mut self, py: Python) -> Result {
        if std::mem::replace(&mut self.progress.is_model_checked, true) {
            return Ok(());
        }
        let parts = &mut self.parts;
        parts.switch.turn(py, Position::User, &self.trees);
        let cause = match (parts.edits.find(py), parts.policy.follow_callbacks(py)?) {
            (true, _) => "an edit of the model",
            (false, true) => "a change of callbacks",
            (false, false) => return Ok(()),
        };
        self.trees.disturb_all(cause);
        parts.hiding.margin = parts.policy.review(py)?;
        Ok(())
    }

    /// Goes on from the data as it is, in the same way whatever came before.
    fn restart(&mut self, py: Python) -> Result {
        self.progress.is_model_checked = false;
        self.parts.switch.turn(py, Position::User, &self.trees);
        let checked = self.check_model(py);
        let parts = &mut self.parts;
        self.trees.restart();
        parts.judge.restart();
        parts.contacts.restart();
        parts.keeper.asleep.clear();
        for island in parts.switch.islands_asleep_from_the_start(py) {
            island.iter().for_each(|&tree| parts.creep.forget(tree));
            self.trees.put_to_sleep(&island);
        }
        parts.inputs.restart(py, &mut self.trees);
        parts.inputs.follow(py, &mut self.trees);
        self.progress = Progress {
            steps_to_look: self.steps_in_period(py),
            is_restless: true,
            stage: self.progress.stage,
            is_model_checked: true,
            ..Progress::default()
        };
        self.put_back(py);
        checked
    }

    /// Returns whether trees are awake and none is calm, so that the next look can wait.
    fn look(&mut self, py: Python) -> Result<bool> {
        let periods = if self.progress.is_restless { RESTLESS_PERIODS } else { 1 };
        if self.is_skipping() && self.parts.edits.find_in_large(py, periods) {
            self.trees.disturb_all("an edit of the model");
        }
        let (parts, trees) = (&mut self.parts, &mut self.trees);
        let policy = &parts.policy;
        parts.inputs.follow_activations(py, trees);
        if policy.is_freezing {
            parts.inputs.hold_pushed(trees);
        } else {
            for tree in 0..trees.count() {
                if trees.is_asleep(tree) && parts.creep.has_strayed(py, tree) {
                    trees.wake(tree);
                }
            }
        }
        trees.look(|tree| policy.is_sleepless(tree) || parts.creep.is_fast(py, tree));
        let is_settled = trees.asleep() == trees.count();
        if trees.calm().next().is_none() {
            self.progress.looks_to_judge = 0;
            if is_settled {
                self.check_model(py)?;
            }
            if self.parts.judge.is_recording()? {
                self.judge(py)?;
            }
            return Ok(!is_settled);
        }
        let period = self.steps_in_period(py) as f64 * self.parts.timestep.get(py);
        self.parts.creep.sample(py, period, &self.trees);
        if self.progress.looks_to_judge > 1 {
            self.progress.looks_to_judge -= 1;
        } else if self.trees.calm().all(|tree| self.parts.creep.moves_on(tree).is_some())
            && !self.parts.judge.is_recording()?
        {
            // Nothing may sleep, so the evaluator can wait.
            self.progress.looks_to_judge = 2;
        } else {
            // A control callback may have written to the data.
            self.accept_state(py);
            self.parts.inputs.follow(py, &mut self.trees);
            self.check_model(py)?;
            self.judge(py)?;
            let looks = self.parts.creep.delay() / JUDGEMENTS / period;
            self.progress.looks_to_judge = (looks.round() as usize).max(1);
        }
        Ok(false)
    }

    fn judge(&mut self, py: Python) -> Result {
        self.follow_sleepers(py);
        let (parts, trees) = (&mut self.parts, &mut self.trees);
        let policy = &parts.policy;
        let pairs = parts.contacts.pairs(py, &parts.inputs)?;
        parts.contacts.hold(&pairs, policy.is_freezing, trees);
        parts.contacts.choose_hubs(&pairs, trees);
        if self.progress.looks_to_judge == 0 {
            trees.restart_timers();
        }
        let is_held = |tree| policy.is_sleepless(tree) || parts.creep.moves_on(tree).is_some();
        let islands = parts.judge.judge(py, parts.contacts.links(&pairs), is_held, trees)?;
        for island in islands {
            trees.put_to_sleep(&island);
            island
                .iter()
                .filter(|_| policy.is_freezing)
                .for_each(|&tree| parts.creep.stop(py, tree));
            self.progress.has_advanced = true;
        }
        self.follow_sleepers(py);
        Ok(())
    }

    fn follow_sleepers(&mut self, py: Python) {
        let changes = self.trees.changes();
        if std::mem::replace(&mut self.progress.kept_changes, changes) != changes {
            let trees = (0..self.trees.count()).map(|tree| self.trees.is_asleep(tree));
            let asleep = trees.chain(self.parts.contacts.sensors_asleep(&self.trees)).collect();
            self.parts.keeper.follow_sleepers(py, asleep);
        }
    }

    fn put_back(&mut self, py: Python) {
        if self.is_skipping() {
            self.follow_sleepers(py);
            self.parts.keeper.outputs.iter().for_each(|kept| kept.put_back(py));
        }
    }

    fn stage(&self, py: Python) -> Stage {
        let constraint_counts = self.parts.constraint_counts.each_ref().map(|count| count.get(py));
        Stage { constraint_counts, changes: self.trees.changes() }
    }

    fn steps_in_period(&self, py: Python) -> usize {
        ((PERIOD / self.parts.timestep.get(py)).round() as usize).clamp(1, 100_000)
    }
}
