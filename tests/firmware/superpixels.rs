//! The superpixels config.
