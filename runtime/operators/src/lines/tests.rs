use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::{Payload, Setting, Shape};
use lenslet_kernels::{Point, Segment};

use super::*;
use crate::{
    demo::Traffic,
    payload::{Frame, Labels, List},
    superpixels::ColourMerge,
    testing::{self, Bench, Stateless},
};

const SIZE: Size = Size::new(320, 240);
const SHAPE: Shape = Shape::picture(320, 240);

/// The three operators after `segments`.
struct Chain {
    tree: Bench<ClusterLines, List<Cluster>>,
    confidence: Bench<Stateless<Confidence>, List<RankedCluster>>,
    means: Bench<Stateless<MeanLines>, List<Line>>,
}

impl Chain {
    fn new(tree: &[(&str, Setting)], confidence: &[(&str, Setting)]) -> Self {
        Self {
            tree: testing::reduce(tree, &[SHAPE]),
            confidence: testing::map(confidence, &[SHAPE]),
            means: testing::map(&[], &[SHAPE.with_items(256)]),
        }
    }

    fn step(&mut self, picture: Size, segments: impl IntoIterator<Item = Segment>) -> Vec<Line> {
        let mut list = List::with_shape(SHAPE.with_items(2048));
        list.start(picture);
        assert_eq!(list.extend(segments), 0);
        self.means.map(self.confidence.map(self.tree.reduce(&list).unwrap()).unwrap()).unwrap().to_vec()
    }

    /// The lines after some `frames` that each show two shaky pieces of each of the `edges`, amid clutter.
    fn watch(&mut self, frames: usize, edges: &[Segment], random: &mut Random) -> Vec<Line> {
        let frames = (0..frames).map(|_| {
            let mut segments: Vec<_> = (0..200).map(|_| random.clutter()).collect();
            segments.extend(edges.iter().chain(edges).map(|&edge| random.piece_of(edge)));
            self.step(SIZE, segments)
        });
        frames.fold(Vec::new(), |_, lines| lines)
    }
}

struct Random(u32);

impl Random {
    fn within(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        low + (high - low) * (self.0 >> 8) as f32 / (1 << 24) as f32
    }

    fn clutter(&mut self) -> Segment {
        let (x, y) = (self.within(20.0, 300.0), self.within(20.0, 220.0));
        segment([x, y, x + self.within(-20.0, 20.0), y + self.within(-20.0, 20.0)])
    }

    fn piece_of(&mut self, Segment { start, end }: Segment) -> Segment {
        let from = self.within(0.0, 0.8);
        let [start, end] = [from, from + 0.2].map(|share| {
            let (x, y) = (start.x + share * (end.x - start.x), start.y + share * (end.y - start.y));
            Point::new(x + self.within(-1.0, 1.0), y + self.within(-1.0, 1.0))
        });
        if self.within(0.0, 1.0) < 0.5 { Segment { start, end } } else { Segment { start: end, end: start } }
    }
}

fn segment([x, y, to_x, to_y]: [f32; 4]) -> Segment {
    Segment { start: Point::new(x, y), end: Point::new(to_x, to_y) }
}

/// How far the ends of `line` are from the endless line through `edge`, at most.
fn offset(line: &Line, edge: Segment) -> f32 {
    let (x, y) = (edge.end.x - edge.start.x, edge.end.y - edge.start.y);
    let distance = |end: Point| ((end.x - edge.start.x) * y - (end.y - edge.start.y) * x).abs() / edge.length();
    distance(line.segment.start).max(distance(line.segment.end))
}

fn follows(line: &Line, edge: Segment) -> bool {
    offset(line, edge) < 1.5 && line.segment.length() > 0.7 * edge.length()
}

#[test]
fn an_edge_at_any_angle_becomes_one_line_amid_clutter() {
    // The first two sit on the seams of the usual ways to measure the angle.
    for edge in [[250., 20., 250., 220.], [40., 60., 280., 60.], [150., 30., 10., 200.], [60., 20., 260., 220.]] {
        let lines = Chain::new(&[], &[]).watch(60, &[segment(edge)], &mut Random(1));
        assert!(follows(&lines[0], segment(edge)), "{edge:?}: {:?}", lines[0]);
        assert!(lines[0].count > 70.0 && lines[0].confidence > 0.6, "{:?}", lines[0]);
        assert!(!lines[1..].iter().any(|line| follows(line, segment(edge))));
    }
}

#[test]
fn the_lines_follow_a_camera_that_is_aimed_elsewhere() {
    let (mut chain, mut random) = (Chain::new(&[("half_life", 0.5.into())], &[]), Random(2));
    for edge in [[150., 30., 10., 200.], [190., 30., 300., 230.]].map(segment) {
        assert!(follows(&chain.watch(40, &[edge], &mut random)[0], edge));
    }
}

#[test]
fn a_count_halves_in_a_half_life_however_many_frames_that_is() {
    let mut chain = Chain::new(&[("half_life", 2.0.into())], &[]);
    assert_eq!(chain.step(SIZE, [segment([10., 10., 90., 70.]); 16])[0].count, 16.0);
    chain.tree.sequence = 60;
    let line = chain.step(SIZE, [])[0];
    assert!((line.count - 8.0).abs() < 1e-3 && (line.length - 100.0).abs() < 1e-3, "{line:?}");
    assert!(line.segment.start.distance(Point::new(10., 10.)) + line.segment.end.distance(Point::new(90., 70.)) < 0.01);
}

#[test]
fn confidence_grows_with_number_and_agreement() {
    let confidence = |count: usize, scatter: f32| {
        let pieces = (0..count).map(|i| 100.0 + scatter * (i % 2) as f32).map(|x| segment([x, 50., x, 90.]));
        Chain::new(&[], &[]).step(SIZE, pieces).first().map_or(0.0, |line| line.confidence)
    };
    assert_eq!(confidence(1, 0.0), 0.0);
    assert!(confidence(4, 2.0) + 0.1 < confidence(40, 2.0));
    assert!(confidence(40, 4.0) + 0.1 < confidence(40, 2.0));
    assert!(confidence(40, 0.0) > 0.99);
}

#[test]
fn only_the_best_lines_are_kept() {
    let pieces = (1..=30).flat_map(|i| [segment([10.0 * i as f32, 10., 10.0 * i as f32, 50. + i as f32]); 8]);
    let lengths = |settings: &[(&str, Setting)]| -> Vec<_> {
        Chain::new(&[], settings).step(SIZE, pieces.clone()).iter().map(|line| line.length).collect()
    };
    assert_eq!(lengths(&[("capacity", 3.0.into())]), [70.0, 69.0, 68.0]);
    assert_eq!(lengths(&[("keep", 0.69.into())]).len(), 21);
}

#[test]
fn a_new_size_starts_afresh_and_broken_segments_are_ignored() {
    let mut chain = Chain::new(&[], &[]);
    assert_eq!(chain.step(SIZE, [segment([10., 10., 90., 70.]); 4]).len(), 1);
    let broken = [[5.0; 4], [f32::NAN, 0., 1., 1.], [0., 0., f32::INFINITY, 1.]].map(segment);
    assert_eq!(chain.step(Size::new(1, 1), broken.repeat(4)), []);
}

#[test]
fn segments_fit_their_declared_memory_and_count_what_does_not() {
    let mut bench = testing::map::<Segments>(&[("min_length", 8.0.into()), ("tolerance", 1.5.into())], &[SHAPE]);
    let mut labels = Labels::with_shape(SHAPE);
    let mut count = |size: Size, [width, height]: [usize; 2]| {
        let mut plane = labels.write(size);
        for y in 0..size.height {
            plane
                .row_mut(y)
                .iter_mut()
                .enumerate()
                .for_each(|(x, label)| *label = (x / width + y / height * 99) as u16);
        }
        (bench.map(&labels).unwrap().len(), bench.overflows > 0)
    };
    assert_eq!(count(Size::new(1, 1), [1, 1]), (0, false));
    assert_eq!(count(Size::new(99, 77), [50, 40]), (8, false));
    assert_eq!(count(SIZE, [12, 12]), (1024, true));
}

#[test]
fn many_equal_clusters_do_not_crowd_out_a_stronger_one() {
    let equal = (0..280).map(|i| 20.0 * i as f32).map(|x| segment([x, 100., x, 140.]));
    let strong = segment([5600., 100., 5600., 200.]);
    let mut list = List::with_shape(SHAPE.with_items(300));
    list.start(SIZE);
    assert_eq!(list.extend(equal.chain([strong])), 0);
    let mut tree = testing::reduce::<ClusterLines>(&[], &[SHAPE]);
    let clusters = tree.reduce(&list).unwrap();
    assert_eq!(clusters.len(), 256);
    assert!(clusters.iter().any(|cluster| cluster.support == 100.0));
}

#[test]
fn both_edges_of_a_rendered_road_are_among_the_best_lines() {
    for (seed, size) in [(10, SIZE), (11, Size::new(320, 180)), (12, Size::new(213, 161))] {
        let (mut scene, mut frame, mut chain) =
            (Traffic::new(size, seed), Frame::with_shape(SHAPE), Chain::new(&[], &[]));
        let mut superpixels = testing::map::<ColourMerge>(&[], &[SHAPE]);
        let (mut segments, mut lines) = (testing::map::<Segments>(&[], &[SHAPE]), Vec::new());
        for tick in 0..30 {
            scene.render(Duration::from_secs(tick) / 30, frame.write_rgb(size));
            lines = chain.step(size, segments.map(superpixels.map(&frame).unwrap()).unwrap().iter().copied());
        }
        let road = scene.road();
        let corners = road.polygons().next().unwrap();
        let pixels = |[x, y]: [f32; 2]| Point::new(x * size.width as f32, y * size.height as f32);
        for foot in [corners[1], corners[corners.len() - 1]] {
            // The edge line and the verge run beside the asphalt's edge, within a few pixels.
            let edge = Segment { start: pixels(corners[0]), end: pixels(foot) };
            assert!(lines.iter().take(16).any(|line| offset(line, edge) < 7.0), "seed {seed}: {edge:?}");
        }
    }
}
