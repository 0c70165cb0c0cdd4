// The bodies from which the next search of `closures.wgsl` starts. Each of its threads has a list of them, which
// runs through `control.queue`. A list's head is its first entry plus one.

// An entry is a body. With this added, what leans on the body wakes too.
const WITH_LEANERS: u32 = BODIES;

// Entries with the same key go to the same workgroup.
fn enqueue_by(key: u32, entry: u32) {
    let list = scramble(key) % CLOSER_GROUPS * CLOSERS + scramble(entry + 1u) % CLOSERS;
    control.queue[entry] = atomicExchange(&control.queue_heads[list], entry + 1u);
}

fn enqueue(entry: u32) {
    enqueue_by(entry, entry);
}
