//! Puts each pass's shader together, from just the declarations that it reaches.
//!
//! So a pass binds only the buffers that it names, and a driver compiles only what the pass runs. A column is
//! atomic only in the passes that write it so: DirectX 12 makes every load of an atomic an interlocked one.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bits::{self, REASONS};
use super::columns::{Control, Motions, Properties, Standing};
use super::inputs::{Input, Quantity};
use super::layout::Layout;
use super::rules::Terms;
use super::structs::Columns;
use super::table::Kind;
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
    "device/sweeps",
    "device/states",
    "device/clock",
    "device/edits",
    "device/lists",
    "device/graph",
    "device/chains",
    "device/meetings",
    "device/edited_links",
    "device/keeping",
    "device/islands",
    "device/losses",
    "device/wakes",
    "device/judge",
    "device/frontier/properties",
    "device/frontier/reading",
    "device/frontier/loads",
    "device/frontier/sudden",
    "device/frontier/region",
    "device/frontier/queue",
    "device/frontier/parts",
    "device/frontier/rounds",
    "device/frontier/newcomers",
    "device/frontier/pushes",
    "device/frontier/checking",
    "device/frontier/balance"
);

/// These sets use some of the same names as each other, or as the common one. A pass gets the set that it is
/// in, or else the last.
const KERNELS: [&str; 4] = [
    sources!("device/frontier/closures"),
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
#[derive(Clone, PartialEq)]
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

/// The members of the shaders' `sizes`: all that a feed may change without their being compiled again.
pub(super) fn sizes(layout: &Layout, inputs: &[Input]) -> impl Iterator<Item = (String, u64)> {
    let own = layout.sizes().map(|(name, size)| (name.to_owned(), size));
    own.into_iter().chain(inputs.iter().map(Input::start))
}

/// What follows from the feed. All that is fixed is a constant, so that a driver drops what is not used.
pub(super) fn preamble(
    layout: &Layout,
    terms: &Terms,
    inputs: &[Input],
    own: &[(&str, u32)],
) -> String {
    let mut text = String::new();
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
        ("HAS_CLASSES", terms.profiles.len() * terms.radii[1] as usize > 1),
        ("HAS_JOINTS", layout.parts.joints),
        ("HAS_NORMALS", has(Quantity::Normal)),
        ("HAS_POINTS", has(Quantity::Point)),
        ("HAS_FRICTIONS", has(Quantity::Friction)),
        ("HAS_JOINT_LOADS", has(Quantity::JointForce)),
        ("HAS_INERTIAS", has(Quantity::Inertia)),
        ("HAS_APPLIED", layout.parts.applied),
        ("HAS_LOCKS", layout.parts.locks),
        ("HAS_GRAVITY_SCALES", has(Quantity::GravityScale)),
        ("HAS_APPLIED_FORCES", has(Quantity::AppliedForce)),
    ] {
        let _ = writeln!(text, "const {name} = {holds};");
    }
    let members: String =
        sizes(layout, inputs).map(|(name, _)| format!("    {name}: u32,\n")).collect();
    let _ = writeln!(text, "struct Sizes {{\n{members}}}");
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
    kernels: [FxHashMap<String, String>; 4],
    /// The control is first.
    tables: [Columns; 4],
}

impl Library {
    pub fn new(layout: &Layout, preamble: &str) -> Self {
        let tables = [
            Columns::of::<Control>,
            Columns::of::<Standing>,
            Columns::of::<Motions>,
            Columns::of::<Properties>,
        ];
        let (tables, mut common) = (tables.map(|of| of(layout)), [preamble, COMMON].concat());
        for (place, stamp) in tables[0].named(Kind::Stamp).enumerate() {
            let _ = writeln!(common, "const {}: u32 = {}u;", stamp.to_uppercase(), 1u32 << place);
        }
        for table in &tables {
            let pattern = sources!("device/sum").replace("TABLE", &table.name.to_lowercase());
            common.extend(table.named(Kind::Sum).map(|sum| pattern.replace("NAME", sum)));
        }
        let pattern = sources!("device/places");
        common.extend(tables[0].named(Kind::Length).map(|length| pattern.replace("NAME", length)));
        Self { common: declarations(&common), kernels: KERNELS.map(declarations), tables }
    }

    pub fn shader(&self, pass: &str, buffers: &[Declared]) -> Shader {
        let kernel =
            self.kernels.iter().find(|it| it.contains_key(pass)).unwrap_or(&self.kernels[3]);
        let entry = kernel.get(pass).or(self.common.get(pass)).map_or("", String::as_str);
        let (_, reached) = self.gather(entry, kernel, buffers);
        let entry = self.framed(entry, &reached);
        let (mut shader, reached) = self.gather(&entry, kernel, buffers);
        for table in self.tables.iter().filter(|table| reached.contains(table.name)) {
            table.declare(&mut shader.source);
        }
        shader
    }

    /// Has an entry point start by reading the clock, and end by writing what its threads have gathered.
    fn framed(&self, entry: &str, reached: &FxHashSet<&str>) -> String {
        let mut text = entry.trim_end().trim_end_matches('}').replacen(
            "{\n",
            "{\n    clock = Clock(control.step, control.ticks);\n",
            1,
        );
        for stamp in self.tables[0].named(Kind::Stamp) {
            let bit = stamp.to_uppercase();
            if reached.contains(bit.as_str()) {
                let _ = writeln!(
                    text,
                    "    if has(stamped, {bit}) {{ atomicStore(&control.{stamp}, moment()); }}"
                );
            }
        }
        // The passes that read the faults have none of their own, and no long loops.
        if !entry.contains("control.faults") {
            text += "    report_faults();\n";
        }
        let sums = self.tables.iter().flat_map(|table| table.named(Kind::Sum));
        let sums: Vec<_> =
            sums.filter(|sum| reached.contains(format!("add_to_{sum}").as_str())).collect();
        if !sums.is_empty() {
            text.extend(sums.iter().map(|sum| format!("    offer_{sum}();\n")));
            text += "    workgroupBarrier();\n";
            text.extend(sums.iter().map(|sum| format!("    pool_{sum}();\n")));
            text += "    workgroupBarrier();\n";
            text.extend(sums.iter().map(|sum| format!("    finish_{sum}(thread.lane);\n")));
        }
        text + "}\n"
    }

    /// An entry point with all that it reaches, and the names of that.
    fn gather<'a>(
        &'a self,
        entry: &'a str,
        kernel: &'a FxHashMap<String, String>,
        buffers: &[Declared],
    ) -> (Shader, FxHashSet<&'a str>) {
        let declaration = |name| kernel.get(name).or(self.common.get(name)).map(String::as_str);
        let mut shader = Shader { source: String::new(), buffers: Vec::new() };
        // It starts with its own name.
        let own = names(entry).map(|(name, _)| name).skip_while(|&name| name != "fn").nth(1);
        let (mut open, mut seen) = (vec![entry], FxHashSet::from_iter(own));
        while let Some(code) = open.pop() {
            shader.source += code;
            for (name, after) in names(code) {
                let declared = declaration(name).filter(|_| !after.starts_with(':'));
                let is_accessed = after.starts_with(['[', '.']) || after.starts_with(" = ");
                let place = buffers.iter().position(|it| it.name == name && is_accessed);
                if let Some(code) = declared {
                    open.extend(seen.insert(name).then_some(code));
                } else if let Some(place) = place.filter(|_| seen.insert(name)) {
                    let Declared { kind, is_written, .. } = buffers[place];
                    let (binding, access) =
                        (shader.buffers.len(), if is_written { "read_write" } else { "read" });
                    let _ = writeln!(
                        shader.source,
                        "@group(0) @binding({binding}) var<storage, {access}> {name}: {kind};"
                    );
                    shader.buffers.push(place);
                    let types = names(kind).map(|(name, _)| name).filter(|name| seen.insert(name));
                    open.extend(types.filter_map(declaration));
                }
            }
        }
        (shader, seen)
    }
}
