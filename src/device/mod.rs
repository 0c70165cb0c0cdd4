//! An evaluator that never leaves the GPU, for solvers that find their contacts there.
//!
//! The host binds its buffers as a [`DeviceFeed`], and names bodies by its own indices. Its shaders add,
//! remove, move and wake them through [`flags`]. Any number of steps go into one encoder, and nothing is
//! read back unless asked for.
//!
//! ```no_run
//! # use islesleep::{Settings, wgpu};
//! # fn run(gpu: &islesleep::gpu::Gpu, encoder: &mut wgpu::CommandEncoder, [flags, bodies, pairs, count]: [&wgpu::Buffer; 4]) -> islesleep::Result<()> {
//! use islesleep::device::{DeviceEvaluator, DeviceFeed, Pairs};
//! use islesleep::gpu::Field;
//!
//! let contacts = Pairs::new(Field::new(pairs, 0, 8), Field::new(count, 0, 4), 600_000);
//! let feed = DeviceFeed::new(100_000, flags, Field::new(bodies, 0, 32), contacts)
//!     .with_velocities(Field::new(bodies, 16, 32));
//! let mut sleep = DeviceEvaluator::new(gpu, Settings::default(), &feed)?;
//! for _ in 0..100 {
//!     sleep.encode_begin_step(encoder, 1.0 / 60.0)?;
//!     // List the contacts of sleep.active().
//!     sleep.encode_wakes(encoder)?;
//!     // Add those of sleep.woken(), and solve sleep.active().
//!     sleep.encode_end_step(encoder)?;
//! }
//! # Ok(())
//! # }
//! ```

#[cfg(all(test, feature = "blocking"))]
mod atomics_tests;
mod bits;
mod buffers;
mod columns;
mod copies;
mod faults;
mod feed;
pub mod flags;
mod frozen_loads;
mod growth;
mod inputs;
mod inspection;
mod joint_load;
mod kernels;
mod layout;
mod migrate_v1;
mod mirror;
mod passes;
mod report;
mod rules;
mod shader;
#[cfg(all(test, feature = "blocking"))]
mod shader_tests;
mod snapshot;
mod structs;
mod table;
mod verify;

#[cfg(feature = "solver")]
pub(crate) use buffers::largest_buffer;
pub use faults::{Culprit, Fault, Problem};
pub use feed::{DeviceFeed, Pairs};
pub use frozen_loads::FrozenLink;
pub use inspection::Inspection;
pub use joint_load::JointLoad;
pub use report::{Footprint, Report};

use self::buffers::Own;
use self::inputs::Input;
use self::kernels::Kernels;
use self::layout::Layout;
use self::rules::Terms;
use self::verify::Verifier;
use crate::gpu::{ActiveSet, Gpu, LateAnswer};
use crate::numbers::non_negative;
use crate::{Error, Result, Settings};

/// Decides sleep in WGSL alone, from the host's own buffers. See the [module](self).
///
/// It records into the host's encoder, and never waits. Its questions, such as [`report`](Self::report),
/// are answered as of the steps that have been submitted. Their futures borrow nothing, and complete once
/// the device has been polled; [`Gpu::block_on`] does that.
pub struct DeviceEvaluator {
    gpu: Gpu,
    layout: Layout,
    inputs: Vec<Input>,
    workgroup_size: u32,
    kernels: Kernels,
    terms: Terms,
    /// The step that the kernels' rules are for, and whether the settings have changed since.
    dt: f32,
    has_new_settings: bool,
    /// The next of the phases.
    phase: usize,
    has_begun: bool,
    /// See [`Kernels::sets`].
    sets: [ActiveSet; 3],
    verifier: Option<Verifier>,
    /// A browser's word on the shaders and buffers, which the first question awaits.
    allocated: Option<LateAnswer>,
    readbacks: u64,
}

impl DeviceEvaluator {
    /// Compiles the shaders for this feed, and allocates all that its capacities need. Evaluators on one [`Gpu`]
    /// share each shader that is the same for their feeds.
    ///
    /// # Errors
    /// If a setting or a buffer is invalid, the feed lacks what the settings need, or the device cannot
    /// hold it.
    pub fn new(gpu: &Gpu, settings: Settings, feed: &DeviceFeed) -> Result<Self> {
        let (terms, layout) = (Terms::new(settings, feed)?, feed.layout(&settings)?);
        let (inputs, classes) = (feed.inputs(gpu, &layout)?, terms.classes(0.0));
        let (kernels, allocated) = gpu
            .guarded(|| Kernels::new(gpu, &layout, &terms, &classes, feed.workgroup_size, &inputs));
        let kernels = kernels?;
        Ok(Self {
            gpu: gpu.clone(),
            layout,
            inputs,
            workgroup_size: feed.workgroup_size,
            sets: kernels.sets(),
            kernels,
            terms,
            dt: 0.0,
            has_new_settings: false,
            phase: 0,
            has_begun: false,
            verifier: None,
            allocated,
            readbacks: 0,
        })
    }

    /// The awake bodies, in the order of their indices. Its buffers are replaced only when the feed [grows](Self::set_feed).
    ///
    /// The list is current after [`encode_begin_step`](Self::encode_begin_step) and after
    /// [`encode_wakes`](Self::encode_wakes). The states are current always.
    pub fn active(&self) -> &ActiveSet {
        &self.sets[0]
    }

    /// The bodies that [`encode_wakes`](Self::encode_wakes) added to the active set, in any order.
    pub fn woken(&self) -> &ActiveSet {
        &self.sets[1]
    }

    /// The places in the list of the joints that have an awake end, in any order. It is current after
    /// [`encode_wakes`](Self::encode_wakes). Its states are those of the bodies.
    pub fn awake_joints(&self) -> &ActiveSet {
        &self.sets[2]
    }

    /// A `u32` for each world: how many of its bodies were awake at the end of the last step.
    pub fn awake_by_world(&self) -> &wgpu::Buffer {
        self.kernels.buffer(Own::WorldCounts)
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.terms.settings
    }

    /// Changes the settings from the next step that is begun. That wakes everything, unless only gravity
    /// changed and the settings let it.
    ///
    /// # Errors
    /// If they are invalid, or have another policy.
    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        if settings.policy != self.settings().policy {
            return Err(Error::Unsupported {
                what: "a device evaluator's policy is compiled into its shaders",
                remedy: "make a new one, and add the bodies to it",
            });
        }
        (self.terms, self.has_new_settings) = (self.terms.with_settings(settings)?, true);
        Ok(())
    }

    /// Begins a step of `dt` seconds: carries out the flags and the resets, and lists the awake bodies.
    /// Then list the contacts of those, and of the static and kinematic bodies that were added or
    /// [moved](flags::MOVED).
    ///
    /// It may be called at any point, so after dropping an encoder just begin again.
    ///
    /// # Errors
    /// If `dt` is negative or not finite, or the device is lost.
    pub fn encode_begin_step(&mut self, encoder: &mut wgpu::CommandEncoder, dt: f32) -> Result<()> {
        non_negative("dt", dt)?;
        if self.has_new_settings || self.dt != dt {
            let (rules, window) = (self.terms.rules(dt), self.terms.window(dt));
            let is_stale = self.has_new_settings || self.terms.window(self.dt) != window;
            let classes = is_stale.then(|| self.terms.classes(window));
            let (outcome, _) = self.gpu.guarded(|| {
                self.kernels.set_rules(&rules);
                classes.iter().for_each(|classes| self.kernels.set_classes(classes));
                Ok(())
            });
            outcome?;
            (self.dt, self.has_new_settings) = (dt, false);
        }
        (self.phase, self.has_begun) = (0, true);
        self.encode(encoder)
    }

    /// Wakes what the edits and the listed contacts must, before the solver. Then add the contacts of the
    /// [woken](Self::woken) bodies to the list, and solve.
    ///
    /// # Errors
    /// If it does not follow `encode_begin_step`.
    pub fn encode_wakes(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.expect(1, "encode_wakes")?;
        self.encode(encoder)
    }

    /// Judges the solved motion and forces, wakes what those upset, and puts to sleep what may.
    ///
    /// The list must now hold every contact of every awake body, in any order; one that is missing has
    /// ended. Repeats of a pair are further points of one contact, and pairs with no awake end are passed over.
    ///
    /// # Errors
    /// If it does not follow `encode_wakes`.
    pub fn encode_end_step(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.expect(2, "encode_end_step")?;
        self.encode(encoder)
    }

    fn expect(&self, phase: usize, call: &'static str) -> Result<()> {
        let remedy = "a step is encode_begin_step, encode_wakes and encode_end_step";
        if self.phase == phase { Ok(()) } else { Err(Error::OutOfOrder { call, remedy }) }
    }

    fn encode(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        match self.verifier.is_some() {
            true => self.encode_with_copies(encoder)?,
            false => self.kernels.encode(encoder, self.phase),
        }
        self.phase = (self.phase + 1) % 3;
        Ok(())
    }
}

impl std::fmt::Debug for DeviceEvaluator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DeviceEvaluator")
            .field("gpu", &self.gpu)
            .field("layout", &self.layout)
            .finish_non_exhaustive()
    }
}
