//! Mechanisms with a rotor on them answer a disturbance as they do with sleep off.

use rapier3d::prelude::*;

use crate::rig::{Rig, assert_near, dynamic};

fn damped(at: Vector) -> RigidBodyBuilder {
    dynamic(at.x, at.y, at.z).linear_damping(0.5).angular_damping(0.5)
}

fn hinge(rig: &mut Rig, [a, b]: [RigidBodyHandle; 2], at: Vector, hinge: RevoluteJointBuilder) {
    let hinge = hinge.local_anchor1(at - rig.at(a)).local_anchor2(at - rig.at(b));
    rig.world.insert_impulse_joint(a, b, hinge.contacts_enabled(false));
}

fn rotor_on(rig: &mut Rig, base: RigidBodyHandle) {
    let hub = rig.at(base) + Vector::Y * 0.3;
    let rotor =
        rig.add(dynamic(hub.x, hub.y, hub.z), ColliderBuilder::cylinder(0.02, 0.1).mass(0.1));
    hinge(rig, [base, rotor], hub, RevoluteJointBuilder::new(Vector::Y).motor_velocity(5.0, 10.0));
}

/// Bodies hinged end to end along x, from `start`.
fn chain(
    rig: &mut Rig,
    start: Vector,
    count: usize,
    shape: ColliderBuilder,
    axis: Vector,
) -> Vec<RigidBodyHandle> {
    let at = |index: usize| start + Vector::X * 0.5 * index as f32;
    let links: Vec<_> =
        (0..count).map(|i| rig.add(damped(at(i) + Vector::X * 0.25), shape.clone())).collect();
    for i in 1..count {
        hinge(rig, [links[i - 1], links[i]], at(i), RevoluteJointBuilder::new(axis));
    }
    links
}

#[test]
fn a_gentle_weight_tips_the_seesaw() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let beam =
            rig.add(damped(Vector::Y * 0.6), ColliderBuilder::cuboid(3.0, 0.05, 0.5).mass(10.0));
        hinge(rig, [rig.ground, beam], Vector::Y * 0.85, RevoluteJointBuilder::new(Vector::Z));
        let small = ColliderBuilder::cuboid(0.25, 0.25, 0.25);
        let [left, right] =
            [-2.5, 2.5].map(|x| rig.add(dynamic(x, 0.9, 0.0), small.clone().mass(5.0)));
        let base =
            rig.add(dynamic(0.0, 0.75, 0.0), ColliderBuilder::cuboid(0.3, 0.1, 0.3).mass(1.0));
        rotor_on(rig, base);
        rig.run(300);
        rig.assert_frozen(&[beam, left, right]);
        rig.add(
            dynamic(2.5, rig.at(right).y + 0.35, 0.0),
            ColliderBuilder::cuboid(0.2, 0.1, 0.2).mass(2.0),
        );
        rig.run(600);
        rig.at(right)
    });
    assert!(right.y < 0.5, "{right}");
    assert_near(ours, right, 0.02);
}

#[test]
fn a_taut_bridge_is_simulated_whole_and_sags_under_a_gentle_load() {
    [4, 20].into_iter().for_each(bridge);
}

/// Its hinges stretch, by a centimetre with Rapier's usual four substeps.
fn bridge(substeps: usize) {
    const PLANKS: usize = 24;
    let [ours, right] = Rig::against_sleep_off(|rig| {
        rig.world.integration_parameters.num_solver_iterations = substeps;
        let (start, plank) = (Vector::Y * 8.0, ColliderBuilder::cuboid(0.22, 0.05, 1.0).mass(10.0));
        let planks = chain(rig, start, PLANKS, plank, Vector::Z);
        rotor_on(rig, planks[PLANKS / 2]);
        hinge(rig, [rig.ground, planks[0]], start, RevoluteJointBuilder::new(Vector::Z));
        // The far pier is nearer than the bridge is long, so that it hangs slack.
        let far = start + Vector::X * 0.5 * PLANKS as f32 - rig.at(rig.ground);
        let slack = RevoluteJointBuilder::new(Vector::Z).local_anchor1(far - Vector::X * 0.3);
        rig.world.insert_impulse_joint(
            rig.ground,
            planks[PLANKS - 1],
            slack.local_anchor2(Vector::X * 0.25),
        );
        rig.run(1800);
        assert_eq!(rig.sleep.evaluator().totals().sleeps, 0);

        let loaded = planks[PLANKS / 4 - 1];
        let (before, top) = (
            rig.at(loaded).y,
            *rig.world.bodies[loaded].position() * Pose::translation(0.0, 0.15, 0.0),
        );
        rig.add(
            RigidBodyBuilder::dynamic().pose(top),
            ColliderBuilder::cuboid(0.2, 0.1, 0.5).mass(50.0).friction(2.0),
        );
        rig.run(1800);
        before - rig.at(loaded).y
    });
    assert!(right > 0.05 && (ours - right).abs() < 0.05 * right, "{ours}, not {right}");
}

#[test]
fn a_pushed_chain_moves() {
    let [ours, right] = Rig::against_sleep_off(|rig| {
        let link = ColliderBuilder::cuboid(0.2, 0.1, 0.1).mass(1.0);
        let links = chain(rig, Vector::Y * 0.1, 20, link, Vector::Y);
        // A rotor would make so light a link creep, and the chain would be on trial for good.
        rig.restless_on(0.25, 0.2);
        rig.run(600);
        rig.assert_frozen(&links);
        rig.edit(links[10]).set_linvel(Vector::Z * 5.0, true);
        [1, 4, 15, 220].map(|steps| {
            rig.run(steps);
            links.iter().map(|&link| rig.at(link)).collect::<Vec<_>>()
        })
    });
    assert!(right[3][10].z > 0.2);
    for (ours, right) in ours.iter().flatten().zip(right.iter().flatten()) {
        assert_near(*ours, *right, 0.02);
    }
}
