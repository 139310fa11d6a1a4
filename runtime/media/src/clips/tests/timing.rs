//! Which frames a clip gets.

use serde_json::json;

use super::*;

#[test]
fn a_clip_runs_from_before_its_event_to_after_it() {
    let out = TempDir::new().unwrap();
    let mut rig = Rig::recorded(&out, &[]);
    rig.play(0..60, |_| Some(0));
    assert!(names(out.path()).is_empty(), "nothing is written while nothing happens");
    assert_eq!(rig.play(60..65, at(&[60])).overflows, 0);
    assert_eq!(clips(&out)[0]["complete"], false);
    rig.play(65..100, at(&[])).close();

    let clip = &clips(&out)[0];
    let bytes = fs::metadata(path(&out, clip, "mkv")).unwrap().len();
    let expected = json!({"id": "clips/20260504T073005Z-0", "version": 1, "start": "2026-05-04T07:30:05Z",
        "seconds": 3.1, "bytes": bytes, "label": "count", "complete": true});
    assert_eq!((clip, spans(&out)), (&expected, vec![[50, 80]]));
    assert!(levels(&path(&out, clip, "jpg"))[0].abs_diff(60) <= 1, "the thumbnail is of the event");
}

#[test]
fn no_clip_reaches_back_past_a_change_of_settings_such_as_a_new_mask() {
    let out = TempDir::new().unwrap();
    let mut rig = Rig::recorded(&out, &[]);
    rig.play(0..57, at(&[])).generation = 1;
    rig.play(57..70, at(&[60])).generation = 2;
    rig.play(70..150, at(&[120])).close();
    assert_eq!(spans(&out), [[57, 80], [110, 140]]);
}

#[test]
fn events_that_overlap_make_one_clip_up_to_the_longest() {
    let out = TempDir::new().unwrap();
    Rig::recorded(&out, &[("longest", 6.into())]).play(0..190, at(&[3, 20, 45, 100, 115, 130, 145, 185])).close();
    assert_eq!(spans(&out), [[0, 40], [35, 65], [90, 149], [150, 165], [175, 189]]);
}

#[test]
fn a_latest_result_is_one_event_unless_repeats_count() {
    for (repeats, expected) in [(false, &[[10, 40], [60, 90]][..]), (true, &[[10, 119]])] {
        let out = TempDir::new().unwrap();
        let latest = |frame| (frame >= 20).then_some(1 + frame / 70);
        Rig::recorded(&out, &[("repeats", repeats.into())]).play(0..120, latest).close();
        assert_eq!(spans(&out), expected);
    }
}

#[test]
fn the_rate_is_kept_and_the_events_own_frame_too() {
    let out = TempDir::new().unwrap();
    Rig::recorded(&out, &[("rate", 2.into())]).play(0..100, at(&[51])).close();
    let levels = levels(&path(&out, &clips(&out)[0], "mkv"));
    assert!(levels.contains(&51) && (6..=7).contains(&levels.len()), "{levels:?}");
}

#[test]
fn frames_of_another_size_go_on_in_another_clip() {
    let out = TempDir::new().unwrap();
    let mut rig = Rig::recorded(&out, &[("after", 10.into())]);
    for (first, (width, height)) in (0..).step_by(4).zip([(16, 16), (1, 1), (2, 7), (333, 21)]) {
        rig.size = Size::new(width, height);
        rig.play(first..first + 4, at(&[6]));
    }
    rig.close();
    assert_eq!(spans(&out), [[4, 7], [8, 11], [12, 15]]);
}

#[test]
fn a_writer_that_hangs_costs_frames_and_no_memory() {
    let (mut spool, mut jpeg) = (spool::Spool::new("clips", 1000), Vec::new());
    for number in 0..200_u8 {
        assert!(spool.push(Duration::from_secs(number.into()), Size::new(1, 1), &[number; 90]));
        match number % 5 {
            0 => {
                let cover = spool::Cover { label: String::new(), thumbnail: vec![], origin: None };
                spool.open(cover, Duration::MAX).unwrap();
            }
            2 => spool.close(),
            _ => {}
        }
    }
    assert!(!spool.push(Duration::MAX, Size::new(1, 1), &[0; 1001]));
    let (mut saved, mut begun) = (Vec::new(), 0);
    while let Some(task) = spool.take(&mut jpeg) {
        begun += usize::from(matches!(task, spool::Task::Begin(_)));
        saved.extend(matches!(task, spool::Task::Add(_)).then(|| jpeg.clone()));
    }
    assert_eq!(saved, [190, 191, 192, 195, 196, 197].map(|number| [number; 90]));
    assert_eq!((spool.lost, begun), (40 * 3 - 6, 16));
}

#[test]
fn a_missing_disk_is_survived_and_used_when_it_comes() {
    let out = TempDir::new().unwrap();
    fs::write(out.path().join("clips"), "in the way").unwrap();
    let mut rig = Rig::recorded(&out, &[]);
    assert_eq!(rig.play(0..30, |frame| Some(frame + 1)).overflows, 30);
    fs::remove_file(out.path().join("clips")).unwrap();
    assert_eq!(rig.play(30..100, at(&[40])).overflows, 40);
    assert_eq!(spans(&out), [[40, 60]]);

    rig.play(100..110, at(&[105]));
    fs::remove_dir_all(out.path().join("clips")).unwrap();
    rig.play(110..200, at(&[160]));
    assert_eq!(spans(&out), [[150, 180]]);
    assert!(rig.sink.close().unwrap_err().to_string().contains("could not be saved"));
}

#[test]
fn a_live_run_saves_on_a_thread_of_its_own() {
    let out = TempDir::new().unwrap();
    Rig::open(out.path(), false, &[("label", "door".into())]).unwrap().play(0..100, at(&[30, 90])).close();
    let mut spans = spans(&out);
    // Played this fast, their dates are in no order.
    spans.sort_unstable();
    assert_eq!(spans, [[20, 50], [80, 99]]);
    assert!(clips(&out).iter().all(|clip| clip["complete"] == true && clip["label"] == "door"));
}

#[test]
fn a_disk_that_hangs_holds_up_no_frame() {
    let out = TempDir::new().unwrap();
    let (mark, pipe) = (out.path().join("clips").join(MARK), out.path().join("pipe"));
    fs::create_dir(out.path().join("clips")).unwrap();
    // Opening a pipe waits for its other end.
    assert!(std::process::Command::new("mkfifo").arg(&mark).status().unwrap().success());
    let mut rig = Rig::open(out.path(), false, &[]).unwrap();
    assert_eq!(rig.play(0..2600, at(&[20, 2550])).overflows, 31);

    fs::rename(&mark, &pipe).unwrap();
    let _other_end = fs::File::options().read(true).write(true).open(&pipe).unwrap();
    rig.close();
    assert_eq!(spans(&out), [[2540, 2570].map(|frame: u64| frame as u8)]);
}
