//! One shader over the whole target, for studies of throughput and latency hiding.

use super::{Canvas, Composition, Study};
use crate::Assets;
use crate::{builtin::noise, parameters::parameters};

parameters! {
    pub struct Shader {
        /// Multiply-adds.
        length: u32 = 256 => 0..=4096,
        /// Independent bilinear fetches, at one texel for each pixel.
        fetches: u32 = 0 => 0..=64,
        /// Further values kept alive across the rest. Each takes two of the multiply-adds.
        registers: u32 = 0 => 0..=240,
        /// The side of the texture, in texels.
        texture_size: u32 = 256 => 1..=4096,
    }
}

impl Study for Shader {
    const NAME: &str = "shader";
    const DESCRIPTION: &str = "One shader of a chosen length, with fetches and register pressure";

    fn compose(&self, canvas: &mut Canvas) -> Result<Composition, String> {
        let Self { length, fetches, registers, texture_size } = *self;
        let length = length.checked_sub(2 * registers).ok_or_else(|| {
            format!("{registers} `registers` need a `length` of at least {}", 2 * registers)
        })?;
        canvas.cover(texture_size.into());
        let body = (0..registers)
            .map(|register| format!("KEEP({register})\n"))
            .chain((0..fetches).map(|fetch| format!("FETCH({fetch})\n")))
            .chain(["v = work(v, 0.0001);\n".into()])
            .chain((0..registers).rev().map(|register| format!("USE({register})\n")));
        let assets = Assets::default().with_file("body.glsl", body.collect::<String>()).with_image(
            "noise",
            [texture_size; 2],
            noise,
        );
        let draw = r#"name: "shader", fragment: "shader.frag", resources: [Texture(image: "noise", filter: Bilinear)]"#;
        Ok(Composition { length, draws: vec![draw.into()], assets })
    }
}
