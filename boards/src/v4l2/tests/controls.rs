//! Exposure, gain, focus and the rest.

use super::{
    model::{BRIGHTNESS, MAINS},
    *,
};
use crate::v4l2::controls::{AUTO_EXPOSURE, AUTO_FOCUS, EXPOSURE, FOCUS, GAIN};

const FIXED: Controls<'_> = Controls {
    exposure: Some(12.5),
    gain: Some(0.25),
    focus: Some(0.33),
    others: "Brightness = -10, power_line_frequency=60_hz",
};

fn values(bench: &Bench) -> [i32; 7] {
    let ids = [AUTO_EXPOSURE, EXPOSURE, GAIN, AUTO_FOCUS, FOCUS, BRIGHTNESS, MAINS];
    bench.machine.last(|driver| ids.map(|id| driver.model.value(id)))
}

#[test]
fn controls_are_set_live_again_after_a_reopen_and_back_to_automatic() {
    let mut bench = Bench::of(Model::webcam());
    bench.camera.set_controls(FIXED);
    assert_eq!(values(&bench), [1, 125, 41, 0, 85, -10, 2]);

    bench.machine.unplug();
    assert_eq!(bench.frame_within(SECOND), None);
    bench.camera.set_controls(Controls { gain: Some(1.0), ..FIXED });
    bench.machine.plug(0, Model::webcam());
    drop(bench.next());
    assert_eq!(values(&bench), [1, 125, 116, 0, 85, -10, 2]);

    bench.camera.set_controls(Controls::default());
    assert_eq!(values(&bench), [3, 125, 32, 1, 85, 0, 1]);
}

#[test]
fn only_what_has_changed_is_set() {
    let mut bench = Bench::of(Model::webcam());
    bench.camera.set_controls(FIXED);
    bench.machine.last(|driver| driver.model.sets = 0);
    bench.camera.set_controls(FIXED);
    bench.camera.set_controls(Controls { others: "brightness=5 power_line_frequency=60_hz", ..FIXED });
    assert_eq!(bench.machine.last(|driver| driver.model.sets), 1);
}

#[test]
fn automatic_undoes_what_an_earlier_program_left() {
    let mut model = Model::webcam();
    model.set(AUTO_EXPOSURE, 1).unwrap();
    assert_eq!(values(&Bench::of(model))[0], 3);
}

#[test]
fn a_control_that_cannot_be_set_is_explained_and_frames_go_on() {
    let others = |others| Controls { others, ..Controls::default() };
    for (controls, words) in [
        (others("sparkle=1"), "no control `sparkle`"),
        (others("region_of_interest=1"), "no control `region_of_interest`"),
        (others("brightness=65"), "give -64 to 64"),
        (others("auto_exposure=2"), "give 1 (manual_mode), 3 (aperture_priority_mode)"),
        (others("focus_absolute=10"), "automatic mode may have to be turned off"),
        (others("brightness"), "write pairs"),
        (Controls { exposure: Some(500.0), ..Controls::default() }, "from 0.3 to 204.7 ms"),
    ] {
        let mut bench = Bench::of(Model::webcam());
        bench.camera.set_controls(controls);
        assert_eq!((bench.said(words), number(&bench.next())), (1, 0), "{:?}", bench.camera.notes.log);
    }
    let mut bench = Bench::of(Model { controls: Vec::new(), ..Model::webcam() });
    assert_eq!(bench.camera.notes.log.len(), 1);
    bench.camera.set_controls(Controls { others: "", ..FIXED });
    assert_eq!(bench.said("cannot be set"), 3);
}

#[test]
fn text_that_is_not_pairs_is_refused_at_start() {
    let controls = Controls { others: "brightness:3", ..Controls::default() };
    assert!(Camera::open(Box::new(machine_with([])), "camera:", options(), controls).err().unwrap().is_bad_input());
}

#[test]
fn a_control_that_changes_the_layout_is_set_before_streaming() {
    let mut bench = Bench::of(Model::webcam());
    bench.camera.set_controls(Controls { others: "rotate=90", ..Controls::default() });
    assert_eq!((bench.said("cannot change while"), bench.next().layout().size), (1, Size::new(8, 6)));

    bench.machine.unplug();
    bench.machine.plug(0, Model::webcam());
    bench.camera.notes.forget();
    let frame = bench.next();
    assert_eq!((bench.said("cannot change while"), frame.layout().size, number(&frame)), (1, Size::new(6, 8), 0));
}
