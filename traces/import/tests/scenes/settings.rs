//! `--set trace.…` on scene files.

use super::{FLAT, assert_fails, draws};
use fragsim_trace::*;

const SCENE: &str = r#"#![enable(implicit_some)]
Scene( // é
    target: (width: 8, height: 4), draws: [(mesh: "m.obj", depth: Some((test: Less, write: true))),
    (mesh: "m.obj", instances: 2, fragment: "flat.frag", defines: {"SHADE": 1}, constants: [1, 2])],
)"#;

fn load(scene: &str, settings: &[&str]) -> Result<Frame, String> {
    let folder = tempfile::tempdir().unwrap();
    let mesh = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    for (name, text) in [("s.ron", scene), ("m.obj", mesh), ("flat.frag", FLAT)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let settings: Vec<_> = settings.iter().map(|setting| setting.to_string()).collect();
    let prefix = folder.path().join("").display().to_string();
    fragsim_import::load_with(folder.path().join("s.ron"), &settings)
        .map(|mut trace| trace.frames.remove(0))
        .map_err(|error| error.to_string().replace(&prefix, ""))
}

#[test]
fn settings_give_the_frame_that_editing_the_file_gives() {
    let settings = [
        "target.samples=2",
        "target.samples = 4",
        "target.width=16",
        "target.format=Rgba16Float",
        "draws.*.instances=3",
        "draws.*.sample_shading=true",
        "draws.0.depth.write=false",
        "draws.1.constants.1=-5",
        "draws.*.defines.SHADE=0.25",
    ];
    let edited = r#"(target: (width: 16, height: 4, samples: 4, format: Rgba16Float), draws: [
        (mesh: "m.obj", instances: 3, sample_shading: true, depth: (test: Less, write: false)),
        (mesh: "m.obj", instances: 3, sample_shading: true, fragment: "flat.frag",
            defines: {"SHADE": 0.25}, constants: [1, -5])])"#;
    let describe = |frame: Frame| {
        let draws = draws(&frame).iter().map(|draw| Draw { origin: None, ..draw.clone() });
        let quarter = 0.25f32.to_bits();
        let shades = frame.shaders.iter().map(|shader| shader.spirv.contains(&quarter));
        format!("{:?}", (draws.collect::<Vec<_>>(), shades.collect::<Vec<_>>(), &frame.images))
    };
    let set = describe(load(SCENE, &settings).unwrap());
    assert_eq!(set, describe(load(edited, &[]).unwrap()));
}

#[test]
fn a_scene_from_windows_is_the_same() {
    let describe = |scene: &str| {
        let frame = load(scene, &["draws.1.instances=3"]).unwrap();
        let place = |draw: &Draw| draw.place(0).split_once("s.ron").unwrap().1.to_owned();
        let draws =
            draws(&frame).iter().map(|draw| (place(draw), Draw { origin: None, ..draw.clone() }));
        format!("{:?}", (Vec::from_iter(draws), &frame.images))
    };
    assert_eq!(describe(&format!("\u{feff}{}", SCENE.replace('\n', "\r\n"))), describe(SCENE));
}

#[test]
fn places_in_the_file_survive_settings() {
    let settings = ["target.samples=4", "draws.*.name=\"é\"", "target.width=\n1000"];
    let frame = load(SCENE, &settings).unwrap();
    assert!(draws(&frame)[0].place(0).ends_with("s.ron:3:44: draw 0 (é)"));
    let broken = SCENE.replace("constants", "constant");
    assert_eq!(load(&broken, &settings).err(), load(&broken, &[]).err());
}

#[test]
fn a_bad_setting_is_blamed() {
    for (setting, cause) in [
        ("target.sample=4", "did you mean `samples`?"),
        ("traget.samples=4", "did you mean `target`?"),
        ("area=4", "unknown field `area`"),
        ("target.samples=four", "expected a whole number"),
        ("target.width=1.5", "expected"),
        ("target.width.x=1", "`target.width` is `8`"),
        ("target.format=Rgba", "did you mean `Rgba8`?"),
        ("draws.2.instances=1", "it has 2"),
        ("draws.*.instance=1", "did you mean `instances`?"),
        ("draws.1.defines.SHAED=1", "did you mean `SHADE`?"),
        ("draws.*.defines.SHAED=1", "did you mean `SHADE`?"),
        ("draws.0.defines.SHADE=1", "has no `defines`"),
        ("draws.1.fragment=a.frag", "double quotes"),
        ("draws.1.fragment=\"flat.frg\"", "did you mean `flat.frag`?"),
        ("target.width=1, height: 2", "expected one value"),
        ("target.samples", "expected PATH=VALUE"),
        ("target..samples=1", "expected PATH=VALUE"),
    ] {
        let result = load(SCENE, &["target.height=6", setting, "draws.0.cull=Back"]);
        assert_fails(result, &format!("--set trace.{setting}: "), cause);
    }
    let result = load(SCENE, &["target.samples=3", "draws.0.cull=Back"]);
    assert_fails(result, "s.ron:3:13 with --set trace.target.samples=3: ", "bad target");
}
