//! The demo: a sculpture garden at sunset. Its vertex shaders bend flat grids into every shape.

use crate::{Assets, ImportError, Mesh, scene, setting::Setting};
use fragsim_trace::Trace;

macro_rules! embed {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../demo/", $name)))),*] };
}

const SHADERS: [(&str, &str); 8] = embed!(
    "world.glsl",
    "shape.vert",
    "fragment.glsl",
    "knot.frag",
    "orb.frag",
    "pine.frag",
    "ground.frag",
    "sky.frag"
);

pub fn build(settings: &[Setting]) -> Result<Trace, ImportError> {
    let assets = Assets::default()
        .with_mesh("quad", Mesh::grid(1, 1))
        .with_mesh("coarse grid", Mesh::grid(40, 40))
        .with_mesh("fine grid", Mesh::grid(24, 480))
        .with_image("grain", [128, 128], grain);
    let assets = SHADERS.iter().fold(assets, |assets, &(name, text)| assets.with_file(name, text));
    scene::build("demo".as_ref(), include_str!("../../demo/demo.ron"), &assets, settings)
}

/// White noise, from an integer hash of the texel's place.
fn grain(x: u32, y: u32) -> [u8; 4] {
    let stir = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b1);
    stir(stir(stir(x | y << 16))).to_le_bytes()
}
