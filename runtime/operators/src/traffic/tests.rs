//! The tracker and the counter on boxes whose truth is known.

use alloc::{vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{Payload, Reduce, Setting, Shape};
use lenslet_kernels::Size;

use super::{counting::*, *};
use crate::{
    demo::Traffic,
    payload::{Frame, List},
    road::Regions,
    testing::{self, Bench},
};

const SIZE: Size = Size::new(320, 240);
const SHAPE: Shape = Shape::picture(320, 240);
const LEVEL: [[f32; 2]; 2] = [[0.0, 0.5], [1.0, 0.5]];

struct Rig {
    tracker: Bench<Tracker, List<Track>>,
    counter: Bench<Counting, Tally>,
    frame: Frame,
    road: Option<Regions>,
    crossings: Vec<Crossing>,
    events: Vec<Event>,
    watched: Duration,
    last: Tally,
}

impl Rig {
    fn new(settings: &[(&str, Setting)]) -> Self {
        let mut rig = Self {
            tracker: testing::reduce(&[], &[SHAPE.with_items(256)]),
            counter: testing::reduce(settings, &[SHAPE.with_items(128), SHAPE, SHAPE]),
            frame: Frame::with_shape(SHAPE),
            road: None,
            crossings: vec![],
            events: vec![],
            watched: Duration::ZERO,
            last: Tally::with_shape(SHAPE),
        };
        rig.look_at(0);
        rig
    }

    fn level() -> Self {
        Self::new(&[("line", Setting::points(&LEVEL))])
    }

    fn look_at(&mut self, seed: u64) {
        Traffic::new(SIZE, seed).without_traffic().render(Duration::ZERO, self.frame.write_rgb(SIZE));
    }

    fn paint(&mut self, size: Size, shade: impl Fn(usize, usize) -> u8) {
        let mut plane = self.frame.write_grey(size);
        (0..size.height)
            .for_each(|y| plane.row_mut(y).iter_mut().enumerate().for_each(|(x, pixel)| *pixel = shade(x, y)));
    }

    fn skip(&mut self, frames: u64) {
        self.tracker.sequence += frames;
        self.counter.sequence += frames;
    }

    /// Boxes that touch become one, as blobs do.
    fn step(&mut self, boxes: &[[f32; 4]]) {
        let mut merged = Vec::<Bounds>::new();
        for mut one in boxes.iter().map(|&one| Bounds::new(one).intersection(boxes::whole(self.frame.size()))) {
            while let Some(index) = merged.iter().position(|other| other.overlap(one) > 0.0) {
                one = one.union(merged.remove(index));
            }
            merged.extend((one.area() > 0.0).then_some(one));
        }
        self.feed(merged);
    }

    /// Boxes just as a detector gave them.
    fn feed(&mut self, boxes: impl IntoIterator<Item = Bounds>) {
        let mut list = List::with_shape(SHAPE.with_items(256));
        list.start(self.frame.size());
        assert_eq!(list.extend(boxes), 0);
        let tracks = self.tracker.reduce(&list).unwrap();
        for track in tracks.iter() {
            let numbers = [track.bounds.low, track.bounds.high, track.velocity];
            assert!(numbers.as_flattened().iter().all(|number| number.is_finite()), "{track:?}");
        }
        let tally = self.counter.reduce((tracks, &self.frame, self.road.as_ref())).unwrap();
        self.crossings.extend_from_slice(&tally.crossings);
        self.events.extend_from_slice(&tally.events);
        (self.watched, self.last) = (self.watched + tally.watched, tally.clone());
    }

    fn play(&mut self, frames: usize, boxes: impl Fn(f32) -> Vec<[f32; 4]>) -> &mut Self {
        (0..frames).for_each(|frame| self.step(&boxes(frame as f32)));
        self
    }

    /// One vehicle, from edge to edge.
    fn drive(&mut self, x: f32, is_down: bool) {
        self.play(50, |at| vec![[x, if is_down { 6.0 * at - 30.0 } else { 240.0 - 6.0 * at }, 30.0, 30.0]]);
    }

    fn directions(&self) -> Vec<&'static str> {
        self.crossings.iter().map(|crossing| crossing.direction.name()).collect()
    }

    fn lanes(&self) -> Vec<&str> {
        self.crossings.iter().map(|crossing| crossing.lane.as_deref().unwrap_or("-")).collect()
    }

    fn kinds(&self) -> Vec<EventKind> {
        self.events.iter().map(|event| event.event).collect()
    }
}

#[test]
fn a_direction_is_the_pictures_whichever_end_a_line_starts_from() {
    let lines: [(&str, &[[f32; 2]]); 5] = [
        ("level", &LEVEL),
        ("level_back", &[LEVEL[1], LEVEL[0]]),
        ("upright", &[[0.6, 0.0], [0.6, 1.0]]),
        ("upright_back", &[[0.6, 1.0], [0.6, 0.0]]),
        ("missed", &[[0.0, 0.5], [0.2, 0.5]]),
    ];
    let mut rig = Rig::new(&[("lines", Setting::figures(&lines))]);
    rig.play(60, |at| vec![[20.0 + 4.0 * at, 10.0 + 3.5 * at, 24.0, 24.0]]);
    assert_eq!(rig.directions(), ["down", "down", "right", "right"]);
    assert!(rig.crossings.iter().all(|crossing| crossing.vehicle == 1));
    assert_eq!(rig.crossings[0].frame, 27);
}

#[test]
fn vehicles_that_share_a_box_at_the_line_are_both_counted() {
    let overtaking = |at: f32| vec![[100.0, 50.0 + 2.0 * at, 30.0, 30.0], [125.0, 4.0 * at - 10.0, 30.0, 30.0]];
    assert_eq!(Rig::level().play(70, overtaking).directions(), ["down", "down"]);
    let meeting = |at: f32| vec![[100.0, 3.0 * at, 30.0, 30.0], [120.0, 200.0 - 3.0 * at, 30.0, 30.0]];
    let mut directions = Rig::level().play(70, meeting).directions();
    directions.sort_unstable();
    assert_eq!(directions, ["down", "up"]);
}

#[test]
fn pieces_are_one_vehicle_and_a_pair_that_parts_is_two() {
    let crumbling = |at: f32| {
        let gap = if at % 10.0 < 4.0 { 3.0 } else { -1.0 };
        vec![[100.0, 3.0 * at, 30.0, 18.0 - gap], [100.0, 3.0 * at + 18.0, 30.0, 18.0]]
    };
    assert_eq!(Rig::level().play(70, crumbling).directions(), ["down"]);
    // They part only just before the line.
    let parting = |at: f32| vec![[100.0, 3.0 * at, 30.0, 30.0], [120.0 + 0.33 * at, 3.0 * at, 30.0, 30.0]];
    assert_eq!(Rig::level().play(70, parting).directions(), ["down", "down"]);
}

#[test]
fn a_vehicle_is_followed_behind_a_gantry_and_over_dropped_frames() {
    let hidden = |at: f32| if (28.0..40.0).contains(&at) { vec![] } else { vec![[100.0, 3.0 * at, 30.0, 30.0]] };
    assert_eq!(Rig::level().play(70, hidden).directions(), ["down"]);

    let (mut rig, mut at) = (Rig::level(), 0);
    for dropped in [0, 0, 1, 0, 3, 0, 5, 2, 9, 0, 4, 0, 0] {
        rig.skip(dropped);
        at += dropped + 1;
        rig.step(&[[100.0, 5.0 * at as f32, 20.0, 20.0]]);
    }
    assert_eq!(rig.directions(), ["down"]);
}

#[test]
fn what_sways_on_the_line_is_not_counted_and_what_waits_on_it_counts_once() {
    assert!(Rig::level().play(200, |at| vec![[100.0, 100.0 + 5.0 * libm::sinf(at), 30.0, 30.0]]).crossings.is_empty());
    let mut rig = Rig::level();
    rig.play(50, |at| vec![[100.0, 2.0 * at, 30.0, 30.0]]);
    rig.play(90, |at| vec![[100.0, 100.0 + at % 2.0, 30.0, 30.0]]).play(600, |_| vec![]);
    assert_eq!(rig.play(60, |at| vec![[100.0, 102.0 + 2.0 * at, 30.0, 30.0]]).directions(), ["down"]);
}

#[test]
fn a_track_that_comes_back_from_afar_counts_again() {
    let there_and_back = |at: f32| vec![[100.0, 20.0 + 0.05 * (at - 60.0) * (at - 60.0), 20.0, 20.0]];
    assert_eq!(Rig::level().play(120, there_and_back).directions(), ["up", "down"]);
}

#[test]
fn lanes_are_numbered_in_order_keep_their_numbers_and_tell_a_wrong_way() {
    let mut rig = Rig::level();
    (0..22).for_each(|index| rig.drive([200.0, 150.0][index % 2] + (index % 3) as f32 * 4.0, index % 2 == 0));
    assert_eq!(rig.lanes()[..10], ["-", "-", "-", "-", "-", "-", "-", "1", "2", "1"]);
    [60.0, 60.0, 150.0].into_iter().for_each(|x| rig.drive(x, false));
    assert_eq!(rig.lanes()[22..], ["-", "3", "1"]);
    assert_eq!(rig.kinds(), []);
    rig.drive(204.0, false);
    assert_eq!((rig.kinds(), rig.events[0].lane.as_deref()), (vec![EventKind::WrongWay], Some("2")));
}

#[test]
fn given_lanes_name_every_vehicle_within_them() {
    let kerb: &[[f32; 2]] = &[[0.0, 0.0], [0.4, 0.0], [0.4, 1.0], [0.0, 1.0]];
    let mut rig = Rig::new(&[("line", Setting::points(&LEVEL)), ("lanes", Setting::figures(&[("kerb", kerb)]))]);
    [20.0, 200.0, 90.0].into_iter().for_each(|x| rig.drive(x, true));
    assert_eq!(rig.lanes(), ["kerb", "-", "kerb"]);
}

#[test]
fn a_line_is_proposed_across_the_road_and_stays_when_the_road_changes() {
    let mut rig = Rig::new(&[("propose_after", 3.into())]);
    rig.drive(150.0, true);
    let mut road = Regions::default();
    assert!(road.push(&[[0.3, 0.0], [0.7, 0.0], [0.7, 1.0], [0.3, 1.0]]));
    rig.road = Some(road);
    (0..3).for_each(|_| rig.drive(150.0, true));
    assert_eq!(
        (rig.kinds(), rig.last.layout.proposed),
        (vec![EventKind::LineProposed], Some([[0.27, 0.67], [0.73, 0.67]]))
    );
    let before = rig.crossings.len();
    rig.road = None;
    rig.drive(150.0, false);
    assert_eq!(rig.directions()[before..], ["up"]);
}

#[test]
fn a_stop_is_told_once_though_its_box_fades_and_so_is_its_end() {
    let mut rig = Rig::level();
    let scenery = |x: usize, y: usize| (x / 8 * 37 + y / 8 * 91) as u8;
    rig.paint(
        SIZE,
        |x, y| if (100..130).contains(&x) && (60..90).contains(&y) { (x * y * 7) as u8 } else { scenery(x, y) },
    );
    rig.play(90, |at| vec![[100.0, (2.0 * at).min(60.0), 30.0, 30.0]]).play(200, |_| vec![]);
    assert_eq!(rig.kinds(), []);
    assert_eq!(rig.play(600, |_| vec![]).kinds(), [EventKind::StoppedVehicle]);
    rig.paint(SIZE, scenery);
    assert_eq!(rig.play(100, |_| vec![]).kinds(), [EventKind::StoppedVehicle, EventKind::MovedOn]);
    assert!((27.0..29.0).contains(&rig.events[1].seconds.unwrap()), "{:?}", rig.events);
}

#[test]
fn gaps_blank_pictures_and_a_moving_camera_are_not_observed() {
    let mut rig = Rig::level();
    rig.play(301, |_| vec![]);
    assert_eq!(rig.watched.as_millis(), 10_000);
    rig.skip(300);
    rig.step(&[]);
    rig.paint(SIZE, |_, _| 3);
    rig.play(300, |_| vec![]);
    assert!(rig.watched.as_millis() < 10_300, "{:?}", rig.watched);
    rig.look_at(0);
    rig.play(300, |_| vec![]);
    assert_eq!(rig.kinds(), [EventKind::Outage, EventKind::ViewLost, EventKind::ViewRestored]);

    for seed in [1, 2, 3] {
        rig.look_at(seed);
        rig.play(90, |_| vec![]);
    }
    assert_eq!(rig.kinds()[3..], [EventKind::CameraMoved]);
    assert!(rig.last.layout.lines[0].is_in_doubt());
    (0..10).for_each(|_| rig.drive(150.0, true));
    assert!(!rig.last.layout.lines[0].is_in_doubt());
}

#[test]
fn a_lamp_or_an_infrared_switch_is_no_moving_camera() {
    let mut rig = Rig::level();
    rig.play(300, |_| vec![]);
    let day = rig.frame.clone();
    // Infrared is stood in for by the red plane alone.
    for (plane, gain) in [(1, 0.3), (1, 1.0), (0, 0.6), (1, 1.5)] {
        rig.paint(SIZE, |x, y| (gain * f32::from(day.rgb().planes()[plane].row(y)[x])) as u8);
        rig.play(90, |_| vec![]).drive(150.0, true);
    }
    assert_eq!((rig.directions(), rig.kinds()), (vec!["down"; 4], vec![]));
}

#[test]
fn vehicles_in_a_view_with_no_other_edges_are_no_moving_camera() {
    let mut rig = Rig::level();
    for frame in 0..240 {
        let top = 3 * frame % 240;
        rig.paint(SIZE, |x, y| if x % 100 < 70 && (top..top + 30).contains(&y) { 200 } else { 20 });
        rig.step(&[[100.0, top as f32, 70.0, 30.0]]);
    }
    assert_eq!((rig.directions(), rig.kinds(), rig.watched.as_secs()), (vec!["down"; 3], vec![], 7));
}

#[test]
fn a_vehicle_counts_once_through_a_brief_blank() {
    for blank in [32..44, 40..52, 50..62] {
        let mut rig = Rig::level();
        for frame in 0..75_u8 {
            if frame == blank.start {
                rig.paint(SIZE, |_, _| 3);
            } else if frame == blank.end {
                rig.look_at(0);
            }
            rig.step(&[[100.0, 20.0 + 3.0 * f32::from(frame), 30.0, 30.0]]);
        }
        assert!(rig.watched.as_millis() < 2400, "{:?}", rig.watched);
        assert_eq!(rig.directions(), ["down"], "{blank:?}");
    }
}

#[test]
fn an_unlit_road_is_counted_in_full_but_observed_only_under_its_headlights() {
    let mut rig = Rig::level();
    for _ in 0..2 {
        rig.paint(SIZE, |_, _| 3);
        rig.play(120, |_| vec![]);
        for top in (0..240).step_by(8) {
            rig.paint(SIZE, |x, y| if (100..130).contains(&x) && (top..top + 30).contains(&y) { 200 } else { 3 });
            rig.step(&[[100.0, top as f32, 30.0, 30.0]]);
        }
    }
    assert_eq!(rig.directions(), ["down"; 2]);
    assert!((1900..2600).contains(&rig.watched.as_millis()), "{:?} of 10 s", rig.watched);
}

#[test]
fn a_box_that_is_empty_or_not_finite_gets_no_track_and_spoils_none() {
    let mut rig = Rig::level();
    for top in (0..70_u8).map(|frame| 3.0 * f32::from(frame)) {
        let (nan, endless) = ([f32::NAN, top, 30.0, 30.0], [200.0, top, f32::INFINITY, 30.0]);
        rig.feed([nan, endless, [115.0, top, -2.0, 30.0], [100.0, top, 30.0, 30.0]].map(Bounds::new));
    }
    assert_eq!((rig.directions(), rig.crossings[0].vehicle), (vec!["down"], 1));
}

#[test]
fn any_frame_and_any_box_is_survived() {
    let mut rig = Rig::level();
    for size in [Size::new(1, 1), Size::new(2, 7), Size::new(37, 5), Size::new(9, 61), SIZE, Size::new(4, 4)] {
        rig.paint(size, |x, y| (x * 50 + y * 31) as u8);
        for at in (0..40_u8).map(f32::from) {
            let boxes = [[0.0, at / 8.0, 1.0, 1.0], [f32::NAN, at, 5.0, f32::INFINITY], [3.0, 3.0, -2.0, 0.0]];
            rig.feed(boxes.map(Bounds::new));
        }
        let tracks = rig.tracker.reduce(&List::with_shape(SHAPE)).unwrap();
        let mut draw = testing::map::<DrawTraffic>(&[], &[SHAPE; 4]);
        assert_eq!(draw.map((&rig.frame, tracks, &rig.last, None)).unwrap().size(), size);
    }
    rig.paint(SIZE, |x, _| x as u8);
    rig.step(
        &(0..200_u8)
            .map(|index| [f32::from(index % 20) * 16.0, f32::from(index / 20) * 16.0, 4.0, 4.0])
            .collect::<Vec<_>>(),
    );
    assert_eq!(rig.tracker.overflows, 200 - 128);
}

#[test]
fn ground_points_that_make_no_plane_are_refused() {
    let square = [[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]];
    let cases: [(&[[f32; 2]], &str); 3] = [
        (&[], "go together"),
        (&[[0.0, 0.0], [1.0, 1.0], [2.0, 2.0], [0.0, 5.0]], "in a line"),
        (&[[0.0, 0.0], [7.0, 0.0], [0.0, 9.0], [7.0, 9.0]], "same order"),
    ];
    for (metres, cause) in cases {
        let settings = [("ground", Setting::points(&square)), ("ground_metres", Setting::points(metres))];
        let values = testing::values(&Counting::ABOUT, &settings);
        let refusal = (Counting::ABOUT.check)(&values);
        assert!(alloc::format!("{}", refusal.unwrap_err()).contains(cause), "{cause}");
    }
}
