//! The foreground config.
