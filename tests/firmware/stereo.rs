//! The stereo config.
