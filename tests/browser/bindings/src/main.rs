//! Writes the JavaScript that loads a wasm module: `bindings MODULE FOLDER`. As a member of this
//! workspace it always has the version of wasm-bindgen that the module was built with.

fn main() -> anyhow::Result<()> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("usage: bindings MODULE FOLDER");
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).web(true)?.omit_default_module_path(false).generate(folder)
}
