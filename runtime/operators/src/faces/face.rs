//! A face in a picture, and whose it is.

use alloc::vec::Vec;
use core::fmt;

use lenslet_kernels::Size;
use serde::Serialize;

use crate::{
    payload::Item,
    wire::{Field, fields},
};

/// A face that a detector found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Face {
    /// Left, top, width and height, in pixels. It is not empty, and lies within its picture.
    pub bounds: [u32; 4],
    /// How many of the detector's windows agree on it. The more, the surer.
    pub votes: u32,
    /// `None` unless it was looked for in a gallery.
    pub identity: Option<Identity>,
}

/// What a gallery made of a face.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Identity {
    /// `None` for a stranger.
    pub name: Option<PersonName>,
    /// To the nearest enrolled picture: 0 for the same, and about 1.4 for one that has nothing in common with it.
    pub distance: f32,
}

/// Up to 64 bytes of text, which a lane can copy without allocating.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PersonName {
    bytes: [u8; 64],
    length: u8,
}

const UNKNOWN: &str = "unknown";

impl Face {
    /// A face of no one in particular.
    pub fn new(bounds: [u32; 4], votes: u32) -> Self {
        Self { bounds, votes, identity: None }
    }

    /// Its bounds in fractions of the `picture`.
    pub(crate) fn fractions(&self, picture: Size) -> [f32; 4] {
        core::array::from_fn(|index| self.bounds[index] as f32 / [picture.width, picture.height][index % 2] as f32)
    }

    /// Its left, top, width and height in the picture that it was found in, scaled to `size`.
    pub(super) fn scaled(&self, picture: Size, size: Size) -> [f32; 4] {
        let scales = [size.width as f32 / picture.width as f32, size.height as f32 / picture.height as f32];
        core::array::from_fn(|index| self.bounds[index] as f32 * scales[index % 2])
    }
}

impl Identity {
    /// The name, or `unknown`.
    pub fn label(&self) -> &str {
        self.name.as_ref().map_or(UNKNOWN, PersonName::as_str)
    }
}

impl PersonName {
    /// `text` as a name, or why it cannot be one.
    #[doc(hidden)]
    pub fn new(text: &str) -> Result<Self, &'static str> {
        let mut bytes = [0; 64];
        if !(1..=bytes.len()).contains(&text.len()) || text.contains(char::is_control) {
            return Err("a name is 1 to 64 bytes, with no control characters");
        } else if text == UNKNOWN {
            return Err("`unknown` is what strangers are called");
        }
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Ok(Self { bytes, length: text.len() as u8 })
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length.into()]).expect("it was made of text")
    }
}

impl fmt::Debug for PersonName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl Item for Face {
    const PLURAL: &'static str = "faces";

    fn record(&self, picture: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record<'a> {
            r#box: [f32; 4],
            votes: u32,
            #[serde(skip_serializing_if = "Option::is_none")]
            name: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            distance: Option<f32>,
        }
        let (name, distance) = self.identity.as_ref().map(|identity| (identity.label(), identity.distance)).unzip();
        Record { r#box: self.fractions(picture), votes: self.votes, name, distance }
    }
}

fields!(Face: bounds, votes, identity; if lies_within);
fields!(Identity: name, distance);

fn lies_within(face: &Face, picture: Size) -> bool {
    let [left, top, width, height] = face.bounds.map(u64::from);
    width * height > 0 && left + width <= picture.width as u64 && top + height <= picture.height as u64
}

impl Field for PersonName {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.length);
        bytes.extend(self.as_str().bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::from(u8::take(bytes)?);
        Self::new(str::from_utf8(bytes.split_off(..length)?).ok()?).ok()
    }
}
