//! Trends that an architect expects of any GPU. A model that breaks one gives a false finding, even
//! where there is no hardware to compare with. The ignored tests take larger frames.

mod accounting;
mod depth;
mod memory;
mod resources;
mod scaling;
mod support;
