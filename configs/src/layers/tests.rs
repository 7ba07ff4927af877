use super::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Gpu {
    core: Core,
    policy: Policy,
    cache: Option<Core>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Core {
    width: u32,
    clock: f64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Policy {
    Plain,
    Fixed(u32),
    InOrder(Core),
    Tiled(Core),
}

const PRESETS: [Preset; 2] = [
    Preset {
        name: "simd32",
        text: "// Wide.\n(core: (width: 32, clock: 1.5), policy: Tiled(width: 4, clock: 2))",
    },
    Preset { name: "simd8", text: "Gpu(base: \"simd32\", core: (width: 8))" },
];

fn settings(config: &str, overlays: &[&str]) -> Result<Settings, SettingsError> {
    let mut chain = Chain { presets: &PRESETS, visited: Vec::new() };
    let mut settings = Settings { root: chain.resolve(config, Path::new(""), "--config")? };
    overlays.iter().try_for_each(|overlay| settings.set(overlay))?;
    Ok(settings)
}

fn gpu(config: &str, overlays: &[&str]) -> Result<Gpu, String> {
    settings(config, overlays)
        .and_then(|settings| settings.deserialize())
        .map_err(|error| error.to_string())
}

/// Writes the files, and loads the first.
fn from_files(files: &[(&str, &str)]) -> Result<Gpu, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("é d")).unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let prefix = format!("{}/", folder.path().display());
    gpu(&format!("{prefix}{}", files[0].0), &[]).map_err(|error| error.replace(&prefix, ""))
}

#[test]
fn structs_merge_by_field() {
    assert_eq!(gpu("simd8", &[]).unwrap().core, Core { width: 8, clock: 1.5 });
    assert_eq!(gpu("simd32", &["core.width=8"]), gpu("simd8", &[]));
    assert_eq!(
        gpu("simd8", &["core.clock=9", "core = (clock: 3)"]).unwrap().core,
        Core { width: 8, clock: 3.0 }
    );
    assert_eq!(PRESETS[0].description(), "Wide.");
}

#[test]
fn variants_merge_only_with_themselves() {
    let policy = |overlays| gpu("simd32", overlays).unwrap().policy;
    let core = |width, clock| Core { width, clock };
    assert_eq!(policy(&["policy.width=8"]), Policy::Tiled(core(8, 2.0)));
    assert_eq!(policy(&["policy=Tiled(width: 8)"]), Policy::Tiled(core(8, 2.0)));
    assert_eq!(policy(&["policy=Tiled"]), Policy::Tiled(core(4, 2.0)));
    assert_eq!(policy(&["policy=InOrder"]), Policy::InOrder(core(0, 0.0)));
    assert_eq!(policy(&["policy=InOrder()", "policy.width=2"]), Policy::InOrder(core(2, 0.0)));
    assert_eq!(policy(&["policy=Plain"]), Policy::Plain);
    assert_eq!(policy(&["policy=Fixed(2)", "policy=Fixed(3)"]), Policy::Fixed(3));
}

#[test]
fn options_switch_on_and_off() {
    let cache = |overlays| gpu("simd32", overlays).unwrap().cache;
    assert_eq!(
        cache(&["cache=Some((width: 1))", "cache.clock=2"]),
        Some(Core { width: 1, clock: 2.0 })
    );
    assert_eq!(cache(&["cache.width=1", "cache=None"]), None);
    assert_eq!(cache(&["cache=None", "cache.width=1", "cache=None"]), None);
    assert_eq!(cache(&["cache=None", "cache.width=1"]), Some(Core { width: 1, clock: 0.0 }));
}

#[test]
fn files_build_on_files_beside_them() {
    let top = (
        "é d/a.RON",
        "\u{feff}// Mine\r\n(base: \"../b.ron\", /* x */ core: (clock: 2,),)\r\n// end",
    );
    let loaded = from_files(&[top, ("b.ron", "(core: (width: 4))")]).unwrap();
    assert_eq!(loaded, gpu("simd32", &["core=(width: 4, clock: 2)"]).unwrap());
}

#[test]
fn a_written_config_loads_to_the_same_value() {
    for policy in ["policy=Plain", "policy=Fixed(3)", "policy=InOrder(clock: 0.1)"] {
        let config = gpu("simd8", &[policy, "cache.width=2"]).unwrap();
        assert_eq!(from_files(&[("a.ron", &crate::to_ron(&config).unwrap())]).unwrap(), config);
    }
}

#[test]
fn faults_in_files_are_placed() {
    for (text, start, cause) in [
        ("(\n core: (widht: 1))", "b.ron:2:9: ", "widht"),
        ("(\n core: (width: -1))", "b.ron:2:16: ", ""),
        ("(\n policy: Tilde)", "b.ron:2:10: ", "Tilde"),
        ("(core: (),\n core: ())", "b.ron:2:2: ", "twice"),
        ("(core: ()\n policy: Plain)", "b.ron:2:2: ", "comma"),
        ("(base: \"simd9\")", "b.ron:1:8: ", "unknown preset"),
        ("(base: \"gone.ron\")", "b.ron:1:8: ", "cannot read"),
        ("(base: \"./a.ron\")", "b.ron:1:8: ", "comes back"),
        ("simd8", "b.ron:", ""),
        ("", "b.ron:", ""),
    ] {
        let error = from_files(&[("a.ron", "(base: \"b.ron\")"), ("b.ron", text)]).unwrap_err();
        assert!(error.starts_with(start) && error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn faults_in_overlays_name_the_argument() {
    let overlays = [
        "core",
        "core.=1",
        "core.width=",
        "core.width=1.5",
        "core.width=(",
        "core.width.x=1",
        "core=true",
        "core=Plain",
        "cor.width=1",
        "policy=\"Plain\"",
        "policy=Plain(width: 1)",
        "policy=Fixed",
    ];
    for overlay in overlays {
        let error = gpu("simd32", &[overlay]).unwrap_err();
        assert!(error.starts_with(&format!("--set {overlay}: ")), "{error}");
    }
}

#[test]
fn places_put_the_latest_setting_first() {
    let settings = settings("simd8", &["policy.width=1"]).unwrap();
    assert_eq!(
        settings.places(&["core.clock", "core.width", "policy.width"]),
        [
            ("policy.width", "--set policy.width=1"),
            ("core.width", "preset simd8:1:35"),
            ("core.clock", "preset simd32:2:27")
        ]
    );
}
