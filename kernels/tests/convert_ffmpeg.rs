//! Conversion against ffmpeg's, where that is installed.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use lenslet_kernels::{
    Plane, PlaneMut, Rgb, RgbMut, Simd, Size,
    convert::{self, Encoding, Format, Matrix, Orientation, Picture, Range},
};

/// Small enough for a pipe to hold the whole picture.
const SIZE: Size = Size::new(144, 24);

const ENCODINGS: [(Matrix, Range, &str, &str); 4] = [
    (Matrix::Bt601, Range::Limited, "bt601", "tv"),
    (Matrix::Bt601, Range::Full, "bt601", "pc"),
    (Matrix::Bt709, Range::Limited, "bt709", "tv"),
    (Matrix::Bt2020, Range::Limited, "bt2020", "tv"),
];

fn ffmpeg_is_missing() -> bool {
    let missing = Command::new("ffmpeg").arg("-version").output().is_err();
    if missing {
        println!("skipped: ffmpeg is not installed");
    }
    missing
}

/// `data` through the `scale` filter with `options`, at its most exact.
fn ffmpeg(data: &[u8], from: &str, options: &str, to: &str) -> Vec<u8> {
    let arguments = format!(
        "-v error -f rawvideo -pix_fmt {from} -s {SIZE} -i - \
         -vf scale={options}+accurate_rnd+full_chroma_int+full_chroma_inp -pix_fmt {to} -f rawvideo -"
    );
    let mut command = Command::new("ffmpeg");
    let mut child = command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(data).unwrap();
    child.wait_with_output().unwrap().stdout
}

/// Samples from 40 to 215, which are valid in either range.
fn noise() -> Vec<u8> {
    let hash = |index: u32| index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 16;
    (0..3 * SIZE.area() as u32).map(|index| 40 + (hash(index) % 176) as u8).collect()
}

fn planar(data: &[u8], size: Size) -> Rgb<'_> {
    Rgb::new([0, 1, 2].map(|plane| Plane::new(&data[plane * size.area()..], size)))
}

/// Interleaved red, green and blue.
fn converted(picture: Picture<'_>, size: Size) -> Vec<u8> {
    let (mut planes, mut packed) = (vec![0; 3 * size.area()], vec![0; 3 * size.area()]);
    let scratch = &mut vec![0; convert::scratch_bytes(SIZE, size)];
    convert::to_rgb(Simd::detect(), picture, Orientation::UPRIGHT, RgbMut::packed(&mut planes, size), scratch);
    let rows = Size::new(3 * size.width, size.height);
    convert::pack_rgb(Simd::detect(), planar(&planes, size), PlaneMut::new(&mut packed, rows));
    packed
}

fn assert_within_one(ours: &[u8], theirs: &[u8], case: &str) {
    assert_eq!(ours.len(), theirs.len(), "{case}");
    let worst = ours.iter().zip(theirs).map(|(ours, theirs)| ours.abs_diff(*theirs)).max().unwrap();
    assert!(worst <= 1, "{case} is off by {worst}");
}

#[test]
fn every_layout_and_encoding_decodes_as_in_ffmpeg() {
    if ffmpeg_is_missing() {
        return;
    }
    let layouts = [
        (Format::Grey, "gray", &ENCODINGS[1..2]),
        (Format::Bgr, "bgr24", &ENCODINGS[1..2]),
        (Format::Yuyv, "yuyv422", &ENCODINGS[..1]),
        (Format::Uyvy, "uyvy422", &ENCODINGS[2..3]),
        (Format::Nv12, "nv12", &ENCODINGS[2..3]),
        (Format::Yuv420, "yuv420p", &ENCODINGS[..2]),
        (Format::Yuv422, "yuv422p", &ENCODINGS[1..2]),
        (Format::Yuv444, "yuv444p", &ENCODINGS[..]),
    ];
    for (format, name, encodings) in layouts {
        let data = &noise()[..format.planes(SIZE).iter().map(|plane| plane.area()).sum()];
        for &(matrix, range, matrix_name, range_name) in encodings {
            let ours = converted(Picture::packed(format, Encoding { matrix, range }, SIZE, data), SIZE);
            let options = format!("in_color_matrix={matrix_name}:in_range={range_name}:flags=neighbor");
            assert_within_one(&ours, &ffmpeg(data, name, &options, "rgb24"), &format!("{name} with {options}"));
        }
    }
}

#[test]
fn scaling_is_as_in_ffmpeg() {
    if ffmpeg_is_missing() {
        return;
    }
    let data = &noise()[..SIZE.area()];
    for size in [Size::new(72, 12), Size::new(48, 8), Size::new(61, 11)] {
        let ours: Vec<u8> = converted(Plane::new(data, SIZE).into(), size).into_iter().step_by(3).collect();
        let options = format!("s={size}:flags=area");
        assert_within_one(&ours, &ffmpeg(data, "gray", &options, "gray"), &options);
    }
}

#[test]
fn encoding_is_as_in_ffmpeg() {
    if ffmpeg_is_missing() {
        return;
    }
    let data = noise();
    let packed = converted(planar(&data, SIZE).into(), SIZE);
    for (matrix, range, matrix_name, range_name) in ENCODINGS {
        let mut ours = Format::Yuv420.planes(SIZE).map(|size| (vec![0; size.area()], size));
        let planes = ours.each_mut().map(|(data, size)| PlaneMut::new(data, *size));
        convert::rgb_to_yuv420(Simd::detect(), planar(&data, SIZE), Encoding { matrix, range }, planes);
        let options = format!("out_color_matrix={matrix_name}:out_range={range_name}:flags=area");
        assert_within_one(
            &ours.map(|(data, _)| data).concat(),
            &ffmpeg(&packed, "rgb24", &options, "yuv420p"),
            &options,
        );
    }
}
