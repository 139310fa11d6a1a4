//! The superpixels of both frames, as a graph.

use alloc::{boxed::Box, vec};

use bytemuck::{Pod, Zeroable};

use super::{CELL, Pair};
use crate::{Plane, PlaneMut, Rgb, Simd, Size, superpixels::Slic};

/// The area of a superpixel, in pixels. A fixed area keeps the cost of a pixel the same at any size of frame.
const AREA: usize = 300;
const COMPACTNESS: f32 = 12.0;
/// More neighbours than this are left out. Six is usual.
const MAX_NEIGHBOURS: usize = 11;

pub(super) const fn most_regions(picture: Size) -> usize {
    let count = picture.area() / AREA + 1;
    if count < u16::MAX as usize { count } else { u16::MAX as usize }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Region {
    /// The first cell of its box and the one after the last, across and down.
    bounds: [[u16; 2]; 2],
    neighbours: [u16; MAX_NEIGHBOURS],
    neighbour_count: u16,
    colour_sums: [f32; 3],
    pub(super) pixels: u32,
}

impl Region {
    #[inline(always)]
    pub(super) fn cells(&self) -> [core::ops::Range<usize>; 2] {
        self.bounds.map(|[start, end]| start.into()..end.into())
    }

    #[inline(always)]
    pub(super) fn neighbours(&self) -> &[u16] {
        &self.neighbours[..self.neighbour_count.into()]
    }

    /// 1 for the same mean colour, and 0 for black and white.
    pub(super) fn similarity(&self, other: &Self) -> f32 {
        let difference = |plane: usize| {
            self.colour_sums[plane] / self.pixels as f32 - other.colour_sums[plane] / other.pixels as f32
        };
        1.0 - libm::sqrtf((0..3).map(|plane| difference(plane) * difference(plane)).sum::<f32>() / 3.0) / 255.0
    }

    fn meet(&mut self, other: u16) {
        if !self.neighbours().contains(&other) && self.neighbours().len() < MAX_NEIGHBOURS {
            self.neighbours[usize::from(self.neighbour_count)] = other;
            self.neighbour_count += 1;
        }
    }
}

/// Both frames divided into compact regions of like colour.
#[derive(Debug)]
pub struct Superpixels {
    pub(super) size: Size,
    labels: [Box<[u16]>; 2],
    regions: [Box<[Region]>; 2],
    counts: [usize; 2],
}

impl Superpixels {
    /// Claims the memory for frames that fit `bound`.
    pub fn new(bound: Size) -> Self {
        let labels = [(); 2].map(|()| vec![0; bound.area()].into());
        let regions = [(); 2].map(|()| vec![Region::zeroed(); most_regions(bound)].into());
        Self { size: Size::default(), labels, regions, counts: [0; 2] }
    }

    /// What [`Superpixels::new`] claims from the heap.
    pub const fn bytes(bound: Size) -> usize {
        2 * (bound.area() * size_of::<u16>() + most_regions(bound) * size_of::<Region>())
    }

    /// The working memory for frames that fit `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        Slic::scratch_bytes(bound, most_regions(bound))
    }

    /// The size of the frames that it was last given.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Divides both frames by SLIC.
    pub fn find(&mut self, simd: Simd, pair: &Pair, scratch: &mut [u8]) {
        (self.size, self.counts) = (pair.size(), [0; 2]);
        for frame in (0..2).filter(|_| pair.is_usable()) {
            let slic = Slic { count: most_regions(self.size), compactness: COMPACTNESS };
            let count =
                slic.segment(simd, pair.colours(frame), PlaneMut::new(&mut self.labels[frame], self.size), scratch);
            survey(pair.colours(frame), Plane::new(&self.labels[frame], self.size), &mut self.regions[frame][..count]);
            self.counts[frame] = count;
        }
    }

    pub(super) fn labels(&self, frame: usize) -> Plane<'_, u16> {
        Plane::new(&self.labels[frame], self.size)
    }

    pub(super) fn regions(&self, frame: usize) -> &[Region] {
        &self.regions[frame][..self.counts[frame]]
    }

    /// The cells whose middle pixel is in a region, as that pixel's column and row.
    pub(super) fn members(&self, frame: usize, region: usize) -> impl Iterator<Item = (usize, usize)> {
        let ([columns, rows], labels) = (self.regions[frame][region].cells(), self.labels(frame));
        let middle = |cell: usize, side: usize| (cell * CELL + CELL / 2).min(side - 1);
        let Size { width, height } = self.size;
        rows.flat_map(move |y| columns.clone().map(move |x| (middle(x, width), middle(y, height))))
            .filter(move |&(x, y)| usize::from(labels.row(y)[x]) == region)
    }
}

fn survey(picture: Rgb<'_>, labels: Plane<'_, u16>, regions: &mut [Region]) {
    regions.fill(Region { bounds: [[u16::MAX, 0]; 2], ..Region::zeroed() });
    for y in 0..labels.size().height {
        let (row, above, mut x) = (labels.row(y), labels.row(y.saturating_sub(1)), 0);
        for run in row.chunk_by(|one, next| one == next) {
            let (label, end) = (run[0], x + run.len());
            let region = &mut regions[usize::from(label)];
            for (bounds, (first, last)) in region.bounds.iter_mut().zip([(x, end - 1), (y, y)]) {
                *bounds = [bounds[0].min((first / CELL) as u16), bounds[1].max((last / CELL + 1) as u16)];
            }
            for (sum, colours) in region.colour_sums.iter_mut().zip(picture.row(y)) {
                *sum += colours[x..end].iter().map(|&colour| u32::from(colour)).sum::<u32>() as f32;
            }
            region.pixels += run.len() as u32;
            for other in
                [row[x.saturating_sub(1)], above[x + run.len() / 2]].into_iter().filter(|&other| other != label)
            {
                regions[usize::from(label)].meet(other);
                regions[usize::from(other)].meet(label);
            }
            x = end;
        }
    }
}
