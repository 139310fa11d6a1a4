//! Recording and replaying.

use std::{fs, path::Path};

use super::*;
use crate::link::{Record, Replay};

/// Records so many frames, and returns the first error.
fn record(folder: &Path, frames: u64, settings: Settings<'_>) -> Result<(), Error> {
    let (values, mut run) = (values(&Record::<Frame>::ABOUT, &[settings]), Run::default());
    run.out = Some(folder.to_str().unwrap().into());
    let mut sink = Record::<Frame>::open(&Setup::new("clip", &values, &run).with_inputs(&[SHAPE]))?.unwrap();
    let written = (0..frames)
        .try_for_each(|number| sink.write(&mut Context::new(header(number), &values, &mut []), &frame(number)));
    written.and(sink.close())
}

fn replay<T: Wire>(file: &Path, replays: u32) -> Result<Reader<Replay<T>>, Error> {
    let mut run = Run::default();
    run.replays = replays;
    Reader::open(&[&[("input", file.to_str().unwrap().into()), ("size", [40, 30].into())]], &run)
}

/// How many frames it holds, each of which must be right.
fn count(file: &Path) -> u64 {
    let (mut player, mut frames) = (replay::<Frame>(file, 0).unwrap(), 0);
    while let Reading::At(time) = player.next().unwrap() {
        assert_eq!((time, encoded(&player.payload)), (header(frames).time, encoded(&frame(frames))));
        frames += 1;
    }
    frames
}

#[test]
fn a_later_run_takes_the_next_number() {
    let folder = tempfile::tempdir().unwrap();
    [3, 1, 2].into_iter().for_each(|frames| record(folder.path(), frames, &[]).unwrap());
    fs::remove_file(folder.path().join("clip-2.rec")).unwrap();
    record(folder.path(), 5, &[]).unwrap();
    assert_eq!(["clip.rec", "clip-3.rec", "clip-4.rec"].map(|name| count(&folder.path().join(name))), [3, 2, 5]);
}

#[test]
fn the_quota_covers_earlier_recordings() {
    let (folder, quota) = (tempfile::tempdir().unwrap(), [("quota_mb", 0.01.into())]);
    record(folder.path(), 5, &quota).unwrap();
    assert!(record(folder.path(), 5, &quota).unwrap_err().to_string().contains("raise `quota_mb`"));
    // Eight frames of 1200 pixels fit into 10,000 bytes, and nine do not.
    assert_eq!(count(&folder.path().join("clip-2.rec")), 8 - 5);
}

#[test]
fn a_cut_recording_plays_up_to_its_last_whole_tuple() {
    let folder = tempfile::tempdir().unwrap();
    record(folder.path(), 4, &[]).unwrap();
    let (file, whole) = (folder.path().join("cut.rec"), fs::read(folder.path().join("clip.rec")).unwrap());
    for (length, frames) in [(100, 0), (1400, 1), (3000, 2), (whole.len() - 100, 3), (whole.len() - 1, 4)] {
        fs::write(&file, &whole[..length]).unwrap();
        assert_eq!(count(&file), frames);
    }
    assert!(replay::<u64>(&file, 0).err().unwrap().to_string().ends_with("set `type = \"frame\"`"));
}

#[test]
fn the_clock_runs_on_through_a_repeat() {
    let folder = tempfile::tempdir().unwrap();
    record(folder.path(), 3, &[("jpeg", 80.into())]).unwrap();
    let mut player = replay::<Frame>(&folder.path().join("clip.rec"), 2).unwrap();
    for number in 0..9 {
        let Ok(Reading::At(time)) = player.next() else { panic!("frame {number} is missing") };
        assert!(time.abs_diff(header(number).time) < Duration::from_micros(1) && player.payload.size() == SIZE);
    }
    assert_eq!(player.next(), Ok(Reading::End));
}
