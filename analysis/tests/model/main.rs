//! The simulator against closed forms, a plain reference renderer, and itself.

mod closed_forms;
mod commands;
mod depth_placement;
mod properties;
mod support;
