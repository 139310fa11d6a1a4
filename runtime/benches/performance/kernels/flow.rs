use lenslet_kernels::{
    PlaneMut, RgbMut,
    flow::{Fast, Svf, colour_wheel},
};
use serde_json::json;

use crate::{case::Bench, scene::Scene};

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    let mut flow = vec![[0.0; 2]; size.area()];

    let (mut svf, mut scratch) = (Svf::new(size), vec![0; Svf::scratch_bytes(size)]);
    bench
        .case("Flow `svf`", Scene::rgb)
        .beside("OpenCV DeepFlow", "deep_flow", json!([]))
        .time(|simd, frame| svf.advance(simd, frame.rgb(), PlaneMut::new(&mut flow, size), &mut scratch));

    let (mut fast, mut scratch) = (Fast::new(size), vec![0; Fast::scratch_bytes(size)]);
    bench
        .case("Flow `fast`", Scene::rgb)
        .beside("OpenCV DIS, medium", "dis", json!([]))
        .time(|simd, frame| fast.advance(simd, frame.rgb(), PlaneMut::new(&mut flow, size), &mut scratch));

    let (flow, mut picture) = (PlaneMut::new(&mut flow, size), vec![0; 3 * size.area()]);
    bench
        .case("Flow as colours", Scene::grey)
        .time(|simd, _| colour_wheel(simd, flow.as_plane(), 4.0, RgbMut::packed(&mut picture, size)));
}
