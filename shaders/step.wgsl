// What every shader starts with.

const NONE: u32 = 0xffffffffu;

struct Step {
    ticks: u32,
    leak: i32,
    leak_shift: u32,
    frontier: u32,
}
