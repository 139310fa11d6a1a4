use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::*;
use crate::{
    Point,
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

const USUAL: Straightness = Straightness { tolerance: 1.5, min_length: 8.0 };

fn find(simd: Simd, labels: &Padded<u16>, straightness: Straightness) -> Vec<Segment> {
    let mut found = Vec::new();
    with_dirty_scratch(scratch_bytes(labels.plane().size()), |scratch| {
        segments(simd, labels.plane(), straightness, scratch, &mut |segment| found.push(segment));
    });
    found
}

/// Cells around random sites, with `speckle` in 256 of the pixels changed.
fn cells(size: Size, padding: usize, seed: u64, speckle: u8) -> Padded<u16> {
    let mut noise = Noise(seed);
    let sites = [(); 6].map(|()| [size.width, size.height].map(|side| usize::from(noise.byte()) * side / 256));
    Padded::from_fn(size, padding, |x, y| {
        let cell = (0..6).min_by_key(|&site| sites[site][0].abs_diff(x).pow(2) + sites[site][1].abs_diff(y).pow(2));
        if noise.byte() < speckle { u16::MAX } else { 256 * cell.unwrap() as u16 }
    })
}

/// The ends of each straight piece, by a walk that looks at the labels themselves and a recursive split.
fn reference(labels: Plane<'_, u16>, straightness: Straightness) -> Vec<[Point; 2]> {
    let (width, height) = (labels.size().width as i32, labels.size().height as i32);
    let label = |x: i32, y: i32| {
        ((0..width).contains(&x) && (0..height).contains(&y)).then(|| labels.row(y as usize)[x as usize])
    };
    let (mut walked, mut pieces) = (std::collections::HashSet::new(), Vec::new());
    for start in (0..height).flat_map(|y| (0..width).map(move |x| [x, y])) {
        let region = label(start[0], start[1]);
        if region == label(start[0], start[1] - 1) || walked.contains(&(start, [1, 0])) {
            continue;
        }
        let (mut points, [mut x, mut y], [mut dx, mut dy]) = (vec![start], start, [1, 0]);
        while walked.insert(([x, y], [dx, dy])) {
            (x, y) = (x + dx, y + dy);
            points.push([x, y]);
            let is_ahead = |side: i32| label(x + ((dx - side * dy) >> 1), y + ((dy + side * dx) >> 1)) == region;
            [dx, dy] = match (is_ahead(1), is_ahead(-1)) {
                (false, _) => [-dy, dx],
                (true, false) => [dx, dy],
                (true, true) => [dy, -dx],
            };
        }
        let points: Vec<_> = points.into_iter().step_by(2).collect();
        for first in (0..points.len() - 1).step_by(1023) {
            split(&points[first..points.len().min(first + 1024)], straightness, &mut pieces);
        }
    }
    let is_frame = |a: f32, b: f32, side: i32| a.max(b) <= 2.0 || a.min(b) >= side as f32 - 2.0;
    pieces.retain(|[a, b]| !is_frame(a.x, b.x, width) && !is_frame(a.y, b.y, height));
    pieces
}

fn split(points: &[[i32; 2]], straightness: Straightness, pieces: &mut Vec<[Point; 2]>) {
    let (first, last) = (points[0], points[points.len() - 1]);
    let square = ((last[0] - first[0]).pow(2) + (last[1] - first[1]).pow(2)) as f32;
    let [dx, dy] = if first == last { [1, -1] } else { [last[0] - first[0], last[1] - first[1]] };
    let areas = points.iter().map(|[x, y]| ((x - first[0]) * dy - (y - first[1]) * dx).abs());
    let (area, index) = areas.zip(0..).max().unwrap();
    if (area as f32).powi(2) > straightness.tolerance.powi(2) * square {
        split(&points[..=index], straightness, pieces);
        split(&points[index..], straightness, pieces);
    } else if square >= straightness.min_length.powi(2) {
        pieces.push([first, last].map(|[x, y]| Point::new(x as f32, y as f32)));
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_level_finds_the_pieces_of_the_reference(
        size in sizes(110, 70), padding in 0..5_usize, seed: u64, speckle in prop::sample::select(&[0, 20, 90]),
    ) {
        let labels = cells(size, padding, seed, speckle);
        let (expected, found) = (reference(labels.plane(), USUAL), find(Simd::SCALAR, &labels, USUAL));
        prop_assert_eq!(found.len(), expected.len());
        for (segment, [start, end]) in found.iter().zip(expected) {
            // Fitting moves the ends sideways.
            prop_assert!(segment.start.distance(start).max(segment.end.distance(end)) < 2.0 * USUAL.tolerance);
        }
        for simd in Simd::available() {
            prop_assert_eq!(&find(simd, &labels, USUAL), &found, "{}", simd.name());
        }
    }
}

#[test]
fn a_slanted_border_is_found_from_both_sides_to_half_a_pixel() {
    for slope in [-0.6, -0.05, 0.0, 0.3, 0.55] {
        let border = |y: f32| 60.0 + slope * (y - 45.0);
        let labels = Padded::from_fn(Size::new(120, 90), 0, |x, y| u16::from(x as f32 + 0.5 > border(y as f32 + 0.5)));
        let found = find(Simd::detect(), &labels, USUAL);
        assert_eq!(found.len(), 2, "{slope}: {found:?}");
        for segment in found {
            assert!(segment.length() > 85.0, "{segment:?}");
            assert!([segment.start, segment.end].iter().all(|end| (end.x - border(end.y)).abs() < 0.5), "{segment:?}");
        }
    }
}

#[test]
fn an_outline_longer_than_the_buffer_is_cut_in_parts() {
    let labels = Padded::from_fn(Size::new(5000, 20), 0, |_, y| u16::from(y >= 10));
    let length: f32 = find(Simd::detect(), &labels, USUAL).iter().map(|segment| segment.length()).sum();
    assert!((length - 10_000.0).abs() < 20.0, "{length}");
}
