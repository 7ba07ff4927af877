//! Texture instructions, and the textures that they name.

use super::AtomicOp;
use fragsim_trace::Slot;

/// A texture instruction.
///
/// Its arguments are, in order and where they apply: [`Dimension::coordinates`] coordinates, the
/// array layer, the shadow reference, the minimum level of detail, those of its [`Level`], those of
/// its [`FetchKind`], and the image's and the sampler's element of an
/// [indexed](TextureUse::indexed) texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fetch {
    /// An index into [`Program::textures`].
    pub texture: u32,
    /// What it returns.
    pub kind: FetchKind,
    /// How it picks the mip level.
    pub level: Level,
    /// Whether texels are compared with a reference before they are filtered.
    pub shadow: bool,
    /// Whether it takes a lower bound on the level of detail.
    pub min_lod: bool,
    /// Added to the texel coordinates.
    pub offset: [i8; 3],
    /// Bit i asks for channel i.
    pub channels: u8,
}

/// What a texture instruction returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FetchKind {
    /// A filtered colour.
    Sample,
    /// One texel, at integer coordinates, layer and level; zeros outside the texture. A
    /// multisampled texture takes the sample for the level.
    Texel,
    /// Nothing. It takes four channels, and writes the texel that [`Self::Texel`] would read.
    /// Helpers store nothing.
    Store,
    /// The old red of that texel. It takes the values that [`Op::Atomic`](super::Op::Atomic) does.
    Atomic(AtomicOp),
    /// This channel of the four texels that a bilinear filter would read. It may take an offset in
    /// texels along x and y.
    Gather(u8),
    /// The level that would be read, and the unclamped level of detail. It takes no layer.
    QueryLod,
    /// Takes only an integer level. It returns that level's size along each axis, then the layers;
    /// channel 3 is the number of levels, or of samples if it is multisampled.
    QuerySize,
}

/// How a fetch picks its mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// From the coordinates' differences across the quad.
    Implicit,
    /// Likewise, plus one argument.
    Biased,
    /// From one argument.
    Explicit,
    /// From the coordinates' derivatives along x, then those along y, as arguments.
    Gradients,
}

/// A texture that the code uses.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureUse {
    /// The variable's name in the source, or empty.
    pub name: String,
    /// Where the image is bound.
    pub image: Slot,
    /// Where the sampler is bound, if the code needs one.
    pub sampler: Option<Slot>,
    /// How the code may use it.
    pub kind: TextureKind,
    /// Its shape.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether its texels have several samples.
    pub multisampled: bool,
    /// Whether instructions pick the elements of the two slots at run time.
    pub indexed: bool,
}

/// How code may use a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureKind {
    /// It only reads it.
    Sampled,
    /// It may also write it. A cube is then six layers.
    Storage,
    /// It reads its own pixel of an input attachment.
    Attachment,
}

/// The shape of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the meanings")]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
    /// A texel buffer.
    Buffer,
}

impl Dimension {
    /// How many coordinates address it, without the layer.
    pub fn coordinates(self) -> usize {
        match self {
            Self::One | Self::Buffer => 1,
            Self::Two => 2,
            Self::Three | Self::Cube => 3,
        }
    }

    /// How many sides a layer has.
    #[inline]
    pub fn axes(self) -> usize {
        self.coordinates() - usize::from(self == Self::Cube)
    }
}
