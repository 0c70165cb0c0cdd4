// The host's lists, and what their links and the edits wake. The twin of `sleep/wake.rs`.

fn contact_count() -> u32 {
    return min(read_contact_count(0u).x, CONTACTS);
}

// The host's contacts, then its joints.
fn listed_count() -> u32 {
    return contact_count() + min(read_joint_count(0u).x, JOINTS);
}

fn is_listed(body: u32) -> bool {
    return has_trait(body, SHOWN_AWAKE) || has_edit(body, IS_LISTED);
}

// It is not present unless the host had to list it.
fn listed_link(index: u32) -> Link {
    var it = Link(vec2(0u), PRESENT);
    if JOINTS > 0u && index >= contact_count() {
        let is_together = !HAS_JOINT_LOADS || has(read_joint_freedom(index - contact_count()).x, JOINT_TOGETHER);
        it = Link(read_joint(index - contact_count()).xy, PRESENT | JOINT | bit_if(TOGETHER, is_together));
    } else {
        it.ends = read_contact(index).xy;
    }
    let is_pair = max(it.ends.x, it.ends.y) < BODIES && it.ends.x != it.ends.y;
    it.ends = select(vec2(0u), it.ends, is_pair);
    let both = vec2(standing.state[it.ends.x], standing.state[it.ends.y]);
    if !is_pair || min(both.x, both.y) == ABSENT {
        fault(BAD_INDEX);
        it.flags = 0u;
    } else if all(both != vec2(AWAKE)) && !(min(both.x, both.y) <= ASLEEP && (is_listed(it.ends.x) || is_listed(it.ends.y))) {
        it.flags = 0u;
    }
    return it;
}

// Before the solver, it notes the fresh links. After it, it copies the list.
@compute @workgroup_size(64)
fn read_links(thread: Thread) {
    let count = bit_if(listed_count(), is_end() || has_sleepers() || in_this_step(ANY_EDIT) || FRONTIER);
    for (var own = share(thread, count); own.x < own.y; own.x += 64u) {
        var it = listed_link(own.x);
        var is_new = false;
        if is_present(it) && (FRONTIER || !is_awake(it.ends.x) || !is_awake(it.ends.y)) {
            // Under `island` only a link that can wake something matters, and such a one is new.
            is_new = is_sleeper(it.ends.x) || is_sleeper(it.ends.y) || has_edit(it.ends.x, CARRIES) || has_edit(it.ends.y, CARRIES);
            if FRONTIER {
                is_new = !is_chained(it, true);
            }
            meet(it.ends.x, it.ends.y, it.flags, is_new);
            meet(it.ends.y, it.ends.x, it.flags, is_new);
        }
        it.flags = bit_if(it.flags | bit_if(IS_NEW, is_new), is_new || is_end());
        put_link(select(fresh(), new_live(), is_end()) + own.x, it);
    }
    if is_first(thread) {
        control.fresh_links = bit_if(count, !is_end());
        control.new_links = select(control.new_links, count, is_end());
        control.listed_contacts = min(contact_count(), count);
        fault(bit_if(TOO_MANY_LINKS, read_contact_count(0u).x > CONTACTS || read_joint_count(0u).x > JOINTS));
    }
    notice_cut_loops();
}

// What a listed link to `other` does to a body.
fn meet(body: u32, other: u32, flags: u32, is_new: bool) {
    if !is_dynamic(body) {
        return;
    }
    if has_edit(other, CARRIES) {
        request(body, STRONGLY | BY_SUPPORT_CHANGED);
    }
    if !is_new {
        return;
    }
    if select(!island_is(body, HAS_GROUND), standing.label[body] != standing.label[other], is_dynamic(other)) || !FRONTIER {
        outdate_island(body, moment());
    }
    // Under `frontier` a contact with an awake body is only a change of load.
    let is_gentle = select(FRONTIER && is_awake(other), !is_on(MOVED_STATIC_WAKES), standing.state[other] == STATIC);
    if is_sleeper(body) && (has(flags, JOINT) || !is_gentle) {
        request(body, STRONGLY | BY_LINK_ADDED);
    }
}

// Wakes what was linked to a body that moved or went.
@compute @workgroup_size(64)
fn follow_edits(thread: Thread) {
    for (var own = share(thread, bit_if(old_count(), in_this_step(ANY_EDIT))); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_edited(link_at(old_link(own.x))) {
            own.x += 64u;
        }
        if own.x < own.y {
            let link = old_link(own.x);
            let it = link_at(link);
            for (var side = 0u; side < 2u; side++) {
                follow_edit(it.ends[side], it.ends[1u - side], it.flags);
            }
            if has_edit(it.ends.x, REPLACED) || has_edit(it.ends.y, REPLACED) {
                drop_link(link, it);
            }
        }
    }
}

fn is_edited(it: Link) -> bool {
    return is_present(it) && has(standing.edit[it.ends.x] | standing.edit[it.ends.y], REPLACED | SHAKES | IS_LISTED);
}

fn follow_edit(body: u32, edited: u32, flags: u32) {
    if !is_dynamic(body) || has_edit(body, REPLACED) {
        return;
    }
    if has_edit(edited, REPLACED) {
        request(body, STRONGLY | BY_LINK_REMOVED);
        request_jolt(body, removal(flags));
        mark(body, LOST_A_LINK);
        outdate_island(body, moment());
    } else if has_edit(edited, SHAKES) || (has_edit(edited, IS_LISTED) && has(flags, JOINT)) {
        request(body, STRONGLY | select(BY_LINK_CHANGED, BY_SUPPORT_CHANGED, has_edit(edited, SHAKES)));
        if FRONTIER && has_edit(edited, SHOVED) {
            request_jolt(body, shove(edited, body));
        }
    }
}

// Before the solver it chains the fresh links, and after it the live ones.
@compute @workgroup_size(64)
fn chain_links(thread: Thread) {
    let first = select(fresh(), new_live(), is_end());
    let count = select(control.fresh_links, control.new_links, is_end());
    for (var own = share(thread, bit_if(count, FRONTIER || losses_matter())); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_present(link_at(first + own.x)) {
            own.x += 64u;
        }
        if own.x < own.y {
            chain(first + own.x, link_at(first + own.x));
        }
    }
}

// Keeps the links that have no awake end.
@compute @workgroup_size(64)
fn keep_links(thread: Thread) {
    let is_due = in_this_step(ANY_SLEPT) || in_this_step(ANY_EDIT);
    for (var own = share(thread, bit_if(control.new_links, is_due)); own.x < own.y; own.x += 64u) {
        while own.x < own.y && !is_idle(link_at(new_live() + own.x)) {
            own.x += 64u;
        }
        if own.x < own.y {
            keep_link(own.x);
        }
    }
}

fn is_idle(it: Link) -> bool {
    return is_present(it) && !is_awake(it.ends.x) && !is_awake(it.ends.y);
}

fn keep_link(index: u32) {
    let it = link_at(new_live() + index);
    put_link(new_live() + index, Link(it.ends, 0u));
    let free = i32(atomicSub(&control.free_kept, 1u));
    var place: u32;
    if free > 0 {
        place = control.free_places[u32(free) - 1u];
    } else {
        place = atomicAdd(&control.kept_end, 1u);
    }
    if place >= LINKS {
        fault(TOO_MANY_LINKS);
        return;
    }
    put_link(KEPT + place, Link(it.ends, it.flags & ~IS_NEW));
    if FRONTIER {
        atomicSub(&standing.live_count[it.ends.x], u32(is_dynamic(it.ends.x)));
        atomicSub(&standing.live_count[it.ends.y], u32(is_dynamic(it.ends.y)));
        chain(KEPT + place, it);
        for (var word = 0u; word < LOAD_WORDS; word++) {
            loads[(LINKS + place) * LOAD_WORDS + word] = loads[index * LOAD_WORDS + word];
        }
    }
}
