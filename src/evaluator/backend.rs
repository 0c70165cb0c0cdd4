//! The choice of a back end.

use crate::backend::Kernels;
use crate::cpu::CpuKernels;
use crate::islands::{Islands, Partition};
use crate::reference::{ReferenceIslands, ReferenceKernels, verified};
use crate::sleep::Passes;
use crate::{CpuOptions, Result, Settings};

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

    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    pub(super) fn open(&self, settings: &Settings) -> Result<Passes> {
        let (kernels, islands): (Box<dyn Kernels>, Box<dyn Islands>) = match &self.choice {
            Choice::Cpu(options) => {
                (Box::new(CpuKernels::new(*options)), Box::<Partition>::default())
            }
            Choice::Reference => {
                (Box::<ReferenceKernels>::default(), Box::<ReferenceIslands>::default())
            }
            #[cfg(feature = "gpu")]
            Choice::Gpu(gpu) => {
                (Box::new(crate::gpu::GpuKernels::new(gpu, settings)?), Box::<Partition>::default())
            }
        };
        let (kernels, islands) =
            if self.verified { verified(kernels, islands) } else { (kernels, islands) };
        let audited = self.verified || matches!(self.choice, Choice::Reference);
        Ok(Passes { kernels, islands, audited })
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::cpu()
    }
}
