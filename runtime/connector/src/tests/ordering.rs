use proptest::prelude::*;

use super::*;
use crate::order::{Bounds, Order};

const PATIENCE: Duration = Duration::from_secs(10);

fn order<T>(messages: usize) -> Order<T> {
    Order::new(Bounds { messages, bytes: usize::MAX, patience: PATIENCE, joins_late: false })
}

fn key(camera: u64) -> (String, String) {
    (camera.to_string(), "run".into())
}

#[test]
fn patience_runs_only_while_connected_and_what_is_late_is_not_lost() {
    let (mut order, start) = (order(100), Instant::now());
    assert_eq!((order.push(key(0), 1, 1, 0, start), order.pop(start + PATIENCE / 2)), (None, None));
    order.resume(start + PATIENCE);
    assert_eq!([1, 2].map(|times| order.pop(start + PATIENCE * times)), [None, Some(1)]);
    assert_eq!([0, 0].map(|index| order.push(key(0), index, index, 0, start)), [None, Some(0)]);
    assert_eq!((order.pop(start), order.skipped, order.late), (Some(0), 1, 1));
}

#[test]
fn endless_cameras_and_the_largest_index_lose_nothing() {
    let (mut order, now) = (order(10_000), Instant::now());
    (0..1500).for_each(|camera| assert_eq!(order.push(key(camera), u64::MAX, camera, 0, now), None));
    assert_eq!(std::iter::from_fn(|| order.pop(now)).count(), 1500 - 1024);
    assert!(order.flush());
    assert_eq!(std::iter::from_fn(|| order.pop(now)).count(), 1024);
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_result_comes_once_and_in_order_if_the_window_allows(
        arrivals in Just(Vec::from_iter((0..180u64).map(|it| (it % 3, it / 3 % 40)))).prop_shuffle(),
        window in prop_oneof![1..30usize, Just(120)],
    ) {
        let (mut order, now, mut given, mut repeats) = (order(window), Instant::now(), Vec::new(), 0);
        for (arrived, (camera, index)) in arrivals.into_iter().enumerate() {
            repeats += usize::from(order.push(key(camera), index, (camera, index), 1, now).is_some());
            given.extend(std::iter::from_fn(|| order.pop(now)));
            prop_assert!(arrived + 1 - repeats - given.len() < window);
        }
        if window == 120 { given.sort_by_key(|&(camera, _)| camera) } else { given.sort() }
        prop_assert_eq!(given, Vec::from_iter((0..120).map(|it| (it / 40, it % 40))));
    }

    #[test]
    fn a_message_reads_back_and_no_damage_to_it_panics(payload: Vec<u8>, place: prop::sample::Index, byte: u8) {
        let origin = Origin { camera: "a\n\"b".into(), index: Some(3), time: 0.04, ..Origin::default() };
        let mut bytes = compose("frame", &origin, &Body::Raw(&payload));
        let read = message::parse(&bytes).unwrap();
        prop_assert_eq!((read.origin, read.body), (Some(origin), Body::Raw(&payload)));
        *place.get_mut(&mut bytes) = byte;
        drop(message::parse(&bytes));
    }
}
