// The active list, in order of index. Each change of state has kept its block's count, so this scans
// those counts, and then visits only the blocks that hold an awake body.

var<workgroup> sums: array<u32, 64>;

fn arguments(count: u32) -> vec4<u32> {
    let groups = (count + HOST_WORKGROUP - 1u) / HOST_WORKGROUP;
    let rows = max((groups + MOST_GROUPS - 1u) / MOST_GROUPS, 1u);
    return vec4((groups + rows - 1u) / rows, rows, 1u, count);
}

// One workgroup.
@compute @workgroup_size(64)
fn scan_blocks(thread: Thread) {
    let is_stale = u32(control.unlisted[0] != 0u);
    let each = is_stale * ((BLOCKS + 63u) / 64u);
    let end = min(BLOCKS, (thread.lane + 1u) * each);
    var sum = 0u;
    for (var block = thread.lane * each; block < end; block++) {
        sum += control.block_awake[block];
    }
    sums[thread.lane] = sum;
    storageBarrier();
    workgroupBarrier();
    sum = 0u;
    for (var lane = 0u; lane < thread.lane * is_stale; lane++) {
        sum += sums[lane];
    }
    for (var block = thread.lane * each; block < end; block++) {
        control.block_starts[block] = sum;
        control.awake_rows[block] = 0u;
        sum += control.block_awake[block];
    }
    if thread.lane == 63u {
        control.list_is_due = is_stale;
        control.unlisted[0] = 0u;
        control.listed = select(control.listed, sum, is_stale != 0u);
        awake_args = arguments(control.listed);
        woken_args = arguments(control.woken_counts[0]);
    }
}

@compute @workgroup_size(64)
fn list_awake(thread: Thread) {
    for (var own = share(thread, control.list_is_due * ((BODIES + 31u) / 32u)); own.x < own.y; own.x += 64u) {
        var bits = control.awake_bits[own.x];
        if bits != 0u {
            atomicOr(&control.awake_rows[own.x * 32u / BLOCK], row_bit(own.x * 32u));
        }
        var at = control.block_starts[own.x * 32u / BLOCK];
        for (var earlier = own.x - own.x % (BLOCK / 32u); earlier < own.x && bits != 0u; earlier++) {
            at += countOneBits(control.awake_bits[earlier]);
        }
        for (; bits != 0u; bits &= bits - 1u) {
            control.awake[at] = own.x * 32u + firstTrailingBit(bits);
            awake[at] = control.awake[at];
            at++;
        }
    }
}

// The bodies that were solved, and after them those that have woken since.
fn awake_count() -> u32 {
    return control.listed + control.woken_counts[1];
}
