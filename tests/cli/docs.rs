//! The examples in the docs. Whole programs are doctests, and Python's have a test of their own.

use std::fs;
use std::path::{Path, PathBuf};

use crate::program::Folder;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let entries = entries.map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn texts(folder: &str) -> impl Iterator<Item = String> {
    files(Path::new(folder)).into_iter().filter_map(|path| fs::read_to_string(path).ok())
}

/// The lines of all blocks of this language, without their comments.
fn lines(language: &str, comment: &str) -> Vec<String> {
    let pages = texts("docs").chain([include_str!("../../README.md").to_owned()]);
    let of_page = |page: String| {
        let blocks = page.split("```").skip(1).step_by(2);
        let blocks = blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        let lines = blocks.flat_map(str::lines).filter_map(|line| line.split(comment).next());
        lines.map(|line| line.trim().to_owned()).collect::<Vec<_>>()
    };
    pages.flat_map(of_page).filter(|line| !line.is_empty()).collect()
}

/// Without what formatting changes, and without whose fields are meant.
fn squeezed(code: &str) -> String {
    let code: String = code.split_whitespace().collect();
    code.replace("self.", "").replace("solver.", "").replace(",]", "]").replace(",)", ")")
}

#[test]
fn each_excerpt_is_from_a_program_that_is_run() {
    let programs = ["examples", "src/solver", "tests/solver"].into_iter().flat_map(texts);
    let programs = squeezed(&programs.collect::<String>());
    let excerpts = [lines("rust,ignore", "//"), lines("wgsl", "//")].concat();
    let is_missing =
        |line: &&String| !programs.contains(squeezed(line).trim_end_matches([';', '?']));
    let missing: Vec<_> = excerpts.iter().filter(is_missing).collect();
    assert!(excerpts.len() > 20 && missing.is_empty(), "{missing:#?}");
}

#[test]
fn each_command_that_runs_a_scene_takes_its_first_steps() {
    let mut commands = lines("sh", "#");
    commands.retain(|it| it.starts_with("islesleep run") || it.starts_with("islesleep compare"));
    assert!(commands.len() > 10);
    for command in commands {
        let mut words: Vec<_> = command.split(' ').skip(1).collect();
        match words.iter().position(|&word| word == "--steps") {
            Some(at) => words[at + 1] = "2",
            None => words.extend(["--steps", "2"]),
        }
        let ended = Folder::new().run(&words.join(" "));
        assert_eq!(ended.status, Some(0), "{command}: {}", ended.stderr);
    }
}
