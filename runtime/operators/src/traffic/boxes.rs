//! Plain boxes, which is all that the tracker asks of a detector.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::Size;
use serde::Serialize;

use super::{Bounds, necks};
use crate::{
    foreground::Blob,
    payload::{Item, List, Mask},
};

const MIN_SIDE: Value<f32> =
    Value::number("min_side", 3.0, [1.0, 1000.0], "A blob that is narrower or lower is left out").unit("px");
const NECK: Value<f32> =
    Value::number("neck", 0.5, [0.0, 0.9], "A blob is cut where it narrows to this share of its width; 0 cuts none");

const MAX_NEIGHBOURS: usize = 16;

impl Item for Bounds {
    const PLURAL: &'static str = "boxes";

    fn record(&self, picture: Size) -> impl Serialize {
        [in_fractions(self.low, picture), in_fractions(self.sides(), picture)]
            .as_flattened()
            .try_into()
            .unwrap_or([0.0_f32; 4])
    }
}

pub(crate) fn in_fractions([x, y]: [f32; 2], picture: Size) -> [f32; 2] {
    [x / picture.width.max(1) as f32, y / picture.height.max(1) as f32]
}

pub(super) fn in_pixels([x, y]: [f32; 2], picture: Size) -> [f32; 2] {
    [x * picture.width as f32, y * picture.height as f32]
}

pub(super) fn whole(picture: Size) -> Bounds {
    Bounds { low: [0.0; 2], high: in_pixels([1.0; 2], picture) }
}

/// Gives the box around each blob, or a box for each part of one that has a neck.
#[derive(Debug)]
pub struct Boxes;

impl Map for Boxes {
    type Input<'a> = (&'a List<Blob>, &'a Mask);
    type Output = List<Bounds>;
    const ABOUT: About = About::new("boxes", "Gives a box for each blob, and parts those in which two things touch")
        .ports(&["blobs", "mask"])
        .values(&[MIN_SIDE.spec(), NECK.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, (blobs, mask): Self::Input<'_>, boxes: &mut List<Bounds>) -> Outcome {
        let (min_side, neck, plane, mut left_out) = (cx.get(&MIN_SIDE), cx.get(&NECK), mask.plane(), 0);
        let around = |blob: &Blob| Bounds::new(blob.bounds.map(|pixels| pixels as f32));
        let is_large = |blob: &&Blob| around(blob).sides().iter().all(|&side| side >= min_side);
        boxes.start(blobs.picture());
        let mut add = |bounds| left_out += usize::from(!boxes.push(bounds));
        for blob in blobs.iter().filter(is_large) {
            if neck == 0.0 || mask.size() != blobs.picture() {
                add(around(blob));
                continue;
            }
            // The mask does not tell blobs apart, so the boxes of smaller ones are left out of it.
            let is_within = |other: &Bounds| other.area() < around(blob).area() && other.overlap(around(blob)) > 0.0;
            let others = blobs.iter().filter(is_large).map(around).filter(is_within).take(MAX_NEIGHBOURS);
            let others: heapless::Vec<_, MAX_NEIGHBOURS> = others.collect();
            let holds = |x: usize, y: usize| {
                plane.row(y)[x] != 0 && !others.iter().any(|other| other.holds([x as f32, y as f32]))
            };
            necks::parts(blob.bounds, holds, neck, &mut add);
        }
        cx.overflowed(left_out);
        Outcome::Ready
    }
}
