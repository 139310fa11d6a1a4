//! From a picture to a mask.

use fearless_simd::prelude::*;

use crate::{
    Plane, PlaneMut, Simd,
    bytes::{covered, fetch_ahead, load, steps, store},
    simd::vectorised,
};

/// Writes 255 to `mask` where any of the `planes` is over `above`, and 0 elsewhere. Panics if the sizes differ.
pub fn threshold<const N: usize>(simd: Simd, planes: [Plane<'_>; N], above: u8, mut mask: PlaneMut<'_>) {
    assert!(planes.iter().all(|plane| plane.size() == mask.size()), "the picture and the mask differ in size");
    vectorised!(simd, |s| for y in 0..mask.size().height {
        row(s, planes.map(|plane| plane.row(y)), above, mask.row_mut(y));
    });
}

#[inline(always)]
fn row<S: fearless_simd::Simd, const N: usize>(s: S, rows: [&[u8]; N], above: u8, mask: &mut [u8]) {
    let [unset, set, level] = [S::u8s::splat(s, 0), S::u8s::splat(s, 255), S::u8s::splat(s, above)];
    for x in steps(mask.len(), S::u8s::LEN) {
        let mut brightest = unset;
        for row in rows {
            fetch_ahead(s, &row[x..=x]);
            brightest = brightest.max(load(s, row, x));
        }
        fetch_ahead(s, &mask[x..=x]);
        store::<S>(brightest.simd_gt(level).select(set, unset), mask, x);
    }
    for x in covered(mask.len(), S::u8s::LEN)..mask.len() {
        mask[x] = if rows.iter().any(|row| row[x] > above) { 255 } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{Noise, Padded, seeded, sizes};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn every_level_equals_the_reference(size in sizes(150, 4), padding in 0..5usize, above: u8, seed: u64) {
            let mut noise = Noise(seed);
            let colours = [(); 3].map(|()| Padded::from_fn(size, padding, |_, _| noise.byte()));
            let planes = colours.each_ref().map(Padded::plane);
            let is_set = |x: usize, y: usize| planes.iter().any(|plane| plane.row(y)[x] > above);
            let expected = Padded::from_fn(size, padding, |x, y| 255 * u8::from(is_set(x, y)));
            for simd in Simd::available() {
                let mut mask = Padded::from_fn(size, padding, |_, _| 7);
                threshold(simd, planes, above, mask.plane_mut());
                prop_assert_eq!(&mask, &expected, "{}", simd.name());
            }
        }
    }
}
