//! Any bytes, as what a tuner and a counter have learnt. Each then does some work with it.

use std::{fs, time::Duration};

use lenslet_core::{Context, Header, Knob, Payload, Reduce, Run, Setup, Shape, Sink, Values};
use lenslet_kernels::Size;
use lenslet_operators::{
    payload::{Frame, List},
    traffic::{Bounds, Tally, Tracker},
};

use super::kit::{Folder, Parser};
use crate::{
    traffic::{CountVehicles, KeepLayout},
    tune::Tune,
};

const SIZE: Size = Size::new(32, 24);
const SHAPE: Shape = Shape::picture(SIZE.width, SIZE.height).with_items(2);

pub(super) const TUNING: Parser = (
    "stored/tuning",
    |bytes| takes("own.tuning.json", bytes, tune),
    || {
        let folder = Folder::new();
        (0..2).for_each(|_| tune(&folder));
        vec![fs::read(folder.0.join("own.tuning.json")).unwrap()]
    },
);

pub(super) const LAYOUT: Parser = (
    "stored/layout",
    |bytes| takes("own.layout.json", bytes, count),
    || {
        let folder = Folder::new();
        let proposed =
            r#"{"format":"lenslet-layout","version":1,"proposed":[[0,0.5],[1,0.5]],"lines":[],"landmarks":""}"#;
        let path = folder.file("own.layout.json", proposed.as_bytes());
        count(&folder);
        vec![proposed.into(), fs::read(path).unwrap()]
    },
);

/// A file that is not taken is set aside.
fn takes(name: &str, bytes: &[u8], work: fn(&Folder)) -> bool {
    let folder = Folder::new();
    folder.file(name, bytes);
    work(&folder);
    !folder.0.join(name).with_extension("1.json").exists()
}

fn run(state: &Folder) -> Run {
    let mut run = Run::default();
    run.state = state.flag();
    run
}

fn header(frame: u64) -> Header {
    Header::new(frame, Duration::from_millis(100 * frame))
}

fn tune(state: &Folder) {
    let (mut values, run) = (Values::defaults(&Tune::ABOUT), run(state));
    [("settle", 0), ("samples", 1)].into_iter().for_each(|(name, setting)| values.set(name, setting).unwrap());
    let knob = |name: &str, most, is_choice| {
        let mut knob = Knob::new(name, [0.0, most], 0.0);
        (knob.is_choice, knob.is_whole) = (is_choice, is_choice);
        knob
    };
    let mut knobs = [knob("a.share", 1.0, false), knob("a.function", 2.0, true)];
    let mut setup = Setup::new("own", &values, &run);
    setup.knobs = &knobs;
    let mut tune = Tune::open(&setup).unwrap().unwrap();
    for frame in 0..3 {
        let in_force = knobs.clone();
        let mut cx = Context::new(header(frame), &values, &mut []).with_knobs(&in_force);
        tune.write(&mut cx, Some(&f64::from(knobs[0].value))).unwrap();
        for (index, knob) in knobs.iter_mut().enumerate() {
            knob.value = cx.commanded(index).unwrap_or(knob.value);
            assert!((knob.range[0]..=knob.range[1]).contains(&knob.value));
        }
    }
    tune.close().unwrap();
}

/// A vehicle drives down the picture.
fn count(state: &Folder) {
    let (tracking, counting, run) =
        (Values::defaults(&Tracker::ABOUT), Values::defaults(&CountVehicles::ABOUT), run(state));
    let (of_tracks, setup) = (Tracker::needs(&tracking, &[SHAPE]), Setup::new("own", &counting, &run));
    let inputs = [of_tracks.output, SHAPE, SHAPE];
    let of_tally = CountVehicles::needs(&counting, &inputs);
    let (mut tracker, mut counter) = (Tracker::new(&tracking, &[SHAPE]), CountVehicles::new(&counting, &inputs));
    counter.prepare(&setup).unwrap();
    let mut keeper = KeepLayout::open(&setup).unwrap().unwrap();

    let (mut frame, mut boxes) = (Frame::with_shape(SHAPE), List::with_shape(SHAPE));
    let (mut tracks, mut tally) = (List::with_shape(of_tracks.output), Tally::with_shape(of_tally.output));
    let mut scratch = vec![0; of_tracks.scratch_bytes.max(of_tally.scratch_bytes)];
    frame.write_grey(SIZE);
    for step in 0..18 {
        boxes.start(SIZE);
        assert!(boxes.push(Bounds::new([12.0, step as f32, 6.0, 6.0])));
        _ = tracker.reduce(&mut Context::new(header(step), &tracking, &mut scratch), &boxes, &mut tracks);
        let mut cx = Context::new(header(step), &counting, &mut scratch);
        _ = counter.reduce(&mut cx, (&tracks, &frame, None), &mut tally);
        keeper.write(&mut cx, &tally).unwrap();
    }
    keeper.close().unwrap();
}
