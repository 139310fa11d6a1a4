use lenslet_kernels::{
    PlaneMut, Rgb, Size,
    remap::Remap,
    stereo::{AcceleratedCostFilter, CostFilter, SemiGlobal},
};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{Input, Scene, noise},
};

/// The same at every size, so that the times per pixel can be compared.
const DISPARITIES: usize = 64;

pub(super) fn cases(bench: &mut Bench<'_>) {
    let (size, max_disparity) = (bench.size(), DISPARITIES - 1);
    let (mut disparity, mut valid) = (vec![0.0; size.area()], vec![0; size.area()]);

    let mut scratch = vec![0; CostFilter::scratch_bytes(size, max_disparity)];
    bench.case("Stereo `cf`, 64 disparities", pair).time(|simd, pair| {
        let (disparity, valid) = (PlaneMut::new(&mut disparity, size), PlaneMut::new(&mut valid, size));
        CostFilter::new(max_disparity).compute(simd, views(pair), disparity, valid, &mut scratch);
    });

    let mut scratch = vec![0; AcceleratedCostFilter::scratch_bytes(size, max_disparity)];
    let case = bench.case("Stereo `acf`, 64 disparities", pair).beside("OpenCV SGBM", "sgbm", json!([DISPARITIES]));
    case.time(|simd, pair| {
        let (disparity, valid) = (PlaneMut::new(&mut disparity, size), PlaneMut::new(&mut valid, size));
        AcceleratedCostFilter::new(max_disparity).compute(simd, views(pair), disparity, valid, &mut scratch);
    });

    let mut scratch = vec![0; SemiGlobal::scratch_bytes(size, max_disparity)];
    let case = bench.case("Stereo `fast`, 64 disparities", pair).beside("OpenCV SGBM", "sgbm", json!([DISPARITIES]));
    case.time(|simd, pair| {
        let (disparity, valid) = (PlaneMut::new(&mut disparity, size), PlaneMut::new(&mut valid, size));
        SemiGlobal::new(max_disparity).compute(simd, views(pair), disparity, valid, &mut scratch);
    });

    let mut remap = Remap::new(size);
    remap.fill(size, &|x, y| [0.98 * x as f32 + 0.01 * y as f32, 0.98 * y as f32 + 0.01 * x as f32]);
    bench
        .case("Rectifying one plane", Scene::grey)
        .beside("OpenCV `remap`", "remap", json!([]))
        .time(|simd, grey| remap.apply(simd, grey.plane(0), PlaneMut::new(&mut valid, size)));
}

/// The frame above its right view, in which the ground comes nearer towards the bottom, and boards stand before it.
fn pair(scene: &Scene, frame: usize) -> Input {
    let (left, size) = (scene.rgb(frame), scene.size);
    Input::from_fn(3, Size::new(size.width, 2 * size.height), |plane, x, y| {
        let Some(y) = y.checked_sub(size.height) else { return left.at(plane, x, y) };
        let is_board = (7 * x / size.width) % 2 == 1 && (5 * y / size.height) % 2 == 1;
        let disparity = 4 + 36 * y / size.height + 20 * usize::from(is_board);
        let grain = 3.0 * noise([x, y, plane]);
        (f32::from(left.at(plane, (x + disparity).min(size.width - 1), y)) + grain) as u8
    })
}

fn views(pair: &Input) -> [Rgb<'_>; 2] {
    let size = Size::new(pair.size.width, pair.size.height / 2);
    [0, size.height].map(|top| Rgb::new([0, 1, 2].map(|plane| pair.plane(plane).crop(0, top, size))))
}
