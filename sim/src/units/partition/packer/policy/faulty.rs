//! A policy that breaks the rules, to show that the packer notices.

use super::{Packing, Setting};
use crate::engine::Cycle;
use crate::gpu::{CompiledFrame, Options, simulate};
use crate::stats::Counter;
use crate::units::Config;
use crate::units::partition::packer::{Closing, Warps};
use crate::work::geometry::Primitive;
use crate::work::in_flight::Span;
use serde::{Deserialize, Serialize};

/// Closes each draw's quads backwards, or loses them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Faulty {
    loses_quads: bool,
}

impl Faulty {
    pub(super) const COUNTERS: &[Counter] = &[];

    pub(super) fn build(&self, _setting: Setting) -> impl Packing + use<> {
        Stack { loses_quads: self.loses_quads, held: Vec::new() }
    }
}

struct Stack {
    loses_quads: bool,
    held: Vec<Span>,
}

impl Packing for Stack {
    fn accept(&mut self, _now: Cycle, _primitive: &Primitive, spans: &[Span], _warps: &mut Warps) {
        self.held.extend(spans.iter().skip(usize::from(self.loses_quads)));
    }

    fn oldest_arrival(&self) -> Option<Cycle> {
        self.held.first().map(|_| 0)
    }

    fn close_oldest(&mut self, why: Closing, warps: &mut Warps) {
        self.held.reverse();
        warps.close(&std::mem::take(&mut self.held), why);
    }
}

#[test]
fn the_packer_catches_lost_and_reordered_quads() {
    let trace = fragsim_import::load("demo").unwrap();
    for (loses_quads, cause) in [(true, "lost"), (false, "out of order")] {
        let setting = format!("packer.policy=Faulty(loses_quads: {loses_quads})");
        let config: Config = fragsim_configs::load("simd32", &[&setting]).unwrap();
        let compiled = CompiledFrame::new(&trace.frames[0], &config).unwrap();
        let error = simulate(&compiled, &Options::default()).err().unwrap();
        assert!(error.cause.contains(cause) && error.place.contains("draw 0"), "{error}");
    }
}
