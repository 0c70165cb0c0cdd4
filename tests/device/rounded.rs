//! The shaders' arithmetic in integers is that of `f32`, bit for bit.

use fastrand::Rng;
use islesleep::wgpu;

use crate::host::{buffer, gpu, read, submit};

const PAIRS: usize = 1 << 18;
const SOURCE: &str = concat!(
    include_str!("../../shaders/rounded.wgsl"),
    include_str!("../../shaders/exact.wgsl"),
    "@group(0) @binding(0) var<storage, read_write> cases: array<vec4<u32>>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3<u32>) {
        let it = cases[id.x];
        cases[id.x] = vec4(plus(it.x, it.y), times(it.x, it.y), over(it.x, it.y), float_of(whole_part(it.x)));
    }"
);

/// Often an edge of the range, or one that cancels against the `other`, or has few digits and so makes a tie.
fn operand(rng: &mut Rng, other: u32) -> u32 {
    let edges = [0.0, 1e-45, f32::MIN_POSITIVE, 1.0, f32::MAX, f32::INFINITY, f32::NAN];
    let size = match rng.u32(..5) {
        0 => edges[rng.usize(..edges.len())].to_bits(),
        1 => other ^ rng.u32(..16),
        2 => other ^ rng.u32(..1 << 27),
        3 => rng.u32(..) & !0xfff,
        _ => rng.u32(..),
    };
    size ^ u32::from(rng.bool()) << 31
}

#[test]
fn sums_products_and_quotients_round_as_on_the_cpu() {
    let (device, rng) = (gpu().device(), &mut Rng::with_seed(0));
    let pair = |_| {
        let first = operand(rng, 0);
        [first, operand(rng, first), 0, 0]
    };
    let (pairs, cases): (Vec<_>, _) = ((0..PAIRS).map(pair).collect(), buffer(gpu(), 16 * PAIRS));
    gpu().queue().write_buffer(&cases, 0, bytemuck::cast_slice(&pairs));
    let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: cases.as_entire_binding() }],
    });
    submit(gpu(), |encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(PAIRS as u32 / 64, 1, 1);
    });
    for (pair, found) in pairs.iter().zip(read(gpu(), &cases).chunks(4)) {
        let [a, b, ..] = pair.map(f32::from_bits);
        for (right, &found) in [a + b, a * b, a / b, a as i32 as f32].into_iter().zip(found) {
            let are_nan = right.is_nan() && f32::from_bits(found).is_nan();
            assert!(
                are_nan || found == right.to_bits(),
                "{a:e} and {b:e}: {found:x}, not {right:e}"
            );
        }
    }
}
