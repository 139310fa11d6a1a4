//! From one map of the Earth to another.

use core::marker::PhantomData;

use lenslet_core::{About, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Values};
use lenslet_kernels::raster::Warp;

use super::{
    Band, Level, Projection, Siting,
    resampler::{Made, Resampler, SAMPLING, SIZE, Task},
    values::NO_DATA,
};

/// Redraws bands in another projection, or on another grid of the same.
#[derive(Debug)]
pub struct Reproject<T> {
    resampler: Resampler,
    target: Siting,
    depth: PhantomData<T>,
}

impl<T: Level> Reduce for Reproject<T> {
    type Input<'a> = &'a Band<T>;
    type Output = Band<T>;
    const ABOUT: About = About::new("reproject", "Redraws a band on another map; all of it, unless an area is given")
        .values(&[
            Siting::PROJECTION.spec(),
            Siting::BOUNDS.spec(),
            Siting::DEGREES.spec(),
            SIZE.spec(),
            SAMPLING.spec(),
            NO_DATA.spec(),
        ]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Resampler::needs(values, inputs[0])
    }

    fn new(values: &Values, inputs: &[Shape]) -> Self {
        // `prepare` reports bad values.
        let target = Siting::of(values).unwrap_or(Siting { projection: Projection::LatLon, reference: None });
        Self { resampler: Resampler::new(values, inputs[0]), target, depth: PhantomData }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        Siting::of(setup.values).map(drop)
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, cx: &mut Context<'_>, band: &Band<T>, output: &mut Band<T>) -> Outcome {
        self.resampler.resample(cx, band, output, &|task, map| make(self.target, task, map))
    }
}

fn make(Siting { projection, reference }: Siting, task: Task, map: &mut Warp) -> Made {
    let Some(source) = task.reference else {
        log::warn!("a band with no place on the Earth cannot be reprojected; give its source `degrees` or `bounds`");
        return Made::Nothing;
    };
    let Some(target) = reference.or_else(|| source.seen_in(projection)) else {
        log::warn!("{projection} shows nothing of the band at {source}; choose another `projection`");
        return Made::Nothing;
    };
    task.fill(map, &|pixel| source.pixel(target.degrees(pixel, task.size)?, task.source));
    Made::Map(Some(target))
}
