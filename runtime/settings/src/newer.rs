//! Telling that a file or a message is of a later release, before anything else about it is judged.

use std::fmt;

use serde::{
    Deserializer as _,
    de::{IgnoredAny, MapAccess, Visitor},
};

/// A version that this release does not read. Whatever has it must be left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Newer {
    found: u64,
    known: u64,
}

impl Newer {
    pub(crate) const REMEDY: &str = "update the firmware or the tool";

    /// Refuses a version that was `found`, if it is above the latest that is `known`.
    pub fn check(found: impl Into<u64>, known: impl Into<u64>) -> Result<(), Self> {
        let (found, known) = (found.into(), known.into());
        if found > known { Err(Self { found, known }) } else { Ok(()) }
    }

    /// Likewise for the `version` of a JSON object, if it has one. What follows that is not read, and may be cut off.
    pub fn check_json(json: &[u8], known: impl Into<u64>) -> Result<(), Self> {
        Self::check(version_in(json), known)
    }

    pub(crate) fn cause(self) -> String {
        format!("this is of version {}, newer than the version {} that this Lenslet reads", self.found, self.known)
    }
}

impl fmt::Display for Newer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause(), Self::REMEDY)
    }
}

/// 0 if there is none.
fn version_in(json: &[u8]) -> u64 {
    struct Finder<'a>(&'a mut u64);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut object: M) -> Result<(), M::Error> {
            while let Some(key) = object.next_key::<String>()? {
                if key == "version" {
                    return object.next_value().map(|version| *self.0 = version);
                }
                object.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut version = 0;
    // Stopping before the object's end counts as an error.
    drop(serde_json::Deserializer::from_slice(json).deserialize_map(Finder(&mut version)));
    version
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_objects_own_version_counts_whatever_follows_it() {
        for newer in [r#"{"version":2}"#, r#"{"a":{"version":1},"version":2,"cut": ["#, r#"{"version":2, no JSON"#] {
            assert_eq!(Newer::check_json(newer.as_bytes(), 1_u8), Err(Newer { found: 2, known: 1 }), "{newer}");
        }
        for other in ["", "{}", "[2]", r#"{"version":1}"#, r#"{"version":"2"}"#, r#"{"a":{"version":2}}"#] {
            assert_eq!(Newer::check_json(other.as_bytes(), 1_u8), Ok(()), "{other}");
        }
    }
}
