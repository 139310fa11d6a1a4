//! Where the centres start, and which pixels each looks at.

use core::{iter::StepBy, ops::Range};

use super::{centres::Centre, colours::Colours};
use crate::{Size, scratch::Scratch};

/// How far a centre sees, in steps of the grid.
const REACH: f32 = 0.9;
/// How often the centres move. Many rounds on few rows settle better than few on many, at the same cost.
const ROUNDS: usize = 8;
/// The sampled rows above a centre, and below. So few also keep the sums of a column within 16 bits.
const ROWS_PER_REACH: usize = 3;
/// Steps of a colour's byte to one unit of CIELAB.
const STEPS_PER_UNIT: f32 = 2.55;

/// Where the centres start, and how far they see.
pub(super) struct Grid {
    pub(super) picture: Size,
    cells: Size,
    pub(super) reach: Size,
    /// The cost of a squared pixel of distance, across and down.
    weights: [f32; 2],
}

impl Grid {
    pub(super) fn new(picture: Size, count: usize, compactness: f32) -> Self {
        let Size { width, height } = picture;
        let rows = libm::roundf(libm::sqrtf(count as f32 * height as f32 / width as f32)) as usize;
        let rows = rows.clamp(1, height.min(count));
        let cells = Size::new((count / rows).min(width), rows);
        let steps = [width as f32 / cells.width as f32, height as f32 / cells.height as f32];
        let [across, down] = steps.map(|step| libm::ceilf(step * REACH) as usize);
        let weights = steps.map(|step| compactness * STEPS_PER_UNIT / step).map(|weight| weight * weight);
        Self { picture, cells, reach: Size::new(across, down), weights }
    }

    /// A centre in the middle of each cell.
    pub(super) fn seed<'a>(&self, colours: &Colours<'_>, scratch: &mut Scratch<'a>) -> &'a mut [Centre] {
        let centres = scratch.take::<Centre>(self.cells.area());
        for (number, centre) in centres.iter_mut().enumerate() {
            let x = (2 * (number % self.cells.width) + 1) * self.picture.width / (2 * self.cells.width);
            let y = (2 * (number / self.cells.width) + 1) * self.picture.height / (2 * self.cells.height);
            let colour = colours.at(y * self.picture.width + x);
            *centre = Centre { x: x as u32, y: y as u32, colour, number: number as u16 };
        }
        centres
    }

    /// The cost of being `distance` pixels from a centre along `axis`: 0 is across, 1 is down.
    pub(super) fn cost(&self, axis: usize, distance: usize) -> u16 {
        (distance as f32 * distance as f32 * self.weights[axis]) as u16
    }

    /// The rows of each round, far from those of the last.
    pub(super) fn samples(&self) -> impl Iterator<Item = Sample> {
        let step = self.reach.height.div_ceil(ROWS_PER_REACH);
        (0..ROUNDS).map(move |round| Sample { first: round * 5 % ROUNDS * step / ROUNDS, step })
    }

    /// The columns that `centre` sees, and the rows of `sample` that it sees.
    #[inline(always)]
    pub(super) fn window(&self, centre: &Centre, sample: Sample) -> (Range<usize>, StepBy<Range<usize>>) {
        let (x, y) = (centre.x as usize, centre.y as usize);
        let top = y.saturating_sub(self.reach.height + sample.first).next_multiple_of(sample.step) + sample.first;
        (
            x.saturating_sub(self.reach.width)..self.picture.width.min(x + self.reach.width + 1),
            (top..self.picture.height.min(y + self.reach.height + 1)).step_by(sample.step),
        )
    }
}

/// Every `step`th row from `first`.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) first: usize,
    pub(super) step: usize,
}

impl Sample {
    pub(super) const EVERY_ROW: Self = Self { first: 0, step: 1 };
}
