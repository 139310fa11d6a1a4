//! Which clips are deleted, and when.

use std::time::SystemTime;

use super::*;
use crate::clips::{
    ageing::Now,
    shelf::{Limits, Shelf},
};

const DAY: Duration = Duration::from_secs(86_400);

fn now(date: &str, hours_up: u64) -> Now {
    Now { date: date.parse().unwrap(), uptime: Duration::from_secs(3600 * hours_up) }
}

fn shelf(out: &TempDir, stems: &[&str], quota_bytes: u64, now: Now) -> Shelf {
    stems.iter().for_each(|stem| plant(&out.path().join("clips"), stem));
    Shelf::new(out.path().join("clips"), Limits { age: Some(7 * DAY), quota_bytes, keep_free_bytes: 0 }, now)
}

/// The dates of the clips that are left after a visit.
fn left(shelf: &mut Shelf, out: &TempDir, now: Now) -> Vec<String> {
    shelf.enter(now, false).and_then(|()| shelf.make_room(0)).unwrap();
    shelf.leave(true);
    clips(out).iter().map(|clip| clip["id"].as_str().unwrap()[6..14].into()).collect()
}

fn date_file(out: &TempDir, stem: &str, date: &str) {
    let file = fs::File::open(out.path().join(format!("clips/{stem}.json"))).unwrap();
    file.set_modified(SystemTime::from(now(date, 0).date)).unwrap();
}

#[test]
fn the_quota_deletes_the_oldest_and_only_clips() {
    let out = TempDir::new().unwrap();
    let folder = out.path().join("clips");
    (0..600).for_each(|number| plant(&folder, &format!("20250101T000000Z-{number}")));
    let others = ["20240101T000000Z-0.mkv", "20240101T000000Z-1.json", "20240101T000000Z-2.json", "holiday.mkv"];
    for (name, content) in others.into_iter().zip(["", r#"{"version": 2, "complete": true}"#, "{}", ""]) {
        fs::write(folder.join(name), content).unwrap();
    }
    let mut rig = Rig::recorded(&out, &[("quota_mb", 0.05.into())]);
    assert_eq!(clips(&out)[0]["id"], "clips/20250101T000000Z-595");
    for first in (0..250).step_by(50) {
        rig.play(first..first + 50, at(&[first + 20]));
        let bytes: u64 = names(&folder).iter().map(|name| fs::metadata(folder.join(name)).unwrap().len()).sum();
        assert!((25_000..=50_000).contains(&bytes), "{bytes}");
    }
    rig.close();
    assert!(spans(&out).ends_with(&[[160, 190], [210, 240]]) && spans(&out).len() < 5);
    assert!(others.iter().all(|name| folder.join(name).exists()));
}

#[test]
fn a_clip_larger_than_the_quota_keeps_its_beginning() {
    let out = TempDir::new().unwrap();
    assert!(Rig::recorded(&out, &[("quota_mb", 0.01.into())]).play(0..200, |frame| Some(frame + 1)).overflows > 100);
    assert!(matches!(spans(&out)[..], [[0, 10..100]]) && clips(&out)[0]["complete"] == true);
}

#[test]
fn clips_that_someone_else_removes_make_room() {
    let (out, today) = (TempDir::new().unwrap(), now("2026-05-04T12:00Z", 0));
    let mut shelf = shelf(&out, &["20260501T000000Z-0", "20260502T000000Z-0"], 20_000, today);
    assert_eq!(left(&mut shelf, &out, today).len(), 2);
    clip::delete(&out.path().join("clips/20260502T000000Z-0")).unwrap();
    // As it would be after more than the file system's tick.
    fs::File::open(out.path().join("clips")).unwrap().set_modified(SystemTime::now() + DAY).unwrap();
    shelf.enter(today, false).and_then(|()| shelf.make_room(10_000)).unwrap();
    assert_eq!(clips(&out).len(), 1);
}

#[test]
fn old_clips_go_but_not_because_the_clock_jumped() {
    let (out, start) = (TempDir::new().unwrap(), now("2026-05-09T12:00Z", 0));
    let mut shelf = shelf(&out, &["20260501T000000Z-0", "20260503T000000Z-0", "20260508T000000Z-0"], 1 << 30, start);
    assert_eq!(left(&mut shelf, &out, start), ["20260503", "20260508"]);
    assert_eq!(left(&mut shelf, &out, now("2099-01-01T00:00Z", 1)).len(), 2);
    assert_eq!(left(&mut shelf, &out, now("2099-01-01T02:00Z", 3)).len(), 2);
    assert_eq!(left(&mut shelf, &out, now("2026-05-09T16:00Z", 4)).len(), 2);
    assert_eq!(left(&mut shelf, &out, now("2026-05-10T12:00Z", 24)), ["20260508"]);
}

#[test]
fn a_clock_that_is_set_forward_ages_no_clip_even_after_a_restart() {
    let (out, stale) = (TempDir::new().unwrap(), now("2026-03-05T12:00Z", 0));
    // The last was named by a clock that was right.
    let stems = ["20260301T000000Z-0", "20260305T110000Z-0", "20260430T000000Z-0"];
    let mut first = shelf(&out, &stems, 1 << 30, stale);
    assert_eq!(left(&mut first, &out, stale).len(), 3);
    assert_eq!(left(&mut first, &out, now("2026-05-05T13:00Z", 1)).len(), 3);

    let after_restart = |date| left(&mut shelf(&out, &[], 1 << 30, now(date, 0)), &out, now(date, 0));
    assert_eq!(after_restart("2026-05-06T00:00Z").len(), 3);
    assert_eq!(after_restart("2026-05-09T00:00Z"), ["20260305"]);
    assert!(after_restart("2026-05-12T12:00Z").is_empty());
}

#[test]
fn clips_of_a_wrong_clock_age_from_when_it_is_right() {
    let (out, unset) = (TempDir::new().unwrap(), now("1970-01-01T00:01Z", 0));
    let stems = ["19700101T050000Z-0", "20260501T000000Z-0", "20260502T000000Z-0", "20990101T000000Z-0"];
    let mut shelf = shelf(&out, &stems, 30_000, unset);
    date_file(&out, stems[0], "1970-01-01T05:00Z");
    date_file(&out, stems[3], "2099-01-01T00:00Z");
    assert_eq!(left(&mut shelf, &out, unset), ["19700101", "20260502", "20990101"]);
    shelf.enter(unset, false).unwrap();
    assert!(shelf.name(unset.date, true).unwrap().0.ends_with("19700101T050001Z-0"));
    shelf.leave(true);

    assert_eq!(left(&mut shelf, &out, now("2026-06-01T00:00Z", 1)).len(), 3);
    assert_eq!(left(&mut shelf, &out, now("2026-06-07T00:00Z", 1 + 6 * 24)), ["19700101", "20990101"]);
    assert!(left(&mut shelf, &out, now("2026-06-09T00:00Z", 1 + 8 * 24)).is_empty());
}

#[test]
fn a_clip_that_cannot_be_deleted_is_passed_over_and_tried_later() {
    let (out, start) = (TempDir::new().unwrap(), now("2026-05-20T12:00Z", 0));
    let stems = ["20260501T000000Z-0", "20260502T000000Z-0", "20260519T000000Z-0"];
    let mut shelf = shelf(&out, &stems, 1 << 30, start);
    let path = |index: usize, end: &str| out.path().join("clips").join(stems[index]).with_extension(end);
    // Not even root can unlink a folder.
    fs::remove_file(path(0, "jpg")).and_then(|()| fs::create_dir(path(0, "jpg"))).unwrap();
    left(&mut shelf, &out, start);
    assert_eq!([0, 1, 2].map(|index| path(index, "mkv").exists()), [true, false, true]);
    fs::remove_dir(path(0, "jpg")).unwrap();
    assert_eq!(left(&mut shelf, &out, now("2026-05-20T14:00Z", 2)), ["20260519"]);
    assert!(!path(0, "mkv").exists());
}
