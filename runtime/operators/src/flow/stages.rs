//! Sub-volume filtering as a pipeline. Only the first stage has a memory, so the planner may replicate any other.

use lenslet_core::{About, Context, Map, Needs, Outcome, Payload, Reduce, Shape, Value, Values};
use lenslet_kernels::flow::svf::{self, Field, Pair, Superpixels, Volumes};

use super::estimators::outcome;
use crate::{
    payload::{Flow, Frame, bound},
    simd,
};

const ROUNDS: Value<usize> = Value::whole("rounds", 1, [1, 16], "Rounds of PatchMatch filtering in this stage");

/// What a stage hands on.
#[derive(Debug)]
pub struct Staged<T>(T);

macro_rules! staged {
    ($kernel:ident, $name:literal) => {
        impl Payload for Staged<$kernel> {
            const NAME: &'static str = $name;

            fn with_shape(shape: Shape) -> Self {
                Self($kernel::new(bound(shape)))
            }

            fn heap_bytes(shape: Shape) -> usize {
                $kernel::bytes(bound(shape))
            }
        }
    };
}

staged!(Pair, "pyramid_pair");
staged!(Field, "neighbour_field");
staged!(Superpixels, "superpixel_pair");
staged!(Volumes, "sub_volumes");

/// Pairs each frame with the one before, and makes their pyramids.
#[derive(Debug)]
pub struct SvfPyramids(Pair);

impl Reduce for SvfPyramids {
    type Input<'a> = &'a Frame;
    type Output = Staged<Pair>;
    const ABOUT: About = About::new("svf_pyramids", "The first stage of `svf`: pairs frames, and makes their pyramids");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).state(Pair::bytes(bound(inputs[0]))).scratch(Pair::scratch_bytes(bound(inputs[0])))
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self(Pair::new(bound(inputs[0])))
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, pair: &mut Staged<Pair>) -> Outcome {
        let estimate = self.0.advance(simd(), frame.rgb(), cx.scratch());
        pair.0.copy_from(&self.0);
        outcome(estimate)
    }
}

/// Finds the nearest-neighbour field of a pair.
#[derive(Debug)]
pub struct SvfField;

impl Map for SvfField {
    type Input<'a> = &'a Staged<Pair>;
    type Output = Staged<Field>;
    const ABOUT: About = About::new("svf_field", "A stage of `svf`: matches patches on each level of the pyramids");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).scratch(Field::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, pair: Self::Input<'_>, field: &mut Self::Output) -> Outcome {
        field.0.find(simd(), &pair.0, cx.scratch());
        Outcome::Ready
    }
}

/// Finds the superpixels of a pair.
#[derive(Debug)]
pub struct SvfSuperpixels;

impl Map for SvfSuperpixels {
    type Input<'a> = &'a Staged<Pair>;
    type Output = Staged<Superpixels>;
    const ABOUT: About = About::new("svf_superpixels", "A stage of `svf`: divides both frames into superpixels");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).scratch(Superpixels::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, pair: Self::Input<'_>, superpixels: &mut Self::Output) -> Outcome {
        superpixels.0.find(simd(), &pair.0, cx.scratch());
        Outcome::Ready
    }
}

/// Selects the sub-volumes of a pair.
#[derive(Debug)]
pub struct SvfVolumes;

impl Map for SvfVolumes {
    type Input<'a> = (&'a Staged<Pair>, &'a Staged<Field>, &'a Staged<Superpixels>);
    type Output = Staged<Volumes>;
    const ABOUT: About =
        About::new("svf_volumes", "A stage of `svf`: selects the motions to search in each superpixel").ports(&[
            "pyramids",
            "field",
            "superpixels",
        ]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, (pair, field, superpixels): Self::Input<'_>, volumes: &mut Self::Output) -> Outcome {
        if [field.0.size(), superpixels.0.size()] != [pair.0.size(); 2] {
            return Outcome::Nothing;
        }
        volumes.0.select(&pair.0, &field.0, &superpixels.0);
        Outcome::Ready
    }
}

/// Does some rounds of PatchMatch filtering.
#[derive(Debug)]
pub struct SvfFilter;

impl Map for SvfFilter {
    type Input<'a> = (&'a Staged<Pair>, &'a Staged<Volumes>);
    type Output = Staged<Volumes>;
    const ABOUT: About =
        About::new("svf_filter", "A stage of `svf`, which can follow itself: searches the sub-volumes")
            .ports(&["pyramids", "volumes"])
            .values(&[ROUNDS.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).scratch(Volumes::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, (pair, volumes): Self::Input<'_>, filtered: &mut Self::Output) -> Outcome {
        if volumes.0.size() != pair.0.size() {
            return Outcome::Nothing;
        }
        filtered.0.copy_from(&volumes.0);
        filtered.0.filter(simd(), &pair.0, cx.get(&ROUNDS), cx.scratch());
        Outcome::Ready
    }
}

/// Turns filtered sub-volumes into flow.
#[derive(Debug)]
pub struct SvfFinish;

impl Map for SvfFinish {
    type Input<'a> = (&'a Staged<Pair>, &'a Staged<Superpixels>, &'a Staged<Volumes>);
    type Output = Flow;
    const ABOUT: About = About::new("svf_finish", "The last stage of `svf`: fills occlusions, and refines the flow")
        .ports(&["pyramids", "superpixels", "volumes"]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).scratch(svf::finish_scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, (pair, superpixels, volumes): Self::Input<'_>, flow: &mut Flow) -> Outcome {
        if [superpixels.0.size(), volumes.0.size()] != [pair.0.size(); 2] {
            return Outcome::Nothing;
        }
        svf::finish(simd(), &pair.0, &superpixels.0, &volumes.0, flow.write(pair.0.size()), cx.scratch());
        Outcome::Ready
    }
}
