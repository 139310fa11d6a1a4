//! The operating system under the runtime.
