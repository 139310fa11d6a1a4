//! The part of a disparity below one pixel. It comes from the plain costs, because the paths' penalties pull their
//! sums towards whole numbers.

/// Costs are added over this many pixels of the row, which keeps each total within a byte.
pub(super) const SPAN: usize = 7;
/// Totals that rise by less than this are mostly noise, and give a smaller fraction.
const LEAST_RISE: u8 = 48;

/// Writes `whole` with its fractions to `fine`. `costs` has `depth` for each pixel, of which `count` are real.
#[inline(always)]
pub(super) fn refine(costs: &[u8], depth: usize, count: usize, whole: &[u8], fine: &mut [f32]) {
    let width = fine.len();
    for (x, (fine, &d)) in fine.iter_mut().zip(whole).enumerate() {
        let (d, mut totals) = (usize::from(d), 0u32);
        if d > 0 && d + 1 < count && (SPAN / 2..width.saturating_sub(SPAN / 2)).contains(&x) {
            // One word adds the costs below, at and above the winner. Its top byte is not used.
            let costs = &costs[(x - SPAN / 2) * depth + d - 1..][..(SPAN - 1) * depth + 4];
            for pixel in 0..SPAN {
                let word = costs[pixel * depth..][..4].try_into().map_or(0, u32::from_le_bytes);
                totals = totals.wrapping_add(word);
            }
        }
        // Parked here, so that the divisions are done in vectors.
        *fine = f32::from_bits(totals & 0x00ff_ffff);
    }
    for (fine, &d) in fine.iter_mut().zip(whole) {
        *fine = f32::from(d) + fraction([0, 8, 16].map(|shift| (fine.to_bits() >> shift & 0xff) as i32));
    }
}

/// Where two lines of opposite slope through three totals meet, within half a pixel of the middle one.
#[inline(always)]
pub(super) fn fraction([below, middle, above]: [i32; 3]) -> f32 {
    let rise = (below.max(above) - middle).max((below - above).abs()).max(LEAST_RISE.into());
    (below - above) as f32 / (2 * rise) as f32
}
