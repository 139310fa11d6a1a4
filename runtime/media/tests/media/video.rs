use std::{fs, os::unix::fs::PermissionsExt};

use lenslet_core::Sink;
use lenslet_kernels::{Size, convert::Range};
use lenslet_media::write::Video;

use crate::support::*;

/// Ten grey frames at 12.5 a second, from the middle of a stream.
fn record(folder: &Folder, name: &str) -> Writing<Video> {
    let mut video = Writing::<Video>::to(folder, &[("file", name.into())]);
    for frame in 0..10 {
        video.write(frame, 5000 + 80 * frame, &flat_frame(65, 49, [20 * frame as u8; 3])).unwrap();
    }
    video
}

#[track_caller]
fn assert_plays(folder: &Folder, name: &str, last_millis: u128) {
    let shots = play(folder.path(name));
    assert_eq!((shots.len(), shots[9].time.as_millis()), (10, last_millis), "{name}");
    for (frame, shot) in shots.iter().enumerate() {
        let expected = if shot.layout.encoding.range == Range::Full { 20 * frame } else { 16 + 20 * frame * 219 / 255 };
        assert!(usize::from(shot.samples[0]).abs_diff(expected) <= 3, "{name}, frame {frame}: {}", shot.samples[0]);
    }
}

#[test]
fn native_formats_play_even_if_never_closed() {
    let folder = Folder::new();
    drop(["a.y4m", "a.mjpeg", "a.avi"].map(|name| record(&folder, name)));
    assert_plays(&folder, "a.y4m", 720);
    assert_plays(&folder, "a.mjpeg", 300);
    if !lacks_ffmpeg() {
        assert_plays(&folder, "a.avi", 720);
    }
}

#[test]
fn an_avi_index_points_at_every_frame() {
    let folder = Folder::new();
    let mut video = Writing::<Video>::to(&folder, &[]);
    for frame in 0..300 {
        video.write(frame, frame, &flat_frame(3, 3, [frame as u8, 0, 0])).unwrap();
    }
    video.sink.close().unwrap();
    let file = fs::read(folder.path("result.avi")).unwrap();
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let movie = file.windows(4).position(|tag| tag == b"movi").unwrap();
    let index = movie + word(movie - 4);
    assert_eq!((word(4) + 8, &file[index..index + 4], word(index + 4)), (file.len(), &b"idx1"[..], 300 * 16));
    for entry in (index + 8..file.len()).step_by(16) {
        let jpeg = &file[movie + word(entry + 8) + 8..][..word(entry + 12)];
        assert!(jpeg.starts_with(&[0xff, 0xd8]) && jpeg.ends_with(&[0xff, 0xd9]));
    }
}

#[test]
fn ffmpeg_plays_what_it_and_we_write() {
    if lacks_ffmpeg() {
        return;
    }
    let folder = Folder::new();
    for name in ["a.avi", "a.mp4", "a.mkv"] {
        record(&folder, name).sink.close().unwrap();
        assert_plays(&folder, name, 720);
    }
    let mut video = Writing::<Video>::to(&folder, &[("file", "a.nonsense".into())]);
    let error = video.write(0, 0, &flat_frame(2, 2, [0; 3])).and_then(|()| video.sink.close()).unwrap_err();
    assert!(error.to_string().contains("a.nonsense: ffmpeg failed (ffmpeg: "), "{error}");
}

#[test]
fn recording_ends_at_its_bound() {
    let folder = Folder::new();
    for name in ["a.avi", "a.y4m", "a.mjpeg"] {
        let mut video = Writing::<Video>::to(&folder, &[("file", name.into()), ("quota_mb", 0.02.into())]);
        for frame in 0..100 {
            video.write(frame, frame, &flat_frame(16, 16, [9; 3])).unwrap();
        }
        video.sink.close().unwrap();
        let length = fs::metadata(folder.path(name)).unwrap().len();
        assert!((19_000..=20_000).contains(&length), "{name}: {length}");
    }
}

#[test]
fn the_bound_also_ends_ffmpeg_with_a_playable_file() {
    if lacks_ffmpeg() {
        return;
    }
    let folder = Folder::new();
    let mut video = Writing::<Video>::to(&folder, &[("file", "a.mp4".into()), ("quota_mb", 0.01.into())]);
    for frame in 0..5000 {
        video.write(frame, 40 * frame, &flat_frame(64, 64, [(37 * frame) as u8, 0, 0])).unwrap();
    }
    let frames = play(folder.path("a.mp4")).len();
    assert!((25..2500).contains(&frames), "{frames}");
}

#[test]
fn a_new_size_starts_a_new_file() {
    let folder = Folder::new();
    let mut video = record(&folder, "a.y4m");
    video.write(10, 6000, &flat_frame(1, 1, [0; 3])).unwrap();
    video.sink.close().unwrap();
    assert_plays(&folder, "a.y4m", 720);
    assert_eq!(play(folder.path("a.part-2.y4m"))[0].layout.size, Size::new(1, 1));
}

#[test]
fn no_frames_leave_no_file() {
    let folder = Folder::new();
    Writing::<Video>::to(&folder, &[]).sink.close().unwrap();
    assert!(folder.names().is_empty());
}

#[test]
fn only_other_formats_ask_for_ffmpeg() {
    let folder = Folder::new();
    if is_alone("video::only_other_formats_ask_for_ffmpeg", |test| _ = test.env("PATH", folder.root())) {
        record(&folder, "a.avi").sink.close().unwrap();
        let error = Writing::<Video>::open(Some(folder.root()), &[("file", "a.mp4".into())]).err().unwrap().to_string();
        assert!(error.contains("needs ffmpeg") && error.contains("end the name in .avi"), "{error}");
    }
}

#[test]
fn a_playlist_is_refused() {
    let folder = Folder::new();
    let error = Writing::<Video>::open(Some(folder.root()), &[("file", "a.m3u8".into())]).err().unwrap().to_string();
    assert!(error.contains("playlist") && error.contains("end the name in .mp4"), "{error}");
}

/// As [`is_alone`], with an ffmpeg that runs these shell `commands` before it encodes.
fn is_alone_with_encoder(test: &str, commands: &str) -> bool {
    // The name of a `Folder` has a colon, so it cannot be on the PATH.
    let programs = tempfile::tempdir().unwrap();
    let script = format!("#!/bin/sh\nPATH=${{PATH#*:}}\ncase \"$*\" in *ivf*) {commands}; esac\nexec ffmpeg \"$@\"\n");
    fs::write(programs.path().join("ffmpeg"), script).unwrap();
    fs::set_permissions(programs.path().join("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", programs.path().display(), std::env::var("PATH").unwrap());
    !lacks_ffmpeg() && is_alone(test, |test| _ = test.env("PATH", &path))
}

#[test]
fn behind_a_camera_an_ffmpeg_that_dies_is_replaced() {
    if is_alone_with_encoder("video::behind_a_camera_an_ffmpeg_that_dies_is_replaced", "mkdir \"$0.died\" && exit 1") {
        let (folder, frame) = (Folder::new(), flat_frame(64, 64, [0; 3]));
        let mut video = Writing::<Video>::live(folder.root(), &[("file", "a.mp4".into())]);
        let taken = (0..100).filter(|&second| video.write(second, 1000 * second, &frame).is_ok()).count();
        video.sink.close().unwrap();
        assert!(taken < 100 && play(folder.path("a.mp4")).len() >= 50, "{taken}");
    }
}

#[test]
fn a_part_that_fails_while_its_disk_is_away_is_not_written_over() {
    let test = "video::a_part_that_fails_while_its_disk_is_away_is_not_written_over";
    if is_alone_with_encoder(test, "cat >/dev/null; exit 1") {
        let (folder, frame) = (Folder::new(), flat_frame(2, 2, [0; 3]));
        let [out, away] = ["out", "away"].map(|name| folder.path(name));
        for (quota_mb, has_room) in [(0.01, false), (1.0, true)] {
            let mut video = Writing::<Video>::live(&out, &[("file", "a.mp4".into()), ("quota_mb", quota_mb.into())]);
            video.write(0, 0, &frame).unwrap();
            fs::write(out.join("a.mp4"), [7; 20_000]).and_then(|()| fs::rename(&out, &away)).unwrap();
            assert!(video.write(1, 40, &frame).is_err());
            fs::rename(&away, &out).unwrap();
            // At the quota it ends the part, which this encoder fails.
            assert_eq!(video.write(2, 80, &frame).is_ok(), has_room);
            assert!(fs::read(out.join("a.mp4")).unwrap() == [7; 20_000] && out.join("a.part-2.mp4").exists());
        }
    }
}
