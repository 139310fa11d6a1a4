//! A project's own functions and payloads, as its host program adds them to the catalogue.

use std::{marker::PhantomData, sync::OnceLock};

use lenslet::{
    Error, Wire,
    operators::{self, AmqpPublish, AmqpSubscribe, MqttPublish, MqttSubscribe, Publish, Replay, Subscribe},
};
use lenslet_core::{Function, Payload, PayloadType};
use serde::Serialize;

use super::{
    catalogue::{self, Entry},
    interned,
    parse::LIST_MAP,
    routes::ROUTERS,
};

static INSTALLED: OnceLock<Exports> = OnceLock::new();

/// What [`exported!`](crate::exported) makes of the list in `lenslet::export!`.
#[derive(Debug, Default)]
pub struct Exports {
    functions: Vec<Entry>,
    /// The types that they give which have a form in JSON.
    records: Vec<PayloadType>,
    /// And those that implement `Wire`.
    travellers: Vec<Traveller>,
}

/// A type that travels, and the functions that carry it.
#[derive(Clone, Debug)]
pub(super) struct Traveller {
    pub(super) payload: PayloadType,
    pub(super) entries: [Entry; 8],
}

impl Traveller {
    /// `T`, which generated code calls `rust`.
    pub(super) fn of<T: Wire>(rust: &str) -> Self {
        let entry = |function, name: &str| Entry {
            function,
            rust: Some(interned::name(&format!("{name}<{rust}>"))),
            reads_any: false,
            then: None,
        };
        let entries = [
            entry(Function::sink::<Publish<T>>(), "Publish"),
            entry(Function::source::<Subscribe<T>>(), "Subscribe"),
            entry(Function::sink::<operators::Record<T>>(), "Record"),
            entry(Function::source::<Replay<T>>(), "Replay"),
            entry(Function::sink::<AmqpPublish<T>>(), "AmqpPublish"),
            entry(Function::source::<AmqpSubscribe<T>>(), "AmqpSubscribe"),
            entry(Function::sink::<MqttPublish<T>>(), "MqttPublish"),
            entry(Function::source::<MqttSubscribe<T>>(), "MqttSubscribe"),
        ];
        Self { payload: PayloadType::of::<T>(), entries }
    }
}

/// The [`Exports`](crate::compiler::Exports) of these types in the crate or module `own`.
#[macro_export]
macro_rules! exported {
    (@add $exports:ident payload $name:ident) => {
        $crate::exported!(@type $exports own::$name, concat!("own::", stringify!($name)))
    };
    (@add $exports:ident $kind:ident $name:ident) => {{
        let function = $crate::compiler::exports::algebra::Function::$kind::<own::$name>();
        $exports.add_function(function, concat!("own::", stringify!($name)));
        $crate::exported!(@gives $exports $kind $name);
    }};
    (@gives $exports:ident source $name:ident) => { $crate::exported!(@output $exports $name Source) };
    (@gives $exports:ident map $name:ident) => { $crate::exported!(@output $exports $name Map) };
    (@gives $exports:ident reduce $name:ident) => { $crate::exported!(@output $exports $name Reduce) };
    (@gives $exports:ident $other:ident $name:ident) => {};
    (@output $exports:ident $name:ident $trait:ident) => {
        $crate::exported!(
            @type $exports <own::$name as $crate::compiler::exports::algebra::$trait>::Output,
            concat!("<own::", stringify!($name), " as lenslet::", stringify!($trait), ">::Output")
        )
    };
    (@type $exports:ident $type:ty, $rust:expr) => {{
        #[allow(unused_imports)]
        use $crate::compiler::exports::{Given, NoRecord, NoTravel, Record, Travel};
        let given = Given::<$type>(::std::marker::PhantomData);
        (&given).add_record(&mut $exports);
        (&given).add_traveller(&mut $exports, $rust);
    }};
    ($($kind:ident $name:ident),*) => {{
        #[allow(unused_mut)]
        let mut exports = $crate::compiler::Exports::default();
        $($crate::exported!(@add exports $kind $name);)*
        exports
    }};
}

pub use lenslet_core as algebra;

/// Stands for the type `T`. Its `add_record` is [`Record`]'s if `T` has a form in JSON, because rustc tries that
/// before [`NoRecord`]'s, which needs one more reference. [`Travel`] and [`NoTravel`] work alike.
#[derive(Debug)]
pub struct Given<T>(pub PhantomData<T>);

/// See [`Given`].
pub trait Record {
    /// Lets the sinks that write JSON read the type.
    fn add_record(&self, exports: &mut Exports);
}

/// See [`Given`].
pub trait NoRecord {
    /// Adds nothing.
    fn add_record(&self, _: &mut Exports) {}
}

impl<T> NoRecord for &Given<T> {}

impl<T: Payload + Serialize> Record for Given<T> {
    fn add_record(&self, exports: &mut Exports) {
        exports.records.push(PayloadType::of::<T>());
    }
}

/// See [`Given`].
pub trait Travel {
    /// Lets the type, which generated code calls `rust`, be published, recorded and sent between nodes.
    fn add_traveller(&self, exports: &mut Exports, rust: &str);
}

/// See [`Given`].
pub trait NoTravel {
    /// Adds nothing.
    fn add_traveller(&self, _: &mut Exports, _: &str) {}
}

impl<T> NoTravel for &Given<T> {}

impl<T: Wire> Travel for Given<T> {
    fn add_traveller(&self, exports: &mut Exports, rust: &str) {
        exports.travellers.push(Traveller::of::<T>(rust));
    }
}

impl Exports {
    /// Adds `function`, whose type generated code calls `rust`.
    pub fn add_function(&mut self, function: Function, rust: &'static str) {
        self.functions.push(Entry { function, rust: Some(rust), reads_any: false, then: None });
    }

    /// Makes them part of the catalogue, for the rest of this process.
    ///
    /// They hide built-in functions of their names, so that no release breaks a project by adding one.
    pub fn install(self) -> Result<(), Error> {
        let of_the_algebra = catalogue::catalogue().into_iter().filter(|entry| entry.rust.is_none());
        let mut taken: Vec<_> = of_the_algebra.map(|entry| entry.name()).collect();
        taken.extend(ROUTERS.iter().map(|router| router.name).chain([LIST_MAP]));
        for (place, function) in self.functions.iter().enumerate() {
            let (name, rust) = (function.name(), function.rust.unwrap_or_default().trim_start_matches("own::"));
            let clashes = |other: &Entry| other.name() == name && !overloads(&other.function, &function.function);
            if taken.contains(&name) || self.functions[..place].iter().any(clashes) {
                let cause = format!("`{rust}` calls itself \"{name}\", as another function already does");
                return Err(Error::input(format!("{cause}; give it another name in its `About`")));
            }
        }
        INSTALLED.get_or_init(|| self);
        Ok(())
    }
}

/// Whether they are one generic function for two types, as a connector's are.
fn overloads(one: &Function, other: &Function) -> bool {
    let is_one_function =
        (one.kind, one.about.help, one.about.values) == (other.kind, other.about.help, other.about.values);
    is_one_function && (one.inputs, one.output) != (other.inputs, other.output)
}

pub(super) fn functions() -> &'static [Entry] {
    INSTALLED.get().map_or(&[], |exports| &exports.functions)
}

pub(super) fn records() -> &'static [PayloadType] {
    INSTALLED.get().map_or(&[], |exports| &exports.records)
}

pub(super) fn travellers() -> &'static [Traveller] {
    INSTALLED.get().map_or(&[], |exports| &exports.travellers)
}

#[cfg(test)]
mod tests {
    mod own {
        pub(super) use lenslet::operators::{Components, Pass};
        pub(super) type Level = f64;
        pub(super) type Counts = lenslet::operators::MqttJson<u64>;
        pub(super) type Levels = lenslet::operators::MqttJson<f64>;
    }

    #[test]
    fn a_generic_function_can_be_exported_once_for_each_type() {
        let exports = exported!(sink Counts, sink Levels, sink Counts, map Pass);
        let overloads =
            |other: usize| super::overloads(&exports.functions[0].function, &exports.functions[other].function);
        assert_eq!([1, 2, 3].map(overloads), [true, false, false]);
    }

    #[test]
    fn only_the_types_that_implement_wire_travel() {
        let exports = exported!(map Pass, map Components, payload Level);
        let subscribers: Vec<_> = exports.travellers.iter().filter_map(|it| it.entries[1].rust).collect();
        assert_eq!(subscribers, ["Subscribe<<own::Pass as lenslet::Map>::Output>", "Subscribe<own::Level>"]);
    }
}
