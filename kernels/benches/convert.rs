//! Times conversion and scaling at each vector level: `cargo bench -p lenslet-kernels --bench convert`.
//!
//! When `LENSLET_PEER_PYTHON` names a Python with OpenCV, its time on one thread stands beside them. Each figure is
//! the fastest of many calls on the same noise, into memory that is already there.

use std::{
    env,
    hint::black_box,
    process::Command,
    time::{Duration, Instant},
};

use lenslet_kernels::{
    Plane, PlaneMut, Rgb, RgbMut, Simd, Size,
    convert::{self, Encoding, Format, Orientation, Picture, Range},
};

/// How long each figure is measured for.
const WINDOW: Duration = Duration::from_millis(60);

const QVGA: Size = Size::new(320, 240);
const VGA: Size = Size::new(640, 480);
const HD: Size = Size::new(1280, 720);
const FULL_HD: Size = Size::new(1920, 1080);
const UHD: Size = Size::new(3840, 2160);

struct Case {
    name: String,
    peer: Peer,
    work: Box<dyn FnMut(Simd)>,
}

/// The height, width and channels of the array `a`, and a call on it that writes to `out`.
type Peer = ([usize; 3], String);

fn main() {
    let mut cases = vec![
        colours(Format::Yuv420, QVGA, 3, "YUV2RGB_I420"),
        colours(Format::Nv12, VGA, 3, "YUV2RGB_NV12"),
        colours(Format::Yuyv, VGA, 3, "YUV2RGB_YUYV"),
        colours(Format::Yuyv, FULL_HD, 3, "YUV2RGB_YUYV"),
        colours(Format::Yuyv, VGA, 1, "YUV2GRAY_YUYV"),
        colours(Format::Yuyv, FULL_HD, 1, "YUV2GRAY_YUYV"),
        colours(Format::Rgb, VGA, 1, "RGB2GRAY"),
    ];
    for (from, width, height) in [(FULL_HD, 640, 360), (FULL_HD, 320, 180), (HD, 426, 240), (VGA, 320, 240)] {
        cases.extend([Format::Grey, Format::Rgb, Format::Yuv420].map(|of| scaling(of, from, Size::new(width, height))));
    }
    cases.extend([scaling(Format::Grey, UHD, Size::new(320, 180)), turning(VGA), packing(VGA), encoding(VGA)]);

    let peer = env::var("LENSLET_PEER_PYTHON").ok().map(|python| time_peer(&python, &cases));
    print!("{:<44}", "microseconds");
    Simd::available().map(Simd::name).chain(peer.as_ref().map(|_| "OpenCV")).for_each(|name| print!("{name:>9}"));
    for (index, case) in cases.iter_mut().enumerate() {
        print!("\n{:<44}", case.name);
        let ours = Simd::available().map(|simd| fastest(|| (case.work)(simd)));
        ours.chain(peer.as_ref().map(|times| times[index])).for_each(|time| print!("{:>9.1}", time * 1e6));
    }
    println!();
}

fn colours(format: Format, size: Size, planes: usize, code: &str) -> Case {
    let name = format!("{format:?} to {}, {size}", if planes == 1 { "grey" } else { "RGB" });
    let peer = (array(format, size), format!("cv2.cvtColor(a, cv2.COLOR_{code}, out)"));
    Case { name, peer, work: conversion(format, size, Orientation::UPRIGHT, size, planes) }
}

fn scaling(format: Format, from: Size, to: Size) -> Case {
    let source = if format == Format::Yuv420 { "cv2.cvtColor(a, cv2.COLOR_YUV2RGB_I420, between)" } else { "a" };
    let call = format!("cv2.resize({source}, ({}, {}), out, interpolation=cv2.INTER_AREA)", to.width, to.height);
    let (planes, result) = if format == Format::Grey { (1, "grey") } else { (3, "RGB") };
    let work = conversion(format, from, Orientation::UPRIGHT, to, planes);
    Case { name: format!("{format:?} {from} to {result} {to}"), peer: (array(format, from), call), work }
}

fn turning(size: Size) -> Case {
    let turned = Orientation::UPRIGHT.turned(1);
    let peer = (array(Format::Rgb, size), "cv2.rotate(a, cv2.ROTATE_90_CLOCKWISE, out)".into());
    let work = conversion(Format::Rgb, size, turned, turned.size(size), 3);
    Case { name: format!("Rgb turned by 90 degrees, {size}"), peer, work }
}

fn packing(size: Size) -> Case {
    let (data, mut out) = (noise(3 * size.area()), vec![0; 3 * size.area()]);
    let packed = Size::new(3 * size.width, size.height);
    let work = move |simd| convert::pack_rgb(simd, planar(&data, size), PlaneMut::new(black_box(&mut out), packed));
    let peer = ([3, size.height, size.width], "cv2.merge([a[0], a[1], a[2]], out)".into());
    Case { name: format!("PlanarRgb to Rgb, {size}"), peer, work: Box::new(work) }
}

fn encoding(size: Size) -> Case {
    let data = noise(3 * size.area());
    let mut out = Format::Yuv420.planes(size).map(|size| (vec![0; size.area()], size));
    let work = move |simd| {
        let planes = black_box(&mut out).each_mut().map(|(data, size)| PlaneMut::new(data, *size));
        convert::rgb_to_yuv420(simd, planar(&data, size), Encoding::default(), planes);
    };
    let peer = (array(Format::Rgb, size), "cv2.cvtColor(a, cv2.COLOR_RGB2YUV_I420, out)".into());
    Case { name: format!("PlanarRgb to Yuv420, {size}"), peer, work: Box::new(work) }
}

/// YUV is of limited range, as OpenCV takes it to be.
fn conversion(format: Format, from: Size, orientation: Orientation, to: Size, planes: usize) -> Box<dyn FnMut(Simd)> {
    let range = if format == Format::Grey { Range::Full } else { Range::Limited };
    let (data, mut out) = (noise(3 * from.area()), vec![0; planes * to.area()]);
    let mut scratch = vec![0; convert::scratch_bytes(from, to)];
    Box::new(move |simd| {
        let picture = Picture::packed(format, Encoding { range, ..Encoding::default() }, from, &data);
        let out = black_box(&mut out);
        if planes == 1 {
            convert::to_grey(simd, picture, orientation, PlaneMut::new(out, to), &mut scratch);
        } else {
            convert::to_rgb(simd, picture, orientation, RgbMut::packed(out, to), &mut scratch);
        }
    })
}

fn planar(data: &[u8], size: Size) -> Rgb<'_> {
    Rgb::new([0, 1, 2].map(|plane| Plane::new(&data[plane * size.area()..], size)))
}

fn noise(bytes: usize) -> Vec<u8> {
    (0..bytes as u32).map(|index| (index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 24) as u8).collect()
}

/// The shape of the array in which OpenCV holds such a picture.
fn array(format: Format, Size { width, height }: Size) -> [usize; 3] {
    match format {
        Format::Yuv420 | Format::Nv12 => [height * 3 / 2, width, 1],
        _ => [height, width, format.planes(Size::new(2, 1))[0].width / 2],
    }
}

/// In seconds.
fn fastest(mut work: impl FnMut()) -> f64 {
    let (begin, mut best) = (Instant::now(), Duration::MAX);
    while begin.elapsed() < WINDOW {
        let start = Instant::now();
        work();
        best = best.min(start.elapsed());
    }
    best.as_secs_f64()
}

/// The peer's time for each case, in seconds.
fn time_peer(python: &str, cases: &[Case]) -> Vec<f64> {
    let mut script = String::from("import cv2, numpy, time, timeit\ncv2.setNumThreads(1)\n");
    for Case { peer: (shape @ [height, width, _], call), .. } in cases {
        script += &format!(
            "a = numpy.random.default_rng(1).integers(0, 256, {shape:?}, numpy.uint8)\n\
             between = numpy.zeros(({height} * 2 // 3, {width}, 3), numpy.uint8)\n\
             out = None; out = {call}\n\
             timer, times, end = timeit.Timer(lambda: {call}), [], time.monotonic() + {}\n\
             while time.monotonic() < end: times.append(timer.timeit(1))\n\
             print(min(times))\n",
            WINDOW.as_secs_f64()
        );
    }
    let output = Command::new(python).args(["-c", &script]).output().expect("LENSLET_PEER_PYTHON names no program");
    assert!(output.status.success(), "the peer failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().expect("a time on each line")).collect()
}
