//! Puts each pass's shader together, from just the declarations that it reaches.
//!
//! So a pass binds only the buffers that it names, and a driver compiles only what the pass runs.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bits::{self, REASONS};
use super::columns::{Column, Control, Graph, Standing};
use super::inputs::{Input, Quantity};
use super::layout::Layout;
use super::rules::Terms;
use crate::sleep::CONSTANTS;

macro_rules! sources {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../shaders/", $file, ".wgsl"))),+)
    };
}

const COMMON: &str = sources!(
    "step",
    "exact",
    "fixed",
    "rounded",
    "rest_state",
    "device/shared",
    "device/bodies",
    "device/states",
    "device/clock",
    "device/edits",
    "device/lists",
    "device/graph",
    "device/meetings",
    "device/islands",
    "device/losses",
    "device/wakes",
    "device/judge",
    "device/frontier/properties",
    "device/frontier/reading",
    "device/frontier/loads",
    "device/frontier/sudden",
    "device/frontier/region",
    "device/frontier/closures",
    "device/frontier/parts",
    "device/frontier/rounds",
    "device/frontier/pushes",
    "device/frontier/checking",
    "device/frontier/balance"
);

/// The kernels that an `Evaluator` shares use some of the same names. A pass gets the set that it is in, or
/// else the last.
const KERNELS: [&str; 3] = [
    sources!(
        "equilibrium_body",
        "watch_body",
        "device/frontier/describe",
        "device/frontier/watching"
    ),
    sources!(
        "nets",
        "equilibrium_body",
        "equilibrium_link",
        "relax",
        "watch_body",
        "device/frontier/describe",
        "device/frontier/relaxing"
    ),
    sources!("rest"),
];

/// A storage buffer as the shaders declare it.
#[derive(Clone)]
pub(super) struct Declared {
    pub name: String,
    pub kind: &'static str,
    pub is_written: bool,
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub size: Option<wgpu::BufferSize>,
}

/// One pass's shader, and the places of its buffers among all, in the order of their bindings.
pub(super) struct Shader {
    pub source: String,
    pub buffers: Vec<usize>,
}

/// What follows from the feed. All that is fixed is a constant, so that a driver drops what is not used.
pub(super) fn preamble(
    layout: &Layout,
    terms: &Terms,
    inputs: &[Input],
    own: &[(&str, u32)],
) -> String {
    let mut text = [Control::wgsl, Standing::wgsl, Graph::wgsl].map(|wgsl| wgsl(layout)).concat();
    let of_terms = [
        ("SMALLEST_RADIUS", terms.radii[0]),
        ("RADII", terms.radii[1]),
        ("PROFILES", terms.profiles.len() as u32),
    ];
    let named =
        bits::ALL.into_iter().chain([super::flags::ALL, &CONSTANTS, &of_terms, own]).flatten();
    for (name, value) in named.map(|&(name, value)| (name, value.into())).chain(layout.constants())
    {
        let _ = writeln!(text, "const {name}: u32 = {value}u;");
    }
    for (place, reason) in REASONS.iter().enumerate() {
        let _ = writeln!(text, "const BY_{}: u32 = {}u;", reason.name().to_uppercase(), 1 << place);
    }
    let has = |quantity: Quantity| inputs[quantity as usize].source.is_some();
    for (name, holds) in [
        ("FRONTIER", layout.is_frontier()),
        ("HAS_NORMALS", has(Quantity::Normal)),
        ("HAS_POINTS", has(Quantity::Point)),
        ("HAS_FRICTIONS", has(Quantity::Friction)),
        ("HAS_JOINT_LOADS", has(Quantity::JointForce)),
        ("HAS_INERTIAS", has(Quantity::Inertia)),
        ("HAS_GRAVITY_SCALES", has(Quantity::GravityScale)),
        ("HAS_APPLIED_FORCES", has(Quantity::AppliedForce)),
    ] {
        let _ = writeln!(text, "const {name} = {holds};");
    }
    let motion = if layout.is_frontier() { "copied_motion" } else { "hosts_motion" };
    let _ = writeln!(text, "fn motion_of(body: u32) -> Motion {{ return {motion}(body); }}");
    text + &inputs.iter().filter(|input| !input.is_written()).map(Input::wgsl).collect::<String>()
}

/// The names in some code, but for members, each with what follows it.
fn names(code: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_inner = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let words = code.split(move |c| !is_inner(c)).filter(|word| !word.is_empty());
    words.filter_map(move |word| {
        let start = word.as_ptr().addr() - code.as_ptr().addr();
        (!code[..start].ends_with('.')).then_some((word, &code[start + word.len()..]))
    })
}

/// By name, the declarations at the top level, without their comments. Each starts at the left margin.
fn declarations(source: &str) -> FxHashMap<String, String> {
    let (mut found, mut code) = (FxHashMap::default(), String::new());
    for line in source.lines().filter_map(|line| line.split("//").next()) {
        code.extend([line, "\n"]);
        if !line.starts_with(' ') && line.ends_with(['}', ';']) {
            let is_keyword = |word: &&str| ["fn", "const", "struct", "var"].contains(word);
            let whole = std::mem::take(&mut code);
            let mut words = names(&whole).map(|(word, _)| word).skip_while(|it| !is_keyword(it));
            let name = words.find(|word| {
                !is_keyword(word) && !["uniform", "private", "workgroup"].contains(word)
            });
            found.insert(name.unwrap_or_default().to_owned(), whole.clone());
        }
    }
    found
}

pub(super) struct Library {
    common: FxHashMap<String, String>,
    kernels: [FxHashMap<String, String>; 3],
}

impl Library {
    pub fn new(preamble: &str) -> Self {
        Self {
            common: declarations(&[preamble, COMMON].concat()),
            kernels: KERNELS.map(declarations),
        }
    }

    pub fn shader(&self, pass: &str, buffers: &[Declared]) -> Shader {
        let kernel =
            self.kernels.iter().find(|it| it.contains_key(pass)).unwrap_or(&self.kernels[2]);
        let mut shader = Shader { source: String::new(), buffers: Vec::new() };
        let (mut open, mut seen) = (vec![pass], FxHashSet::from_iter([pass]));
        while let Some(name) = open.pop() {
            let Some(code) = kernel.get(name).or(self.common.get(name)) else { continue };
            shader.source += code;
            for (name, after) in names(code) {
                let is_declared = kernel.contains_key(name) || self.common.contains_key(name);
                let is_declared = is_declared && !after.starts_with(':');
                let is_accessed = after.starts_with(['[', '.']) || after.starts_with(" = ");
                let place = buffers.iter().position(|it| it.name == name && is_accessed);
                if is_declared && seen.insert(name) {
                    open.push(name);
                } else if let Some(place) = place.filter(|_| seen.insert(name)) {
                    let Declared { kind, is_written, .. } = buffers[place];
                    let (binding, access) =
                        (shader.buffers.len(), if is_written { "read_write" } else { "read" });
                    let _ = writeln!(
                        shader.source,
                        "@group(0) @binding({binding}) var<storage, {access}> {name}: {kind};"
                    );
                    shader.buffers.push(place);
                    open.extend(names(kind).map(|(name, _)| name).filter(|name| seen.insert(name)));
                }
            }
        }
        shader
    }
}
