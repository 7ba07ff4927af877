//! The ends of a link.

use super::{Link, LinkConfig, Payload, Waker};
use std::cell::{RefCell, RefMut};
use std::rc::Rc;

/// One end of a [`Link`]. It is all that two units have in common.
pub struct Port<T>(Rc<RefCell<Link<T>>>);

impl<T> Clone for Port<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A link of any kind, as a report of a deadlock sees it.
pub trait Blockable {
    /// Whether the sender is waiting for room.
    fn is_full(&self) -> bool;
}

impl<T: Payload> Blockable for RefCell<Link<T>> {
    fn is_full(&self) -> bool {
        self.borrow().is_full()
    }
}

impl<T: Payload + 'static> Port<T> {
    /// The sending end of a new link, which [`Graph::connect`](super::Graph::connect) completes.
    pub fn new(config: LinkConfig, sender: &Waker) -> Self {
        Self(Rc::new(RefCell::new(Link::new(config, sender.clone()))))
    }

    /// The link, for the length of a tick.
    #[inline(always)]
    pub fn open(&self) -> RefMut<'_, Link<T>> {
        self.0.borrow_mut()
    }

    pub(super) fn as_blockable(&self) -> Rc<dyn Blockable> {
        self.0.clone()
    }
}
