//! The road operators together, on synthetic scenes.

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::{Payload, Setting, Shape};
use lenslet_kernels::{Point, RgbMut, Segment, Size};

use super::*;
use crate::{
    demo::Traffic,
    foreground::{Blob, Blobs, Codebook},
    lines::Line,
    payload::{Frame, List, Mask},
    testing::{self, Bench, Stateless},
};

const SIZE: Size = Size::new(320, 240);

/// The graph from frames and given lines to the road.
struct Graph {
    frame: Frame,
    lines: List<Line>,
    codebook: Bench<Codebook, Mask>,
    blobs: Bench<Stateless<Blobs>, List<Blob>>,
    activity: Bench<ActivityWindow, Activity>,
    shape: Shape,
    /// The number of the next frame, at 30 a second.
    now: u64,
}

/// The results of both rankings.
struct Found {
    road: Regions,
    densest: Regions,
}

impl Graph {
    fn new(bound: Size, settings: &[(&str, Setting)]) -> Self {
        let shape = Shape::picture(bound.width, bound.height).with_items(64);
        Self {
            frame: Frame::with_shape(shape),
            lines: List::with_shape(shape),
            codebook: testing::reduce(&[], &[shape]),
            blobs: testing::map(&[], &[shape]),
            activity: testing::reduce(settings, &[shape; 3]),
            shape,
            now: 0,
        }
    }

    /// Watches for `seconds`, with frames that are `gaps` apart in turn, and ranks at the end.
    fn watch_with(&mut self, seconds: u64, gaps: &[u64], mut paint: impl FnMut(Duration, &mut Frame)) -> Found {
        let end = self.now + 30 * seconds;
        for gap in gaps.iter().cycle() {
            paint(Duration::from_secs(self.now) / 30, &mut self.frame);
            (self.codebook.sequence, self.activity.sequence) = (self.now, self.now);
            let mask = self.codebook.reduce(&self.frame).unwrap();
            let activity = self.activity.reduce((self.blobs.map(mask).unwrap(), mask, &self.frame));
            self.now += gap;
            if self.now >= end {
                let pairs_shape = self.shape.with_items(500);
                let (mut all, mut kept) =
                    (testing::map::<Pairs>(&[], &[self.shape]), testing::map::<Perspective>(&[], &[pairs_shape]));
                let input = (kept.map(all.map(&self.lines).unwrap()).unwrap(), activity);
                let shapes = [pairs_shape, self.shape];
                return Found {
                    road: testing::map::<RankCoverage>(&[], &shapes).map(input).unwrap().clone(),
                    densest: testing::map::<RankDensity>(&[], &shapes).map(input).unwrap().clone(),
                };
            }
        }
        unreachable!("there are no gaps");
    }

    fn watch(&mut self, seconds: u64, gaps: &[u64], scene: &mut Traffic) -> Found {
        self.watch_with(seconds, gaps, |time, frame| scene.render(time, frame.write_rgb(scene.size())))
    }

    /// Sets the lines, whose ends are in fractions of the frame.
    fn show_lines(&mut self, ends: &[[[f32; 2]; 2]]) {
        self.lines.start(SIZE);
        for ends in ends {
            let [start, end] = ends.map(|[x, y]| Point::new(x * SIZE.width as f32, y * SIZE.height as f32));
            assert!(self.lines.push(Line {
                segment: Segment { start, end },
                confidence: 1.0,
                count: 9.0,
                length: 40.0
            }));
        }
    }
}

fn covers(regions: &Regions, [x, y]: [f32; 2]) -> bool {
    regions.polygons().any(|corners| {
        let sides = corners.iter().zip(corners.iter().cycle().skip(1));
        let crossed =
            sides.filter(|([x0, y0], [x1, y1])| (*y0 > y) != (*y1 > y) && x < x0 + (y - y0) * (x1 - x0) / (y1 - y0));
        crossed.count() % 2 == 1
    })
}

/// Precision and recall.
fn score(found: &Regions, truth: &Regions) -> [f32; 2] {
    let points: Vec<_> = (0..10_000).map(|n| [n % 100, n / 100].map(|at| (at as f32 + 0.5) / 100.0)).collect();
    let count =
        |all: &[&Regions]| points.iter().filter(|&&point| all.iter().all(|one| covers(one, point))).count() as f32;
    [found, truth].map(|one| count(&[found, truth]) / count(&[one]))
}

#[track_caller]
fn assert_is_the_road(found: &Found, scene: &Traffic) {
    let [precision, recall] = score(&found.road, &scene.road());
    assert!(precision > 0.93 && recall > 0.9, "precision {precision}, recall {recall}");
}

#[test]
fn finds_the_whole_road_at_regular_and_irregular_intervals() {
    for (seed, gaps) in [(1, &[1][..]), (2, &[1, 4, 2, 1, 7, 3]), (3, &[3])] {
        let mut scene = Traffic::new(SIZE, seed);
        assert_is_the_road(&Graph::new(SIZE, &[]).watch(4, gaps, &mut scene), &scene);
    }
}

#[test]
fn follows_a_camera_that_is_re_aimed() {
    let (mut graph, mut scene) = (Graph::new(SIZE, &[]), Traffic::new(SIZE, 4));
    // At first the picture is turned by half its width, so that the road runs down its sides.
    let mut wide = Frame::with_shape(graph.shape);
    let before = graph.watch_with(4, &[2], |time, frame| {
        scene.render(time, wide.write_rgb(SIZE));
        let mut turned = frame.write_rgb(SIZE);
        for y in 0..SIZE.height {
            for (row, source) in turned.row_mut(y).into_iter().zip(wide.rgb().row(y)) {
                row.copy_from_slice(source);
                row.rotate_left(SIZE.width / 2);
            }
        }
    });
    assert!(score(&before.road, &scene.road())[0] < 0.5);
    assert_is_the_road(&graph.watch(5, &[2], &mut scene), &scene);
}

#[test]
fn finds_the_road_under_a_shaking_camera() {
    let (mut graph, mut scene) = (Graph::new(SIZE, &[]), Traffic::new(SIZE, 8));
    let found = graph.watch_with(5, &[2], |time, frame| {
        let mut picture = frame.write_rgb(SIZE);
        scene.render(time, RgbMut::new(picture.planes_mut()));
        let shift = (SIZE.width as f32 + 0.5 + 3.0 * libm::sinf(11.0 * time.as_secs_f32())) as usize % SIZE.width;
        (0..SIZE.height).for_each(|y| picture.row_mut(y).into_iter().for_each(|row| row.rotate_left(shift)));
    });
    // The verge shakes into the mask, which widens the road a little.
    assert!(score(&found.road, &scene.road()).iter().all(|&share| share > 0.9));
}

#[test]
fn keeps_the_road_when_the_light_changes() {
    let (mut graph, mut scene) = (Graph::new(SIZE, &[]), Traffic::new(SIZE, 5));
    graph.watch(4, &[2], &mut scene);
    let mut scene = scene.without_traffic();
    let found = graph.watch_with(3, &[3], |time, frame| {
        let mut picture = frame.write_rgb(SIZE);
        scene.render(time, RgbMut::new(picture.planes_mut()));
        (0..SIZE.height).for_each(|y| picture.row_mut(y).into_iter().flatten().for_each(|level| *level /= 2));
    });
    assert_is_the_road(&found, &scene);
}

#[test]
fn gives_nothing_for_an_empty_road_with_sway_and_flicker() {
    let (mut graph, mut scene) = (Graph::new(SIZE, &[]), Traffic::new(SIZE, 6).without_traffic());
    graph.show_lines(&[[[0.5, 0.3], [0.0, 1.0]], [[0.5, 0.3], [1.0, 1.0]]]);
    let still = graph.watch(1, &[2], &mut scene);
    assert_eq!([still.road, still.densest], [Regions::default(), Regions::default()]);

    let restless = graph.watch_with(5, &[2], |time, frame| {
        let mut picture = frame.write_rgb(SIZE);
        scene.render(time, RgbMut::new(picture.planes_mut()));
        let (sway, digit) = (2.0 * libm::sinf(5.0 * time.as_secs_f32()), time.as_millis() as usize / 200);
        let speckle = |x: usize, y: usize, seed: usize| ((x / 3 * 31 + y / 3 * 17 + seed * 7).pow(2) % 13 * 19) as u8;
        for (x, y) in (10..70).flat_map(|x| (10..50).map(move |y| (x, y))) {
            picture.row_mut(y)[1][x] = speckle((x as f32 + sway) as usize, y, 0);
            picture.row_mut(y)[1][x + 200] = speckle(x * (digit % 5 + 1), y, digit);
        }
    });
    assert_eq!(restless.road, Regions::default());
}

#[test]
fn forgets_a_road_that_falls_out_of_use() {
    let (mut graph, mut scene) = (Graph::new(SIZE, &[("half_life", 2.0.into())]), Traffic::new(SIZE, 7));
    assert_ne!(graph.watch(3, &[2], &mut scene).road, Regions::default());
    assert_eq!(graph.watch(20, &[30], &mut scene.without_traffic()).road, Regions::default());
}

#[test]
fn lines_sharpen_the_road_and_the_published_ranking_takes_the_busiest_pair() {
    let mut scene = Traffic::new(SIZE, 1);
    let truth = scene.road();
    let corners = truth.polygons().next().unwrap();
    let (apex, right, left) = (corners[0], corners[1], corners[corners.len() - 1]);
    let unaided = Graph::new(SIZE, &[]).watch(4, &[2], &mut scene);
    assert_eq!(unaided.densest, Regions::default());

    let mut graph = Graph::new(SIZE, &[]);
    graph.show_lines(&[[apex, left], [right, apex], [[0.0, 0.1], [1.0, 0.12]], [apex, [1.0, apex[1] + 0.02]]]);
    let aided = graph.watch(4, &[2], &mut scene);
    let product = |found: &Regions| score(found, &truth).iter().product::<f32>();
    assert!(product(&aided.road) > product(&unaided.road));
    assert!(product(&aided.densest) > 0.98);
}

#[test]
fn works_at_any_size_and_through_a_change_of_size() {
    let mut graph = Graph::new(Size::new(641, 481), &[]);
    for (width, height) in [(1, 1), (3, 200), (9, 9), (401, 7), (37, 23)] {
        let found = graph.watch(1, &[3], &mut Traffic::new(Size::new(width, height), 1));
        assert!(found.road.polygons().flatten().flatten().all(|at| (0.0..=1.0).contains(at)));
    }
    let mut scene = Traffic::new(Size::new(641, 481), 1);
    assert_is_the_road(&graph.watch(4, &[3], &mut scene), &scene);
}

#[test]
fn only_the_best_lines_are_paired_and_only_upward_pairs_kept() {
    let mut graph = Graph::new(SIZE, &[]);
    let [left, right, upright] = [[[0.0, 1.0], [0.4, 0.5]], [[1.0, 1.0], [0.6, 0.5]], [[0.9, 0.9], [0.9, 0.0]]];
    graph.show_lines(&[[[0.1, 0.1], [0.2, 0.3]], left, right, [[0.5; 2]; 2], upright]);
    graph.lines[0].count = 1.0;
    let mut pairs = testing::map::<Pairs>(&[("lines", 3.0.into())], &[graph.shape]);
    let pairs = pairs.map(&graph.lines).unwrap();
    let indices = |pairs: &[Pair]| -> Vec<_> {
        pairs
            .iter()
            .map(|pair| pair.lines.map(|line| graph.lines.iter().position(|one| *one == line).unwrap()))
            .collect()
    };
    assert_eq!(indices(pairs), [[1, 2], [1, 4], [2, 4]]);
    assert_eq!(indices(testing::map::<Perspective>(&[], &[graph.shape]).map(pairs).unwrap()), [[1, 2], [1, 4]]);
    assert!(pairs[0].vanishing_point().unwrap().distance(Point::new(160.0, 90.0)) < 0.01);
}
