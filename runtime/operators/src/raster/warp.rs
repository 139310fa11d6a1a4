//! Affine and perspective transformations.

use alloc::{string::String, vec::Vec};
use core::marker::PhantomData;

use lenslet_core::{About, Binding, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Value, Values};
use lenslet_kernels::{Size, raster::Warp};
use nalgebra::{Matrix3, Vector3};

use super::{
    Band, Level,
    resampler::{Made, Resampler, SAMPLING, SIZE, Task},
    values::{Corners, NO_DATA},
};

const POINTS: Corners =
    Value::points("points", [3, 4], "Three places in the input for an affine map, or four for a homography")
        .within([-10.0, 10.0])
        .binding(Binding::Start);
const ONTO: Corners =
    Value::points("onto", [3, 4], "Where they go; by default to the result's corners, clockwise from the top left")
        .within([-10.0, 10.0])
        .binding(Binding::Start);
const MATRIX: Value<String> = Value::text(
    "matrix",
    "",
    "Or 6 or 9 numbers, row by row, that take the input's pixels to the result's, as in OpenCV",
);

const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

/// From the result to the input.
#[derive(Clone, Copy, Debug)]
enum Backward {
    /// The same area at another size.
    Resize,
    /// In fractions of each.
    Fractions(Matrix3<f64>),
    /// In pixels, which are centred on whole numbers.
    Pixels(Matrix3<f64>),
}

/// Redraws bands through an affine map or a homography.
#[derive(Debug)]
pub struct WarpBand<T> {
    resampler: Resampler,
    backward: Backward,
    depth: PhantomData<T>,
}

impl<T: Level> Reduce for WarpBand<T> {
    type Input<'a> = &'a Band<T>;
    type Output = Band<T>;
    const ABOUT: About =
        About::new("warp_band", "Redraws a band through an affine map or a homography, or just resizes it").values(&[
            POINTS.spec(),
            ONTO.spec(),
            MATRIX.spec(),
            SIZE.spec(),
            SAMPLING.spec(),
            NO_DATA.spec(),
        ]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Resampler::needs(values, inputs[0])
    }

    fn new(values: &Values, inputs: &[Shape]) -> Self {
        // `prepare` reports bad values.
        let backward = Backward::of(values).unwrap_or(Backward::Resize);
        Self { resampler: Resampler::new(values, inputs[0]), backward, depth: PhantomData }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        Backward::of(setup.values).map(drop)
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, cx: &mut Context<'_>, band: &Band<T>, output: &mut Band<T>) -> Outcome {
        self.resampler.resample(cx, band, output, &|task, map| self.backward.make(task, map))
    }
}

impl Backward {
    fn of(values: &Values) -> Result<Self, Error> {
        match (values.get(&POINTS), values.get(&ONTO), values.get(&MATRIX).trim()) {
            ([], [], "") => Ok(Self::Resize),
            ([], [], text) => parse(text).map(Self::Pixels).ok_or_else(|| {
                Error::input("`matrix` is no map that can be undone; give 6 or 9 numbers, as in \"1 0 5; 0 1 -3\"")
            }),
            (points, onto, "") => {
                let count = points.len().max(onto.len());
                let [points, onto] =
                    [points, onto].map(|given| if given.is_empty() { &CORNERS[..count] } else { given });
                if points.len() != onto.len() {
                    return Err(Error::input("`points` and `onto` differ in number; give three of each, or four"));
                }
                let matrix =
                    basis(points).zip(basis(onto)).and_then(|(points, onto)| Some(points * onto.try_inverse()?));
                let in_line = || Error::input("three of `points` or of `onto` lie on one line; move one of them");
                matrix.map(Self::Fractions).ok_or_else(in_line)
            }
            _ => Err(Error::input("`matrix` is given as well as `points` or `onto`; keep one kind")),
        }
    }

    fn make(self, task: Task, map: &mut Warp) -> Made {
        let scale = |size: Size| Vector3::new(size.width as f64, size.height as f64, 1.0);
        let (grow, shrink) = (scale(task.source), scale(task.size).map(f64::recip));
        let shift = |by: f64| Matrix3::new(1.0, 0.0, by, 0.0, 1.0, by, 0.0, 0.0, 1.0);
        let matrix = match self {
            Self::Resize => Matrix3::from_diagonal(&grow.component_mul(&shrink)),
            Self::Fractions(matrix) => Matrix3::from_diagonal(&grow) * matrix * Matrix3::from_diagonal(&shrink),
            Self::Pixels(matrix) => shift(0.5) * matrix * shift(-0.5),
        };
        // Given points show which side of a homography's horizon is real. A bare matrix has no sign.
        let is_signed = matches!(self, Self::Fractions(_));
        task.fill(map, &|[x, y]| {
            let place = matrix * Vector3::new(x, y, 1.0);
            (!is_signed || place.z > 0.0).then(|| [place.x / place.z, place.y / place.z])
        });
        Made::Map(task.reference.filter(|_| matches!(self, Self::Resize)))
    }
}

/// The inverse of the matrix in `text`.
fn parse(text: &str) -> Option<Matrix3<f64>> {
    let words = text.split([' ', '\t', '\n', ',', ';', '[', ']']).filter(|word| !word.is_empty());
    let mut numbers: Vec<f64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    if numbers.len() == 6 {
        numbers.extend([0.0, 0.0, 1.0]);
    }
    let inverse = (numbers.len() == 9).then(|| Matrix3::from_row_slice(&numbers))?.try_inverse()?;
    inverse.iter().all(|number| number.is_finite()).then_some(inverse)
}

/// The map that takes the three axes to the first three `points`, and their sum to the fourth if there is one.
fn basis(points: &[[f32; 2]]) -> Option<Matrix3<f64>> {
    let column = |index: usize| Vector3::<f64>::new(points[index][0].into(), points[index][1].into(), 1.0);
    let matrix = Matrix3::from_columns(&[column(0), column(1), column(2)]);
    let weights = if points.len() == 4 { matrix.try_inverse()? * column(3) } else { Vector3::repeat(1.0) };
    let is_spread = matrix.determinant().abs() > 1e-7 && weights.iter().all(|weight: &f64| weight.abs() > 1e-6);
    is_spread.then(|| matrix * Matrix3::from_diagonal(&weights))
}
