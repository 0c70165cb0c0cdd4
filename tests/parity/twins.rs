//! Evaluators on several back ends that get the same calls.

use islesleep::{Backend, CpuOptions, Evaluator, Settings};

use crate::devices;

pub const DT: f32 = 1.0 / 60.0;

/// The first is the reference. All start from one snapshot, so they give out the same handles.
pub struct Twins(pub Vec<Evaluator>);

impl Twins {
    pub fn on(settings: Settings, backends: impl IntoIterator<Item = Backend>) -> Self {
        let empty = Evaluator::new(settings, Backend::cpu()).unwrap().snapshot().unwrap();
        let backends = [Backend::reference()].into_iter().chain(backends);
        Self(backends.map(|backend| Evaluator::restore(&empty, backend).unwrap()).collect())
    }

    /// The CPU at each vector width and on one thread, and the GPU with and without paging.
    pub fn everywhere(settings: Settings) -> Self {
        let widths =
            [0, 128, 512].map(|bits| CpuOptions::new().with_max_vector_bits(bits).with_threads(1));
        let cpus = widths.into_iter().chain([CpuOptions::new()]).map(Backend::cpu_with);
        Self::on(settings, cpus.chain([devices::shared(), devices::cramped()].map(Backend::gpu)))
    }

    pub fn reference(&self) -> &Evaluator {
        &self.0[0]
    }

    /// Makes a call on each, which must all give the same answer.
    #[track_caller]
    pub fn each<T: PartialEq + std::fmt::Debug>(
        &mut self,
        mut call: impl FnMut(&mut Evaluator) -> islesleep::Result<T>,
    ) -> T {
        let expected = call(&mut self.0[0]).unwrap();
        for (index, twin) in self.0.iter_mut().enumerate().skip(1) {
            assert!(call(twin).unwrap() == expected, "twin {index} differs: {twin:?}");
        }
        expected
    }

    /// A snapshot holds every bit of the kernels' state, so this finds a difference long before it
    /// changes a decision.
    #[track_caller]
    pub fn assert_identical(&mut self) {
        self.each(|twin| twin.validate().and_then(|()| twin.snapshot()));
    }
}
