//! Two pictures as one.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};
use lenslet_kernels::Size;

use crate::payload::Frame;

/// Puts two frames next to each other. Below the lower one it is black.
pub struct Beside;

impl Map for Beside {
    type Input<'a> = (&'a Frame, &'a Frame);
    type Output = Frame;
    const ABOUT: About = About::new("beside", "Puts two frames next to each other").ports(&["left", "right"]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(Shape::picture(inputs[0].width + inputs[1].width, inputs[0].height.max(inputs[1].height)))
    }

    fn map(_: &mut Context<'_>, (left, right): (&Frame, &Frame), both: &mut Frame) -> Outcome {
        let size = Size::new(left.size().width + right.size().width, left.size().height.max(right.size().height));
        let mut both = both.write_rgb(size);
        for y in 0..size.height {
            for (colour, row) in both.row_mut(y).into_iter().enumerate() {
                let parts = row.split_at_mut(left.size().width);
                for (part, frame) in [(parts.0, left), (parts.1, right)] {
                    if y < frame.size().height {
                        part.copy_from_slice(frame.rgb().row(y)[colour])
                    } else {
                        part.fill(0)
                    }
                }
            }
        }
        Outcome::Ready
    }
}

#[cfg(test)]
mod tests {
    use lenslet_core::Payload;

    use super::*;
    use crate::testing;

    #[test]
    fn frames_of_other_sizes_and_colours_go_together() {
        let shape = Shape::picture(2, 2);
        let (mut left, mut right) = (Frame::with_shape(shape), Frame::with_shape(shape));
        left.write_grey(Size::new(2, 1)).row_mut(0).copy_from_slice(&[1, 2]);
        let mut colours = right.write_rgb(Size::new(1, 2));
        (0..2).for_each(|y| colours.row_mut(y).into_iter().zip(7..).for_each(|(row, level)| row.fill(level)));
        let mut bench = testing::map::<Beside>(&[], &[shape; 2]);
        let both = bench.map((&left, &right)).unwrap().rgb();
        assert_eq!([both.row(0)[0], both.row(1)[2]], [[1, 2, 7], [0, 0, 9]]);
    }
}
