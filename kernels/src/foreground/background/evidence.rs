//! Each pixel votes on how unlike the background it is, and the votes of its neighbourhood decide.

use fearless_simd::prelude::*;

use super::model::{Colours, Limits, Usual, View, colour, distances};
use crate::{
    Simd, Size,
    bytes::{apart, load, store},
    foreground::{
        clean::bits::Bits,
        lanes::{BLOCK, offset, scaled, towards},
    },
    scratch::Scratch,
    simd::vectorised,
};

/// The side of the neighbourhood.
pub(super) const SIDE: usize = 5;
pub(super) const MAX_VOTES: u8 = 4;
/// The votes, of a neighbourhood's 100, that make its middle foreground if it is connected to one that is sure.
pub(super) const LIKELY: u8 = 48;
pub(super) const SURE: u8 = 85;

/// The few rows that are in work at a time, each at its number modulo their count.
pub(super) struct Rows<'a> {
    pub(super) colours: [&'a mut [Colours]; 2],
    /// These lines have a block of margin on both sides.
    usual_luma: [&'a mut [u8]; 3],
    /// The picture's luma minus the usual one, offset by 128.
    change: [&'a mut [u8]; 3],
    votes: [&'a mut [u8]; SIDE],
    sums: &'a mut [u8],
}

impl<'a> Rows<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        let blocks = size.width.div_ceil(BLOCK);
        2 * Scratch::bytes::<Colours>(blocks) + (7 + SIDE) * Scratch::bytes::<u8>((blocks + 2) * BLOCK)
    }

    pub(super) fn take(scratch: &mut Scratch<'a>, size: Size) -> Self {
        let blocks = size.width.div_ceil(BLOCK);
        let colours = [scratch.take(blocks), scratch.take(blocks)];
        let mut line = |_| scratch.take((blocks + 2) * BLOCK);
        let (usual_luma, change) = (core::array::from_fn(&mut line), core::array::from_fn(&mut line));
        Self { colours, usual_luma, change, votes: core::array::from_fn(&mut line), sums: line(0) }
    }
}

/// Marks the pixels that are `likely` to be foreground, and those that are `sure` to be.
pub(super) fn weigh(
    simd: Simd,
    view: View<'_>,
    usual: &[Usual],
    limits: Limits,
    rows: &mut Rows<'_>,
    [likely, sure]: [&mut Bits<'_>; 2],
) {
    let Size { width, height } = view.picture.size();
    let blocks = width.div_ceil(BLOCK);
    // A row can vote once the next is read, and be decided once two more have voted.
    vectorised!(simd, |s| for lead in 0..height + 1 + SIDE / 2 {
        if lead < height {
            read(s, view, lead, &usual[lead * blocks..][..blocks], rows);
        }
        if let Some(y) = lead.checked_sub(1).filter(|&y| y < height) {
            vote(s, [y.saturating_sub(1), y, lead.min(height - 1)], &usual[y * blocks..][..blocks], limits, rows);
        }
        if let Some(y) = lead.checked_sub(1 + SIDE / 2) {
            decide(s, y, likely.size, rows, [likely.row_mut(y), sure.row_mut(y)]);
        }
    });
    likely.trim();
    sure.trim();
}

/// Repeats a line's outermost pixels into its margins.
#[inline(always)]
fn extend(line: &mut [u8], width: usize) {
    let (first, last) = (line[BLOCK], line[BLOCK + width - 1]);
    line[BLOCK - 2..BLOCK].fill(first);
    line[BLOCK + width..][..2].fill(last);
}

#[inline(always)]
fn read<S: fearless_simd::Simd>(s: S, view: View<'_>, y: usize, usual: &[Usual], rows: &mut Rows<'_>) {
    let (colours, luma, change) = (&mut *rows.colours[y % 2], &mut *rows.usual_luma[y % 3], &mut *rows.change[y % 3]);
    view.read(s, y, usual, colours);
    let lines = luma[BLOCK..].as_chunks_mut::<BLOCK>().0.iter_mut().zip(change[BLOCK..].as_chunks_mut::<BLOCK>().0);
    for ((seen, usual), (luma, change)) in colours.iter().zip(usual).zip(lines) {
        *luma = usual.colour[0];
        for at in (0..BLOCK).step_by(S::u8s::LEN) {
            store::<S>(offset(s, load(s, &seen[0], at), load(s, &usual.colour[0], at)), change, at);
        }
    }
    extend(luma, view.picture.size().width);
    extend(change, view.picture.size().width);
}

#[inline(always)]
fn lines<'a>(lines: &'a [&mut [u8]; 3], [above, y, below]: [usize; 3]) -> [&'a [u8]; 3] {
    [lines[above % 3], lines[y % 3], lines[below % 3]]
}

/// The greater of the differences across a pixel, sideways and downwards.
#[inline(always)]
fn slope<S: fearless_simd::Simd>(s: S, [above, level, below]: [&[u8]; 3], x: usize) -> S::u8s {
    let at = BLOCK + x;
    apart::<S>(load(s, level, at - 1), load(s, level, at + 1)).max(apart::<S>(load(s, above, at), load(s, below, at)))
}

/// One vote for exceeding `limit`, and one more for each further half of it, up to [`MAX_VOTES`].
#[inline(always)]
fn votes<S: fearless_simd::Simd>(s: S, distance: S::u8s, limit: S::u8s) -> S::u8s {
    let (mut excess, half, one) = (distance.saturating_sub(limit), limit >> 1, S::u8s::splat(s, 1));
    let mut votes = excess.min(one);
    for _ in 1..MAX_VOTES {
        excess = excess.saturating_sub(half);
        votes += excess.min(one);
    }
    votes
}

#[inline(always)]
fn vote<S: fearless_simd::Simd>(s: S, around: [usize; 3], usual: &[Usual], limits: Limits, rows: &mut Rows<'_>) {
    let (y, zero) = (around[1], S::u8s::splat(s, 0));
    let (lumas, changes) = (lines(&rows.usual_luma, around), lines(&rows.change, around));
    let cast = rows.votes[y % SIDE].as_chunks_mut::<BLOCK>().0;
    for (index, ((seen, usual), cast)) in rows.colours[y % 2].iter().zip(usual).zip(cast).enumerate() {
        for at in (0..BLOCK).step_by(S::u8s::LEN) {
            let (seen, kept, own) = (colour(s, seen, at), colour(s, &usual.colour, at), limits.at(s, usual, at));
            let errors = distances::<S>(seen, kept);
            let differs = errors[0].simd_gt(own[0]) | errors[1].simd_gt(own[1]);
            let mut count = zero;
            if differs.any_true() {
                let slopes = [slope(s, lumas, index * BLOCK + at), slope(s, changes, index * BLOCK + at)];
                count = differs.select(pixel_votes(s, seen, kept, own, slopes, limits.shadow), zero);
            }
            store::<S>(count, cast, at);
        }
    }
}

/// `edge` is the slope of the background, and `texture` that of the picture's difference from it.
#[inline(always)]
fn pixel_votes<S: fearless_simd::Simd>(
    s: S,
    seen: [S::u8s; 3],
    kept: [S::u8s; 3],
    [luma_limit, chroma_limit]: [S::u8s; 2],
    [edge, texture]: [S::u8s; 2],
    shadow: u8,
) -> S::u8s {
    // Shake of less than a pixel, and a codec's ringing, show at the background's edges.
    let (luma_limit, chroma_limit) = (luma_limit.saturating_add(edge >> 3), chroma_limit.saturating_add(edge >> 4));
    let darkening = kept[0].saturating_sub(seen[0]);
    let is_shaded = darkening.simd_gt(luma_limit) & darkening.simd_le(scaled(s, kept[0], shadow));
    let (grey, mut tint) = (S::u8s::splat(s, 128), S::u8s::splat(s, 0));
    for (&seen, &kept) in seen[1..].iter().zip(&kept[1..]) {
        // Shade also draws a colour towards grey.
        let paled = is_shaded.select(towards::<S>(kept, grey, scaled(s, apart::<S>(kept, grey), shadow)), kept);
        tint = tint.max(apart::<S>(seen, seen.max(kept.min(paled)).min(kept.max(paled))));
    }
    let brightness = votes(s, apart::<S>(seen[0], kept[0]), luma_limit);
    let brightness = is_shaded.select(S::u8s::splat(s, 1), brightness);
    // Shade leaves the texture as it was, so there a smaller change of it betrays an object.
    let texture = votes(
        s,
        texture,
        is_shaded.select(luma_limit.saturating_add(edge >> 2), luma_limit.saturating_add(luma_limit >> 1)),
    );
    // The light that is left in a shadow has another hue.
    let chroma_limit = is_shaded.select(chroma_limit.saturating_add(darkening >> 3), chroma_limit);
    (brightness + texture + votes(s, tint, chroma_limit)).min(S::u8s::splat(s, MAX_VOTES))
}

#[inline(always)]
fn decide<S: fearless_simd::Simd>(s: S, y: usize, size: Size, rows: &mut Rows<'_>, [likely, sure]: [&mut [u64]; 2]) {
    let length = likely.len() * BLOCK;
    let votes: [&[u8]; SIDE] = core::array::from_fn(|row| {
        &rows.votes[(y + row).saturating_sub(SIDE / 2).min(size.height - 1) % SIDE][..length]
    });
    for x in (0..length).step_by(S::u8s::LEN) {
        let mut sum = S::u8s::splat(s, 0);
        for row in votes {
            sum += load(s, row, x);
        }
        store::<S>(sum, rows.sums, BLOCK + x);
    }
    extend(rows.sums, size.width);
    for (index, (likely, sure)) in likely.iter_mut().zip(sure).enumerate() {
        let columns = &rows.sums[(index + 1) * BLOCK - SIDE / 2..][..BLOCK + SIDE - 1];
        (*likely, *sure) = (0, 0);
        for at in (0..BLOCK).step_by(S::u8s::LEN) {
            let mut sum = S::u8s::splat(s, 0);
            for column in 0..SIDE {
                sum += load(s, columns, at + column);
            }
            *likely |= sum.simd_ge(S::u8s::splat(s, LIKELY)).to_bitmask() << at;
            *sure |= sum.simd_ge(S::u8s::splat(s, SURE)).to_bitmask() << at;
        }
    }
}
