//! The sub-volumes (section 4.3.2), and the PatchMatch filter that searches them (Algorithm 1).

use alloc::{boxed::Box, vec};

use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;

use super::{
    CELL, Field, LEVELS, Pair, Superpixels, cells,
    dice::Dice,
    guided::{Best, Filter},
    motion::{Motion, Sample},
    superpixels::{Region, most_regions},
};
use crate::{Size, scratch::Scratch, simd::vectorised};

/// A sub-volume reaches this many deviations from its dominant motion (β in the thesis).
const EXPANSION: f32 = 1.9;
/// And at most this many half pixels (γ).
const MOST_REACH: i16 = 4;
/// How many of its latest slices a superpixel knows not to filter again.
const REMEMBERED: usize = 32;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct SubVolume {
    centre: Motion,
    reach: [i16; 2],
}

/// The search of one superpixel.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Search {
    region: Region,
    volumes: [SubVolume; LEVELS],
    tried: [Motion; REMEMBERED],
    slices: u32,
}

/// The motions that start from one frame.
#[derive(Debug)]
pub(super) struct Direction {
    searches: Box<[Search]>,
    count: usize,
    cells: Size,
    best: Box<[Best]>,
    smooth: Box<[Motion]>,
}

/// The parts of the cost volume that are worth searching, and each pixel's best motion in them so far. No more of the
/// volume than one slice of one superpixel is ever in memory.
#[derive(Debug)]
pub struct Volumes {
    pub(super) size: Size,
    pub(super) directions: [Direction; 2],
    rounds_done: usize,
}

impl Volumes {
    /// Claims the memory for frames that fit `bound`.
    pub fn new(bound: Size) -> Self {
        let directions = [(); 2].map(|()| Direction {
            searches: vec![Search::zeroed(); most_regions(bound)].into(),
            count: 0,
            cells: Size::default(),
            best: vec![Best::zeroed(); cells(bound).area()].into(),
            smooth: vec![Motion::default(); cells(bound).area()].into(),
        });
        Self { size: Size::default(), directions, rounds_done: 0 }
    }

    /// What [`Volumes::new`] claims from the heap.
    pub const fn bytes(bound: Size) -> usize {
        2 * (most_regions(bound) * size_of::<Search>()
            + cells(bound).area() * (size_of::<Best>() + size_of::<Motion>()))
    }

    /// The working memory for frames that fit `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        Filter::scratch_bytes(bound)
    }

    /// The size of the frames that it was last given.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Places a sub-volume around each superpixel's dominant motion on each level. Every pixel starts with the
    /// smooth flow, which any filtered motion replaces.
    pub fn select(&mut self, pair: &Pair, field: &Field, superpixels: &Superpixels) {
        assert!(field.size == pair.size() && superpixels.size == pair.size(), "the stages differ in size");
        (self.size, self.rounds_done) = (pair.size(), 0);
        for (frame, direction) in self.directions.iter_mut().enumerate() {
            direction.count = if pair.is_usable() { superpixels.regions(frame).len() } else { 0 };
            direction.cells = if pair.is_usable() { cells(self.size) } else { Size::default() };
            direction.select(frame, field, superpixels);
        }
    }

    /// Does more rounds of PatchMatch filtering. Two calls give the same as one with the rounds of both.
    pub fn filter(&mut self, simd: crate::Simd, pair: &Pair, rounds: usize, scratch: &mut [u8]) {
        assert_eq!(self.size, pair.size(), "the stages differ in size");
        for (frame, direction) in self.directions.iter_mut().enumerate().filter(|_| pair.is_usable()) {
            let mut filter = vectorised!(simd, |s| Filter::new(s, pair, frame, &mut Scratch::new(&mut *scratch)));
            for round in self.rounds_done..self.rounds_done + rounds {
                direction.round(simd, &mut filter, round);
            }
        }
        self.rounds_done += rounds;
    }

    /// Becomes equal to `other`, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        (self.size, self.rounds_done) = (other.size, other.rounds_done);
        for (own, other) in self.directions.iter_mut().zip(&other.directions) {
            (own.count, own.cells) = (other.count, other.cells);
            own.searches[..other.count].copy_from_slice(&other.searches[..other.count]);
            own.best[..other.cells.area()].copy_from_slice(&other.best[..other.cells.area()]);
            own.smooth[..other.cells.area()].copy_from_slice(&other.smooth[..other.cells.area()]);
        }
    }

    pub(super) fn slices(&self) -> usize {
        let searches = self.directions.iter().flat_map(|direction| &direction.searches[..direction.count]);
        searches.map(|search| search.slices as usize).sum()
    }
}

impl Direction {
    #[inline(always)]
    pub(super) fn motion(&self, x: usize, y: usize) -> Motion {
        self.best[y / CELL * self.cells.width + x / CELL].motions.as_flattened()[y % CELL * CELL + x % CELL]
    }

    pub(super) fn smooth(&self, x: usize, y: usize) -> Motion {
        self.smooth[y / CELL * self.cells.width + x / CELL]
    }

    fn select(&mut self, frame: usize, field: &Field, superpixels: &Superpixels) {
        let smooth = &field.smooth[frame][..self.cells.area()];
        self.smooth[..smooth.len()].copy_from_slice(smooth);
        for (best, &motion) in self.best.iter_mut().zip(smooth) {
            *best = Best { costs: [[f32::MAX; _]; 2], motions: [[motion; _]; 2] };
        }
        for (index, &region) in superpixels.regions(frame)[..self.count].iter().enumerate() {
            let [x, y] = region.cells().map(|cells| cells.start.midpoint(cells.end));
            let volumes = core::array::from_fn(|level| {
                let mut sample = Sample::default();
                let matches = superpixels
                    .members(frame, index)
                    .filter_map(|(x, y)| field.mutual(frame, level, x / CELL, y / CELL));
                matches.for_each(|motion| sample.offer(motion));
                let centre = sample.mode().unwrap_or(smooth[y * self.cells.width + x]);
                // Matches that agree are still only known to half a pixel of their level.
                let reach = sample
                    .deviation(centre)
                    .map(|deviation| ((EXPANSION * deviation) as i16).clamp(1 << level, MOST_REACH));
                SubVolume { centre, reach }
            });
            self.searches[index] = Search { region, volumes, ..Search::zeroed() };
        }
    }

    /// Rounds run through the superpixels in opposite directions, so that motions spread both ways.
    fn round(&mut self, simd: crate::Simd, filter: &mut Filter<'_>, round: usize) {
        let dice = &mut Dice::new(round);
        for step in 0..self.count {
            let index = if round.is_multiple_of(2) { step } else { self.count - 1 - step };
            let Search { region, volumes, .. } = self.searches[index];
            let mut attempt =
                |direction: &mut Self, motion| vectorised!(simd, |s| direction.attempt(s, filter, index, motion));
            let [x, y] = region.cells().map(|cells| cells.start + dice.below(cells.len()));
            attempt(self, self.smooth[y * self.cells.width + x]);
            for volume in volumes {
                attempt(self, if round == 0 { volume.centre } else { dice.near(volume.centre, volume.reach) });
            }
            for &neighbour in region.neighbours() {
                let motion = self.pick(&self.searches[usize::from(neighbour)].region, dice);
                attempt(self, motion);
            }
            // A motion that came from a neighbour may be in none of this superpixel's sub-volumes.
            let best = self.pick(&region, dice);
            let volume = volumes.iter().find(|volume| {
                (0..2).all(|axis| best.offset_from(volume.centre)[axis].abs() <= volume.reach[axis].into())
            });
            let mut reach = volume.map_or([MOST_REACH; 2], |volume| volume.reach);
            while reach != [0; 2] {
                attempt(self, dice.near(best, reach));
                reach = reach.map(|reach| reach / 2);
            }
        }
    }

    /// The best motion of a random pixel in a region's box.
    fn pick(&self, region: &Region, dice: &mut Dice) -> Motion {
        let [x, y] = region.cells().map(|cells| cells.start * CELL + dice.below(cells.len() * CELL));
        self.motion(x, y)
    }

    #[inline(always)]
    fn attempt<S: Simd>(&mut self, s: S, filter: &mut Filter<'_>, index: usize, motion: Motion) {
        let search = &mut self.searches[index];
        let slices = search.slices as usize;
        if !search.tried[..slices.min(REMEMBERED)].contains(&motion) {
            search.tried[slices % REMEMBERED] = motion;
            search.slices += 1;
            filter.aggregate(s, search.region.cells(), motion, &self.smooth, &mut self.best);
        }
    }
}
