// What an `Evaluator` binds for relaxing and for watching.

struct Params {
    count: u32,
    round: u32,
    rounds: u32,
    // Whether the round is a trial.
    alone: u32,
    // Which four bits of `verdicts` are the first body's.
    first_verdict: u32,
}

@group(0) @binding(2) var<storage, read> bodies: array<WorkBody>;
@group(0) @binding(4) var<storage, read_write> body_states: array<BodyState>;
@group(0) @binding(6) var<storage, read_write> nets: array<Net>;
@group(0) @binding(7) var<storage, read_write> verdicts: array<atomic<u32>>;

fn give_verdict(b: u32, verdict: u32) {
    let place = params.first_verdict + b;
    if verdict != 0u {
        atomicOr(&verdicts[place / 8u], verdict << (place % 8u * 4u));
    }
}
