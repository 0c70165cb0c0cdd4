//! Puts the viewer and a report's data together as one HTML file.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::FrameLog;
use crate::output::OutputFile;

macro_rules! asset {
    ($($path:expr),+) => {
        include_str!(concat!("../../../../viewer/", $($path),+))
    };
}

/// Pairs of the name that a module is imported by, and its source.
macro_rules! modules {
    ($($name:literal),+) => {
        &[$((concat!("viewer/", $name), asset!("src/", $name, ".js"))),+]
    };
}

type Modules = &'static [(&'static str, &'static str)];

struct Page {
    markup: &'static str,
    entry: &'static str,
    modules: &'static [Modules],
}

const CHARTS: Modules = &[("uplot", asset!("vendor/uplot.min.js"))];
const THREE: Modules = &[
    ("three", asset!("vendor/three.min.js")),
    ("three/addons/controls/OrbitControls.js", r#"export { OrbitControls } from "three";"#),
];

const PLAYBACK: Page = Page {
    markup: asset!("src/playback.html"),
    entry: "viewer/playback",
    modules: &[
        CHARTS,
        THREE,
        modules!["address", "camera", "dom", "paint", "playback", "player", "plot", "frame_log"],
        modules!["panel", "search", "solids", "stage", "states", "timeline", "view"],
    ],
};

const BENCH: Page = Page {
    markup: asset!("src/bench.html"),
    entry: "viewer/bench",
    modules: &[CHARTS, modules!["bench", "dom", "plot"]],
};

/// Writes the page that plays one run, or any two of several side by side.
pub fn write_playback(
    file: OutputFile,
    title: &str,
    frame_logs: Vec<FrameLog>,
) -> anyhow::Result<()> {
    PLAYBACK.write(file, &json!({ "title": title, "frame_logs": frame_logs }))
}

/// Writes the page that plots the rows of `bench --json`.
pub fn write_bench(file: OutputFile, machine: &str, rows: &impl Serialize) -> anyhow::Result<()> {
    let rows = serde_json::to_value(rows)?;
    BENCH.write(file, &json!({ "title": "Throughput", "machine": machine, "rows": rows }))
}

impl Page {
    fn write(&self, mut file: OutputFile, data: &Value) -> anyhow::Result<()> {
        write!(
            file,
            asset!("src/shell.html"),
            licences = asset!("vendor/LICENSES.txt"),
            style = concat!(asset!("vendor/uplot.min.css"), asset!("src/style.css")),
            markup = self.markup,
            // Without a `<`, no name from a trace can end the script element that holds it.
            data = data.to_string().replace('<', "\\u003c"),
            imports = self.import_map(),
            entry = self.entry,
        )?;
        file.commit()
    }

    /// Serves each module from a `data:` URL, so the sources go in as they are, with no bundler.
    fn import_map(&self) -> Value {
        let imports: Map<_, _> = (self.modules.iter().copied().flatten())
            .map(|&(name, source)| {
                let url = format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(source));
                (name.to_owned(), url.into())
            })
            .collect();
        json!({ "imports": imports })
    }
}
