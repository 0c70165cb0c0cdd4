//! Runs a scene on a device that has only wgpu's default limits.

use std::sync::OnceLock;

use glam::Vec3;
use islesleep::device::DeviceEvaluator;
use islesleep::gpu::Gpu;
use islesleep::solver::{Body, Bound, Contact, Fault, Room, Scene, Solver};
use islesleep::{Policy, Settings, wgpu};

pub const G: f32 = 9.81;
/// The index of the floor of [`on_a_floor`].
pub const FLOOR: u32 = 0;

pub fn gpu() -> &'static Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get_or_init(|| {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = wgpu::util::initialize_adapter_from_env_or_default(&instance, None);
        let adapter = pollster::block_on(adapter).expect("the tests need a GPU adapter");
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Gpu::borrow(&device, &queue).unwrap().with_timeout(std::time::Duration::from_secs(300))
    })
}

/// Its top is at a height of zero.
pub fn floor() -> Body {
    Body::cuboid([100.0, 0.5, 100.0]).at([0.0, -0.5, 0.0]).fixed()
}

pub fn on_a_floor() -> Scene {
    let mut scene = Scene::new();
    scene.add(floor());
    scene
}

/// A metre wide.
pub fn crate_at(position: [f32; 3]) -> Body {
    Body::cuboid([0.5; 3]).at(position).with_mass(20.0)
}

/// Within 2% of the length of what is expected.
#[track_caller]
pub fn assert_near(found: impl Into<Vec3>, expected: impl Into<Vec3>) {
    let (found, expected) = (found.into(), expected.into());
    let error = found.distance(expected) / expected.length();
    println!("{found} for {expected}: {:.3}%", 100.0 * error);
    assert!(error <= 0.02, "{found} is not {expected}");
}

/// An evaluator is compiled for its ratio of links to bodies, up to 64. With this room small scenes share their
/// shaders. A scene that sets its own room keeps it.
pub fn roomy(scene: &Scene) -> Scene {
    let (mut scene, usual) = (scene.clone(), scene.usual_room());
    if let count @ ..1000 = scene.bodies().len() as u32 {
        scene.room.get_or_insert(Room { contacts: usual.contacts.max(64 * count), ..usual });
    }
    scene
}

pub struct Run {
    pub solver: Solver,
    pub sleep: Option<(DeviceEvaluator, [Bound; 3])>,
}

impl Run {
    /// With sleep off.
    pub fn new(scene: &Scene) -> Self {
        Self { solver: Solver::new(gpu(), scene).unwrap(), sleep: None }
    }

    pub fn with_sleep(scene: &Scene, policy: Policy) -> Self {
        Self::new(&roomy(scene)).now_with_sleep(policy)
    }

    pub fn now_with_sleep(self, policy: Policy) -> Self {
        let solver = self.solver;
        let sleep =
            DeviceEvaluator::new(gpu(), Settings::default().with_policy(policy), &solver.feed())
                .unwrap();
        let sets = [sleep.active(), sleep.woken(), sleep.awake_joints()]
            .map(|set| solver.bind(set).unwrap());
        Self { solver, sleep: Some((sleep, sets)) }
    }

    /// Takes steps, and gives the solver's faults.
    pub fn try_steps(&mut self, steps: u32) -> Vec<Fault> {
        for _ in 0..steps {
            let mut encoder = gpu().device().create_command_encoder(&Default::default());
            match &mut self.sleep {
                Some((sleep, sets)) => {
                    self.solver.encode_step_with(&mut encoder, sleep, sets).unwrap()
                }
                None => self.solver.encode_step(&mut encoder),
            }
            gpu().queue().submit([encoder.finish()]);
        }
        gpu().block_on(self.solver.report()).unwrap().faults
    }

    /// Takes steps, in which neither the solver nor the evaluator may find a fault.
    #[track_caller]
    pub fn steps(&mut self, steps: u32) -> &mut Self {
        assert_eq!(self.try_steps(steps), []);
        if let Some((sleep, _)) = &mut self.sleep {
            assert_eq!(gpu().block_on(sleep.report()).unwrap().faults, []);
        }
        self
    }

    pub fn bodies(&self) -> Vec<Body> {
        gpu().block_on(self.solver.bodies()).unwrap()
    }

    pub fn body(&self, index: u32) -> Body {
        self.bodies()[index as usize]
    }

    pub fn position(&self, index: u32) -> Vec3 {
        self.body(index).position.into()
    }

    pub fn top_speed(&self) -> f32 {
        self.bodies().iter().map(|body| Vec3::from(body.velocity).length()).fold(0.0, f32::max)
    }

    pub fn places(&self) -> Vec<Option<Contact>> {
        gpu().block_on(self.solver.contacts()).unwrap()
    }

    /// Each point at which `other` touches `body`, with the force on `body`.
    pub fn touches(&self, body: u32, other: u32) -> Vec<(Vec3, Vec3)> {
        let touch = |it: Contact| {
            let sense = [([body, other], 1.0), ([other, body], -1.0)];
            let (_, sense) = sense.into_iter().find(|(ends, _)| *ends == it.ends)?;
            Some((it.point.into(), sense * Vec3::from(it.force)))
        };
        self.places().into_iter().flatten().filter_map(touch).collect()
    }

    pub fn force(&self, on: u32, from: u32) -> Vec3 {
        self.touches(on, from).iter().map(|(_, force)| force).sum()
    }

    /// The force and torque on its first body, while it holds.
    pub fn load(&self, joint: u32) -> Option<[Vec3; 2]> {
        let load = gpu().block_on(self.solver.joint_loads()).unwrap()[joint as usize]?;
        Some([load.force.into(), load.torque.into()])
    }

    pub fn states(&self) -> Vec<u32> {
        gpu().block_on(self.solver.read(self.sleep.as_ref().unwrap().0.active().states())).unwrap()
    }

    pub fn is_awake(&self, body: u32) -> bool {
        self.states()[body as usize] == 2
    }
}
