//! A whole recording, or else the description of a frame, which is given right checksums.
#![no_main]

use fragsim_fuzz::{Sample, write};
use std::sync::LazyLock;

static SAMPLE: LazyLock<Sample> = LazyLock::new(Sample::record);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = match input.starts_with(b"\x89FTRACE") {
        true => write("r.ftrace", input),
        false => write("r.ftrace", &SAMPLE.with_description(input)),
    };
    if let Ok(reader) = fragsim_format::Reader::open(path) {
        (0..reader.numbers().len()).for_each(|index| _ = reader.frame(index));
    }
});
