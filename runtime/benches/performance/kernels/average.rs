use lenslet_kernels::{PlaneMut, average::average};

use crate::{
    case::Bench,
    scene::{FRAMES, Input, Scene},
};

pub(super) fn cases(bench: &mut Bench<'_>) {
    let size = bench.size();
    let mut mean = vec![0; size.area()];
    let planes = |scene: &Scene, frame| Input {
        bytes: [frame, (frame + 1) % FRAMES].map(|frame| scene.rgb(frame).bytes).concat(),
        size,
    };
    bench
        .case("Mean of 6 planes", planes)
        .time(|simd, frame| average(simd, (0..6).map(|plane| frame.plane(plane)), PlaneMut::new(&mut mean, size)));
}
