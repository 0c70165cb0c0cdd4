//! The bits that a host sets in a body's word of the flags buffer. The next
//! [`encode_begin_step`](super::DeviceEvaluator::encode_begin_step) carries them out, and clears them.
//!
//! Each but [`REMOVE`] and [`ADD_ASLEEP`] wakes a dynamic body, restarts its timer, and reads its radius, mass and other
//! properties again.

super::bits::shared! { ALL:
    /// Adds a dynamic body, in place of any that has this index.
    pub ADD_DYNAMIC = 1;
    /// Adds a body that the host moves.
    pub ADD_KINEMATIC = 2;
    /// Adds a body that stays put.
    pub ADD_STATIC = 4;
    /// Removes the body, and wakes what it was linked to.
    pub REMOVE = 8;
    /// The body was teleported. Set it also in each step in which a kinematic body moves, and list the
    /// pairs of a body that has it.
    pub MOVED = 16;
    /// Wakes the body, or what rests on it if it is not dynamic. Set it for any other change: of its
    /// velocity, force or shape; and, if it is dynamic, of one of its joints.
    pub WAKE = 32;
    /// From now on a motor is trying to move the body, so it must rest strictly.
    pub DRIVEN = 64;
    /// Ends [`DRIVEN`].
    pub UNDRIVEN = 128;
    /// From now on the body stays awake.
    pub NEVER_SLEEP = 256;
    /// Ends [`NEVER_SLEEP`], and lets a body opt in where it must.
    pub MAY_SLEEP = 512;
    /// From now on the solver cannot hold the body still alone, so it sleeps only with all that is awake in
    /// its island.
    pub NEVER_FREEZE = 1024;
    /// Ends [`NEVER_FREEZE`].
    pub MAY_FREEZE = 2048;
    /// Adds a dynamic body that starts asleep, if it may sleep, as for a level that is loaded at rest. List its
    /// pairs in this step, with the forces that they carried if you saved those. A body none of whose links has
    /// a force wakes together with all that it touches.
    pub ADD_ASLEEP = 4096;
    /// As [`WAKE`], and all of a dynamic body's island wakes with it. Set it on each body that a blast reaches.
    pub WAKE_ISLAND = 8192;
    pub(super) ADDS_DYNAMIC = ADD_DYNAMIC | ADD_ASLEEP;
    pub(super) REPLACES = ADDS_DYNAMIC | ADD_KINEMATIC | ADD_STATIC | REMOVE;
    pub(super) KNOWN_FLAGS = 2 * WAKE_ISLAND - 1;
}

/// The flags as WGSL constants of the same names, to put before a host's shader.
pub fn wgsl() -> String {
    let flags = ALL.iter().filter(|(_, bits)| bits.is_power_of_two());
    flags.map(|(name, bit)| format!("const {name}: u32 = {bit}u;\n")).collect()
}
