//! The functions for faces.
