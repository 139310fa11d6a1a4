//! The files of clips.
