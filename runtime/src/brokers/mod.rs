//! The functions for brokers.

pub(crate) mod operators {}

pub(crate) mod payload {}
