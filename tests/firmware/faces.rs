//! Firmware with faces.
