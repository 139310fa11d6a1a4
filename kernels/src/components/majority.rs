//! Removing specks and pinholes from a mask.

use fearless_simd::{prelude::*, u8x16};

use crate::{Plane, PlaneMut, Simd, simd::vectorised};

/// Writes 255 to `output` where most of the 3x3 pixels around are set in `mask`, and 0 elsewhere. The border is
/// repeated outwards. Panics if the sizes differ.
pub fn majority(simd: Simd, mask: Plane<'_>, mut output: PlaneMut<'_>) {
    assert_eq!(mask.size(), output.size(), "the masks differ in size");
    vectorised!(simd, |s| filter(s, mask, &mut output));
}

#[inline(always)]
fn filter<S: fearless_simd::Simd>(s: S, mask: Plane<'_>, output: &mut PlaneMut<'_>) {
    let (width, height) = (mask.size().width, mask.size().height);
    for y in 0..if width == 0 { 0 } else { height } {
        let rows = [mask.row(y.saturating_sub(1)), mask.row(y), mask.row((y + 1).min(height - 1))];
        let output = output.row_mut(y);
        if width >= S::u8s::LEN + 2 {
            inside::<S, S::u8s>(s, rows, output);
        } else if width >= 16 + 2 {
            inside::<S, u8x16<S>>(s, rows, output);
        } else {
            (1..width - 1).for_each(|x| output[x] = pixel(rows, x));
        }
        (output[0], output[width - 1]) = (pixel(rows, 0), pixel(rows, width - 1));
    }
}

/// All of a row but its first and last pixel.
#[inline(always)]
fn inside<S: fearless_simd::Simd, V: SimdInt<S, Element = u8>>(s: S, rows: [&[u8]; 3], output: &mut [u8]) {
    let last = output.len() - 2 - V::LEN;
    for x in (0..last + V::LEN).step_by(V::LEN) {
        let (x, mut votes) = (x.min(last), V::splat(s, 0));
        for row in rows {
            let row = &row[x..x + V::LEN + 2];
            for shift in 0..3 {
                votes += V::from_slice(s, &row[shift..shift + V::LEN]).min(V::splat(s, 1));
            }
        }
        let set = votes.simd_gt(V::splat(s, 4)).select(V::splat(s, 255), V::splat(s, 0));
        set.store_slice(&mut output[x + 1..][..V::LEN]);
    }
}

#[inline(always)]
fn pixel(rows: [&[u8]; 3], x: usize) -> u8 {
    let mut votes = 0;
    for row in rows {
        votes += row[x.saturating_sub(1)].min(1) + row[x].min(1) + row[(x + 1).min(row.len() - 1)].min(1);
    }
    if votes > 4 { 255 } else { 0 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{Noise, Padded, seeded, sizes};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn every_level_equals_the_reference(size in sizes(150, 6), padding in 0..5usize, seed: u64) {
            let mut noise = Noise(seed);
            let mask = Padded::from_fn(size, padding, |_, _| noise.byte().saturating_sub(128));
            let expected = Padded::from_fn(size, padding, |x, y| {
                let near = |at: usize, shift: usize, side: usize| (at + shift).clamp(1, side) - 1;
                let set = |n: &usize| mask.plane().row(near(y, n / 3, size.height))[near(x, n % 3, size.width)] != 0;
                255 * u8::from((0..9).filter(set).count() >= 5)
            });
            for simd in Simd::available() {
                let mut output = Padded::from_fn(size, padding, |_, _| 7);
                majority(simd, mask.plane(), output.plane_mut());
                prop_assert_eq!(&output, &expected, "{}", simd.name());
            }
        }
    }
}
