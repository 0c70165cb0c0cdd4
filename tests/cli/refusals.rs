//! Bad arguments, and readers that leave early.

use std::io;

use crate::program::{Folder, assert_holds, finish};

#[test]
fn bad_arguments_end_in_status_2_with_the_remedy_and_no_file() {
    let folder = Folder::new();
    for (line, remedy) in [
        ("run brigde", "rotor-pile"),
        ("compare brigde", "rotor-pile"),
        ("run --backend metal", "reference"),
        ("run --policy islands", "frontier"),
        ("run --preset jolt", "roblox"),
        ("run --improved-sleep maybe", "disabled"),
        ("run --sleep never", "host"),
        ("run --steps -1", "--steps"),
        ("run stacks --bodies 0", "1..=10000000"),
        ("run stacks --bodies 10000001", "1..=10000000"),
        ("run bridge --bodies 5", "leave out --bodies"),
        ("compare bridge --bodies 5", "leave out --bodies"),
        ("run --sleep host --verify", "--sleep islesleep"),
        ("run --sleep off --record trace.jsonl", "--sleep islesleep"),
        ("run --sleep off --explain 1", "--sleep islesleep"),
        ("run --steps 1 --explain 5000", "numbered from 0"),
    ] {
        let ended = folder.run(&format!("{line} --report report.html"));
        assert_eq!((ended.status, ended.stdout.as_str()), (Some(2), ""), "{line}");
        assert_holds(&ended.stderr, remedy);
        assert_eq!(folder.file_names(), [""; 0], "{line}");
    }
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_ends_the_program_quietly_with_its_files_written() {
    let folder = Folder::new();
    for line in [
        "scenes",
        "scenes --json",
        "run --backend cpu --steps 5 --poses poses.json --record trace.jsonl",
        "run --backend cpu --steps 5 --json",
        "compare --backend cpu --steps 5 --report report.html",
        "replay trace.jsonl --backend cpu --json",
    ] {
        let ended = finish(folder.command(line).stdout(closed_pipe()));
        assert_eq!((ended.status, ended.stderr.as_str()), (Some(0), ""), "{line}");
    }
    assert_eq!(folder.file_names(), ["poses.json", "report.html", "trace.jsonl"]);
}

#[test]
fn a_closed_standard_error_changes_no_result() {
    let folder = Folder::new();
    let run = |line| finish(folder.command(line).stderr(closed_pipe()));
    assert_eq!(run("run --steps 5 --json").json()["steps"], 5);
    assert_eq!(run("run --bodies 5").status, Some(2));
}
