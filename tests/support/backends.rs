//! The back ends that this build has.

use islesleep::Backend;

/// The best adapter, which all tests share. A machine with none fails them.
#[cfg(feature = "blocking")]
pub fn gpu() -> Backend {
    use islesleep::gpu::Gpu;

    static GPU: std::sync::LazyLock<Gpu> = std::sync::LazyLock::new(|| Gpu::open().unwrap());
    Backend::gpu(&GPU)
}

/// The reference comes first.
pub fn all() -> Vec<Backend> {
    vec![
        Backend::reference(),
        Backend::cpu(),
        #[cfg(feature = "blocking")]
        gpu(),
    ]
}
