//! Making regions connected: each centre keeps its largest piece, and every other piece, a *stray*, joins the kept
//! piece beside it that is nearest in colour.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::{colours::Colours, grid::Centre};
use crate::{
    PlaneMut, Size,
    scratch::Scratch,
    simd::vectorised,
    superpixels::runs::{Runs, WORD, places, within},
};

/// The verdict on a stray that has no kept piece beside it.
const UNDECIDED: u32 = u32::MAX;
/// Verdicts from here up are those of strays.
const STRAY: u32 = 1 << 16;

/// Connected pixels of one owner.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Piece {
    /// The place of a pixel well inside it, which stands for its colour.
    sample: u32,
    /// First its area. Then its verdict: the label, below the difference in colour that a stray pays for it.
    tally: u32,
}

pub(super) const fn scratch_bytes(size: Size, count: usize) -> usize {
    Runs::scratch_bytes(size)
        + Scratch::bytes::<u32>(size.area())
        + Scratch::bytes::<Piece>(size.area())
        + Scratch::bytes::<u32>(count)
        + Scratch::bytes::<u16>(count)
        + Scratch::bytes::<[u16; 3]>(count)
}

/// Writes `labels` and returns how many there are. `owners` is overwritten with them.
pub(super) fn connect(
    simd: crate::Simd,
    owners: &mut [u16],
    colours: &Colours<'_>,
    centres: &[Centre],
    mut labels: PlaneMut<'_, u16>,
    scratch: &mut Scratch<'_>,
) -> usize {
    vectorised!(simd, |s| label(s, owners, colours, centres, &mut labels, scratch))
}

#[inline(always)]
fn label<S: Simd>(
    s: S,
    owners: &mut [u16],
    colours: &Colours<'_>,
    centres: &[Centre],
    labels: &mut PlaneMut<'_, u16>,
    scratch: &mut Scratch<'_>,
) -> usize {
    let size = labels.size();
    let runs = Runs::find(s, owners, size, scratch);
    let piece_of_run = scratch.take::<u32>(runs.count());
    let pieces = scratch.take::<Piece>(runs.connect(s, owners, piece_of_run));
    measure(&runs, piece_of_run, pieces);
    let colour_of_label = keep_largest(pieces, owners, centres, scratch);
    place_strays(&runs, piece_of_run, pieces, colours, colour_of_label, size.width);
    paint(&runs, piece_of_run, pieces, owners, size.width);
    for (y, row) in owners.chunks_exact(size.width).take(size.height).enumerate() {
        labels.row_mut(y).copy_from_slice(row);
    }
    colour_of_label.len().max(1)
}

#[inline(always)]
fn measure(runs: &Runs<'_>, piece_of_run: &[u32], pieces: &mut [Piece]) {
    pieces.fill(Piece::zeroed());
    for (places, &piece) in runs.iter().zip(piece_of_run) {
        let (piece, length) = (&mut pieces[piece as usize], places.len() as u32);
        piece.sample = select_unpredictable(2 * length > piece.tally, places.start as u32 + length / 2, piece.sample);
        piece.tally += length;
    }
}

/// Turns areas into verdicts, and returns the colour of each label's centre.
fn keep_largest<'a>(
    pieces: &mut [Piece],
    owners: &[u16],
    centres: &[Centre],
    scratch: &mut Scratch<'a>,
) -> &'a [[u16; 3]] {
    let (largest, colour_of_label) = (scratch.take::<u32>(centres.len()), scratch.take(centres.len()));
    let label_of_owner = scratch.take::<u16>(centres.len());
    largest.fill(0);
    for piece in &*pieces {
        if let Some(largest) = largest.get_mut(usize::from(owners[piece.sample as usize])) {
            *largest = piece.tally.max(*largest);
        }
    }
    // A label is its centre's index, so that it lasts through a video. The last ones fill in for centres without pixels.
    let count = largest.iter().filter(|&&area| area > 0).count();
    let mut unused = (0..count).filter(|&owner| largest[owner] == 0);
    for (owner, label) in label_of_owner.iter_mut().enumerate() {
        let must_move = owner >= count && largest[owner] > 0;
        *label = if must_move { unused.next().unwrap_or(0) } else { owner } as u16;
    }
    for piece in pieces {
        let owner = usize::from(owners[piece.sample as usize]);
        if largest.get(owner) == Some(&piece.tally) {
            let label = label_of_owner[owner];
            (largest[owner], colour_of_label[usize::from(label)], piece.tally) =
                (0, centres[owner].colour, label.into());
        } else {
            piece.tally = UNDECIDED;
        }
    }
    &colour_of_label[..count]
}

#[inline(always)]
fn place_strays(
    runs: &Runs<'_>,
    piece_of_run: &[u32],
    pieces: &mut [Piece],
    colours: &Colours<'_>,
    colour_of_label: &[[u16; 3]],
    width: usize,
) {
    let mut first = 0;
    for last in (width - 1..runs.places()).step_by(width).map(|place| runs.at(place) as usize) {
        for start in (first..last).step_by(WORD - 1) {
            let row = &piece_of_run[start..=last.min(start + WORD - 1)];
            // Finding the borders as bits spares a branch that cannot be predicted.
            let kept =
                row.iter().rev().fold(0, |bits, &piece| bits << 1 | u64::from(pieces[piece as usize].tally < STRAY));
            for left in places((kept ^ kept >> 1) & within(0, row.len() - 1), 0) {
                let is_kept = (kept >> left & 1) as usize;
                let label = pieces[row[left + 1 - is_kept] as usize].tally;
                let stray = &mut pieces[row[left + is_kept] as usize];
                let (own, other) = (colours.at(stray.sample as usize), colour_of_label[label as usize]);
                let difference: u32 =
                    (0..3).map(|channel| u32::from(own[channel].abs_diff(other[channel])).pow(2)).sum();
                stray.tally = stray.tally.min((difference / 4 + 1) * STRAY + label);
            }
        }
        first = last + 1;
    }
}

/// Overwrites `plane` with the labels. A stray that is still undecided takes the label just before or above its start.
#[inline(always)]
fn paint(runs: &Runs<'_>, piece_of_run: &[u32], pieces: &mut [Piece], plane: &mut [u16], width: usize) {
    const BRUSH: usize = 32;
    // Nothing precedes the first piece. But the first that is decided touches an earlier one, and all those get this.
    pieces[0].tally = pieces.iter().map(|piece| piece.tally).find(|&verdict| verdict != UNDECIDED).unwrap_or(0);
    for (places, &piece) in runs.iter().zip(piece_of_run) {
        let (verdict, mut place) = (&mut pieces[piece as usize].tally, places.start);
        if *verdict == UNDECIDED {
            *verdict = plane[place - if place.is_multiple_of(width) { width } else { 1 }].into();
        }
        // What is painted past the run's end, the next run paints over.
        while place < places.end {
            plane[place..place + BRUSH].fill(*verdict as u16);
            place += BRUSH;
        }
    }
}
