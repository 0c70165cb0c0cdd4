// How far a jolt or a push reaches. The twin of `sleep/frontier/region.rs`.
//
// Each workgroup runs one search at a time, a ring between two barriers. It has a bit of each body's
// `searches` to tell where it has been, and a part of `control.found`.

// The lists of origins. That of jolts has a second, for the moment after the solver.
const PUSHES: u32 = 0u;
const JOLTS: u32 = 1u;

var<workgroup> found_count: atomic<u32>;
var<workgroup> found_mass: atomic<u32>;
// The same for all threads: where the next ring ends, or zero if the search does.
var<workgroup> ring_end: u32;
var<workgroup> origin_count: u32;

// Whether a request leaves some of its island alone.
fn is_confined(body: u32) -> bool {
    return is_supported(body) && atomicLoad(&standing.jolt[body]) != WHOLE_ISLAND.mass;
}

fn needs_search(body: u32) -> bool {
    return atomicLoad(&standing.jolt[body]) != 0u && !is_all_awake(body);
}

fn add_found(group: u32, body: u32, most: u32) -> bool {
    if has(atomicOr(&control.searches[body], 1u << group), 1u << group) {
        return false;
    }
    let at = atomicAdd(&found_count, 1u);
    if at < most {
        control.found[group * sizes.found_room + at] = body;
    } else {
        atomicAnd(&control.searches[body], ~(1u << group));
    }
    return at < most;
}

// Gives how many bodies are in whole rings, and whether they have the mass or are all that there is.
fn add_rings(group: u32, lane: u32, origin: u32, needed: u32, is_push: bool) -> vec2<u32> {
    let most = select(MOST_JOLTED, MOST_PUSHED, is_push);
    if lane == 0u {
        atomicStore(&found_count, 0u);
        atomicStore(&found_mass, bit_if(ENOUGH, !is_positive(needed)));
        add_found(group, origin, most);
    }
    var done = 0u;
    var rings = 0u;
    for (; ; rings++) {
        storageBarrier();
        workgroupBarrier();
        if lane == 0u {
            let count = atomicLoad(&found_count);
            let has_room = count <= most && rings < MOST_RINGS;
            ring_end = bit_if(count, atomicLoad(&found_mass) < ENOUGH && count > done && has_room);
        }
        let end = workgroupUniformLoad(&ring_end);
        if end == 0u {
            break;
        }
        for (var at = done + lane; at < end; at += 64u) {
            let body = control.found[group * sizes.found_room + at];
            for (var it = first_end(body); it.entry != 0u && atomicLoad(&found_count) <= most; it = next_end(it)) {
                var follows = is_dynamic(it.other);
                if is_push {
                    follows = is_sleeper(it.other) && !rests_on(body, it);
                }
                if follows && add_found(group, it.other, most) {
                    let part = least(over(properties.mass[it.other], needed), UNITY);
                    atomicAdd(&found_mass, u32(whole_part(times(part, float_of(i32(ENOUGH))))));
                }
            }
        }
        done = end;
    }
    let count = atomicLoad(&found_count);
    let is_bounded = atomicLoad(&found_mass) >= ENOUGH || (count == done && rings < MOST_RINGS);
    return select(vec2(count, u32(is_bounded)), vec2(done, 0u), count > most);
}

fn search(group: u32, lane: u32, list: u32, is_push: bool) {
    if lane == 0u {
        origin_count = control.origin_counts[list];
    }
    let count = workgroupUniformLoad(&origin_count);
    for (var next = group; next < count; next += sizes.searchers) {
        let origin = control.origins[next];
        let needed = select(atomicLoad(&standing.jolt[origin]) - 1u, control.spare_mass[origin], is_push);
        let rings = add_rings(group, lane, origin, needed, is_push);
        let marked = min(atomicLoad(&found_count), select(MOST_JOLTED, MOST_PUSHED, is_push));
        for (var at = lane; at < marked; at += 64u) {
            let body = control.found[group * sizes.found_room + at];
            atomicAnd(&control.searches[body], ~(1u << group));
            if is_push && at < rings.x {
                try_body(body);
            } else if !is_push && rings.y != 0u && (at == 0u || is_sleeper(body)) {
                reach(body, is_on(MARGIN) || has(atomicLoad(&standing.request[origin]), LETS_GO));
            }
        }
        if !is_push && lane == 0u {
            spend(origin, rings.x, rings.y != 0u);
        }
        storageBarrier();
        workgroupBarrier();
    }
}

// An island wakes whole if one jolt goes too far, or all of them together.
fn spend(origin: u32, bodies: u32, is_bounded: bool) {
    let label = standing.label[origin];
    let budget = MOST_JOLTED + JOLTS_TO_A_MEMBER * atomicLoad(&standing.members[label]);
    stir(label);
    if atomicAdd(&standing.jolted[label], bodies) + bodies > budget || !is_bounded {
        wake_island(origin, true);
    }
}

// These take no `Thread`: a browser would doubt that its `group` is the same for all, and refuse the barriers.
@compute @workgroup_size(64)
fn search_jolts(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    search(group.x, lane, JOLTS + params.is_end, false);
}

@compute @workgroup_size(64)
fn search_pushes(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    search(group.x, lane, PUSHES, true);
}
