use alloc::{vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{Context, Header, Outcome, Payload, Reduce, Setting, Shape};
use lenslet_kernels::Size;
use serde_json::json;

use super::*;
use crate::{
    payload::{Frame, Mask},
    testing,
};

const SHAPE: Shape = Shape::picture(8, 7);

/// From rows with `#` for a set pixel.
fn mask(rows: &[&str]) -> Mask {
    let mut mask = Mask::with_shape(SHAPE);
    let mut plane = mask.write(Size::new(rows[0].len(), rows.len()));
    for (y, row) in rows.iter().enumerate() {
        plane.row_mut(y).iter_mut().zip(row.bytes()).for_each(|(pixel, mark)| *pixel = u8::from(mark == b'#'));
    }
    mask
}

/// The events of `masks` with these frame numbers, each with the frame that gave it.
fn events(settings: &[(&str, Setting)], masks: &[(u64, Mask)]) -> Vec<(Option<u64>, SpaceTimeEvent)> {
    let values = testing::values(&SpaceTimeEvents::ABOUT, settings);
    let (mut operator, mut event, mut events) = (SpaceTimeEvents::new(&values, &[SHAPE]), Default::default(), vec![]);
    for input in masks.iter().map(Some).chain([None]) {
        let (frame, mut outcome) = (input.map(|(frame, _)| *frame), Outcome::More);
        while outcome == Outcome::More {
            let cx = &mut Context::new(Header::new(frame.unwrap_or(0), Duration::ZERO), &values, &mut []);
            outcome = match input {
                Some((_, mask)) => operator.reduce(cx, mask, &mut event),
                None => operator.finish(cx, &mut event),
            };
            events.extend((outcome != Outcome::Nothing).then(|| (frame, event.clone())));
        }
    }
    events
}

#[test]
fn the_faintest_colour_is_foreground() {
    let mut frame = Frame::with_shape(SHAPE);
    let mut rgb = frame.write_rgb(Size::new(4, 1));
    rgb.row_mut(0).into_iter().enumerate().for_each(|(channel, row)| row[channel] = 1 + channel as u8);
    for (above, expected) in [(0.0, [255, 255, 255, 0]), (2.0, [0, 0, 255, 0])] {
        let mut threshold = testing::map::<Threshold>(&[("above", above.into())], &[SHAPE]);
        assert_eq!(threshold.map(&frame).unwrap().plane().row(0), expected);
    }
}

#[test]
fn components_are_listed_and_painted_at_any_size() {
    let (mut components, mut paint) =
        (testing::map::<Components>(&[], &[SHAPE]), testing::map::<PaintLabels>(&[], &[SHAPE]));
    for rows in [&["#"][..], &[".."; 7], &["#.#.#.#.", "........"].repeat(4)[..7]] {
        let labels = paint.map(components.map(&mask(rows)).unwrap()).unwrap();
        let set = labels.plane().rows().flatten().copied().filter(|&label| label != 0).collect::<Vec<_>>();
        assert_eq!(set, (1..=rows.concat().matches('#').count() as u32).collect::<Vec<_>>());
    }
    let record = serde_json::to_value(components.map(&mask(&["#...", ".#.#"])).unwrap()).unwrap();
    let first = json!({ "area": 2, "box": [0.0, 0.0, 0.5, 1.0], "centroid": [0.25, 0.5] });
    let second = json!({ "area": 1, "box": [0.75, 0.5, 0.25, 0.5], "centroid": [0.875, 0.75] });
    assert_eq!(record, json!({ "components": [first, second] }));
}

#[test]
fn there_is_room_for_a_checkerboard_without_corners() {
    let mut components = testing::map::<Components>(&[("connectivity", "4".into())], &[SHAPE]);
    assert_eq!(components.map(&mask(&["#.#.#.#.", ".#.#.#.#"].repeat(4)[..7])).unwrap().components().len(), 28);
}

#[test]
fn an_event_crosses_the_seam_and_a_dropped_frame() {
    let masks = [(4, mask(&["...#"])), (6, mask(&["#..#"])), (7, mask(&["...."]))];
    let [(frame, event)] = &events(&[("periodic", "x".into())], &masks)[..] else { panic!() };
    assert_eq!((*frame, event.start, event.end, event.cells, event.cut), (Some(7), 4, 6, 3, false));
    assert_eq!(event.bounds, [0.75, 0.0, 0.5, 1.0]);
    let track = json!([
        { "frame": 4.0, "area": 1.0, "centroid": [0.875, 0.5] },
        { "frame": 6.0, "area": 2.0, "centroid": [0.0, 0.5] },
    ]);
    assert_eq!(serde_json::to_value(event).unwrap()["track"], track);
}

#[test]
fn a_change_of_size_and_the_end_cut_all_events() {
    let masks = [(0, mask(&["#.##"])), (1, mask(&["#.#."])), (2, mask(&["#"])), (3, mask(&["#."; 7]))];
    let summary = |settings| -> Vec<_> {
        events(settings, &masks).iter().map(|(frame, event)| (*frame, event.start, event.cells, event.cut)).collect()
    };
    let all = [(Some(2), 0, 2, true), (Some(2), 0, 3, true), (Some(3), 2, 1, true), (None, 3, 7, true)];
    assert_eq!(summary(&[]), all);
    assert_eq!(summary(&[("min_cells", 3.0.into())]), [all[1], all[3]]);
}
