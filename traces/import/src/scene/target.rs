//! What a scene or a model is drawn into.

use fragsim_trace::{Attachment, DepthStencilValue, Format, Frame, Image, Pass};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub width: u32,
    pub height: u32,
    #[serde(default)]
    pub format: TargetFormat,
    #[serde(default = "super::schema::one")]
    pub samples: u32,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum TargetFormat {
    #[default]
    Rgba8,
    Rgba16Float,
}

impl From<TargetFormat> for Format {
    fn from(format: TargetFormat) -> Self {
        match format {
            TargetFormat::Rgba8 => Self::RGBA8,
            TargetFormat::Rgba16Float => Self::RGBA16_FLOAT,
        }
    }
}

impl Target {
    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub fn image(self, format: Format) -> Result<Image, String> {
        let image = Image::target(format, self.size(), self.samples);
        image.check().map_err(|cause| format!("bad target: {cause}"))?;
        Ok(image)
    }

    /// Adds the attachments to a frame, and returns a pass with no draws that clears them.
    pub fn pass(
        self,
        frame: &mut Frame,
        name: &str,
        format: Format,
        has_stencil: bool,
    ) -> Result<Pass, String> {
        let color = frame.add_image(self.image(format)?);
        let depth =
            if has_stencil { Format::DEPTH32_FLOAT_STENCIL8 } else { Format::DEPTH32_FLOAT };
        let depth = frame.add_image(self.image(depth)?);
        let far = DepthStencilValue { depth: 1.0, stencil: 0 };
        Ok(Pass {
            name: name.into(),
            size: self.size(),
            samples: self.samples,
            colors: vec![Attachment::new(color, Some([0.0, 0.0, 0.0, 1.0]))],
            depth_stencil: Some(Attachment { store: false, ..Attachment::new(depth, Some(far)) }),
            ..Pass::default()
        })
    }
}
