//! A score for the road that needs no labels.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use super::Regions;
use crate::{
    draw::polygon_spans,
    payload::{Frame, bound},
};

/// Each of red, green and blue is cut to this many bits.
const BITS: usize = 3;
const BINS: usize = 1 << (3 * BITS);

/// The Bhattacharyya distance between the colours inside some regions and those outside: equation 6.5 of the thesis.
///
/// It runs from 0, for the same colours, to 1 for none in common. With nothing inside, or nothing outside, it is 0.
pub struct Contrast;

impl Map for Contrast {
    type Input<'a> = (&'a Frame, Option<&'a Regions>);
    type Output = f64;
    const ABOUT: About =
        About::new("contrast", "Scores from 0 to 1 how far the regions differ in colour from the rest")
            .ports(&["frame", "regions"]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::default().scratch(bound(inputs[0]).area())
    }

    fn map(cx: &mut Context<'_>, (frame, regions): Self::Input<'_>, distance: &mut f64) -> Outcome {
        // Painted first, so that a pixel in two polygons counts once.
        let size = frame.size();
        let mask = &mut cx.scratch()[..size.area()];
        mask.fill(0);
        for corners in regions.into_iter().flat_map(Regions::polygons) {
            polygon_spans(corners, size, |y, columns| mask[y * size.width..][columns].fill(1));
        }

        let (mut counts, [red, green, blue]) = ([[0u32; BINS]; 2], frame.rgb().planes());
        let rows = red.rows().zip(green.rows()).zip(blue.rows()).zip(mask.chunks(size.width.max(1)));
        for (((red, green), blue), mask) in rows {
            for (((&red, &green), &blue), &inside) in red.iter().zip(green).zip(blue).zip(mask) {
                let bin =
                    [red, green, blue].iter().fold(0, |bin, level| bin << BITS | usize::from(level >> (8 - BITS)));
                counts[usize::from(inside & 1)][bin] += 1;
            }
        }

        let [outside, inside] = counts.each_ref().map(|counts| counts.iter().map(|&count| f64::from(count)));
        let totals = outside.clone().sum::<f64>() * inside.clone().sum::<f64>();
        let overlap: f64 = outside.zip(inside).map(|(outside, inside)| libm::sqrt(outside * inside)).sum();
        *distance = if totals > 0.0 { libm::sqrt((1.0 - overlap / libm::sqrt(totals)).max(0.0)) } else { 0.0 };
        Outcome::Ready
    }
}

#[cfg(test)]
mod tests {
    use lenslet_core::Payload;
    use lenslet_kernels::Size;

    use super::*;
    use crate::testing;

    /// Of bands from the top to the bottom of a frame whose left half is dark.
    fn distance(bands: &[[f32; 2]]) -> f64 {
        let shape = Shape::picture(40, 9);
        let (mut frame, mut regions) = (Frame::with_shape(shape), Regions::default());
        let mut grey = frame.write_grey(Size::new(40, 9));
        (0..9).for_each(|y| grey.row_mut(y)[20..].fill(200));
        for &[left, right] in bands {
            assert!(regions.push(&[[left, 0.0], [right, 0.0], [right, 1.0], [left, 1.0]]));
        }
        *testing::map::<Contrast>(&[], &[shape, shape]).map((&frame, Some(&regions))).unwrap()
    }

    #[test]
    fn is_the_bhattacharyya_distance() {
        assert_eq!(distance(&[[0.0, 0.5]]), 1.0);
        assert_eq!(distance(&[[0.0, 0.4], [0.1, 0.5]]), 1.0);
        assert_eq!(distance(&[[0.25, 0.75]]), 0.0);
        assert!((distance(&[[0.0, 0.25]]) - (1.0 - (1.0f64 / 3.0).sqrt()).sqrt()).abs() < 1e-9);
        assert_eq!([distance(&[]), distance(&[[0.0, 1.0]])], [0.0; 2]);
    }
}
