//! The link between boxes.
