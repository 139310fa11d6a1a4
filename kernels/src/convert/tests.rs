//! Every vector level against the definitions, worked out pixel by pixel in floating point.

use alloc::{vec, vec::Vec};

use proptest::{prelude::*, sample::select};

use super::*;
use crate::{
    Rgb, RgbMut, Simd, Size,
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

fn formats() -> impl Strategy<Value = Format> {
    use Format::*;
    select(&[Grey, Rgb, Bgr, PlanarRgb, Yuyv, Uyvy, Nv12, Yuv420, Yuv422, Yuv444])
}

fn encodings() -> impl Strategy<Value = Encoding> {
    (select(&[Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020]), select(&[Range::Limited, Range::Full]))
        .prop_map(|(matrix, range)| Encoding { matrix, range })
}

fn places(size: Size) -> impl Iterator<Item = (usize, usize)> {
    (0..size.height).flat_map(move |y| (0..size.width).map(move |x| (x, y)))
}

/// A picture that owns its padded planes.
#[derive(Debug)]
struct Source {
    format: Format,
    encoding: Encoding,
    size: Size,
    planes: [Padded; 3],
}

impl Source {
    fn noise(format: Format, encoding: Encoding, size: Size, seed: u64) -> Self {
        let mut noise = Noise(seed);
        let planes = format.planes(size).map(|size| Padded::from_fn(size, seed as usize % 5, |_, _| noise.byte()));
        Self { format, encoding, size, planes }
    }

    fn picture(&self) -> Picture<'_> {
        Picture::new(self.format, self.encoding, self.size, self.planes.each_ref().map(Padded::plane))
    }

    /// Y, U and V, or red, green and blue.
    fn samples(&self, x: usize, y: usize) -> [u8; 3] {
        let at = |plane: usize, x: usize, y: usize| self.planes[plane].plane().row(y)[x];
        match self.format {
            Format::Grey => [at(0, x, y), 128, 128],
            Format::Rgb => [0, 1, 2].map(|channel| at(0, 3 * x + channel, y)),
            Format::Bgr => [2, 1, 0].map(|channel| at(0, 3 * x + channel, y)),
            Format::PlanarRgb | Format::Yuv444 => [0, 1, 2].map(|plane| at(plane, x, y)),
            Format::Yuyv => [2 * x, x / 2 * 4 + 1, x / 2 * 4 + 3].map(|x| at(0, x, y)),
            Format::Uyvy => [2 * x + 1, x / 2 * 4, x / 2 * 4 + 2].map(|x| at(0, x, y)),
            Format::Nv12 => [at(0, x, y), at(1, x & !1, y / 2), at(1, x | 1, y / 2)],
            Format::Yuv420 => [at(0, x, y), at(1, x / 2, y / 2), at(2, x / 2, y / 2)],
            Format::Yuv422 => [at(0, x, y), at(1, x / 2, y), at(2, x / 2, y)],
        }
    }

    /// The mean samples under pixel `x`, `y` of a picture of `size`.
    fn mean(&self, size: Size, x: usize, y: usize) -> [f64; 3] {
        let shares = |output: usize, from: usize, to: usize| {
            let (start, end) = (output * from, (output + 1) * from);
            let share = move |input: usize| (end.min((input + 1) * to) - start.max(input * to)) as f64 / from as f64;
            (start / to..end.div_ceil(to)).map(move |input| (input, share(input)))
        };
        let mut mean = [0.0; 3];
        for (row, down) in shares(y, self.size.height, size.height) {
            for (column, across) in shares(x, self.size.width, size.width) {
                for (sum, sample) in mean.iter_mut().zip(self.samples(column, row)) {
                    *sum += down * across * f64::from(sample);
                }
            }
        }
        mean
    }

    /// Red, green, blue and grey.
    fn decode(&self, samples: [f64; 3]) -> [f64; 4] {
        let ([kr, kg, kb], [black, luma, chroma]) = standard(self.encoding);
        let [a, b, c] = samples;
        if self.format.is_rgb() {
            return [a, b, c, kr * a + kg * b + kb * c];
        }
        let y = (a - black) * 255.0 / luma;
        let red = y + 2.0 * (1.0 - kr) * (c - 128.0) * 255.0 / chroma;
        let blue = y + 2.0 * (1.0 - kb) * (b - 128.0) * 255.0 / chroma;
        [red, (y - kr * red - kb * blue) / kg, blue, y].map(|level| level.clamp(0.0, 255.0))
    }
}

/// The weights of the colours; and black, with the spans of Y and of U and V.
fn standard(encoding: Encoding) -> ([f64; 3], [f64; 3]) {
    let weights = match encoding.matrix {
        Matrix::Bt601 => [0.299, 0.587, 0.114],
        Matrix::Bt709 => [0.2126, 0.7152, 0.0722],
        Matrix::Bt2020 => [0.2627, 0.678, 0.0593],
    };
    (weights, if encoding.range == Range::Limited { [16.0, 219.0, 224.0] } else { [0.0, 255.0, 255.0] })
}

/// What `work` gives, which must be the same at every level.
fn at_every_level<T: PartialEq>(work: impl Fn(Simd) -> T) -> T {
    let scalar = work(Simd::SCALAR);
    for simd in Simd::available().skip(1) {
        assert!(work(simd) == scalar, "{} differs from scalar", simd.name());
    }
    scalar
}

/// Red, green, blue and grey.
fn converted(picture: Picture<'_>, orientation: Orientation, size: Size) -> [Padded; 4] {
    at_every_level(|simd| {
        let mut planes = [(); 4].map(|()| Padded::blank(size, 3));
        let [red, green, blue, grey] = planes.each_mut().map(Padded::plane_mut);
        with_dirty_scratch(scratch_bytes(picture.size(), size), |scratch| {
            to_rgb(simd, picture, orientation, RgbMut::new([red, green, blue]), scratch);
            to_grey(simd, picture, orientation, grey, scratch);
        });
        planes
    })
}

/// The largest and the mean signed difference from the definition, over red, green, blue and grey.
fn errors(source: &Source, size: Size) -> (f64, f64) {
    let planes = converted(source.picture(), Orientation::UPRIGHT, size);
    let (mut worst, mut sum) = (0.0_f64, 0.0);
    for (x, y) in places(size) {
        for (plane, expected) in planes.iter().zip(source.decode(source.mean(size, x, y))) {
            let error = f64::from(plane.plane().row(y)[x]) - expected;
            (worst, sum) = (worst.max(error.abs()), sum + error);
        }
    }
    (worst, sum / (4 * size.area()) as f64)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn colours_follow_the_standards(format in formats(), encoding in encodings(), size in sizes(280, 6), seed: u64) {
        let (worst, _) = errors(&Source::noise(format, encoding, size, seed), size);
        prop_assert!(worst < 1.5, "off by {worst}");
    }

    #[test]
    fn a_pixel_is_the_mean_of_its_area(
        format in formats(),
        encoding in encodings(),
        size in sizes(140, 4),
        quarters in (4..50_usize, 4..26_usize),
        extra in (0..2_usize, 0..2_usize),
        seed: u64,
    ) {
        let input = Size::new(size.width * quarters.0 / 4 + extra.0, size.height * quarters.1 / 4 + extra.1);
        let (worst, _) = errors(&Source::noise(format, encoding, input, seed), size);
        // The colour matrix magnifies the rounding of Y, U and V by up to 3.3.
        prop_assert!(worst < if format.is_rgb() { 1.8 } else { 4.5 }, "off by {worst}");
    }

    #[test]
    fn long_rows_narrow_by_any_ratio(format in formats(), input in 1..=3840_usize, halvings in 0..12_u32, seed: u64) {
        let source = Source::noise(format, Encoding::default(), Size::new(input, 1), seed);
        let (worst, _) = errors(&source, Size::new(((input * 9 / 10) >> halvings).max(1), 1));
        prop_assert!(worst < 2.5, "off by {worst}");
    }

    #[test]
    fn a_flat_picture_keeps_its_level(input in sizes(700, 300), size in sizes(40, 5), level: u8) {
        let (flat, size) = (vec![level; input.area()], size.shrunk_to(input));
        let planes = converted(crate::Plane::new(&flat, input).into(), Orientation::UPRIGHT, size);
        prop_assert_eq!(planes[3].pixels(), vec![level; size.area()]);
    }

    #[test]
    fn turns_and_mirrors_move_each_pixel(size in sizes(90, 40), quarters in 0..4_usize, mirror: bool, flip: bool) {
        let source = Source::noise(Format::Yuv420, Encoding::default(), Size::new(size.width + 7, size.height), 1);
        let mut expected = converted(source.picture(), Orientation::UPRIGHT, size);
        let mut orientation = Orientation::UPRIGHT.turned(quarters);
        let mut remap = |turn: bool, from: fn(Size, usize, usize) -> (usize, usize)| {
            for plane in &mut expected {
                let old = plane.plane().size();
                *plane = Padded::from_fn(if turn { Size::new(old.height, old.width) } else { old }, 3, |x, y| {
                    let (x, y) = from(old, x, y);
                    plane.plane().row(y)[x]
                });
            }
        };
        (0..quarters).for_each(|_| remap(true, |old, x, y| (y, old.height - 1 - x)));
        if mirror {
            orientation = orientation.mirrored();
            remap(false, |old, x, y| (old.width - 1 - x, y));
        }
        if flip {
            orientation = orientation.flipped();
            remap(false, |old, x, y| (x, old.height - 1 - y));
        }
        prop_assert!(converted(source.picture(), orientation, orientation.size(size)) == expected);
    }

    #[test]
    fn a_crop_is_a_part_of_the_whole(format in formats(), size in sizes(80, 5), x in 0..6_usize, y in 0..6_usize) {
        let source = Source::noise(format, Encoding::default(), Size::new(size.width + 5, size.height + 5), 1);
        let whole = converted(source.picture(), Orientation::UPRIGHT, source.size);
        let part = converted(source.picture().crop(x, y, size), Orientation::UPRIGHT, size);
        let shared = format.pixels_per_colour();
        for (whole, part) in whole.iter().zip(&part) {
            let expected = whole.plane().crop(x - x % shared.width, y - y % shared.height, size);
            prop_assert!(part.plane().rows().eq(expected.rows()));
        }
    }

    #[test]
    fn packing_interleaves(size in sizes(200, 3), seed: u64) {
        let source = Source::noise(Format::PlanarRgb, Encoding::default(), size, seed);
        let packed = at_every_level(|simd| {
            let mut out = Padded::blank(Size::new(3 * size.width, size.height), 2);
            pack_rgb(simd, Rgb::new(source.picture().planes), out.plane_mut());
            out
        });
        prop_assert_eq!(packed.pixels(), places(size).flat_map(|(x, y)| source.samples(x, y)).collect::<Vec<_>>());
    }

    #[test]
    fn encoding_follows_the_standards(encoding in encodings(), size in sizes(280, 5), pure: bool, seed: u64) {
        let mut source = Source::noise(Format::PlanarRgb, encoding, size, seed);
        if pure {
            source.planes = [0, 1, 2].map(|bit| Padded::from_fn(size, 0, |x, _| ((x >> (bit + 1)) & 1) as u8 * 255));
        }
        let planes = at_every_level(|simd| {
            let mut planes = Format::Yuv420.planes(size).map(|size| Padded::blank(size, 1));
            rgb_to_yuv420(simd, Rgb::new(source.picture().planes), encoding, planes.each_mut().map(Padded::plane_mut));
            planes
        });
        let ([kr, _, kb], [black, luma, chroma]) = standard(encoding);
        let colour = |x: usize, y: usize| {
            source.decode(source.samples(x.min(size.width - 1), y.min(size.height - 1)).map(f64::from))
        };
        for (x, y) in places(size) {
            let block = [(x & !1, y & !1), (x | 1, y & !1), (x & !1, y | 1), (x | 1, y | 1)].map(|(x, y)| colour(x, y));
            let difference = |channel: usize, weight: f64| {
                let mean = block.iter().map(|colour| colour[channel] - colour[3]).sum::<f64>() / 4.0;
                128.0 + mean / (2.0 * (1.0 - weight)) * chroma / 255.0
            };
            let expected = [black + colour(x, y)[3] * luma / 255.0, difference(2, kb), difference(0, kr)];
            for ((plane, shared), expected) in planes.iter().zip([1, 2, 2]).zip(expected) {
                let found = plane.plane().row(y / shared)[x / shared];
                prop_assert!((f64::from(found) - expected).abs() < 1.5, "{found} for {expected}");
            }
        }
    }
}

#[test]
fn scaling_neither_brightens_nor_darkens() {
    let source = Source::noise(Format::PlanarRgb, Encoding::default(), Size::new(360, 120), 1);
    for size in [Size::new(180, 60), Size::new(120, 40), Size::new(90, 30), Size::new(60, 20), Size::new(131, 47)] {
        let (_, bias) = errors(&source, size);
        assert!(bias.abs() < 0.05, "{size} is off by {bias}");
    }
}
