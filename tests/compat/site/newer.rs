//! After a rollback, what the later release stored is named in the log, and is left as it is.

use super::{RECORDS, SPOOL, broker::Broker, clips, firmware, live::Live, watch};
use crate::release::{FUTURE, Release, assert_refuses, raise};

#[test]
fn the_box_counts_on_and_touches_nothing_newer() {
    let release = &Release::all()[0];
    let (site, note) = (release.copy(), &clips(release)[0]);
    let raised = ["state/counter.layout.json", "state/tuner.tuning.json", note, "out/counts.jsonl"];
    raised.iter().for_each(|name| drop(raise(&site, name)));
    let segment = release.files(SPOOL).into_iter().find(|name| name.ends_with(".events")).unwrap();
    site.write(&segment, [&b"LLSPOOL"[..], &[FUTURE], b"unheard of"].concat());

    let clip = ["mkv", "jpg"].map(|end| note.replace("json", end));
    let stay = raised[..3].iter().copied().chain([&*segment, &clip[0], &clip[1]]);
    let mut expected: Vec<_> = stay.map(|name| (name.to_owned(), site.read(name))).collect();
    for (kind, end) in RECORDS.iter().flat_map(|kind| [(kind, "jsonl"), (kind, "csv")]) {
        expected.push((format!("out/{kind}.newer.{end}"), site.read(&format!("out/{kind}.{end}"))));
    }

    site.write("state/settings.toml", "clips = { keep_days = 1, quota_mb = 0.01 }");
    let log = watch(release, &site, "30T07:30:00", 450);
    [raised[0], raised[1], "out/clips", raised[3], SPOOL].iter().for_each(|name| assert_refuses(&log, name));
    expected.iter().for_each(|(name, bytes)| assert!(site.read(name) == *bytes, "{name} has changed"));
    assert!(!site.lines("out/crossings.jsonl").is_empty());
}

#[test]
fn newer_settings_are_neither_run_with_nor_saved_over() {
    let (release, file) = (&Release::all()[0], "state/settings.toml");
    let (site, program, broker) = (release.copy(), firmware(release), Broker::start());
    // These lack the change that is asked for below.
    site.write(file, release.read("written/settings.toml"));
    let live = Live::start(&program, &site, &broker.flag());
    let newer = raise(&site, file);
    live.ask("PATCH /api/values");
    assert_refuses(&String::from_utf8(live.ask("POST /api/save").2).unwrap(), file);
    drop(live);

    for flags in ["--check --state state", &format!("--check --settings {file}")] {
        let (code, log) = site.attempt(&program, flags);
        assert_refuses(&log, file);
        assert!(code == Some(2) && site.read(file) == newer);
    }
}
