//! Makes a frame's images from the planes that were copied for it.

use crate::program::Plane;
use crate::translate::Usage;
use fragsim_trace::{Image, ImageId, Subresource};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

type Planes = HashMap<Plane, Vec<u8>>;

#[derive(Default)]
pub struct Images {
    versions: Vec<Version>,
    /// The version that stands for each of the program's images at present.
    current: HashMap<ImageId, usize>,
    /// The versions that commands name, in the order of the frame's images.
    named: Vec<usize>,
    /// The program's image behind each of those.
    identities: Vec<u64>,
}

/// An image gets a new version when the host changes it in the course of a frame.
struct Version {
    image: Image,
    id: Option<ImageId>,
    /// The planes that the frame has used, whose first contents are therefore fixed.
    used: HashSet<Plane>,
    is_stencil_read: bool,
    /// For a volatile image, what the simulator will hold.
    latest: Option<Planes>,
}

/// Puts the texels of a copy in their place among the image's bytes.
fn fill(image: &mut Image, plane: Plane, texels: &[u8]) {
    let (format, total) = (image.format, image.total_bytes());
    let range = image.byte_range(plane.part.level, plane.part.layer);
    let bytes = &mut Arc::make_mut(image.bytes.get_or_insert_with(|| vec![0; total].into()))[range];
    if bytes.len() == texels.len() && !format.has_stencil() {
        return bytes.copy_from_slice(texels);
    }
    let aspect = plane.aspect(format);
    let (place, copied) = (format.aspect_bytes(aspect), texels.chunks(format.buffer_bytes(aspect)));
    for (texel, copied) in bytes.chunks_mut(format.bytes()).zip(copied) {
        texel[place.clone()].copy_from_slice(&copied[..place.len()]);
    }
}

impl Version {
    fn new(image: Image, latest: Option<Planes>) -> Self {
        let mut version =
            Self { image, id: None, used: HashSet::new(), is_stencil_read: false, latest: None };
        for (&plane, texels) in latest.iter().flatten() {
            fill(&mut version.image, plane, texels);
        }
        Self { latest, ..version }
    }
}

impl Images {
    pub fn start_batch(&mut self, usage: &Usage, before: &Planes, after: &Planes) {
        for (&id, object) in &usage.images {
            let Ok(shape) = object.shape() else { continue };
            self.current.entry(id).or_insert_with(|| {
                self.versions
                    .push(Version::new(shape.clone(), object.is_volatile().then(Planes::new)));
                self.versions.len() - 1
            });
        }
        let first_contents = |plane| {
            before.get(plane).or(after.get(plane).filter(|_| !usage.planes[plane].is_written))
        };
        let used = || usage.planes.iter().filter(|(_, used)| used.source.is_some());
        for (plane, _) in used() {
            let version = &self.versions[self.current[&plane.part.image]];
            let held = version.latest.as_ref().and_then(|latest| latest.get(plane));
            let is_changed = held.zip(first_contents(plane)).is_some_and(|(held, now)| held != now);
            if is_changed && version.used.contains(plane) {
                let shape = Image { bytes: None, ..version.image.clone() };
                self.versions.push(Version::new(shape, version.latest.clone()));
                self.current.insert(plane.part.image, self.versions.len() - 1);
            }
        }
        for (plane, used) in used() {
            let version = &mut self.versions[self.current[&plane.part.image]];
            version.is_stencil_read |= plane.is_stencil && used.is_read;
            if version.used.insert(*plane)
                && let Some(texels) = first_contents(plane)
            {
                fill(&mut version.image, *plane, texels);
                version
                    .latest
                    .iter_mut()
                    .for_each(|latest| _ = latest.insert(*plane, texels.clone()));
            }
        }
    }

    pub fn end_batch(&mut self, after: Planes) {
        for (plane, texels) in after {
            if let Some(latest) = &mut self.versions[self.current[&plane.part.image]].latest {
                latest.insert(plane, texels);
            }
        }
    }

    /// The frame's handle for one of the program's images.
    pub fn id(&mut self, image: ImageId) -> ImageId {
        let index = self.current[&image];
        *self.versions[index].id.get_or_insert_with(|| {
            self.named.push(index);
            self.identities.push(image.0 as u64);
            ImageId(self.named.len() - 1)
        })
    }

    pub fn is_stencil_read(&self, id: ImageId) -> bool {
        self.versions[self.named[id.0]].is_stencil_read
    }

    /// What the driver left in a colour subresource.
    pub fn reference(&self, part: Subresource, after: &Planes) -> Option<Image> {
        let image = &self.versions[self.current[&part.image]].image;
        let [width, height, _] = image.level_size(part.level);
        let texels = after.get(&Plane { part, is_stencil: false })?;
        Some(Image {
            bytes: Some(texels.clone().into()),
            ..Image::target(image.format, [width, height], 1)
        })
    }

    /// The frame's images, and their identities.
    pub fn finish(self) -> (Vec<Image>, Vec<u64>) {
        let images = self.named.iter().map(|&index| self.versions[index].image.clone());
        (images.collect(), self.identities)
    }
}
