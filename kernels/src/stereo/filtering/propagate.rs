//! Filling gaps from superpixels: section 4.6 and Algorithm 2 of Helala's thesis.
//!
//! A superpixel that is mostly sure offers its commonest disparity. The others take that of their most similar
//! neighbour, the closest likenesses first.

use bytemuck::{Pod, Zeroable};

use super::check::Estimate;
use crate::{Plane, PlaneMut, Rgb, Simd, Size, scratch::Scratch, superpixels::Slic};

/// The pixels in a superpixel.
const AREA: usize = 128;
const COMPACTNESS: f32 = 4.0;
/// After `n` sweeps, a neighbour's colour may differ by `n * n / PATIENCE`.
const PATIENCE: u32 = 32;
/// More than any two colours differ by.
const ANY_COLOUR: u32 = 2 * 255;
/// Regions that are connected make a planar graph, which has fewer than three borders for each. Both sides list one.
const LINKS_PER_REGION: usize = 6;
const NO_LINK: u32 = u32::MAX;
const NO_LABEL: u16 = u16::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Region {
    /// The sum, and later the mean.
    colour: [u32; 3],
    pixels: u32,
    sure: u32,
    first_link: u32,
    label: u16,
    /// The label that it takes when this sweep is over.
    next_label: u16,
}

/// An entry in a region's list of neighbours.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Link {
    neighbour: u32,
    next: u32,
}

fn region_count(size: Size) -> usize {
    (size.area() / AREA).clamp(1, u16::MAX.into())
}

pub(super) fn scratch_bytes(size: Size, labels: usize) -> usize {
    let count = region_count(size);
    Scratch::bytes::<u16>(size.area())
        + Scratch::bytes::<u8>(Slic::scratch_bytes(size, count))
        + Scratch::bytes::<Region>(count)
        + Scratch::bytes::<u16>(count * labels)
        + Scratch::bytes::<Link>(count * LINKS_PER_REGION)
        + Scratch::bytes::<u16>(count)
}

/// Corrects the gaps of `estimate`, which are already filled along their rows.
pub(super) fn fill(simd: Simd, left: Rgb<'_>, estimate: &mut Estimate<'_>, labels: usize, scratch: &mut Scratch<'_>) {
    let (size, owners) = (left.size(), scratch.take(left.size().area()));
    let slic = Slic { count: region_count(size), compactness: COMPACTNESS };
    let count =
        slic.segment(simd, left, PlaneMut::new(owners, size), scratch.take(Slic::scratch_bytes(size, slic.count)));
    let (owners, regions) = (Plane::new(owners, size), scratch.take(count));
    describe(regions, owners, left, estimate, scratch.take(count * labels));
    let links = scratch.take(count * LINKS_PER_REGION);
    link(regions, owners, links);
    anneal(regions, links, scratch.take(count));
    for (y, owners) in owners.rows().enumerate() {
        let (sure, right, row) = (estimate.sure.pair(0, y / 2), estimate.right.pair(0, y / 2), y % 2);
        for (x, pixels) in estimate.labels.pair_mut(0, y / 2)[..size.width].iter_mut().enumerate() {
            if sure[x][row] != 0 {
                continue;
            }
            let Ok(offer) = u8::try_from(regions[usize::from(owners[x])].label) else { continue };
            // A point at that depth would be seen by the right camera, unless something as near is in the way.
            let possible = x.checked_sub(offer.into()).is_some_and(|x| right[x][row] >= offer);
            // Where the two nearly agree, the row follows a slope better.
            if possible && offer.abs_diff(pixels[row]) > 2 {
                pixels[row] = offer;
            }
        }
    }
}

/// Finds each region's colour, and the label of those that are mostly sure.
fn describe(regions: &mut [Region], owners: Plane<'_, u16>, left: Rgb<'_>, estimate: &Estimate<'_>, votes: &mut [u16]) {
    let labels = votes.len() / regions.len();
    regions.fill(Region { first_link: NO_LINK, ..Region::zeroed() });
    votes.fill(0);
    for (y, owners) in owners.rows().enumerate() {
        let (sure, found, mut x) = (estimate.sure.pair(0, y / 2), estimate.labels.pair(0, y / 2), 0);
        let colours = left.row(y);
        for run in owners.chunk_by(u16::eq) {
            let (region, votes) = (&mut regions[usize::from(run[0])], &mut votes[usize::from(run[0]) * labels..]);
            // The middle of a run stands for it: its ends are mixed with other colours.
            for (sum, row) in region.colour.iter_mut().zip(colours) {
                *sum = sum.saturating_add(u32::from(row[x + run.len() / 2]) * run.len() as u32);
            }
            region.pixels += run.len() as u32;
            for (sure, found) in sure[x..][..run.len()].iter().zip(&found[x..]) {
                let (vote, votes) = (sure[y % 2] & 1, &mut votes[usize::from(found[y % 2])]);
                *votes = votes.saturating_add(vote.into());
                region.sure += u32::from(vote);
            }
            x += run.len();
        }
    }
    for (region, votes) in regions.iter_mut().zip(votes.chunks_exact(labels)) {
        let most = votes.iter().copied().max();
        let commonest = votes.iter().position(|&count| Some(count) == most).filter(|_| 2 * region.sure > region.pixels);
        region.label = commonest.map_or(NO_LABEL, |label| label as u16);
        region.colour = region.colour.map(|sum| sum / region.pixels.max(1));
    }
}

/// Lists the neighbours of the regions that have no label.
fn link(regions: &mut [Region], owners: Plane<'_, u16>, links: &mut [Link]) {
    let mut used = 0;
    for (y, row) in owners.rows().enumerate() {
        let (above, below) = (owners.row(y.saturating_sub(1)), owners.row((y + 1).min(owners.size().height - 1)));
        for (x, &owner) in row.iter().enumerate() {
            let region = &mut regions[usize::from(owner)];
            if region.label != NO_LABEL {
                continue;
            }
            for neighbour in [row[x.saturating_sub(1)], row[(x + 1).min(row.len() - 1)], above[x], below[x]] {
                if neighbour != owner && !neighbours(region, links).any(|known| known == usize::from(neighbour)) {
                    links[used] = Link { neighbour: neighbour.into(), next: region.first_link };
                    (region.first_link, used) = (used as u32, used + 1);
                }
            }
        }
    }
}

fn neighbours<'a>(region: &Region, links: &'a [Link]) -> impl Iterator<Item = usize> + use<'a> {
    let first = links.get(region.first_link as usize);
    core::iter::successors(first, |link| links.get(link.next as usize)).map(|link| link.neighbour as usize)
}

/// Spreads labels while the likeness that is asked for falls. Ends when none is asked for and nothing changes.
fn anneal(regions: &mut [Region], links: &[Link], mut waiting: &mut [u16]) {
    for (number, place) in waiting.iter_mut().enumerate() {
        *place = number as u16;
    }
    for tolerance in (1..).map(|sweep: u32| (sweep.saturating_mul(sweep) / PATIENCE).min(ANY_COLOUR)) {
        let mut kept = 0;
        for place in 0..waiting.len() {
            waiting[kept] = waiting[place];
            kept += usize::from(regions[usize::from(waiting[place])].label == NO_LABEL);
        }
        waiting = &mut waiting[..kept];
        for &number in &*waiting {
            let region = regions[usize::from(number)];
            let labelled =
                neighbours(&region, links).map(|other| &regions[other]).filter(|other| other.label != NO_LABEL);
            let distance = |other: &Region| {
                (0..3).map(|channel| other.colour[channel].abs_diff(region.colour[channel]).pow(2)).sum::<u32>()
            };
            let nearest = labelled.map(|other| (distance(other), other.label)).min();
            let accepted = nearest.filter(|&(distance, _)| distance <= tolerance.pow(2));
            regions[usize::from(number)].next_label = accepted.map_or(NO_LABEL, |(_, label)| label);
        }
        let mut changed = false;
        for &number in &*waiting {
            let region = &mut regions[usize::from(number)];
            region.label = region.next_label;
            changed |= region.label != NO_LABEL;
        }
        if kept == 0 || (!changed && tolerance == ANY_COLOUR) {
            return;
        }
    }
}
