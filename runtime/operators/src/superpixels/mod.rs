//! Frames divided into regions of like colour. Labels run from 0 with no gaps, and every region is 4-connected.

mod colour_merge;
mod slic;

pub use colour_merge::ColourMerge;
use lenslet_core::Value;
pub use slic::{Slic, SlicVideo};

const COUNT: Value<usize> = Value::whole("count", 100, [1, 2000], "The most superpixels to divide a frame into");

#[cfg(test)]
mod tests {
    use lenslet_core::{Map, Payload, Shape};
    use lenslet_kernels::Size;

    use super::*;
    use crate::{
        payload::{Frame, Labels},
        testing,
    };

    /// Feeds `F` grey frames of changing size, whose quarters differ.
    fn finds_the_quarters<F: for<'a> Map<Input<'a> = &'a Frame, Output = Labels>>() {
        let shape = Shape::picture(64, 48);
        let (mut bench, mut frame) = (testing::map::<F>(&[("count", 4.0.into())], &[shape]), Frame::with_shape(shape));
        for size @ Size { width, height } in [Size::new(64, 48), Size::new(31, 33), Size::new(1, 1)] {
            let mut plane = frame.write_grey(size);
            for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
                plane.row_mut(y)[x] = 80 * (2 * x / width + 2 * (2 * y / height)) as u8;
            }
            let labels = bench.map(&frame).unwrap().plane();
            assert_eq!(labels.size(), size);
            let corners = [0, height - 1].map(|y| [labels.row(y)[0], labels.row(y)[width - 1]]);
            let mut corners = corners.as_flattened().to_vec();
            corners.sort_unstable();
            assert_eq!(corners, if width > 1 { [0, 1, 2, 3] } else { [0; 4] });
        }
    }

    #[test]
    fn both_work_in_their_declared_memory_at_any_size() {
        finds_the_quarters::<ColourMerge>();
        finds_the_quarters::<Slic>();
    }

    #[test]
    fn the_video_mode_survives_any_change_of_size() {
        let shape = Shape::picture(64, 48);
        let (mut bench, mut frame) = (testing::reduce::<SlicVideo>(&[], &[shape]), Frame::with_shape(shape));
        for size in [(64, 48), (1, 1), (2, 7), (31, 33), (64, 1)].map(|(width, height)| Size::new(width, height)) {
            frame.write_grey(size);
            for _ in 0..3 {
                let labels = bench.reduce(&frame).unwrap().plane();
                assert!(labels.size() == size && labels.rows().flatten().all(|&label| label < 100));
            }
        }
    }
}
