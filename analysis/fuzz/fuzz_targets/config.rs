//! A config file, a NUL, and its overlays, one on each line.
#![no_main]

use fragsim_fuzz::{lines, split, write};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (file, overlays) = split(input);
    let (path, overlays) = (write("c.ron", file), lines(overlays));
    let overlays: Vec<_> = overlays.iter().map(String::as_str).collect();
    let config = fragsim_configs::load::<fragsim_sim::Config>(&path.to_string_lossy(), &overlays);
    _ = config.map(|config| config.check());
});
