//! A policy that breaks the rules, to show that the packer notices.

use super::Packing;
use crate::engine::{CounterTables, Cycle};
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
    pub(super) fn build(&self, _tables: &mut CounterTables) -> impl Packing + use<> {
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
