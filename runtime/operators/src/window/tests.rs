use alloc::{vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{Context, Filter, Header, Held, Outcome, Payload, Reduce, Setting, Shape};
use lenslet_kernels::Size;

use super::*;
use crate::{
    payload::{Frame, Window},
    testing::{map, values},
};

/// The windows that `F` makes of counts from 0 at these times in ms, and its overflows.
fn gather<F>(settings: &[(&str, Setting)], times: &[u64]) -> (Vec<Vec<u64>>, usize)
where
    F: for<'a> Reduce<Input<'a> = Held<u64>, Output = Window<u64>>,
{
    let (values, inputs) = (values(&F::ABOUT, settings), [Shape::default()]);
    let (mut function, needs) = (F::new(&values, &inputs), F::needs(&values, &inputs));
    let (mut output, mut windows, mut overflows) = (Window::with_shape(needs.output), Vec::new(), 0);
    for (count, time) in (0..).zip(times.iter().map(Some).chain([None])) {
        let mut cx = Context::new(Header::new(count, Duration::from_millis(*time.unwrap_or(&0))), &values, &mut []);
        let outcome = match time {
            Some(_) => function.reduce(&mut cx, Held::new(count), &mut output),
            None => function.finish(&mut cx, &mut output),
        };
        overflows += cx.overflows();
        if outcome == Outcome::Ready {
            assert!(output.len() <= needs.holds && output.iter().all(|(header, &count)| header.sequence == count));
            windows.push(output.payloads().copied().collect());
        }
    }
    (windows, overflows)
}

fn window_of<T: Payload>(payloads: impl IntoIterator<Item = T>) -> Window<T> {
    let mut window = Window::with_shape(Shape::default().with_length(8));
    for (payload, number) in payloads.into_iter().zip(0..) {
        window.push(Header::new(number, Duration::from_millis(40 * number)), Held::new(payload));
    }
    window
}

#[test]
fn a_window_slides_by_count_by_time_or_by_both() {
    let times = [0, 400, 800, 1000, 5000];
    let slide = |settings: &[(&str, Setting)]| gather::<SlidingWindow<u64>>(settings, &times);
    let by_count = vec![vec![0], vec![0, 1], vec![1, 2], vec![2, 3], vec![3, 4]];
    assert_eq!(slide(&[("count", 2.0.into())]), (by_count, 0));
    assert_eq!(slide(&[]), (vec![vec![0], vec![0, 1], vec![0, 1, 2], vec![1, 2, 3], vec![4]], 0));
    let by_both = vec![vec![0], vec![0, 1], vec![1, 2], vec![2, 3], vec![4]];
    assert_eq!(slide(&[("count", 2.0.into()), ("seconds", 1.0.into())]), (by_both.clone(), 0));
    assert_eq!(slide(&[("max_rate", 1.0.into())]), (by_both, 2));
}

#[test]
fn clips_hold_every_tuple_once() {
    let times = [0, 400, 800, 1000, 1900, 5500, 6000];
    let cut = |settings: &[(&str, Setting)]| gather::<TumblingWindow<u64>>(settings, &times);
    assert_eq!(cut(&[("count", 3.0.into())]), (vec![vec![0, 1, 2], vec![3, 4, 5], vec![6]], 0));
    assert_eq!(cut(&[("count", 7.0.into())]).0.len(), 1);
    assert_eq!(cut(&[]), (vec![vec![0, 1, 2], vec![3, 4], vec![5], vec![6]], 0));
    let by_both = vec![vec![0, 1], vec![2, 3], vec![4], vec![5], vec![6]];
    assert_eq!(cut(&[("count", 2.0.into()), ("seconds", 1.0.into())]), (by_both, 0));
    assert_eq!(cut(&[("max_rate", 1.0.into())]), (vec![vec![0, 1], vec![2], vec![3, 4], vec![5], vec![6]], 1));
    for count in 0..5 {
        let (clips, _) = cut(&[("count", f64::from(count).into()), ("seconds", 0.7.into())]);
        assert!(clips.into_iter().flatten().eq(0..7), "{count}");
    }
}

/// The numbers of the tuples that pass, of a stream with these times in ms.
fn limited(rate: f64, times: impl IntoIterator<Item = f64>) -> Vec<usize> {
    let values = values(&RateLimit::<u64>::ABOUT, &[("rate", rate.into())]);
    let mut limit = RateLimit::<u64>::new(&values, &[]);
    let headers = times.into_iter().map(|time| Header::new(0, Duration::from_secs_f64(time / 1e3)));
    let passed =
        headers.enumerate().filter(|(_, header)| limit.accepts(&mut Context::new(*header, &values, &mut []), &0));
    passed.map(|(number, _)| number).collect()
}

#[test]
fn a_rate_limit_neither_drifts_nor_catches_up() {
    let hour = || (0..108_000).map(|frame| (f64::from(frame) * 1e3 / 30.0).floor());
    assert!(limited(10.0, hour()).into_iter().eq((0..108_000).step_by(3)));
    assert_eq!([7.0, 29.0, 100.0].map(|rate| limited(rate, hour()).len()), [25_200, 104_400, 108_000]);
    assert_eq!(limited(1.0, [0.0, 9100.0, 9200.0, 9300.0, 10_000.0, 50.0, 60.0]), [0, 1, 4, 5]);
}

#[test]
fn when_wants_a_number_within_its_bounds() {
    let passes = |settings: &[(&str, Setting)]| {
        let values = values(&When::<u64>::ABOUT, settings);
        let (mut when, mut cx) = (When::<u64>::new(&values, &[]), Context::new(Header::default(), &values, &mut []));
        [None, Some(&0.0), Some(&0.1), Some(&5.0), Some(&f64::NAN)]
            .map(|number| u8::from(when.accepts(&mut cx, (&0, number))))
    };
    assert_eq!(passes(&[("above", 0.1.into())]), [0, 0, 0, 1, 0]);
    assert_eq!(passes(&[("below", 0.1.into())]), [0, 1, 0, 0, 0]);
    assert_eq!(passes(&[("above", 0.0.into()), ("below", 5.0.into())]), [0, 0, 1, 0, 0]);
}

#[test]
fn numbers_are_summed_up_and_written_out() {
    let window = window_of([4u64, 1, 7]);
    assert_eq!(map::<Mean<u64>>(&[], &[]).map(&window), Some(&4.0));
    assert_eq!(map::<Min<u64>>(&[], &[]).map(&window), Some(&1.0));
    assert_eq!(map::<Max<f64>>(&[], &[]).map(&window_of([-3.0, -2.0])), Some(&-2.0));
    assert_eq!(map::<Mean<f64>>(&[], &[]).map(&window_of([])), None);
    let expected = r#"{"window":[{"frame":0,"time":0.0,"value":4},{"frame":1,"time":0.04,"value":1}]}"#;
    assert_eq!(serde_json::to_string(&window_of([4u64, 1])).unwrap(), expected);
    assert_eq!(Window::<Frame>::NAME, "window of frame");
}

#[test]
fn the_mean_frame_is_of_those_of_the_newest_size() {
    let shape = Shape::picture(3, 1);
    let frame = |width: usize, levels: &[u8]| {
        let (mut frame, size) = (Frame::with_shape(shape), Size::new(width, 1));
        if let [grey] = levels {
            frame.write_grey(size).row_mut(0).fill(*grey);
        } else {
            frame.write_rgb(size).row_mut(0).into_iter().zip(levels).for_each(|(row, &level)| row.fill(level));
        }
        frame
    };
    let mut mean = map::<MeanFrame>(&[], &[shape]);
    let grey = mean.map(&window_of([frame(3, &[0, 9, 255]), frame(2, &[10]), frame(2, &[21])])).unwrap();
    assert_eq!(grey.grey().unwrap().row(0), [16, 16]);
    let mixed = mean.map(&window_of([frame(1, &[0, 10, 250]), frame(1, &[10])])).unwrap();
    assert_eq!(mixed.rgb().row(0), [[5], [10], [130]]);
}
