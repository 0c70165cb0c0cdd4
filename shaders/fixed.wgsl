// Fixed-point arithmetic. The twin of `src/equilibrium/fixed.rs`.

const ONE: i32 = 65536;
const OFF: i32 = 0x7fffffff;
const RANGE: i32 = 536870912;
const LONGEST_ARM: i32 = 64 * ONE;

// A net or a force: three linear components, then three angular ones.
struct Six {
    linear: vec3<i32>,
    angular: vec3<i32>,
}

// `x` times the Q16 number `factor`, rounded: the middle 32 bits of the product, from its halves.
fn mul3(x: vec3<i32>, factor: vec3<i32>) -> vec3<i32> {
    let half = vec3(16u);
    let x_low = bitcast<vec3<u32>>(x) & vec3(0xffffu);
    let low = x_low * (bitcast<vec3<u32>>(factor) & vec3(0xffffu)) + vec3(0x8000u);
    let high = bitcast<vec3<u32>>(x >> half) * bitcast<vec3<u32>>(factor);
    return bitcast<vec3<i32>>(high + x_low * bitcast<vec3<u32>>(factor >> half) + (low >> half));
}

fn mul(x: i32, factor: i32) -> i32 {
    return mul3(vec3(x), vec3(factor)).x;
}

fn shift_rounded(x: vec3<i32>, shift: u32) -> vec3<i32> {
    return (x + ((1i << shift) >> 1u)) >> vec3(shift);
}

fn dot_fixed(a: vec3<i32>, b: vec3<i32>) -> i32 {
    let products = mul3(a, b);
    return products.x + products.y + products.z;
}

fn cross_fixed(a: vec3<i32>, b: vec3<i32>) -> vec3<i32> {
    return mul3(a.yzx, b.zxy) - mul3(a.zxy, b.yzx);
}

fn within(x: vec3<i32>, range: i32) -> vec3<i32> {
    return clamp(x, vec3(-range), vec3(range));
}

fn six_within(x: Six, range: i32) -> Six {
    return Six(within(x.linear, range), within(x.angular, range));
}

fn largest(x: vec3<i32>) -> i32 {
    return max(max(abs(x.x), abs(x.y)), abs(x.z));
}

fn largest_of(x: Six) -> i32 {
    return max(largest(x.linear), largest(x.angular));
}

fn unpack(words: array<i32, 6>) -> Six {
    return Six(vec3(words[0], words[1], words[2]), vec3(words[3], words[4], words[5]));
}

fn pack(x: Six) -> array<i32, 6> {
    return array(x.linear.x, x.linear.y, x.linear.z, x.angular.x, x.angular.y, x.angular.z);
}

fn three(words: array<i32, 3>) -> vec3<i32> {
    return vec3(words[0], words[1], words[2]);
}

fn are_sane(bits: array<u32, 3>) -> bool {
    return is_sane(bits[0]) && is_sane(bits[1]) && is_sane(bits[2]);
}

fn from_floats(bits: array<u32, 3>, scale: u32, range: i32) -> vec3<i32> {
    return vec3(from_float(bits[0], scale, range), from_float(bits[1], scale, range), from_float(bits[2], scale, range));
}

fn excess_bits(largest: i32) -> u32 {
    return firstLeadingBit(u32(largest) | 0x2000u) - 13u;
}

fn reaches(vector: vec3<i32>, limit: i32) -> bool {
    let shift = excess_bits(limit);
    let sizes = min(abs(vector) >> vec3(shift), vec3(16384));
    let squares = sizes * sizes;
    return limit != OFF && squares.x + squares.y + squares.z >= (limit >> shift) * (limit >> shift);
}

// The whole part of the square root of a number below 2^30.
fn whole_root(square: i32) -> i32 {
    var root = 0;
    for (var bit = 16384; bit > 0; bit >>= 1u) {
        root |= select(0, bit, (root | bit) * (root | bit) <= square);
    }
    return root;
}

struct Basis {
    axes: array<vec3<i32>, 3>,
    known: bool,
}

fn basis(axis: array<u32, 3>) -> Basis {
    let n = from_floats(axis, power_of_two(16u), 2 * ONE);
    if abs(dot_fixed(n, n) - ONE) > ONE / 256 {
        return Basis(array(vec3(ONE, 0, 0), vec3(0, ONE, 0), vec3(0, 0, ONE)), false);
    }
    let pole = select(1, -1, n.z < 0);
    let k = i32(0xffffffffu / u32(ONE + abs(n.z)));
    let xx_xy_yy = mul3(mul3(n.xxy, n.xyy), vec3(k));
    let u = vec3(ONE - xx_xy_yy.x, -xx_xy_yy.y, -pole * n.x);
    let v = vec3(-xx_xy_yy.y, ONE - xx_xy_yy.z, -pole * n.y);
    return Basis(array(n, u, v), true);
}
