// The bodies that a pass visits: those of the set that it is given, and then the movers.

@group(0) @binding(10) var<uniform> args: vec4<u32>;
@group(0) @binding(11) var<storage, read> list: array<u32>;
@group(0) @binding(12) var<storage, read> states: array<u32>;
@group(0) @binding(13) var<storage, read> movers: array<u32>;

fn member_count() -> u32 {
    return args.w + atomicLoad(&counters.movers);
}

// NONE for an entry that is not awake: with sleep off, the list names every index.
fn member(entry: u32) -> u32 {
    if entry >= args.w {
        return movers[entry - args.w];
    }
    let body = list[entry];
    return select(NONE, body, states[body] == AWAKE);
}
