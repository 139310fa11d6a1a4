//! Calling one operator by hand, with exactly the memory that it declares.

use alloc::{vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{About, Context, Header, Map, Needs, Outcome, Payload, Reduce, Setting, Shape, Values};

/// One operator, its values and its output. Tuples come at 30 a second.
pub(crate) struct Bench<F, Output> {
    function: F,
    values: Values,
    scratch: Vec<u8>,
    output: Output,
    pub(crate) sequence: u64,
    pub(crate) overflows: usize,
}

/// Stands for a [`Map`], which has no state.
pub(crate) struct Stateless<F>(core::marker::PhantomData<F>);

pub(crate) fn values(about: &About, settings: &[(&str, Setting)]) -> Values {
    let mut values = Values::defaults(about);
    for (name, setting) in settings {
        values.set(name, setting.clone()).unwrap();
    }
    values
}

impl<F, Output: Payload> Bench<F, Output> {
    fn with(function: F, values: Values, needs: Needs) -> Self {
        let (scratch, output) = (vec![0xa5; needs.scratch_bytes], Output::with_shape(needs.output));
        Self { function, values, scratch, output, sequence: 0, overflows: 0 }
    }

    fn call(&mut self, work: impl FnOnce(&mut F, &mut Context<'_>, &mut Output) -> Outcome) -> Option<&Output> {
        let header = Header::new(self.sequence, Duration::from_nanos(self.sequence * 1_000_000_000 / 30));
        let mut cx = Context::new(header, &self.values, &mut self.scratch);
        let outcome = work(&mut self.function, &mut cx, &mut self.output);
        self.overflows += cx.overflows();
        self.sequence += 1;
        (outcome != Outcome::Nothing).then_some(&self.output)
    }
}

impl<F: Map> Bench<Stateless<F>, F::Output> {
    pub(crate) fn of_map(settings: &[(&str, Setting)], inputs: &[Shape]) -> Self {
        let values = values(&F::ABOUT, settings);
        let needs = F::needs(&values, inputs);
        Self::with(Stateless(core::marker::PhantomData), values, needs)
    }

    pub(crate) fn map(&mut self, input: F::Input<'_>) -> Option<&F::Output> {
        self.call(|_, cx, output| F::map(cx, input, output))
    }
}

impl<F: Reduce> Bench<F, F::Output> {
    pub(crate) fn of_reduce(settings: &[(&str, Setting)], inputs: &[Shape]) -> Self {
        let values = values(&F::ABOUT, settings);
        let (function, needs) = (F::new(&values, inputs), F::needs(&values, inputs));
        Self::with(function, values, needs)
    }

    pub(crate) fn reduce(&mut self, input: F::Input<'_>) -> Option<&F::Output> {
        self.call(|function, cx, output| function.reduce(cx, input, output))
    }
}

/// `F` with `settings`, for inputs of these shapes.
pub(crate) fn map<F: Map>(settings: &[(&str, Setting)], inputs: &[Shape]) -> Bench<Stateless<F>, F::Output> {
    Bench::of_map(settings, inputs)
}

/// `F` with `settings`, for inputs of these shapes.
pub(crate) fn reduce<F: Reduce>(settings: &[(&str, Setting)], inputs: &[Shape]) -> Bench<F, F::Output> {
    Bench::of_reduce(settings, inputs)
}
