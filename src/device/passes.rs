//! The passes of a step, in their order. `sleep/step.rs` gives the reasons for it.

use bytemuck::{Pod, Zeroable};

use super::bits::{BLOCK, CLOSERS};
use super::layout::Layout;
use crate::equilibrium::{SWEEPS, TRIALS};
use crate::gpu::Gpu;

/// They have about as many threads as an H100 runs at once.
const GROUPS_TO_FILL_A_GPU: u64 = 4096;

/// What a pass shares out among its workgroups, at most.
#[derive(Clone, Copy)]
enum Work {
    OneGroup,
    Worlds,
    /// A bit for each body.
    Bits,
    Bodies,
    Links,
    Searches,
    Closures,
    Nets,
    Efforts,
}

#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub name: &'static str,
    work: Work,
}

/// What differs between the dispatches of one pass.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Params {
    /// Whether the solver has run.
    pub is_end: u32,
    pub round: u32,
    pub rounds: u32,
    /// Whether the round is a trial.
    pub alone: u32,
}

/// The dispatches of one phase.
#[derive(Default)]
pub(super) struct Phase {
    pub dispatches: Vec<(Pass, Params)>,
    params: Params,
    is_frontier: bool,
}

use Work::*;

/// Before the host collides, before it solves, and after.
pub(super) fn phases(layout: &Layout) -> [Phase; 3] {
    let stages: [fn(&mut Phase); 3] = [Phase::begin, Phase::before_solver, Phase::after_solver];
    stages.map(|stage| {
        let mut phase = Phase { is_frontier: layout.is_frontier(), ..Phase::default() };
        stage(&mut phase);
        phase
    })
}

impl Phase {
    fn both(&mut self, work: Work, names: &[&'static str]) {
        self.dispatches.extend(names.iter().map(|&name| (Pass { name, work }, self.params)));
    }

    fn frontier(&mut self, work: Work, names: &[&'static str]) {
        if self.is_frontier {
            self.both(work, names);
        }
    }

    fn begin(&mut self) {
        self.both(OneGroup, &["open_step"]);
        self.both(Worlds, &["open_worlds"]);
        self.both(Bodies, &["tidy_bodies", "edit_bodies", "classify_bodies"]);
        let reading =
            ["read_masses", "read_applied_forces", "read_edited_motions", "follow_shoves"];
        self.frontier(Bodies, &reading);
        self.list();
    }

    fn before_solver(&mut self) {
        self.both(Links, &["follow_edits", "read_links"]);
        self.frontier(Links, &["find_impacts", "chain_links"]);
        self.islands();
        self.frontier(Bodies, &["wake_unfit"]);
        self.wakes();
        self.frontier(Bodies, &["find_checking"]);
        self.list();
        self.both(Bodies, &["restart_bodies"]);
    }

    fn after_solver(&mut self) {
        self.params.is_end = 1;
        self.both(Links, &["read_links"]);
        self.frontier(Links, &["find_impacts"]);
        self.both(Links, &["displace_links"]);
        self.frontier(Links, &["read_contact_loads", "read_joint_loads"]);
        self.both(Bodies, &["tidy_bodies"]);
        if self.is_frontier {
            // The lost links say which islands may have split.
            self.both(Links, &["chain_links", "lose_links"]);
            self.both(Bodies, &["prune_chains"]);
            self.both(Links, &["keep_links"]);
            self.islands();
        } else {
            // The islands say whether a lost link could matter.
            self.islands();
            self.both(Links, &["chain_links", "lose_links"]);
        }
        self.frontier(Bodies, &["wake_unfit", "list_checking"]);
        self.both(Bodies, &["judge_bodies"]);
        self.check();
        self.wakes();
        self.frontier(Bodies, &["find_candidates"]);
        self.both(Bodies, &["veto_islands"]);
        self.frontier(Bodies, &["find_staying"]);
        self.frontier(Closures, &["bind_candidates"]);
        self.both(Bodies, &["put_to_sleep"]);
        self.both(Links, &["keep_links"]);
        self.frontier(Bodies, &["infer_loads", "find_checking", "nominate_bodies"]);
        self.frontier(Closures, &["hold_mechanisms"]);
        self.frontier(Bodies, &["tally_islands", "confirm_nominees"]);
        self.both(Worlds, &["close_step"]);
    }

    fn list(&mut self) {
        self.both(OneGroup, &["scan_blocks"]);
        self.both(Bits, &["list_awake"]);
    }

    fn islands(&mut self) {
        self.both(Bodies, &["clear_islands"]);
        self.both(Links, &["join_islands"]);
        self.both(Bodies, &["label_islands", "support_islands"]);
    }

    fn wakes(&mut self) {
        self.both(Bodies, &["spread_requests"]);
        self.frontier(Searches, &["search_jolts"]);
        self.frontier(Closures, &["bind_sleepers"]);
        self.both(Bodies, &["wake_bodies"]);
        self.frontier(Bodies, &["follow_wakes"]);
    }

    fn sweeps(&mut self, alone: u32, rounds: u32) {
        for round in 0..rounds {
            self.params = Params { round, rounds, alone, ..self.params };
            self.frontier(Nets, &["feel_nets"]);
            self.frontier(Efforts, &["sweep_links"]);
        }
    }

    /// Relaxes, watches, and requests the wakes that follow.
    fn check(&mut self) {
        self.frontier(Bodies, &["choose_relaxing", "list_work"]);
        self.frontier(Nets, &["describe_work", "open_nets"]);
        self.frontier(Efforts, &["describe_links", "couple_links"]);
        self.sweeps(0, SWEEPS);
        self.frontier(Efforts, &["store_taken"]);
        self.sweeps(1, TRIALS);
        self.frontier(Nets, &["judge_nets"]);
        self.frontier(Bodies, &["watch_bodies", "heed_balances", "open_round", "follow_causes"]);
        self.frontier(Closures, &["pass_forces_on"]);
        self.frontier(Bodies, &["weigh_pushes"]);
        self.frontier(Searches, &["search_pushes"]);
    }
}

impl Pass {
    pub fn groups(&self, gpu: &Gpu, layout: &Layout) -> u32 {
        let items = match self.work {
            OneGroup => return 1,
            Searches => return layout.searchers() as u32,
            Closures => return layout.closers() as u32 / CLOSERS,
            Worlds => layout.homes().max(layout.all() / u64::from(BLOCK)),
            Bits => layout.all() / 32,
            Bodies => layout.all(),
            Links => layout.links(),
            Nets => layout.work_room()[0],
            Efforts => layout.work_room()[1],
        };
        let (rows, most) =
            (items.div_ceil(64), gpu.device().limits().max_compute_workgroups_per_dimension);
        let groups = match gpu.is_software() {
            true => rows.div_ceil(self.items_in_software()),
            false => rows.min(GROUPS_TO_FILL_A_GPU),
        };
        (groups as u32).clamp(1, most.min(65_535))
    }

    /// How many items a thread of a software driver takes. An idle workgroup costs it as much as a busy one.
    /// But lavapipe allows a thread 65,535 turns of loops in all, and runs a workgroup's threads eight at a time,
    /// so that a long share leaves the cache.
    fn items_in_software(&self) -> u64 {
        const WEIGHING: &[&str] = &[
            "watch_bodies",
            "infer_loads",
            "follow_causes",
            "weigh_pushes",
            "describe_work",
            "judge_bodies",
        ];
        const READING: &[&str] = &[
            "couple_links",
            "describe_links",
            "find_impacts",
            "list_work",
            "read_links",
            "read_contact_loads",
        ];
        #[rustfmt::skip]
        const WALKING: &[&str] = &[
            "sweep_links", "find_candidates", "find_staying", "nominate_bodies", "heed_balances",
            "choose_relaxing", "wake_unfit", "find_checking", "list_checking", "follow_wakes", "prune_chains",
            "read_edited_motions", "list_awake", "open_worlds", "lose_links", "follow_edits", "join_islands",
        ];
        match self.name {
            name if WEIGHING.contains(&name) => 64,
            name if READING.contains(&name) => 256,
            name if WALKING.contains(&name) => 512,
            _ => 2048,
        }
    }
}
