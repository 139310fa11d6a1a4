//! Pins the Rust items that are promised to users.
