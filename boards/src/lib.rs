//! The operating system under the runtime. Internal to Lenslet: use what the `lenslet` crate re-exports.

pub mod host;
//! The operating system under the runtime.

pub mod v4l2;
