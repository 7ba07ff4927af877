//! Scenes with parameters, each of which isolates one effect for a sweep to vary.

mod branches;
mod canvas;
mod foliage;
mod layers;
mod random;
mod shader;
mod triangles;

use super::BuiltInScene;
use crate::parameters::Parameters;
use crate::{Assets, ImportError, Imported, Setting, scene};
use canvas::Canvas;
use std::path::Path;

pub const SCENES: [BuiltInScene; 5] = [
    describe::<triangles::Triangles>(),
    describe::<layers::Layers>(),
    describe::<shader::Shader>(),
    describe::<branches::Branches>(),
    describe::<foliage::Foliage>(),
];

const SHADERS: [(&str, &str); 6] = embed!(
    "studies": "study.vert",
    "fragment.glsl",
    "plain.frag",
    "shader.frag",
    "branches.frag",
    "foliage.frag"
);

/// The settings that go to the scene itself.
const FIELDS: [&str; 2] = ["target", "draws"];

trait Study: Parameters {
    const NAME: &str;
    const DESCRIPTION: &str;

    /// Puts the scene's triangles on the canvas, or says why its parameters do not fit.
    fn compose(&self, canvas: &mut Canvas) -> Result<Composition, String>;
}

/// What a study needs beside its mesh.
struct Composition {
    /// Multiply-adds in the shaders' function `work`.
    length: u32,
    /// The fields of each draw, beyond its mesh and its vertex shader.
    draws: Vec<String>,
    assets: Assets,
}

const fn describe<S: Study>() -> BuiltInScene {
    BuiltInScene {
        name: S::NAME,
        description: S::DESCRIPTION,
        parameters: S::LIST,
        build: build::<S>,
    }
}

fn build<S: Study>(settings: &[Setting]) -> Result<Imported, ImportError> {
    let under = |heads: &[&str]| -> (Vec<_>, Vec<_>) {
        settings.iter().cloned().partition(|setting| heads.contains(&setting.path[0]))
    };
    let (fields, parameters) = under(&FIELDS);
    let mut study = S::default();
    parameters.iter().try_for_each(|setting| study.set(setting, &FIELDS))?;

    let text = |draws: &str| format!("(target: (width: 256, height: 256), draws: [\n{draws}])");
    let path = Path::new(S::NAME);
    let mut canvas = Canvas::new(scene::target(path, &text(""), &under(&["target"]).0)?.size());
    let Composition { length, draws, assets } =
        study.compose(&mut canvas).map_err(|cause| ImportError::new(S::NAME, cause))?;
    let assets = SHADERS.iter().fold(assets, |assets, &(name, text)| assets.with_file(name, text));
    let assets = assets.with_mesh("mesh", canvas.mesh).with_file("work.glsl", work(length));
    let draw = |fields| format!("(mesh: \"mesh\", vertex: \"study.vert\", {fields}),\n");
    scene::build(path, &text(&draws.iter().map(draw).collect::<String>()), &assets, &fields)
}

/// Straight-line code, since a loop's cost would depend on whether it is unrolled.
fn work(length: u32) -> String {
    let step = |chains: usize| {
        let part = format!("v.{}", &"rgba"[..chains]);
        let kind = ["float", "vec2", "vec3", "vec4"][chains - 1];
        format!("    {part} = fma({part}, {kind}(0.9999), {kind}(bias));\n")
    };
    let steps = (0..length).step_by(4).map(|done| step((length - done).min(4) as usize));
    format!("vec4 work(vec4 v, float bias) {{\n{}    return v;\n}}\n", steps.collect::<String>())
}

/// The order in which surfaces over one pixel are drawn.
#[derive(Clone, Copy, serde::Deserialize)]
enum Order {
    FrontToBack,
    BackToFront,
    Random,
}

impl Order {
    /// Distinct depths between 0 and 1, in the order of drawing.
    fn depths(self, count: usize, random: &mut random::Random) -> Vec<f32> {
        let mut depths: Vec<_> = (1..=count).map(|rank| rank as f32 / (count + 1) as f32).collect();
        match self {
            Self::FrontToBack => {}
            Self::BackToFront => depths.reverse(),
            Self::Random => random.shuffle(&mut depths),
        }
        depths
    }
}
