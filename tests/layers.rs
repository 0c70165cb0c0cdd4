//! Each part of the library imports only from the layers below it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up. Folders on one layer may not use each other. The files directly in `src`
/// are the shared vocabulary, and lie below them all.
const LAYERS: &[&[&str]] = &[
    &["world"],
    &["rest"],
    &["equilibrium", "islands"],
    &["backend"],
    &["cpu", "gpu", "reference"],
    &["sleep"],
    &["explain"],
    &["evaluator"],
    &["device"],
    &["rapier", "rapier_2d", "solver", "trace"],
];

/// Hosts use the crate's exports, and only these modules.
const OPEN_TO_HOSTS: [&str; 5] = ["device", "envelope", "evaluator::observer", "gpu", "numbers"];

/// Zero for the vocabulary.
fn layer(module: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&module)).map_or(0, |index| index + 1)
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The code without comments or white space.
fn squeeze(source: &str) -> String {
    source.lines().flat_map(|line| line.split("//").next().unwrap().split_whitespace()).collect()
}

/// The paths that follow `prefix`, with those in braces listed one by one.
fn paths_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let path =
        |text: &'a str| text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').next();
    let mut paths = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                paths.extend(path(rest).filter(|_| at == 0));
                break;
            } else if depth == 1 && matches!(c, '{' | ',') {
                paths.extend(path(&rest[at + 1..]).filter(|path| !path.is_empty()));
            }
        }
    }
    paths
}

/// What is wrong with the imports of a file in `module`, which lies `depth` modules below the root.
fn faults(
    module: &str,
    depth: usize,
    source: &str,
    exports: &BTreeMap<String, String>,
) -> Vec<String> {
    let code = squeeze(source.split("\nmod tests {").next().unwrap());
    let mut paths = paths_after(&code, "crate::");
    paths.extend(paths_after(&code, &"super::".repeat(depth)));
    let is_fault = |path: &&str| {
        let first = path.split("::").next().unwrap();
        let home = exports.get(first).map_or(first, String::as_str);
        if home == module {
            false
        } else if layer(module) == LAYERS.len() {
            !exports.contains_key(first) && !OPEN_TO_HOSTS.iter().any(|open| path.starts_with(open))
        } else {
            layer(home) > 0 && layer(home) >= layer(module)
        }
    };
    paths.into_iter().filter(is_fault).map(str::to_owned).collect()
}

/// Each name that the root exports, with its module.
fn exports() -> BTreeMap<String, String> {
    let mut exports = BTreeMap::new();
    for statement in squeeze(include_str!("../src/lib.rs")).split("pubuse").skip(1) {
        let statement = statement.split(';').next().unwrap();
        if let Some((module, _)) = statement.split_once("::") {
            let names = paths_after(statement, "::").into_iter();
            exports.extend(names.map(|name| (name.to_owned(), module.to_owned())));
        }
    }
    exports
}

#[test]
fn no_module_imports_from_its_own_layer_or_above() {
    let (root, exports) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), exports());
    for file in sources(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let names: Vec<_> = path.iter().map(|name| name.to_str().unwrap()).collect();
        if matches!(names[0], "lib" | "bin") {
            continue;
        }
        assert!(names.len() == 1 || layer(names[0]) > 0, "give src/{} a layer", names[0]);
        let depth = names.len() - usize::from(names.last() == Some(&"mod"));
        let faults = faults(names[0], depth, &fs::read_to_string(&file).unwrap(), &exports);
        assert!(faults.is_empty(), "{} must not import {faults:?}", file.display());
    }
}

#[test]
fn each_way_of_importing_upwards_is_seen() {
    for (module, source, fault) in [
        ("world", "use crate::rest::Step;", "rest::Step"),
        ("gpu", "use crate::{\n    Body, Evaluator,\n};", "Evaluator"),
        ("cpu", "use crate::{world::{a, b}, gpu::Gpu};", "gpu::Gpu"),
        ("islands", "fn f() { super::super::sleep::f() }", "sleep::f"),
        ("error", "crate::rest::exact::f(q)", "rest::exact::f"),
        ("trace", "use crate::{Evaluator, world::World};", "world::World"),
    ] {
        assert_eq!(faults(module, 2, source, &exports()), [fault]);
    }
}
