//! The demo: a sculpture garden at sunset. Its vertex shaders bend flat grids into every shape.

use super::{BuiltInScene, noise};
use crate::{Assets, ImportError, Imported, Mesh, Setting, scene};

pub const SCENE: BuiltInScene = BuiltInScene {
    name: "demo",
    description: "A garden at sunset, with a little of every effect",
    parameters: &[],
    build,
};

const SHADERS: [(&str, &str); 8] = embed!(
    "demo": "world.glsl",
    "shape.vert",
    "fragment.glsl",
    "knot.frag",
    "orb.frag",
    "pine.frag",
    "ground.frag",
    "sky.frag"
);

fn build(settings: &[Setting]) -> Result<Imported, ImportError> {
    let assets = Assets::default()
        .with_mesh("quad", Mesh::grid(1, 1))
        .with_mesh("coarse grid", Mesh::grid(40, 40))
        .with_mesh("fine grid", Mesh::grid(24, 480))
        .with_image("grain", [128, 128], noise);
    let assets = SHADERS.iter().fold(assets, |assets, &(name, text)| assets.with_file(name, text));
    scene::build("demo".as_ref(), include_str!("../../demo/demo.ron"), &assets, settings)
}
