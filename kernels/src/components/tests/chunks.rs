use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::reference::volumes;
use crate::{
    Simd,
    components::chunks::{Join, Labeller, Plan},
    testing::{Noise, seeded},
};

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_chunks_in_any_order_equal_a_flood_fill(volume in volumes(1..=5), measures: bool, seed: u64) {
        let (mut noise, (expected, components)) = (Noise(seed), volume.flood_fill());
        let sides: Vec<_> = volume.axes.iter().map(|axis| 1 + usize::from(noise.byte()) * axis.length / 200).collect();
        let plan = Plan::new(&volume.axes, &sides, volume.stencil());
        let plan = if measures { plan.measuring() } else { plan };
        let read = |chunk| plan.reads(chunk).flat_map(|range| &volume.cells[range]).copied().collect::<Vec<_>>();
        let mut order: Vec<_> = (0..plan.chunks()).collect();
        order.sort_by_cached_key(|_| noise.byte());

        for simd in Simd::available() {
            let (mut labeller, mut join) = (Labeller::new(&plan), Join::new(&plan));
            order.iter().for_each(|&chunk| join.add(labeller.survey(simd, chunk, &read(chunk))).unwrap());
            let numbering = join.finish().unwrap();
            prop_assert_eq!(numbering.components() as usize, components.len());

            let (mut labels, mut found) = (vec![u32::MAX; expected.len()], Vec::new());
            for &chunk in order.iter().rev() {
                let mut write = |start: usize, part: &[u32]| labels[start..][..part.len()].copy_from_slice(part);
                labeller.paint(simd, chunk, &read(chunk), &numbering, &mut write, &mut |label, extent| {
                    volume.assert_extent(&components[label as usize - 1], extent, 0);
                    found.push(label);
                });
            }
            prop_assert_eq!(&labels, &expected, "{} with chunks of {:?}", simd.name(), sides);
            found.sort_unstable();
            prop_assert!(found.into_iter().eq(1..=u32::from(measures) * components.len() as u32));
        }
    }
}
