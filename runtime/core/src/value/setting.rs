//! What a value is set to.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::figure::{Figure, Figures, Points};

/// The most numbers in a list. Lists are inline, so that changing one in a lane touches no heap.
const MAX_NUMBERS: usize = 8;

/// A setting of any type, as a config or a flag gives it.
///
/// A `bool`, a number, an array of up to eight numbers and a `&str` each convert into one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// `true` or `false`.
    #[doc(hidden)]
    Flag(bool),
    /// A number, whole or not: `30` and `30.0` are the same.
    #[doc(hidden)]
    Number(f64),
    /// A short list of numbers.
    #[doc(hidden)]
    Numbers(Numbers),
    /// Text, a path, or one of a value's choices.
    #[doc(hidden)]
    Text(String),
    /// Positions.
    #[doc(hidden)]
    Points(Points),
    /// Named lines or polygons.
    #[doc(hidden)]
    Figures(Figures),
}

/// The numbers of a [`Setting::Numbers`].
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers(heapless::Vec<f64, MAX_NUMBERS>);

impl core::ops::Deref for Numbers {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl Setting {
    /// A list, or `None` if it is longer than any value's.
    #[doc(hidden)]
    pub fn numbers(numbers: &[f64]) -> Option<Self> {
        heapless::Vec::from_slice(numbers).ok().map(|numbers| Self::Numbers(Numbers(numbers)))
    }

    /// Positions, each x then y.
    pub fn points(points: &[[f32; 2]]) -> Self {
        Self::Points(Points(points.into()))
    }

    /// Lines or polygons, each with its name.
    pub fn figures(figures: &[(&str, &[[f32; 2]])]) -> Self {
        let figure =
            |&(name, points): &(&str, &[[f32; 2]])| Figure { name: name.into(), points: Points(points.into()) };
        Self::Figures(Figures(figures.iter().map(figure).collect()))
    }

    /// Text stays in the memory that it has, if that is enough.
    pub(super) fn overwrite(&mut self, new: &Self) {
        match (self, new) {
            (Self::Text(own), Self::Text(new)) => own.clone_from(new),
            (own, new) => *own = new.clone(),
        }
    }

    fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { 0.0 }
    }

    fn array<const N: usize>(&self) -> [f64; N] {
        if let Self::Numbers(numbers) = self { numbers[..].try_into().unwrap_or([0.0; N]) } else { [0.0; N] }
    }
}

/// As TOML.
impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(formatter, "{flag}"),
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Text(text) => write!(formatter, "{text:?}"),
            Self::Points(points) => points.fmt(formatter),
            Self::Figures(figures) => figures.fmt(formatter),
            Self::Numbers(numbers) => {
                formatter.write_str("[")?;
                for (index, number) in numbers.iter().enumerate() {
                    write!(formatter, "{}{number}", if index == 0 { "" } else { ", " })?;
                }
                formatter.write_str("]")
            }
        }
    }
}

impl From<bool> for Setting {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i32> for Setting {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<f64> for Setting {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Setting {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<f64>, const N: usize> From<[T; N]> for Setting {
    fn from(numbers: [T; N]) -> Self {
        const { assert!(N <= MAX_NUMBERS) };
        Self::Numbers(Numbers(numbers.into_iter().map(Into::into).collect()))
    }
}

/// The Rust types that a [`Value`](crate::Value) can have. A setting is checked against its value's domain before
/// it is stored, so reading cannot fail.
pub trait FromSetting {
    /// The type that is read.
    type Borrowed<'a>;

    /// Reads a checked setting.
    fn read(setting: &Setting) -> Self::Borrowed<'_>;
}

macro_rules! from_setting {
    ($($type:ty => $borrowed:ty: |$setting:ident| $read:expr;)+) => {$(
        impl FromSetting for $type {
            type Borrowed<'a> = $borrowed;

            fn read($setting: &Setting) -> Self::Borrowed<'_> {
                $read
            }
        }
    )+};
}

from_setting! {
    bool => bool: |setting| *setting == Setting::Flag(true);
    usize => usize: |setting| setting.number() as usize;
    f32 => f32: |setting| setting.number() as f32;
    Option<f32> => Option<f32>: |setting| matches!(setting, Setting::Number(_)).then(|| setting.number() as f32);
    [usize; 2] => [usize; 2]: |setting| setting.array().map(|number| number as usize);
    [f32; 4] => [f32; 4]: |setting| setting.array().map(|number| number as f32);
    String => &'a str: |setting| if let Setting::Text(text) = setting { text } else { "" };
    Vec<[f32; 2]> => &'a [[f32; 2]]: |setting| if let Setting::Points(points) = setting { points } else { &[] };
    Vec<Figure> => &'a [Figure]: |setting| if let Setting::Figures(figures) = setting { figures } else { &[] };
}
