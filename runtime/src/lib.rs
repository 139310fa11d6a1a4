//! A firmware-style runtime for smart cameras.
