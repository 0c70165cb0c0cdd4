//! The ways in which people and programs write the same thing.

use islesleep::{BodyKind, FreeAxes, Limit, LinkKind, LockedAxes, State};

use crate::*;

#[test]
fn utf_16_without_its_mark_is_refused_by_name() {
    let file: Vec<_> = r#"{"op":"step"}"#.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let error = try_play(file).err().unwrap().to_string();
    assert!(error.contains("UTF-16 with no byte-order mark"), "{error}");
}

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_file_does() {
    let clean = include_str!("../fixtures/trace-v1.jsonl");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect()
    };
    let changed = |from: &str, to: &str| {
        assert!(clean.contains(from));
        clean.replace(from, to).into_bytes()
    };
    let expected = try_play(clean).unwrap();
    for (i, file) in [
        format!("\u{feff}{clean}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.trim_end().into(),
        changed("\n", "\r\n"),
        changed("\n", "\r"),
        changed("\n", " \n\n\t\n\u{feff} "),
        changed(r#""op":"body""#, r#""OP" : "Body""#),
        changed("static", "STATIC"),
        changed("angular_velocity", "angularVelocity"),
        changed("wake_region", "Wake-Region"),
        changed(r#""id":7,"#, r#""id":7.0,"#),
        changed(r#""count":6,"#, r#""count":6e0,"#),
        changed(r#""version":1,"#, r#""version":1.0,"#),
        changed("0.05", r#""0.05""#),
        changed("true", "1"),
        changed("false", r#""False""#),
        changed(r#""NaN""#, "NaN"),
        changed("[0,-10,0]", r#"{"y":-10,"X":0,"z":0}"#),
        changed(r#""id":"base","#, r#""id":"base","velocity":null,"#),
    ]
    .into_iter()
    .enumerate()
    {
        let got = try_play(file).unwrap_or_else(|error| panic!("file {i}: {error}"));
        assert_eq!(
            got.evaluator().decision_hash(),
            expected.evaluator().decision_hash(),
            "file {i}"
        );
        assert!(got.bodies().map(|(id, _)| id).eq(expected.bodies().map(|(id, _)| id)), "file {i}");
    }
}

#[test]
fn ids_are_kept_as_given_in_order_of_creation() {
    let ids = [
        r#""7""#,
        "7",
        r#""A""#,
        r#""a""#,
        "-3",
        "18446744073709551615",
        r#""NaN \"[\\""#,
        r#""""#,
    ];
    let add = |id: &str| format!(r#"{{"op":"body","id":{id}}}"#);
    // The last body takes the slot of one that was made first.
    let mut lines = vec![add("0")];
    lines.extend(ids[..7].iter().copied().map(add));
    lines.extend([r#"{"op":"remove","id":0}"#.to_owned(), STEP.to_owned(), add(ids[7])]);
    let player = try_play(lines.join("\n")).unwrap();
    assert_eq!(
        player.bodies().map(|(id, _)| serde_json::to_string(id).unwrap()).collect::<Vec<_>>(),
        ids
    );
}

fn body_with(fields: &str) -> Body {
    body(&play(&[&format!(r#"{{"op":"body","id":0,{fields}}}"#)]), 0)
}

#[test]
fn inertia_is_one_moment_or_three_or_a_solid_spheres() {
    assert_eq!(body_with(r#""inertia":2"#).inertia(), [2.0; 3]);
    assert_eq!(body_with(r#""inertia":[1,2,3]"#).inertia(), [1.0, 2.0, 3.0]);
    assert_eq!(body_with(r#""mass":10,"radius":2"#).inertia(), [16.0; 3]);
    let heavier = play(&[ON_THE_FLOOR, r#"{"op":"edit","id":"a","mass":10}"#]);
    assert_eq!(body(&heavier, "a").inertia(), [1.0; 3]);
}

#[test]
fn locked_axes_are_names_or_flags_or_vectors() {
    let locks = |form: &str| body_with(&format!(r#""locked_axes":{form}"#)).locked_axes();
    for form in [
        r#"["x","z","ry"]"#,
        r#""xz, rY""#,
        r#"["linear_x","translation-z","angularY"]"#,
        "[true,false,true,false,true,false]",
        "[1,0,1,0,1,0]",
        r#"{"linear":[1,0,1],"angular":"y"}"#,
        r#"{"linear":[[1,0,0],[0,0,-2]],"Angular":[false,true,false]}"#,
    ] {
        assert_eq!(
            locks(form),
            LockedAxes::new([true, false, true], [false, true, false]),
            "{form}"
        );
    }
    assert_eq!(locks(r#"["rotation"]"#), LockedAxes::new([false; 3], [true; 3]));
    assert_eq!(locks(r#""all""#), LockedAxes::new([true; 3], [true; 3]));
    assert_eq!((locks("[]"), locks(r#""none""#)), (LockedAxes::NONE, LockedAxes::NONE));
}

#[test]
fn free_axes_are_names_or_vectors() {
    let free = |fields: &str| {
        let load =
            only_link(&play(&[ON_THE_FLOOR, &format!(r#"{{"op":"link","id":1,{fields}}}"#)]))
                .load();
        (load.free_linear(), load.free_angular())
    };
    let z = [0.0, 0.0, 1.0];
    for form in [r#""z""#, r#"["Z"]"#, "[0,0,1]", "[[0,0,1]]", "[false,false,true]"] {
        assert_eq!(
            free(&format!(r#""free_angular":{form}"#)),
            (FreeAxes::None, FreeAxes::Along(z)),
            "{form}"
        );
    }
    for form in [r#""xy""#, r#"["x","y"]"#, "[[2,0,0],[0,3,0]]", r#"{"all_but":"z"}"#] {
        assert_eq!(
            free(&format!(r#""free_linear":{form}"#)),
            (FreeAxes::AllBut(z), FreeAxes::None),
            "{form}"
        );
    }
    for form in [r#"["z","rx","ry","rz"]"#, r#"{"linear":[0,0,1],"angular":"all"}"#] {
        assert_eq!(
            free(&format!(r#""free_axes":{form}"#)),
            (FreeAxes::Along(z), FreeAxes::All),
            "{form}"
        );
    }
}

#[test]
fn each_field_of_a_body_can_be_edited_and_wakes_it_only_when_it_is_new() {
    for field in [
        r#""mass":2"#,
        r#""radius":1"#,
        r#""inertia":3"#,
        r#""gravity_scale":0"#,
        r#""locked_axes":"x""#,
        r#""position":[1,0,0]"#,
        r#""rotation":[0,1,0,0]"#,
        r#""velocity":[0.01,0,0]"#,
        r#""angular_velocity":[0.01,0,0]"#,
        r#""limits":{"delay":0.25}"#,
    ] {
        let edit = format!(r#"{{"op":"edit","id":"a",{field}}}"#);
        let player = play(&[ON_THE_FLOOR, SETTLE, &edit, SETTLE, &edit, STEP]);
        assert_eq!(
            (player.evaluator().totals().wakes, state(&player, "a")),
            (1, State::Asleep),
            "{field}"
        );
        assert_eq!(body(&player, "a"), body_with(field));
    }
    let after = |field: &str| {
        play(&[ON_THE_FLOOR, SETTLE, &format!(r#"{{"op":"edit","id":"a",{field}}}"#), STEP])
    };
    assert_eq!(body(&after(r#""kind":"static""#), "a").kind(), BodyKind::Static);
    for field in
        [r#""can_sleep":false"#, r#""asleep":false"#, r#""changed":true"#, r#""torque":[1,0,0]"#]
    {
        assert_eq!(state(&after(field), "a"), State::Awake, "{field}");
    }
    assert_eq!(state(&after(r#""position":[9,0,0],"asleep":true"#), "a"), State::Asleep);
}

#[test]
fn the_same_force_each_step_keeps_a_body_awake_only_with_the_wake_flag() {
    for (wake, expected) in [(true, State::Awake), (false, State::Asleep)] {
        let push = format!(
            "{{\"op\":\"edit\",\"id\":\"a\",\"force\":[0,-5,0],\"wake\":{wake}}}\n{STEP}\n"
        );
        assert_eq!(state(&play(&[ON_THE_FLOOR, &push.repeat(60)]), "a"), expected);
    }
}

const JOINT: &str = r#"{"op":"link","id":1,"kind":"joint","force":[0,9,0],"friction":0.5}"#;

#[test]
fn a_link_update_keeps_the_fields_that_it_leaves_out() {
    let link = only_link(&play(&[
        ON_THE_FLOOR,
        JOINT,
        r#"{"op":"link","id":1,"driven":true,"point":[1,2,3]}"#,
    ]));
    assert_eq!((link.kind(), link.driven()), (LinkKind::Joint, true));
    let load = link.load();
    assert_eq!(
        (load.force(), load.point(), load.friction()),
        (Some([0.0, 9.0, 0.0]), Some([1.0, 2.0, 3.0]), 0.5)
    );
    assert_eq!(state(&play(&[ON_THE_FLOOR, JOINT, SETTLE, JOINT, STEP]), "a"), State::Asleep);
}

#[test]
fn a_link_update_with_its_ends_swapped_is_the_same_link() {
    let swapped = r#"{"op":"link","id":1,"a":"floor","b":"a","force":[0,-9,0]}"#;
    let player = play(&[
        ON_THE_FLOOR,
        JOINT,
        SETTLE,
        swapped,
        r#"{"op":"link","id":1,"torque":[1,0,0]}"#,
        STEP,
    ]);
    let link = only_link(&player);
    assert_eq!(player.id(link.a()), Some(&"a".into()));
    assert_eq!(
        (link.load().force(), link.load().torque()),
        (Some([0.0, 9.0, 0.0]), [-1.0, 0.0, 0.0])
    );
    assert_eq!(state(&player, "a"), State::Asleep);
}

#[test]
fn a_link_update_with_another_body_moves_the_link() {
    let moved = r#"{"op":"link","id":1,"a":"b"}"#;
    let player = play(&[ON_THE_FLOOR, r#"{"op":"body","id":"b"}"#, SETTLE, moved, STEP]);
    assert_eq!(player.id(only_link(&player).a()), Some(&"b".into()));
    assert_eq!([state(&player, "a"), state(&player, "b")], [State::Awake; 2]);
}

#[test]
fn a_link_that_went_with_its_body_may_still_be_unlinked_and_its_id_used_again() {
    let (remove, unlink) = (r#"{"op":"remove","id":"floor"}"#, r#"{"op":"unlink","id":1}"#);
    let (floor, link) =
        (r#"{"op":"body","id":"floor"}"#, r#"{"op":"link","id":1,"a":"a","b":"floor"}"#);
    only_link(&play(&[ON_THE_FLOOR, remove, STEP, unlink, floor, link]));
    assert_eq!(play(&[ON_THE_FLOOR, remove, floor, link, unlink]).evaluator().links().count(), 0);
}

#[test]
fn limits_are_laid_over_the_earlier_ones_until_a_null_or_a_preset_drops_them() {
    let world = r#"{"op":"world","policy":"frontier","limits":{"delay":2,"linear_speed":"off"}}"#;
    let after = |fields: &str| {
        let settings =
            play(&[world, &format!(r#"{{"op":"settings",{fields}}}"#)]).evaluator().settings();
        assert_eq!(settings.policy(), islesleep::Policy::Frontier);
        [Limit::Delay, Limit::LinearSpeed].map(|limit| settings.limit(limit))
    };
    assert_eq!(after(r#""limits":{"delay":3}"#), [3.0, f32::INFINITY]);
    assert_eq!(after(r#""limits":{"linear_speed":null}"#), [2.0, 0.1]);
    assert_eq!(after(r#""preset":"unity""#), [0.4, 0.15]);
}

#[test]
fn a_table_padded_with_nulls_reads_as_the_clean_file_does() {
    let clean = r#"{"op":"world","version":1}
{"op":"profile","id":"patient","limits":{"delay":9}}
{"op":"body","id":"floor","kind":"static"}
{"op":"body","id":"a","profile":"patient"}
{"op":"link","id":1,"a":"a","b":"floor"}
{"op":"edit","id":"a","mass":2}
{"op":"step","count":60}"#;
    let rows: Vec<serde_json::Map<_, _>> =
        clean.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let pad = |row: &serde_json::Map<_, _>| {
        let columns = rows.iter().flat_map(|row| row.keys());
        serde_json::Value::from_iter(columns.map(|name| (name.clone(), row.get(name).cloned())))
            .to_string()
    };
    let padded = rows.iter().map(pad).collect::<Vec<_>>().join("\n");
    let player = play(&[&padded]);
    assert_eq!(player.evaluator().decision_hash(), play(&[clean]).evaluator().decision_hash());
    assert!(body(&player, "a").profile().is_some());
    assert!(
        body(&play(&[&padded, r#"{"op":"edit","id":"a","profile":null}"#]), "a")
            .profile()
            .is_none()
    );
    assert!(try_play(r#"{"op":"step","cuont":null}"#).is_err());
}

#[test]
fn numbers_that_are_not_finite_read_as_c_prints_them() {
    for word in ["nan", "-nan", "NAN", "inf", "-inf", "+inf", "-nan(ind)", "nan(snan)", "-Infinity"]
    {
        let line =
            format!(r#"{{"op":"state","id":"a","velocity":[-1,{word},1e-3],"rotation":null}}"#);
        let player = play(&[ON_THE_FLOOR, &line, STEP]);
        assert_eq!(
            player.evaluator().invalid_bodies(),
            [player.body(&"a".into()).unwrap()],
            "{word}"
        );
    }
}
