//! The names and sizes of the benchmarks.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Case {
    /// Stacks that all stay awake
    AllAwake,
    /// The rest kernel alone, against a copy of the bytes that it touches
    RestKernel,
    /// 100 awake bodies in a sleeping world
    MostlyAsleep,
    /// One pile in which 0.1% of the links change at each step
    Churn,
    /// A ring is cut in half
    RingCut,
    /// A body that touches all the others is removed
    HubRemoved,
    /// A whole pile wakes
    MassWake,
    /// A whole pile falls asleep
    MassSleep,
    /// Checking bodies under a vibrating load
    Frontier,
    /// Whole runs of game levels against Rapier's own sleep; only when named, as it takes minutes
    Levels,
    /// The device evaluator, pass by pass; only when named
    Device,
}

impl Case {
    pub fn sizes(self, quick: bool) -> &'static [usize] {
        match (self, quick) {
            (Self::AllAwake, true) => &[1000, 10_000, 100_000],
            (Self::AllAwake, false) => &[1000, 10_000, 100_000, 400_000, 1_000_000, 10_000_000],
            (Self::MostlyAsleep, true) => &[10_000, 100_000, 1_000_000],
            (Self::MostlyAsleep, false) => &[10_000, 1_000_000, 10_000_000],
            (Self::Frontier, true) => &[100, 1000],
            (Self::Frontier, false) => &[100, 1000, 10_000, 100_000],
            (Self::Device, true) => &[10_000, 100_000],
            (Self::Device, false) => &[10_000, 100_000, 1_000_000, 10_000_000],
            (Self::RestKernel | Self::Churn, _) => &[1_000_000],
            (_, true) => &[100_000],
            (_, false) => &[1_000_000, 10_000_000],
        }
    }

    /// Whether it gives [`Row`]s, and so runs unless others are named. The rest have tables of their own.
    pub fn is_usual(self) -> bool {
        !matches!(self, Self::Levels | Self::Device)
    }

    /// Whether the kernels' speed shows in it. The other cases time the island pass, which is the
    /// same on `cpu` and `gpu`.
    pub fn times_kernels(self) -> bool {
        matches!(self, Self::AllAwake | Self::MostlyAsleep | Self::Frontier)
    }
}
