#!/usr/bin/env bash
# Adds the policy and the stage to the checkout that it is run in, and tries them.
set -euo pipefail
cp book/walk-through/youngest.rs sim/src/units/cores/scheduling/
cp book/walk-through/edge_filter.rs sim/src/units/partition/
git apply book/walk-through/wiring.patch
cargo run --example library -- demo core.scheduler=Youngest stages.edge_filter.quads_per_cycle=0.1
