//! Checks on the text of the shader, which follows from a feed.

use std::mem::offset_of;

use super::passes::{PHASES, shader};
use super::rules::{Class, Rules};
use super::{DeviceEvaluator, DeviceFeed, Pairs};
use crate::gpu::shader_tests::{assert_exact, assert_translates, layout};
use crate::gpu::{Field, Gpu};
use crate::{Policy, Settings};

macro_rules! assert_layout {
    ($source:expr, $rust:ident: $($field:ident),+) => {
        let members = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(layout($source, stringify!($rust)), (size_of::<$rust>(), members));
    };
}

#[test]
fn the_shader_is_exact_portable_and_laid_out_as_the_rust_structs() {
    let gpu = Gpu::open().unwrap();
    let usage = wgpu::BufferUsages::STORAGE;
    let [flags, values] = [(); 2].map(|()| {
        gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 64,
            usage,
            mapped_at_creation: false,
        })
    });
    let field = || Field::new(&values, 0, 16);
    let feed = DeviceFeed::new(2, &flags, field(), Pairs::new(field(), field(), 2));
    let feed =
        feed.with_velocities(field()).with_forces(field()).with_points(field()).with_mass(1.0);
    let sleep =
        DeviceEvaluator::new(&gpu, Settings::default().with_policy(Policy::Frontier), &feed)
            .unwrap();
    let source =
        shader(&gpu, &sleep.layout, &sleep.terms, 64, &sleep.inputs, &sleep.kernels.buffers);

    assert_exact(&source);
    let passes: std::collections::BTreeSet<_> =
        PHASES.into_iter().flatten().map(|pass| pass.name).collect();
    assert_translates(&source, passes.len());
    assert_layout!(&source, Rules: step, nanos, epoch, round, mean_leak, up, leaning, unit, grip, switches, spare);
    assert_layout!(&source, Class: thresholds, waits, resumed, wake, arm_scale, impact);
}
