//! The name of a line or a lane.

use alloc::string::String;
use core::fmt::{self, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

const MAX_BYTES: usize = 32;

/// Up to 32 bytes of text, which a lane can copy without allocating.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(heapless::String<MAX_BYTES>);

impl Name {
    /// The name of a figure always fits, and so does a number.
    pub fn new(text: impl fmt::Display) -> Self {
        let mut name = Self::default();
        let _ = write!(name.0, "{text}");
        name
    }
}

impl core::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.as_str().try_into().map(Self).map_err(|_| D::Error::custom("a name is too long"))
    }
}
