//! What every back end must do. It names none of them.

use std::any::Any;

use crate::equilibrium::{BalanceState, Taken, Work};
use crate::lists::grown;
use crate::rest::{RestReset, RestState, RestThresholds, Step, Verdicts};
use crate::world::World;
use crate::world::updates::Updates;
use crate::{Result, Settings};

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

/// All that a back end may read. It can change none of it.
#[derive(Clone, Copy)]
pub(crate) struct WorldView<'a> {
    pub world: &'a World,
    /// By the id in a body's row.
    pub threshold_table: &'a [RestThresholds],
}

impl WorldView<'_> {
    pub fn thresholds(&self, row: usize) -> &RestThresholds {
        &self.threshold_table[self.world.rows.threshold_ids[row] as usize]
    }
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

impl Wanted {
    #[cfg(feature = "gpu")]
    pub fn is_empty(&self) -> bool {
        self.awake.is_empty() && self.sleepers.is_empty() && self.links.is_empty()
    }
}

/// Kernel state, in the order of a [`Wanted`].
#[derive(Default)]
pub(crate) struct Memory {
    pub rest: Vec<RestState>,
    pub balance_state: Vec<BalanceState>,
    pub taken: Vec<Taken>,
}

/// A question that has been answered as far as it can be without the kernels' state. One that is
/// answered later borrows nothing, so the world may go on while that is read.
pub(crate) struct Question<F> {
    pub wanted: Wanted,
    /// Makes the answer from the state.
    pub answer: F,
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

/// A future that may be sent between threads, where wgpu's objects may.
#[cfg(all(feature = "gpu", not(target_family = "wasm")))]
pub(crate) type Awaited<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
#[cfg(all(feature = "gpu", target_family = "wasm"))]
pub(crate) type Awaited<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + 'a>>;

/// The rest and equilibrium kernels, with the state that they keep between steps.
pub(crate) trait Kernels: Any + Portable {
    /// Subscribes to the changes that this back end needs to hear of.
    fn subscribe(&self, _world: &World) -> Updates {
        Updates::default()
    }

    /// Does now whatever slow set-up these settings will need, so that no step has to.
    fn set_up(&mut self, _settings: &Settings) {}

    /// An awake body moved to another row.
    fn row_moved(&mut self, _from: usize, _to: usize) {}

    /// Starts the state of some awake rows again, from their motion as it is now.
    fn reset(&mut self, view: WorldView<'_>, resets: &[(u32, RestReset)]);

    /// Starts judging a step. It may give the rest verdicts, and the work's in `balances`, at once.
    fn launch(
        &mut self,
        view: WorldView<'_>,
        updates: &mut Updates,
        job: &Job,
        verdicts: &mut Verdicts,
        balances: &mut Vec<u8>,
    ) -> Result<()>;

    /// Delivers the verdicts that the launch did not give. Returns `false` if they are not there
    /// yet, which it does only without `wait`.
    fn collect(
        &mut self,
        _world: &World,
        _job: &Job,
        _verdicts: &mut Verdicts,
        _balances: &mut Vec<u8>,
        _wait: bool,
    ) -> Result<bool> {
        Ok(true)
    }

    fn export(&self, world: &World, wanted: &Wanted) -> Result<Memory>;

    /// The same without waiting. It gives the state as of this call.
    #[cfg(feature = "gpu")]
    fn export_later(&self, world: &World, wanted: &Wanted) -> Awaited<'static, Result<Memory>> {
        Box::pin(std::future::ready(self.export(world, wanted)))
    }

    fn import(&mut self, world: &World, wanted: &Wanted, memory: &Memory);

    fn traffic(&self) -> Traffic {
        Traffic::default()
    }

    /// Completes when [`collect`](Self::collect) need not wait any more.
    #[cfg(feature = "gpu")]
    fn arrival(&mut self) -> Awaited<'_, ()> {
        Box::pin(async {})
    }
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
