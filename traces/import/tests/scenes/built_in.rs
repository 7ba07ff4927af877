//! The parameters of the built-in scenes. What they draw is tested through the simulator.

use super::{assert_fails, draws};
use fragsim_import::{built_in_scenes, load_with};
use fragsim_trace::Frame;

fn load(scene: &str, settings: &str) -> Result<Frame, String> {
    let settings: Vec<_> = settings.split_whitespace().map(String::from).collect();
    let trace = load_with(scene, &settings).map_err(|error| error.to_string())?;
    assert_eq!(trace.name, scene);
    Ok(trace.frames.into_iter().next().unwrap())
}

fn contents(frame: Frame) -> impl PartialEq {
    let buffers: Vec<_> = frame.buffers.iter().map(|buffer| buffer.bytes.to_vec()).collect();
    let shaders: Vec<_> = frame.shaders.iter().map(|shader| shader.spirv.clone()).collect();
    (buffers, shaders, format!("{:?}", draws(&frame)))
}

#[test]
fn the_listed_defaults_are_the_defaults_and_the_book_has_them() {
    let book = concat!(env!("CARGO_MANIFEST_DIR"), "/../../book/src/scenes.md");
    let book = std::fs::read_to_string(book).unwrap();
    for scene in built_in_scenes().skip(1) {
        let section =
            book.split("\n#").find(|part| part.starts_with(&format!("## `{}`", scene.name)));
        let mut settings = String::new();
        for parameter in scene.parameters {
            let row = format!("| `{}` | `{}` |", parameter.name, parameter.default);
            assert!(section.unwrap().contains(&row), "{}: {row}", scene.name);
            settings += &format!("{}={} ", parameter.name, parameter.default);
        }
        let [listed, plain] = [&*settings, ""].map(|set| contents(load(scene.name, set).unwrap()));
        assert!(listed == plain, "{}", scene.name);
    }
}

#[test]
fn a_seed_changes_what_is_random() {
    for (scene, settings) in [
        ("triangles", ""),
        ("layers", "order=Random"),
        ("branches", "pattern=Random"),
        ("foliage", ""),
    ] {
        let with = |seed| contents(load(scene, &format!("{settings} seed={seed}")).unwrap());
        assert!(with(2) != with(3), "{scene}");
    }
}

#[test]
fn each_end_of_each_range_builds_or_is_refused_with_a_reason() {
    let mut refused = Vec::new();
    for scene in built_in_scenes() {
        for parameter in scene.parameters {
            for end in parameter.range.into_iter().flatten() {
                let setting = format!("{}={end}", parameter.name);
                if let Err(message) =
                    load(scene.name, &format!("target.width=16 target.height=16 {setting}"))
                {
                    assert!(message.starts_with(&format!("{}: ", scene.name)), "{message}");
                    refused.push(format!("{} {setting}", scene.name));
                }
            }
        }
    }
    // These do not fit the small target, or the shader's default length.
    let expected = [
        "triangles area=100000000",
        "triangles aspect=0.001",
        "triangles aspect=1000",
        "shader registers=240",
    ];
    assert_eq!(refused, expected);
}

#[test]
fn a_mesh_shares_its_vertices_and_follows_the_target() {
    let frame =
        load("triangles", "shape=Mesh area=2 target.width=512 draws.0.instances=2").unwrap();
    let triangles = draws(&frame)[0].geometry.primitives() as f64 / 2.0;
    let vertices = frame.buffers[0].bytes.len() / size_of::<fragsim_import::Vertex>();
    assert!((1.0..1.03).contains(&(triangles / 65536.0)), "{triangles}");
    assert!((vertices as f64) < 0.52 * triangles);
}

#[test]
fn bad_parameters_are_named() {
    for (scene, setting, cause) in [
        ("triangles", "aera=4", "did you mean `area`?"),
        ("triangles", "samples=4", "did you mean `target.samples`?"),
        ("triangles", "traget.samples=4", "did you mean `target`?"),
        ("triangles", "area=0", "from 0.01 to"),
        ("triangles", "area=NaN", "from 0.01 to"),
        ("triangles", "shape=mesh", "did you mean `Mesh`?"),
        ("layers", "area=4", "the choices are `count`, `order`"),
        ("layers", "prepass=1", "`true` or `false`"),
        ("demo", "area=4", "unknown field `area`"),
    ] {
        assert_fails(load(scene, setting), &format!("--set trace.{setting}: "), cause);
    }
    assert_fails(load("triangles", "area=20000"), "triangles: ", "does not fit");
    assert_fails(load("triangles", "area=0.01"), "triangles: ", "the limit is");
    assert_fails(load("triangles", "target.width=0"), "triangles", "bad target");
    assert_fails(load("shader", "registers=200"), "shader: ", "at least 400");
}
