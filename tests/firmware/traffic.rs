//! The shipped traffic counter, against scenes whose truth is known.

use std::{collections::BTreeMap, env, fs, path::Path, time::Duration};

use lenslet_kernels::Size;
use lenslet_operators::demo::{Traffic, TrueVehicle};
use serde_json::{Value, json};

use crate::runs::{Site, TRAFFIC};

const SIZE: Size = Size::new(320, 240);

/// The demo's vehicles that cross the level `y`, each with its frame.
fn truth(frames: u64, y: f32) -> Vec<(u64, TrueVehicle)> {
    let (scene, mut sides, mut crossings) = (Traffic::new(SIZE, 0), BTreeMap::new(), Vec::new());
    for frame in 0..frames {
        for vehicle in scene.vehicles(Duration::from_secs(frame) / 30) {
            let is_below = vehicle.bounds[1] + 0.65 * vehicle.bounds[3] > y;
            crossings.extend((sides.insert(vehicle.id, is_below) == Some(!is_below)).then_some((frame, vehicle)));
        }
    }
    crossings
}

fn count(rows: &[Value], key: &str, value: &str) -> usize {
    rows.iter().filter(|row| row[key] == value).count()
}

#[test]
fn counts_the_demo_by_lane_with_speeds_and_lengths_without_allocating() {
    let (site, scene, frames) = (Site::new(), Traffic::new(SIZE, 0), 2700);
    let metres = [[-7.0, 30.0], [7.0, 30.0], [7.0, 60.0], [-7.0, 60.0]];
    let ground = metres.map(|point| scene.place(point));
    let counter = format!("[counter]\nline = [[0, 0.7], [1, 0.7]]\nground = {ground:?}\nground_metres = {metres:?}\n");
    site.write("site.toml", counter + "[records]\nsite = 'Demo, north'\ninterval = 60\n");
    site.run(&TRAFFIC, &format!("--frames {frames} --settings site.toml --start 2026-05-04T09:30:15+02:00"));
    assert_eq!(site.stats()["allocations_after_start"], 0);

    let (mut rows, truth) = (site.lines("out/crossings.jsonl"), truth(frames, 0.7));
    let (all, mut missed, mut speed_errors, mut classes_right) = (rows.len(), 0, Vec::new(), 0);
    for (frame, vehicle) in &truth {
        let is_it = |row: &Value| {
            row["direction"] == if vehicle.is_oncoming { "down" } else { "up" }
                && (row["lane"].as_str().is_none_or(|lane| lane.parse() == Ok(vehicle.lane)))
                && row["frame"].as_u64().unwrap().abs_diff(*frame) <= 8
        };
        let Some(row) = rows.iter().position(is_it).map(|index| rows.remove(index)) else {
            missed += 1;
            continue;
        };
        speed_errors.extend(row["speed_kmh"].as_f64().map(|kmh| (kmh / 3.6 / f64::from(vehicle.speed) - 1.0).abs()));
        classes_right += usize::from(row["length_class"] == if vehicle.length < 7.0 { "short" } else { "medium" });
    }
    speed_errors.sort_by(f64::total_cmp);
    let (measured, false_ones) = (speed_errors.len(), rows.len());
    let [median, worst_tenth] = [5, 9].map(|tenths| speed_errors[measured * tenths / 10]);
    let figures = format!(
        "of {}: {missed} missed, {false_ones} false, {measured} measured, {classes_right} in the right class; \
         speeds are off by {median:.3} at the median and {worst_tenth:.3} at the ninth decile",
        truth.len()
    );
    eprintln!("{figures}");
    assert!(20 * (missed + false_ones) <= truth.len() && 10 * measured >= 8 * truth.len(), "{figures}");
    assert!(median < 0.03 && worst_tenth < 0.1 && 10 * classes_right >= 9 * measured, "{figures}");

    let counts = site.lines("out/counts.jsonl");
    assert_eq!(counts.iter().map(|row| row["vehicles"].as_u64().unwrap()).sum::<u64>(), all as u64);
    let first = ["site", "start", "observed"].map(|key| counts[0][key].clone());
    assert_eq!(first, [json!("Demo, north"), json!("2026-05-04T07:30:00.000Z"), json!(0.75)]);
    assert_eq!(site.lines("out/events.jsonl").len(), 2, "it only started and ended");
    assert!(site.read("out/overlay.jpg").starts_with(b"\xff\xd8"));
}

#[test]
fn a_proposed_line_and_its_lanes_outlast_a_restart_and_a_moved_camera() {
    let site = Site::new();
    let layout = || serde_json::from_slice::<Value>(&site.read("state/counter.layout.json")).unwrap();
    site.run(&TRAFFIC, "--frames 900 --lockstep --state state --start 2026-05-04T08:00:00Z");
    let (line, before) = (layout()["proposed"].clone(), site.lines("out/crossings.jsonl").len());
    let observed = site.lines("out/counts.jsonl")[0]["observed_s"].as_f64().unwrap();
    assert!((15.0..27.0).contains(&observed), "time without a line is not observed, yet {observed} s are");

    site.run(&TRAFFIC, "--frames 300 --lockstep --state state --start 2026-05-04T08:01:00Z");
    let (rows, counts) = (site.lines("out/crossings.jsonl"), site.lines("out/counts.jsonl"));
    assert!((rows.len() - before).abs_diff(truth(300, line[0][1].as_f64().unwrap() as f32).len()) <= 1);
    assert!(rows[before..].iter().all(|row| row["lane"].is_string()));
    assert_eq!(counts.iter().map(|row| row["vehicles"].as_u64().unwrap()).sum::<u64>(), rows.len() as u64);
    assert_eq!(
        counts.len(),
        6,
        "one interval: four lanes, and each direction's vehicles from before they were numbered"
    );
    assert_eq!(count(&site.lines("out/events.jsonl"), "event", "camera_moved"), 0);

    site.run(&TRAFFIC, "--frames 150 --lockstep --state state --start 2026-05-04T08:02:00Z --set camera.rotate=180");
    let events = site.lines("out/events.jsonl");
    assert_eq!(["line_proposed", "camera_moved"].map(|event| count(&events, "event", event)), [1, 1]);
    assert_eq!((&layout()["proposed"], &site.lines("out/counts.jsonl")[0]["camera_moved"]), (&line, &json!(true)));
}

#[test]
fn a_count_ends_with_its_totals_and_with_a_flag_for_what_it_left_out() {
    let site = Site::new();
    let log = site.run(&TRAFFIC, "--frames 600 --lockstep --state state");
    let first = site.lines("out/crossings.jsonl");
    let [up, down] = ["up", "down"].map(|direction| count(&first, "direction", direction));
    assert!(log.contains(&format!("`main`: {up} up, {down} down; the record is out/counts.csv")), "{log}");
    assert!(log.contains("were not counted") && !log.contains("line kept"), "{log}");
    assert_eq!(site.stats()["allocations_after_start"], 0);

    let line = log.split_once("--set '").and_then(|(_, rest)| rest.split_once('\'')).unwrap().0;
    let log = site.run(&TRAFFIC, &format!("--frames 600 --lockstep --state state --set {line}"));
    assert!(log.contains("counting afresh") && !log.contains("not counted") && !log.contains("line kept"), "{log}");
    assert_eq!(site.lines("out/crossings.1970-01-01.jsonl"), first);
    assert!(site.lines("out/crossings.jsonl").len() > first.len());

    let log = site.run(&TRAFFIC, "--frames 2 --lockstep --state state");
    assert!(log.contains("line kept in state/counter.layout.json") && !log.contains("was learnt in"), "{log}");
    site.write("wide.y4m", [&b"YUV4MPEG2 W128 H48 F25:1 Cmono\nFRAME\n"[..], &[90; 128 * 48]].concat());
    let log = site.run(&TRAFFIC, "--input wide.y4m --lockstep --state state");
    assert!(log.contains("was learnt in pictures of"), "{log}");
    assert_eq!(count(&site.lines("out/events.jsonl"), "event", "camera_moved"), 1);
}

#[test]
fn a_dated_recording_that_comes_again_is_warned_of_before_it_is_refused() {
    let (site, flags) = (Site::new(), "--frames 5 --lockstep --start 2026-05-04T08:00:00Z");
    let log = site.run(&TRAFFIC, flags);
    assert!(log.contains("nothing was counted") && log.contains("' and another --out"), "{log}");
    let (code, log) = site.attempt(&TRAFFIC, flags);
    assert_eq!((code, log.matches("passed over up to there; to count it again").count()), (Some(2), 1), "{log}");
}

#[test]
fn bad_values_are_refused_with_their_remedy() {
    let site = Site::new();
    for (flags, remedy) in [
        ("--start 2026-05-04T08:00", "offset from UTC"),
        ("--set records.interval=420", "divide a day"),
        ("--set site=Mill", "--set records.site=VALUE"),
        ("--set records.file=counts", "put a `*`"),
        ("--set counter.ground=[[0,0],[1,0],[1,1],[0,1]]", "go together"),
    ] {
        let (code, message) = site.attempt(&TRAFFIC, &format!("--frames 1 {flags}"));
        assert!(code == Some(2) && message.contains(remedy), "{flags}: {message}");
    }
}

#[test]
fn counts_real_footage() {
    let Some(data) = env::var_os("LENSLET_DATA") else {
        return eprintln!("skipped: LENSLET_DATA does not name the footage");
    };
    let (mut wrong, mut all) = (0, 0);
    for scene in fs::read_dir(Path::new(&data).join("traffic")).unwrap().map(|scene| scene.unwrap().path()) {
        let labels = fs::read(scene.join("labels.json")).map(|text| serde_json::from_slice::<Value>(&text).unwrap());
        let Some(truth) = labels.ok().and_then(|labels| labels.get("count").cloned()) else { continue };
        let site = Site::new();
        let mut run = site.command(&TRAFFIC, &format!("--lockstep --set counter.line={} --input", truth["line"]));
        assert!(run.arg(scene.join("clip.mp4")).output().unwrap().status.success());
        for direction in ["up", "down"] {
            let vehicles = truth[direction].as_u64().unwrap() as usize;
            wrong += count(&site.lines("out/crossings.jsonl"), "direction", direction).abs_diff(vehicles);
            all += vehicles;
        }
    }
    assert!(all > 0 && 20 * wrong <= all, "{wrong} wrong of {all}");
}
