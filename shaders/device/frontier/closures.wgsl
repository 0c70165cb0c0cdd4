// Searches that go on until nothing more is found. One workgroup takes the queue a ring at a time, and each
// body that it visits may add others.

const BOUND_SLEEPERS: u32 = 0u;
const STAYING_AWAKE: u32 = 1u;
const LATE_MECHANISMS: u32 = 2u;
const PASSED_FORCE: u32 = 3u;

const CLOSERS: u32 = 64u;
// With an entry of the queue: what leans on this body wakes too.
const WITH_LEANERS: u32 = SIGN;

var<workgroup> queue_end: u32;

fn enqueue(entry: u32) {
    control.queue[next_place(QUEUE)] = entry;
}

fn close(lane: u32, closure: u32) {
    var done = 0u;
    for (var depth = 0u; ; depth++) {
        storageBarrier();
        if lane == 0u {
            queue_end = length_of(QUEUE);
        }
        let end = workgroupUniformLoad(&queue_end);
        if done == end {
            break;
        }
        for (var at = done + lane; at < end; at += CLOSERS) {
            let entry = control.queue[at];
            for (var it = first_end(entry & INDEX_BITS); it.entry != 0u; it = next_end(it)) {
                if closure == BOUND_SLEEPERS {
                    bind_sleeper(entry & INDEX_BITS, it, has(entry, WITH_LEANERS));
                } else if closure == STAYING_AWAKE {
                    keep_awake(entry, it);
                } else if closure == LATE_MECHANISMS {
                    hold_mechanism(it);
                } else {
                    pass_force_on(entry, it, depth);
                }
            }
        }
        done = end;
    }
    if lane == 0u {
        atomicStore(&control.lengths[QUEUE], 0u);
    }
    notice_cut_loops();
}

@compute @workgroup_size(CLOSERS)
fn bind_sleepers(@builtin(local_invocation_index) lane: u32) {
    close(lane, BOUND_SLEEPERS);
}

@compute @workgroup_size(CLOSERS)
fn bind_candidates(@builtin(local_invocation_index) lane: u32) {
    close(lane, STAYING_AWAKE);
}

@compute @workgroup_size(CLOSERS)
fn hold_mechanisms(@builtin(local_invocation_index) lane: u32) {
    close(lane, LATE_MECHANISMS);
}

@compute @workgroup_size(CLOSERS)
fn pass_forces_on(@builtin(local_invocation_index) lane: u32) {
    close(lane, PASSED_FORCE);
}
