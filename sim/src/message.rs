//! What stages send each other.
//!
//! Before the packer a message is one primitive's quads in one tile; after it, a warp.

use crate::cores::Shaded;
use crate::engine::Load;
use crate::geometry::{PixelBounds, Primitive};
use crate::screen::{Coverage, MAX_SAMPLES, Tile};
use std::rc::Rc;

/// Work, or a mark that follows it down the pipeline.
pub enum Message<T> {
    /// Something for the stage to do.
    Work(T),
    /// A point in the order of work.
    Mark(Mark),
}

/// A point in the order of work. Each names the draw that its time is charged to.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// No more work of this draw follows, in this bin if there are bins.
    EndDraw(usize),
    /// No more work of this bin follows.
    EndBin(BinEnd),
    /// The early test waits for work that hidden-surface removal may be holding.
    Flush(usize),
    /// Nothing follows.
    EndPass(usize),
}

/// A bin that has been drawn.
#[derive(Clone, Copy, Debug)]
pub struct BinEnd {
    pub draw: usize,
    pub window: PixelBounds,
    /// Whether it was drawn before in this pass, so that all its attachments must be loaded.
    pub resumes: bool,
    /// Whether the pass goes on, so that all its attachments must be stored.
    pub is_partial: bool,
}

impl Mark {
    #[inline]
    pub fn draw(&self) -> usize {
        match *self {
            Self::EndDraw(draw)
            | Self::Flush(draw)
            | Self::EndPass(draw)
            | Self::EndBin(BinEnd { draw, .. }) => draw,
        }
    }
}

impl<T: Load> Load for Message<T> {
    #[inline]
    fn load(&self) -> u32 {
        match self {
            Self::Work(work) => work.load(),
            Self::Mark(_) => 1,
        }
    }

    #[inline]
    fn draw(&self) -> usize {
        match self {
            Self::Work(work) => work.draw(),
            Self::Mark(mark) => mark.draw(),
        }
    }
}

/// One primitive's quads in one tile.
pub struct TileQuads {
    /// The primitive.
    pub primitive: Rc<Primitive>,
    /// The tile.
    pub tile: Tile,
    /// The samples that no test has removed yet.
    pub coverage: Coverage,
    /// The samples that were covered before any test.
    pub rasterized: Coverage,
    /// Whether Hi-Z knows that all of it passes the depth test.
    pub is_sure_to_pass: bool,
    /// For a quad merged from several primitives, the one that gives each lane its inputs.
    pub merged: Option<Rc<[Rc<Primitive>; 4]>>,
}

impl Load for TileQuads {
    #[inline]
    fn load(&self) -> u32 {
        self.coverage.quads().count_ones()
    }

    #[inline]
    fn draw(&self) -> usize {
        self.primitive.draw
    }
}

/// Up to four quads of one primitive that follow each other in a tile, and so fill one host vector.
/// Each has a live lane. Bit i of each mask is lane `first_lane + i` of the tile.
pub struct Span {
    /// The primitive.
    pub primitive: Rc<Primitive>,
    /// The tile.
    pub tile: Tile,
    /// The first quad's first lane in the tile.
    pub first_lane: u8,
    /// From 1 to 4.
    pub quads: u8,
    /// The one sample that these lanes shade, under per-sample shading.
    pub sample: Option<u8>,
    /// Whether Hi-Z knows that all of it passes the depth test.
    pub is_sure_to_pass: bool,
    /// For a quad merged from several primitives, the one that gives each lane its inputs.
    pub merged: Option<Rc<[Rc<Primitive>; 4]>>,
    /// Rises with each message that the packer takes.
    pub serial: u32,
    /// Lanes with a covered sample.
    pub live: u16,
    /// For each sample, the lanes that cover it.
    pub coverage: [u16; MAX_SAMPLES],
}

impl Span {
    /// The lanes of its quads.
    #[inline]
    pub fn lanes(&self) -> usize {
        4 * usize::from(self.quads)
    }

    /// Whether both hold quads of one primitive in one tile, for the same samples.
    #[inline]
    pub fn continues(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.primitive, &other.primitive)
            && (self.tile.index, self.sample) == (other.tile.index, other.sample)
    }

    /// Keeps the first `quads` quads, and returns the others.
    pub fn split_off(&mut self, quads: u8) -> Self {
        let lanes = 4 * quads;
        let rest = Self {
            primitive: self.primitive.clone(),
            merged: None,
            first_lane: self.first_lane + lanes,
            quads: self.quads - quads,
            live: self.live >> lanes,
            coverage: self.coverage.map(|plane| plane >> lanes),
            ..*self
        };
        self.quads = quads;
        self.keep_lanes((1 << lanes) - 1);
        rest
    }

    /// Takes all coverage from the other lanes.
    #[inline]
    pub fn keep_lanes(&mut self, lanes: u16) {
        self.live &= lanes;
        self.coverage = self.coverage.map(|plane| plane & lanes);
    }

    /// Brings `live` up to date with `coverage`, and returns how many lanes it lost.
    #[inline]
    pub fn recount(&mut self) -> u32 {
        let was_live = self.live;
        self.live = self.coverage.iter().fold(0, |live, plane| live | plane);
        (was_live & !self.live).count_ones()
    }
}

/// Quads of one draw that run in lockstep.
#[derive(Default)]
pub struct Warp {
    /// The draw's index in the pass.
    pub draw: usize,
    /// The quads, which take the warp's lanes in this order.
    pub spans: Vec<Span>,
    /// How many quads the spans hold.
    pub quads: u32,
    /// The warp's lanes that have a covered sample.
    pub live: u128,
    /// Whether the packer closed it together with the warp before it.
    pub follows_sibling: bool,
    /// The batch that executed it, and its first lane there.
    pub shaded: Option<(Rc<Shaded>, usize)>,
}

impl Warp {
    /// The batch that executed it, and its first lane there.
    #[inline]
    pub fn results(&self) -> (Rc<Shaded>, usize) {
        self.shaded.clone().expect("a warp is executed before it is launched")
    }

    /// The lanes that hold a quad.
    #[inline]
    pub fn occupied(&self) -> u128 {
        u128::MAX >> (128 - 4 * self.quads)
    }
}

impl Load for Warp {
    #[inline]
    fn load(&self) -> u32 {
        self.quads
    }

    #[inline]
    fn draw(&self) -> usize {
        self.draw
    }
}

/// What travels from the rasterizer to the packer. It is boxed, as it passes through many links.
pub type TileMessage = Message<Box<TileQuads>>;

/// What travels from the packer on.
pub type WarpMessage = Message<Box<Warp>>;
