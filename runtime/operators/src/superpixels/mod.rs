//! Frames divided into regions of like colour.
