//! The record through restarts, power cuts, outages and clocks that are set.

use std::{fs, time::Duration};

use lenslet_core::{Payload, Shape};
use lenslet_kernels::Size;
use lenslet_operators::traffic::{
    Tally,
    counting::{CountingLine, Crossing, Direction, LengthClass, Name},
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    clock::{Clock, Moment, SECOND},
    journal::Place,
    ledger::Ledger,
};

struct Folder(TempDir);

fn at(time: &str) -> Moment {
    Moment::from_flag(&format!("2026-05-{time}Z")).unwrap()
}

/// A frame each second from `start`, with a vehicle in each tenth.
fn watch(ledger: &mut Ledger, start: &str, seconds: u64) {
    watch_from(ledger, at(start), seconds);
}

fn watch_from(ledger: &mut Ledger, start: Moment, seconds: u64) {
    let mut tally = Tally::with_shape(Shape::picture(8, 8));
    tally.picture = Size::new(8, 8);
    tally.layout.lines.push(CountingLine::new("main", [[0.0, 0.5], [1.0, 0.5]]));
    for second in 0..=seconds {
        let time = Duration::from_secs(second);
        tally.watched = time.min(Duration::from_secs(1));
        tally.crossings.clear();
        tally.crossings.extend((second % 10 == 5).then(|| Crossing {
            frame: second,
            time,
            line: Name::new("main"),
            direction: Direction::Down,
            lane: None,
            vehicle: second,
            speed_kmh: Some(50.1),
            length_class: Some(LengthClass::Short),
        }));
        ledger.record(start, time, &tally, None);
        // Some tests break the disk.
        let _ = ledger.flush();
    }
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn open_as(&self, site: &str, keep_days: usize) -> Ledger {
        Ledger::open(&Place::new(&self.0.path().join("out/*"), keep_days).unwrap(), site, 60).unwrap()
    }

    fn open(&self) -> Ledger {
        self.open_as("here", 0)
    }

    fn run(&self, start: &str, seconds: u64) {
        let mut ledger = self.open();
        watch(&mut ledger, start, seconds);
        ledger.close(None).unwrap();
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("out").join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Checks that the CSV file has as many.
    fn rows(&self, stem: &str) -> Vec<Value> {
        let rows: Vec<_> = self.text(&format!("{stem}.jsonl")).lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(self.text(&format!("{stem}.csv")).lines().count(), 1 + rows.len());
        rows
    }

    /// The start, the vehicles and the observed seconds of each interval's row for the way down.
    fn counts(&self, stem: &str) -> Value {
        let rows = self.rows(stem).into_iter().filter(|row| row["direction"] != "up");
        rows.map(|row| json!([row["start"].as_str().unwrap()[11..16], row["vehicles"], row["observed_s"]])).collect()
    }
}

#[test]
fn intervals_keep_to_the_clock_and_an_outage_is_no_empty_road() {
    let folder = Folder::new();
    folder.run("04T08:00:30", 100);
    folder.run("04T08:04:00", 3);
    let expected =
        json!([["08:00", 3, 30.0], ["08:01", 6, 60.0], ["08:02", 1, 10.0], ["08:03", null, 0.0], ["08:04", 0, 3.0]]);
    assert_eq!(folder.counts("counts"), expected);
    let lines = [
        "version,site,start,end,line,direction,lane,vehicles,observed,observed_s,mean_speed_kmh,short,medium,long,camera_moved",
        r#"1,"here",2026-05-04T08:00:00.000Z,2026-05-04T08:01:00.000Z,"main",up,,0,0.5,30.0,,,,,false"#,
        r#"1,"here",2026-05-04T08:00:00.000Z,2026-05-04T08:01:00.000Z,"main",down,,3,0.5,30.0,50.1,3,0,0,false"#,
    ];
    assert!(folder.text("counts.csv").lines().take(3).eq(lines), "{}", folder.text("counts.csv"));
}

#[test]
fn an_interval_stands_once_through_restarts_and_a_power_cut() {
    let folder = Folder::new();
    folder.run("04T07:59:50", 20);
    watch(&mut folder.open(), "04T08:00:15", 18);
    for (name, torn) in
        [("crossings.jsonl", r#"{"version":1,"si"#), ("counts.jsonl", "\0\0\0"), ("counts.csv", "1,\"he")]
    {
        fs::write(folder.path(name), folder.text(name) + torn).unwrap();
    }
    fs::write(folder.path("crossings.csv"), &folder.text("crossings.csv")[..100]).unwrap();
    folder.run("04T08:00:40", 10);
    // The three seconds after the last vehicle before the cut are not claimed.
    assert_eq!(folder.counts("counts"), json!([["07:59", 1, 10.0], ["08:00", 4, 35.0]]));
    assert_eq!(folder.rows("crossings").len(), 5);
    let events: Value = folder.rows("events").iter().map(|row| row["event"].clone()).collect();
    assert_eq!(events, json!(["started", "ended", "started", "started", "ended"]));
}

#[test]
fn an_interval_that_a_power_cut_left_open_is_written_days_later() {
    let folder = Folder::new();
    watch(&mut folder.open(), "04T08:00:30", 57);
    folder.run("20T10:00:00", 10);
    assert_eq!(folder.counts("counts.2026-05-04"), json!([["08:00", 3, 30.0], ["08:01", 3, 25.0]]));
    assert_eq!(folder.counts("counts"), json!([["10:00", 1, 10.0]]));
}

#[test]
fn files_are_put_away_at_midnight_and_old_ones_deleted_on_request() {
    let folder = Folder::new();
    folder.run("04T23:59:30", 50);
    assert_eq!(["crossings.2026-05-04", "crossings"].map(|stem| folder.rows(stem).len()), [3, 2]);
    assert_eq!(
        [folder.counts("counts.2026-05-04"), folder.counts("counts")],
        [json!([["23:59", 3, 30.0]]), json!([["00:00", 2, 20.0]])]
    );
    watch(&mut folder.open_as("here", 1), "06T00:00:00", 1);
    assert!(!folder.path("crossings.2026-05-04.csv").exists() && folder.path("crossings.2026-05-05.csv").exists());
}

#[test]
fn a_recording_is_not_counted_twice() {
    let folder = Folder::new();
    let replay = |start: &str, seconds| {
        let mut ledger = folder.open();
        ledger.expect_recording(at(start))?;
        watch(&mut ledger, start, seconds);
        ledger.close(None)
    };
    replay("04T08:00:00", 30).unwrap();
    assert!(replay("04T08:00:00", 30).unwrap_err().to_string().contains("already reaches 2026-05-04T08:00:30"));
    replay("04T08:00:00", 50).unwrap();
    assert_eq!(folder.counts("counts"), json!([["08:00", 5, 50.0]]));
    replay("05T00:00:00", 30).unwrap();
    assert!(replay("04T09:00:00", 30).unwrap_err().is_bad_input());
}

#[test]
fn a_clock_that_goes_back_repeats_no_interval_in_a_file_and_loses_no_vehicle() {
    let folder = Folder::new();
    let mut ledger = folder.open();
    ["04T08:00:50", "04T08:00:55", "04T08:00:00"].into_iter().for_each(|start| watch(&mut ledger, start, 20));
    ledger.close(None).unwrap();
    assert_eq!(folder.counts("counts.2026-05-04"), json!([["08:00", 1, 10.0], ["08:01", 3, 30.0]]));
    assert_eq!(folder.counts("counts"), json!([["08:00", 2, 20.0]]));
}

#[test]
fn a_step_of_the_wall_clock_is_followed_once() {
    let Clock::Wall { began, origin } = Clock::wall() else { unreachable!() };
    let mut clock = Clock::Wall { began, origin: origin + 3600 * SECOND };
    assert!((clock.follow_step().unwrap() + 3600 * SECOND).abs() < SECOND);
    assert_eq!(clock.follow_step(), None);
}

#[test]
fn a_camera_that_never_gave_a_frame_leaves_rows_with_no_count() {
    let folder = Folder::new();
    folder.open().close(Some([at("04T08:00:30"), at("04T08:01:30")])).unwrap();
    assert_eq!(folder.counts("counts"), json!([["08:00", null, 0.0], ["08:01", null, 0.0]]));
}

#[test]
fn rows_wait_while_the_disk_is_gone() {
    let folder = Folder::new();
    let (mut ledger, out) = (folder.open(), folder.0.path().join("out"));
    fs::remove_dir_all(&out).unwrap();
    fs::write(&out, "").unwrap();
    watch(&mut ledger, "04T08:00:00", 70);
    assert!(ledger.flush().is_err());
    fs::remove_file(&out).unwrap();
    ledger.close(None).unwrap();
    assert_eq!(folder.counts("counts"), json!([["08:00", 6, 60.0], ["08:01", 1, 10.0]]));
    assert_eq!(folder.rows("crossings").len(), 7);
}

#[test]
fn a_strange_file_is_kept_and_a_name_stays_text() {
    let folder = Folder::new();
    fs::create_dir(folder.path("")).unwrap();
    fs::write(folder.path("crossings.jsonl"), "{\"cars\":2}\n").unwrap();
    watch(&mut folder.open_as(r#"=A1, "north""#, 0), "04T08:00:00", 5);
    assert_eq!(folder.text("crossings.other.jsonl"), "{\"cars\":2}\n");
    assert_eq!(folder.rows("crossings")[0]["site"], r#"=A1, "north""#);
    let line = r#"1,"'=A1, ""north""",2026-05-04T08:00:05.000Z,5,"main",down,,5,50.1,short"#;
    assert_eq!(folder.text("crossings.csv").lines().nth(1), Some(line));
}

#[test]
fn a_record_with_newer_rows_is_put_away_whole_and_never_mended_or_deleted() {
    let folder = Folder::new();
    folder.run("04T08:00:00", 20);
    let newer = folder.text("counts.jsonl") + "{\"version\":2}\n{\"version\":2,\"torn";
    for name in ["counts.jsonl", "counts.2026-05-03.jsonl"] {
        fs::write(folder.path(name), &newer).unwrap();
    }
    let names = ["counts", "crossings", "events"].map(|kind| ["jsonl", "csv"].map(|extension| (kind, extension)));
    let texts = |label| {
        Vec::from_iter(names.as_flattened().iter().map(|(kind, end)| folder.text(&format!("{kind}{label}.{end}"))))
    };
    let before = texts("");
    folder.run("04T08:00:30", 10);
    assert_eq!(folder.counts("counts"), json!([["08:00", 1, 10.0]]));
    watch(&mut folder.open_as("here", 1), "07T00:00:00", 70);
    assert!(!folder.path("counts.2026-05-04.jsonl").exists());
    assert_eq!((texts(".newer"), folder.text("counts.2026-05-03.jsonl")), (before, newer));
}

#[test]
fn another_sites_record_is_finished_and_put_away() {
    let folder = Folder::new();
    folder.run("04T08:00:00", 20);
    watch(&mut folder.open(), "04T08:00:30", 5);
    let mut ledger = folder.open_as("there", 0);
    ledger.expect_recording(at("04T08:00:10")).unwrap();
    watch(&mut ledger, "04T08:00:10", 10);
    ledger.close(None).unwrap();
    assert_eq!(folder.counts("counts.2026-05-04"), json!([["08:00", 3, 25.0]]));
    assert_eq!(folder.counts("counts"), json!([["08:00", 1, 10.0]]));
    for kind in ["counts", "crossings", "events"] {
        assert!(folder.rows(&format!("{kind}.2026-05-04")).iter().all(|row| row["site"] == "here"));
        assert!(folder.rows(kind).iter().all(|row| row["site"] == "there"));
    }
    assert!(folder.open().expect_recording(at("04T08:00:00")).is_err());
}

#[test]
fn a_damaged_line_costs_no_other_row() {
    let folder = Folder::new();
    folder.run("04T08:00:30", 100);
    let table = folder.text("counts.csv");
    fs::write(folder.path("counts.jsonl"), folder.text("counts.jsonl").replacen('{', "?", 1)).unwrap();
    folder.run("04T08:02:20", 10);
    let again = folder.text("counts.csv");
    assert!(again.lines().skip(1).take(3).eq(table.lines().skip(2).take(3)), "{again}");
    assert_eq!((again.lines().count(), folder.text("counts.other.csv")), (6, table));
}

#[test]
fn a_long_outage_loses_no_row_on_a_sound_disk() {
    let folder = Folder::new();
    let mut ledger = folder.open_as(&"x".repeat(200), 0);
    ["04T00:00:00", "04T23:00:00"].into_iter().for_each(|start| watch(&mut ledger, start, 1));
    ledger.close(None).unwrap();
    assert_eq!((ledger.take_lost(), folder.text("counts.jsonl").lines().count()), (0, 2 * (23 * 60 + 1)));
}

#[test]
fn crossings_are_not_put_away_before_their_counts_are_written() {
    let folder = Folder::new();
    let (mut ledger, counts) = (folder.open(), folder.path("counts.jsonl"));
    fs::remove_file(&counts).unwrap();
    fs::create_dir(&counts).unwrap();
    watch(&mut ledger, "04T23:59:30", 50);
    assert!(!folder.path("crossings.2026-05-04.jsonl").exists());
    fs::remove_dir(&counts).unwrap();
    ledger.close(None).unwrap();
    assert_eq!(folder.counts("counts.2026-05-04"), json!([["23:59", 3, 30.0]]));
    assert_eq!(["crossings.2026-05-04", "crossings"].map(|stem| folder.rows(stem).len()), [3, 2]);
}

#[test]
fn a_stale_clock_that_is_set_makes_no_outage_of_what_was_counted() {
    let folder = Folder::new();
    folder.run("04T08:00:00", 190);
    let mut ledger = folder.open();
    ["04T08:00:00", "04T08:05:00"].into_iter().for_each(|start| watch(&mut ledger, start, 10));
    ledger.close(None).unwrap();
    assert_eq!(folder.counts("counts"), json!([["08:00", 1, 10.0], ["08:04", null, 0.0], ["08:05", 1, 10.0]]));
}

#[test]
fn an_outage_has_its_rows_after_a_clock_that_was_ahead() {
    let folder = Folder::new();
    folder.run("20T08:00:00", 10);
    let mut ledger = folder.open();
    ["04T08:00:00", "04T08:02:00"].into_iter().for_each(|start| watch(&mut ledger, start, 10));
    ledger.close(None).unwrap();
    assert_eq!(folder.counts("counts"), json!([["08:00", 1, 10.0], ["08:01", null, 0.0], ["08:02", 1, 10.0]]));
}

#[test]
fn a_recording_from_before_the_record_is_refused() {
    let folder = Folder::new();
    folder.run("04T08:00:30", 20);
    for start in ["03T23:59:00", "04T07:00:00", "04T08:00:10"] {
        let refusal = folder.open().expect_recording(at(start)).unwrap_err().to_string();
        assert!(refusal.contains("before 2026-05-04T08:00:30") && refusal.contains("another `--out`"), "{refusal}");
    }
    folder.open().expect_recording(at("04T08:00:30")).unwrap();
}

#[test]
fn counts_that_were_moved_away_are_not_written_again() {
    let folder = Folder::new();
    folder.run("04T08:00:00", 70);
    ["counts.jsonl", "counts.csv"].into_iter().for_each(|name| fs::remove_file(folder.path(name)).unwrap());
    watch(&mut folder.open(), "04T08:02:00", 15);
    folder.run("04T08:03:00", 10);
    assert_eq!(folder.counts("counts"), json!([["08:02", 2, 15.0], ["08:03", 1, 10.0]]));
}

#[test]
fn a_recording_with_no_date_adds_to_no_other_and_loses_none() {
    let folder = Folder::new();
    for seconds in [10, 20, 30] {
        let mut ledger = folder.open();
        let start = ledger.expect_undated();
        watch_from(&mut ledger, start, seconds);
        ledger.close(None).unwrap();
    }
    let mut frameless = folder.open();
    frameless.expect_undated();
    frameless.close(None).unwrap();
    for (label, vehicles) in [(".1970-01-01", 1), (".1970-01-01.2", 2), ("", 3)] {
        assert_eq!(folder.counts(&format!("counts{label}")), json!([["00:00", vehicles, 10.0 * vehicles as f64]]));
        assert_eq!(["crossings", "events"].map(|kind| folder.rows(&format!("{kind}{label}")).len()), [vehicles, 2]);
    }
}
