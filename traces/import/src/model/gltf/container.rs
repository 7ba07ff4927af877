//! Where a glTF file keeps its JSON and its bytes: in GLB chunks, data URIs or files beside it.

use super::schema::{Document, Preface, within};
use crate::model::{Files, files};
use crate::{ImportError, assets, limits};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 4] = [
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub struct Container<'a> {
    pub document: Document,
    pub buffers: Vec<Cow<'a, [u8]>>,
    /// The optional extensions that are not followed.
    pub ignored_extensions: Vec<String>,
}

pub fn open<'a>(
    path: &Path,
    bytes: &'a [u8],
    files: &mut Files,
) -> Result<Container<'a>, ImportError> {
    let refuse = |cause: String| ImportError::new(path.display(), cause);
    let (json, binary) = split_chunks(bytes).map_err(refuse)?;
    let json = &prepare(assets::decode(json).trim_end_matches('\0')).map_err(refuse)?;
    let malformed = |error: serde_json::Error| {
        let (text, line, column) = (error.to_string(), error.line(), error.column());
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        ImportError::new(format!("{}:{line}:{column}", path.display()), cause)
    };
    // Another version or a required extension may change the shape of the rest.
    let preface = serde_json::from_slice(json).map_err(malformed)?;
    let ignored_extensions = check_support(preface).map_err(refuse)?;
    let document: Document = serde_json::from_slice(json).map_err(malformed)?;
    let buffers = document.buffers.iter().enumerate().map(|(index, buffer)| {
        let bytes = match (&buffer.uri, binary) {
            (Some(uri), _) => resolve(path, uri).and_then(|target| match target {
                Target::Data(bytes) => Ok(bytes.into()),
                Target::File(path) => files.read(&path).map(Cow::from),
            }),
            (None, Some(binary)) if index == 0 => Ok(binary.into()),
            (None, _) => Ok(Cow::default()),
        };
        bytes.map_err(within("buffer", index))
    });
    let buffers = buffers.collect::<Result<_, _>>().map_err(refuse)?;
    Ok(Container { document, buffers, ignored_extensions })
}

/// Holds the objects to their limit, as each takes far more memory than text. Also blanks each `.0`:
/// glTF lets an integer end so, and serde does not.
fn prepare(json: &str) -> Result<Vec<u8>, String> {
    let (mut json, mut at, mut objects, mut is_quoted) = (json.as_bytes().to_vec(), 0, 0, false);
    while let Some(&byte) = json.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' => is_quoted = !is_quoted,
            b'{' if !is_quoted => objects += 1,
            b'.' if !is_quoted => {
                let end = at + 1 + json[at + 1..].iter().take_while(|&&next| next == b'0').count();
                if !json.get(end).is_some_and(u8::is_ascii_alphanumeric) {
                    json[at..end].fill(b' ');
                }
            }
            _ => {}
        }
        at += 1;
    }
    match objects > limits::GLTF_OBJECTS {
        true => Err(format!("its JSON has more than {} objects", limits::GLTF_OBJECTS)),
        false => Ok(json),
    }
}

/// Returns the optional extensions that are not supported.
fn check_support(preface: Preface) -> Result<Vec<String>, String> {
    let is_unknown = |name: &String| !EXTENSIONS.contains(&name.as_str());
    match &*preface.asset.version {
        "" => return Err("it has no `asset.version`, so it is not glTF".into()),
        version if version.starts_with('2') => {}
        version => return Err(format!("it is glTF {version}, and only 2.0 is supported")),
    }
    match preface.extensions_required.into_iter().find(is_unknown) {
        Some(name) => Err(format!(
            "it requires the extension `{name}`, which is not supported; export it without that"
        )),
        None => Ok(preface.extensions_used.into_iter().filter(is_unknown).collect()),
    }
}

/// The JSON, and the binary chunk of a GLB file that has one.
fn split_chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), String> {
    const CUT_SHORT: &str = "the file ends too soon";
    let Some(mut rest) = bytes.strip_prefix(b"glTF") else { return Ok((bytes, None)) };
    let pair = |rest: &mut &[u8]| {
        let words: [[u8; 4]; 2] = bytemuck::pod_read_unaligned(rest.split_off(..8)?);
        Some((u32::from_le_bytes(words[0]) as usize, words[1]))
    };
    let (version, _) = pair(&mut rest).ok_or(CUT_SHORT)?;
    if version != 2 {
        return Err(format!("it is GLB {version}, and only 2 is supported"));
    }
    let mut chunks = Vec::new();
    while chunks.len() < 2
        && let Some((length, kind)) = pair(&mut rest)
    {
        chunks.push((kind, rest.split_off(..length).ok_or(CUT_SHORT)?));
    }
    let chunk = |wanted: &[u8; 4]| chunks.iter().find(|(kind, _)| kind == wanted).map(|it| it.1);
    Ok((chunk(b"JSON").ok_or("it has no JSON chunk")?, chunk(b"BIN\0")))
}

pub enum Target {
    Data(Vec<u8>),
    File(PathBuf),
}

/// What a URI in the file at `path` stands for. Nothing is ever fetched.
pub fn resolve(path: &Path, uri: &str) -> Result<Target, String> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (_, text) = data.split_once(";base64,").ok_or("its data URI is not base64")?;
        let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('='));
        return bytes.map(Target::Data).map_err(|error| format!("its base64 is damaged: {error}"));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    if files::is_absolute(&name) {
        return Err(format!("`{uri}` is not a path relative to the model, so it is not read"));
    }
    Ok(Target::File(assets::beside(path, &name)))
}
