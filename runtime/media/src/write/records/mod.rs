//! Records that can be trusted.
