//! Checks on the shaders that need no GPU.

use std::mem::offset_of;

use super::buffers::{Batch, Config, Counters, bytes};
use super::joint::JointRecord;
use super::scene::Script;
use super::stages::{STAGES, declaration, prelude};
use super::{Body, Contact};
use crate::device::JointLoad;
use crate::gpu::shader_tests::{assert_translates, layout};

/// The first stage that has this struct.
fn stage_with(name: &str) -> String {
    let mut sources = STAGES.iter().map(|(text, _)| prelude() + text);
    sources.find(|source| source.contains(&format!("struct {name} {{"))).unwrap()
}

macro_rules! assert_layout {
    ($name:literal, $rust:ty: $($field:ident),+) => {
        let members = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(layout(&stage_with($name), $name), (size_of::<$rust>(), members), $name);
    };
}

#[test]
fn shader_structs_are_laid_out_as_the_rust_ones() {
    assert_layout!("Body", Body: position, world, velocity, kind, spin, stamp, rotation, half_extents, radius, inertia, mass, force, drag, shape, friction, rolling_friction, stroke);
    assert_layout!("Joint", JointRecord: listed, ends, anchors, rest, axis, kind, motor_speed, motor_torque, breaking_force, breaking_torque, impulse, colour, twist, is_broken, total_impulse, total_twist, arms);
    assert_layout!("Script", Script: start, appears, vanishes, restarts, episode, request, is_edited, due);
    assert_layout!("Contact", Contact: ends, point, normal, force, friction);
    assert_layout!("JointLoad", JointLoad: force, torque, point, axes, freedom, strengths);
    assert_layout!("Config", Config: gravity, dt, substep, cell, joints, is_scripted, buckets, grid_room);
    assert_layout!("Counters", Counters: contacts, joints, held_places, entries, wanted_entries, must_refile, movers, pairs, manifolds, awake_joints, large_searchers, joints_changed, most_entries, most_pairs, most_manifolds, most_contacts, forgotten, runaway, cut_short);
    assert_layout!("Batch", Batch: manifolds, joints, start, end, colour, padding);
    assert_layout!("CountedBatch", Batch: manifolds, joints, start, end, colour, padding);
}

#[test]
fn the_shaders_own_records_have_the_sizes_that_are_allocated() {
    for (name, size) in [
        ("Clock", bytes::CLOCK),
        ("Motion", bytes::MOTION),
        ("Tally", bytes::TALLY),
        ("Bounds", bytes::BOUNDS),
        ("Entry", bytes::ENTRY),
        ("Manifold", bytes::MANIFOLD),
        ("Link", bytes::LINK),
        ("Memory", bytes::MEMORY),
    ] {
        assert_eq!(layout(&stage_with(name), name).0 as u64, size, "{name}");
    }
}

#[test]
fn each_stage_fits_the_default_limits_and_translates_for_every_driver() {
    for (text, kernels) in STAGES {
        let source = prelude() + text;
        let declared: Vec<_> = source.lines().filter(|it| declaration(it).is_some()).collect();
        assert_eq!(declared.len(), source.matches("@binding").count(), "{kernels:?}");
        let stored = declared.iter().filter(|line| line.contains("var<storage")).count();
        assert!(stored <= 8, "{kernels:?} bind {stored} storage buffers");
        assert_translates(&source, kernels.len());
    }
}

#[test]
fn the_code_for_sleep_has_at_most_25_lines() {
    let lines = include_str!("sleep.rs").lines().map(str::trim);
    let count = lines.filter(|line| !line.is_empty() && !line.starts_with("//")).count();
    assert!(count <= 25, "{count}");
}
