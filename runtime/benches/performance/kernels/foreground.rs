use std::time::Duration;

use lenslet_kernels::{
    PlaneMut,
    foreground::{Background, Codebook, Patch, Settings, clean, clean_scratch_bytes},
};
use serde_json::json;

use crate::{case::Bench, scene::Scene};

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    let (settings, mut mask) = (Settings::for_size(size), vec![0; size.area()]);
    let (mut model, mut time) = (Background::new(size), Duration::ZERO);
    let mut scratch = vec![0; Background::scratch_bytes(size)];
    bench
        .case("Background, with shadows and clean-up", Scene::rgb)
        .beside("OpenCV MOG2 and a median", "mog2", json!([5]))
        .time(|simd, frame| {
            time += Duration::from_secs(1) / 30;
            model.apply(simd, frame.rgb(), time, &settings, PlaneMut::new(&mut mask, size), &mut scratch)
        });

    let mut model = Codebook::new(size);
    bench
        .case("Codebook, learning on every frame", Scene::rgb)
        .beside("OpenCV MOG2", "mog2", json!([0]))
        .time(|simd, frame| model.apply(simd, frame.rgb(), 6, 1, PlaneMut::new(&mut mask, size)));

    let mut scratch = vec![0; clean_scratch_bytes(size)];
    bench
        .case("Specks, gaps and holes of a mask", Scene::moving)
        .time(|simd, mask| clean(simd, PlaneMut::new(&mut mask.bytes, size), settings.cleaning, &mut scratch));

    bench
        .fixed_case("A patch sought 16 pixels around", Scene::grey)
        .beside("OpenCV `matchTemplate`", "patch", json!([100, 16]))
        .time(|simd, frame| Patch::at(frame.plane(0), [100; 2])?.find(simd, frame.plane(0), [103; 2], 16));
}
