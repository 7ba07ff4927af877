//! Where a model is seen from.

use super::options::View;
use crate::bounds::FILL;
use crate::model::Camera;
use glam::{DMat4, DVec2, DVec3, DVec4};

/// The near plane's least distance, as a share of the far plane's.
const LEAST_NEAR: f64 = 1e-4;

pub struct Projection {
    pub view_from_world: DMat4,
    pub clip_from_view: DMat4,
    pub is_orthographic: bool,
}

/// `corners` are those of the box around the model.
pub fn choose(
    view: &View,
    cameras: &[Camera],
    corners: [DVec3; 8],
    [width, height]: [u32; 2],
) -> Result<Projection, String> {
    let aspect = f64::from(width) / f64::from(height);
    let center = (corners[0] + corners[7]) / 2.0;
    let is_aimed = view.yaw.or(view.pitch).or(view.fov).is_some();
    let own = match view.camera.filter(|_| !is_aimed) {
        Some(index) if index > 0 && index >= cameras.len() => {
            return Err(format!("there is no camera {index}: it has {}, from 0", cameras.len()));
        }
        index => index.and_then(|index| cameras.get(index)),
    };
    let framing = framing(view, corners.map(|corner| corner - center), center, aspect);
    let camera = own.unwrap_or(&framing);

    let mut world_from_camera = camera.world_from_camera;
    let eye = center + (world_from_camera.w_axis.truncate() - center) * view.distance;
    let (zoom, half_view) = (view.distance, camera.half_view);
    // The target shows all that the camera sees, and more on two sides if their shapes differ.
    let mut half_height = half_view[1].max(half_view[0] / aspect);
    match camera.is_orthographic {
        true => half_height *= zoom,
        false => world_from_camera.w_axis = eye.extend(1.0),
    }
    let view_from_world = world_from_camera.inverse();

    // Planes that hug the model cut nothing more away, and give depth its best precision.
    let depths = corners.map(|corner| -view_from_world.transform_point3(corner).z);
    let margin = (corners[0].distance(corners[7]) / 100.0).max(depths[0].abs() * 1e-5).max(1e-20);
    let [nearest, farthest] =
        [f64::min, f64::max].map(|pick| depths.into_iter().fold(depths[0], pick));
    let [near, far] =
        camera.depth_range.map(|at| if camera.is_orthographic { at } else { at * zoom });
    let far = far.min(farthest + margin);
    let near = near.max(nearest - margin).max(if own.is_some() { 0.0 } else { far * LEAST_NEAR });
    let depth = (far - near).max(margin);

    // Clip space has y pointing down.
    let x = DVec4::X / (half_height * aspect);
    let y = DVec4::NEG_Y / half_height;
    let (z, w) = match camera.is_orthographic {
        true => (DVec4::NEG_Z / depth, DVec4::W - DVec4::Z * near / depth),
        false => {
            let scale = (near + depth) / depth;
            (DVec4::new(0.0, 0.0, -scale, -1.0), DVec4::NEG_Z * near * scale)
        }
    };
    let clip_from_view = DMat4::from_cols(x, y, z, w);
    if !(clip_from_view * view_from_world).is_finite() {
        return Err("its camera has no view; `--set trace.camera=None` frames the model".into());
    }
    Ok(Projection { view_from_world, clip_from_view, is_orthographic: camera.is_orthographic })
}

/// The camera that looks at `center` from as near as shows all of the `offsets` from it.
fn framing(view: &View, offsets: [DVec3; 8], center: DVec3, aspect: f64) -> Camera {
    let turn = DMat4::from_rotation_y(view.yaw.unwrap_or(30.0).to_radians())
        * DMat4::from_rotation_x(-view.pitch.unwrap_or(20.0).to_radians());
    let half_angle = DVec2::from_angle(view.fov.unwrap_or(40.0).to_radians() / 2.0);
    let half_height = half_angle.y / half_angle.x;
    let distances = offsets.map(|offset| {
        let seen = turn.transpose().transform_vector3(offset);
        let fitting =
            seen.z + (seen.x.abs() / aspect).max(seen.y.abs()) / (half_height * f64::from(FILL));
        fitting.max(seen.z / f64::from(FILL))
    });
    let distance = distances.into_iter().fold(0.0, f64::max);
    // A lone point can be seen from anywhere.
    let back = DVec3::Z * if distance > 0.0 { distance } else { 1.0 };
    Camera {
        world_from_camera: DMat4::from_translation(center) * turn * DMat4::from_translation(back),
        is_orthographic: false,
        half_view: [0.0, half_height],
        depth_range: [0.0, f64::INFINITY],
    }
}
