//! Contacts as a list.

use islesleep::{Body, Error, Link, Load, State};

use crate::host::*;

#[test]
fn a_pair_that_is_missing_between_sleepers_is_no_removal() {
    under_both_policies(|host| {
        let [ground, lower, upper] =
            [Body::fixed(), Body::dynamic(), Body::dynamic()].map(|body| host.add(body));
        host.set_contacts(&[Link::contact(upper, lower), Link::contact(lower, ground)]).unwrap();
        host.run(DELAY);
        for list in [vec![], vec![Link::contact(lower, upper)], vec![]] {
            host.set_contacts(&list).unwrap();
            host.run(1);
            host.expect(State::Asleep, &[lower, upper]);
            assert_eq!(host.links().count(), 2);
        }
        host.remove_body(ground, true).unwrap();
        host.run(1);
        host.expect(State::Awake, &[lower, upper]);
    });
}

#[test]
fn repeats_are_points_that_come_and_go_without_delaying_sleep() {
    under_both_policies(|host| {
        let [ground, cube] = [Body::fixed(), Body::dynamic()].map(|body| host.add(body));
        for step in 0..DELAY as usize {
            let points = [Link::contact(cube, ground), Link::contact(ground, cube)].repeat(2);
            host.set_contacts(&points[step % 4..]).unwrap();
            assert_eq!(host.links().count(), 4 - step % 4);
            host.run(1);
        }
        host.expect(State::Asleep, &[cube]);
    });
}

#[test]
fn a_missing_pair_of_an_awake_body_ends_and_joints_stay() {
    under_both_policies(|host| {
        let [a, b, c] = [(); 3].map(|()| host.add(Body::dynamic()));
        let joint = host.add_link(&Link::joint(a, b), true).unwrap();
        host.set_contacts(&[Link::contact(a, b), Link::contact(b, c)]).unwrap();
        host.run(1);
        host.set_contacts(&[]).unwrap();
        assert_eq!(host.links().collect::<Vec<_>>(), [joint]);
    });
}

#[test]
fn a_load_follows_the_order_in_which_its_pair_is_listed() {
    everywhere(frontier(), |host| {
        let [ground, cube] = [Body::fixed(), Body::dynamic()].map(|body| host.add(body));
        host.set_contacts(&[Link::contact(cube, ground)]).unwrap();
        host.set_contacts(&[
            Link::contact(ground, cube).with_load(Load::new().with_force([0.0, -G, 0.0]))
        ])
        .unwrap();
        host.set_contacts(&[Link::contact(cube, ground)]).unwrap();
        let link = host.link(host.links().next().unwrap()).unwrap();
        assert_eq!(link.load().force(), Some([0.0, G, 0.0]));
    });
}

#[test]
fn a_list_with_a_bad_entry_changes_nothing() {
    under_both_policies(|host| {
        let [a, b, gone] = [(); 3].map(|()| host.add(Body::dynamic()));
        host.remove_body(gone, true).unwrap();
        let mut refusal = |bad| host.set_contacts(&[Link::contact(a, b), bad]).unwrap_err();
        assert!(matches!(refusal(Link::contact(a, gone)), Error::StaleBody(_)));
        assert!(matches!(refusal(Link::contact(a, a)), Error::SelfLink(_)));
        assert!(matches!(refusal(Link::joint(a, b)), Error::InvalidValue { .. }));
        assert_eq!(host.links().count(), 0);
    });
}
