//! A cycle-approximate model of a GPU's fragment stage.
