// What every pass shares. Each pass declares its own `Params`, with a `count` of invocations.

struct Globals {
    step: Step,
    ticks: i32,
    leak: i32,
    improved: u32,
    ticket: u32,
}

// Where the words of a buffer's records are: rows have a pitch of one, and columns a stride of one.
struct View {
    // The index of the first record.
    first: u32,
    base: u32,
    stride: u32,
    pitch: u32,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(1) var<uniform> params: Params;

fn word_at(view: View, record: u32, word: u32) -> u32 {
    return view.base + (record - view.first) * view.stride + word * view.pitch;
}

// A dispatch has two dimensions once one is not enough.
fn invocation(id: vec3<u32>, groups: vec3<u32>) -> u32 {
    return id.y * groups.x * 64u + id.x;
}
