use std::hint::black_box;

use lenslet_kernels::{
    PlaneMut, Size,
    components::{
        self, Axis, Connectivity, EventStream, Labelling, Stencil,
        chunks::{Join, Labeller, Plan},
    },
};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{FRAMES, Input, Scene},
};

pub(super) fn cases(bench: &mut Bench<'_>) {
    pictures(bench);
    volumes(bench);
}

fn pictures(bench: &mut Bench<'_>) {
    let size = bench.size();
    let mut smooth = vec![0; size.area()];
    bench
        .case("Majority of 3×3", Scene::bright)
        .beside("OpenCV `medianBlur`", "median", json!([]))
        .time(|simd, mask| components::majority(simd, mask.plane(0), PlaneMut::new(&mut smooth, size)));

    let (mut labels, mut scratch) = (vec![0; size.area()], vec![0; components::find_scratch_bytes(size)]);
    let mut labelling = Labelling::new(size, Connectivity::Eight.most_components(size));
    for (kind, mask) in [("sparse", Scene::moving as fn(&Scene, usize) -> Input), ("ragged", Scene::bright)] {
        bench
            .case(&format!("Statistics of a {kind} mask"), mask)
            .time(|simd, mask| components::find(simd, mask.plane(0), &mut scratch, &mut |found| _ = black_box(found)));
        bench
            .case(&format!("Labels and statistics of a {kind} mask"), mask)
            .beside("OpenCV Spaghetti", "spaghetti", json!([]))
            .time(|simd, mask| {
                labelling.label(simd, mask.plane(0), Connectivity::Eight);
                labelling.paint(simd, PlaneMut::new(&mut labels, size));
                labelling.components().for_each(|found| _ = black_box(found));
            });
    }
}

fn volumes(bench: &mut Bench<'_>) {
    let size @ Size { width, height } = bench.size();
    let volume = |scene: &Scene, first| Input {
        bytes: (first..first + FRAMES).flat_map(|frame| scene.bright(frame % FRAMES).bytes).collect(),
        size: Size::new(width, FRAMES * height),
    };
    let axes = [FRAMES, height, width].map(|length| Axis { length, periodic: false });

    let mut stream = EventStream::new(&axes[1..], &Stencil::of_rank(3, 1), 1024);
    let name = format!("Events of {FRAMES} ragged masks");
    bench.case(&name, volume).beside("cc3d, with statistics", "volume", json!([FRAMES, true])).time(|simd, volume| {
        for slice in 0..=FRAMES {
            if slice < FRAMES {
                stream.push(simd, slice as u64, volume.plane(0).crop(0, slice * height, size));
            } else {
                stream.cut();
            }
            while black_box(stream.next_closed()).is_some() {}
        }
    });

    let plan = Plan::new(&axes, &[FRAMES, height, width], Stencil::of_rank(3, 1));
    let (mut labeller, mut labels) = (Labeller::new(&plan), vec![0; FRAMES * size.area()]);
    let name = format!("Labels of {FRAMES} ragged masks, as a chunk");
    bench.case(&name, volume).beside("cc3d", "volume", json!([FRAMES, false])).time(|simd, volume| {
        let mut join = Join::new(&plan);
        join.add(labeller.survey(simd, 0, &volume.bytes)).unwrap();
        let write = &mut |at: usize, part: &[u32]| labels[at..][..part.len()].copy_from_slice(part);
        labeller.paint(simd, 0, &volume.bytes, &join.finish().unwrap(), write, &mut |_, _| {});
    });
}
