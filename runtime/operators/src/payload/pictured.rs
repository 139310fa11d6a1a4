//! How a probe shows each payload that is a picture.

use bytemuck::Pod;
use lenslet_kernels::{
    Plane,
    flow::{colour_wheel, longest},
};

use super::{Disparity, Floats, Flow, Frame, Labels, Mask, WideLabels};
use crate::{
    raster::{Band, Level},
    simd,
    snapshot::{Pictured, Snapshot},
    stereo::palette,
};

impl Pictured for Frame {
    const PIXEL_BYTES: usize = 3;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.copy(&self.rgb().planes(), |snapshot, frame| {
            let (size, mut picture) = (snapshot.size(), frame.write_rgb(snapshot.size()));
            for (index, mut plane) in picture.planes_mut().into_iter().enumerate() {
                let rows = snapshot.samples(index).chunks_exact(size.width.max(1));
                rows.enumerate().for_each(|(y, row)| plane.row_mut(y).copy_from_slice(row));
            }
        });
    }
}

impl Pictured for Mask {
    const PIXEL_BYTES: usize = 1;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.copy(&[self.plane()], |snapshot, frame| {
            let mask = snapshot.samples::<u8>(0);
            snapshot.colour(frame, &|at| [if mask[at] == 0 { 0 } else { 255 }; 3]);
        });
    }
}

impl Pictured for Labels {
    const PIXEL_BYTES: usize = 2;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.copy(&[self.plane()], |snapshot, frame| {
            let labels = snapshot.samples::<u16>(0);
            snapshot.colour(frame, &|at| colour_of(labels[at].into()));
        });
    }
}

impl Pictured for WideLabels {
    const PIXEL_BYTES: usize = 4;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.copy(&[self.plane()], |snapshot, frame| {
            let labels = snapshot.samples::<u32>(0);
            snapshot.colour(frame, &|at| if labels[at] == 0 { [0; 3] } else { colour_of(labels[at]) });
        });
    }
}

impl Pictured for Floats {
    const PIXEL_BYTES: usize = 4;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.copy(&[self.plane()], stretch::<f32>);
    }
}

impl<T: Level> Pictured for Band<T> {
    const PIXEL_BYTES: usize = size_of::<T>();

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.top = self.legend().no_data.map_or(f32::NAN, Into::into);
        snapshot.copy(&[self.plane()], |snapshot, frame| stretch_except::<T>(snapshot, frame, snapshot.top));
    }
}

impl Pictured for Disparity {
    const PIXEL_BYTES: usize = 4;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.top = self.reach.max(1) as f32;
        snapshot.copy(&[self.plane()], |snapshot, frame| {
            let (shifts, colours) = (snapshot.samples::<f32>(0), palette(1.0));
            snapshot.colour(frame, &|at| colours[usize::from((255.0 * shifts[at] / snapshot.top) as u8)]);
        });
    }
}

impl Pictured for Flow {
    const PIXEL_BYTES: usize = 8;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        snapshot.copy(&[self.plane()], |snapshot, frame| {
            let flow = Plane::new(snapshot.samples(0), snapshot.size());
            colour_wheel(simd(), flow, longest(simd(), flow).max(1.0), frame.write_rgb(flow.size()));
        });
    }
}

/// Neighbouring numbers get colours that are far apart, and none is dark.
fn colour_of(label: u32) -> [u8; 3] {
    let [red, green, blue, _] = label.wrapping_add(1).wrapping_mul(0x9e37_79b9).to_be_bytes();
    [red, green, blue].map(|level| 64 + level / 4 * 3)
}

fn stretch<T: Pod + Into<f32>>(snapshot: &Snapshot, frame: &mut Frame) {
    stretch_except::<T>(snapshot, frame, f32::NAN);
}

/// From black at the least to white at the greatest. What is unknown is dark blue.
fn stretch_except<T: Pod + Into<f32>>(snapshot: &Snapshot, frame: &mut Frame, no_data: f32) {
    let samples = snapshot.samples::<T>(0);
    let known = |at: usize| Some(samples[at].into()).filter(|level: &f32| level.is_finite() && *level != no_data);
    let [least, most] = (0..samples.len())
        .filter_map(known)
        .fold([f32::MAX, f32::MIN], |[least, most], level| [least.min(level), most.max(level)]);
    let scale = 255.0 / (most - least).max(f32::MIN_POSITIVE);
    snapshot.colour(frame, &|at| known(at).map_or([0, 0, 80], |level| [((level - least) * scale + 0.5) as u8; 3]));
}

#[cfg(test)]
mod tests {
    use lenslet_core::{Payload, Shape};
    use lenslet_kernels::Size;

    use super::*;

    /// Through a snapshot that has room for `room`.
    fn shown<T: Payload>(payload: &T, room: Shape) -> Frame {
        let (view, mut snapshot) = (T::VIEW.picture.unwrap(), Snapshot::default());
        snapshot.prepare(view, room);
        (view.copy)(payload, &mut snapshot);
        let mut frame = Frame::with_shape(Shape::picture(snapshot.size().width, snapshot.size().height));
        snapshot.paint(&mut frame);
        frame
    }

    #[test]
    fn a_frame_is_shown_as_it_is_or_thinned_to_fit() {
        let (shape, size) = (Shape::picture(5, 3), Size::new(5, 3));
        let mut frame = Frame::with_shape(shape);
        let mut picture = frame.write_rgb(size);
        for y in 0..3 {
            for (plane, row) in picture.row_mut(y).into_iter().enumerate() {
                row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = (100 * plane + 10 * y + x) as u8);
            }
        }
        assert_eq!(shown(&frame, shape).rgb().row(2), frame.rgb().row(2));
        let thinned = shown(&frame, Shape::picture(3, 2));
        assert_eq!((thinned.size(), thinned.rgb().row(1)[1]), (Size::new(3, 2), &[120, 122, 124][..]));
        assert_eq!(shown(&Frame::with_shape(shape), shape).size(), Size::default());
    }

    #[test]
    fn floats_span_black_to_white_and_unknown_ones_stand_out() {
        let shape = Shape::picture(4, 1);
        let mut floats = Floats::with_shape(shape);
        floats.write(Size::new(4, 1)).row_mut(0).copy_from_slice(&[-2.0, 2.0, f32::NAN, 0.0]);
        let frame = shown(&floats, shape);
        assert_eq!((frame.rgb().row(0)[0], frame.rgb().row(0)[2]), (&[0, 255, 0, 128][..], &[0, 255, 80, 128][..]));
    }
}
