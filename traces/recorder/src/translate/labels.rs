//! Debug labels, which name passes and draws.

use crate::program::Op;

/// The debug labels of a queue.
#[derive(Clone, Default)]
pub struct Labels {
    pub open: Vec<String>,
    /// The label for the next draw alone.
    pub single: Option<String>,
}

impl Labels {
    pub fn follow(&mut self, op: &Op) {
        match op {
            Op::OpenLabel(label) => self.open.push(label.clone()),
            Op::CloseLabel => _ = self.open.pop(),
            Op::Label(label) => self.single = Some(label.clone()),
            Op::Draw(_) => self.single = None,
            _ => {}
        }
    }
}
