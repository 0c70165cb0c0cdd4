//! Which trees sleep, and what keeps the others awake.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tree {
    /// While it sleeps, the next tree of a ring that holds its island.
    next: Option<usize>,
    /// Whether it was disturbed since the last look.
    is_stirred: bool,
    /// Whether it was restless since it was last judged, so that its timer must restart.
    is_unproven: bool,
    /// Whether the last look found it neither disturbed nor restless.
    is_calm: bool,
    /// The time until which a disturbance acts.
    until: f64,
    #[serde(skip)]
    cause: Option<&'static str>,
}

#[derive(Serialize, Deserialize)]
pub struct Trees {
    trees: Vec<Tree>,
    asleep: usize,
    /// Counts the changes of who sleeps.
    changes: u64,
    /// Simulated seconds since the last restart.
    pub now: f64,
}

impl Trees {
    pub fn new(count: usize) -> Self {
        Self { trees: vec![Tree::default(); count], asleep: 0, changes: 0, now: 0.0 }
    }

    /// Wakes all, and forgets the past.
    pub fn restart(&mut self) {
        *self = Self { changes: self.changes + 1, ..Self::new(self.count()) };
        self.restart_timers();
    }

    pub fn count(&self) -> usize {
        self.trees.len()
    }

    pub fn asleep(&self) -> usize {
        self.asleep
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn next_asleep(&self, tree: usize) -> Option<usize> {
        self.trees[tree].next
    }

    pub fn is_asleep(&self, tree: usize) -> bool {
        self.trees[tree].next.is_some()
    }

    pub fn awake(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.count()).filter(|&tree| !self.is_asleep(tree))
    }

    pub fn put_to_sleep(&mut self, island: &[usize]) {
        for (&tree, &next) in island.iter().zip(island.iter().cycle().skip(1)) {
            let tree = &mut self.trees[tree];
            (tree.next, tree.is_stirred, tree.is_unproven) = (Some(next), false, false);
        }
        self.asleep += island.len();
        self.changes += 1;
    }

    /// Wakes a tree's island.
    pub fn wake(&mut self, mut tree: usize) {
        while let Some(next) = self.trees[tree].next.take() {
            self.trees[tree].is_unproven = true;
            self.asleep -= 1;
            self.changes += 1;
            tree = next;
        }
    }

    /// Wakes a tree for a cause that its motion does not show, and restarts its timer.
    pub fn disturb(&mut self, tree: usize, cause: &'static str) {
        self.disturb_for(tree, cause, 0.0);
    }

    pub fn disturb_for(&mut self, tree: usize, cause: &'static str, seconds: f64) {
        self.wake(tree);
        let tree = &mut self.trees[tree];
        (tree.is_stirred, tree.is_unproven, tree.cause) = (true, true, Some(cause));
        tree.until = tree.until.max(self.now + seconds);
    }

    pub fn disturb_all(&mut self, cause: &'static str) {
        (0..self.count()).for_each(|tree| self.disturb(tree, cause));
    }

    pub fn look(&mut self, is_restless: impl Fn(usize) -> bool) {
        for (id, tree) in self.trees.iter_mut().enumerate().filter(|(_, it)| it.next.is_none()) {
            let is_disturbed = std::mem::take(&mut tree.is_stirred) || tree.until > self.now;
            tree.is_calm = !is_disturbed && !is_restless(id);
            tree.is_unproven |= !tree.is_calm;
        }
    }

    pub fn calm(&self) -> impl Iterator<Item = usize> + '_ {
        self.awake().filter(|&tree| self.trees[tree].is_calm)
    }

    pub fn is_unproven(&self, tree: usize) -> bool {
        self.trees[tree].is_unproven
    }

    pub fn restart_timers(&mut self) {
        self.trees.iter_mut().for_each(|tree| tree.is_unproven = tree.next.is_none());
    }

    /// The evaluator has restarted the timers.
    pub fn start_proving(&mut self) {
        self.trees.iter_mut().for_each(|tree| tree.is_unproven = false);
    }

    /// What last disturbed a tree, and how many seconds ago.
    pub fn disturbance(&self, tree: usize) -> Option<(&'static str, f64)> {
        let tree = self.trees.get(tree)?;
        Some((tree.cause?, (self.now - tree.until).max(0.0)))
    }
}
