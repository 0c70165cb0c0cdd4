//! Snapshots that a release wrote.

use std::mem::offset_of;

use islesleep::device::flags::*;
use islesleep::{Settings, State};

use crate::host::*;

/// A stack under a restless body, a stack that sleeps whole, a jointed pair, and a stack that has rested for
/// half the delay. The fixtures are of this world, so it must stay as it is.
fn stored_world(settings: Settings) -> Host {
    let feed = |it: &Buffers| it.usual().with_points(it.of_contact(offset_of!(Contact, point)));
    let mut host = Host::unverified(settings, 16, feed);
    host.stack(4);
    host.flag(4, NEVER_SLEEP);
    host.stack(3);
    host.stack(2);
    host.joints.push([10, 11]);
    host.run(2 * DELAY);
    host.stack(2);
    host.run(DELAY / 2);
    host
}
