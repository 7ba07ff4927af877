//! A .ply file.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| fragsim_fuzz::model("m.ply", file));
