// Spheres of 1 kg that push, rub and roll: soft contacts in a hash grid, in Jacobi substeps.
//
// Each world has a floor, a trapdoor in it, and then its grains. Worlds share one space, and never touch.

const NONE = 0xffffffffu;
const AWAKE = 2u;
const GRAVITY = vec3(0.0, -9.81, 0.0);
const H = DT / f32(SUBSTEPS);
const INERTIA = 0.4 * RADIUS * RADIUS;
const STIFFNESS = 40000.0;
const ROLLING_FRICTION = 0.2;
const DRAG = 1.0;
// A cell holds all that a grain can meet in a step.
const CELL = 3.0 * RADIUS;
const TOP_SPEED = RADIUS / DT;
// Sums of forces are whole numbers, so that their order does not matter.
const STEPS_A_NEWTON = 4096.0;

struct Body {
    position: vec3<f32>,
    // NONE until it is there.
    world: u32,
    velocity: vec3<f32>,
    touching: f32,
    spin: vec3<f32>,
    // Twice the last step in which it was simulated, plus the side of `touches` that this left.
    mark: u32,
    rotation: vec4<f32>,
}

// A neighbour, and the springs that hold it from sliding and from rolling. NONE ends a body's list.
struct Touch {
    slide: vec3<f32>,
    other: u32,
    roll: vec3<f32>,
}

struct Contact {
    ends: vec2<u32>,
    // On the first.
    force: array<f32, 3>,
    normal: array<f32, 3>,
}

struct Start {
    position: vec3<f32>,
    step: u32,
}

struct Clock {
    contacts: atomic<u32>,
    step: u32,
    // Nothing starts after the first of these steps, and the trapdoors go in the second.
    last_start: u32,
    opens: u32,
}

@group(0) @binding(0) var<storage, read_write> clock: Clock;
@group(0) @binding(1) var<storage, read_write> bodies: array<Body>;
// A substep writes here, and then the two change places.
@group(0) @binding(2) var<storage, read_write> solved: array<Body>;
@group(0) @binding(3) var<storage, read> starts: array<Start>;
// The first body of each cell, plus one; then the next of each body.
@group(0) @binding(4) var<storage, read_write> grid: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> touches: array<Touch>;
@group(0) @binding(6) var<storage, read_write> contacts: array<Contact>;
@group(0) @binding(7) var<storage, read_write> flags: array<u32>;
@group(0) @binding(8) var<storage, read_write> resets: array<u32>;
// Which bodies are simulated: a state for each, and a list, whose length is `args.w`.
@group(0) @binding(9) var<storage, read> states: array<u32>;
@group(0) @binding(10) var<storage, read> list: array<u32>;
@group(0) @binding(11) var<uniform> args: vec4<u32>;

// No two of 27 neighbouring cells share one.
fn bucket(cell: vec3<i32>, world: u32) -> u32 {
    return (u32(cell.x + 131 * cell.z + 17161 * cell.y) + 2654435761u * world) % CELLS;
}

fn is_ground(body: u32) -> bool {
    return body % EACH_WORLD < 2u;
}

fn first_touch(body: u32, mark: u32) -> u32 {
    return (mark & 1u) * MOST_TOUCHES * BODIES + body;
}

@compute @workgroup_size(1)
fn tick() {
    clock.step++;
}

// Puts the grains in the grid, after any change to them.
@compute @workgroup_size(64)
fn direct(@builtin(global_invocation_id) id: vec3<u32>) {
    let all = share(id, BODIES);
    for (var body = all.x; body < all.y; body += 64u) {
        while body < all.y && !is_due(body) && !has_stopped(body) && !is_opened(body) {
            body += 64u;
        }
        if body < all.y {
            change(body);
        }
    }
    for (var body = all.x; body < all.y; body += 64u) {
        let world = bodies[body].world;
        if !is_ground(body) && world != NONE {
            let cell = bucket(vec3<i32>(floor(bodies[body].position / CELL)), world);
            atomicStore(&grid[CELLS + body], atomicExchange(&grid[cell], body + 1u));
        }
    }
}

fn is_due(body: u32) -> bool {
    let first = starts[body].step;
    let is_now = clock.step >= first && clock.step <= clock.last_start && (clock.step - first) % EPISODE == 0u;
    return is_now || (clock.step == 1u && EPISODE != NONE);
}

fn has_stopped(body: u32) -> bool {
    return states[body] > AWAKE && bodies[body].mark / 2u + 1u == clock.step;
}

fn is_opened(body: u32) -> bool {
    return body % EACH_WORLD == 1u && clock.step == clock.opens;
}

fn change(body: u32) {
    if is_opened(body) {
        flags[body] = REMOVE;
    } else if !is_due(body) {
        bodies[body].velocity = vec3(0.0);
        bodies[body].spin = vec3(0.0);
    } else {
        if bodies[body].world == NONE {
            flags[body] = select(ADD_DYNAMIC, ADD_STATIC, is_ground(body));
        } else {
            resets[body / EACH_WORLD] = 1u;
        }
        bodies[body] = Body(starts[body].position, body / EACH_WORLD, vec3(0.0), 1.0, vec3(0.0), 0u, vec4(0.0, 0.0, 0.0, 1.0));
    }
    solved[body] = bodies[body];
}

// The centre of a grain that would lie just inside the nearest ground.
fn ground_below(position: vec3<f32>) -> vec3<f32> {
    var point = vec3(position.x, 0.0, position.z);
    let out = length(position.xz);
    if clock.step >= clock.opens && position.y < -2.0 * RADIUS {
        point.y = -CELLAR;
    } else if clock.step >= clock.opens && out < DOOR {
        point = select(vec3(DOOR, 0.0, 0.0), point * DOOR / out, out > 0.0);
    } else {
        return point - vec3(0.0, RADIUS, 0.0);
    }
    return point + RADIUS * normalize(point - position);
}

// The springs of a pair are with the end that was simulated last.
fn remembered(body: u32, mark: u32, other: u32) -> Touch {
    let theirs = bodies[other].mark;
    let is_own = is_ground(other) || mark / 2u >= theirs / 2u;
    let wanted = select(body, other, is_own);
    var at = select(first_touch(other, theirs), first_touch(body, mark), is_own);
    var found = select(touches[at].other, NONE, mark == 0u || (theirs == 0u && !is_ground(other)));
    while found != wanted && found != NONE {
        at += BODIES;
        found = touches[at].other;
    }
    if found == NONE {
        return Touch(vec3(0.0), other, vec3(0.0));
    }
    let sense = select(-1.0, 1.0, is_own);
    return Touch(sense * touches[at].slide, other, sense * touches[at].roll);
}

// Of two simulated bodies, the lower lists their contact.
fn publish(body: u32, other: u32, normal: vec3<f32>, force: vec3<f32>) {
    if body < other || is_ground(other) || states[other] != AWAKE {
        let place = atomicAdd(&clock.contacts, 1u);
        if place < arrayLength(&contacts) {
            contacts[place] = Contact(vec2(body, other), array(force.x, force.y, force.z), array(normal.x, normal.y, normal.z));
        }
    }
}

// Finds each body's neighbours, and lists those that it is about to touch.
fn collide_body(body: u32) {
    let own = bodies[body];
    let first = first_touch(body, own.mark + 1u);
    var end = first;
    let ground = ground_below(own.position);
    if distance(own.position, ground) < CELL {
        let is_on_door = clock.step < clock.opens && length(own.position.xz) < DOOR;
        touches[end].other = own.world * EACH_WORLD + u32(is_on_door);
        end += BODIES;
    }
    let cell = vec3<i32>(floor(own.position / CELL));
    for (var around = 0; around < 27; around++) {
        var next = atomicLoad(&grid[bucket(cell + vec3(around % 3, around / 9, around / 3 % 3) - 1, own.world)]);
        for (; next != 0u; next = atomicLoad(&grid[CELLS + next - 1u])) {
            let gap = distance(own.position, bodies[next - 1u].position) - 2.0 * RADIUS;
            if gap < RADIUS && next - 1u != body && (next - 1u) / EACH_WORLD == own.world {
                let reach = 0.2 * RADIUS + DT * distance(own.velocity, bodies[next - 1u].velocity);
                if gap < reach && end < first + (MOST_TOUCHES - 1u) * BODIES {
                    touches[end].other = next - 1u;
                    end += BODIES;
                }
            }
        }
    }
    touches[end].other = NONE;
    for (var at = first; at < end; at += BODIES) {
        let other = touches[at].other;
        let touch = remembered(body, own.mark, other);
        touches[at] = touch;
        let apart = own.position - centre_of(other, ground);
        let closing = -dot(own.velocity - bodies[other].velocity, normalize(apart));
        if length(apart) < 2.0 * RADIUS + DT * max(closing, 0.0) {
            publish(body, other, normalize(apart), vec3(0.0));
        }
    }
}

fn centre_of(other: u32, ground: vec3<f32>) -> vec3<f32> {
    return select(bodies[other].position, ground, is_ground(other));
}

fn at_most(vector: vec3<f32>, most: f32) -> vec3<f32> {
    return vector * min(1.0, most * inverseSqrt(dot(vector, vector) + 1e-12));
}

fn substep_body(body: u32) {
    let own = bodies[body];
    var push = vec3(0);
    var twist = vec3(0);
    var touching = 0.0;
    let ground = ground_below(own.position);
    for (var at = first_touch(body, own.mark + 1u); ; at += BODIES) {
        let other = touches[at].other;
        if other == NONE {
            break;
        }
        let touch = Touch(touches[at].slide, other, touches[at].roll);
        let apart = own.position - centre_of(other, ground);
        let depth = 2.0 * RADIUS - length(apart);
        let normal = apart / max(length(apart), 1e-6);
        let spin = bodies[touch.other].spin;
        let relative = own.velocity - bodies[touch.other].velocity - RADIUS * cross(own.spin + spin, normal);
        let parting = dot(relative, normal);
        let sliding = relative - parting * normal;
        let rolling = RADIUS * (own.spin - spin);
        // As much as the two bodies' contacts can share and stay stable.
        let damping = 0.8 / H / (own.touching + bodies[touch.other].touching);
        let pressure = select(0.0, max(STIFFNESS * depth - damping * parting, 0.0), depth > 0.0);
        let slide = at_most(touch.slide - dot(touch.slide, normal) * normal - 0.2 * STIFFNESS * H * sliding, FRICTION * pressure);
        let roll = at_most(touch.roll - 0.03 * STIFFNESS * H * rolling, ROLLING_FRICTION * pressure);
        touches[at].slide = slide;
        touches[at].roll = roll;
        let friction = at_most(slide - 0.2 * damping * sliding, FRICTION * pressure);
        push += vec3<i32>(STEPS_A_NEWTON * (pressure * normal + friction));
        twist += vec3<i32>(STEPS_A_NEWTON * (cross(friction, normal) + at_most(roll - 0.1 * damping * rolling, ROLLING_FRICTION * pressure)));
        touching += f32(depth > 0.0);
    }
    let velocity = at_most(own.velocity + H * (GRAVITY + vec3<f32>(push) / STEPS_A_NEWTON - DRAG * own.velocity), TOP_SPEED);
    let spin = own.spin + H * (vec3<f32>(twist) * (RADIUS / INERTIA / STEPS_A_NEWTON) - DRAG * own.spin);
    solved[body].position = own.position + H * velocity;
    solved[body].velocity = velocity;
    solved[body].touching = max(touching, 1.0);
    solved[body].spin = spin;
}

// Turns the bodies, and lists the contacts as the step left them, with their forces.
fn finish_body(body: u32) {
    let position = bodies[body].position;
    let ground = ground_below(position);
    let spin = bodies[body].spin;
    let rotation = bodies[body].rotation;
    bodies[body].rotation = normalize(rotation + 0.5 * DT * vec4(rotation.w * spin + cross(spin, rotation.xyz), -dot(spin, rotation.xyz)));
    let mark = 2u * clock.step + (~bodies[body].mark & 1u);
    bodies[body].mark = mark;
    solved[body].mark = mark;
    for (var at = first_touch(body, mark); touches[at].other != NONE; at += BODIES) {
        let touch = touches[at];
        let apart = position - centre_of(touch.other, ground);
        let depth = 2.0 * RADIUS - length(apart);
        if depth > 0.0 {
            publish(body, touch.other, normalize(apart), STIFFNESS * depth * normalize(apart) + touch.slide);
        }
    }
}

// A fixed number of workgroups share out the list, which spares each kernel an indirect dispatch.
fn share(id: vec3<u32>, count: u32) -> vec2<u32> {
    let items = (id.x / 64u + vec2(0u, 1u)) * ((count + 63u) / 64u) / GROUPS * 64u;
    return vec2(items.x + id.x % 64u, min(count, items.y));
}

@compute @workgroup_size(64)
fn collide(@builtin(global_invocation_id) id: vec3<u32>) {
    for (var own = share(id, args.w); own.x < own.y; own.x += 64u) {
        if bodies[list[own.x]].world != NONE {
            collide_body(list[own.x]);
        }
    }
}

@compute @workgroup_size(64)
fn substep(@builtin(global_invocation_id) id: vec3<u32>) {
    for (var own = share(id, args.w); own.x < own.y; own.x += 64u) {
        if bodies[list[own.x]].world != NONE {
            substep_body(list[own.x]);
        }
    }
}

@compute @workgroup_size(64)
fn finish(@builtin(global_invocation_id) id: vec3<u32>) {
    for (var own = share(id, args.w); own.x < own.y; own.x += 64u) {
        if bodies[list[own.x]].world != NONE {
            finish_body(list[own.x]);
        }
    }
}
