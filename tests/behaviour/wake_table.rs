//! The wake rules for links, written down as a table and tried in every combination. All back ends
//! share the code for them, so comparing back ends cannot check it.

use islesleep::{
    Backend, Body, BodyHandle, BodyKind, Link, LinkKind, Load, Policy, Settings, State, Wake,
};

use crate::host::*;

/// The body at the other end of the sleeper's link.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Other {
    Static,
    Kinematic,
    Asleep,
    Awake,
    Held,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    AddLink { closing_speed: f32 },
    RemoveLink { loaded: bool },
    RemoveOther { loaded: bool },
    ChangeLink,
    ReshapeOther,
    TeleportOther,
    RetypeOther,
}

/// What wakes of a stack of two, whose upper body has the link.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Wakes {
    Nothing,
    Body,
    Island,
}

/// The rules under `frontier`.
fn in_part(edit: Edit, kind: LinkKind, other: Other, moved_static_wakes: bool) -> Wakes {
    use {Edit::*, LinkKind::*, Wakes::*};
    let body_or_island = |sudden| if sudden { Island } else { Body };
    match (edit, kind, other) {
        (_, Sensor, _) => Nothing,
        (RetypeOther, ..) => Body,
        (_, _, Other::Held) => Nothing,
        (AddLink { .. }, Joint, _) => Body,
        (AddLink { closing_speed: 0.28.. }, ..) => Island,
        (AddLink { .. } | RemoveLink { .. }, Contact, Other::Awake) => Nothing,
        (AddLink { .. } | ReshapeOther | TeleportOther, _, Other::Static)
            if !moved_static_wakes =>
        {
            Nothing
        }
        (RemoveLink { loaded }, Joint, _) | (RemoveOther { loaded }, ..) => body_or_island(loaded),
        (AddLink { .. } | RemoveLink { .. } | ChangeLink, ..) => Body,
        (ReshapeOther, _, Other::Static | Other::Kinematic) => Body,
        (ReshapeOther, ..) => Nothing,
        (TeleportOther, ..) => Island,
    }
}

/// Under `island` an island wakes as one, any link to an awake body wakes it, and speed is nothing.
fn whole(edit: Edit, kind: LinkKind, other: Other, moved_static_wakes: bool) -> Wakes {
    let edit = match edit {
        Edit::AddLink { .. } => Edit::AddLink { closing_speed: 0.0 },
        edit => edit,
    };
    let joins = kind != LinkKind::Sensor && matches!(other, Other::Asleep | Other::Awake);
    let wakes = joins || in_part(edit, kind, other, moved_static_wakes) != Wakes::Nothing;
    if wakes { Wakes::Island } else { Wakes::Nothing }
}

/// Makes the edit in a world that has fallen asleep, and gives the stack from the bottom up.
fn play(host: &mut Host, edit: Edit, kind: LinkKind, other: Other, wake: Wake) -> [BodyHandle; 2] {
    let stack @ [_, top] = host.grounded_stack();
    let other = match other {
        Other::Static => host.add(Body::fixed()),
        Other::Kinematic => host.add(Body::kinematic()),
        Other::Asleep => host.grounded(Body::dynamic()),
        Other::Awake => host.grounded(insomniac()),
        Other::Held => host.add(Body::dynamic().with_held(true)),
    };
    host.run(DELAY + 1);
    let loaded =
        matches!(edit, Edit::RemoveLink { loaded: true } | Edit::RemoveOther { loaded: true });
    let load = Load::new().with_force(along_x(if loaded { 1e-3 } else { 0.0 }));
    let link = Link::new(kind, top, other).with_load(load);
    if let Edit::AddLink { closing_speed } = edit {
        host.add_link(&link.with_closing_speed(closing_speed), wake).unwrap();
        return stack;
    }
    let link = host.add_link(&link, false).unwrap();
    host.step();
    assert!(!host.is(State::Awake, top), "a link without the wake flag wakes nothing");
    match edit {
        Edit::RemoveLink { .. } => host.remove_link(link, wake),
        Edit::RemoveOther { .. } => host.remove_body(other, wake),
        Edit::ChangeLink => host.link_changed(link, wake),
        Edit::ReshapeOther => host.shape_changed(other, wake),
        Edit::TeleportOther => host.set_pose(other, along_x(9.0), UPRIGHT, wake),
        _ => {
            let old = host.body(other).unwrap();
            let kind =
                if old.kind() == BodyKind::Static { BodyKind::Kinematic } else { BodyKind::Static };
            host.edit_body(other, &old.with_kind(kind), wake)
        }
    }
    .unwrap();
    stack
}

fn check(settings: Settings, edit: Edit, kind: LinkKind, other: Other, wake: Wake) {
    let case = format!("{edit:?}, {kind} to {other:?}, {wake:?}, {settings:?}");
    let rules = if settings.policy() == Policy::Frontier { in_part } else { whole };
    let expected = match wake {
        Wake::No => Wakes::Nothing,
        _ => rules(edit, kind, other, settings.moved_static_wakes()),
    };
    let mut host = Host::new(&settings, Backend::cpu());
    let stack @ [_, top] = play(&mut host, edit, kind, other, wake);
    host.step();
    let found = match stack.map(|body| host.solved.contains(&body)) {
        [false, false] => Wakes::Nothing,
        [false, true] => Wakes::Body,
        [true, true] => Wakes::Island,
        [true, false] => panic!("only the lower body woke: {case}"),
    };
    assert_eq!(found, expected, "{case}");

    // Only a strong wake, or a neighbour that moves or never rests, keeps it awake for long.
    let is_kept = other == Other::Awake || (edit, other) == (Edit::TeleportOther, Other::Kinematic);
    if found != Wakes::Nothing && !is_kept {
        // The flag does not count for a body that another's jolt has only reached. A joint does.
        let is_bystander = settings.policy() == Policy::Frontier
            && (edit, other) == (Edit::TeleportOther, Other::Asleep);
        let is_strong = if is_bystander { kind == LinkKind::Joint } else { wake == Wake::Strong };
        host.run(DELAY - 5);
        assert_eq!(host.is(State::Awake, top), is_strong, "{case}");
    }
}

#[test]
fn every_edit_of_a_link_or_its_other_end_wakes_what_the_rules_say() {
    let edits = [
        Edit::AddLink { closing_speed: 0.25 },
        Edit::AddLink { closing_speed: 0.3 },
        Edit::RemoveLink { loaded: false },
        Edit::RemoveLink { loaded: true },
        Edit::RemoveOther { loaded: false },
        Edit::RemoveOther { loaded: true },
        Edit::ChangeLink,
        Edit::ReshapeOther,
        Edit::TeleportOther,
        Edit::RetypeOther,
    ];
    let worlds = [island(), frontier()].map(|it| [it, it.with_moved_static_wakes(false)]).concat();
    for (settings, edit) in worlds.into_iter().flat_map(|it| edits.map(|edit| (it, edit))) {
        for other in [Other::Static, Other::Kinematic, Other::Asleep, Other::Awake, Other::Held] {
            for (&kind, wake) in LinkKind::ALL
                .iter()
                .flat_map(|kind| [Wake::No, Wake::Weak, Wake::Strong].map(|wake| (kind, wake)))
            {
                check(settings, edit, kind, other, wake);
            }
        }
    }
}
