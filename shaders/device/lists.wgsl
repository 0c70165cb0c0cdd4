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
    let is_stale = word(LIST_IS_STALE);
    let each = is_stale * ((BLOCKS + 63u) / 64u);
    let end = min(BLOCKS, (thread.lane + 1u) * each);
    var sum = 0u;
    for (var block = thread.lane * each; block < end; block++) {
        sum += word(BLOCK_COUNTS + block);
    }
    sums[thread.lane] = sum;
    storageBarrier();
    workgroupBarrier();
    sum = 0u;
    for (var lane = 0u; lane < thread.lane * is_stale; lane++) {
        sum += sums[lane];
    }
    for (var block = thread.lane * each; block < end; block++) {
        put(BLOCK_STARTS + block, sum);
        sum += word(BLOCK_COUNTS + block);
    }
    if thread.lane == 0u {
        put(LIST_IS_DUE, is_stale);
        put(LIST_IS_STALE, 0u);
        put(LISTED, word(COUNTS));
        awake_args = arguments(word(COUNTS));
        woken_args = arguments(word(WOKEN));
    }
}

@compute @workgroup_size(64)
fn list_awake(thread: Thread) {
    for (var own = share(thread, word(LIST_IS_DUE) * ((BODIES + 31u) / 32u)); own.x < own.y; own.x += 64u) {
        var bits = word(AWAKE_BITS + own.x);
        var at = word(BLOCK_STARTS + own.x * 32u / BLOCK);
        for (var earlier = own.x - own.x % (BLOCK / 32u); earlier < own.x && bits != 0u; earlier++) {
            at += countOneBits(word(AWAKE_BITS + earlier));
        }
        for (; bits != 0u; bits &= bits - 1u) {
            awake[at] = own.x * 32u + firstTrailingBit(bits);
            at++;
        }
    }
}
