//! What `warp` and `reproject` share: a map that is kept for as long as the bands keep their size and place.

use alloc::string::String;

use lenslet_core::{Context, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{
    Size,
    raster::{Sampling, Warp},
};

use super::{
    Band, Legend, Level, Reference,
    values::{NO_DATA, marker},
};
use crate::{payload::bound, simd};

pub(super) const SIZE: Value<[usize; 2]> =
    Value::size("size", [0, 0], [0, 16384], "Of the result; a side of 0 is as long as the input's");
pub(super) const SAMPLING: Value<String> =
    Value::choice("sampling", &["bilinear", "nearest"], "`nearest` makes no new levels, as classes and flags need");

/// What a map was made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Task {
    pub(super) source: Size,
    pub(super) reference: Option<Reference>,
    pub(super) size: Size,
    sampling: Sampling,
}

impl Task {
    /// `place` goes from the result to the source, in pixels from the top left corner of each.
    pub(super) fn fill(self, map: &mut Warp, place: &dyn Fn([f64; 2]) -> Option<[f64; 2]>) {
        let centred = |x, y| place([x as f64 + 0.5, y as f64 + 0.5]).map_or([f64::NAN; 2], |at| at.map(|at| at - 0.5));
        map.fill(self.source, self.size, self.sampling, &centred);
    }
}

/// Whether there is a map, and where its results lie.
#[derive(Clone, Copy, Debug)]
pub(super) enum Made {
    Nothing,
    Map(Option<Reference>),
}

#[derive(Debug)]
pub(super) struct Resampler {
    map: Warp,
    last: Option<(Task, Made)>,
}

impl Resampler {
    pub(super) fn needs(values: &Values, input: Shape) -> Needs {
        let size = sized(values.get(&SIZE), bound(input));
        Needs::output(Shape::picture(size.width, size.height)).state(Warp::heap_bytes(size))
    }

    pub(super) fn new(values: &Values, input: Shape) -> Self {
        Self { map: Warp::new(sized(values.get(&SIZE), bound(input))), last: None }
    }

    /// Resamples `band`, and first calls `make` if the map does not suit it.
    pub(super) fn resample<T: Level>(
        &mut self,
        cx: &Context<'_>,
        band: &Band<T>,
        output: &mut Band<T>,
        make: &dyn Fn(Task, &mut Warp) -> Made,
    ) -> Outcome {
        let (source, legend) = (band.size(), band.legend());
        if source.area() == 0 {
            return Outcome::Nothing;
        }
        let sampling = if cx.get(&SAMPLING) == "nearest" { Sampling::Nearest } else { Sampling::Bilinear };
        let task = Task { source, reference: legend.reference, size: sized(cx.get(&SIZE), source), sampling };
        self.last.take_if(|(last, _)| *last != task);
        let (_, Made::Map(reference)) = *self.last.get_or_insert_with(|| (task, make(task, &mut self.map))) else {
            return Outcome::Nothing;
        };
        let no_data = legend.no_data.or(marker(cx.get(&NO_DATA)));
        let samples = output.write(task.size, Legend { reference, no_data, date: legend.date });
        self.map.apply(simd(), (band.samples(), no_data), samples);
        Outcome::Ready
    }
}

fn sized([width, height]: [usize; 2], input: Size) -> Size {
    Size::new(if width == 0 { input.width } else { width }, if height == 0 { input.height } else { height })
}
