//! Following ridges into chains of pixels, and cutting those into straight pieces.

use core::f32::consts::SQRT_2;

use super::{Criteria, Ridges};
use crate::{Point, Segment, Size, scratch::Scratch};

/// Clockwise from the right, so the odd ones are diagonal.
const STEPS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
/// Pixels that are tested at once for being empty.
const STRETCH: usize = 16;

type Pixel = [i32; 2];

/// A longer chain is cut, and the rest of it is found later.
const fn longest_chain(size: Size) -> usize {
    2 * (size.width + size.height)
}

pub(super) const fn scratch_bytes(size: Size) -> usize {
    Scratch::bytes::<Pixel>(longest_chain(size))
}

pub(super) fn link(
    mut ridges: Ridges<'_>,
    criteria: Criteria,
    scratch: &mut Scratch<'_>,
    found: &mut dyn FnMut(Segment),
) {
    let chain = scratch.take::<Pixel>(longest_chain(ridges.size));
    let (mut at, end) = (0, ridges.size.height * ridges.stride);
    while at < end {
        if ridges.marks[at..][..STRETCH].iter().fold(0, |any, mark| any | mark) == 0 {
            at += STRETCH;
            continue;
        }
        at += ridges.marks[at..].iter().take_while(|&&mark| mark == 0).count();
        // The first pixel in raster order may be the middle of an arch, so the chain goes both ways from it.
        let seed = [(at % ridges.stride) as i32, (at / ridges.stride) as i32];
        (chain[0], ridges.marks[at]) = (seed, 0);
        let one_way = 1 + ridges.follow(seed, &mut chain[1..]);
        chain[..one_way].reverse();
        let length = one_way + ridges.follow(seed, &mut chain[one_way..]);
        straighten(&chain[..length], criteria, found);
    }
}

impl Ridges<'_> {
    /// Whether `pixel` was on a ridge. It no longer is.
    #[inline]
    fn take(&mut self, [x, y]: Pixel) -> bool {
        // Left of a row is the padding of the row above, and above the first row is no index at all.
        let index = (y as isize * self.stride as isize + x as isize) as usize;
        self.marks.get_mut(index).is_some_and(|mark| core::mem::take(mark) != 0)
    }

    /// Moves the pixels that lead on from `seed` into `chain`, and returns how many.
    fn follow(&mut self, seed: Pixel, chain: &mut [Pixel]) -> usize {
        let ([mut x, mut y], mut heading) = (seed, 0);
        for (length, pixel) in chain.iter_mut().enumerate() {
            // In eighths of a turn. All that is above the seed has been taken already.
            let turns: &[usize] = if length == 0 { &[1, 3, 0, 2] } else { &[0, 1, 7] };
            let mut headings = turns.iter().map(|turn| (heading + turn) % 8);
            let Some(next) = headings.find(|&next| self.take([x + STEPS[next][0], y + STEPS[next][1]])) else {
                return length;
            };
            let [right, down] = STEPS[next];
            if next % 2 == 1 {
                // A slanted ridge is a staircase, whose corners would make a second chain.
                self.take([x + right, y]);
                self.take([x, y + down]);
            }
            (x, y, heading) = (x + right, y + down, next);
            *pixel = [x, y];
        }
        chain.len()
    }
}

/// Cuts `chain` at its corners, until each piece is straight.
fn straighten(mut chain: &[Pixel], criteria: Criteria, found: &mut dyn FnMut(Segment)) {
    let straight_start = |chain: &[Pixel]| {
        let mut last = chain.len() - 1;
        while let Some(corner) = corner(&chain[..=last], criteria.tolerance) {
            last = corner;
        }
        last
    };
    let is_long = |chain: &[Pixel]| chain.len() > 1 && chain.len() as f32 * SQRT_2 > criteria.min_length;
    if !is_long(chain) {
        return;
    }
    let mut end = straight_start(chain);
    while is_long(chain) {
        let next_end = end + straight_start(&chain[end..]);
        // A side that is parallel to a chord may have been cut anywhere along it.
        if next_end > end && corner(&chain[..=next_end], criteria.tolerance).is_none() {
            end = next_end;
            continue;
        }
        let piece = chord(&chain[..=end]);
        if piece.length() >= criteria.min_length {
            found(piece);
        }
        (chain, end) = (&chain[end..], next_end - end);
    }
}

/// The pixel that strays furthest from the chord, if by more than `tolerance`.
fn corner(chain: &[Pixel], tolerance: f32) -> Option<usize> {
    let ([x, y], [end_x, end_y]) = (chain[0], chain[chain.len() - 1]);
    let areas = chain.iter().map(|pixel| ((pixel[0] - x) * (end_y - y) - (pixel[1] - y) * (end_x - x)).abs());
    let (furthest, area) = areas.enumerate().max_by_key(|&(_, area)| area)?;
    (area > 0 && area as f32 > tolerance * chord(chain).length()).then_some(furthest)
}

fn chord(chain: &[Pixel]) -> Segment {
    let centre = |[x, y]: Pixel| Point::new(x as f32 + 0.5, y as f32 + 0.5);
    Segment { start: centre(chain[0]), end: centre(chain[chain.len() - 1]) }
}
