use alloc::vec::Vec;

use lenslet_core::{Payload, Shape};
use lenslet_kernels::{Point, Size};
use serde::Serialize;

use super::*;
use crate::{
    payload::{Item, List},
    testing,
};

const SHAPE: Shape = Shape::picture(200, 100).with_items(8);

fn list<T: Item>(picture: Size, items: impl IntoIterator<Item = T>) -> List<T> {
    let mut list = List::with_shape(SHAPE);
    list.start(picture);
    assert_eq!(list.extend(items), 0);
    list
}

fn points(points: &[[f32; 2]]) -> List<Point> {
    list(Size::new(200, 100), points.iter().map(|&[x, y]| Point::new(x, y)))
}

#[test]
fn a_place_keeps_its_id_through_a_change_of_size_and_fades_once_it_is_left() {
    let mut bench = testing::reduce::<ClusterPoints<Point>>(&[("half_life", 1.0.into())], &[SHAPE]);
    for frame in 0..60 {
        bench.reduce(&points(&[[f32::NAN, 0.0], [150.0, 80.0], [48.0, 25.0], [52.0, 25.0]][..3 + frame % 2]));
    }
    let clusters = bench.reduce(&list(Size::new(400, 400), [Point::new(100.0, 100.0)])).unwrap();
    assert_eq!(clusters.iter().map(|cluster| cluster.id).collect::<Vec<_>>(), [1, 0]);
    assert!((clusters[0].mean()[0] - 0.247).abs() < 0.002 && (clusters[0].spread() - 0.0094).abs() < 0.001);
    assert!((clusters[1].weight - 32.1).abs() < 0.2 && clusters[1].mean() == [0.75, 0.8], "{:?}", clusters[1]);
    bench.sequence += 150;
    assert!(bench.reduce(&points(&[])).unwrap().is_empty());
}

#[test]
fn clusters_that_drift_together_are_listed_as_one_and_the_lightest_overflow() {
    let settings = [("capacity", 1.0.into()), ("min_weight", 1.0.into())];
    let mut bench = testing::reduce::<ClusterPoints<Point>>(&settings, &[SHAPE]);
    let xs = [100.0, 111.0, 104.0, 107.0, 10.0];
    let clusters = bench.reduce(&points(&xs.map(|x| [x, 0.0]))).unwrap();
    assert_eq!((clusters.len(), clusters[0].weight), (1, 4.0));
    assert!((200.0 * clusters[0].mean()[0] - 105.5).abs() < 0.01 && (200.0 * clusters[0].spread() - 4.03).abs() < 0.01);
    assert_eq!(bench.overflows, 1);
}

#[test]
fn an_item_of_ones_own_can_have_more_dimensions() {
    #[derive(Clone, Copy)]
    struct Features([f32; 5]);

    impl Item for Features {
        const PLURAL: &'static str = "features";

        fn record(&self, _: Size) -> impl Serialize {
            self.0
        }
    }

    impl Coordinates for Features {
        const DIMENSIONS: usize = 5;

        fn coordinate(&self, axis: usize, _: Size) -> f32 {
            self.0[axis]
        }
    }

    let mut bench = testing::reduce::<ClusterPoints<Features>>(&[], &[SHAPE]);
    let items = list(Size::default(), (0..7).map(|index| Features([1.0, 2.0, 3.0, 4.0, (index % 2) as f32])));
    assert_eq!(
        serde_json::to_string(bench.reduce(&items).unwrap()).unwrap(),
        r#"{"point_clusters":[{"id":0,"mean":[1.0,2.0,3.0,4.0,0.0],"spread":0.0,"weight":4.0},{"id":1,"mean":[1.0,2.0,3.0,4.0,1.0],"spread":0.0,"weight":3.0}]}"#
    );
}
