//! A region of interest.

use core::marker::PhantomData;

use lenslet_core::{About, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Value, Values};
use lenslet_kernels::Size;

use super::{
    Band, Level, Reference,
    values::{Corners, degrees, edges},
};

const PIXELS: Corners = Value::points(
    "pixels",
    [2, 2],
    "The part to keep: [[left, top], [right, bottom]], without that last column and row",
)
.within([0.0, 65536.0]);
const DEGREES: Corners =
    Value::points("degrees", [2, 2], "Or the area that it must cover: [[west, south], [east, north]]")
        .within([-360.0, 360.0]);

/// What decides the area: the band's size and place, `pixels`, and `degrees`.
type Question = (Size, Option<Reference>, Option<[f64; 4]>, Option<[f64; 4]>);

/// Cuts a part out of each band.
#[derive(Debug)]
pub struct CutRegion<T> {
    /// The last question, and the x, y, width and height that answered it.
    known: Option<(Question, Option<[usize; 4]>)>,
    depth: PhantomData<T>,
}

impl<T: Level> Reduce for CutRegion<T> {
    type Input<'a> = &'a Band<T>;
    type Output = Band<T>;
    const ABOUT: About = About::new("cut_region", "Cuts out a part of a band, given in pixels or in degrees")
        .values(&[PIXELS.spec(), DEGREES.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self { known: None, depth: PhantomData }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        match (edges(setup.values.get(&PIXELS)), degrees(setup.values.get(&DEGREES))?) {
            (Some(_), Some(_)) => Err(Error::input("`pixels` and `degrees` are both given; set one to []")),
            (Some([left, top, right, bottom]), _) if left >= right || top >= bottom => {
                Err(Error::input("`pixels` encloses nothing; write [[left, top], [right, bottom]]"))
            }
            _ => Ok(()),
        }
    }

    fn reset(&mut self) {
        self.known = None;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, band: &Band<T>, output: &mut Band<T>) -> Outcome {
        let question = (band.size(), band.legend().reference, edges(cx.get(&PIXELS)), edges(cx.get(&DEGREES)));
        self.known.take_if(|(asked, _)| *asked != question);
        let (_, Some(area)) = *self.known.get_or_insert_with(|| (question, answer(question))) else {
            return Outcome::Nothing;
        };
        band.cut(area, output);
        Outcome::Ready
    }
}

/// Warns if there is none.
fn answer((size, reference, pixels, degrees): Question) -> Option<[usize; 4]> {
    match (degrees, reference) {
        (Some(_), None) => {
            log::warn!(
                "a band with no place on the Earth has no region in degrees; give its source `degrees` or `bounds`"
            );
            None
        }
        (Some(degrees), Some(reference)) => reference.locate(degrees, size).or_else(|| {
            log::warn!(
                "the band at {reference} has nothing of the region; check `degrees`, which begins with the west"
            );
            None
        }),
        (None, _) => {
            let [left, top, right, bottom] =
                pixels.map_or([0, 0, size.width, size.height], |at| at.map(|at| at as usize));
            let (right, bottom) = (right.min(size.width), bottom.min(size.height));
            (left < right && top < bottom).then(|| [left, top, right - left, bottom - top]).or_else(|| {
                log::warn!("a band of {size} has nothing of the region; check `pixels`");
                None
            })
        }
    }
}
