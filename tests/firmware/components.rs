//! The components config.
