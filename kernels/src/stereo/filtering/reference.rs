//! The vector stages, written plainly.

use alloc::vec::Vec;

use super::{
    cost::{ACROSS, CENSUS, COLOUR, DOWN, OUTSIDE, Term},
    features::NEIGHBOURS,
    guide::{NARROW, NARROW_PART, RIDGE, WIDE},
    median::{DOUBT, PAIRS, WEIGHTS, remoteness},
    paired::Grid,
};
use crate::Rgb;

/// The edges are repeated.
fn colour(picture: Rgb<'_>, x: isize, y: isize) -> [i32; 3] {
    let (x, y) = (x.clamp(0, picture.size().width as isize - 1), y.clamp(0, picture.size().height as isize - 1));
    picture.row(y as usize).map(|row| row[x as usize].into())
}

fn colour_distance(one: [i32; 3], other: [i32; 3]) -> i32 {
    (0..3).map(|channel| (one[channel] - other[channel]).abs()).sum()
}

/// The gradients across and down, and the census.
fn texture(picture: Rgb<'_>, x: isize, y: isize) -> [i32; 3] {
    let grey = |[across, down]: [isize; 2]| {
        let [red, green, blue] = colour(picture, x + across, y + down);
        red + 2 * green + blue
    };
    let gradient = |[x, y]: [isize; 2]| ((grey([x, y]) - grey([-x, -y])) >> 1).clamp(-128, 127);
    let census = NEIGHBOURS.into_iter().fold(0, |bits, place| 2 * bits + i32::from(grey(place) < grey([0, 0])));
    [gradient([1, 0]), gradient([0, 1]), census]
}

pub(super) fn cost([own, other]: [Rgb<'_>; 2], x: isize, y: isize, shift: isize) -> i32 {
    let columns = 0..own.size().width as isize;
    if !columns.contains(&x) || !columns.contains(&(x + shift)) {
        return OUTSIDE.into();
    }
    let (one, two) = (texture(own, x, y), texture(other, x + shift, y));
    let term = |term: Term, difference: i32| difference.abs().min(term.limit.into()) * i32::from(term.weight);
    term(COLOUR, colour_distance(colour(own, x, y), colour(other, x + shift, y)))
        + term(ACROSS, one[0] - two[0])
        + term(DOWN, one[1] - two[1])
        + term(CENSUS, (one[2] ^ two[2]).count_ones() as i32)
}

/// One slice after the guided filter, in raster order.
pub(super) fn filtered(pictures: [Rgb<'_>; 2], shift: isize) -> Vec<f64> {
    let grid = Grid::new(pictures[0].size());
    let (columns, rows) = (grid.columns() as isize, 2 * grid.pairs as isize);
    let sample = |(x, y)| (colour(pictures[0], x, y).map(f64::from), f64::from(cost(pictures, x, y, shift)));
    let samples: Vec<_> = (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))).map(sample).collect();
    let mut slice = alloc::vec![0.0; grid.size.area()];
    for (radius, part) in [(WIDE as isize, 1.0 - NARROW_PART), (NARROW as isize, NARROW_PART)] {
        let weight = f64::from(part) / (2 * radius + 1).pow(2) as f64;
        let span = |cell: isize, end: isize| (2 * (cell - radius)).max(0)..(2 * (cell + radius + 1)).min(end);
        for (across, down) in (0..rows / 2).flat_map(|down| (-radius..columns / 2 + radius).map(move |x| (x, down))) {
            let window = || span(down, rows).flat_map(|y| span(across, columns).map(move |x| (x as usize, y as usize)));
            let samples: Vec<_> = window().map(|(x, y)| samples[y * grid.columns() + x]).collect();
            let model = fit(&samples);
            for ((x, y), (colour, _)) in window().zip(samples) {
                if x < grid.size.width && y < grid.size.height {
                    slice[y * grid.size.width + x] += weight * model(colour);
                }
            }
        }
    }
    slice
}

/// The ridge regression of cost on colour.
fn fit(samples: &[([f64; 3], f64)]) -> impl Fn([f64; 3]) -> f64 + use<> {
    let count = samples.len() as f64;
    let values = |&([red, green, blue], cost): &([f64; 3], f64)| [red, green, blue, cost];
    let means = [0, 1, 2, 3].map(|one| samples.iter().map(|sample| values(sample)[one]).sum::<f64>() / count);
    let mut system = [[0.0; 4]; 3];
    for (one, equation) in system.iter_mut().enumerate() {
        equation[one] = RIDGE.into();
        for sample in samples.iter().map(values) {
            (0..4).for_each(|other| {
                equation[other] += (sample[one] - means[one]) * (sample[other] - means[other]) / count
            });
        }
    }
    for pivot in 0..3 {
        let unit = system[pivot].map(|entry| entry / system[pivot][pivot]);
        system =
            system.map(|equation| core::array::from_fn(|column| equation[column] - equation[pivot] * unit[column]));
        system[pivot] = unit;
    }
    move |colour| means[3] + (0..3).map(|one| system[one][3] * (colour[one] - means[one])).sum::<f64>()
}

/// The weighted median around one pixel. `estimate` gives a pixel's label, and whether it is sure.
pub(super) fn weighted_median(
    picture: Rgb<'_>,
    estimate: impl Fn(usize, usize) -> (u8, bool),
    x: usize,
    y: usize,
) -> u8 {
    let (grid, mut votes) = (Grid::new(picture.size()), [0; 256]);
    for row in 2 * (y / 2).saturating_sub(PAIRS / 2)..2 * grid.pairs.min(y / 2 + PAIRS / 2 + 1) {
        for column in x.saturating_sub(7)..grid.size.width.min(x + 8) {
            let (label, sure) = estimate(column, row);
            let colours = [(x, y), (column, row)].map(|(x, y)| colour(picture, x as isize, y as isize));
            let far = colour_distance(colours[0], colours[1])
                + i32::from(remoteness(column.abs_diff(x), row.abs_diff(y)) + if sure { 0 } else { DOUBT });
            votes[usize::from(label)] += u32::from(WEIGHTS[(far as usize / 8).min(15)]);
        }
    }
    let weight_from = |label: u8| votes[label.into()..].iter().sum::<u32>();
    (0..=255).rfind(|&label| 2 * weight_from(label) > weight_from(0)).unwrap()
}
