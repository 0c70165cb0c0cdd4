//! Refuses a world that is too large for the machine, since Rust aborts when memory runs out.

use anyhow::anyhow;

use crate::exit::bad_input;
use crate::output::grouped;

/// Bytes for a body and a link, with no solver on the CPU.
pub const LEANEST: u64 = 300;
/// Bytes for a body: a little under the peak of `stacks` with sleep off, so that no run which would fit
/// is refused.
pub const IN_RAPIER: u64 = 4000;
/// Bytes for a body of a GPU scene, as it is built and uploaded.
pub const ON_GPU: u64 = 600;

/// The limit of a container, which an allocation does not show until its pages are used.
fn container_limit() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map(|limits| limits.total_memory)
}

pub fn check(bodies: u32, bytes_each: u64) -> anyhow::Result<()> {
    let bytes = u64::from(bodies) * bytes_each;
    let reserve =
        |bytes| std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    if usize::try_from(bytes).is_ok_and(reserve)
        && container_limit().is_none_or(|limit| bytes <= limit)
    {
        return Ok(());
    }
    let (bodies, megabytes) = (grouped(bodies), grouped(bytes / 1_000_000));
    Err(bad_input(anyhow!(
        "{bodies} bodies need at least {megabytes} MB, which is more memory than there is; lower --bodies"
    )))
}
