//! The derivative crossbar, which exchanges values between the lanes of a quad.

use super::machine::Pipe;
use crate::engine::{Cycles, Rate};
use crate::stats::declare_counters;
use fragsim_shader::ir::Granularity;
use serde::{Deserialize, Serialize};

/// The derivative crossbar. The schedulers of a core share one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CrossbarConfig {
    /// How a derivative is computed.
    pub datapath: Datapath,
    /// What plain `dFdx`, `dFdy` and `fwidth` compute. It changes the picture.
    pub default_derivative: DerivativeKind,
    /// Lanes exchanged in one cycle.
    pub lanes: Rate,
    /// Cycles from an exchange to an instruction that uses its result.
    pub latency_cycles: Cycles,
}

/// The hardware behind a derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Datapath {
    /// One instruction exchanges and subtracts.
    Dedicated,
    /// The ALU subtracts after general shuffles: one for a fine derivative, two for a coarse one.
    Shuffles,
}

/// Which lanes a derivative subtracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DerivativeKind {
    /// The quad's top row or left column, for all four lanes.
    Coarse,
    /// Each lane's own row or column.
    Fine,
}

declare_counters! {
    pub struct CrossbarCounters {
        "crossbar." {
            /// Derivatives taken, by warp.
            derivatives: u64 = "instructions",
        }
    }
}

impl CrossbarConfig {
    pub(crate) fn default_granularity(&self) -> Granularity {
        match self.default_derivative {
            DerivativeKind::Coarse => Granularity::Coarse,
            DerivativeKind::Fine => Granularity::Fine,
        }
    }

    /// The machine instructions of one derivative.
    pub(super) fn instructions(&self, granularity: Granularity) -> &'static [Pipe] {
        match (self.datapath, granularity) {
            (Datapath::Dedicated, _) => &[Pipe::Crossbar],
            (Datapath::Shuffles, Granularity::Fine) => &[Pipe::Crossbar, Pipe::Alu],
            (Datapath::Shuffles, Granularity::Coarse) => {
                &[Pipe::Crossbar, Pipe::Crossbar, Pipe::Alu]
            }
        }
    }
}
