//! The passes of a step in their order, and the shader that holds them.

use std::fmt::Write;

use super::inputs::Input;
use super::layout::{Layout, RING_COUNT};
use super::rules::Terms;
use crate::gpu::Gpu;

/// What a pass shares out among its workgroups, at most.
#[derive(Clone, Copy)]
enum Work {
    OneGroup,
    /// A bit for each body.
    Bits,
    Bodies,
    Links,
}

pub(super) struct Pass {
    pub name: &'static str,
    work: Work,
    frontier_only: bool,
    /// Its storage buffers besides `words`: seven at most, under wgpu's default limits.
    uses: &'static str,
}

const fn both(name: &'static str, work: Work, uses: &'static str) -> Pass {
    Pass { name, work, frontier_only: false, uses }
}

const fn frontier(name: &'static str, work: Work, uses: &'static str) -> Pass {
    Pass { name, work, frontier_only: true, uses }
}

const SCAN: Pass = both("scan_blocks", Work::OneGroup, "awake_args woken_args");
const LIST: Pass = both("list_awake", Work::Bits, "awake");
const OUTLETS: Pass = frontier("count_outlets", Work::Links, "live kept parts spills");
const SHARE: Pass = frontier("share_needs", Work::Links, "parts spills");
const _: () = assert!(RING_COUNT == 4);

/// Before the host collides, before it solves, and after.
pub(super) const PHASES: [&[Pass]; 3] = [
    &[
        both("open_step", Work::OneGroup, "resets"),
        both(
            "edit_bodies",
            Work::Bodies,
            "flags states parts host_radius host_mass host_profile host_world",
        ),
        SCAN,
        LIST,
    ],
    &[
        both("follow_edits", Work::Links, "live kept parts live_loads kept_loads"),
        both(
            "follow_pairs",
            Work::Links,
            "host_contact host_contact_count host_joint host_joint_count",
        ),
        frontier(
            "find_impacts",
            Work::Links,
            "live parts classes host_contact host_contact_count host_velocity host_normal",
        ),
        OUTLETS,
        SHARE,
        OUTLETS,
        SHARE,
        OUTLETS,
        SHARE,
        OUTLETS,
        SHARE,
        frontier("spread_floods", Work::Links, "live kept"),
        both("wake_bodies", Work::Links, "live parts states woken"),
        SCAN,
        LIST,
        both(
            "restart_bodies",
            Work::Bodies,
            "awake rest_states classes host_position host_rotation host_velocity host_spin",
        ),
    ],
    &[
        both(
            "join_links",
            Work::Links,
            "live awake host_contact host_contact_count host_joint host_joint_count",
        ),
        both("label_bodies", Work::Bodies, "awake classes"),
        both(
            "judge_bodies",
            Work::Bodies,
            "awake rest_states classes host_position host_rotation host_velocity host_spin",
        ),
        both("chain_links", Work::Links, "live"),
        both("lose_links", Work::Links, "live kept classes parts live_loads kept_loads"),
        frontier("heed_neighbours", Work::Links, "live"),
        both("put_to_sleep", Work::Bodies, "awake states parts"),
        frontier(
            "weigh_links",
            Work::Links,
            "live parts live_loads classes host_force host_point host_position",
        ),
        frontier("watch_bodies", Work::Bodies, "parts classes states"),
        both("keep_links", Work::Links, "live kept live_loads kept_loads world_counts"),
    ],
];

impl Pass {
    pub fn runs_under(&self, layout: &Layout) -> bool {
        !self.frontier_only || layout.is_frontier()
    }

    pub fn uses(&self, buffer: &str) -> bool {
        buffer == "words" || self.uses.split(' ').any(|name| name == buffer)
    }

    /// Enough workgroups to fill the device, and to give no thread more than 64 items.
    pub fn groups(&self, gpu: &Gpu, layout: &Layout) -> u32 {
        let bodies = u64::from(layout.bodies);
        let items = match self.work {
            Work::OneGroup => return 1,
            Work::Bits => bodies / 32,
            Work::Bodies => bodies,
            Work::Links => layout.links().max(bodies).max(layout.worlds.into()),
        };
        let filling = if gpu.is_software() { 8 } else { 2048 };
        let most = gpu.device().limits().max_compute_workgroups_per_dimension.min(65_535);
        (items.div_ceil(64).min(filling).max(items.div_ceil(64 * 64)) as u32).clamp(1, most)
    }
}

/// A storage buffer as the shader declares it. Its binding is its place in the list.
#[derive(Clone)]
pub(super) struct Declared {
    pub name: String,
    pub kind: &'static str,
    pub is_written: bool,
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub size: Option<wgpu::BufferSize>,
}

macro_rules! sources {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../shaders/", $file, ".wgsl"))),+)
    };
}

/// The shader for one feed. All that is fixed is a constant, so that a driver drops what is not used.
pub(super) fn shader(
    gpu: &Gpu,
    layout: &Layout,
    terms: &Terms,
    workgroup: u32,
    inputs: &[Input],
    buffers: &[Declared],
) -> String {
    let own = [
        ("SMALLEST_RADIUS", terms.radii[0]),
        ("RADII", terms.radii[1]),
        ("PROFILES", terms.profiles.len() as u32),
        ("HOST_WORKGROUP", workgroup),
        ("MOST_GROUPS", gpu.device().limits().max_compute_workgroups_per_dimension.min(1 << 30)),
    ];
    let mut text = layout.constants(&[&own, super::flags::ALL].concat());
    let has_normals = inputs.iter().any(|input| input.name == "normal" && input.source.is_some());
    let _ = writeln!(text, "const HAS_NORMALS = {has_normals};");
    for (binding, Declared { name, kind, is_written, .. }) in buffers.iter().enumerate() {
        let access = if *is_written { "read_write" } else { "read" };
        let _ =
            writeln!(text, "@group(0) @binding({binding}) var<storage, {access}> {name}: {kind};");
    }
    text.extend(inputs.iter().filter(|input| !input.is_written()).map(Input::wgsl));
    text + sources!(
        "step",
        "exact",
        "fixed",
        "rest_state",
        "rest",
        "device/shared",
        "device/states",
        "device/edits",
        "device/lists",
        "device/links",
        "device/wakes",
        "device/impacts",
        "device/islands",
        "device/judge",
        "device/losses",
        "device/loads"
    )
}
