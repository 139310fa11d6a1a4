use std::hint::black_box;

use lenslet_kernels::{
    Plane, PlaneMut, Simd,
    contours::{self, Straightness},
    edges::{self, Criteria},
    superpixels::ColourMerge,
};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{Input, Scene},
};

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    let found = &mut |segment| _ = black_box(segment);
    let criteria = Criteria::new(20.0, 8.0, 2.0);
    let mut scratch = vec![0; edges::scratch_bytes(size)];
    bench
        .case("Straight edges", Scene::rgb)
        .beside("OpenCV `FastLineDetector`", "lines", json!([8]))
        .time(|simd, frame| edges::edges(simd, frame.rgb(), criteria, &mut scratch, found));

    let labels = |scene: &Scene, frame| {
        let (mut labels, mut scratch) = (vec![0; size.area()], vec![0; ColourMerge::scratch_bytes(size)]);
        let plane = PlaneMut::new(&mut labels, size);
        ColourMerge::new(100).segment(Simd::detect(), scene.rgb(frame).rgb(), plane, &mut scratch);
        Input { bytes: bytemuck::cast_slice(&labels).into(), size }
    };
    let straightness = Straightness { tolerance: 3.0, min_length: 20.0 };
    let mut scratch = vec![0; contours::scratch_bytes(size)];
    bench.case("Straight borders of 100 regions", labels).time(|simd, frame| {
        contours::segments(
            simd,
            Plane::new(bytemuck::cast_slice(&frame.bytes), size),
            straightness,
            &mut scratch,
            found,
        );
    });
}
