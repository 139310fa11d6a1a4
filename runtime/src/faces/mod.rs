//! The functions for faces.

pub(crate) mod operators {}

pub(crate) mod payload {}
