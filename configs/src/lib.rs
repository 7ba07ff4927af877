//! GPU presets for fragsim, and overlays on them.
