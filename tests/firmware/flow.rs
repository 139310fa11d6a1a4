//! The flow config.
