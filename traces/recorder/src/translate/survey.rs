//! Follows the layouts of images, in every frame, since a copy must name the true one.

use crate::program::{ImageObject, Objects, Op, Plane, Subject, Transition};
use ash::vk;
use std::{collections::HashMap, sync::Arc};

/// The layouts that a batch leaves behind.
#[derive(Default)]
pub struct Survey {
    pub layouts: HashMap<Plane, vk::ImageLayout>,
}

impl Survey {
    pub fn follow(&mut self, objects: &Objects, op: &Op) {
        let Op::Barrier(transitions) = op else { return };
        // A barrier that keeps the layout need not name the true one.
        for transition in transitions.iter().filter(|it| it.from != it.to || it.is_attachment()) {
            if let Some((_, planes)) = transition.planes(objects) {
                self.layouts.extend(planes.into_iter().map(|plane| (plane, transition.to)));
            }
        }
    }
}

impl Transition {
    fn is_attachment(&self) -> bool {
        matches!(self.subject, Subject::Attachment { .. })
    }

    pub fn planes<'a>(&self, objects: &'a Objects) -> Option<(&'a Arc<ImageObject>, Vec<Plane>)> {
        match self.subject {
            Subject::Range(image, range) => {
                let image = objects.images.get(&image)?;
                Some((image, image.planes(range).collect()))
            }
            Subject::Attachment { view, is_stencil } => {
                let view = objects.views.get(&view)?;
                // An attachment has all of its image's aspects, whatever its view says.
                let range = view.range.aspect_mask(view.image.everything().aspect_mask);
                let planes = view.image.planes(range).filter(|it| it.is_stencil == is_stencil);
                Some((&view.image, planes.collect()))
            }
        }
    }
}
