//! A copy of a frame that `embedded-graphics` can draw on.

use core::{convert::Infallible, ops::Range};

use embedded_graphics::{
    mono_font::{MonoTextStyle, iso_8859_1::FONT_6X10},
    pixelcolor::Rgb888,
    prelude::*,
    primitives::{Line, Rectangle},
    text::{Baseline, Text},
};
use lenslet_kernels::RgbMut;

use crate::payload::Frame;

/// A picture has a bolder pen and larger letters for each this many pixels of its shorter side.
const PIXELS_PER_ZOOM: usize = 320;

pub(super) struct Canvas<'a> {
    pub(super) picture: RgbMut<'a>,
    /// The side of the square that one drawn pixel covers.
    dot: usize,
}

impl<'a> Canvas<'a> {
    /// Makes `output` a colour copy of `frame`.
    pub(super) fn over(frame: &Frame, output: &'a mut Frame) -> Self {
        let mut picture = output.write_rgb(frame.size());
        for y in 0..frame.size().height {
            for (row, source) in picture.row_mut(y).into_iter().zip(frame.rgb().row(y)) {
                row.copy_from_slice(source);
            }
        }
        Self { picture, dot: 1 }
    }

    fn zoom(&self) -> usize {
        (self.picture.size().width.min(self.picture.size().height) / PIXELS_PER_ZOOM).max(1)
    }

    /// Lays `colour` over the part of a run that is in the picture. `opacity` is from 0 to 1.
    pub(super) fn tint(&mut self, y: usize, columns: Range<usize>, colour: Rgb888, opacity: f32) {
        let (size, share) = (self.picture.size(), ((opacity * 256.0) as u16).min(256));
        if y < size.height && columns.start < size.width {
            for (row, channel) in self.picture.row_mut(y).into_iter().zip([colour.r(), colour.g(), colour.b()]) {
                for sample in &mut row[columns.start..columns.end.min(size.width)] {
                    *sample = ((u16::from(*sample) * (256 - share) + u16::from(channel) * share) >> 8) as u8;
                }
            }
        }
    }

    /// Draws between two places in fractions of the picture, with a pen `width` pixels wide before any zoom.
    pub(super) fn line(&mut self, ends: [[f32; 2]; 2], colour: Rgb888, width: usize) {
        let Some(ends) = clipped(ends) else { return };
        let size = self.picture.size();
        let pixel = |share: f32, side: usize| ((share * side as f32) as usize).min(side.saturating_sub(1)) as i32;
        let [start, end] = ends.map(|[x, y]| Point::new(pixel(x, size.width), pixel(y, size.height)));
        // A square pen along a thin line, because the library's thick lines overflow on large pictures.
        let pen = width * self.zoom();
        let around = |middle: i32| (middle as usize).saturating_sub(pen / 2)..middle as usize + pen.div_ceil(2);
        for at in Line::new(start, end).points() {
            around(at.y).for_each(|y| self.tint(y, around(at.x), colour, 1.0));
        }
    }

    /// Writes `text` at the top left.
    pub(super) fn caption(&mut self, text: &str) {
        self.caption_in_row(text, 0);
    }

    /// Writes `text` at the left, under this many other captions.
    pub(super) fn caption_in_row(&mut self, text: &str, row: usize) {
        self.write(text, Point::new(7, 6 + 14 * row as i32));
    }

    /// Writes `text` just below a place in fractions of the picture.
    pub(super) fn label(&mut self, text: &str, [x, y]: [f32; 2]) {
        let (size, width) = (self.picture.size(), 6 * text.len() as i32);
        let [across, down] = [size.width, size.height].map(|side| (side / self.zoom()) as i32);
        let (left, top) =
            ((x.clamp(0.0, 1.0) * across as f32) as i32 - width / 2, ((y * down as f32) as i32).saturating_add(5));
        self.write(text, Point::new(left.min(across - width - 3).max(3), top.min(down - 12).max(2)));
    }

    /// On a dark plate, so that it can be read against anything.
    fn write(&mut self, text: &str, top_left: Point) {
        if text.is_empty() {
            return;
        }
        let style = MonoTextStyle::new(&FONT_6X10, Rgb888::WHITE);
        let text = Text::with_baseline(text, top_left, style, Baseline::Top);
        let (Rectangle { top_left, size }, zoom) = (text.bounding_box(), self.zoom());
        let padded = |start: i32, length: u32, padding: usize| {
            (start as usize - padding) * zoom..(start as usize + length as usize + padding) * zoom
        };
        for y in padded(top_left.y, size.height, 2) {
            self.tint(y, padded(top_left.x, size.width, 3), Rgb888::BLACK, 0.65);
        }
        self.dot = zoom;
        let Ok(_) = text.draw(self);
        self.dot = 1;
    }
}

/// The part of a line inside the unit square, which bounds the time to draw it.
fn clipped([from, to]: [[f32; 2]; 2]) -> Option<[[f32; 2]; 2]> {
    let (mut enters, mut leaves) = (0.0_f32, 1.0_f32);
    for axis in 0..2 {
        let step = to[axis] - from[axis];
        if step.is_normal() {
            let (low, high) = (-from[axis] / step, (1.0 - from[axis]) / step);
            (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
        } else if !step.is_finite() || !(0.0..=1.0).contains(&from[axis]) {
            return None;
        }
    }
    let at = |share: f32| [0, 1].map(|axis| (from[axis] + share * (to[axis] - from[axis])).clamp(0.0, 1.0));
    (enters <= leaves).then(|| [at(enters), at(leaves)])
}

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        let size = self.picture.size();
        Size::new(size.width.div_ceil(self.dot) as u32, size.height.div_ceil(self.dot) as u32)
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        for Pixel(at, colour) in pixels {
            if let (Ok(x), Ok(y)) = (usize::try_from(at.x), usize::try_from(at.y)) {
                for y in y * self.dot..(y + 1) * self.dot {
                    self.tint(y, x * self.dot..(x + 1) * self.dot, colour, 1.0);
                }
            }
        }
        Ok(())
    }
}
