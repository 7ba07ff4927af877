//! An OBJ file, a NUL, and the file `m.mtl`.
#![no_main]

use fragsim_fuzz::{model, split, write};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (obj, mtl) = split(input);
    write("m.mtl", mtl);
    model("m.obj", obj);
});
