use lenslet_kernels::{
    PlaneMut,
    superpixels::{ColourMerge, Slic, SlicVideo},
};
use serde_json::json;

use crate::{case::Bench, scene::Scene};

const SLIC: Slic = Slic::new(400, 8.0);

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    let (mut labels, mut scratch) = (vec![0; size.area()], vec![0; Slic::scratch_bytes(size, SLIC.count)]);
    bench
        .case("SLIC, 400 regions", Scene::rgb)
        .beside("fast-slic", "fast", json!([SLIC.count]))
        .beside("OpenCV SLIC", "opencv", json!([SLIC.count]))
        .time(|simd, frame| SLIC.segment(simd, frame.rgb(), PlaneMut::new(&mut labels, size), &mut scratch));

    let mut video = SlicVideo::new(size, SLIC.count);
    bench
        .case("SLIC from the previous frame", Scene::rgb)
        .beside("fast-slic, 2 more rounds", "fast_warm", json!([SLIC.count]))
        .time(|simd, frame| video.segment(simd, SLIC, frame.rgb(), PlaneMut::new(&mut labels, size), &mut scratch));

    let (merge, mut scratch) = (ColourMerge::new(100), vec![0; ColourMerge::scratch_bytes(size)]);
    bench
        .case("Colour merge, 100 regions", Scene::rgb)
        .time(|simd, frame| merge.segment(simd, frame.rgb(), PlaneMut::new(&mut labels, size), &mut scratch));
}
