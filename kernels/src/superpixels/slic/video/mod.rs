//! SLIC that starts from the previous frame.

use alloc::{boxed::Box, vec};

use bytemuck::Zeroable;

use super::{Centre, Claims, LAST_PHASE, Slic, Thumbnail, WORD, Work, connect, start_cold};
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch};

/// A misfit that grows by half and by this much more is a cut. A pan does that at about one cell a frame, which is also
/// where a fresh start gives better regions.
const CUT_MARGIN: u32 = 16;
/// A centre that would move by at most a pixel of the thumbnail and this much in each colour stays as it is.
const COLOUR_JITTER: u16 = 2;

/// [`Slic`] for the frames of one video. Each starts from the last, so a region keeps its label and its borders for as
/// long as the picture there stays the same.
///
/// A frame is divided afresh, exactly as by [`Slic::segment`], after a cut, or when the size or the grid of cells changes.
#[derive(Clone, Debug)]
pub struct SlicVideo {
    centres: Box<[Centre]>,
    /// The centres as a frame's rounds found them.
    before: Box<[Centre]>,
    /// Of each pixel of the last frame.
    owners: Box<[u16]>,
    last: Option<Last>,
}

/// What is known of the last frame.
#[derive(Clone, Copy, Debug)]
struct Last {
    picture: Size,
    cells: Size,
    misfit: u32,
}

impl SlicVideo {
    /// What [`SlicVideo::new`] claims from the heap.
    pub const fn heap_bytes(bound: Size, max_count: usize) -> usize {
        2 * max_count * size_of::<Centre>() + (bound.area() + WORD) * size_of::<u16>()
    }

    /// For frames that fit `bound`, and up to `max_count` regions.
    pub fn new(bound: Size, max_count: usize) -> Self {
        let centres: Box<[_]> = vec![Centre::zeroed(); max_count].into();
        Self { before: centres.clone(), centres, owners: vec![0; bound.area() + WORD].into(), last: None }
    }

    /// Forgets the last frame.
    pub fn reset(&mut self) {
        self.last = None;
    }

    /// Labels each pixel of the next `picture`, and returns the number of regions. It needs [`Slic::scratch_bytes`].
    ///
    /// Panics where [`Slic::segment`] does, and if the picture or the count is greater than [`SlicVideo::new`] was told.
    pub fn segment(
        &mut self,
        simd: Simd,
        slic: Slic,
        picture: Rgb<'_>,
        labels: PlaneMut<'_, u16>,
        scratch: &mut [u8],
    ) -> usize {
        let places = picture.size().area() + WORD;
        assert!(
            places <= self.owners.len() && slic.count <= self.centres.len(),
            "the picture or the count is too great"
        );
        let (last, scratch) = (self.last.take(), &mut Scratch::new(scratch));
        let Some(Work { grid, colours, owners, shared }) = slic.begin(simd, picture, labels.size(), scratch) else {
            return 0;
        };
        let (centres, earlier) = (&mut self.centres[..grid.cells.area()], &mut self.owners[..places]);
        let mut thumbnail = Thumbnail::of(&colours, &grid, &mut Scratch::new(shared));
        let last = last.filter(|last| (last.picture, last.cells) == (grid.picture, grid.cells));
        let before = &mut self.before[..centres.len()];
        let is_warm = last.is_some_and(|last| start_warm(simd, &mut thumbnail, centres, before, last.misfit));
        if !is_warm {
            start_cold(simd, &mut thumbnail, centres);
        }
        self.last = Some(Last { picture: grid.picture, cells: grid.cells, misfit: thumbnail.misfit(LAST_PHASE) });

        let small = thumbnail.grid.picture;
        let mut claims = Claims::new(grid, small, &mut Scratch::new(shared));
        if is_warm {
            claims.reassign(simd, &colours, centres, earlier, owners);
        } else {
            claims.assign(simd, &colours, centres, owners);
        }
        earlier.copy_from_slice(owners);
        connect::connect(simd, owners, &colours, centres, labels, &mut Scratch::new(shared))
    }
}

/// Moves the centres on by two rounds. Returns `false` if they fit so much worse that the scene must be another.
fn start_warm(
    simd: Simd,
    thumbnail: &mut Thumbnail<'_>,
    centres: &mut [Centre],
    before: &mut [Centre],
    last_misfit: u32,
) -> bool {
    let reach = thumbnail.grid.reach.map(|reach| reach as u32);
    for (centre, home) in centres.iter_mut().zip(thumbnail.grid.homes()) {
        if centre.won == 0 {
            *centre = thumbnail.centre_at(home);
        }
        // Without a leash, passing things would sweep the centres into a heap.
        for ((position, home), reach) in centre.position.iter_mut().zip(home).zip(reach) {
            *position = (*position).clamp(home.saturating_sub(reach), home + reach);
        }
    }
    before.copy_from_slice(centres);
    thumbnail.settle(simd, centres, &[0]);
    if thumbnail.misfit(0) > last_misfit + last_misfit / 2 + CUT_MARGIN {
        return false;
    }
    thumbnail.settle(simd, centres, &[LAST_PHASE]);
    for (centre, before) in centres.iter_mut().zip(&*before) {
        let is_near = centre.position.iter().zip(before.position).all(|(now, then)| now.abs_diff(then) <= 1);
        let is_alike = centre.colour.iter().zip(before.colour).all(|(now, then)| now.abs_diff(then) <= COLOUR_JITTER);
        if is_near && is_alike {
            *centre = Centre { won: centre.won, ..*before };
        }
    }
    true
}

#[cfg(test)]
mod tests;
