//! Tidying masks, and leaving areas out of them.

use lenslet_core::{About, Context, Figure, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{
    PlaneMut, Size, components,
    foreground::{Cleaning, clean, clean_scratch_bytes},
};

use crate::{
    draw::polygon_spans,
    payload::{Mask, bound},
    simd,
};

pub(super) const IGNORE: Value<alloc::vec::Vec<Figure>> = Value::polygons("ignore", "Areas where nothing is marked");
pub(super) const SPECKS: Value<f32> =
    Value::number("specks", 0.00025, [0.0, 1.0], "Regions smaller than this share of the frame are removed");
pub(super) const GAPS: Value<f32> =
    Value::number("gaps", 0.01, [0.0, 0.2], "Gaps up to this share of the frame's height are bridged");
pub(super) const HOLES: Value<f32> =
    Value::number("holes", 0.01, [0.0, 1.0], "Holes up to this share of the frame are filled");
const SMOOTH: Value<bool> = Value::flag("smooth", true, "First gives each pixel the majority of its 3×3 neighbours");

/// The values above, in pixels.
pub(super) fn cleaning(cx: &Context<'_>, size: Size) -> Cleaning {
    Cleaning::new(
        (cx.get(&SPECKS) * size.area() as f32) as usize,
        (cx.get(&GAPS) * size.height as f32 / 2.0 + 0.5) as usize,
        (cx.get(&HOLES) * size.area() as f32) as usize,
    )
}

pub(super) fn paint(polygons: &[Figure], mask: &mut PlaneMut<'_>, value: u8) {
    for polygon in polygons {
        polygon_spans(polygon.points(), mask.size(), |y, columns| mask.row_mut(y)[columns].fill(value));
    }
}

/// Tidies the mask of any model: 255 where something is, 0 elsewhere.
pub struct CleanMask;

impl Map for CleanMask {
    type Input<'a> = &'a Mask;
    type Output = Mask;
    const ABOUT: About = About::new("clean_mask", "Removes a mask's specks and ignored areas, and fills its holes")
        .values(&[IGNORE.spec(), SMOOTH.spec(), SPECKS.spec(), GAPS.spec(), HOLES.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).scratch(clean_scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, mask: &Mask, cleaned: &mut Mask) -> Outcome {
        let (ignore, cleaning, mut cleaned) = (cx.get(&IGNORE), cleaning(cx, mask.size()), cleaned.write(mask.size()));
        if cx.get(&SMOOTH) {
            components::majority(simd(), mask.plane(), cleaned.reborrow());
        } else {
            mask.plane().rows().enumerate().for_each(|(y, row)| cleaned.row_mut(y).copy_from_slice(row));
        }
        // Before, so that what is ignored keeps no speck alive; after, because it may have been filled as a hole.
        paint(ignore, &mut cleaned, 0);
        let is_complete = clean(simd(), cleaned.reborrow(), cleaning, cx.scratch());
        paint(ignore, &mut cleaned, 0);
        cx.overflowed(usize::from(!is_complete));
        Outcome::Ready
    }
}
