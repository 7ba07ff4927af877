//! What the fuzz targets share: a scratch folder with a few assets, and a small recording.

use fragsim_import::{Stage, compile_glsl, import};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A scene with every kind of field. Its shaders are SPIR-V, so that it loads quickly.
pub const SCENE: &str = r#"Scene(target: (width: 8, height: 4, format: Rgba16Float, samples: 4), draws: [
    (name: "é", mesh: "a.obj", instances: 2, vertex: "v.spv", fragment: "f.spv", defines: {"A": 1, "B": "x"},
     constants: [1, 2.5], depth: (test: Less, write: true), stencil: (test: Equal, reference: 1), blend: Over,
     resources: [Texture(image: "a.png", filter: Nearest), Sampler(anisotropy: 2), Storage(bytes: 8), Uniform(floats: [1])],
     uniforms: {}, cull: Back, scissor: (x: 1, width: 2, height: 2), sample_mask: 0b11), // The end.
])"#;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    write("a.png", include_bytes!("../../../traces/calibration/textures/rand16.png"));
    for (name, stage) in [("v.spv", Stage::Vertex), ("f.spv", Stage::Fragment)] {
        let shader = compile_glsl("empty", stage, "#version 450\nvoid main() {}", &[]).unwrap();
        write(name, &to_bytes(&shader.spirv));
    }
    folder
});

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn folder() -> &'static Path {
    FOLDER.path()
}

pub fn write(name: &str, contents: &[u8]) -> PathBuf {
    let path = folder().join(name);
    std::fs::write(&path, contents).unwrap();
    path
}

/// What comes before and after the first NUL.
pub fn split(input: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

pub fn lines(text: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(text).lines().map(String::from).collect()
}

/// Loads a model on its own, and as the mesh of a scene.
pub fn model(name: &str, contents: &[u8]) {
    // Asking for a camera that is not there stops most runs just short of compiling shaders.
    let camera = if crc32fast::hash(contents).is_multiple_of(64) { 0 } else { u32::MAX };
    _ = import(write(name, contents), &[format!("camera={camera}")], folder());
    let draw = format!(r#"(mesh: "{name}", vertex: "v.spv", fragment: "f.spv")"#);
    let scene = format!("(target: (width: 1, height: 1), draws: [{draw}])");
    _ = import(write("s.ron", scene.as_bytes()), &[], folder());
}

/// A recording of [`SCENE`].
pub struct Sample {
    pub file: Vec<u8>,
    /// Where the frame's chunk starts.
    frame_at: usize,
}

impl Sample {
    const HEADER_BYTES: usize = 32;

    pub fn record() -> Self {
        let trace = fragsim_import::load(write("s.ron", SCENE.as_bytes())).unwrap();
        let path = folder().join("sample.ftrace");
        let mut writer = fragsim_format::Writer::create(&path).unwrap();
        writer.add(&trace.frames[0]).unwrap();
        writer.finish().unwrap();
        let file = std::fs::read(path).unwrap();
        Self { frame_at: file.windows(4).rposition(|kind| kind == b"FRAM").unwrap(), file }
    }

    pub fn description(&self) -> Vec<u8> {
        let rest = &self.file[self.frame_at + Self::HEADER_BYTES..];
        zstd::decode_all(&rest[..zstd::zstd_safe::find_frame_compressed_size(rest).unwrap()])
            .unwrap()
    }

    /// The file, cut short after a frame with this description.
    pub fn with_description(&self, description: &[u8]) -> Vec<u8> {
        let stored = zstd::bulk::compress(description, 1).unwrap();
        let sizes = [stored.len(), description.len()].map(|size| (size as u64).to_le_bytes());
        let checksum = |bytes: &[u8]| crc32fast::hash(bytes).to_le_bytes();
        let header = [b"FRAM\0\0\0\0", sizes.as_flattened(), &checksum(&stored)].concat();
        [&self.file[..self.frame_at], &header, &checksum(&header), &stored].concat()
    }
}
