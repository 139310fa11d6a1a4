//! From raw frames to frames.
