use lenslet_kernels::{Size, clustering::ClusTree};

use crate::{
    case::Bench,
    scene::{Input, Scene, noise},
};

const POINTS: usize = 1000;

pub(super) fn cases(bench: &mut Bench<'_>) {
    for dimensions in [2, 4, 32] {
        // Every second point is from one of 100 sources. The rest are strays, which keep the tree full.
        let points = |_: &Scene, frame| {
            let coordinate = |point: usize, axis| match (point % 2, noise([point, axis, frame + 1])) {
                (0, jitter) => noise([point % 200, axis, 0]) + 0.005 * jitter,
                (_, anywhere) => anywhere,
            };
            let values: Vec<_> =
                (0..POINTS * dimensions).map(|at| coordinate(at / dimensions, at % dimensions)).collect();
            Input { bytes: bytemuck::cast_slice(&values).into(), size: Size::new(4 * dimensions, POINTS) }
        };
        let (mut tree, radius) = (ClusTree::new(dimensions), 0.01 * (dimensions as f32).sqrt());
        bench.fixed_case(&format!("ClusTree, a fade and 1,000 points in {dimensions} dimensions"), points).time(
            |simd, frame| {
                tree.fade(0.9);
                let points = bytemuck::cast_slice(&frame.bytes).chunks(dimensions);
                points.filter_map(|point| tree.insert(simd, point, radius)).count()
            },
        );
    }
}
