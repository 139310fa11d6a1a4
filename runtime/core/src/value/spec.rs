//! Declaring a value.

use alloc::{string::String, vec::Vec};
use core::marker::PhantomData;

use crate::{Figure, Setting};

const MAX_CORNERS: usize = 64;

/// When a value can last be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// In the config only, because memory is sized from it.
    Build,
    /// Until the firmware starts.
    Start,
    /// At any time.
    Live,
}

/// The type of a value, and its default.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Domain {
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Whole(usize),
    /// Any number.
    Number(f64),
    /// Any number, or the word `"auto"`, which is the default.
    NumberOrAuto,
    /// A width and a height, in pixels.
    Size([usize; 2]),
    /// Left, top, width and height, in fractions of the frame.
    Rectangle([f64; 4]),
    /// Any text.
    Text(&'static str),
    /// Text that, if it is a relative path in a config or a settings file, starts from that file's folder.
    Path(&'static str),
    /// One of these words. The first is the default.
    Choice(&'static [&'static str]),
    /// No positions, which is the default, or from the first number of them to the second.
    Points([usize; 2]),
    /// Named figures, none by default, each with from the first number of points to the second.
    Figures([usize; 2]),
}

/// A value's declaration without its Rust type, from [`Value::spec`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueSpec {
    /// Its key in a config.
    pub name: &'static str,
    /// One line for the reference.
    pub help: &'static str,
    /// What its numbers measure, or nothing.
    #[doc(hidden)]
    pub unit: &'static str,
    /// Its type and default.
    #[doc(hidden)]
    pub domain: Domain,
    /// The least and the greatest of its numbers.
    #[doc(hidden)]
    pub range: [f64; 2],
    /// When it can last be changed.
    #[doc(hidden)]
    pub binding: Binding,
}

#[doc(hidden)]
impl ValueSpec {
    /// Its setting where the user gives none.
    pub fn default_setting(&self) -> Setting {
        match self.domain {
            Domain::Flag(flag) => flag.into(),
            Domain::Whole(number) => (number as f64).into(),
            Domain::Number(number) => number.into(),
            Domain::NumberOrAuto => "auto".into(),
            Domain::Size(size) => size.map(|side| side as f64).into(),
            Domain::Rectangle(rectangle) => rectangle.into(),
            Domain::Text(text) | Domain::Path(text) => text.into(),
            Domain::Choice(choices) => choices[0].into(),
            Domain::Points(_) => Setting::points(&[]),
            Domain::Figures(_) => Setting::figures(&[]),
        }
    }
}

/// A value of an operator, declared as a constant and read with [`Context::get`](crate::Context::get).
///
/// It reads as a `T`, except that a `String` is lent as a `&str`, and a `Vec` as a slice.
///
/// Numbers, flags, geometry and choices are live, text and paths are fixed at start, and sizes at build.
///
/// ```
/// # use lenslet_core::{About, Value};
/// const LENGTH: Value<f32> = Value::number("min_length", 10.0, [1.0, 100.0], "Shorter ones are left out").unit("px");
/// const ABOUT: About = About::new("segments", "Finds straight edges").values(&[LENGTH.spec()]);
/// ```
#[derive(Debug)]
pub struct Value<T>(ValueSpec, PhantomData<fn() -> T>);

impl<T> Value<T> {
    const fn new(name: &'static str, domain: Domain, range: [f64; 2], binding: Binding, help: &'static str) -> Self {
        Self(ValueSpec { name, help, unit: "", domain, range, binding }, PhantomData)
    }

    /// Says what its numbers measure.
    #[must_use]
    pub const fn unit(self, unit: &'static str) -> Self {
        Self(ValueSpec { unit, ..self.0 }, PhantomData)
    }

    /// Says when it can last be changed.
    #[must_use]
    pub const fn binding(self, binding: Binding) -> Self {
        Self(ValueSpec { binding, ..self.0 }, PhantomData)
    }

    /// Its entry for [`About::values`](crate::About::values).
    pub const fn spec(&self) -> ValueSpec {
        self.0
    }
}

impl Value<bool> {
    /// `true` or `false`.
    pub const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::new(name, Domain::Flag(default), [0.0, 1.0], Binding::Live, help)
    }
}

impl Value<usize> {
    /// A whole number from `min` to `max`.
    pub const fn whole(name: &'static str, default: usize, [min, max]: [usize; 2], help: &'static str) -> Self {
        assert!(min <= default && default <= max, "the default is outside the range");
        Self::new(name, Domain::Whole(default), [min as f64, max as f64], Binding::Live, help)
    }
}

impl Value<f32> {
    /// A number from `min` to `max`.
    pub const fn number(name: &'static str, default: f64, [min, max]: [f64; 2], help: &'static str) -> Self {
        assert!(min <= default && default <= max, "the default is outside the range");
        Self::new(name, Domain::Number(default), [min, max], Binding::Live, help)
    }
}

impl Value<Option<f32>> {
    /// A number from `min` to `max`, or `"auto"`, which is the default and reads as `None`.
    pub const fn number_or_auto(name: &'static str, [min, max]: [f64; 2], help: &'static str) -> Self {
        Self::new(name, Domain::NumberOrAuto, [min, max], Binding::Live, help)
    }
}

impl Value<[usize; 2]> {
    /// A width and a height, each from `min` to `max` pixels.
    pub const fn size(name: &'static str, default: [usize; 2], [min, max]: [usize; 2], help: &'static str) -> Self {
        Self::new(name, Domain::Size(default), [min as f64, max as f64], Binding::Build, help).unit("px")
    }
}

impl Value<[f32; 4]> {
    /// Left, top, width and height of a part of the frame, in fractions of it. The default is the whole frame.
    pub const fn rectangle(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Domain::Rectangle([0.0, 0.0, 1.0, 1.0]), [0.0, 1.0], Binding::Live, help)
    }
}

impl Value<String> {
    /// Any text.
    pub const fn text(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self::new(name, Domain::Text(default), [0.0; 2], Binding::Start, help)
    }

    /// A file, folder or address to read.
    pub const fn path(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self::new(name, Domain::Path(default), [0.0; 2], Binding::Start, help)
    }

    /// One of `choices`, of which the first is the default.
    pub const fn choice(name: &'static str, choices: &'static [&'static str], help: &'static str) -> Self {
        assert!(!choices.is_empty(), "a choice needs a default");
        Self::new(name, Domain::Choice(choices), [0.0; 2], Binding::Live, help)
    }
}

impl Value<Vec<[f32; 2]>> {
    /// `[[x, y], ...]`: from `min` to `max` positions in fractions of the frame, or none, which is the default.
    pub const fn points(name: &'static str, [min, max]: [usize; 2], help: &'static str) -> Self {
        Self::new(name, Domain::Points([min, max]), [0.0, 1.0], Binding::Live, help)
    }

    /// Gives its numbers another range, for positions that are not in the frame.
    #[must_use]
    pub const fn within(self, range: [f64; 2]) -> Self {
        Self(ValueSpec { range, ..self.0 }, PhantomData)
    }
}

impl Value<Vec<Figure>> {
    /// `{ name = [[x, y], [x, y]] }`: up to 64 lines, in fractions of the frame.
    pub const fn lines(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Domain::Figures([2, 2]), [0.0, 1.0], Binding::Live, help)
    }

    /// `{ name = [[x, y], ...] }`: up to 64 polygons of up to 64 corners, in fractions of the frame.
    pub const fn polygons(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Domain::Figures([3, MAX_CORNERS]), [0.0, 1.0], Binding::Live, help)
    }
}
