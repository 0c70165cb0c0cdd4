//! Holds each pass to the atomic operations that it needs. Under DirectX 12 even a load of an atomic is an
//! interlocked operation.

use std::collections::BTreeSet;

use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement, TypeInner};

use super::shader_tests::shaders;
use crate::Policy;
use crate::gpu::shader_tests::{layout, parse, to_hlsl};

/// For each pass that has any, the columns on which its HLSL has interlocked operations. That leaves out
/// stamps and faults, which a thread writes at most once. Add one only where two threads of a pass can meet.
const NEEDED: &str = include_str!("interlocked.txt");

/// naga writes an address as `index*4+offset`, where the last number is a member's offset. For a column in blocks,
/// `+block*size+offset` follows that.
fn interlocked_columns(source: &str) -> BTreeSet<String> {
    let hlsl = to_hlsl(source);
    let column = |line: &str| {
        let (before, call) = line.split_once(".Interlocked")?;
        let buffer = before.rsplit(' ').next()?.trim_end_matches(|c: char| !c.is_alphabetic());
        let Some(table) =
            ["Control", "Standing"].into_iter().find(|it| it.eq_ignore_ascii_case(buffer))
        else {
            return Some(buffer.to_owned());
        };
        let (size, in_block) = layout(source, &format!("{table}Block"));
        let last_number = |part: &str| part.rsplit(['+', '(']).next()?.parse::<usize>().ok();
        let (members, offset) = match call.split_once(&format!("*{size}+")) {
            Some((inner, _)) => (
                in_block,
                inner.split("*4+").nth(1).and_then(|it| it.split('+').next()?.parse().ok()),
            ),
            None => (layout(source, table).1, call.split(", ").find_map(last_number)),
        };
        let offset = offset.expect(line);
        let (name, _) = members.into_iter().find(|it| it.1 == offset).expect(line);
        let is_stamp = source.contains(&format!("atomicStore(&control.{name}, moment())"));
        (!is_stamp && name != "faults" && name != "unreported").then_some(name)
    };
    hlsl.lines().filter_map(column).collect()
}

#[test]
fn each_pass_has_only_the_interlocked_operations_that_it_needs() {
    let line = |(name, (source, _)): (&str, (String, usize))| {
        let columns = Vec::from_iter(interlocked_columns(&source));
        (!columns.is_empty()).then(|| format!("{name}: {}\n", columns.join(" ")))
    };
    let found: String = shaders(Policy::Frontier).into_iter().filter_map(line).collect();
    assert!(found == NEEDED, "they are now:\n{found}");
}

/// Whether an expression points to an atomic in a buffer.
fn is_shared_atomic(module: &Module, function: &Function, pointer: Handle<Expression>) -> bool {
    fn pointee(
        module: &Module,
        function: &Function,
        pointer: Handle<Expression>,
    ) -> Option<Handle<naga::Type>> {
        let (base, index) = match function.expressions[pointer] {
            Expression::Access { base, .. } => (base, 0),
            Expression::AccessIndex { base, index } => (base, index as usize),
            Expression::GlobalVariable(variable) => {
                let variable = &module.global_variables[variable];
                return matches!(variable.space, AddressSpace::Storage { .. })
                    .then_some(variable.ty);
            }
            _ => return None,
        };
        match &module.types[pointee(module, function, base)?].inner {
            TypeInner::Struct { members, .. } => Some(members[index].ty),
            TypeInner::Array { base, .. } => Some(*base),
            _ => None,
        }
    }
    pointee(module, function, pointer)
        .is_some_and(|ty| matches!(module.types[ty].inner, TypeInner::Atomic(_)))
}

/// The atomic operations that a thread runs before it takes any branch: so also when there is nothing to do.
fn unconditional_atomics(module: &Module, function: &Function, block: &Block) -> usize {
    let is_atomic = |pointer| usize::from(is_shared_atomic(module, function, pointer));
    let leaves = |block: &Block| {
        block.iter().any(|it| matches!(it, Statement::Break | Statement::Return { .. }))
    };
    let mut count = 0;
    for statement in block {
        count += match statement {
            Statement::If { accept, reject, .. } if leaves(accept) || leaves(reject) => break,
            Statement::Block(inner) | Statement::Loop { body: inner, .. } => {
                unconditional_atomics(module, function, inner)
            }
            Statement::Call { function: called, .. } => {
                let called = &module.functions[*called];
                unconditional_atomics(module, called, &called.body)
            }
            Statement::Atomic { pointer, .. } | Statement::Store { pointer, .. } => {
                is_atomic(*pointer)
            }
            Statement::Emit(range) => {
                let loads = range.clone().map(|it| match function.expressions[it] {
                    Expression::Load { pointer } => is_atomic(pointer),
                    _ => 0,
                });
                loads.sum()
            }
            _ => 0,
        };
    }
    count
}

#[test]
fn a_pass_with_nothing_to_do_has_no_atomic_operation() {
    let count = |source: &str| {
        let (module, _) = parse(source);
        let entry = &module.entry_points[0].function;
        unconditional_atomics(&module, entry, &entry.body)
    };
    let all = Policy::ALL.iter().flat_map(|&policy| shaders(policy));
    for (name, (source, _)) in all {
        assert_eq!(count(&source), 0, "{name}");
        if name == "close_step" {
            let unguarded = source.replace("if faults != 0u {", "{");
            assert_eq!(
                count(&unguarded),
                2,
                "the count must see a fault that is reported at each step"
            );
        }
    }
}
