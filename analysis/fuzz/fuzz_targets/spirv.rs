//! A SPIR-V module, compiled for both stages.
#![no_main]

use fragsim_shader::{CompileOptions, compile, ir::Stage};

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    let words: Vec<_> = module.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let (name, entry_point) = (String::new(), "main".into());
    let shader = fragsim_trace::Shader {
        name,
        spirv: words.into(),
        entry_point,
        specialization: vec![],
        defines: vec![],
    };
    for stage in [Stage::Vertex, Stage::Fragment] {
        _ = compile(&shader, &CompileOptions { stage, ..CompileOptions::default() });
    }
});
