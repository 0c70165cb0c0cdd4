//! The passes of a step, in their order. `sleep/step.rs` gives the reasons for it.

use bytemuck::{Pod, Zeroable};

use super::bits::BLOCK;
use super::layout::Layout;
use crate::equilibrium::{SWEEPS, TRIALS};
use crate::gpu::Gpu;

/// What a pass shares out among its workgroups, at most.
#[derive(Clone, Copy)]
enum Work {
    OneGroup,
    Worlds,
    /// A bit for each body.
    Bits,
    Bodies,
    Links,
    Joints,
    Searches,
    Closures,
    Nets,
    Efforts,
}

#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub name: &'static str,
    work: Work,
    items_in_software: u64,
}

/// A pass's name, and how many items a thread of a software driver takes: the fewer, the longer its loops are.
type Named = (&'static str, u64);

fn scans(name: &'static str) -> Named {
    (name, 2048)
}

fn walks(name: &'static str) -> Named {
    (name, 512)
}

fn reads(name: &'static str) -> Named {
    (name, 256)
}

fn weighs(name: &'static str) -> Named {
    (name, 64)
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
    has_joints: bool,
}

use Work::*;

/// Before the host collides, before it solves, and after.
pub(super) fn phases(layout: &Layout) -> [Phase; 3] {
    let stages: [fn(&mut Phase); 3] = [Phase::begin, Phase::before_solver, Phase::after_solver];
    stages.map(|stage| {
        let mut phase = Phase {
            is_frontier: layout.is_frontier(),
            has_joints: layout.parts.joints,
            ..Phase::default()
        };
        stage(&mut phase);
        phase
    })
}

impl Phase {
    fn both(&mut self, work: Work, names: &[Named]) {
        for &(name, items_in_software) in names {
            self.dispatches.push((Pass { name, work, items_in_software }, self.params));
        }
    }

    fn frontier(&mut self, work: Work, names: &[Named]) {
        if self.is_frontier {
            self.both(work, names);
        }
    }

    fn begin(&mut self) {
        self.both(OneGroup, &[scans("open_step")]);
        self.both(Worlds, &[walks("open_worlds")]);
        self.both(Bodies, &[scans("tidy_bodies"), scans("edit_bodies"), scans("classify_bodies")]);
        self.frontier(
            Bodies,
            &[
                scans("read_masses"),
                scans("read_applied_forces"),
                walks("read_edited_motions"),
                scans("follow_shoves"),
            ],
        );
        self.both(Bodies, &[scans("start_asleep")]);
        self.list();
    }

    fn before_solver(&mut self) {
        let reading = if self.is_frontier { "read_links" } else { "read_waking_links" };
        self.both(Links, &[walks("follow_edits"), reads(reading)]);
        self.frontier(Links, &[reads("find_impacts"), scans("chain_links")]);
        self.islands();
        self.frontier(Bodies, &[walks("wake_unfit")]);
        self.wakes();
        self.frontier(Bodies, &[walks("find_checking")]);
        if self.has_joints {
            self.both(Joints, &[scans("list_joints")]);
        }
        self.list();
        self.both(Bodies, &[scans("restart_bodies")]);
    }

    fn after_solver(&mut self) {
        self.params.is_end = 1;
        self.both(Links, &[reads("read_links")]);
        self.frontier(Links, &[reads("find_impacts")]);
        self.both(Links, &[scans("displace_links")]);
        self.frontier(Links, &[reads("read_contact_loads")]);
        if self.has_joints {
            self.frontier(Joints, &[scans("read_joint_loads")]);
        }
        self.both(Bodies, &[scans("tidy_bodies")]);
        if self.is_frontier {
            // The lost links say which islands may have split.
            self.both(Links, &[scans("chain_links"), walks("lose_links")]);
            self.both(Bodies, &[walks("prune_chains")]);
            self.both(Links, &[scans("keep_links")]);
            self.islands();
        } else {
            // The islands say whether a lost link could matter.
            self.islands();
            self.both(Links, &[scans("chain_links"), walks("lose_links")]);
        }
        self.frontier(
            Bodies,
            &[weighs("infer_first_loads"), walks("wake_unfit"), walks("list_checking")],
        );
        self.both(Bodies, &[weighs("judge_bodies")]);
        self.check();
        self.wakes();
        self.frontier(Bodies, &[walks("find_candidates")]);
        self.both(Bodies, &[scans("veto_islands")]);
        self.frontier(Bodies, &[walks("find_staying")]);
        self.closure("bind_candidates", 2);
        self.both(Bodies, &[scans("put_to_sleep")]);
        self.both(Links, &[scans("keep_links")]);
        self.frontier(
            Bodies,
            &[weighs("infer_loads"), walks("find_checking"), walks("nominate_bodies")],
        );
        self.closure("hold_mechanisms", 2);
        self.frontier(Bodies, &[scans("tally_islands"), scans("confirm_nominees")]);
        self.both(Worlds, &[scans("close_step")]);
    }

    fn list(&mut self) {
        self.both(OneGroup, &[scans("scan_blocks")]);
        self.both(Bits, &[walks("list_awake")]);
    }

    fn islands(&mut self) {
        self.both(Bodies, &[scans("clear_islands")]);
        self.both(Links, &[walks("join_islands")]);
        self.frontier(Bodies, &[weighs("join_sleepers")]);
        self.both(Bodies, &[scans("label_islands"), scans("support_islands")]);
    }

    fn wakes(&mut self) {
        self.both(Bodies, &[scans("spread_requests")]);
        self.frontier(Searches, &[scans("search_jolts")]);
        self.closure("bind_sleepers", 2);
        self.both(Bodies, &[scans("wake_bodies")]);
        self.frontier(Bodies, &[walks("follow_wakes")]);
    }

    fn closure(&mut self, name: &'static str, rounds: u32) {
        for round in 0..rounds {
            self.params = Params { round, rounds, ..self.params };
            self.frontier(Closures, &[walks(name)]);
        }
    }

    fn sweeps(&mut self, alone: u32, rounds: u32) {
        for round in 0..rounds {
            self.params = Params { round, rounds, alone, ..self.params };
            self.frontier(Nets, &[scans("feel_nets")]);
            self.frontier(Efforts, &[walks("sweep_links")]);
        }
    }

    /// Relaxes, watches, and requests the wakes that follow.
    fn check(&mut self) {
        self.frontier(Bodies, &[walks("choose_relaxing"), reads("list_work")]);
        self.frontier(Nets, &[weighs("describe_work"), scans("open_nets")]);
        self.frontier(Efforts, &[reads("describe_links"), reads("couple_links")]);
        self.sweeps(0, SWEEPS);
        self.frontier(Efforts, &[scans("store_taken")]);
        self.sweeps(1, TRIALS);
        self.frontier(Nets, &[scans("judge_nets")]);
        self.frontier(
            Bodies,
            &[
                weighs("watch_bodies"),
                walks("heed_balances"),
                scans("open_round"),
                weighs("follow_causes"),
            ],
        );
        self.closure("pass_forces_on", 1);
        self.frontier(Bodies, &[weighs("weigh_pushes")]);
        self.frontier(Searches, &[scans("search_pushes")]);
    }
}

impl Pass {
    pub fn groups(&self, gpu: &Gpu, layout: &Layout, params: Params) -> u32 {
        let items = match self.work {
            OneGroup => return 1,
            Searches => return layout.searchers() as u32,
            Closures if params.round > 0 && layout.closer_groups() == 1 => return 0,
            Closures => return layout.closer_groups() as u32,
            Worlds => layout.homes().max(layout.all() / u64::from(BLOCK)),
            Bits => layout.all() / 32,
            Bodies => layout.all(),
            Links => layout.links(),
            Joints => layout.joints.into(),
            Nets => layout.work_room()[0],
            Efforts => layout.work_room()[1],
        };
        gpu.workgroups(items, self.items_in_software)
    }
}
