//! The parts of glTF 2.0's JSON that a still picture needs. Names are the specification's.
//!
//! Indices are not checked here: [`item`] checks each as it is followed.

use serde::Deserialize;
use std::collections::BTreeMap;

/// Declares structs whose fields may all be left out, and then have the value after `=`.
macro_rules! objects {
    ($(struct $name:ident {
        $($(#[$rename:meta])? $field:ident: $kind:ty $(= $default:expr)?,)*
    })*) => {$(
        #[derive(Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$rename])? pub $field: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: None$(.or(Some($default)))?.unwrap_or_default(),)* }
            }
        }
    )*};
}

/// Accessors, by the name of the attribute that they hold.
pub type Attributes = BTreeMap<String, usize>;

objects! {
    struct Preface {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
    }
    struct Asset {
        version: String,
    }
    struct Document {
        scene: usize,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        cameras: Vec<Camera>,
        skins: Vec<Skin>,
        meshes: Vec<Mesh>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
    }

    struct Scene {
        nodes: Vec<usize>,
    }
    struct Node {
        name: String,
        children: Vec<usize>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: [f64; 4] = [0.0, 0.0, 0.0, 1.0],
        scale: [f64; 3] = [1.0; 3],
        mesh: Option<usize>,
        skin: Option<usize>,
        weights: Option<Vec<f32>>,
        camera: Option<usize>,
    }
    struct Camera {
        perspective: Option<Lens>,
        orthographic: Option<Lens>,
    }
    struct Lens {
        yfov: f64,
        aspect_ratio: f64,
        xmag: f64,
        ymag: f64,
        znear: f64,
        zfar: f64 = f64::INFINITY,
    }
    struct Skin {
        joints: Vec<usize>,
        inverse_bind_matrices: Option<usize>,
    }

    struct Mesh {
        name: String,
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    struct Primitive {
        attributes: Attributes,
        targets: Vec<Attributes>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: u32 = 4,
    }

    struct Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")]
        shape: String,
        sparse: Option<Box<Sparse>>,
    }
    struct Sparse {
        count: usize,
        indices: SparseList,
        values: SparseList,
    }
    struct SparseList {
        buffer_view: usize,
        byte_offset: usize,
        component_type: u32,
    }
    struct BufferView {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
    }
    struct Buffer {
        uri: Option<String>,
    }

    struct Material {
        name: String,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<Box<TextureUse>>,
        occlusion_texture: Option<Box<TextureUse>>,
        emissive_texture: Option<Box<TextureUse>>,
        emissive_factor: [f32; 3],
        alpha_mode: AlphaMode,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    struct MetallicRoughness {
        base_color_factor: [f32; 4] = [1.0; 4],
        base_color_texture: Option<Box<TextureUse>>,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Option<Box<TextureUse>>,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emissive: EmissiveStrength,
    }
    struct EmissiveStrength {
        emissive_strength: f32 = 1.0,
    }
    struct TextureUse {
        index: usize,
        tex_coord: u32,
        scale: f32 = 1.0,
        strength: f32 = 1.0,
        extensions: TextureExtensions,
    }
    struct TextureExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    struct TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: [f32; 2] = [1.0; 2],
        tex_coord: Option<u32>,
    }
    struct Texture {
        source: Option<usize>,
        sampler: Option<usize>,
    }
    struct Sampler {
        mag_filter: Option<u32>,
        min_filter: Option<u32>,
        wrap_s: Option<u32>,
        wrap_t: Option<u32>,
    }
    struct Image {
        uri: Option<String>,
        buffer_view: Option<usize>,
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

/// Follows an index into a list of `kind`.
pub fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T, String> {
    list.get(index).ok_or_else(|| format!("there is no {kind} {index}"))
}

/// Says which object a fault lies in.
pub fn within(kind: &str, index: usize) -> impl Fn(String) -> String {
    move |cause| format!("{kind} {index}: {cause}")
}
