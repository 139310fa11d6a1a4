//! A camera that fails, and comes back.

use rustix::io::Errno;

use super::*;

#[test]
fn a_camera_that_is_absent_at_boot_is_mentioned_once_and_waited_for() {
    for wait in (0..10).map(|tenths| 600 * SECOND + tenths * SECOND / 10) {
        let mut bench = Bench::open(machine_with([]), "/dev/video0", options()).unwrap();
        assert_eq!(bench.frame_within(wait), None);
        assert_eq!((bench.camera.notes.log.len(), bench.said("no such camera")), (1, 1));
        assert!(bench.machine.state().opens < 610, "it does not back off");
        bench.machine.plug(0, Model::webcam());
        assert_eq!(number(&bench.next()), 0);
        assert_eq!(bench.said("frames are coming"), 1);
    }
}

#[test]
fn a_hundred_unplugs_leak_nothing_and_frames_resume_within_two_seconds() {
    let mut bench = Bench::open(machine_with([Model::webcam()]), "camera:name=acme cam, hd", options()).unwrap();
    for round in 0..100 {
        let held = bench.next();
        bench.machine.unplug();
        assert_eq!(bench.frame_within(round * SECOND / 7 + SECOND / 10), None);
        assert_eq!((bench.machine.state().open_files, 0), (0, number(&held)));
        assert_eq!(bench.machine.state().mappings, 1, "only the lent buffer is still mapped");
        bench.machine.plug(round % 3, Model::webcam());
    }
    assert!(bench.camera.notes.log.len() < 20, "{:#?}", bench.camera.notes.log);
    assert_eq!(bench.said("keeps failing"), 1);

    // Once it has been steady, an outage is news again.
    (0..400).for_each(|_| drop(bench.next()));
    let before = bench.said("unplugged");
    bench.machine.unplug();
    assert_eq!(bench.frame_within(60 * SECOND), None);
    assert_eq!((bench.said("unplugged"), bench.said("no such camera")), (before + 1, 0));
}

#[test]
fn a_stalled_camera_is_reopened_and_mentioned_once() {
    let mut bench = Bench::of(Model::webcam());
    drop(bench.next());
    bench.machine.last(|driver| driver.model.stalled = true);
    assert_eq!((bench.frame_within(SECOND * 3 / 2), bench.machine.state().opens), (None, 1));
    assert_eq!(bench.frame_within(100 * SECOND), None);
    assert!(bench.machine.state().opens > 10);
    assert_eq!(bench.said("gave no frame"), 1);
    bench.machine.last(|driver| driver.model.stalled = false);
    drop(bench.next());
}

#[test]
fn reads_go_on_after_timeouts_and_signals() {
    let mut bench = Bench::of(Model { signal_after: Duration::from_millis(7), stalled: true, ..Model::webcam() });
    assert_eq!(bench.frame_within(SECOND), None);
    bench.machine.last(|driver| driver.model.stalled = false);
    assert!((0..10).all(|expected| number(&bench.next()) == expected));
    assert_eq!(bench.machine.state().opens, 1);
}

#[test]
fn buffers_that_are_flagged_empty_or_short_are_counted_and_given_back() {
    let tampers: [fn(&mut crate::v4l2::device::Filled); 4] = [
        |filled| filled.damaged = true,
        |filled| filled.used[0] = 0..0,
        |filled| filled.used[0].end -= 1,
        |filled| filled.used[0] = 1000..2000,
    ];
    for tamper in tampers {
        let mut bench = Bench::of(Model { tamper, ..Model::webcam() });
        assert!((0..20).all(|_| bench.read() == Reading::Lost(1)));
        bench.machine.last(|driver| driver.model.tamper = |_| {});
        assert_eq!(number(&bench.next()), 20);

        bench.machine.last(|driver| driver.model.tamper = tamper);
        assert_eq!(bench.frame_within(20 * SECOND), None);
        assert_eq!(bench.said("only broken frames"), 1);
    }
}

#[test]
fn a_driver_that_returns_a_buffer_it_never_had_is_reopened() {
    let mut bench = Bench::of(Model { tamper: |filled| filled.index = 99, ..Model::webcam() });
    assert_eq!((bench.frame_within(SECOND), bench.said("keep track of its buffers")), (None, 1));
    bench.machine.last(|driver| driver.model.tamper = |_| {});
    drop(bench.next());
}

#[test]
fn each_refusal_is_explained_once_and_outlasted() {
    for (method, errno, words) in [
        ("open", Errno::ACCESS, "group `video`"),
        ("open", Errno::BUSY, "busy; stop the program"),
        ("set_format", Errno::BUSY, "busy; stop the program"),
        ("formats", Errno::NODEV, "has no picture"),
        ("request_buffers", Errno::NOMEM, "no memory"),
        ("map", Errno::INVAL, "failed to map a buffer"),
        ("queue", Errno::IO, "failed to take a buffer"),
        ("start", Errno::NOSPC, "USB bus has no bandwidth left for the camera; set `format = \"MJPG\"`"),
        ("start", Errno::PIPE, "media-ctl"),
        ("wait", Errno::IO, "failed to deliver a frame"),
        ("dequeue", Errno::IO, "failed to deliver a frame"),
    ] {
        let mut bench = Bench::of(Model { refuses: Some((method, errno)), ..Model::webcam() });
        assert_eq!((bench.frame_within(30 * SECOND), bench.said(words)), (None, 1), "{method}");
        bench.machine.last(|driver| driver.model.refuses = None);
        drop(bench.next());
    }
    assert_eq!(Bench::of(Model { max_buffers: 0, ..Model::webcam() }).said("no memory"), 1);
}

#[test]
fn a_node_that_may_be_the_camera_and_cannot_be_opened_is_named() {
    for (errno, why) in [(Errno::BUSY, "the camera is busy; stop"), (Errno::IO, "the driver failed to open it")] {
        let words = &format!("plug it in, unless it is /dev/video0, where {why}");
        let machine = machine_with([Model { refuses: Some(("open", errno)), ..Model::webcam() }]);
        let mut bench = Bench::open(machine, "camera:", options()).unwrap();
        assert_eq!((bench.frame_within(5 * SECOND), bench.said(words)), (None, 1), "{errno}");
    }
}

#[test]
fn a_buffer_that_is_still_lent_does_not_make_the_camera_seem_busy() {
    for orphans_buffers in [true, false] {
        let mut bench = Bench::of(Model { orphans_buffers, ..Model::webcam() });
        let held = bench.next();
        bench.machine.last(|driver| driver.model.refuses = Some(("dequeue", Errno::IO)));
        assert_eq!(bench.read(), Reading::NotYet);
        bench.machine.last(|driver| driver.model.refuses = None);
        assert_eq!((bench.frame_within(SECOND).is_some(), number(&held)), (orphans_buffers, 0));
        drop(held);
        drop(bench.next());
        assert_eq!(bench.said("busy"), 0);
    }
}
