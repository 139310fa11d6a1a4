use lenslet_core::{Payload, Shape, Sink};
use lenslet_kernels::Size;
use lenslet_media::write::Pictures;
use lenslet_operators::payload::{Frame, Mask};

use crate::support::*;

#[test]
fn each_format_reads_back() {
    let (folder, frame) = (Folder::new(), flat_frame(67, 3, [200, 100, 50]));
    for name in ["a.png", "a.PPM", "a.jpg"] {
        Writing::<Pictures<Frame>>::to(&folder, &[("file", name.into())]).write(0, 0, &frame).unwrap();
    }
    assert_eq!(play(folder.path("a.png"))[0].samples, [200, 100, 50].repeat(67 * 3));
    assert_eq!(play(folder.path("a.PPM")), play(folder.path("a.png")));
    assert!(play(folder.path("a.jpg"))[0].samples[..67 * 3].iter().all(|luma| luma.abs_diff(124) <= 2));
}

#[test]
fn a_mask_is_white_on_black_in_a_folder_of_its_own() {
    let (folder, mut mask) = (Folder::new(), Mask::with_shape(Shape::picture(3, 1)));
    mask.write(Size::new(3, 1)).row_mut(0).copy_from_slice(&[0, 1, 255]);
    Writing::<Pictures<Mask>>::to(&folder, &[]).write(7, 0, &mask).unwrap();
    assert_eq!(play(folder.path("result/000007.png"))[0].samples, [0, 255, 255]);
}

#[test]
fn the_interval_is_in_the_streams_time() {
    let folder = Folder::new();
    let mut sink = Writing::<Pictures<Frame>>::to(&folder, &[("file", "{frame}.pnm".into()), ("interval", 0.1.into())]);
    for frame in 0..10 {
        sink.write(frame, 40 * frame, &flat_frame(1, 1, [0; 3])).unwrap();
    }
    sink.sink.close().unwrap();
    assert_eq!(folder.names(), ["000000.pnm", "000003.pnm", "000005.pnm", "000008.pnm"]);
}

#[test]
fn a_snapshot_ends_on_the_last_frame() {
    let folder = Folder::new();
    let mut sink = Writing::<Pictures<Frame>>::to(&folder, &[("file", "now.png".into()), ("interval", 1.0.into())]);
    for frame in 0..4 {
        sink.write(frame, 700 * frame.min(2), &flat_frame(1, 1, [frame as u8; 3])).unwrap();
    }
    assert_eq!(play(folder.path("now.png"))[0].samples, [2; 3]);
    sink.sink.close().unwrap();
    assert_eq!(play(folder.path("now.png"))[0].samples, [3; 3]);
    assert_eq!(folder.names(), ["now.png"]);
}

#[test]
fn a_bad_name_or_folder_is_refused_at_the_start() {
    let refusal = |out, name: &str| Writing::<Pictures<Frame>>::open(out, &[("file", name.into())]).err().unwrap();
    assert!(refusal(None, "now.gif").to_string().contains("end it in .png"));
    let folder = Folder::new();
    assert!(refusal(Some(&folder.file("taken", "")), "now.png").to_string().contains("taken/now.png: a file is where"));
}
