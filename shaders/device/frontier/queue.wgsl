// The bodies from which the next search of `closures.wgsl` starts. Each of its threads has a list of them, which
// runs through `control.queue`. A list's head is its first entry plus one.

// An entry is twice a body. With this added, what leans on the body wakes too.
const WITH_LEANERS: u32 = 1u;

// Entries with the same key go to the same workgroup.
fn list_for(key: u32, entry: u32) -> u32 {
    return scramble(key) % sizes.closer_groups * CLOSERS + scramble(entry + 1u) % CLOSERS;
}

fn enqueue_by(key: u32, entry: u32) {
    let list = list_for(key, entry);
    control.queue[entry] = atomicExchange(&control.queue_heads[list], entry + 1u);
}

fn enqueue(body: u32) {
    enqueue_by(body, 2u * body);
}
