// Searches that go on until nothing more is found. One workgroup takes the queue a ring at a time, and each
// body that it visits may add others.

const CLOSERS: u32 = 256u;
// With an entry of the queue: what leans on this body wakes too.
const WITH_LEANERS: u32 = SIGN;

var<workgroup> queue_end: u32;

fn enqueue(entry: u32) {
    control.queue[next_place(QUEUE)] = entry;
}

// A part of the queue.
struct Ring {
    start: u32,
    end: u32,
    // One for the first.
    depth: u32,
}

fn next_ring(lane: u32, last: Ring) -> Ring {
    storageBarrier();
    if lane == 0u {
        queue_end = length_of(QUEUE);
    }
    return Ring(last.end, workgroupUniformLoad(&queue_end), last.depth + 1u);
}

fn empty_queue(lane: u32) {
    if lane == 0u {
        atomicStore(&control.lengths[QUEUE], 0u);
    }
    notice_cut_loops();
}

@compute @workgroup_size(CLOSERS)
fn bind_sleepers(@builtin(local_invocation_index) lane: u32) {
    for (var ring = next_ring(lane, Ring()); ring.start < ring.end; ring = next_ring(lane, ring)) {
        for (var at = ring.start + lane; at < ring.end; at += CLOSERS) {
            let entry = control.queue[at];
            for (var it = first_end(entry & INDEX_BITS); it.entry != 0u; it = next_end(it)) {
                bind_sleeper(entry & INDEX_BITS, it, has(entry, WITH_LEANERS));
            }
        }
    }
    empty_queue(lane);
}

@compute @workgroup_size(CLOSERS)
fn bind_candidates(@builtin(local_invocation_index) lane: u32) {
    for (var ring = next_ring(lane, Ring()); ring.start < ring.end; ring = next_ring(lane, ring)) {
        for (var at = ring.start + lane; at < ring.end; at += CLOSERS) {
            let entry = control.queue[at];
            for (var it = first_end(entry & INDEX_BITS); it.entry != 0u; it = next_end(it)) {
                keep_awake(entry, it);
            }
        }
    }
    empty_queue(lane);
}

@compute @workgroup_size(CLOSERS)
fn hold_mechanisms(@builtin(local_invocation_index) lane: u32) {
    for (var ring = next_ring(lane, Ring()); ring.start < ring.end; ring = next_ring(lane, ring)) {
        for (var at = ring.start + lane; at < ring.end; at += CLOSERS) {
            let entry = control.queue[at];
            for (var it = first_end(entry & INDEX_BITS); it.entry != 0u; it = next_end(it)) {
                hold_mechanism(it);
            }
        }
    }
    empty_queue(lane);
}

@compute @workgroup_size(CLOSERS)
fn pass_forces_on(@builtin(local_invocation_index) lane: u32) {
    for (var ring = next_ring(lane, Ring()); ring.start < ring.end; ring = next_ring(lane, ring)) {
        for (var at = ring.start + lane; at < ring.end; at += CLOSERS) {
            let entry = control.queue[at];
            for (var it = first_end(entry & INDEX_BITS); it.entry != 0u; it = next_end(it)) {
                pass_force_on(entry, it, ring.depth);
            }
        }
    }
    empty_queue(lane);
}
