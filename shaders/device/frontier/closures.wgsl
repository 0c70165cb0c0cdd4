// Searches that go on until nothing more is found. Each workgroup starts from its own part of the queue, and
// takes what it finds a ring at a time. A body is found by whichever marks it first, so none waits for another.
//
// A search from one body may reach a million. So a workgroup that has found many shares the rest out among
// all, for a second dispatch.

const MOST_FOUND_ALONE: u32 = 4096u;
var<workgroup> found_here: atomic<u32>;

// A list for each thread, for this ring and for the next.
var<workgroup> heads: array<atomic<u32>, 2 * CLOSERS>;
var<workgroup> has_more: u32;
var<workgroup> was_added_to: atomic<u32>;
// One for the first ring.
var<private> depth: u32;

// In these passes it stands in for that of `queue.wgsl`.
fn enqueue_by(key: u32, entry: u32) {
    let has_helpers = params.round + 1u < params.rounds && sizes.closer_groups > 1u;
    if has_helpers && atomicAdd(&found_here, 1u) >= MOST_FOUND_ALONE {
        let list = list_for(key, entry);
        control.queue[entry] = atomicExchange(&control.shared_heads[list], entry + 1u);
        control.shared_in = clock.step;
        return;
    }
    control.queue[entry] = atomicExchange(&heads[depth % 2u * CLOSERS + scramble(entry) % CLOSERS], entry + 1u);
    atomicStore(&was_added_to, 1u);
}

// Waits for the ring to end, and says whether there is another.
fn has_ring(thread: Thread) -> bool {
    storageBarrier();
    workgroupBarrier();
    if thread.lane == 0u {
        has_more = atomicExchange(&was_added_to, 0u) | u32(depth == 0u);
    }
    depth++;
    return workgroupUniformLoad(&has_more) != 0u;
}

// The head of this thread's list.
fn take_ring(thread: Thread) -> u32 {
    if depth > 1u {
        return atomicExchange(&heads[(depth - 1u) % 2u * CLOSERS + thread.lane], 0u);
    }
    let list = thread.group.x * CLOSERS + thread.lane;
    if params.round > 0u && control.shared_in == clock.step {
        return atomicExchange(&control.shared_heads[list], 0u);
    }
    let head = control.queue_heads[list];
    control.queue_heads[list] = 0u;
    return head;
}

// `at` is an entry plus one.
fn body_in(at: u32) -> u32 {
    return (at - 1u) / 2u;
}

@compute @workgroup_size(CLOSERS)
fn bind_sleepers(thread: Thread) {
    while has_ring(thread) {
        for (var at = take_ring(thread); at != 0u; at = control.queue[at - 1u]) {
            for (var it = first_end(body_in(at)); it.entry != 0u; it = next_end(it)) {
                bind_sleeper(body_in(at), it, has(at - 1u, WITH_LEANERS));
            }
        }
    }
}

@compute @workgroup_size(CLOSERS)
fn bind_candidates(thread: Thread) {
    while has_ring(thread) {
        for (var at = take_ring(thread); at != 0u; at = control.queue[at - 1u]) {
            for (var it = first_end(body_in(at)); it.entry != 0u; it = next_end(it)) {
                keep_awake(body_in(at), it);
            }
        }
    }
}

@compute @workgroup_size(CLOSERS)
fn hold_mechanisms(thread: Thread) {
    while has_ring(thread) {
        for (var at = take_ring(thread); at != 0u; at = control.queue[at - 1u]) {
            for (var it = first_end(body_in(at)); it.entry != 0u; it = next_end(it)) {
                hold_mechanism(it);
            }
        }
    }
}

@compute @workgroup_size(CLOSERS)
fn pass_forces_on(thread: Thread) {
    while has_ring(thread) {
        for (var at = take_ring(thread); at != 0u; at = control.queue[at - 1u]) {
            for (var it = first_end(body_in(at)); it.entry != 0u; it = next_end(it)) {
                pass_force_on(body_in(at), it, depth);
            }
        }
    }
}
