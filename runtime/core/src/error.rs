//! Why a run cannot start or go on.

use alloc::string::{String, ToString};
use core::fmt;

/// A message for the user, which names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    bad_input: bool,
}

impl Error {
    /// A flag, value or input that the user must correct. The firmware exits with 2.
    pub fn input(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), bad_input: true }
    }

    /// Anything else, such as a full disk. The firmware exits with 1.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), bad_input: false }
    }

    /// Whether it was made by [`Error::input`].
    pub fn is_bad_input(&self) -> bool {
        self.bad_input
    }

    /// The same error, after the name of the `place` where it arose.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: alloc::format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl core::error::Error for Error {}
