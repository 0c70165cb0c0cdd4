// The bodies from which the next search of `closures.wgsl` starts. Each of its threads has a list of them, which
// runs through `control.queue`. A list's head is its first entry plus one.

// An entry is twice a body. With this added, what leans on the body wakes too.
const WITH_LEANERS: u32 = 1u;

// There is a set of lists for each of a closure's two dispatches. Entries with the same key go to the same workgroup.
fn share_out(round: u32, key: u32, entry: u32) {
    let list = 2u * (scramble(key) % sizes.closer_groups * CLOSERS + scramble(entry + 1u) % CLOSERS) + round;
    control.queue[entry] = atomicExchange(&control.queue_heads[list], entry + 1u);
}

fn enqueue_by(key: u32, entry: u32) {
    share_out(0u, key, entry);
}

fn enqueue(body: u32) {
    enqueue_by(body, 2u * body);
}
