use std::{fs, path::PathBuf, time::Duration};

use jpeg_encoder::SamplingFactor;
use lenslet_core::Reading;
use lenslet_kernels::{Size, convert::Format};
use lenslet_media::{decode_jpeg, read::Options};

use crate::support::*;

const ANY_SIZE: Size = Size::new(4096, 4096);

fn textured_jpeg() -> Vec<u8> {
    let rgb: Vec<u8> = (0..3 * 64 * 48_usize).map(|index| (index * index / 97) as u8).collect();
    jpeg_of(&rgb, [64, 48], SamplingFactor::F_2_1)
}

fn decoded(jpeg: &[u8]) -> Vec<u8> {
    let mut frame = raw_frame();
    decode_jpeg(jpeg, ANY_SIZE, &mut frame).unwrap();
    samples(&frame)
}

#[test]
fn every_sampling_decodes_at_odd_sizes() {
    const YUV: [u8; 3] = [124, 86, 182];
    const RGB: [u8; 3] = [200, 100, 50];
    let mut frame = raw_frame();
    for sampling in [
        SamplingFactor::F_1_1,
        SamplingFactor::F_2_1,
        SamplingFactor::F_2_2,
        SamplingFactor::F_1_2,
        SamplingFactor::F_4_1,
    ] {
        for size @ [width, height] in [[1, 1], [2, 3], [33, 17]] {
            let area = usize::from(width * height);
            decode_jpeg(&jpeg_of(&RGB.repeat(area), size, sampling), ANY_SIZE, &mut frame).unwrap();
            let expected = match frame.layout().format {
                Format::Rgb => RGB.repeat(area),
                _ => {
                    frame.planes().iter().zip(YUV).flat_map(|(plane, level)| vec![level; plane.size().area()]).collect()
                }
            };
            assert_eq!(frame.layout().size, Size::new(width.into(), height.into()));
            assert!(samples(&frame).iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2), "{sampling:?} {size:?}");
        }
    }
}

#[test]
fn missing_huffman_tables_and_padding_change_nothing() {
    let whole = textured_jpeg();
    let mut bare = whole.clone();
    while let Some(at) = bare.windows(2).position(|marker| marker == [0xff, 0xc4]) {
        bare.drain(at..at + 2 + usize::from(u16::from_be_bytes([bare[at + 2], bare[at + 3]])));
    }
    assert!(bare.len() + 400 < whole.len());
    bare.extend([0; 100]);
    assert_eq!(decoded(&bare), decoded(&whole));
}

#[test]
fn a_cut_picture_is_never_painted_over() {
    let (whole, mut frame) = (textured_jpeg(), raw_frame());
    for length in (0..whole.len() - 16).step_by(41) {
        let cut = &whole[..length];
        for cut in [cut.to_vec(), [cut, &[0xff, 0xd9]].concat(), [cut, &[0; 8000]].concat()] {
            assert!(decode_jpeg(&cut, ANY_SIZE, &mut frame).is_err(), "{length} of {}, as {}", whole.len(), cut.len());
        }
    }
}

#[test]
fn frames_of_real_webcams_decode() {
    let Some(data) = std::env::var_os("LENSLET_DATA") else { return println!("skipped: LENSLET_DATA is not set") };
    let folder = PathBuf::from(data).join("mjpeg");
    assert_eq!(play(folder.join("no_dht_1280x720/frame.jpg"))[0].layout.size, Size::new(1280, 720));
    let luma = decoded(&fs::read(folder.join("no_dht_960x720/frame.jpg")).unwrap());
    let reference = &play(folder.join("no_dht_960x720/reference.png"))[0].samples;
    let weigh = |rgb: &[u8]| 0.299 * f64::from(rgb[0]) + 0.587 * f64::from(rgb[1]) + 0.114 * f64::from(rgb[2]);
    let error: f64 = reference.chunks(3).zip(luma).map(|(rgb, luma)| (weigh(rgb) - f64::from(luma)).abs()).sum();
    assert!(error / (960.0 * 720.0) < 0.5, "{error}");
}

#[test]
fn a_stream_is_split_past_previews_and_padding() {
    let preview = flat_jpeg(0);
    let segment = [&[0xff, 0xe5][..], &(preview.len() as u16 + 2).to_be_bytes(), &preview].concat();
    let with_preview = [&flat_jpeg(50)[..2], &segment, &flat_jpeg(50)[2..]].concat();
    let stream = [with_preview, vec![0, 0xff, 0xff], textured_jpeg(), flat_jpeg(150), vec![0; 9]].concat();
    let shots = play(Folder::new().file("camera.mjpeg", stream));
    assert!(
        shots
            .iter()
            .map(|shot| shot.samples.clone())
            .eq([flat_jpeg(50), textured_jpeg(), flat_jpeg(150)].map(|jpeg| decoded(&jpeg)))
    );
    assert_eq!(shots[2].time, Duration::from_secs(2) / 30);
}

#[test]
fn damage_in_a_file_is_placed() {
    let (folder, good, cut) = (Folder::new(), flat_jpeg(9), &textured_jpeg()[..1000]);
    let place = format!("frame 1 at byte {}", good.len());
    assert_eq!(fails(folder.file("a.mjpeg", [&good, cut].concat()), &["a.mjpeg", &place, "cut short"]), 1);
    assert_eq!(fails(folder.file("b.mjpeg", [&good, cut, &good].concat()), &["b.mjpeg", &place, "damaged"]), 1);
}

#[test]
fn a_live_pipe_goes_on_after_a_broken_frame() {
    let (folder, good) = (Folder::new(), flat_jpeg(9));
    let input = fs::File::open(folder.file("feed", [&good, &textured_jpeg()[..1000], &good].concat())).unwrap();
    if is_alone("mjpeg::a_live_pipe_goes_on_after_a_broken_frame", |test| _ = test.stdin(input)) {
        let (mut reader, mut frame) = (open("live:-", &Options::default()).unwrap(), raw_frame());
        let fresh = Reading::Aged(Duration::ZERO);
        assert_eq!([(); 4].map(|()| reader.read(&mut frame).unwrap()), [fresh, Reading::Lost(1), fresh, Reading::End]);
    }
}
