//! Where the kernels run, and what every back end must do.

mod verified;

pub(crate) use verified::Difference;

use crate::cpu::CpuKernels;
use crate::equilibrium::{BalanceState, Taken, Work};
use crate::islands::{Islands, Partition};
use crate::reference::{ReferenceIslands, ReferenceKernels};
use crate::rest::{RestReset, RestState, Step};
use crate::world::World;
use crate::{CpuOptions, Result};

#[derive(Clone, Debug)]
enum Choice {
    Cpu(CpuOptions),
    Reference,
    #[cfg(feature = "gpu")]
    Gpu(crate::gpu::Gpu),
}

/// Where an evaluator's kernels run. Every back end makes the same decisions at the same steps.
#[derive(Clone, Debug)]
pub struct Backend {
    choice: Choice,
    verified: bool,
}

impl Backend {
    /// Vector instructions and threads. The best choice when the host's solver runs on the CPU.
    pub fn cpu() -> Self {
        Self::cpu_with(CpuOptions::new())
    }

    /// The same, with options.
    pub fn cpu_with(options: CpuOptions) -> Self {
        Self { choice: Choice::Cpu(options), verified: false }
    }

    /// Plain scalar code that rebuilds every island in every phase: slow, and the oracle for the
    /// others.
    pub fn reference() -> Self {
        Self { choice: Choice::Reference, verified: false }
    }

    /// WGSL kernels on a device. The best choice when the host's solver runs there too.
    #[cfg(feature = "gpu")]
    pub fn gpu(gpu: &crate::gpu::Gpu) -> Self {
        Self { choice: Choice::Gpu(gpu.clone()), verified: false }
    }

    /// Runs the reference beside this back end. The phase in which they first differ returns
    /// [`Error::Diverged`](crate::Error::Diverged).
    #[must_use]
    pub fn verified(mut self) -> Self {
        self.verified = true;
        self
    }

    /// `"cpu"`, `"gpu"` or `"reference"`.
    pub fn name(&self) -> &'static str {
        match self.choice {
            Choice::Cpu(_) => "cpu",
            Choice::Reference => "reference",
            #[cfg(feature = "gpu")]
            Choice::Gpu(_) => "gpu",
        }
    }

    pub(crate) fn open(&self) -> Result<(Box<dyn Kernels>, Box<dyn Islands>)> {
        let (kernels, islands): (Box<dyn Kernels>, Box<dyn Islands>) = match &self.choice {
            Choice::Cpu(options) => {
                (Box::new(CpuKernels::new(*options)), Box::<Partition>::default())
            }
            Choice::Reference => {
                (Box::<ReferenceKernels>::default(), Box::<ReferenceIslands>::default())
            }
            #[cfg(feature = "gpu")]
            Choice::Gpu(gpu) => {
                (Box::new(crate::gpu::GpuKernels::new(gpu)?), Box::<Partition>::default())
            }
        };
        Ok(if self.verified { verified::wrap(kernels, islands) } else { (kernels, islands) })
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::cpu()
    }
}

/// What crossed the bus in a step. All zero on the `cpu` and `reference` back ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes written to the GPU.
    pub upload_bytes: u64,
    /// Bytes read from it.
    pub readback_bytes: u64,
    /// Submissions that the evaluator made itself. A resident feed makes none in a step.
    pub submits: u32,
    /// Buffers and bind groups created.
    pub allocations: u32,
    /// Bytes of all the evaluator's buffers, at the end of the step.
    pub device_bytes: u64,
    /// The kernels' time on the device, if the evaluator was asked to measure it and can.
    pub kernel_time: Option<std::time::Duration>,
}

/// One step's work for the kernels.
#[derive(Default)]
pub(crate) struct Job {
    pub step: Step,
    pub work: Work,
    /// Counts from one.
    pub number: u64,
}

/// The slots whose kernel state is to be read or written.
#[derive(Default)]
pub(crate) struct Wanted {
    pub awake: Vec<u32>,
    pub sleepers: Vec<u32>,
    pub links: Vec<u32>,
}

/// Kernel state, in the order of a [`Wanted`].
#[derive(Default)]
pub(crate) struct Memory {
    pub rest: Vec<RestState>,
    pub balance_state: Vec<BalanceState>,
    pub taken: Vec<Taken>,
}

/// Whatever may be sent between threads on this target. wgpu's objects in a browser may not.
#[cfg(not(target_family = "wasm"))]
pub(crate) trait Portable: Send + Sync {}
#[cfg(not(target_family = "wasm"))]
impl<T: Send + Sync> Portable for T {}
#[cfg(target_family = "wasm")]
pub(crate) trait Portable {}
#[cfg(target_family = "wasm")]
impl<T> Portable for T {}

/// The rest and equilibrium kernels, with the state that they keep between steps.
pub(crate) trait Kernels: Portable {
    /// Makes the world list the changes that this back end needs to hear of.
    fn attach(&mut self, _world: &mut World) {}

    /// An awake body moved to another row.
    fn row_moved(&mut self, _from: usize, _to: usize) {}

    /// Starts the state of some awake rows again, from their motion as it is now.
    fn reset(&mut self, world: &World, resets: &[(u32, RestReset)]);

    /// Starts judging a step.
    fn launch(&mut self, world: &mut World, job: &Job) -> Result<()>;

    /// Delivers the rest verdicts into the world's rows and the work's into `balances`. Returns
    /// `false` if they are not there yet, which it does only without `wait`.
    fn collect(
        &mut self,
        world: &mut World,
        job: &Job,
        balances: &mut Vec<u8>,
        wait: bool,
    ) -> Result<bool>;

    fn export(&self, world: &World, wanted: &Wanted) -> Result<Memory>;

    fn import(&mut self, world: &World, wanted: &Wanted, memory: &Memory);

    fn traffic(&self) -> Traffic {
        Traffic::default()
    }

    #[cfg(feature = "gpu")]
    fn as_gpu(&mut self) -> Option<&mut crate::gpu::GpuKernels> {
        None
    }

    #[cfg(feature = "gpu")]
    fn is_verified(&self) -> bool {
        false
    }
}

/// An element of a vector that grows on demand.
pub(crate) fn grown<T: Clone + Default>(vector: &mut Vec<T>, index: u32) -> &mut T {
    if vector.len() <= index as usize {
        vector.resize(index as usize + 1, T::default());
    }
    &mut vector[index as usize]
}

/// The equilibrium kernel's state in host memory, by slot.
#[derive(Default)]
pub(crate) struct Remembered {
    balance_state: Vec<BalanceState>,
    taken: Vec<Taken>,
}

impl Remembered {
    pub fn balance_state(&mut self, slot: u32) -> &mut BalanceState {
        grown(&mut self.balance_state, slot)
    }

    pub fn taken(&mut self, link: u32) -> &mut Taken {
        grown(&mut self.taken, link)
    }

    pub fn export(&self, wanted: &Wanted, rest: Vec<RestState>) -> Memory {
        Memory {
            rest,
            balance_state: wanted
                .sleepers
                .iter()
                .map(|&slot| self.balance_state[slot as usize])
                .collect(),
            taken: wanted.links.iter().map(|&link| self.taken[link as usize]).collect(),
        }
    }

    pub fn import(&mut self, wanted: &Wanted, memory: &Memory) {
        for (&slot, balance_state) in wanted.sleepers.iter().zip(&memory.balance_state) {
            *self.balance_state(slot) = *balance_state;
        }
        for (&link, taken) in wanted.links.iter().zip(&memory.taken) {
            *self.taken(link) = *taken;
        }
    }
}
