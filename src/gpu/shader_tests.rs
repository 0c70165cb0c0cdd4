//! Checks on the shaders that need no GPU.

use std::mem::offset_of;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{BinaryOperator, Expression, MathFunction, ScalarKind, TypeInner};

use super::commands::Globals;
use super::dense;
use super::equilibrium::{self, WatchedEnd};
use super::pipelines::Module;
use super::pipelines::PARAMS_SIZE;
use super::rest::RestParams;
use super::table::{CopyParams, View};
use super::verdicts::ChangesParams;
use crate::equilibrium::{BalanceState, LoadRecord, Pace, WorkBody, WorkEnd, WorkLink};
use crate::rest::{RestState, RestThresholds, Step};

const MODULES: [Module; 6] = [
    Module::Copy,
    Module::Reset,
    Module::Rest,
    Module::Equilibrium,
    Module::Watch,
    Module::Changes,
];

pub(crate) fn parse(source: &str) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source))))
}

/// A struct's size, and its members' names and offsets.
pub(crate) fn layout(source: &str, name: &str) -> (usize, Vec<(String, usize)>) {
    let (module, _) = parse(source);
    let (_, found) =
        module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).expect(name);
    let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
    let members =
        members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize));
    (*span as usize, members.collect())
}

macro_rules! assert_layout {
    ($module:ident, $name:literal, $rust:ty: $($field:ident),+) => {
        let members = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(layout(Module::$module.source(), $name), (size_of::<$rust>(), members), $name);
    };
}

#[test]
fn shader_structs_are_laid_out_as_the_rust_ones() {
    assert_layout!(Copy, "View", View: first, base, stride, pitch);
    assert_layout!(Copy, "Step", Step: ticks, leak, leak_shift, frontier);
    assert_layout!(Copy, "Params", CopyParams: keys, source, destination, count, shape, first_key, end_key);
    assert_layout!(Rest, "Params", RestParams: list, state, position, rotation, velocity, spin, count, first_entry, first_slot, end_slot);
    assert_layout!(Rest, "RestThresholds", RestThresholds: speed, spin, drift, turn, acceleration, spin_acceleration, fast_speed, fast_spin, delay);
    assert_layout!(Equilibrium, "Params", dense::EquilibriumParams: count, round, rounds, alone, first_verdict);
    assert_layout!(Equilibrium, "WorkBody", WorkBody: slot, flags, stride, arm_scale, frame, lever, reach, push, twist, scales, gain, rest, wake, delay, turn);
    assert_layout!(Equilibrium, "WorkEnd", WorkEnd: body, gain, shift, share, length_shift);
    assert_layout!(Equilibrium, "WorkLink", WorkLink: slot, flags, scales, ends);
    assert_layout!(Equilibrium, "LoadRecord", LoadRecord: force, torque, point, axes, friction);
    assert_layout!(Equilibrium, "BalanceState", BalanceState: net, mean, accepted, strain);
    assert_layout!(Changes, "Params", ChangesParams: count, stretch, first_change);
    assert_layout!(Watch, "WatchedEnd", WatchedEnd: link, body, sense, has_point);

    let pace = offset_of!(Globals, pace);
    let offsets = [
        0,
        pace + offset_of!(Pace, ticks),
        pace + offset_of!(Pace, leak),
        pace + offset_of!(Pace, improved),
        offset_of!(Globals, ticket),
    ];
    let members =
        ["step", "ticks", "leak", "improved", "ticket"].map(str::to_owned).into_iter().zip(offsets);
    assert_eq!(layout(Module::Copy.source(), "Globals"), (size_of::<Globals>(), members.collect()));
    assert!(MODULES.iter().all(|&module| layout(module.source(), "Params").0 <= PARAMS_SIZE));
}

#[test]
fn the_dense_states_have_the_sizes_that_are_allocated() {
    let words = |name: &str| {
        let (size, members) = layout(Module::Equilibrium.source(), name);
        (size as u32 / 4, members[1].1 as u32 / 4)
    };
    assert_eq!(words("BodyState"), (dense::BODY_STATE_WORDS, dense::BALANCE_WORD));
    assert_eq!(words("LinkState"), (equilibrium::LINK_STATE_WORDS, equilibrium::TAKEN_WORD));
    assert_eq!(layout(Module::Watch.source(), "EndLoad").0 as u32, 4 * equilibrium::END_LOAD_WORDS);
    assert_eq!(words("Net").0, dense::NET_WORDS);
}

#[test]
fn the_rest_state_has_its_words_where_the_shaders_look() {
    let (module, _) = parse(Module::Rest.source());
    let constant = |name: &str| {
        let (_, constant) = module
            .constants
            .iter()
            .find(|(_, constant)| constant.name.as_deref() == Some(name))
            .expect(name);
        let Expression::Literal(naga::Literal::U32(word)) =
            module.global_expressions[constant.init]
        else {
            panic!("{name}")
        };
        4 * word as usize
    };
    assert_eq!(
        ["ANCHOR", "FILTER", "TIMER", "FAILED_TEST", "SWINGS"].map(constant),
        [
            offset_of!(RestState, anchor),
            offset_of!(RestState, filter),
            offset_of!(RestState, timer),
            offset_of!(RestState, failed_test),
            offset_of!(RestState, swings)
        ],
    );
}

#[test]
fn every_shader_translates_to_metal_hlsl_and_spirv() {
    MODULES.iter().for_each(|it| assert_translates(it.source(), it.entry_points().len()));
}

pub(crate) fn to_hlsl(source: &str) -> String {
    let ((module, info), mut text) = (parse(source), String::new());
    let (options, pipeline) = Default::default();
    naga::back::hlsl::Writer::new(&mut text, &options, &pipeline)
        .write(&module, &info, None)
        .unwrap();
    text
}

pub(crate) fn assert_translates(source: &str, entries: usize) {
    use naga::back::{msl, spv};
    let (module, info) = parse(source);
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (metal, translated) =
        msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    let direct = to_hlsl(source);
    assert_eq!(translated.entry_point_names.iter().flatten().count(), entries, "{metal}");
    assert_eq!(direct.matches("[numthreads(").count(), entries, "{direct}");
    assert_eq!(spv::write_vec(&module, &info, &Default::default(), None).unwrap()[0], 0x0723_0203);
}

/// Each operation on floats in a shader, as "function: operation", with repeats.
pub(crate) fn float_operations(source: &str) -> Vec<String> {
    let (module, info) = parse(source);
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries = module
        .entry_points
        .iter()
        .enumerate()
        .map(|(index, entry)| (&entry.function, info.get_entry_point(index)));
    let mut found = Vec::new();
    for (function, info) in helpers.chain(entries) {
        let is_float = |handle: naga::Handle<Expression>| {
            info[handle].ty.inner_with(&module.types).scalar_kind() == Some(ScalarKind::Float)
        };
        for (handle, expression) in function.expressions.iter() {
            let operation = match *expression {
                Expression::Binary { op: BinaryOperator::Multiply, left, right }
                    if is_float(left) =>
                {
                    // The factor must be bits masked down to an exponent, which is a power of two.
                    let is_mask = |mask| match function.expressions[mask] {
                        Expression::Constant(constant) => {
                            module.constants[constant].name.as_deref() == Some("EXPONENT")
                        }
                        _ => false,
                    };
                    let is_power = matches!(function.expressions[right], Expression::Bitcast { expr, .. }
                        if matches!(function.expressions[expr], Expression::Binary { op: BinaryOperator::And, right, .. } if is_mask(right)));
                    if is_power { "scale" } else { "multiply" }.to_owned()
                }
                Expression::Binary { op, left, right } if is_float(left) || is_float(right) => {
                    format!("{op:?}")
                }
                Expression::Math { fun: MathFunction::Trunc | MathFunction::Clamp, .. } => continue,
                Expression::Math { fun, arg, .. } if is_float(arg) || is_float(handle) => {
                    format!("{fun:?}")
                }
                Expression::Unary { op, expr } if is_float(expr) => format!("{op:?}"),
                Expression::Relational { fun, argument } if is_float(argument) => {
                    format!("{fun:?}")
                }
                Expression::As { .. } if is_float(handle) => "to float".to_owned(),
                _ => continue,
            };
            found.push(format!("{}: {operation}", function.name.as_deref().unwrap_or_default()));
        }
    }
    found.sort();
    found
}

/// Software drivers do not fuse or reorder floats, so agreeing with them proves nothing about a
/// GPU that does. This does: `exact.wgsl` says why each of these has one possible result.
#[test]
fn decisions_use_only_exact_float_operations() {
    assert_eq!(float_operations(Module::Copy.source()), [""; 0]);
    for module in [Module::Reset, Module::Rest, Module::Equilibrium, Module::Watch] {
        assert_eq!(float_operations(module.source()), EXACT);
    }
}

/// The float operations of `exact.wgsl` and `fixed.wgsl`, which no driver can round differently.
pub(crate) const EXACT: [&str; 6] = [
    "from_float: to float",
    "from_float: to float",
    "scaled: scale",
    "signed_gap: Subtract",
    "to_float: scale",
    "to_float: to float",
];

#[test]
fn the_check_on_float_operations_finds_inexact_ones() {
    let source = "fn speed(v: vec3<f32>, k: f32) -> f32 { return length(v) * k + 1.0; }";
    assert_eq!(float_operations(source), ["speed: Add", "speed: Length", "speed: multiply"]);
}
