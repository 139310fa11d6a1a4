use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::*;
use crate::testing::{Noise, Padded, seeded, sizes, with_dirty_scratch};

const ALL: Search = Search { scale: 1.1, neighbours: 3, min_width: 0, max_width: usize::MAX };

fn detect(simd: Simd, search: Search, cascade: &Cascade, picture: &Padded) -> (Vec<Detection>, usize) {
    let mut found = Vec::new();
    let lost = with_dirty_scratch(Search::scratch_bytes(picture.plane().size()), |scratch| {
        search.detect(simd, cascade, picture.plane(), scratch, &mut |detection| found.push(detection))
    });
    (found, lost)
}

fn below(noise: &mut Noise, end: usize) -> usize {
    usize::from(noise.byte()) % end
}

/// Two or three rectangles of one size anywhere in the window, whose weights cancel.
fn feature(noise: &mut Noise, window: Size, tilted: bool) -> Feature {
    let side = window.width.min(window.height);
    let [width, height] =
        if tilted { [side / 2; 2] } else { [window.width, window.height] }.map(|most| 1 + below(noise, most));
    let rectangles = [(); 3].map(|()| {
        let (left, span) = if tilted { (height, [width + height; 2]) } else { (0, [width, height]) };
        let (x, y) = (left + below(noise, window.width - span[0] + 1), below(noise, window.height - span[1] + 1));
        [x, y, width, height].map(|length| length as u8)
    });
    Feature { rectangles, weights: [[-1.0, 1.0, 0.0], [-3.0, 1.5, 1.5]][below(noise, 2)], tilted }
}

/// Stages that each pass most of all windows.
fn stages(noise: &mut Noise, window: Size, most_splits: usize, tilts: bool) -> Vec<Stage> {
    let signed = |noise: &mut Noise| f32::from(noise.byte()) / 128.0 - 1.0;
    let tree = |noise: &mut Noise| {
        let count = 1 + below(noise, most_splits);
        Vec::from_iter((0..count).map(|place| {
            let (leaf, tilted) = (signed(noise), tilts && below(noise, 2) == 0);
            let mut branches = [(1, leaf), (2, -leaf)].map(|(side, leaf)| match 2 * place + side {
                next if next < count => Branch::Split(next),
                _ => Branch::Leaf(leaf),
            });
            branches.rotate_left(below(noise, 2));
            Split { feature: feature(noise, window, tilted), threshold: signed(noise) / 50.0, branches }
        }))
    };
    Vec::from_iter((0..5).map(|index| Stage { trees: (0..2 + index).map(|_| tree(noise)).collect(), threshold: -0.6 }))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_level_matches_the_reference(
        size in prop_oneof![1 => sizes(20, 20), 5 => prop_oneof![(30..90usize, 14..30usize), (14..24usize, 70..170usize)]
            .prop_map(|(width, height)| Size::new(width, height))],
        window in (3..12usize, 3..12usize),
        (scale, neighbours) in (1.2..2.2, prop_oneof![2 => Just(0), 1 => 1..3usize]),
        (most_splits, tilts, seed) in (prop_oneof![Just(1), 2..6usize], any::<bool>(), any::<u64>()),
    ) {
        let (mut noise, window) = (Noise(seed), Size::new(window.0, window.1));
        let stages = stages(&mut noise, window, most_splits, tilts);
        let picture = Padded::from_fn(size, 3, |x, y| noise.byte() >> [0, 0, 1, 4][(x / 19 + y / 13) % 4]);
        let (search, cascade) = (Search { scale, neighbours, ..ALL }, Cascade::new(window, &stages).unwrap());
        let expected = (reference::detect(&search, window, &stages, picture.plane()), 0);
        for simd in Simd::available() {
            prop_assert_eq!(&detect(simd, search, &cascade, &picture), &expected, "{}", simd.name());
        }
    }
}

/// A stump that wants the middle of a window of 12 to be brighter than the rest within its rim.
fn spot(threshold: f32) -> Stage {
    let rectangles = [[1, 1, 10, 10], [3, 3, 6, 6], [0; 4]];
    let feature = Feature { rectangles, weights: [-1.0, 100.0 / 36.0, 0.0], tilted: false };
    let branches = [Branch::Leaf(-1.0), Branch::Leaf(1.0)];
    Stage { trees: vec![vec![Split { feature, threshold, branches }]], threshold: 0.0 }
}

#[test]
fn squares_are_found_once_each_within_the_sizes_asked_for() {
    let cascade = Cascade::new(Size::new(12, 12), &[spot(0.5), spot(1.0)]).unwrap();
    let is_in =
        |x: usize, y: usize, corner: usize, side: usize| [x, y].iter().all(|at| (corner..corner + side).contains(at));
    let picture =
        Padded::from_fn(Size::new(171, 163), 1, |x, y| 40 + 150 * u8::from(is_in(x, y, 20, 16) || is_in(x, y, 80, 40)));
    let middles = |min_width, max_width| {
        let (found, _) = detect(Simd::detect(), Search { min_width, max_width, ..ALL }, &cascade, &picture);
        Vec::from_iter(
            found.iter().map(|found| [found.x, found.y].map(|start| (start + found.size.width / 2 + 2) / 4 * 4)),
        )
    };
    assert_eq!(middles(0, 500), [[100, 100], [28, 28]]);
    assert_eq!((middles(50, 500), middles(0, 50)), (vec![[100, 100]], vec![[28, 28]]));
    assert!(middles(400, 500).is_empty() && middles(0, 11).is_empty() && middles(80, 30).is_empty());

    let one_size = Search { min_width: 77, max_width: 77, neighbours: 0, ..ALL };
    let (found, _) = detect(Simd::detect(), one_size, &cascade, &picture);
    assert!(!found.is_empty() && found.iter().all(|found| found.size.width == 81), "{found:?}");
}

#[test]
fn windows_beyond_the_capacity_are_counted_and_flat_ones_never_pass() {
    let (cascade, mut noise) = (Cascade::new(Size::new(12, 12), &[spot(-1e6)]).unwrap(), Noise(1));
    let search = Search { neighbours: 0, max_width: 12, ..ALL };
    let (found, lost) =
        detect(Simd::detect(), search, &cascade, &Padded::from_fn(Size::new(310, 310), 0, |_, _| noise.byte()));
    assert_eq!((found.len(), lost), (16384, 150 * 150 - 16384));
    for (width, height) in [(0, 0), (1, 1), (2, 7), (12, 12), (65, 33)] {
        let flat = Padded::from_fn(Size::new(width, height), 0, |_, _| 255);
        assert_eq!(detect(Simd::detect(), ALL, &cascade, &flat), (vec![], 0));
    }
}

#[test]
fn unsound_cascades_are_refused() {
    let flaw = |change: fn(&mut Split)| {
        let mut stage = spot(0.0);
        change(&mut stage.trees[0][0]);
        Cascade::new(Size::new(12, 12), &[stage]).unwrap_err()
    };
    assert!(flaw(|split| split.feature.rectangles[1][0] = 7).contains("outside"));
    assert!(flaw(|split| split.feature.tilted = true).contains("outside"));
    assert!(flaw(|split| split.threshold = f32::NAN).contains("not a number"));
    assert!(flaw(|split| split.branches[0] = Branch::Split(0)).contains("backwards"));
    assert!(flaw(|split| split.branches[1] = Branch::Split(1)).contains("out of its tree"));
    assert!(Cascade::new(Size::new(12, 129), &[spot(0.0)]).is_err() && Cascade::new(Size::new(12, 12), &[]).is_err());
    assert!(Cascade::new(Size::new(12, 12), &vec![spot(0.0); Cascade::MAX_SPLITS + 1]).is_err());
}
