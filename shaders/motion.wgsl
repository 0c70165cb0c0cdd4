// What the rest and reset passes share: a window of bodies, with their motion and rest state.

struct Params {
    // The entries of `list` to visit, and the row of the first.
    list: View,
    state: View,
    position: View,
    rotation: View,
    velocity: View,
    spin: View,
    count: u32,
    first_entry: u32,
    // Entries whose slot is outside this range belong to another dispatch.
    first_slot: u32,
    end_slot: u32,
}

// A slot, the id of its thresholds, and for a reset its kind.
@group(0) @binding(2) var<storage, read> list: array<u32>;
@group(0) @binding(3) var<storage, read> threshold_table: array<RestThresholds>;
@group(0) @binding(4) var<storage, read> positions: array<u32>;
@group(0) @binding(5) var<storage, read> rotations: array<u32>;
@group(0) @binding(6) var<storage, read> velocities: array<u32>;
@group(0) @binding(7) var<storage, read> spins: array<u32>;
@group(0) @binding(8) var<storage, read_write> states: array<u32>;

// Nothing here loops over components. naga guards every loop with a counter, which keeps a driver
// from unrolling it, and the vectors would then live in memory.

fn three_words(view: View, slot: u32, first: u32) -> vec3<u32> {
    return word_at(view, slot, first) + view.pitch * vec3(0u, 1u, 2u);
}

fn motion_of(slot: u32) -> Motion {
    let p = three_words(params.position, slot, 0u);
    let q = three_words(params.rotation, slot, 0u);
    let v = three_words(params.velocity, slot, 0u);
    let w = three_words(params.spin, slot, 0u);
    return Motion(
        vec3(positions[p.x], positions[p.y], positions[p.z]),
        vec4(rotations[q.x], rotations[q.y], rotations[q.z], rotations[word_at(params.rotation, slot, 3u)]),
        vec3(velocities[v.x], velocities[v.y], velocities[v.z]),
        vec3(spins[w.x], spins[w.y], spins[w.z]),
    );
}

fn recall(slot: u32, word: u32) -> u32 {
    return states[word_at(params.state, slot, word)];
}

fn keep(slot: u32, word: u32, value: u32) {
    states[word_at(params.state, slot, word)] = value;
}
