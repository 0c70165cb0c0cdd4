//! The solver's buffers and passes. It simulates whichever bodies it is given.

use bytemuck::{Pod, Zeroable};
use islesleep::gpu::{ActiveSet, is_software};
use islesleep::wgpu::{self, BufferUsages as Usage, util::DeviceExt};

use super::scene::{DT, FRICTION, NEVER, RADIUS, STATICS, Scene};

const SUBSTEPS: usize = 8;
/// With the end of the list.
const MOST_TOUCHES: u32 = 16;
const CONTACTS_A_BODY: u32 = 6;
/// The largest buffer has this much for each body.
pub const BYTES_A_BODY: u64 = 2 * 32 * MOST_TOUCHES as u64;

/// As in `solver.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Body {
    pub position: [f32; 3],
    /// [`NEVER`] until it is there.
    pub world: u32,
    pub velocity: [f32; 3],
    touching: f32,
    pub spin: [f32; 3],
    mark: u32,
    pub rotation: [f32; 4],
}

/// The kernels, each with the bindings that it uses.
const KERNELS: [(&str, &[usize]); 5] = [
    ("tick", &[0]),
    ("direct", &[0, 1, 2, 3, 4, 7, 8, 9]),
    ("collide", &[0, 1, 4, 5, 6, 9, 10, 11]),
    ("substep", &[0, 1, 2, 5, 10, 11]),
    ("finish", &[0, 1, 2, 5, 6, 9, 10, 11]),
];

pub struct Solver {
    device: wgpu::Device,
    pub count: u32,
    pub contact_room: u32,
    /// The number of contacts comes first.
    pub clock: wgpu::Buffer,
    pub bodies: wgpu::Buffer,
    pub contacts: wgpu::Buffer,
    pub flags: wgpu::Buffer,
    pub resets: wgpu::Buffer,
    /// Bindings 2 to 5.
    own: [wgpu::Buffer; 4],
    grains: Vec<u32>,
    groups: u32,
    kernels: [wgpu::ComputePipeline; 5],
}

/// Some of the bodies: a bind group for each kernel, then one for the substeps that go back.
pub struct Bound([wgpu::BindGroup; 6]);

fn buffer(device: &wgpu::Device, label: &str, values: &[impl Pod], more: Usage) -> wgpu::Buffer {
    let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | more;
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some(label),
        contents: bytemuck::cast_slice(values),
        usage,
    })
}

impl Solver {
    pub fn new(device: &wgpu::Device, scene: &Scene) -> Self {
        let (count, cells) = (scene.bodies(), (2 * scene.bodies()).next_power_of_two().max(4096));
        // Enough to fill the device, and to give no thread more than 64 bodies.
        let filling = if is_software(&device.adapter_info()) { 8 } else { 2048 };
        let groups = count.div_ceil(64).min(filling).max(count.div_ceil(64 * 64));
        let whole = [
            ("GROUPS", groups),
            ("BODIES", count),
            ("EACH_WORLD", scene.each_world),
            ("EPISODE", scene.episode),
            ("CELLS", cells),
            ("MOST_TOUCHES", MOST_TOUCHES),
            ("SUBSTEPS", SUBSTEPS as u32),
        ];
        let real = [
            ("DT", DT),
            ("RADIUS", RADIUS),
            ("FRICTION", FRICTION),
            ("DOOR", scene.door),
            ("CELLAR", 2.0),
        ];
        let mut source = islesleep::device::flags::wgsl() + include_str!("solver.wgsl");
        source.extend(whole.map(|(name, value)| format!("const {name} = {value}u;\n")));
        source.extend(real.map(|(name, value)| format!("const {name} = {value:?}f;\n")));
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("grains"),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let compile = |(name, _)| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: None,
                module: &module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            })
        };
        let zeros = |label, size: u64| {
            let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let (absent, each) =
            (vec![Body { world: NEVER, ..Body::zeroed() }; count as usize], u64::from(count));
        Self {
            device: device.clone(),
            count,
            contact_room: CONTACTS_A_BODY * count,
            clock: buffer(device, "clock", &[0, 0, NEVER, NEVER], Usage::empty()),
            bodies: buffer(device, "bodies", &absent, Usage::empty()),
            contacts: zeros("contacts", 32 * u64::from(CONTACTS_A_BODY) * each),
            flags: zeros("flags", 4 * each),
            resets: zeros("resets", 4 * u64::from(count / scene.each_world)),
            own: [
                buffer(device, "solved", &absent, Usage::empty()),
                buffer(device, "starts", &scene.starts, Usage::empty()),
                zeros("grid", 4 * (u64::from(cells) + each)),
                zeros("touches", BYTES_A_BODY * each),
            ],
            grains: (0..count).filter(|body| body % scene.each_world >= STATICS).collect(),
            groups,
            kernels: KERNELS.map(compile),
        }
    }

    /// From the queue's next submission: the last step in which anything starts, and the step in which
    /// the trapdoors open.
    pub fn schedule(&self, queue: &wgpu::Queue, last_start: u32, opens: u32) {
        queue.write_buffer(&self.clock, 8, bytemuck::bytes_of(&[last_start, opens]));
    }

    pub fn bind(&self, set: &ActiveSet) -> Bound {
        self.bind_buffers([set.states(), set.list(), set.dispatch_args()])
    }

    pub fn bind_all(&self) -> Bound {
        let (grains, new) = (self.grains.len() as u32, |label, values: &[u32]| {
            buffer(&self.device, label, values, Usage::UNIFORM)
        });
        let args = new("all arguments", &[0, 0, 0, grains]);
        self.bind_buffers([
            &new("all awake", &vec![2; self.count as usize]),
            &new("all grains", &self.grains),
            &args,
        ])
    }

    fn bind_buffers(&self, [states, list, args]: [&wgpu::Buffer; 3]) -> Bound {
        let [solved, starts, grid, touches] = &self.own;
        let group = |kernel: usize, [from, to]: [&wgpu::Buffer; 2]| {
            let all = [
                &self.clock,
                from,
                to,
                starts,
                grid,
                touches,
                &self.contacts,
                &self.flags,
                &self.resets,
                states,
                list,
                args,
            ];
            let entry = |&binding: &usize| wgpu::BindGroupEntry {
                binding: binding as u32,
                resource: all[binding].as_entire_binding(),
            };
            let (entries, layout): (Vec<_>, _) = (
                KERNELS[kernel].1.iter().map(entry).collect(),
                self.kernels[kernel].get_bind_group_layout(0),
            );
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(KERNELS[kernel].0),
                layout: &layout,
                entries: &entries,
            })
        };
        let groups = std::array::from_fn(|at| {
            if at < 5 {
                group(at, [&self.bodies, solved])
            } else {
                group(3, [solved, &self.bodies])
            }
        });
        Bound(groups)
    }

    fn record(&self, encoder: &mut wgpu::CommandEncoder, bound: &Bound, groups: &[usize]) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("grains"),
            timestamp_writes: None,
        });
        for &group in groups {
            pass.set_pipeline(&self.kernels[if group < 5 { group } else { 3 }]);
            pass.set_bind_group(0, &bound.0[group], &[]);
            pass.dispatch_workgroups(if group == 0 { 1 } else { self.groups }, 1, 1);
        }
    }

    /// Starts what is due, and empties the list of contacts.
    pub fn direct(&self, encoder: &mut wgpu::CommandEncoder, bound: &Bound) {
        encoder.clear_buffer(&self.own[2], 0, None);
        encoder.clear_buffer(&self.clock, 0, Some(4));
        self.record(encoder, bound, &[0, 1]);
    }

    pub fn collide(&self, encoder: &mut wgpu::CommandEncoder, bound: &Bound) {
        self.record(encoder, bound, &[2]);
    }

    /// Moves the bodies, and lists their contacts afresh.
    pub fn solve(&self, encoder: &mut wgpu::CommandEncoder, bound: &Bound) {
        encoder.clear_buffer(&self.clock, 0, Some(4));
        self.record(encoder, bound, &[[3, 5].repeat(SUBSTEPS / 2), vec![4]].concat());
    }

    /// A step with no sleep.
    pub fn step(&self, encoder: &mut wgpu::CommandEncoder, all: &Bound) {
        self.direct(encoder, all);
        self.collide(encoder, all);
        self.solve(encoder, all);
    }
}
