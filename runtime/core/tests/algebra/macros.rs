//! Functions on counts, in a line each.

/// Each has the value `amount`, and gives an `Option`.
macro_rules! maps {
    ($($name:ident($about:expr): $input:ty = |$cx:pat_param, $in:pat_param| $result:expr;)+) => {$(
        pub(crate) struct $name;

        impl Map for $name {
            type Input<'a> = $input;
            type Output = u64;
            const ABOUT: About = $about.values(&[AMOUNT.spec()]);

            fn needs(_: &Values, _: &[Shape]) -> Needs {
                Needs::default()
            }

            fn map($cx: &mut Context<'_>, $in: Self::Input<'_>, output: &mut u64) -> Outcome {
                $result.map_or(Outcome::Nothing, |result| {
                    *output = result;
                    Outcome::Ready
                })
            }
        }
    )+};
}

/// As in the algebra, each turns its state and an input into its next state and a result.
macro_rules! reduces {
    ($($name:ident($about:expr): $state:ty = |$old:pat_param, $in:pat_param| $step:expr;)+) => {$(
        pub(crate) struct $name($state);

        impl Reduce for $name {
            type Input<'a> = &'a u64;
            type Output = u64;
            const ABOUT: About = $about;

            fn needs(_: &Values, _: &[Shape]) -> Needs {
                Needs::default()
            }

            fn new(_: &Values, _: &[Shape]) -> Self {
                Self(Default::default())
            }

            fn reset(&mut self) {
                self.0 = Default::default();
            }

            fn reduce(&mut self, _: &mut Context<'_>, &$in: &u64, output: &mut u64) -> Outcome {
                let $old = self.0;
                (self.0, *output) = $step;
                Outcome::Ready
            }
        }
    )+};
}
