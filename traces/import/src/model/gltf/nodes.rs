//! The tree of nodes in a glTF file.

use super::schema::{Document, Node, item};
use crate::model::Camera;
use glam::{DMat4, DQuat, DVec2, DVec4};

/// Each node's transform to the world.
pub fn world_transforms(document: &Document) -> Result<Vec<DMat4>, String> {
    let mut transforms: Vec<_> = document.nodes.iter().map(local_transform).collect();
    let order = depth_first(document, &roots(document)?)?;
    if order.len() < transforms.len() {
        return Err("a node is its own ancestor".into());
    }
    for parent in order {
        for &child in &document.nodes[parent].children {
            transforms[child] = transforms[parent] * transforms[child];
        }
    }
    Ok(transforms)
}

/// The nodes of the default scene, or of a file with no scenes all of them.
pub fn shown(document: &Document) -> Result<Vec<usize>, String> {
    match document.scenes.is_empty() {
        true => depth_first(document, &roots(document)?),
        false => depth_first(document, &item(&document.scenes, document.scene, "scene")?.nodes),
    }
}

fn roots(document: &Document) -> Result<Vec<usize>, String> {
    let mut is_root = vec![true; document.nodes.len()];
    for &child in document.nodes.iter().flat_map(|node| &node.children) {
        item(&is_root, child, "node")?;
        is_root[child] = false;
    }
    Ok((0..is_root.len()).filter(|&node| is_root[node]).collect())
}

/// Parents come before their children.
fn depth_first(document: &Document, roots: &[usize]) -> Result<Vec<usize>, String> {
    let mut pending: Vec<_> = roots.iter().rev().copied().collect();
    let (mut order, mut is_seen) = (Vec::new(), vec![false; document.nodes.len()]);
    while let Some(node) = pending.pop() {
        pending.extend(item(&document.nodes, node, "node")?.children.iter().rev());
        if std::mem::replace(&mut is_seen[node], true) {
            return Err(format!("node {node} has more than one parent"));
        }
        order.push(node);
    }
    Ok(order)
}

fn local_transform(node: &Node) -> DMat4 {
    let rotation = DQuat::from_vec4(DVec4::from(node.rotation).normalize_or(DVec4::W));
    let (scale, translation) = (node.scale.into(), node.translation.into());
    let composed = || DMat4::from_scale_rotation_translation(scale, rotation, translation);
    node.matrix.as_deref().map_or_else(composed, DMat4::from_cols_array)
}

pub fn camera(document: &Document, index: usize, transform: DMat4) -> Result<Camera, String> {
    let camera = item(&document.cameras, index, "camera")?;
    let (lens, half_view) = match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => {
            let half_angle = DVec2::from_angle(lens.yfov / 2.0);
            (lens, [lens.aspect_ratio, 1.0].map(|side| side * half_angle.y / half_angle.x))
        }
        (None, Some(lens)) => (lens, [lens.xmag.abs(), lens.ymag.abs()]),
        (None, None) => return Err(format!("camera {index} has no projection")),
    };
    // A camera takes its node's place and direction, but not its scale.
    let [up, back] = [transform.y_axis, transform.z_axis].map(|axis| axis.truncate());
    let (right, back) = (up.cross(back).normalize(), back.normalize());
    let [right, up, back] = [right, back.cross(right), back].map(|axis| axis.extend(0.0));
    Ok(Camera {
        world_from_camera: DMat4::from_cols(right, up, back, transform.w_axis),
        is_orthographic: camera.perspective.is_none(),
        half_view,
        depth_range: [lens.znear, lens.zfar],
    })
}
