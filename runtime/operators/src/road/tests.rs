//! The road operators together, on synthetic scenes.
