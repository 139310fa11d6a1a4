//! Values: what a user can set on an operator, and within which range.

mod figure;
mod setting;
mod spec;
mod values;

pub use figure::{Figure, MAX_FIGURES};
pub use setting::{FromSetting, Setting};
pub use spec::{Binding, Domain, Value, ValueSpec};
pub use values::{ValueError, Values};
