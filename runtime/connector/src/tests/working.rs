use serde_json::json;

use super::*;

const RESULT: Body<'static> = Body::Json(b"7");

#[test]
fn a_frame_is_acknowledged_only_when_every_sink_has_confirmed_its_result_or_the_lack_of_one() {
    let mut rig = Rig::new(&[]);
    lock(&rig.broker).blocks = Some("slow");
    rig.publish(0..6);
    let (mut source, mut sinks) = (rig.source(false), ["quick", "slow"].map(|name| rig.sink(name, true)));
    for body in [RESULT, Body::Nothing, RESULT, RESULT] {
        let (header, _) = rig.read(&mut source);
        source.reclaim(header.sequence as usize);
        sinks.iter_mut().for_each(|sink| rig.send(sink, header, &body).unwrap());
    }
    rig.until(|broker| broker.sent.len() == 4);
    thread::sleep(Duration::from_millis(30));
    rig.until(|broker| (broker.unacknowledged.len(), broker.queue.len()) == (4, 2));
    assert_eq!(
        (rig.sent("frame"), rig.sent("data")),
        ([0, 10, 20, 30].map(Into::into).into(), json!([7, null, 7, 7]).as_array().unwrap().clone())
    );

    lock(&rig.broker).blocks = None;
    rig.until(|broker| broker.unacknowledged.keys().eq(&[5, 6]));
}

#[test]
fn the_results_of_two_sinks_on_one_queue_are_not_repeats() {
    for (names, ids) in [(&["only"][..], &["-3"][..]), (&["faces", "lights"], &[".faces-3", ".lights-3"])] {
        let mut rig = Rig::new(&[]);
        rig.publish([3]);
        let (mut source, mut sinks) =
            (rig.source(false), Vec::from_iter(names.iter().map(|name| rig.sink(name, true))));
        let (header, _) = rig.read(&mut source);
        for (sent, sink) in sinks.iter_mut().enumerate() {
            rig.send(sink, header, &RESULT).unwrap();
            rig.until(|broker| broker.sent.len() > sent);
        }
        assert_eq!(rig.sent("id"), ids);
    }
}

#[test]
fn a_collector_acknowledges_only_once_its_disk_is_synced() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    for (out, is_sound) in [(".", true), ("file/below", false)] {
        let mut rig = Rig::new(&[]);
        rig.run.out = Some(folder.path().join(out).to_str().unwrap().into());
        rig.publish(0..3);
        let mut source = rig.source(true);
        assert_eq!([(); 3].map(|()| rig.read(&mut source).1), [0, 10, 20]);
        (0..2).for_each(|payload| source.reclaim(payload));
        if is_sound {
            rig.until(|broker| broker.unacknowledged.len() == 1);
        } else {
            let mut read = || source.read(Header::default(), 3, &mut |_, _, _| Ok(()));
            wait_until(|| read().is_err_and(|error| error.to_string().contains("cannot sync")));
        }
        source.reclaim(2);
        drop(source);
        assert_eq!(lock(&rig.broker).unacknowledged.len(), if is_sound { 0 } else { 3 });
    }
}

#[test]
fn a_frame_that_was_dropped_or_renumbered_is_an_error_and_stays_queued() {
    let mut rig = Rig::new(&[]);
    rig.publish(0..2);
    let (mut source, mut sink) = (rig.source(false), rig.sink("sink", true));
    let [(_, _), (second, _)] = [(); 2].map(|()| rig.read(&mut source));
    for header in [second, Header::new(0, second.time)] {
        assert!(rig.send(&mut sink, header, &RESULT).unwrap_err().to_string().contains("sampled, renumbered"));
    }
    drop((source, sink));
    assert_eq!(lock(&rig.broker).unacknowledged.len(), 2);
}

#[test]
fn firmware_that_fails_before_its_first_read_takes_no_message() {
    let rig = Rig::new(&[]);
    rig.publish(0..2);
    let source = rig.source(false);
    thread::sleep(Duration::from_millis(30));
    drop(source);
    // The rig and the run hold the broker, and the connector does until its thread ends.
    wait_until(|| Arc::strong_count(&rig.broker) == 2);
    assert_eq!(lock(&rig.broker).receipts, 0);
}

#[test]
fn confirmed_by_must_name_sinks_and_leaves_out_the_others() {
    let mut rig = Rig::new(&[("confirmed_by", "results".into())]);
    rig.publish([0]);
    let (mut source, _other) = (rig.source(false), rig.sink("other", true));
    assert!(source.read(Header::default(), 0, &mut |_, _, _| Ok(())).unwrap_err().to_string().contains("`results`"));
    let mut results = rig.sink("results", true);
    let (header, _) = rig.read(&mut source);
    rig.send(&mut results, header, &RESULT).unwrap();
    rig.until(|broker| broker.unacknowledged.is_empty());
}

#[test]
fn a_collector_acknowledges_what_was_read_and_drops_what_comes_again_after_an_outage() {
    let mut rig = Rig::new(&[]);
    rig.publish([1, 0, 3]);
    let mut source = rig.source(true);
    assert_eq!([(); 2].map(|()| rig.read(&mut source).1), [0, 10]);
    source.reclaim(0);
    rig.until(|broker| broker.unacknowledged.len() == 2 && broker.queue.is_empty());
    lock(&rig.broker).is_down = true;
    rig.until(|broker| broker.queue.len() == 2);
    rig.publish([0, 2]);
    lock(&rig.broker).is_down = false;
    assert_eq!([(); 2].map(|()| rig.read(&mut source).1), [20, 30]);
    assert_eq!(lock(&rig.broker).unacknowledged.len(), 4, "a repeat went before its original");
    (1..4).for_each(|payload| source.reclaim(payload));
    rig.until(|broker| broker.unacknowledged.is_empty() && broker.queue.is_empty());
}

#[test]
fn what_cannot_be_read_is_set_aside_with_the_reason() {
    let mut rig = Rig::new(&[]);
    let wrong = ["", "nonsense", r#"{"lenslet":2}"#, r#"{"lenslet":1,"type":"frame","time":-1}"#];
    lock(&rig.broker).queue.extend(wrong.map(Vec::from));
    rig.publish([5]);
    let mut source = rig.source(false);
    assert_eq!(rig.read(&mut source).1, 50);
    rig.until(|broker| broker.set_aside.len() == 4 && broker.unacknowledged.len() == 1);
    assert!(lock(&rig.broker).set_aside[2].contains("version 2"));
}

#[test]
fn only_news_is_sent_unless_more_is_asked_for() {
    for (only, frames) in [("news", &[1, 4][..]), ("changes", &[0, 1, 3, 4]), ("all", &[0, 1, 2, 3, 4])] {
        let rig = Rig::new(&[("only", only.into())]);
        let mut sink = rig.sink("sink", true);
        for (frame, json) in
            [r#"{"a":[]}"#, r#"{"a":[1]}"#, r#"{"a":[1]}"#, r#"{"a":[]}"#, r#"{"a":[1]}"#].iter().enumerate()
        {
            rig.send(&mut sink, Header::new(frame as u64, Duration::ZERO), &Body::Json(json.as_bytes())).unwrap();
        }
        sink.close().unwrap();
        assert_eq!(rig.sent("frame"), frames);
        assert_eq!(rig.sent("index"), Vec::from_iter(0..frames.len()));
    }
}

#[test]
fn a_broker_that_is_away_holds_up_a_recording_but_not_a_camera() {
    for recorded in [false, true] {
        let rig = Rig::new(&[]);
        lock(&rig.broker).is_down = true;
        let mut sink = Sender::binary::<Fake>(&rig.setup("sink", recorded), "count", 1 << 20).unwrap();
        let overflows = thread::scope(|scope| {
            let writer = scope.spawn(|| {
                let mut cx = Context::new(Header::default(), &rig.values, &mut []);
                for _ in 0..100 {
                    if sink.has_room(&mut cx) {
                        sink.send(&mut cx, &Body::Raw(b"pixels")).unwrap();
                    }
                }
                cx.overflows()
            });
            thread::sleep(Duration::from_millis(50));
            wait_until(|| writer.is_finished() != recorded);
            lock(&rig.broker).is_down = false;
            writer.join().unwrap()
        });
        assert_eq!(overflows, if recorded { 0 } else { 36 });
        rig.until(|broker| broker.sent.len() == 100 - overflows);
        assert_eq!(rig.sent("index"), Vec::from_iter(0..100 - overflows));
    }
}
