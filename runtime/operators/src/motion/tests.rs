use alloc::{vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{Context, Header, Outcome, Payload, Reduce, Setting, Shape, Values};
use lenslet_kernels::Size;
use serde_json::json;

use super::*;
use crate::{
    foreground::{Blobs, Foreground},
    payload::Frame,
    testing,
    wire::Wire,
};

const SIZE: Size = Size::new(96, 72);
const SHAPE: Shape = Shape::picture(SIZE.width, SIZE.height);
const LEFT: &[[f32; 2]] = &[[0.0, 0.0], [0.4, 0.0], [0.4, 1.0], [0.0, 1.0]];
const RIGHT: &[[f32; 2]] = &[[0.6, 0.0], [1.0, 0.0], [1.0, 1.0], [0.6, 1.0]];

type Settings = Vec<(&'static str, Setting)>;

/// Ten frames a second of a yard with noise, as `scene` repaints each of its pixels. Gives each change with its frame.
fn watch(
    frames: u64,
    settings: impl Fn(u64) -> Settings,
    scene: impl Fn(u64, usize, usize, u8) -> u8,
) -> Vec<(u64, MotionEvent)> {
    let none = Values::default();
    let (mut foreground, mut blobs) =
        (testing::reduce::<Foreground>(&[], &[SHAPE]), testing::map::<Blobs>(&[], &[SHAPE]));
    let (mut detect, mut changes) = (DetectMotion::new(&none, &[]), Changes::new(&none, &[]));
    let (mut frame, mut motion) = (Frame::with_shape(SHAPE), Motion::with_shape(SHAPE));
    let mut scratch = vec![0; DetectMotion::needs(&none, &[SHAPE; 3]).scratch_bytes];
    let (mut found, mut change, mut noise) = (Vec::new(), MotionEvent::default(), 1_u32);
    for number in 0..frames {
        let mut plane = frame.write_grey(SIZE);
        for (x, y) in (0..SIZE.area()).map(|at| (at % SIZE.width, at / SIZE.width)) {
            noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let yard = 70 + ((x / 6 * 7 + y / 6 * 13) % 5 * 9) as u8;
            plane.row_mut(y)[x] = scene(number, x, y, yard).saturating_add((noise >> 30) as u8);
        }
        foreground.sequence = 3 * number;
        let (mask, values) =
            (foreground.reduce(&frame).unwrap(), testing::values(&DetectMotion::ABOUT, &settings(number)));
        let mut cx = Context::new(Header::new(number, Duration::from_millis(100 * number)), &values, &mut scratch);
        assert_eq!(detect.reduce(&mut cx, (blobs.map(mask).unwrap(), mask, &frame), &mut motion), Outcome::Ready);
        while changes.reduce(&mut cx, &motion, &mut change) == Outcome::More {
            found.push((number, change.clone()));
        }
        while number + 1 == frames && changes.finish(&mut cx, &mut change) == Outcome::More {
            found.push((number, change.clone()));
        }
    }
    found
}

/// A bright square of `side` that paces up and down at column `left`, in these spans of frames.
fn walker(left: usize, side: usize, spans: &[[u64; 2]]) -> impl Fn(u64, usize, usize, u8) -> u8 {
    move |frame, x, y, yard| {
        let top = 4 + (3 * frame as usize % 90).abs_diff(45);
        let is_here = (left..left + side).contains(&x) && (top..top + side).contains(&y);
        if is_here && spans.iter().any(|&[from, to]| (from..to).contains(&frame)) { 230 } else { yard }
    }
}

fn outline(found: &[(u64, MotionEvent)]) -> Vec<(u64, bool, u64, &str)> {
    found.iter().map(|(frame, event)| (*frame, event.is_start(), event.id(), event.zone())).collect()
}

#[test]
fn an_event_starts_after_its_least_duration_and_ends_after_stillness() {
    let found = watch(140, |_| vec![], walker(12, 12, &[[60, 90]]));
    assert_eq!(outline(&found), [(66, true, 1, "all"), (120, false, 1, "all")]);
    let [start, end] = [0, 1].map(|index| &found[index].1);
    assert_eq!([start.time(), end.time()].map(|time| time.as_millis()), [6100, 8900]);
    let record = serde_json::to_value(end).unwrap();
    assert_eq!(
        [&record["event"], &record["first_frame"], &record["seconds"]],
        [&json!("end"), &json!(61), &json!(2.8)]
    );
    assert!((start.bounds()[0] - 0.125).abs() < 0.03 && start.bounds()[3] < 0.25 && end.bounds()[3] > 0.7, "{found:?}");
}

#[test]
fn what_is_small_or_brief_or_outside_is_no_event() {
    assert_eq!(watch(100, |_| vec![("min_size", 0.05.into())], walker(12, 12, &[[60, 90]])), []);
    assert_eq!(watch(100, |_| vec![], walker(12, 12, &[[60, 64], [75, 79]])), []);
    let zones = |_| vec![("zones", Setting::figures(&[("right", RIGHT)]))];
    assert_eq!(watch(100, zones, walker(12, 12, &[[60, 90]])), []);
}

#[test]
fn a_zone_smaller_than_the_least_size_still_works() {
    let gate = Setting::figures(&[("gate", &[[0.15, 0.3], [0.2, 0.3], [0.2, 0.4], [0.15, 0.4]])]);
    let settings = |_| vec![("zones", gate.clone()), ("min_size", 0.02.into()), ("min_duration", 0.into())];
    assert_eq!(watch(100, settings, walker(12, 12, &[[60, 90]])).len(), 2);
}

#[test]
fn a_cool_down_puts_off_the_next_event() {
    let settings = |_| vec![("end_after", 0.5.into()), ("cool_down", 4.into())];
    let found = outline(&watch(140, settings, walker(12, 12, &[[60, 70], [80, 90], [100, 140]])))
        .iter()
        .map(|it| it.0)
        .collect::<Vec<_>>();
    assert_eq!(found, [66, 75, 120, 139]);
}

#[test]
fn disarming_or_removing_a_zone_ends_its_event() {
    let settings = |frame: u64| {
        let zones: &[_] = if frame < 100 { &[("left", LEFT), ("right", RIGHT)] } else { &[("right", RIGHT)] };
        vec![("zones", Setting::figures(zones)), ("armed", (!(70..80).contains(&frame)).into())]
    };
    let (one, other) = (walker(12, 12, &[[60, 120]]), walker(70, 12, &[[60, 120]]));
    let found = watch(120, settings, |frame, x, y, yard| one(frame, x, y, other(frame, x, y, yard)));
    let expected = [
        (66, true, 1, "left"),
        (66, true, 2, "right"),
        (70, false, 1, "left"),
        (70, false, 2, "right"),
        (85, true, 3, "left"),
        (85, true, 4, "right"),
        (100, false, 3, "left"),
        (119, false, 4, "right"),
    ];
    assert_eq!(outline(&found), expected);
}

#[test]
fn infrared_and_lamps_are_no_events() {
    let is_on = |frame: u64| frame / 60 % 2 == 1;
    assert_eq!(watch(250, |_| vec![], |frame, _, _, yard| if is_on(frame) { 250 - yard } else { yard }), []);
    let lamp = |frame, x, y, yard| if is_on(frame) && x < 40 && y > 30 { 2 * yard } else { yard };
    assert_eq!(watch(250, |_| vec![], lamp), []);
}

#[test]
fn a_lamp_that_fades_in_is_an_event_only_if_light_counts() {
    let glow = |frame: u64| 9 * frame.saturating_sub(60).min(15) as u8;
    let lamp = |frame, x, y, yard| if x < 30 && y > 45 { yard + glow(frame) } else { yard };
    assert_eq!(watch(90, |_| vec![], lamp), []);
    assert_eq!(watch(90, |_| vec![("light", true.into())], lamp).len(), 2);
}

#[test]
fn a_plain_thing_that_leaps_from_frame_to_frame_is_no_light() {
    let walks = walker(12, 12, &[[420, 560]]);
    assert_eq!(watch(90, |_| vec![], |frame, x, y, yard| walks(7 * frame, x, y, yard)).len(), 2);
}

#[test]
fn what_stops_in_view_ends_its_event() {
    let walks = walker(12, 12, &[[60, 200]]);
    let found = watch(200, |_| vec![], |frame, x, y, yard| walks(frame.min(80), x, y, yard));
    assert_eq!(outline(&found), [(66, true, 1, "all"), (111, false, 1, "all")]);
}

#[test]
fn any_frame_is_watched_drawn_and_sent() {
    let zones = [
        ("zones", Setting::figures(&[("left", LEFT), ("right", RIGHT)])),
        ("min_duration", 0.into()),
        ("light", true.into()),
    ];
    let shape = Shape::picture(400, 300);
    let (mut detect, mut draw) =
        (testing::reduce::<DetectMotion>(&zones, &[shape; 3]), testing::map::<DrawMotion>(&[], &[shape; 2]));
    let (mut blobs, mut frame) = (testing::map::<Blobs>(&[], &[shape]), Frame::with_shape(shape));
    let (mut mask, mut copy, mut bytes) = (crate::payload::Mask::with_shape(shape), Motion::with_shape(shape), vec![]);
    for (width, height) in [(1, 1), (2, 7), (400, 1), (1, 300), (33, 21), (400, 300)] {
        for level in [0, 50, 100, 150] {
            let size = Size::new(width, height);
            let (mut picture, mut marks) = (frame.write_rgb(size), mask.write(size));
            for y in 0..height {
                picture.row_mut(y).into_iter().for_each(|row| row.fill(level));
                marks.row_mut(y).fill(255);
            }
            let motion = detect.reduce((blobs.map(&mask).unwrap(), &mask, &frame)).unwrap();
            assert_eq!(draw.map((&frame, Some(motion))).unwrap().size(), size);
            bytes.clear();
            motion.encode(&mut bytes);
            copy.decode(&bytes, shape).unwrap();
            assert_eq!(&copy, motion);
        }
    }
    let record = serde_json::to_value(&copy).unwrap();
    assert_eq!((&record["zones"], &record["moving"]), (&json!({"left": true, "right": true}), &json!(true)));
    assert_eq!(record["events"][1]["zone"], "right");
    assert!((0..bytes.len()).all(|length| copy.decode(&bytes[..length], shape).is_err()));

    let (mut event, mut arrived) = (MotionEvent { id: 7, ..MotionEvent::default() }, MotionEvent::default());
    event.set_utc("2026-05-04T07:30:00.000Z");
    bytes.clear();
    event.encode(&mut bytes);
    arrived.decode(&bytes, shape).unwrap();
    assert_eq!(arrived, event);
}
