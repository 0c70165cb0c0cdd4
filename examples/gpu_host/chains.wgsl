// The host's solver: chains of point masses on damped springs, each hanging from a fixed hook.
// Both passes run once for each entry of the active list, and so never touch a sleeper.

struct Body {
    position: vec3<f32>,
    rotation: vec4<f32>,
    velocity: vec3<f32>,
    spin: vec3<f32>,
}

struct Gust {
    // The chains that it pushes in this step.
    first: u32,
    past: u32,
}

@group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(1) var<storage, read> awake: array<u32>;
// Workgroups in x, y and z, then the length of `awake`.
@group(0) @binding(2) var<uniform> args: vec4<u32>;
@group(0) @binding(3) var<uniform> gust: Gust;

override LINKS: u32;
override ROWS: u32;
override STIFFNESS: f32;
override DT: f32;
const DAMPING: f32 = 7.0;

@compute @workgroup_size(64)
fn accelerate(@builtin(global_invocation_id) id: vec3<u32>) {
    let entry = id.y * args.x * 64u + id.x;
    if entry >= args.w {
        return;
    }
    let body = awake[entry];
    let chain = body / LINKS;
    let here = bodies[body].position;
    var above = vec3(f32(chain / ROWS), 0.0, f32(chain % ROWS)) * 0.25;
    if body % LINKS > 0u {
        above = bodies[body - 1u].position;
    }
    var pull = above - here;
    if body % LINKS + 1u < LINKS {
        pull += bodies[body + 1u].position - here;
    }
    let wind = select(0.0, 12.0, chain >= gust.first && chain < gust.past);
    let velocity = bodies[body].velocity + (STIFFNESS * pull + vec3(0.0, -9.81, wind)) * DT;
    bodies[body].velocity = velocity / (1.0 + DAMPING * DT);
}

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3<u32>) {
    let entry = id.y * args.x * 64u + id.x;
    if entry < args.w {
        let body = awake[entry];
        bodies[body].position += bodies[body].velocity * DT;
    }
}
