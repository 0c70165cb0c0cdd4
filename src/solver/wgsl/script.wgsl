// Places and removes bodies as the scene says, and sets the flags that tell an evaluator so.

struct Script {
    start: Body,
    // In steps since its world began.
    appears: u32,
    vanishes: u32,
    // Its world begins again in this step, and after each `episode` more.
    restarts: u32,
    episode: u32,
    // From the CPU: PLACE or TAKE_AWAY, and whether it has changed the body.
    request: u32,
    is_edited: u32,
    // The next step in which it needs a look. The CPU clears it with each request.
    due: u32,
}

@group(0) @binding(1) var<uniform> clock: Clock;
@group(0) @binding(2) var<storage, read_write> counters: Counters;
@group(0) @binding(3) var<storage, read_write> scripts: array<Script>;
@group(0) @binding(4) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(5) var<storage, read_write> motions: array<Motion>;
@group(0) @binding(6) var<storage, read_write> flags: array<u32>;
@group(0) @binding(7) var<storage, read_write> resets: array<atomic<u32>>;
// The states that stand in for an evaluator's when sleep is off.
@group(0) @binding(8) var<storage, read_write> sleepless: array<u32>;

@compute @workgroup_size(64)
fn follow_script(thread: Thread) {
    let count = arrayLength(&bodies);
    for (var body = thread.id.x; body < count; body += stride(thread)) {
        while body < count && clock.step < scripts[body].due {
            body += stride(thread);
        }
        if body < count {
            direct(body);
        }
    }
}

fn direct(body: u32) {
    let script = scripts[body];
    var age = clock.step;
    var until_restart = script.restarts - clock.step;
    if clock.step >= script.restarts {
        age = (clock.step - script.restarts) % script.episode + 1u;
        until_restart = script.episode - (age - 1u);
    }
    let is_scripted = config.is_scripted != 0u || clock.step == 1u;
    let is_restart = is_scripted && age == 1u && clock.step > 1u;
    if script.request == PLACE || (script.request != TAKE_AWAY && is_scripted && age == script.appears) {
        place(body, is_restart && script.request != PLACE);
    } else if script.request == TAKE_AWAY || is_restart || (is_scripted && age == script.vanishes) {
        take_away(body);
    }
    if script.is_edited != 0u {
        scripts[body].is_edited = 0u;
        flags[body] |= select(0u, WAKE, bodies[body].kind != ABSENT);
    }
    let next_age = min(select(NONE, script.appears, script.appears > age), select(NONE, script.vanishes, script.vanishes > age));
    var wait = min(min(until_restart, next_age - age), NONE - clock.step);
    if bodies[body].kind == KINEMATIC {
        steer(body, age);
        wait = 1u;
    }
    scripts[body].due = clock.step + wait;
}

fn place(body: u32, is_restart: bool) {
    let start = scripts[body].start;
    if is_restart && bodies[body].kind != ABSENT {
        atomicStore(&resets[start.world], 1u);
    } else {
        flags[body] = select(select(ADD_STATIC, ADD_KINEMATIC, start.kind == KINEMATIC), ADD_DYNAMIC, start.kind == DYNAMIC);
    }
    bodies[body] = start;
    motions[body] = at_rest(start);
    note_change(body);
}

fn take_away(body: u32) {
    if bodies[body].kind != ABSENT {
        flags[body] = REMOVE;
    }
    bodies[body].kind = ABSENT;
    note_change(body);
}

fn note_change(body: u32) {
    bodies[body].stamp = clock.step;
    scripts[body].request = 0u;
    sleepless[body] = select(0u, AWAKE, bodies[body].kind == DYNAMIC);
    atomicStore(&counters.joints_changed, 1u);
}

fn steer(body: u32, age: u32) {
    let own = bodies[body];
    if age > 1u && (age - 1u) % own.stroke == 0u {
        bodies[body].velocity = -own.velocity;
        bodies[body].spin = -own.spin;
    }
    if is_steered(own) {
        flags[body] |= MOVED;
    }
}
