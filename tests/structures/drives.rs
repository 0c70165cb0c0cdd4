//! The machines that load a structure at one of its grips.

use rapier3d::prelude::*;

use crate::shapes::{Grip, Way};
use crate::site::{G, STEPS_A_SECOND, Site, at, cuboid};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// On the structure's own body.
    Force,
    /// The next four move a tug, which touches the structure or is tied to it.
    ForcedTug,
    Motor,
    SetVelocity,
    /// It turns a crank, whose tip is the tug.
    HangingWeight,
    /// A kinematic body draws the tug by a spring.
    Spring,
    /// The tug is kinematic, and its load is no ramp: it starts at this speed when the ramp would be half way.
    Kinematic(f32),
    /// They are laid on the grip, one on the other.
    Tiles,
}

/// A ramp reaches its rated load with this many tiles.
const TILES: f32 = 20.0;
const TILE: Vector = Vector::new(0.4, 0.02, 0.4);
const TUG: f32 = 0.1;
/// The rated load stretches the spring by this much.
const STRETCH: f32 = 0.3;

pub struct Drive {
    source: Source,
    grip: Grip,
    /// In newtons: about what moves the structure.
    rated: f32,
    /// The body that is edited, or the last tile.
    driven: RigidBodyHandle,
    slider: Option<ImpulseJointHandle>,
    tiles: f32,
}

impl Drive {
    /// Sets the machine up, at no load. `mass` is that of its tug.
    pub fn new(site: &mut Site, source: Source, grip: Grip, rated: f32, mass: f32) -> Self {
        let mut drive = Self { source, grip, rated, driven: grip.body, slider: None, tiles: 0.0 };
        let is_tied = matches!(grip.way, Way::Pull | Way::Lift);
        let centre = grip.point - grip.direction * if is_tied { 0.0 } else { TUG };
        let body = match source {
            Source::Force | Source::Tiles => return drive,
            Source::Kinematic(_) => RigidBodyBuilder::kinematic_velocity_based(),
            _ => RigidBodyBuilder::dynamic().gravity_scale(0.0),
        };
        let shape = ball(mass, is_tied);
        let tug = site.add(body.translation(centre), shape);
        if is_tied {
            // It holds only along the load, as a long rope would.
            let rope = GenericJoint::new(JointAxesMask::LIN_X);
            site.join([tug, grip.body], grip.point, grip.direction, rope);
        }
        drive.driven = tug;
        match source {
            Source::Kinematic(_) => {}
            Source::HangingWeight => drive.driven = hang_weight(site, tug, grip.direction, mass),
            _ => {
                let slider = PrismaticJoint::new(Vector::X);
                drive.slider = Some(site.join([site.ground, tug], centre, grip.direction, slider));
            }
        }
        if source == Source::Spring {
            let winch = RigidBodyBuilder::kinematic_velocity_based();
            drive.driven = site.world.insert_body(winch.translation(centre + grip.direction));
            let spring = SpringJointBuilder::new(1.0, rated / STRETCH, 0.0);
            site.world.insert_impulse_joint(drive.driven, tug, spring);
        }
        drive
    }

    /// Sets the load for the next step to a `share` of the rated one, which grows by `pace` a second.
    pub fn apply(&mut self, site: &mut Site, share: f32, pace: f32) {
        let (load, Grip { direction, point, .. }) = (share * self.rated, self.grip);
        match self.source {
            Source::Force | Source::ForcedTug => {
                let body = site.edit(self.driven);
                body.reset_forces(true);
                body.reset_torques(true);
                body.add_force_at_point(direction * load, point, true);
            }
            Source::Motor => {
                let motor = site.edit_joint(self.slider.unwrap());
                motor.set_motor_velocity(JointAxis::LinX, 0.1, 1e6);
                motor.set_motor_max_force(JointAxis::LinX, load);
            }
            Source::SetVelocity => {
                let body = site.edit(self.driven);
                body.set_linvel(direction * load / body.mass() / STEPS_A_SECOND as f32, true);
            }
            Source::HangingWeight => {
                let bob = site.edit(self.driven);
                bob.set_gravity_scale(load / G / bob.mass(), true);
            }
            Source::Spring => site.edit(self.driven).set_linvel(direction * pace * STRETCH, true),
            Source::Kinematic(speed) if share >= 0.5 => {
                site.edit(self.driven).set_linvel(direction * speed, true);
            }
            Source::Tiles if share * TILES >= self.tiles + 1.0 => {
                let top = match self.tiles {
                    0.0 => point,
                    _ => site.pose(self.driven).translation + at(0.0, TILE.y / 2.0),
                };
                let body = RigidBodyBuilder::dynamic().translation(top + at(0.0, TILE.y / 2.0));
                self.driven = site.add(body, cuboid(TILE).mass(self.rated / G / TILES));
                self.tiles += 1.0;
            }
            Source::Kinematic(_) | Source::Tiles => {}
        }
    }
}

/// It is as hard to turn as a long arm. A `ghost` touches nothing.
fn ball(mass: f32, ghost: bool) -> ColliderBuilder {
    let properties = MassProperties::new(Vector::ZERO, mass, Vector::splat(mass / 4.0));
    let groups = if ghost { InteractionGroups::none() } else { InteractionGroups::all() };
    ColliderBuilder::ball(TUG).mass_properties(properties).collision_groups(groups)
}

/// Makes the tug the tip of a crank, and hangs a bob from its other arm. Gives the bob.
fn hang_weight(
    site: &mut Site,
    tug: RigidBodyHandle,
    direction: Vector,
    mass: f32,
) -> RigidBodyHandle {
    const ARM: f32 = 0.5;
    let tip = site.pose(tug).translation;
    // The crank turns about z. Both arms are equally long, and the bob's is level.
    let pivot = tip + Vector::Z.cross(direction) * ARM;
    site.join([site.ground, tug], pivot, Vector::Z, RevoluteJoint::new(Vector::X));
    let hook = pivot - at(ARM, 0.0);
    let body = RigidBodyBuilder::dynamic().translation(hook - at(0.0, 0.3)).gravity_scale(0.0);
    let bob = site.add(body.linear_damping(1.0), ball(mass, true));
    site.join([tug, bob], hook, Vector::X, SphericalJoint::new());
    bob
}
