//! Sinks behind a live source, on a disk that comes and goes.

use std::{fs, path::PathBuf};

use lenslet_core::{Payload, Shape, Sink};
use lenslet_media::write::{JsonLines, Pictures, Video, records::TrafficRecords};
use lenslet_operators::{payload::Frame, traffic::Tally};

use crate::support::*;

/// An output folder that not even root can write to while it is away.
struct Disk(Folder, PathBuf);

impl Disk {
    fn away() -> Self {
        let folder = Folder::new();
        fs::create_dir(folder.path("unplugged")).unwrap();
        let out = folder.file("out", "");
        Self(folder, out)
    }

    fn plug(&self) {
        fs::remove_file(&self.1).and_then(|()| fs::rename(self.0.path("unplugged"), &self.1)).unwrap();
    }

    fn unplug(&self) {
        fs::rename(&self.1, self.0.path("unplugged")).and_then(|()| fs::write(&self.1, "")).unwrap();
    }
}

#[test]
fn lines_go_on_in_a_file_that_comes_late_goes_or_is_deleted() {
    let disk = Disk::away();
    let (mut sink, file) = (Writing::<JsonLines<u64>>::live(&disk.1, &[]), disk.1.join("result.jsonl"));
    let mut write = |second: u64| sink.write(second, 1000 * second, &second);
    let counts = || -> Vec<_> {
        let count = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["count"].clone();
        fs::read_to_string(&file).unwrap().lines().map(count).collect()
    };
    assert!(write(0).unwrap_err().to_string().contains("result.jsonl: a file is where"));
    disk.plug();
    write(1).unwrap();
    disk.unplug();
    assert!(write(2).is_err());
    disk.plug();
    write(3).unwrap();
    assert_eq!(counts(), [1, 3]);
    fs::remove_file(&file).unwrap();
    write(4).unwrap();
    assert_eq!(counts(), [4]);
}

#[test]
fn pictures_fail_without_a_break_until_one_is_saved() {
    let (disk, frame) = (Disk::away(), flat_frame(1, 1, [0; 3]));
    let mut sink = Writing::<Pictures<Frame>>::live(&disk.1, &[("file", "now.png".into()), ("interval", 1.0.into())]);
    assert!([0, 400, 800, 1200].iter().all(|&millis| sink.write(0, millis, &frame).is_err()));
    disk.plug();
    assert!([2000, 2400].iter().all(|&millis| sink.write(0, millis, &frame).is_ok()));
    assert_eq!(play(disk.1.join("now.png")).len(), 1);
}

#[test]
fn a_video_begins_when_its_disk_comes_and_goes_on_when_it_is_back() {
    let (disk, frame) = (Disk::away(), flat_frame(2, 2, [0; 3]));
    let mut video = Writing::<Video>::live(&disk.1, &[("file", "a.y4m".into())]);
    for (first, frames) in [(0, 2), (10, 3)] {
        assert!(video.write(first, 40 * first, &frame).is_err());
        disk.plug();
        (first + 1..=first + frames).for_each(|number| video.write(number, 40 * number, &frame).unwrap());
        disk.unplug();
    }
    video.sink.close().unwrap();
    disk.plug();
    assert_eq!(["a.y4m", "a.part-2.y4m"].map(|name| play(disk.1.join(name)).len()), [2, 3]);
}

#[test]
fn a_video_goes_on_elsewhere_when_another_file_takes_its_name() {
    let (disk, frame) = (Disk::away(), flat_frame(2, 2, [0; 3]));
    disk.plug();
    let mut video = Writing::<Video>::live(&disk.1, &[("file", "a.y4m".into())]);
    video.write(0, 0, &frame).unwrap();
    fs::write(disk.1.join("other"), "kept")
        .and_then(|()| fs::rename(disk.1.join("other"), disk.1.join("a.y4m")))
        .unwrap();
    video.write(1, 40, &frame).and_then(|()| video.sink.close()).unwrap();
    assert_eq!((play(disk.1.join("a.part-2.y4m")).len(), fs::read(disk.1.join("a.y4m")).unwrap()), (1, b"kept".into()));
}

#[test]
fn a_traffic_record_begins_when_its_disk_comes() {
    let (disk, tally) = (Disk::away(), Tally::with_shape(Shape::picture(8, 8)));
    assert!(Writing::<TrafficRecords>::open(Some(&disk.1), &[]).is_err());
    let mut record = Writing::<TrafficRecords>::live(&disk.1, &[]);
    assert!(record.write(0, 0, &tally).is_err());
    disk.plug();
    record.write(1, 1000, &tally).and_then(|()| record.sink.close()).unwrap();
    assert!(fs::read_to_string(disk.1.join("events.jsonl")).unwrap().contains("ended"));
}

#[test]
fn videos_outlive_restarts_and_only_the_oldest_are_deleted() {
    let (folder, frame) = (Folder::new(), flat_frame(40, 40, [0; 3]));
    let settings = [("file", "a.y4m".into()), ("earlier", "keep".into()), ("quota_mb", 0.014.into())];
    let kept_after = |frames: u64| -> Vec<_> {
        let mut video = Writing::<Video>::live(folder.root(), &settings);
        (0..frames).for_each(|number| video.write(number, 40 * number, &frame).unwrap());
        video.sink.close().unwrap();
        folder.names().into_iter().map(|name| play(folder.path(&name)).len()).collect()
    };
    // Five frames fit, and six fill the quota.
    let kept = [5, 1, 2, 3, 4].map(kept_after);
    assert_eq!((&kept[3][..], &kept[4][..]), (&[5, 1, 2, 3][..], &[1, 2, 3, 4][..]));
}

#[test]
fn pictures_are_numbered_on_after_a_restart_and_only_the_oldest_are_deleted() {
    let (disk, frame) = (Disk::away(), flat_frame(1, 1, [0; 3]));
    // Room for four.
    let settings = [("file", "p{frame}.png".into()), ("earlier", "keep".into()), ("quota_mb", 0.017.into())];
    let names = || {
        let mut names = Vec::from_iter(fs::read_dir(&disk.1).unwrap().map(|entry| entry.unwrap().file_name()));
        names.sort();
        names
    };
    for (first, last) in [(0, "p000002.png"), (1, "p1000000003.png"), (0, "p2000000002.png")] {
        let mut sink = Writing::<Pictures<Frame>>::live(&disk.1, &settings);
        assert!(sink.write(first, 0, &frame).is_err());
        disk.plug();
        (first + 1..first + 3).for_each(|number| sink.write(number, number, &frame).unwrap());
        assert_eq!(names().last().unwrap(), last);
        disk.unplug();
    }
    disk.plug();
    assert_eq!(names(), ["p1000000002.png", "p1000000003.png", "p2000000001.png", "p2000000002.png"]);

    let mut sink = Writing::<Pictures<Frame>>::live(&disk.1, &settings);
    sink.write(0, 0, &frame).unwrap();
    ["p1000000003.png", "p2000000001.png"].iter().for_each(|name| fs::remove_file(disk.1.join(name)).unwrap());
    (1..3).for_each(|number| sink.write(number, number, &frame).unwrap());
    assert_eq!(names(), ["p2000000002.png", "p3000000000.png", "p3000000001.png", "p3000000002.png"]);
}

#[test]
fn all_parts_of_the_last_video_are_kept_and_a_dated_copy_is_left_alone() {
    let folder = Folder::new();
    let large = "x".repeat(20_000);
    ["a.y4m", "a.part-2.y4m", "a.earlier-000001.y4m", "a.20260504.y4m"]
        .iter()
        .for_each(|name| drop(folder.file(name, &large)));
    let settings = [("file", "a.y4m".into()), ("earlier", "keep".into()), ("quota_mb", 0.01.into())];
    Writing::<Video>::live(folder.root(), &settings).write(0, 0, &flat_frame(2, 2, [0; 3])).unwrap();
    assert_eq!(folder.names(), ["a.20260504.y4m", "a.earlier-000002.y4m", "a.earlier-000003.y4m", "a.y4m"]);
}

#[test]
fn a_picture_that_is_deleted_takes_its_own_folder_along() {
    let (folder, frame) = (Folder::new(), flat_frame(1, 1, [0; 3]));
    let settings = [("file", "{frame}/a.png".into()), ("earlier", "keep".into()), ("quota_mb", 0.01.into())];
    let mut sink = Writing::<Pictures<Frame>>::live(folder.root(), &settings);
    (0..5).for_each(|number| sink.write(number, number, &frame).unwrap());
    assert_eq!(folder.names(), ["000003", "000004"]);
}
