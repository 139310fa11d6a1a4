//! The functions for motion.
