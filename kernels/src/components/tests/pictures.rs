use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::reference::{Volume, stencil_of_rank};
use crate::{
    Plane, PlaneMut, Point, Simd, Size,
    components::{Axis, Blanks, Component, Connectivity, Labelling, Stencil, find, find_scratch_bytes},
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

fn picture(size: Size, rank: usize, seed: u64, padding: usize) -> (Volume, Padded) {
    let axes = [size.height, size.width].map(|length| Axis { length, periodic: false });
    let volume = Volume::new(axes.into(), stencil_of_rank(2, rank), seed);
    let mask = Padded::from_fn(size, padding, |x, y| volume.cells[y * size.width + x]);
    (volume, mask)
}

fn component(members: &[usize], width: usize) -> Component {
    let along = |axis: usize| members.iter().map(move |cell| [cell % width, cell / width][axis] as u32);
    let [left, top] = [0, 1].map(|axis| along(axis).min().unwrap());
    let [right, bottom] = [0, 1].map(|axis| along(axis).max().unwrap() + 1);
    let [x, y] = [0, 1].map(|axis| along(axis).map(|at| at as f32 + 0.5).sum::<f32>() / members.len() as f32);
    Component {
        area: members.len() as u32,
        bounds: [left, top, right - left, bottom - top],
        centroid: Point::new(x, y),
    }
}

fn some_sizes() -> impl Strategy<Value = Size> {
    prop_oneof![sizes(200, 20), sizes(40, 40), Just(Size::new(128, 5)), Just(Size::new(703, 4))]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn find_gives_components_as_they_end(size in some_sizes(), padding in 0..5usize, seed: u64) {
        let (volume, mask) = picture(size, 2, seed, padding);
        let mut components = volume.flood_fill().1;
        components.sort_by_key(|members| members.iter().copied().max());
        let expected: Vec<_> = components.iter().map(|members| component(members, size.width)).collect();
        for simd in Simd::available() {
            let mut found = Vec::new();
            let mut keep = |one| found.push(one);
            with_dirty_scratch(find_scratch_bytes(size), |scratch| find(simd, mask.plane(), scratch, &mut keep));
            prop_assert_eq!(&found, &expected, "{}", simd.name());
        }
    }

    #[test]
    fn labels_equal_a_flood_fill(size in some_sizes(), padding in 0..5usize, rank in 1..=2usize, seed: u64) {
        let connectivity = [Connectivity::Four, Connectivity::Eight][rank - 1];
        let (volume, mask) = picture(size, rank, seed, padding);
        let (expected, components) = volume.flood_fill();
        let mut labelling = Labelling::new(size, connectivity.most_components(size));
        for simd in Simd::available() {
            let mut labels = Padded::from_fn(size, padding, |_, _| u32::MAX);
            labelling.label(simd, mask.plane(), connectivity);
            labelling.paint(simd, labels.plane_mut());
            prop_assert_eq!(&labels.pixels(), &expected, "{}", simd.name());
            prop_assert!(labelling.components().eq(components.iter().map(|members| component(members, size.width))));
        }
    }

    #[test]
    fn repainting_leaves_nothing_of_earlier_masks(sizes in [sizes(200, 6), sizes(200, 6)], seed: u64) {
        let (bound, mut noise) = (Size::new(200, 6), Noise(seed));
        let (mut labelling, mut blanks) = (Labelling::new(bound, bound.area()), Blanks::new(bound));
        let mut labels = vec![u32::MAX; bound.area()];
        for (simd, size) in Simd::available().flat_map(|simd| [0, 0, 0, 1, 1].map(|which| (simd, sizes[which]))) {
            let mask = Padded::from_fn(size, 0, |_, _| u8::from(noise.byte() < 3));
            let mut expected = vec![u32::MAX; size.area()];
            labelling.label(simd, mask.plane(), Connectivity::Eight);
            labelling.paint(simd, PlaneMut::new(&mut expected, size));
            labelling.repaint(simd, PlaneMut::new(&mut labels, size), &mut blanks);
            prop_assert_eq!(&labels[..size.area()], expected, "{}", simd.name());
        }
    }
}

#[test]
fn an_empty_picture_has_no_components() {
    let mut labelling = Labelling::new(Size::new(3, 3), 4);
    for size in [Size::new(0, 0), Size::new(3, 0), Size::new(0, 3)] {
        labelling.label(Simd::detect(), Plane::new(&[], size), Connectivity::Eight);
        labelling.paint(Simd::detect(), PlaneMut::new(&mut [], size));
        assert_eq!(labelling.components().len(), 0);
        find(Simd::detect(), Plane::new(&[], size), &mut vec![0; find_scratch_bytes(size)], &mut |_| panic!());
    }
}

#[test]
fn a_rank_gives_the_same_stencil_as_its_cells() {
    for (axes, rank) in (1..=5).flat_map(|axes| (0..=axes + 1).map(move |rank| (axes, rank))) {
        let mut stencils = [Stencil::of_rank(axes, rank), Stencil::from_cells(&stencil_of_rank(axes, rank)).unwrap()];
        stencils.iter_mut().for_each(|stencil| stencil.links.sort_by_key(|link| (link.down, link.up)));
        assert_eq!(stencils[0], stencils[1]);
    }
    assert!([0, 1, 8, 10].iter().all(|&cells| Stencil::from_cells(&vec![1; cells]).is_none()));
}
