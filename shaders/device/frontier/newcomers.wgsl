// An island that has grown on a frozen base is simulated whole. The twin of `sleep/frontier/newcomers.rs`.

fn wake_outgrown(body: u32) {
    let label = standing.label[body];
    let has_grown = standing.newcomers[label] >= max(FEWEST_NEWCOMERS, standing.members[label] / MEMBERS_TO_A_NEWCOMER);
    if has_grown && has_trait(body, IS_NEWCOMER) && has_round(body) && !is_all_awake(body) {
        request(body, IS_STRONG | BY_ISLAND);
        request_jolt(body, WHOLE_ISLAND);
    }
}

// For an awake body that has a round.
fn follow_newcomer(body: u32) {
    let was_new = has_trait(body, IS_NEWCOMER);
    let is_at_home = island_is(body, HAS_GROUND) && is_all_awake(body);
    let is_new = !is_supported(body) || (was_new && !is_at_home);
    if is_new != was_new {
        set_trait(body, IS_NEWCOMER, is_new);
        add_to_newcomers(standing.label[body], select(NONE, 1u, is_new));
    }
}
