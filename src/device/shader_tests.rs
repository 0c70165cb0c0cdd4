//! Checks on the text of the shader, which follows from a feed.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::offset_of;

use super::columns::{Control, Motions, Standing};
use super::kernels::{declare, library};
use super::layout::Layout;
use super::passes::{Params, phases};
use super::rules::{Class, Rules, Terms};
use super::table::{Column, strides};
use super::{DeviceFeed, Pairs};
use crate::gpu::shader_tests::{EXACT, assert_translates, float_operations, layout};
use crate::gpu::{Field, Gpu};
use crate::{Policy, Profile, Settings};

macro_rules! assert_layout {
    ($source:expr, $rust:ident: $($field:ident),+) => {
        let members = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(layout($source, stringify!($rust)), (size_of::<$rust>(), members));
    };
}

/// By name, the shader of each pass and the number of its buffers, for a feed that has every part.
pub(super) fn shaders(policy: Policy) -> Shaders {
    with_layout(policy).1
}

type Shaders = BTreeMap<&'static str, (String, usize)>;

fn with_layout(policy: Policy) -> (Layout, Shaders) {
    let gpu = Gpu::open().unwrap();
    let usage = wgpu::BufferUsages::STORAGE;
    let [flags, resets, values] = [(); 3].map(|()| {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: 256, usage, mapped_at_creation: false };
        gpu.device().create_buffer(&descriptor)
    });
    let (field, settings) =
        (|| Field::new(&values, 0, 128), Settings::default().with_policy(policy));
    let pairs = || Pairs::new(field(), field(), 2);
    let parts = [
        DeviceFeed::with_rotations,
        DeviceFeed::with_velocities,
        DeviceFeed::with_angular_velocities,
        DeviceFeed::with_forces,
        DeviceFeed::with_points,
        DeviceFeed::with_normals,
        DeviceFeed::with_frictions,
        DeviceFeed::with_joint_loads,
        DeviceFeed::with_masses,
        DeviceFeed::with_inertias,
        DeviceFeed::with_inertia_frames,
        DeviceFeed::with_gravity_scales,
        DeviceFeed::with_locked_axes,
        DeviceFeed::with_applied_forces,
        DeviceFeed::with_applied_torques,
    ];
    let feed = DeviceFeed::new(2, &flags, field(), pairs())
        .with_joints(pairs())
        .with_radii(field(), 0.5..=0.6);
    let feed = feed.with_profiles(field(), &[Profile::new()]).with_worlds(field(), &resets);
    let feed = parts.iter().fold(feed, |feed, with| with(feed, field()));
    let (terms, layout) = (Terms::new(settings, &feed).unwrap(), feed.layout(&settings).unwrap());
    let inputs = feed.inputs(&gpu, &layout).unwrap();
    let buffers = declare(&gpu, &layout, &inputs, &terms.classes(0.0)).unwrap();
    let library = library(&gpu, &layout, &terms, 64, &inputs);
    let names: BTreeSet<_> =
        phases(&layout).iter().flat_map(|it| &it.dispatches).map(|it| it.0.name).collect();
    let shaders = names.into_iter().map(|name| (name, library.shader(name, &buffers)));
    (layout, shaders.map(|(name, it)| (name, (it.source, it.buffers.len()))).collect())
}

#[test]
fn each_pass_is_exact_portable_and_laid_out_as_the_rust_structs() {
    let [island, frontier] = [Policy::Island, Policy::Frontier].map(shaders);
    for (name, (source, buffers)) in island.iter().chain(&frontier) {
        assert!(*buffers <= 8, "{name} binds {buffers} buffers");
        assert_translates(source, 1);
        let inexact: Vec<_> =
            float_operations(source).into_iter().filter(|it| !EXACT.contains(&&**it)).collect();
        assert!(inexact.is_empty(), "{name}: {inexact:?}");
    }
    let source = &frontier["describe_work"].0;
    assert_layout!(source, Rules: step, gravity, dt, nanos, epoch, switches, round, mean_leak, unit, friction, spare);
    assert_layout!(source, Class: speeds_and_accelerations, fast_speeds_and_delay, drifts, waits, ticks_to_show_a_load, rest, wake, impact);
    assert_layout!(&frontier["sweep_links"].0, Params: is_end, round, rounds, alone);
}

#[test]
fn the_blocks_of_each_table_are_where_rust_looks_for_them() {
    fn check<C: Column>(sizes: &Layout, source: &str) {
        let first = layout(source, C::STRUCT).1.pop().unwrap().1;
        let each = layout(source, &format!("{}Block", C::STRUCT)).0;
        assert_eq!([first, each], strides::<C>(sizes).map(|words| 4 * words), "{}", C::STRUCT);
    }
    for &policy in Policy::ALL {
        let (sizes, shaders) = with_layout(policy);
        for check in [check::<Control>, check::<Standing>, check::<Motions>] {
            check(&sizes, &shaders["judge_bodies"].0);
        }
    }
}
