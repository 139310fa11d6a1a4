use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::reference::{Volume, volumes};
use crate::{
    Plane, Simd, Size,
    components::{Axis, Event, EventStream, Stencil, TRACK_POINTS, grid},
    testing::seeded,
};

fn assert_event(volume: &Volume, members: &[usize], event: Event<'_>) {
    let (slices, _) = volume.span(members, 0);
    assert_eq!(event.slices(), slices.start as u64..slices.end as u64);
    assert_eq!(event.is_cut(), slices.end == volume.axes[0].length);
    volume.assert_extent(members, event.extent(), 1);

    let points: Vec<_> = event.track().collect();
    assert!(points.len() <= TRACK_POINTS && points.len() >= slices.len().min(TRACK_POINTS / 2) - 1);
    let tracked = points.iter().flat_map(|point| point.slices.clone());
    assert!(if slices.len() == 1 { points.is_empty() } else { tracked.eq(event.slices()) });
    for point in points {
        let positions = members.iter().map(|&cell| volume.position(cell));
        let positions: Vec<_> = positions.filter(|at| point.slices.contains(&(at[0] as u64))).collect();
        assert_eq!(point.cells, positions.len() as u64);
        for (axis, centre) in (1..).zip(point.centre) {
            let ((bounds, _), Axis { length, periodic }) = (volume.span(members, axis), volume.axes[axis]);
            let unwrapped = positions.iter().map(|at| at[axis] + if at[axis] < bounds.start { length } else { 0 });
            let error = (unwrapped.sum::<usize>() as f64 / positions.len() as f64 + 0.5 - centre).abs();
            let is_defined = !periodic || 2 * bounds.len() <= length;
            assert!(!is_defined || error < 1e-9 || (periodic && (error - length as f64).abs() < 1e-9), "{error}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn events_equal_a_flood_fill_and_come_as_they_close(mut volume in volumes(2..=5)) {
        volume.axes[0].periodic = false;
        let (axes, mut components) = (&volume.axes[1..], volume.flood_fill().1);
        let end = |members: &[usize]| volume.span(members, 0).0.end;
        components.sort_by_cached_key(|members| end(members));
        let mut stream = EventStream::new(axes, &volume.stencil(), volume.cells.len());
        for simd in Simd::available() {
            let (mut expected, mut slices) = (components.iter(), volume.cells.chunks(grid::size(axes).area()));
            stream.restart(axes);
            for slice in 0..=volume.axes[0].length {
                match slices.next() {
                    Some(cells) => prop_assert_eq!(stream.push(simd, 0, Plane::new(cells, grid::size(axes))), 0),
                    None => stream.cut(),
                }
                while let Some(event) = stream.next_closed() {
                    let members = expected.next().unwrap();
                    prop_assert_eq!(end(members), slice);
                    assert_event(&volume, members, event);
                }
            }
            prop_assert_eq!(expected.len(), 0);
        }
    }
}

fn ring(tracks: usize) -> EventStream {
    EventStream::new(&[Axis { length: 100, periodic: true }], &Stencil::of_rank(2, 2), tracks)
}

/// Adds a slice with these cells set.
fn push(stream: &mut EventStream, set: &[usize]) -> usize {
    let mut cells = vec![0; 100];
    set.iter().for_each(|at| cells[at % 100] = 1);
    stream.push(Simd::detect(), 0, Plane::new(&cells, Size::new(100, 1)))
}

#[test]
fn a_track_follows_an_event_round_a_periodic_axis() {
    let mut stream = ring(1);
    (0..250).for_each(|time| assert_eq!(push(&mut stream, &[time + 90]), 0));
    stream.cut();
    let event = stream.next_closed().unwrap();
    assert_eq!((event.extent().bounds(0), event.extent().centroid(0), event.track().count()), (0..100, None, 16));
    for point in event.track() {
        let middle = (point.slices.start + point.slices.end) as f64 / 2.0;
        assert!((point.centre[0] - (middle + 90.0) % 100.0).abs() < 1e-9, "{point:?}");
    }
}

#[test]
fn an_endless_event_among_passing_ones_needs_no_more_tracks() {
    let mut stream = ring(2);
    for time in 0..20_000 {
        assert_eq!(push(&mut stream, if time % 3 == 2 { &[5] } else { &[5, 50] }), 0);
        assert_eq!(stream.next_closed().map(|event| event.track().count()), (time % 3 == 2).then_some(2));
    }
    stream.cut();
    assert_eq!(stream.next_closed().unwrap().track().map(|point| point.cells).sum::<u64>(), 20_000);
}

#[test]
fn an_event_that_is_too_old_is_cut_and_goes_on_as_another() {
    let (mut stream, mut closed) = (ring(2), Vec::new());
    stream.limit_age(Some(4));
    for time in 0..11 {
        push(&mut stream, if time < 10 { &[7] } else { &[] });
        closed.extend(stream.next_closed().map(|event| (event.slices(), event.is_cut())));
    }
    assert_eq!(closed, [(0..4, true), (4..8, true), (8..10, false)]);
}

#[test]
fn events_beyond_the_tracks_are_counted_and_still_exact() {
    let mut stream = ring(1);
    assert_eq!([(); 3].map(|()| push(&mut stream, &[10, 20])), [0, 1, 1]);
    stream.cut();
    let events = [(); 2].map(|()| stream.next_closed().map(|event| (event.extent().cells(), event.track().count())));
    assert_eq!(events, [Some((3, 3)), Some((3, 0))]);
}
