use std::{fs::File, io::Write, process::Command, time::Duration};

use lenslet_core::{Pace, Reading};
use lenslet_kernels::{
    Size,
    convert::{Format, Range},
};
use lenslet_media::read::Options;

use crate::support::*;

fn video(header: &str, frames: &[&[u8]]) -> Vec<u8> {
    let mut file = format!("YUV4MPEG2 {header}\n").into_bytes();
    for frame in frames {
        file.extend([b"FRAME\n", *frame].concat());
    }
    file
}

#[test]
fn frames_come_with_their_times_whatever_the_file_is_called() {
    let folder = Folder::new();
    let frames: Vec<Vec<u8>> =
        (0..3).map(|n| (0..201 * 101 + 2 * 101 * 51).map(|i| (i * 7 + n) as u8).collect()).collect();
    let path = folder.file("clip.bin", video("W201 H101 F30000:1001 Ip", &[&frames[0], &frames[1], &frames[2]]));
    let reader = open(&path, &Options::default()).unwrap();
    assert_eq!((reader.pace(), reader.length()), (Pace::Recorded, Some(3)));
    let shots = play(&path);
    assert!(shots.iter().map(|shot| &shot.samples).eq(&frames));
    assert_eq!(shots[2].time, Duration::from_nanos(66_733_333));
    assert_eq!((shots[0].layout.format, shots[0].layout.encoding.range), (Format::Yuv420, Range::Limited));
}

#[test]
fn every_colour_space_becomes_eight_bit_planes() {
    let deep = |samples: &[u16]| samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>();
    let cases: [(&str, Vec<u8>, Format, &[u8]); 8] = [
        ("W3 H1 Cmono", vec![1, 2, 3], Format::Grey, &[1, 2, 3]),
        ("W3 H1 Cmono16", deep(&[0, 200 * 257, 65535]), Format::Grey, &[0, 200, 255]),
        ("W1 H1 C420paldv", vec![1, 2, 3], Format::Yuv420, &[1, 2, 3]),
        ("W1 H1 C420p10", deep(&[940, 512, 65535]), Format::Yuv420, &[235, 128, 255]),
        ("W1 H2 C422", vec![1, 2, 3, 4, 5, 6], Format::Yuv422, &[1, 2, 3, 4, 5, 6]),
        ("W5 H1 C411", vec![1, 2, 3, 4, 5, 6, 7, 8, 9], Format::Yuv422, &[1, 2, 3, 4, 5, 6, 6, 7, 8, 8, 9]),
        ("W1 H1 C444p12 XCOLORRANGE=FULL", deep(&[4095, 2048, 0]), Format::Yuv444, &[255, 128, 0]),
        ("W1 H1 C444alpha", vec![1, 2, 3, 4], Format::Yuv444, &[1, 2, 3]),
    ];
    let folder = Folder::new();
    for (header, stored, format, expected) in cases {
        let path = folder.file("clip.y4m", video(header, &[&stored, &stored]));
        let last = &play(&path)[1];
        assert_eq!((last.layout.format, &last.samples[..]), (format, expected), "{header}");
        assert_eq!(open(&path, &Options::default()).unwrap().length(), Some(2), "{header}");
    }
}

#[test]
fn joined_videos_change_size_and_rate() {
    let parts = [video("W1 H1 F10:1 Cmono", &[&[1], &[2]]), video("W2 H1 F2:1 Cmono", &[&[3, 4], &[5, 6]])];
    let shots = play(Folder::new().file("clip.y4m", parts.concat()));
    let found: Vec<_> = shots.iter().map(|shot| (shot.layout.size.width, shot.time.as_millis())).collect();
    assert_eq!(found, [(1, 0), (1, 100), (2, 200), (2, 700)]);
}

#[test]
fn damage_is_placed_and_the_frames_before_it_are_kept() {
    let (folder, whole) = (Folder::new(), video("W2 H1 Cmono", &[&[1, 2], &[3, 4], &[5, 6]]));
    for lost in 1..8 {
        let path = folder.file("cut.y4m", &whole[..whole.len() - lost]);
        assert_eq!(fails(path, &["cut.y4m, frame 2 at byte 38", "cut short"]), 2);
    }
    let shifted = video("W2 H1 Cmono", &[&[1, 2, 3], &[4, 5]]);
    assert_eq!(fails(folder.file("bad.y4m", shifted), &["bad.y4m, frame 1 at byte 30", "damaged"]), 1);
}

#[test]
fn bad_headers_and_paths_are_explained() {
    let folder = Folder::new();
    for (header, words) in [
        ("W4000000000 H4000000000", "over the limit of 640x480; raise `max_size`"),
        ("W0 H4", "size as 0x4"),
        ("W-1 H4", "bad `W-1`"),
        ("W4 H4 C440", "`440` is unknown"),
    ] {
        fails(folder.file("bad.y4m", video(header, &[])), &["bad.y4m", words]);
    }
    fails(folder.path("absent.mp4"), &["absent.mp4", "no such file"]);
    fails(folder.file("empty.mp4", []), &["empty.mp4", "empty"]);
}

#[test]
fn a_silent_pipe_neither_blocks_nor_outlasts_a_stop() {
    let (folder, options, mut frame) = (Folder::new(), Options::default(), raw_frame());
    let path = folder.path("pipe");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut reader = open(&path, &options).unwrap();
    let mut pipe = File::options().write(true).open(&path).unwrap();
    assert_eq!(reader.read(&mut frame), Ok(Reading::NotYet));
    pipe.write_all(&video("W2 H1 Cmono", &[&[1, 2], &[3]])).unwrap();
    assert_eq!(reader.read(&mut frame), Ok(Reading::At(Duration::ZERO)));
    assert_eq!(frame.layout().size, Size::new(2, 1));
    let waiting = std::thread::spawn(move || reader.read(&mut frame));
    std::thread::sleep(Duration::from_millis(20));
    options.stop.request();
    assert_eq!(waiting.join().unwrap(), Ok(Reading::End));
}

#[test]
fn standard_input_is_a_recording() {
    let folder = Folder::new();
    let input = File::open(folder.file("clip", video("W1 H1 Cmono", &[&[1], &[2]]))).unwrap();
    if is_alone("y4m::standard_input_is_a_recording", |test| _ = test.stdin(input)) {
        assert_eq!(play("-")[1].samples, [2]);
        fails("-", &["standard input", "ended before any video"]);
    }
}
