//! Cost-volume filtering.
