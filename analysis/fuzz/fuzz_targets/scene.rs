//! A scene file, a NUL, and its settings, one on each line.
#![no_main]

use fragsim_fuzz::{folder, lines, split, write};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (scene, settings) = split(input);
    _ = fragsim_import::import(write("s.ron", scene), &lines(settings), folder());
});
