// Takes places in a list without a million threads meeting at its length. This is a pattern: `src/device/shader.rs`
// makes a copy for each length that a pass adds to.

var<workgroup> NAME_of_group: atomic<u32>;
var<workgroup> NAME_before_group: u32;

// Adds `count` to a length, and gives what that was before. Every thread of the workgroup must call it, once.
fn take_from_NAME(lane: u32, which: u32, count: u32) -> u32 {
    var before = 0u;
    if count != 0u {
        before = atomicAdd(&NAME_of_group, count);
    }
    workgroupBarrier();
    let total = atomicLoad(&NAME_of_group);
    if lane == 0u && total != 0u {
        NAME_before_group = atomicAdd(&control.NAME[which], total);
    }
    return workgroupUniformLoad(&NAME_before_group) + before;
}
