//! `pour`, `worlds` and `city`.

use crate::program::{Folder, assert_holds, islesleep};

#[test]
fn pour_verifies_never_waits_and_writes_its_files() {
    let folder = Folder::new();
    let ended = folder.run("run pour --bodies 300 --steps 90 --verify --audit --explain 0 --poses p.json --report r.html --json");
    let run = ended.json();
    assert_eq!([&run["bodies"], &run["steps"], &run["waits"]], [345, 90, 0]);
    assert!(
        run["verified"] == true && run["slipped"].is_u64() && run["skipped"].as_f64() > Some(0.1),
        "{run}"
    );
    assert_eq!(
        ended.stderr.contains("software driver"),
        run["adapter"].as_str().unwrap().ends_with("software]")
    );
    assert_holds(run["explanation"].as_str().unwrap(), "body 0 is ");
    assert_eq!(serde_json::from_str::<Vec<[f32; 3]>>(&folder.read("p.json")).unwrap().len(), 345);
    assert_holds(&folder.read("r.html"), "345 bodies");
    assert_eq!(
        islesleep("run pour --bodies 300 --steps 90 --json").json()["decision_hash"],
        run["decision_hash"]
    );
}

#[test]
fn worlds_sleep_under_both_policies_and_not_with_sleep_off() {
    for (options, sleeps) in [
        ("--policy island --verify", true),
        ("--policy frontier --verify", true),
        ("--sleep off", false),
    ] {
        let run =
            islesleep(&format!("run worlds --bodies 160 --steps 300 {options} --json")).json();
        assert_eq!((run["asleep"] != 0, run["skipped"] != 0.0), (sleeps, sleeps), "{run}");
        assert_eq!([&run["bodies"], &run["waits"]], [160, 0]);
    }
}

#[test]
fn a_heap_that_is_poured_on_stays_frozen_in_part_and_passes_the_audit() {
    let run = islesleep("run pour --bodies 2000 --steps 240 --audit --json").json();
    let [awake, slipped] = ["awake", "slipped"].map(|key| run[key].as_u64().unwrap());
    assert!((15..700).contains(&awake) && slipped <= 10, "{run}");
}

#[test]
fn a_city_verifies_never_waits_follows_its_seed_and_is_filmed() {
    let folder = Folder::new();
    let run = folder
        .run("run city --bodies 300 --steps 240 --verify --audit --report r.html --json")
        .json();
    assert!(
        run["verified"] == true && run["waits"] == 0 && run["skipped"].as_f64() > Some(0.1),
        "{run}"
    );
    assert_holds(&folder.read("r.html"), &format!("{} bodies", run["bodies"]));
    let other = islesleep("run city --bodies 300 --steps 240 --seed 1 --json").json();
    assert_ne!(other["decision_hash"], run["decision_hash"]);
}

#[test]
fn the_shortest_and_smallest_runs_work() {
    for scene in ["pour", "worlds"] {
        for steps in 0..3 {
            let run = islesleep(&format!("run {scene} --bodies 1 --steps {steps} --json")).json();
            assert_eq!(
                (run["steps"] == steps, run["worst_step_ms"].is_null()),
                (true, steps < 2),
                "{run}"
            );
        }
    }
}

#[test]
fn what_does_not_apply_is_refused_with_a_remedy() {
    for (line, remedy) in [
        ("run pour --sleep host", "use --sleep off"),
        ("run pour --record t.jsonl", "leave it out"),
        ("run worlds --backend cpu", "use --verify"),
        ("run pour --steps 4000000000", "lower --steps"),
        ("run pour --steps 16000000", "lower --steps"),
        ("run city --bodies 99", "from 100"),
        ("run pour --seed 1", "or choose city"),
        ("compare pour", "with and without `--sleep off`"),
        ("bench --case device --backend cpu", "use --backend gpu"),
        ("bench --world fast", "add --case device"),
    ] {
        let ended = islesleep(line);
        assert_eq!(ended.status, Some(2), "{line}");
        assert_holds(&ended.stderr, remedy);
    }
}

#[test]
fn a_city_that_is_too_large_is_told_the_most_that_fits() {
    let refusal = |bodies: u32| {
        let ended = islesleep(&format!("run city --bodies {bodies} --steps 0"));
        assert_eq!(ended.status, Some(2), "{bodies}");
        assert_holds(&ended.stderr, "that this adapter can bind; lower --bodies to ");
        let most = ended.stderr.rsplit("--bodies to ").next().unwrap();
        most.replace(|c: char| !c.is_ascii_digit(), "").parse::<u32>().unwrap()
    };
    // No binding can hold this many. On a GPU the most may need more memory than it has, so they are not run.
    let most = refusal(3_000_000);
    assert!(most >= 85_000, "{most}");
    assert!(refusal(most + most / 50).abs_diff(most) <= most / 100);
}

#[test]
fn the_device_benchmark_gives_reads_passes_dispatches_and_bytes() {
    let worlds = "fast,held,one-pile,half,hundred,churn,grains";
    let rows =
        islesleep(&format!("bench --case device --quick --bodies 400 --world {worlds} --json"))
            .json();
    let rows = rows.as_array().unwrap();
    let awake = |world: &str| {
        let of_world = rows.iter().filter(|row| row["world"] == world);
        of_world.map(|row| row["awake"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    let steady = ["fast", "held", "one-pile", "half", "hundred", "grains"].map(awake);
    assert_eq!(steady.concat(), [400, 400, 400, 400, 200, 200, 100, 100, 200, 200]);
    assert!(awake("churn").iter().all(|&awake| awake > 0) && awake("churn").len() == 2);
    for row in rows {
        assert!(row["dispatches"].as_u64() > Some(0) && row["bytes"].as_u64() > Some(0));
        assert_eq!(row["passes"].as_array().unwrap().is_empty(), row["kernel_ms"].is_null());
        let (peer, ms) = (&row["peers"][0], row["step_ms"].as_f64().unwrap());
        if row["world"] == "grains" {
            assert_eq!(peer["peer"], "sleep off");
        } else {
            let reads = ms / peer["peer_ms"].as_f64().unwrap();
            assert!((row["reads"].as_f64().unwrap() / reads - 1.0).abs() < 1e-9, "{row}");
        }
    }
    assert_eq!(rows[0]["peers"][1]["peer"], "resident");
}

#[test]
fn check_verifies_the_adapter_names_it_and_times_it() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("check.html");
    let ended = islesleep(&format!("check --quick --json --report {}", page.display()));
    for evaluator in ["an Evaluator", "a device evaluator"] {
        for policy in ["island", "frontier"] {
            assert_holds(&ended.stderr, &format!("verifying {evaluator} under {policy}"));
        }
    }
    let (found, adapters) = (ended.json(), islesleep("adapters --json").json());
    assert_eq!(found["verified"], true);
    let is_it = |it: &&serde_json::Value| {
        found["adapter"].as_str().unwrap().starts_with(it["name"].as_str().unwrap())
    };
    assert_eq!(
        adapters.as_array().unwrap().iter().find(is_it).unwrap()["software"],
        found["software"]
    );
    let rows = found["rows"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row["policy"]).collect::<Vec<_>>(), ["island", "frontier"]);
    assert!(rows.iter().all(|row| row["reads"].as_f64() > Some(0.0)));
    assert_holds(&std::fs::read_to_string(page).unwrap(), "every decision equals the reference's");
}
