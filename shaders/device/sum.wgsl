// Adds to a column without a million threads meeting at one word. This is a pattern: `src/device/shader.rs`
// makes a copy for each column that a pass adds to.
//
// A thread sums what it adds to one place after another. After the pass, the threads of a workgroup whose last
// place is the same add up their sums, and one of them adds the total.

var<private> NAME_place: u32;
var<private> NAME_sum: u32;
var<workgroup> NAME_place_of_group: atomic<u32>;
var<workgroup> NAME_sum_of_group: atomic<u32>;

fn add_to_NAME(place: u32, amount: u32) {
    if place != NAME_place && amount != 0u {
        write_NAME();
        NAME_place = place;
    }
    NAME_sum += amount;
}

fn write_NAME() {
    if NAME_sum != 0u {
        atomicAdd(&TABLE.NAME[NAME_place], NAME_sum);
    }
    NAME_sum = 0u;
}

// These three follow the pass, with barriers between them.
fn offer_NAME() {
    if NAME_sum != 0u {
        atomicMax(&NAME_place_of_group, NAME_place);
    }
}

fn pool_NAME() {
    if NAME_sum != 0u && NAME_place == atomicLoad(&NAME_place_of_group) {
        atomicAdd(&NAME_sum_of_group, NAME_sum);
        NAME_sum = 0u;
    }
}

fn finish_NAME(lane: u32) {
    if lane == 0u {
        add_to_NAME(atomicLoad(&NAME_place_of_group), atomicLoad(&NAME_sum_of_group));
    }
    write_NAME();
}
