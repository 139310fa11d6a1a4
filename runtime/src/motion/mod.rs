//! The functions for motion events and clips.

pub(crate) mod operators {}

pub(crate) mod payload {}
