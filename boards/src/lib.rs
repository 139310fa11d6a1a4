//! The operating system under the runtime. Internal to Lenslet: use what the `lenslet` crate re-exports.

pub mod host;
pub mod v4l2;
