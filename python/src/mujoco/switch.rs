//! Switches MuJoCo's sleep on for a step, with our sleepers, and off again.
//!
//! MuJoCo has no call to put a tree to sleep, so this writes what `mj_updateSleep` would: each island as a
//! ring in `tree_asleep`, and the lists of what is awake. MuJoCo then skips the sleepers, and wakes an
//! island that is touched. Under a negative tolerance it puts nothing to sleep by itself. `_probe.py`
//! checks all this.

use std::cell::Cell;

use pyo3::prelude::*;

use super::live::{Live, Span, own};
use super::trees::Trees;

const FULLY_AWAKE: i32 = -11;
const BODY_ASLEEP: i32 = 0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Position {
    /// The model is as the user set it, and nothing sleeps in the data.
    #[default]
    User,
    /// Sleep is off, even if the user's model has it on.
    Off,
    /// MuJoCo skips the sleepers that there were after this many [changes](Trees::changes).
    On(u64),
}

/// The values of [`Switch::lists`] and [`Switch::counts`].
#[derive(Default)]
struct Lists([Vec<i32>; 6], [i32; 4]);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Switch {
    enableflags: Live<i32>,
    sleep_flag: i32,
    sleep_tolerance: Live<f64>,
    tree_sleep_policy: Live<i32>,
    allowed_policy: i32,
    init_policy: i32,
    /// `tree_asleep`, `tree_awake`, `body_awake`, `body_awake_ind`, `parent_awake_ind` and `dof_awake_ind`.
    lists: [Live<i32>; 6],
    /// `ntree_awake`, `nbody_awake`, `nparent_awake` and `nv_awake`.
    counts: [Live<i32>; 4],
    /// For each body: its tree, its parent, and its `body_awake` while nothing sleeps.
    bodies: Vec<(Option<usize>, usize, i32)>,
    /// For each tree: its degrees of freedom, and the child of the world that it hangs from.
    dofs: Vec<Span>,
    roots: Vec<usize>,
    #[pyo3(default, from_py_with = own)]
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    position: Position,
    /// What the user's model had.
    flag: i32,
    tolerance: f64,
    policies: Vec<i32>,
    all_awake: Lists,
    /// The lists with our sleepers, and the position that they are for.
    ours: Lists,
    ours_position: Position,
    shares_a_root: bool,
}

impl Switch {
    pub fn start(&mut self, trees: &Trees) {
        self.memory =
            Memory { all_awake: self.make_lists(&Trees::new(trees.count())), ..Memory::default() };
    }

    pub fn is_on(&self) -> bool {
        matches!(self.memory.position, Position::On(_))
    }

    pub fn turn(&mut self, py: Python, to: Position, trees: &Trees) {
        let (from, was_on) = (self.memory.position, self.is_on());
        if from == to {
            return;
        }
        self.memory.position = to;
        let (flags, is_on) = (self.enableflags.get(py), self.is_on());
        if is_on && self.memory.ours_position != to {
            self.follow_sleepers(trees);
        }
        let memory = &mut self.memory;
        if from == Position::User {
            memory.flag = flags & self.sleep_flag;
        }
        let flag = match to {
            Position::User => memory.flag,
            Position::Off => 0,
            Position::On(_) => self.sleep_flag,
        };
        self.enableflags.set(py, flags & !self.sleep_flag | flag);
        if is_on && !was_on {
            memory.tolerance = self.sleep_tolerance.cells(py)[0].replace(-1.0);
            self.tree_sleep_policy.copy_to(py, &mut memory.policies);
            self.tree_sleep_policy.cells(py).iter().for_each(|it| it.set(self.allowed_policy));
        } else if was_on && !is_on {
            self.sleep_tolerance.set(py, memory.tolerance);
            self.tree_sleep_policy.write(py, &memory.policies);
        }
        if is_on || was_on {
            let Lists(lists, counts) = if is_on { &memory.ours } else { &memory.all_awake };
            self.lists.iter().zip(lists).for_each(|(live, list)| live.write(py, list));
            self.counts.iter().zip(counts).for_each(|(live, &count)| live.set(py, count));
        }
    }

    /// Wakes the trees that MuJoCo has woken.
    pub fn follow_wakes(&self, py: Python, trees: &mut Trees) {
        if self.is_on() && self.counts[0].get(py) != self.memory.ours.1[0] {
            let rings = self.lists[0].cells(py).iter().enumerate();
            rings.filter(|(_, next)| next.get() < 0).for_each(|(tree, _)| trees.wake(tree));
        }
    }

    /// Whether a sleeper hangs from the same body as an awake tree. MuJoCo states its axes and inertia
    /// about their common centre of mass, and does not follow when that moves.
    pub fn shares_a_root(&self) -> bool {
        self.is_on() && self.memory.shares_a_root
    }

    /// The islands that a reset has put to sleep, because the model says `sleep="init"`.
    pub fn islands_asleep_from_the_start(&self, py: Python) -> Vec<Vec<usize>> {
        let policies = self.tree_sleep_policy.cells(py);
        let mut rings: Vec<_> = self.lists[0].cells(py).iter().map(Cell::get).collect();
        let mut islands = Vec::new();
        for first in 0..rings.len() {
            let (mut island, mut tree) = (Vec::new(), first);
            while let Some(next) = rings.get_mut(tree).filter(|next| **next >= 0) {
                island.push(tree);
                tree = std::mem::replace(next, FULLY_AWAKE) as usize;
            }
            if !island.is_empty() && island.iter().all(|&it| policies[it].get() == self.init_policy)
            {
                islands.push(island);
            }
        }
        islands
    }

    fn follow_sleepers(&mut self, trees: &Trees) {
        self.memory.ours = self.make_lists(trees);
        self.memory.ours_position = self.memory.position;
        // The trees of one root are neighbours.
        let differs = |tree| trees.is_asleep(tree) != trees.is_asleep(tree - 1);
        self.memory.shares_a_root = (1..trees.count())
            .any(|tree| self.roots[tree] == self.roots[tree - 1] && differs(tree));
    }

    fn make_lists(&self, trees: &Trees) -> Lists {
        let rings = (0..trees.count()).map(|tree| trees.next_asleep(tree));
        let state = |&(tree, _, awake): &(Option<usize>, usize, i32)| match tree {
            Some(tree) if trees.is_asleep(tree) => BODY_ASLEEP,
            _ => awake,
        };
        let states: Vec<_> = self.bodies.iter().map(state).collect();
        let is_awake = |body: usize| states[body] != BODY_ASLEEP;
        let bodies = indices((0..states.len()).filter(|&body| is_awake(body)));
        let children = indices((1..states.len()).filter(|&body| is_awake(self.bodies[body].1)));
        let dofs = indices(trees.awake().flat_map(|tree| self.dofs[tree].range()));
        let counts = [trees.count() - trees.asleep(), bodies.len(), children.len(), dofs.len()];
        let tree_asleep =
            rings.clone().map(|next| next.map_or(FULLY_AWAKE, |it| it as i32)).collect();
        let tree_awake = rings.map(|next| i32::from(next.is_none())).collect();
        Lists([tree_asleep, tree_awake, states, bodies, children, dofs], counts.map(|it| it as i32))
    }
}

fn indices(items: impl Iterator<Item = usize>) -> Vec<i32> {
    items.map(|item| item as i32).collect()
}
