//! How a GPU is divided into partitions.

use crate::engine::{LinkConfig, PowerOfTwo};
use crate::units::front_end::pattern::Pattern;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::num::NonZeroU16;

/// The partitions. Each has its own stages from the bin reader or rasterizer to the ROP, so the
/// rates, links and caches of those stages are for one partition.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartitionConfig {
    /// Cores in each partition, or `All` for one partition. Where it does not divide `core.count`,
    /// the cores are spread evenly over the fewest partitions that hold them.
    pub cores: PartitionCores,
    /// The width and height in pixels of the tiles that are interleaved among the partitions.
    /// With the binner, they take whole bins instead.
    pub tile_side: PowerOfTwo<16, 4096>,
    /// How those tiles are interleaved, and bins too if their assignment is fixed.
    pub pattern: Pattern,
    /// Samples of one pixel that the fine rasterizer, the depth tests and the ROP take at the cost
    /// of one. Per-sample shading gains nothing from it after the early test.
    pub parallel_samples: PowerOfTwo<1, 16>,
    /// The link from the distributor to each of several partitions, in triangles.
    pub input: LinkConfig,
}

/// A number of cores, or `None` for all. It is written as the number or as `All`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartitionCores(pub Option<NonZeroU16>);

impl Serialize for PartitionCores {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(cores) => cores.serialize(serializer),
            None => serializer.serialize_unit_variant("PartitionCores", 0, "All"),
        }
    }
}

impl<'de> Deserialize<'de> for PartitionCores {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CoresVisitor)
    }
}

struct CoresVisitor;

impl de::Visitor<'_> for CoresVisitor {
    type Value = PartitionCores;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("`All`, or from 1 to 256")
    }

    fn visit_u64<E: de::Error>(self, cores: u64) -> Result<Self::Value, E> {
        let fitting =
            u16::try_from(cores).ok().filter(|&cores| cores <= 256).and_then(NonZeroU16::new);
        let refusal = || E::custom(format!("{cores} is not `All`, or from 1 to 256"));
        fitting.map(|cores| PartitionCores(Some(cores))).ok_or_else(refusal)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        let refusal = || E::custom(format!("`{name}` is not `All`, or from 1 to 256"));
        (name == "All").then_some(PartitionCores(None)).ok_or_else(refusal)
    }
}
