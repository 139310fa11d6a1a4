use lenslet_kernels::{
    PlaneMut, Rgb, RgbMut, Simd, Size,
    convert::{self, Encoding, Format, Orientation, Picture, Range},
};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{Input, Scene},
};

const UPRIGHT: Orientation = Orientation::UPRIGHT;

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    for (name, format, planes, code) in [
        ("I420 to RGB", Format::Yuv420, 3, "YUV2RGB_I420"),
        ("NV12 to RGB", Format::Nv12, 3, "YUV2RGB_NV12"),
        ("YUYV to RGB", Format::Yuyv, 3, "YUV2RGB_YUYV"),
        ("YUYV to grey", Format::Yuyv, 1, "YUV2GRAY_YUYV"),
        ("RGB to grey", Format::Rgb, 1, "RGB2GRAY"),
    ] {
        let case = bench.case(name, raw(format)).beside("OpenCV `cvtColor`", "colours", json!([size.width, code]));
        case.time(conversion(format, size, UPRIGHT, size, planes));
    }
    for (name, format, planes, tenths) in [
        ("Grey scaled to 1/2", Format::Grey, 1, 5),
        ("Grey scaled to 2/5", Format::Grey, 1, 4),
        ("RGB scaled to 1/2", Format::Rgb, 3, 5),
        ("RGB scaled to 2/5", Format::Rgb, 3, 4),
        ("I420 to RGB, scaled to 1/2", Format::Yuv420, 3, 5),
        ("I420 to RGB, scaled to 1/5", Format::Yuv420, 3, 2),
    ] {
        let [width, height] = [size.width, size.height].map(|side| side * tenths / 10);
        let arguments = json!([size.width, [width, height], format == Format::Yuv420]);
        let case = bench.case(name, raw(format)).beside("OpenCV `resize`, by area", "scale", arguments);
        case.time(conversion(format, size, UPRIGHT, Size::new(width, height), planes));
    }
    let turned = UPRIGHT.turned(1);
    let case = bench.case("RGB turned by 90°", raw(Format::Rgb)).beside("OpenCV `rotate`", "turn", json!([size.width]));
    case.time(conversion(Format::Rgb, size, turned, turned.size(size), 3));

    let (mut out, packed) = (vec![0; 3 * size.area()], Size::new(3 * size.width, size.height));
    bench
        .case("Planes to packed RGB", raw(Format::PlanarRgb))
        .beside("OpenCV `merge`", "pack", json!([size.width]))
        .time(|simd, frame| {
            let planes = [0, 1, 2].map(|plane| frame.plane(0).crop(0, plane * size.height, size));
            convert::pack_rgb(simd, Rgb::new(planes), PlaneMut::new(&mut out, packed));
        });

    let mut out = Format::Yuv420.planes(size).map(|size| (vec![0; size.area()], size));
    bench
        .case("RGB to I420", Scene::rgb)
        .beside("OpenCV `cvtColor`", "colours", json!([size.width, "RGB2YUV_I420"]))
        .time(|simd, frame| {
            let planes = out.each_mut().map(|(data, size)| PlaneMut::new(data, *size));
            convert::rgb_to_yuv420(simd, frame.rgb(), Encoding::default(), planes);
        });
}

/// As many of the scene's bytes as a picture of `format` has, in rows as OpenCV wants them. No conversion's time depends
/// on what they show.
fn raw(format: Format) -> impl Fn(&Scene, usize) -> Input {
    move |scene, frame| {
        let (planes, mut bytes) = (format.planes(scene.size), scene.rgb(frame).bytes);
        bytes.truncate(planes.iter().map(|plane| plane.area()).sum());
        Input { size: Size::new(planes[0].width, bytes.len() / planes[0].width), bytes }
    }
}

/// YUV is of limited range, as OpenCV takes it to be.
fn conversion(
    format: Format,
    from: Size,
    orientation: Orientation,
    to: Size,
    planes: usize,
) -> impl FnMut(Simd, &mut Input) {
    let range = if format == Format::Grey { Range::Full } else { Range::Limited };
    let (mut out, mut scratch) = (vec![0; planes * to.area()], vec![0; convert::scratch_bytes(from, to)]);
    move |simd, frame| {
        let picture = Picture::packed(format, Encoding { range, ..Encoding::default() }, from, &frame.bytes);
        if planes == 1 {
            convert::to_grey(simd, picture, orientation, PlaneMut::new(&mut out, to), &mut scratch);
        } else {
            convert::to_rgb(simd, picture, orientation, RgbMut::packed(&mut out, to), &mut scratch);
        }
    }
}
