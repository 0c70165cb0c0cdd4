//! Every flag, value and JSON key of the first release, as that release listed them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::program::Folder;

/// Runs each command line in a part of the fixture, and gives its output and what was promised.
fn promised(part: &str) -> impl Iterator<Item = (String, String, Vec<String>)> {
    let mut fixture: BTreeMap<String, BTreeMap<String, Vec<String>>> =
        serde_json::from_str(include_str!("../fixtures/command-line-v1.json")).unwrap();
    let folder = Folder::new();
    std::fs::write(folder.path("trace-v1.jsonl"), include_str!("../fixtures/trace-v1.jsonl"))
        .unwrap();
    fixture.remove(part).unwrap().into_iter().map(move |(line, promises)| {
        let output = folder.run(&line).text().to_owned();
        (line, output, promises)
    })
}

#[test]
fn every_released_flag_value_and_scene_is_still_listed() {
    for (line, output, words) in promised("words") {
        let listed: BTreeSet<_> =
            output.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
        for word in words {
            assert!(listed.contains(word.as_str()), "`{line}` no longer lists {word}");
        }
    }
}

/// Collects `path: type` for everything in a value.
fn describe(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| describe(field, &format!("{path}.{key}"), found));
            "object"
        }
        Value::Array(items) => {
            items.iter().for_each(|item| describe(item, &format!("{path}[]"), found));
            "array"
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.insert(format!("{path}: {kind}"));
}

#[test]
fn every_released_json_key_is_still_printed_with_its_type() {
    for (line, output, keys) in promised("keys") {
        let mut found = BTreeSet::new();
        for value in serde_json::Deserializer::from_str(&output).into_iter() {
            describe(&value.unwrap(), "", &mut found);
        }
        for key in keys {
            assert!(found.contains(&key), "`{line}` no longer prints {key}");
        }
    }
}
