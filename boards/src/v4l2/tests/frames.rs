//! A camera that works: formats, buffers and time.

use lenslet_kernels::convert::{Encoding, Format, Matrix, Range};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{model::mode, *};
use crate::v4l2::{
    FORMATS,
    device::{Code, Granted, Rate},
};

#[test]
fn every_raw_format_is_read_with_padded_rows_whether_lent_or_copied() {
    for code in FORMATS.iter().filter(|code| !["auto", "MJPG", "JPEG"].contains(code)) {
        for (padding, offset, max_buffers) in [(0, 0, 5), (6, 0, 5), (24, 64, 5), (6, 8, 2), (0, 0, 1)] {
            let modes = vec![mode(code.as_bytes().try_into().unwrap(), 10, 6, &[30])];
            let mut bench = Bench::of(Model { modes, padding, offset, max_buffers, ..Model::webcam() });
            for expected in 0..8 {
                let frame = bench.next();
                assert_eq!((number(&frame), frame.layout().size), (expected, Size::new(10, 6)), "{code}");
            }
        }
    }
}

#[test]
fn a_frame_is_the_drivers_buffer_until_it_is_released() {
    let mut bench = Bench::of(Model::webcam());
    let held = |bench: &Bench| bench.machine.last(|driver| driver.buffers_held());
    let mut first = bench.next();
    (0..10).for_each(|_| drop(bench.next()));
    assert_eq!((held(&bench), number(&first)), (3, 0));
    first.release();
    drop(bench.next());
    assert_eq!((held(&bench), first.layout().size.area()), (4, 0));
}

#[test]
fn readers_that_hold_many_frames_get_copies_and_do_not_starve_the_driver() {
    for (min_buffers, reserve) in [(1, 2), (8, 5)] {
        let mut bench = Bench::of(Model { min_buffers, ..Model::webcam() });
        let frames: Vec<_> = (0..12).map(|_| bench.next()).collect();
        assert!(frames.iter().map(number).eq(0..12));
        // One more, which the last frame was copied from, goes back at the next read.
        assert_eq!((bench.lost, bench.machine.last(|driver| driver.buffers_held()) + 1), (0, reserve));
    }
}

#[test]
fn a_slow_reader_gets_the_newest_frame_with_its_age_and_the_rest_are_counted() {
    let mut bench = Bench::of(Model::webcam());
    bench.machine.sleep(Duration::from_millis(110));
    assert_eq!(bench.read(), Reading::Lost(2));
    assert!(matches!(bench.read(), Reading::Aged(age) if age.as_millis() == 10));
    assert_eq!(number(&bench.frame), 2);

    // The driver runs out of buffers, and drops frames itself.
    bench.machine.sleep(SECOND);
    assert!(bench.frame_within(SECOND).unwrap() > SECOND / 2);
    assert_eq!(bench.frame_within(SECOND), Some(Duration::ZERO));
    assert_eq!((number(&bench.frame), bench.lost), (33, 34 - 3));
}

#[test]
fn timestamps_that_repeat_or_are_on_another_clock_give_way_to_the_time_of_arrival() {
    let tampers: [fn(&mut crate::v4l2::device::Filled); 4] = [
        |filled| filled.timestamp = Duration::ZERO,
        |filled| filled.timestamp = 100 * SECOND,
        |filled| filled.timestamp += 1_700_000_000 * SECOND,
        |filled| filled.timestamp = 99 * SECOND - SECOND * filled.sequence,
    ];
    for tamper in tampers {
        let mut bench = Bench::of(Model { tamper, ..Model::webcam() });
        drop(bench.next());
        assert!((0..5).all(|_| bench.frame_within(SECOND) == Some(Duration::ZERO)));
    }
}

#[test]
fn a_count_that_stands_still_wraps_or_restarts_loses_nothing() {
    let tampers: [fn(&mut crate::v4l2::device::Filled); 3] = [
        |filled| filled.sequence = 0,
        |filled| filled.sequence = filled.sequence.wrapping_sub(3),
        |filled| filled.sequence %= 4,
    ];
    for tamper in tampers {
        let mut bench = Bench::of(Model { tamper, ..Model::webcam() });
        assert!((0..10).all(|expected| number(&bench.next()) == expected));
        assert_eq!(bench.lost, 0);
    }
}

#[test]
fn a_rate_that_sags_is_no_fault() {
    let mut bench = Bench::of(Model::webcam());
    bench.machine.last(|driver| driver.interval = SECOND);
    assert!((0..10).all(|expected| number(&bench.next()) == expected));
    assert_eq!((bench.lost, bench.camera.notes.log.len()), (0, 1));
}

#[test]
fn what_the_driver_grants_is_used_and_reported() {
    let adjust = |granted: &mut Granted| (granted.code, granted.size) = (Code(*b"NV12"), Size::new(4, 2));
    let mut bench = Bench::of(Model { adjust, only_rate: Some(Rate { frames: 15, seconds: 2 }), ..Model::webcam() });
    let frame = bench.next();
    assert_eq!((number(&frame), frame.layout().format, frame.layout().size), (0, Format::Nv12, Size::new(4, 2)));
    assert_eq!(bench.said("gives NV12 4x2 at 7.5 a second, though it was asked for YUYV 8x6 at 30 a second"), 1);
}

#[test]
fn the_matrix_and_range_are_those_reported_or_implied() {
    let granted = Model::webcam().grant(Code(*b"YUYV"), Size::new(8, 6));
    for (colour_space, matrix, range, expected) in [
        (8, 0, 0, (Matrix::Bt601, Range::Limited)),
        (7, 0, 0, (Matrix::Bt601, Range::Full)),
        (3, 0, 0, (Matrix::Bt709, Range::Limited)),
        (10, 0, 1, (Matrix::Bt2020, Range::Full)),
        (3, 1, 1, (Matrix::Bt601, Range::Full)),
        (7, 2, 2, (Matrix::Bt709, Range::Limited)),
    ] {
        let Encoding { matrix, range } =
            Granted { colour_space, matrix, range, ..granted }.layout(Format::Yuyv).encoding;
        assert_eq!((matrix, range), expected);
    }
    let grey = |range| Granted { range, ..granted }.layout(Format::Grey).encoding.range;
    assert_eq!([grey(0), grey(2)], [Range::Full, Range::Limited]);
}

fn mjpeg_camera(jpeg: Vec<u8>) -> Bench {
    Bench::of(Model { modes: vec![mode(b"MJPG", 16, 16, &[30])], jpeg, ..Model::webcam() })
}

#[test]
fn mjpeg_may_be_padded_and_is_dropped_and_counted_when_cut_short() {
    let mut jpeg = Vec::new();
    let pixels: Vec<u8> = (0..=255).collect();
    jpeg_encoder::Encoder::new(&mut jpeg, 95).encode(&pixels, 16, 16, jpeg_encoder::ColorType::Luma).unwrap();
    let mut bench = mjpeg_camera([&jpeg[..], &[0; 300]].concat());
    assert!(bench.next().planes()[0].row(8)[8].abs_diff(136) < 4);

    bench.machine.last(|driver| driver.model.jpeg.truncate(jpeg.len() - 30));
    assert!((0..20).all(|_| bench.read() == Reading::Lost(1)));
    bench.machine.last(|driver| driver.model.jpeg = jpeg);
    assert_eq!(bench.next().layout().size, Size::new(16, 16));
    assert_eq!((bench.lost, bench.said("dropped and counted"), bench.machine.state().opens), (20, 1, 1));
}

#[test]
fn frames_of_real_webcams_without_huffman_tables_decode() {
    let Some(data) = std::env::var_os("LENSLET_DATA") else { return println!("skipped: LENSLET_DATA is not set") };
    for width in [1280, 960] {
        let path = std::path::Path::new(&data).join(format!("mjpeg/no_dht_{width}x720/frame.jpg"));
        assert_eq!(mjpeg_camera(std::fs::read(path).unwrap()).next().layout().size, Size::new(width, 720));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// The fake checks every call, and `number` that no buffer is given back under its reader.
    #[test]
    fn no_order_of_events_loses_or_tears_a_buffer(events in prop::collection::vec(0..12u8, 0..150), max_buffers in 1..7usize) {
        let model = || Model { max_buffers, orphans_buffers: max_buffers % 2 == 0, ..Model::webcam() };
        let mut bench = Bench::of(model());
        let mut held = std::collections::VecDeque::new();
        for event in events {
            match event {
                0 => bench.machine.sleep(SECOND / 5),
                1 => bench.machine.last(|driver| driver.model.stalled ^= true),
                2 => bench.machine.last(|driver| driver.model.tamper = |filled| filled.damaged = filled.sequence % 3 == 0),
                3 => {
                    bench.machine.unplug();
                    bench.machine.plug(0, model());
                }
                4 => {
                    bench.machine.last(|driver| driver.model.refuses = Some(("dequeue", rustix::io::Errno::IO)));
                    let _ = bench.read();
                    bench.machine.last(|driver| driver.model.refuses = None);
                }
                5 => drop(held.pop_front()),
                _ => if let Reading::Aged(_) = bench.read() {
                    held.push_back((number(&bench.frame), std::mem::replace(&mut bench.frame, empty_frame())));
                },
            }
            prop_assert!(held.iter().all(|(expected, frame)| number(frame) == *expected));
        }
        drop(held);
        bench.machine.last(|driver| driver.model.stalled = false);
        number(&bench.next());
    }
}
