use lenslet_kernels::raster::{Linear, Operation, Sample, Sampling, Warp, combine, rescale, threshold};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{Input, Scene},
};

pub(super) fn cases(bench: &mut Bench<'_>) {
    at_depth::<u8>(bench, "8-bit", "uint8");
    at_depth::<u16>(bench, "16-bit", "uint16");
    at_depth::<f32>(bench, "float", "float32");
}

/// Neither these kernels nor their peers take longer on one picture than on another, so both keep to the first.
fn at_depth<T: Sample>(bench: &mut Bench<'_>, depth: &str, dtype: &str) {
    let (size, scene) = (bench.size(), bench.scene);
    let [a, b] = [0, 1].map(|frame| {
        let Input { bytes, .. } = scene.grey(frame);
        Vec::from_iter(bytes.into_iter().map(|level| T::nearest(level.into())))
    });
    let (mut output, mut bytes) = (a.clone(), vec![0u8; size.area()]);
    bench
        .case(&format!("Subtract, {depth}"), Scene::grey)
        .beside("OpenCV `subtract`", "subtract", json!([dtype]))
        .time(|simd, _| combine(simd, Operation::Subtract, [(&a, None), (&b, None)], &mut output));
    bench
        .case(&format!("Threshold to a mask, {depth}"), Scene::grey)
        .beside("OpenCV `threshold`", "threshold", json!([dtype]))
        .time(|simd, _| threshold(simd, [128.0, f32::INFINITY], (&a, None), &mut bytes));
    let linear = Linear { scale: 0.7, offset: 3.0, absolute: true, ..Linear::default() };
    bench
        .case(&format!("Scale to 8 bits, {depth}"), Scene::grey)
        .beside("OpenCV `convertScaleAbs`", "rescale", json!([dtype]))
        .time(|simd, _| rescale(simd, linear, (&a, None), (&mut bytes, None)));

    let mut warp = Warp::new(size);
    for (sampling, name) in [(Sampling::Nearest, "nearest"), (Sampling::Bilinear, "bilinear")] {
        // A turn and a zoom that stay inside the picture.
        let place = |x, y| [0.8 * x as f64 + 0.1 * y as f64, 0.8 * y as f64 + 0.1 * (size.width - x) as f64];
        warp.fill(size, size, sampling, &place);
        bench
            .case(&format!("Reproject, {name}, {depth}"), Scene::grey)
            .beside("OpenCV `remap`", "remap", json!([dtype, name]))
            .time(|simd, _| warp.apply(simd, (&a, None), &mut output));
    }
}
