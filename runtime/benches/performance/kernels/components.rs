use std::hint::black_box;

use lenslet_kernels::{PlaneMut, components};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{Input, Scene},
};

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    let mut smooth = vec![0; size.area()];
    bench
        .case("Majority of 3×3", Scene::bright)
        .beside("OpenCV `medianBlur`", "median", json!([]))
        .time(|simd, mask| components::majority(simd, mask.plane(0), PlaneMut::new(&mut smooth, size)));

    let mut scratch = vec![0; components::scratch_bytes(size)];
    for (kind, mask) in [("sparse", Scene::moving as fn(&Scene, usize) -> Input), ("ragged", Scene::bright)] {
        bench
            .case(&format!("Statistics of a {kind} mask"), mask)
            .beside("OpenCV Spaghetti, with labels", "spaghetti", json!([]))
            .time(|simd, mask| components::find(simd, mask.plane(0), &mut scratch, &mut |found| _ = black_box(found)));
    }
}
