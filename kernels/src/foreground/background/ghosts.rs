//! Finding foreground that is no object: the place that something has left, or a patch of new light.
//!
//! An object's outline is an edge in the picture. A ghost's outline is an edge in the background, and the rim of a
//! patch of light is no edge at all.

use super::{
    learn::STILL,
    model::{Rival, Usual, View, place},
};
use crate::foreground::clean::{
    bits::Bits,
    regions::{Regions, Totals},
};

/// Marks in `ghosts` the regions of `mask` that stand still and are no objects. A step of up to `limit` is no edge.
pub(super) fn find(
    view: View<'_>,
    (usual, rivals): (&[Usual], &[Rival]),
    limit: u8,
    mask: &Bits<'_>,
    regions: &mut Regions<'_>,
    ghosts: &mut Bits<'_>,
) {
    if regions.label(mask, true).is_err() {
        return;
    }
    let size = mask.size;
    // How far to each side of the outline to look: past the blur of an edge and of the voting.
    let reach = 3 + size.height as isize / 480;
    let look = |x: usize, y: usize| {
        let (seen, (block, at)) = (view.colour(x, y).filter(|_| x < size.width && y < size.height)?, place(size, x, y));
        Some((seen.map(i32::from), usual[block].colour.each_ref().map(|row| i32::from(row[at])), rivals[block].age[at]))
    };
    let probe = |x: usize, y: usize, [right, down]: [isize; 2]| -> Option<Totals> {
        let side = |by: isize| look(x.wrapping_add_signed(right * by), y.wrapping_add_signed(down * by));
        let ((seen_in, kept_in, age), (seen_out, kept_out, _)) = (side(1 - reach)?, side(reach)?);
        let (mut seen, mut kept, mut step) = (0, 0, 0);
        for channel in 0..3 {
            let edges = [seen_in[channel] - seen_out[channel], kept_in[channel] - kept_out[channel]];
            (seen, kept, step) = (seen + edges[0].abs(), kept + edges[1].abs(), step.max((edges[0] - edges[1]).abs()));
        }
        let is_edge = step > limit.into();
        Some([true, age >= STILL, is_edge && seen >= kept, is_edge && seen < kept].map(u32::from))
    };
    regions.measure(|y, run| {
        let mut totals = [0; 4];
        let mut add = |x: usize, outwards: [isize; 2]| {
            totals.iter_mut().zip(probe(x, y, outwards).unwrap_or_default()).for_each(|(total, part)| *total += part);
        };
        if y % 2 == 0 {
            add(run.start, [-1, 0]);
            add(run.end - 1, [1, 0]);
        }
        for down in [-1, 1] {
            let beside = y.wrapping_add_signed(down);
            if beside < size.height && (mask.count_in(beside, run.clone()) as usize) < run.len() {
                run.clone().step_by(2).filter(|&x| !mask.get(x, beside)).for_each(|x| add(x, [0, down]));
            }
        }
        totals
    });
    regions.paint(ghosts, true, |[probes, still, in_picture, in_background]| {
        3 * still > probes && (2 * in_background > 3 * in_picture || 6 * in_picture < probes)
    });
}
