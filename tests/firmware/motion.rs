//! Firmware with motion.
