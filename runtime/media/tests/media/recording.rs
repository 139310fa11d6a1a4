use std::fs;

use lenslet_core::Reading;
use lenslet_kernels::convert::{Format, Matrix, Range};
use lenslet_media::read::Options;
use rustix::process::{WaitOptions, wait};

use crate::support::*;

#[test]
fn a_lossless_clip_gives_the_frames_of_its_y4m() {
    if lacks_ffmpeg() {
        return;
    }
    let folder = Folder::new();
    let clip = folder.clip("clip.mkv", "65x49", 10, &["-c:v", "ffv1", "-pix_fmt", "yuv420p"]);
    assert_eq!(open(&clip, &Options::default()).unwrap().length(), Some(10));
    assert_eq!(play(clip), play(folder.clip("clip.y4m", "65x49", 10, &["-pix_fmt", "yuv420p"])));
}

#[test]
fn a_variable_rate_keeps_each_frame_and_its_time() {
    if lacks_ffmpeg() {
        return;
    }
    let timing = ["-vf", "settb=1/1000,setpts=N*N*10+500", "-vsync", "0", "-enc_time_base", "1:1000", "-c:v", "ffv1"];
    let shots = play(Folder::new().clip("clip.mkv", "16x16", 12, &timing));
    let times: Vec<_> = shots.iter().map(|shot| shot.time.as_millis()).collect();
    assert_eq!(times, (0..12).map(|n| n * n * 10).collect::<Vec<_>>());
}

#[test]
fn format_range_and_matrix_are_the_clips_own() {
    if lacks_ffmpeg() {
        return;
    }
    let folder = Folder::new();
    let describe = |name, arguments| {
        let layout = play(folder.clip(name, "32x32", 1, arguments))[0].layout;
        (layout.format, layout.encoding.range, layout.encoding.matrix)
    };
    let deep = ["-c:v", "ffv1", "-pix_fmt", "yuv420p10le", "-colorspace", "bt709"];
    assert_eq!(describe("a.mkv", &deep), (Format::Yuv420, Range::Limited, Matrix::Bt709));
    assert_eq!(
        describe("b.avi", &["-c:v", "mjpeg", "-pix_fmt", "yuvj422p"]),
        (Format::Yuv422, Range::Full, Matrix::Bt601)
    );
}

#[test]
fn failures_name_the_file_and_quote_ffmpeg() {
    if lacks_ffmpeg() {
        return;
    }
    let folder = Folder::new();
    let whole = fs::read(folder.clip("clip.mp4", "64x48", 50, &["-c:v", "mjpeg", "-movflags", "faststart"])).unwrap();
    let kept =
        fails(folder.file("cut.mp4", &whole[..whole.len() / 2]), &["cut.mp4, frame 2", "cut short", "(ffmpeg: "]);
    assert!((20..30).contains(&kept), "{kept}");
    fails(folder.file("text.mp4", "not a video"), &["text.mp4", "no video could be read", "Invalid data"]);
    fails(folder.file("notes.txt", "not a video\n".repeat(99)), &["notes.txt", "this is text"]);
    fails(folder.clip("wide.avi", "642x16", 1, &[]), &["wide.avi", "642x16, over the limit"]);
}

#[test]
fn early_damage_does_not_fail_a_clip_whose_sound_runs_on() {
    if lacks_ffmpeg() {
        return;
    }
    let folder = Folder::new();
    let arguments = ["-f", "lavfi", "-i", "testsrc=size=32x32:duration=3", "-f", "lavfi", "-i", "sine=duration=5"];
    let mut command = std::process::Command::new("ffmpeg");
    command.args(["-v", "error"]).args(arguments).args(["-c:v", "mjpeg", "-c:a", "pcm_u8", "clip.mkv"]);
    assert!(command.current_dir(folder.root()).status().unwrap().success());
    let mut file = fs::read(folder.path("clip.mkv")).unwrap();
    let mut starts = (0..file.len()).filter(|&at| file[at..].starts_with(&[0xff, 0xd8, 0xff]));
    let third = starts.nth(2).unwrap();
    file[third + 2..][..400].fill(0);
    assert_eq!(play(folder.file("harmed.mkv", file)).len(), 74);
}

#[test]
fn a_missing_ffmpeg_is_explained() {
    let folder = Folder::new();
    if is_alone("recording::a_missing_ffmpeg_is_explained", |test| _ = test.env("PATH", folder.root())) {
        fails(folder.file("clip.mp4", "video"), &["clip.mp4", "needs ffmpeg", "apt install", "Y4M"]);
    }
}

#[test]
fn ffmpeg_ends_with_its_reader() {
    if lacks_ffmpeg() || !is_alone("recording::ffmpeg_ends_with_its_reader", |_| {}) {
        return;
    }
    let folder = Folder::new();
    let options = Options { ffmpeg_args: vec!["-stream_loop".into(), "-1".into()], ..Options::default() };
    let (mut reader, mut frame) = (open(folder.clip("clip.avi", "64x48", 2, &[]), &options).unwrap(), raw_frame());
    for _ in 0..10 {
        assert!(matches!(reader.read(&mut frame), Ok(Reading::At(_))));
    }
    drop(reader);
    assert_eq!(wait(WaitOptions::NOHANG).err(), Some(rustix::io::Errno::CHILD));
}
