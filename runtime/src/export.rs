//! How a project's crate tells the `lenslet` tool about its functions.

/// Lists the functions of this crate that a config can `use`, each after its kind: `source`, `map`, `reduce`, `filter`
/// or `sink`.
///
/// Write it once, in `src/lib.rs`. Each type must be public there, by `pub use` if it is declared in a module, or by
/// `pub type` if it is generic. The types of their results need no listing: every function that takes any stream takes
/// them, and so do `json_lines` and `stdout` if they implement serde's `Serialize`. Those that implement
/// [`Wire`](crate::Wire) also travel. List a type after `payload` if it only arrives, by `subscribe` or `replay`.
///
/// ```
/// pub use lenslet::operators::{Sequence, Pass};
///
/// lenslet::export!(source Sequence, map Pass);
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! export {
    (@trait source $name:ident) => { const _: $crate::About = <$name as $crate::Source>::ABOUT; };
    (@trait map $name:ident) => { const _: $crate::About = <$name as $crate::Map>::ABOUT; };
    (@trait reduce $name:ident) => { const _: $crate::About = <$name as $crate::Reduce>::ABOUT; };
    (@trait filter $name:ident) => { const _: $crate::About = <$name as $crate::Filter>::ABOUT; };
    (@trait sink $name:ident) => { const _: $crate::About = <$name as $crate::Sink>::ABOUT; };
    (@trait payload $name:ident) => { const _: &str = <$name as $crate::Payload>::NAME; };
    (@trait $other:ident $name:ident) => {
        compile_error!(concat!("`", stringify!($other), "` is no kind; write source, map, reduce, filter, sink or payload"));
    };
    ($($kind:ident $name:ident),* $(,)?) => {
        // These make a wrong kind or a private type an error here, and not in generated code.
        $($crate::export!(@trait $kind $name);)*
        #[doc(hidden)]
        pub mod lenslet_exports {
            $(pub use super::$name;)*
        }

        // The list stays tokens, for the tool's host program to expand where it knows the plan compiler's types.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! lenslet_exports {
            () => { exported!($($kind $name),*) };
        }
    };
}
