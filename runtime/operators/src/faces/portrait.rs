//! A face at the one size that galleries know.

use lenslet_kernels::{Plane, Size};

use super::{Face, Pixels};
use crate::payload::Frame;

pub(super) const SIDE: usize = 24;
/// With a rim of one cell, for the views that are off centre.
const RIMMED: usize = SIDE + 2;
/// Of red, green and blue in brightness.
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];
/// With a standard deviation under about half a grey level, a face is blank.
const LEAST_NORM: f32 = 0.5 * SIDE as f32;

/// The brightness of a face and of what is just around it.
#[derive(Clone, Debug)]
pub struct Portrait([[f32; RIMMED]; RIMMED]);

impl Portrait {
    /// Of a `face` in `frame`, which was found in that at the size of `picture`. The frame must not be empty.
    pub fn new(frame: &Frame, face: &Face, picture: Size) -> Self {
        let [left, top, width, height] = face.scaled(picture, frame.size());
        let span = |start: f32, length: f32, cell: usize| {
            [cell as f32 - 1.0, cell as f32].map(|cells| start + length * cells / SIDE as f32)
        };
        let (grey, planes) = (frame.grey(), frame.rgb().planes());
        Self(core::array::from_fn(|y| {
            core::array::from_fn(|x| {
                let mean = |plane| mean(plane, span(left, width, x), span(top, height, y));
                grey.map_or_else(|| planes.into_iter().zip(LUMA).map(|(plane, share)| share * mean(plane)).sum(), mean)
            })
        }))
    }

    /// The face itself, with a mean of 0 and a length of 1, so that exposure does not count.
    pub fn pixels(&self) -> Pixels {
        self.view([1, 1], false)
    }

    /// [`Portrait::pixels`] as it is and a cell off each way, and those five mirrored. Boxes wander by about a cell,
    /// and a head that is turned left looks much like its mirror image turned right.
    pub(super) fn views(&self) -> impl Iterator<Item = Pixels> {
        let corners = [[1, 1], [0, 1], [2, 1], [1, 0], [1, 2]].into_iter();
        corners.flat_map(move |corner| [false, true].into_iter().map(move |mirrored| self.view(corner, mirrored)))
    }

    fn view(&self, [left, top]: [usize; 2], mirrored: bool) -> Pixels {
        let mut pixels = Pixels::zeros();
        for (row, cells) in pixels.as_mut_slice().chunks_exact_mut(SIDE).zip(&self.0[top..]) {
            row.copy_from_slice(&cells[left..][..SIDE]);
            if mirrored {
                row.reverse();
            }
        }
        pixels.add_scalar_mut(-pixels.mean());
        pixels.unscale_mut(pixels.norm().max(LEAST_NORM));
        pixels
    }
}

/// The mean of `plane` between two places across and two down. Beyond an edge it is as it is at that edge.
pub(super) fn mean(plane: Plane<'_>, across: [f32; 2], down: [f32; 2]) -> f32 {
    let (across, down) = (shares(across, plane.size().width), shares(down, plane.size().height));
    let along = |row: &[u8]| across.clone().map(|(x, share)| share * f32::from(row[x])).sum::<f32>();
    down.map(|(y, share)| share * along(plane.row(y))).sum()
}

/// The pixels of a `side` that a span covers, each with its share of that.
fn shares([start, end]: [f32; 2], side: usize) -> impl Iterator<Item = (usize, f32)> + Clone {
    const THINNEST: f32 = 1.0 / 64.0;
    let start = start.clamp(0.0, side as f32 - THINNEST);
    let end = end.max(start + THINNEST).min(side as f32);
    let (pixels, scale) = (start as usize..(end as usize + 1).min(side), 1.0 / (end - start));
    pixels.map(move |at| (at, (end.min(at as f32 + 1.0) - start.max(at as f32)) * scale))
}
