//! Lines and polygons that a user draws on the picture.

use alloc::{string::String, sync::Arc};
use core::fmt;

/// The most figures in one value.
pub const MAX_FIGURES: usize = 64;
const MAX_NAME_BYTES: usize = 32;

/// Positions, each x then y. They are shared, so that changing them in a lane allocates nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Points(pub(super) Arc<[[f32; 2]]>);

impl core::ops::Deref for Points {
    type Target = [[f32; 2]];

    fn deref(&self) -> &[[f32; 2]] {
        &self.0
    }
}

impl Points {
    /// Whether there are `min` to `max` of them, within `range`, and each differs from the one before.
    pub(super) fn fit(&self, [min, max]: [usize; 2], [low, high]: [f64; 2]) -> bool {
        (min..=max).contains(&self.len())
            && self.as_flattened().iter().all(|&number| (low..=high).contains(&number.into()))
            && self.windows(2).all(|pair| pair[0] != pair[1])
    }
}

/// As TOML, which is also Rust.
impl fmt::Display for Points {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.0)
    }
}

/// A named line or polygon.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub(super) name: String,
    pub(super) points: Points,
}

impl Figure {
    /// It matches `[a-z][a-z0-9_]*`, and has at most 32 letters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its ends or corners, in fractions of the frame.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.points
    }

    pub(super) fn is_well_named(&self) -> bool {
        self.name.len() <= MAX_NAME_BYTES
            && self.name.starts_with(|first: char| first.is_ascii_lowercase())
            && self.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    }
}

/// The figures of one value, in the order written.
#[derive(Clone, Debug, PartialEq)]
pub struct Figures(pub(super) Arc<[Figure]>);

impl core::ops::Deref for Figures {
    type Target = [Figure];

    fn deref(&self) -> &[Figure] {
        &self.0
    }
}

/// As TOML.
impl fmt::Display for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("{")?;
        for (index, Figure { name, points }) in self.iter().enumerate() {
            write!(formatter, "{} {name} = {points}", if index == 0 { "" } else { "," })?;
        }
        formatter.write_str(if self.is_empty() { "}" } else { " }" })
    }
}
