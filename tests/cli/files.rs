//! Output files: refused early, and written whole or not at all.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::program::{Folder, assert_holds};

/// A test that starts this and waits for its end would never finish.
const ENDLESS: &str = "run spinners --steps 1000000000000";

#[test]
fn poses_hold_each_dynamic_body_where_it_ended() {
    let folder = Folder::new();
    let heights = |steps| {
        folder.run(&format!("run rain --bodies 30 --steps {steps} --backend cpu --poses p")).text();
        let poses: Vec<[f32; 3]> = serde_json::from_str(&folder.read("p")).unwrap();
        assert_eq!(poses.len(), 30);
        poses.iter().map(|[_, y, _]| y).sum::<f32>()
    };
    assert!(heights(120) < heights(0));
    assert_eq!(folder.file_names(), ["p"]);
}

#[test]
fn a_bad_path_is_refused_before_the_run() {
    let folder = Folder::new();
    fs::create_dir(folder.path("folder")).unwrap();
    for option in ["--poses", "--record", "--report"] {
        for (path, remedy) in [
            ("absent/file", "create it first"),
            ("folder", "add a file name"),
            ("absent/", "add a file name"),
            ("-", "name a file"),
        ] {
            let ended = folder.run(&format!("{ENDLESS} {option} {path}"));
            assert_eq!(ended.status, Some(2), "{option} {path}");
            assert_holds(&ended.stderr, &format!("cannot write {path}: "));
            assert_holds(&ended.stderr, remedy);
        }
    }
    let ended = folder.run(&format!("{ENDLESS} --poses out --report folder/../out"));
    assert_eq!(ended.status, Some(2));
    assert_holds(&ended.stderr, "--poses and --report");
    assert_eq!(folder.file_names(), ["folder"]);
}

#[test]
fn a_long_run_shows_progress_and_when_killed_leaves_old_files_alone() {
    let folder = Folder::new();
    fs::write(folder.path("report.html"), "old").unwrap();
    let line = format!("{ENDLESS} --backend cpu --report report.html --poses poses.json");
    let mut child = folder.command(&line).stderr(Stdio::piped()).spawn().unwrap();
    let progress = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_holds(&progress.unwrap().unwrap(), " of 1,000,000,000,000");
    assert_eq!(folder.file_names(), ["report.html"]);
    assert_eq!(folder.read("report.html"), "old");
}

#[test]
fn a_report_changes_no_decision() {
    let folder = Folder::new();
    let hash = |options| {
        let line = format!("run seesaw --backend gpu --json {options}");
        folder.run(&line).json()["decision_hash"].clone()
    };
    assert_eq!(hash(""), hash("--report report.html"));
    assert!(folder.read("report.html").starts_with("<!doctype html>"));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_the_old_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    fs::write(folder.path("real"), "old").unwrap();
    fs::set_permissions(folder.path("real"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", folder.path("link")).unwrap();
    folder.run("run --steps 1 --backend cpu --poses link").text();
    assert!(folder.path("link").is_symlink() && folder.read("real").starts_with("[["));
    assert_eq!(fs::metadata(folder.path("real")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_written_to_and_not_replaced() {
    let folder = Folder::new();
    let pipe = folder.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    folder.run("run --steps 1 --backend cpu --poses pipe").text();
    assert!(!folder.path("pipe").is_file());
    assert!(reader.join().unwrap().starts_with("[["));
}

/// Runs a line of the shell, in which `islesleep` is the program.
#[cfg(unix)]
fn shell(folder: &Folder, line: &str) -> crate::program::Ended {
    let line = line.replace("islesleep", &format!("'{}'", env!("CARGO_BIN_EXE_islesleep")));
    crate::program::finish(
        std::process::Command::new("sh").args(["-c", &line]).current_dir(folder.path("")),
    )
}

#[test]
#[cfg(unix)]
fn a_file_that_a_stream_is_redirected_to_or_from_is_never_replaced() {
    let folder = Folder::new();
    for output in ["/dev/stdout >> log", "log >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log"] {
        fs::write(folder.path("log"), "earlier\n").unwrap();
        shell(&folder, &format!("islesleep run spinners --steps 1 --backend cpu --poses {output}"))
            .text();
        assert!(folder.read("log").starts_with("earlier\n[["), "{output}");
    }
    fs::write(folder.path("a.jsonl"), r#"{"op":"step"}"#).unwrap();
    let ended = shell(&folder, "islesleep replay - --report a.jsonl < a.jsonl");
    assert_holds(&ended.stderr, "it is the standard input");
    assert_eq!((ended.status, folder.read("a.jsonl").as_str()), (Some(2), r#"{"op":"step"}"#));
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_names_its_file() {
    for option in ["--poses", "--record", "--report"] {
        let ended = shell(
            &Folder::new(),
            &format!(
                "trap '' XFSZ; ulimit -f 1; islesleep run stacks --steps 2 {option} large.out"
            ),
        );
        assert_eq!(ended.status, Some(1), "{}", ended.stderr);
        assert_holds(&ended.stderr, "cannot write large.out");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn more_bodies_than_the_memory_holds_are_refused() {
    for command in ["run stacks", "compare rain", "bench"] {
        let ended = shell(
            &Folder::new(),
            &format!("ulimit -v 2000000; islesleep {command} --bodies 10000000"),
        );
        assert_eq!(ended.status, Some(2), "{}", ended.stderr);
        assert_holds(&ended.stderr, "lower --bodies");
    }
}
