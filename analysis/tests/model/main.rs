//! The simulator against closed forms, a plain reference renderer, and itself.

mod closed_forms;
mod commands;
mod depth_placement;
mod designs;
mod edits;
mod hardware;
mod knobs;
mod peak_rates;
mod probes;
mod properties;
mod support;
