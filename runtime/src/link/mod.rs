//! Streams between boxes, as operators see them.

mod codec;
mod security;

pub(crate) use self::{
    codec::{Codec, describe},
    security::{INSECURE, KEY_FILE, security},
};
