//! A cycle-approximate simulator of a GPU's fragment stage.
