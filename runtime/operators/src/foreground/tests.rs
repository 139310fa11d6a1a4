use alloc::format;
use core::time::Duration;

use lenslet_core::{Context, Header, Payload, Reduce, Setting, Shape};
use lenslet_kernels::{Point, Size, foreground::Settings};

use super::*;
use crate::{
    payload::{Frame, Mask},
    testing,
};

const SIZE: Size = Size::new(70, 20);
const SHAPE: Shape = Shape::picture(SIZE.width, SIZE.height);

/// A grey frame of `background`, with a white stripe of `width` at its left.
fn frame(background: u8, width: usize) -> Frame {
    let mut frame = Frame::with_shape(SHAPE);
    let mut plane = frame.write_grey(SIZE);
    for y in 0..SIZE.height {
        plane.row_mut(y).fill(background);
        plane.row_mut(y)[..width].fill(255);
    }
    frame
}

fn moving(mask: Option<&Mask>) -> usize {
    mask.unwrap().plane().rows().flatten().filter(|&&pixel| pixel == 255).count()
}

#[test]
fn what_stops_is_absorbed_after_the_same_time_at_any_frame_rate() {
    for skipped in [0, 2, 5] {
        let mut codebook = testing::reduce::<Codebook>(&[], &[SHAPE]);
        while codebook.sequence < 300 {
            assert_eq!(moving(codebook.reduce(&frame(60, 0))), 0);
        }
        while moving(codebook.reduce(&frame(60, 10))) == 10 * SIZE.height {
            codebook.sequence += skipped;
        }
        assert!((360..375).contains(&codebook.sequence), "absorbed at frame {}", codebook.sequence);
    }
}

#[test]
fn a_change_of_the_whole_picture_is_learned_at_once() {
    let mut codebook = testing::reduce::<Codebook>(&[], &[SHAPE]);
    assert_eq!((0..90).map(|_| moving(codebook.reduce(&frame(60, 0)))).sum::<usize>(), 0);
    assert_eq!([0, 0, 3].map(|width| moving(codebook.reduce(&frame(150, width)))), [SIZE.area(), 0, 3 * SIZE.height]);
}

#[test]
fn specks_are_dropped_and_a_full_list_keeps_the_largest() {
    let mut mask = Mask::with_shape(SHAPE);
    let mut plane = mask.write(SIZE);
    for (left, side) in [(2, 4), (10, 1), (20, 5), (40, 8)] {
        (2..2 + side).for_each(|y| plane.row_mut(y)[left..left + side].fill(1));
    }
    let mut bench = testing::map::<Blobs>(&[("capacity", 2.0.into()), ("min_area", 1.0.into())], &[SHAPE]);
    // Cleaning takes the corners off.
    let expected =
        [Blob::new(60, [40, 2, 8, 8], Point::new(44.0, 6.0)), Blob::new(21, [20, 2, 5, 5], Point::new(22.5, 4.5))];
    assert_eq!(bench.map(&mask).unwrap()[..], expected);
    assert_eq!(bench.overflows, 1);
}

/// The frame's leftmost tenth.
fn ignore_left() -> (&'static str, Setting) {
    ("ignore", Setting::figures(&[("left", &[[0.0, 0.0], [0.1, 0.0], [0.1, 1.0], [0.0, 1.0]])]))
}

#[test]
fn foreground_goes_by_stream_time_and_leaves_out_what_is_ignored() {
    for skipped in [0, 2, 5] {
        let mut model = testing::reduce::<Foreground>(&[("absorb_after", 4.0.into()), ignore_left()], &[SHAPE]);
        while model.sequence < 150 {
            assert_eq!(moving(model.reduce(&frame(60, 0))), 0);
        }
        while moving(model.reduce(&frame(60, 17))) == 10 * SIZE.height {
            model.sequence += skipped;
        }
        assert!((265..290).contains(&model.sequence), "absorbed at frame {}", model.sequence);
    }
}

#[test]
fn the_operator_and_the_kernel_have_the_same_defaults() {
    let (size, values) = (Size::new(640, 480), testing::values(&Foreground::ABOUT, &[]));
    let found = subtract::settings(&Context::new(Header::new(0, Duration::ZERO), &values, &mut []), size);
    assert_eq!(format!("{found:?}"), format!("{:?}", Settings::for_size(size)));
}

#[test]
fn any_mask_can_be_cleaned() {
    let mut mask = Mask::with_shape(SHAPE);
    let mut plane = mask.write(SIZE);
    (0..SIZE.height).for_each(|y| plane.row_mut(y)[..20].fill(1));
    (5..9).for_each(|y| plane.row_mut(y)[10..13].fill(0));
    (5..8).for_each(|y| plane.row_mut(y)[40..43].fill(1));
    for smooth in [false, true] {
        let settings = [ignore_left(), ("specks", 0.01.into()), ("smooth", smooth.into())];
        assert_eq!(moving(testing::map::<CleanMask>(&settings, &[SHAPE]).map(&mask)), 13 * SIZE.height);
    }
}
