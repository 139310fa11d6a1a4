//! Payloads come back as they were, and whatever damaged bytes decode to is safe for the operators that read it.

use alloc::{string::ToString, vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{Payload, Shape};
use lenslet_kernels::{Point, Segment, Size};

use super::{Field, Wire};
use crate::{
    clustering::PointCluster,
    components::SpaceTimeEvent,
    draw::{Draw, DrawLabels, DrawLines},
    flow::RegionFlow,
    foreground::Blob,
    lines::{Cluster, ClusterLines, Confidence, Line, MeanLines, RankedCluster, Segments},
    payload::{Disparity, Floats, Flow, Frame, Item, Labels, List, Mask, WideLabels},
    road::{Activity, ActivityWindow, Pair, Pairs, Perspective, RankCoverage, RankDensity, Regions},
    testing::{map, reduce},
    traffic::{Bounds, DrawTraffic, Tally, Track, Tracker, counting::*},
};

const SIZE: Size = Size::new(37, 26);
const SHAPE: Shape = Shape::picture(40, 30).with_items(12);
const ROUNDS: usize = 600;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    /// Cuts or lengthens `bytes`, or writes a few bytes or awkward numbers over them.
    fn damage(&mut self, bytes: &mut Vec<u8>) {
        const AWKWARD: [f32; 10] = [f32::NAN, f32::INFINITY, f32::MAX, 9e11, -9e11, 1e-40, 1e-20, 0.0, -1.0, 1.5];
        for _ in 0..=self.below(3) {
            let place = self.below(bytes.len() + 1);
            let word = match self.below(10) {
                0 => return bytes.resize(self.below(bytes.len() + 9), 0),
                1..4 => vec![self.below(256) as u8],
                4 => vec![self.below(2) as u8],
                _ => AWKWARD[self.below(AWKWARD.len())].to_le_bytes().into(),
            };
            let start = if word.len() == 4 { place / 4 * 4 } else { place };
            bytes.iter_mut().skip(start).zip(word).for_each(|(byte, new)| *byte = new);
        }
    }
}

fn encoded(payload: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    payload.encode(&mut bytes);
    bytes
}

fn decoded<T: Wire>(bytes: &[u8]) -> T {
    let mut payload = T::with_shape(SHAPE);
    payload.decode(bytes, SHAPE).unwrap();
    payload
}

/// Gives `read` the payload, and every damaged copy that decodes. Each must encode to the bytes that it came from.
fn survives<T: Wire>(sound: &[u8], mut read: impl FnMut(&T)) {
    let (mut dice, mut payload, mut refused) = (Dice(sound.len() as u64), decoded::<T>(sound), 0);
    for round in 0..ROUNDS {
        let mut bytes = sound.to_vec();
        if round > 0 {
            dice.damage(&mut bytes);
        }
        if payload.decode(&bytes, SHAPE).is_ok() {
            assert_eq!(encoded(&payload), bytes, "{}, round {round}", T::NAME);
            read(&payload);
        } else {
            refused += 1;
        }
    }
    assert!((1..ROUNDS).contains(&refused), "{}: {refused} were refused", T::NAME);
}

/// The bytes of a picture of `SIZE`, with these `fields` and so many bytes for each pixel.
fn picture(fields: &[u8], depth: usize, byte: impl Fn(usize) -> usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    SIZE.put(&mut bytes);
    bytes.extend(fields.iter().copied().chain((0..depth * SIZE.area()).map(|index| byte(index) as u8)));
    bytes
}

fn frame() -> Frame {
    decoded(&picture(&[0], 3, |index| index * 7))
}

fn list<T: Item>(items: impl IntoIterator<Item = T>) -> List<T> {
    let mut list = List::with_shape(SHAPE);
    list.start(SIZE);
    assert_eq!(list.extend(items), 0);
    list
}

fn segments() -> List<Segment> {
    list((0..6).map(|x| Segment { start: Point::new(15.0 + x as f32, 2.0), end: Point::new(7.0 * x as f32, 25.0) }))
}

#[test]
fn the_layout_is_the_same_on_every_machine() {
    let blobs = list([Blob::new(3, [1, 2, 3, 4], Point::new(2.5, 4.0))]);
    let words = [37, 26, 1, 3, 1, 2, 3, 4, 0x4020_0000, 0x4080_0000_u32];
    assert_eq!(encoded(&blobs), words.map(u32::to_le_bytes).as_flattened());
    assert_eq!(decoded::<List<Blob>>(&encoded(&blobs))[..], blobs[..]);
}

#[test]
fn what_does_not_fit_names_the_value_to_raise() {
    let refusal = |shape| List::<Segment>::with_shape(shape).decode(&encoded(&segments()), shape).unwrap_err();
    assert_eq!(refusal(SHAPE.with_items(5)).to_string(), "6 segments are over the limit of 5; raise `items`");
    assert!(refusal(Shape::picture(36, 30)).to_string().ends_with("37x26 is over the limit of 36x30; raise `size`"));
    let labels = picture(&[], 2, |index| if index == 100 { 12 } else { 0 });
    assert!(Labels::with_shape(SHAPE).decode(&labels, SHAPE).unwrap_err().to_string().contains("label 12"));
}

#[test]
fn a_cut_is_the_part_of_the_whole() {
    let (whole, mut part) = (frame(), Frame::with_shape(SHAPE));
    whole.cut([30, 5, 7, 2], &mut part);
    assert_eq!(part.size(), Size::new(7, 2));
    assert_eq!(part.rgb().row(1), whole.rgb().row(6).map(|row| &row[30..]));
}

#[test]
fn damaged_pictures_are_refused_or_harmless() {
    let (frame, mut outlines, mut drawing) =
        (frame(), map::<Segments>(&[], &[SHAPE]), map::<DrawLabels>(&[], &[SHAPE; 2]));
    survives::<Frame>(&encoded(&frame), |frame| assert!(frame.size().area() > 0));
    survives::<Frame>(&picture(&[0], 1, |index| index), |_| ());
    survives::<Mask>(&picture(&[], 1, |index| index), |_| ());
    survives::<Floats>(&picture(&[], 4, |index| index), |_| ());
    survives::<Flow>(&picture(&[], 8, |index| index), |_| ());
    survives::<Disparity>(&picture(&[64, 0, 0, 0, 0], 5, |index| index % 64), |disparity| {
        assert!(disparity.plane().rows().flatten().all(|shift| shift.is_finite()));
    });
    survives::<WideLabels>(&picture(&[], 4, |index| usize::from(index % 8 == 0)), |labels| {
        assert!(labels.plane().rows().flatten().all(|&label| label < 12));
    });
    survives::<Labels>(&picture(&[], 2, |index| (1 - index % 2) * (index / 200)), |labels| {
        assert!(labels.plane().rows().flatten().all(|&label| label < 12));
        outlines.map(labels);
        drawing.map((&frame, Some(labels)));
    });
}

#[test]
fn damaged_lines_are_refused_or_harmless() {
    let (frame, mut clustering) = (frame(), reduce::<ClusterLines>(&[], &[SHAPE]));
    let (mut ranking, mut means) = (map::<Confidence>(&[], &[SHAPE]), map::<MeanLines>(&[], &[SHAPE.with_items(48)]));
    let (mut pairing, mut drawing) = (map::<Pairs>(&[], &[SHAPE]), map::<DrawLines>(&[], &[SHAPE; 2]));
    (0..5).for_each(|_| _ = clustering.reduce(&segments()));
    let clusters = list(clustering.reduce(&segments()).unwrap().iter().copied().take(12));
    let ranked = list(ranking.map(&clusters).unwrap().iter().copied());
    let lines = list(means.map(&ranked).unwrap().iter().copied());
    assert!(lines.len() > 1);

    survives::<List<Segment>>(&encoded(&segments()), |segments| _ = clustering.reduce(segments));
    survives::<List<Cluster>>(&encoded(&clusters), |clusters| _ = means.map(ranking.map(clusters).unwrap()));
    survives::<List<RankedCluster>>(&encoded(&ranked), |ranked| _ = means.map(ranked));
    survives::<List<Line>>(&encoded(&lines), |lines| {
        pairing.map(lines);
        drawing.map((&frame, Some(lines)));
    });
}

#[test]
fn a_damaged_road_is_refused_or_harmless() {
    let mut activity = Vec::new();
    SIZE.put(&mut activity);
    Some(Point::new(4.0, -1.0)).put(&mut activity);
    for cell in 0..9 * 6 {
        [cell % 9 > 2; 2].put(&mut activity);
        1.0_f32.put(&mut activity);
    }
    let line = |index: usize| Line { segment: segments()[index], confidence: 0.9, count: 9.0, length: 20.0 };
    let pairs = list((1..6).map(|other| Pair { lines: [line(0), line(other)] }));
    let (mut coverage, mut density) = (map::<RankCoverage>(&[], &[SHAPE; 2]), map::<RankDensity>(&[], &[SHAPE; 2]));
    let (frame, sound, mut overlay) = (frame(), decoded::<Activity>(&activity), map::<Draw>(&[], &[SHAPE; 2]));
    let regions = coverage.map((&pairs, Some(&sound))).unwrap().clone();
    assert_eq!(regions.polygons().count(), 1);

    let mut rank = |pairs: &List<Pair>, activity: &Activity| {
        map::<Perspective>(&[], &[SHAPE]).map(pairs);
        coverage.map((pairs, Some(activity)));
        density.map((pairs, Some(activity)));
    };
    survives::<Activity>(&activity, |activity| rank(&pairs, activity));
    survives::<List<Pair>>(&encoded(&pairs), |pairs| rank(pairs, &sound));
    survives::<Regions>(&encoded(&regions), |regions| _ = overlay.map((&frame, Some(regions))));

    let blobs = list((0..4).map(|x| Blob::new(30, [8 * x, 9, 6, 8], Point::new(9.0, 12.0))));
    let (mask, mut window) = (decoded::<Mask>(&picture(&[], 1, |_| 255)), reduce::<ActivityWindow>(&[], &[SHAPE; 3]));
    survives::<List<Blob>>(&encoded(&blobs), |blobs| _ = window.reduce((blobs, &mask, &frame)));
}

#[test]
fn damaged_records_are_refused_or_can_be_written() {
    fn writable<T: Wire + serde::Serialize>(sound: &[u8]) {
        survives::<T>(sound, |payload| assert!(serde_json::to_string(payload).is_ok(), "{}", T::NAME));
    }
    writable::<SpaceTimeEvent>(&encoded(&SpaceTimeEvent::default()));
    writable::<List<Point>>(&encoded(&list([Point::new(1.0, 2.0)])));
    let motion = [[1, 0, 0, 0].as_slice(), &[b'a'; 32], &[9, 0, 0, 0], &[0; 24]].concat();
    writable::<List<RegionFlow>>(&encoded(&list([RegionFlow::take(&mut motion.as_slice()).unwrap()])));
    let mut cluster = [[0; 8 + 4 + 4 + 64].as_slice(), &[2, 0, 0, 0]].concat();
    cluster[0] = 7;
    writable::<List<PointCluster>>(&encoded(&list(PointCluster::take(&mut cluster.as_slice()))));
}

#[test]
fn damaged_traffic_is_refused_or_harmless() {
    let (frame, mut tracker) = (frame(), reduce::<Tracker>(&[], &[SHAPE]));
    let boxes = |step: usize| list([2.0, 14.0].map(|top| Bounds::new([2.0 + step as f32, top, 8.0, 8.0])));
    (0..20).for_each(|step| _ = tracker.reduce(&boxes(step)));
    let tracks = list(tracker.reduce(&boxes(20)).unwrap().iter().copied());
    assert_eq!(tracks.len(), 2);

    let (mut tally, line) = (Tally::with_shape(SHAPE), CountingLine::new("gate", [[0.0, 0.5], [1.0, 0.5]]));
    tally.crossings.push(Crossing {
        frame: 7,
        time: Duration::from_millis(233),
        line: line.name.clone(),
        direction: Direction::Down,
        lane: Some(Name::new(2)),
        vehicle: 3,
        speed_kmh: Some(48.5),
        length_class: Some(LengthClass::Long),
    });
    tally.events.push(Event::lasting(EventKind::WrongWay, 2.5));
    tally.layout.lines.push(line);
    let copy = decoded::<Tally>(&encoded(&tally));
    assert_eq!((&copy.crossings, &copy.events, &copy.layout), (&tally.crossings, &tally.events, &tally.layout));

    let mut drawing = map::<DrawTraffic>(&[], &[SHAPE; 4]);
    survives::<List<Bounds>>(&encoded(&boxes(0)), |boxes| _ = tracker.reduce(boxes));
    survives::<List<Track>>(&encoded(&tracks), |tracks| _ = drawing.map((&frame, tracks, &tally, None)));
    survives::<Tally>(&encoded(&tally), |tally| _ = drawing.map((&frame, &tracks, tally, None)));
}
