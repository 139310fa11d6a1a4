//! The files of faces.
