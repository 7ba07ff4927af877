//! Lists `presets/*.ron` for embedding, so that a new preset needs only its file.

use std::{env, fs, path::PathBuf};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=presets");
    let entries = fs::read_dir("presets").into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".ron")?.to_string()))
        .collect();
    // Puts simd8 before simd16.
    names.sort_by_key(|name| (name.replace(char::is_numeric, ""), name.len(), name.clone()));
    let package = env::current_dir()?;
    let preset = |name: &String| {
        let path = format!("{}/presets/{name}.ron", package.display());
        format!("Preset {{ name: {name:?}, text: include_str!({path:?}) }},")
    };
    let list: String = names.iter().map(preset).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("presets.rs"), format!("&[{list}]"))
}
