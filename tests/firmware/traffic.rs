//! The traffic config.
