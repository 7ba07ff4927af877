//! Keeps textures from one draw to the next, so that each is prepared once.

use fragsim_shader::Texture;
use fragsim_trace::ImageId;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct TextureCache(pub(super) HashMap<ImageId, Arc<Texture>>);

impl TextureCache {
    /// Drops all that was made from an image, which is about to change.
    pub fn forget(&mut self, image: ImageId) {
        self.0.remove(&image);
    }
}
