//! The files of clips: cut short, mended, listed and served.

use std::{os::unix::fs::symlink, process::Command};

use super::*;

/// The time of each frame that ffmpeg decodes, in milliseconds.
fn decoded(path: &Path) -> Option<Vec<u64>> {
    let arguments = ["-v", "error", "-show_entries", "frame=pts", "-of", "csv=p=0"];
    let output = Command::new("ffprobe").args(arguments).arg(path).output().ok()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().unwrap()).collect())
}

#[test]
fn a_clip_that_is_cut_anywhere_plays_and_is_mended() {
    let out = TempDir::new().unwrap();
    let mut rig = Rig::recorded(&out, &[]);
    rig.play(0..4, at(&[1]));
    let [video, thumbnail] = ["mkv", "jpg"].map(|extension| path(&out, &clips(&out)[0], extension));
    let note = video.with_extension("json");
    let [bytes, small, unfinished] = [&video, &thumbnail, &note].map(|file| fs::read(file).unwrap());
    drop(rig);
    let ends: Vec<_> = (2..=bytes.len()).filter(|&end| bytes[end - 2..end] == [0xff, 0xd9]).collect();
    assert_eq!(ends.len(), 4);

    // Within each part of a cluster, and then in the picture. The first frame is written with the file's name.
    let cuts = [0, 1, 4, 6, 8, 12, 14, 17, 21, 23, 24, 200].map(|offset| ends[1] + offset);
    for (cut, zeros) in cuts.into_iter().chain([ends[0], ends[3] - 1]).map(|cut| (cut, 0)).chain([(ends[2] - 9, 4096)])
    {
        let frames = ends.iter().filter(|&&end| end <= cut).count();
        fs::write(&video, [&bytes[..cut], &vec![0; zeros]].concat()).unwrap();
        fs::write(&note, &unfinished).unwrap();
        let played = crate::clips::frames(fs::File::open(&video).unwrap());
        let played: Vec<_> = played.map(|(time, jpeg)| (time.as_millis(), jpeg[..2] == [0xff, 0xd8])).collect();
        assert_eq!(played, [(0, true), (100, true), (200, true)][..frames], "cut at {cut}");
        match decoded(&video) {
            Some(times) => assert_eq!(times[..frames], [0, 100, 200][..frames], "cut at {cut}"),
            None => println!("skipped in part: ffprobe is not installed"),
        }
        Rig::recorded(&out, &[]).close();
        let clip = &clips(&out)[0];
        assert!(clip["complete"] == true && clip["bytes"] == ends[frames - 1], "cut at {cut}: {clip}");
        assert_eq!(levels(&video).len(), frames);
    }
    assert!(decoded(&video).is_none_or(|times| times == [0, 100]));

    for present in 1..=3 {
        let files = [(&note, &unfinished[..]), (&video, &bytes[..ends[0] - 1]), (&thumbnail, &small)];
        clip::delete(&video).unwrap();
        files[..present].iter().for_each(|(file, content)| fs::write(file, content).unwrap());
        Rig::recorded(&out, &[]).close();
        assert_eq!(names(&out.path().join("clips")), [MARK]);
    }
}

#[test]
fn a_clip_that_another_recorder_is_writing_is_left_alone() {
    let out = TempDir::new().unwrap();
    let mut first = Rig::recorded(&out, &[]);
    first.play(0..5, at(&[1]));
    assert_eq!(Rig::recorded(&out, &[]).play(0..5, at(&[1])).overflows, 5);
    assert_eq!(clips(&out)[0]["complete"], false);
    first.play(5..30, at(&[])).close();
    assert_eq!(spans(&out), [[0, 21]]);
}

#[test]
fn clips_are_listed_newest_first_in_pages() {
    let (out, mut expected) = (TempDir::new().unwrap(), Vec::new());
    for (second, number, folder) in (0..40).map(|index| (index / 24, index % 24 / 2, ["a", "b"][index % 2])) {
        let stem = format!("20260504T07300{second}Z-{number}");
        plant(&out.path().join(folder), &stem);
        expected.insert(0, format!("{folder}/{stem}"));
    }
    for number in 0..100 {
        let content = [r#"{"version": 2, "complete": true}"#, "{", "[]"][number % 3];
        fs::write(out.path().join(format!("a/20270101T000000Z-{number}.json")), content).unwrap();
        fs::write(out.path().join(format!("a/20270101T000000Z-{number}.jpg")), "").unwrap();
    }
    plant(&out.path().join("unmarked"), "20280101T000000Z-0");
    fs::remove_file(out.path().join("unmarked").join(MARK)).unwrap();

    let page = |before: Option<&str>, limit| -> Vec<String> {
        list(out.path(), before, limit).iter().map(|clip| clip["id"].as_str().unwrap().into()).collect()
    };
    assert_eq!((page(None, 100), page(None, 0)), (expected.clone(), vec![]));
    assert_eq!(page(Some(&expected[6]), 7), expected[7..14]);
    assert!(page(Some("é"), 5).len() == 5 && list(&out.path().join("absent"), None, 5).is_empty());
}

#[test]
fn only_the_video_and_thumbnail_of_a_clip_are_served() {
    let (top, stem) = (TempDir::new().unwrap(), "20260504T073000Z-0");
    let out = top.path().join("out");
    [top.path(), &out, &out.join("a"), &out.join("a/b"), &out.join("linked")]
        .iter()
        .for_each(|folder| plant(folder, stem));
    let linked = out.join(format!("linked/{stem}.mkv"));
    fs::remove_file(&linked).and_then(|()| symlink(top.path().join(format!("{stem}.mkv")), &linked)).unwrap();
    fs::write(out.join("a/20260504T073000Z-1.mkv"), "").unwrap();

    assert_eq!(file(&out, &format!("a/{stem}.mkv")), Some(out.join(format!("a/{stem}.mkv"))));
    for folder in ["..", ".", "", "a/b", "a/..", "linked", top.path().to_str().unwrap()] {
        assert_eq!(file(&out, &format!("{folder}/{stem}.mkv")), None, "{folder}");
    }
    for name in [&format!("a/{stem}.json"), &format!("a/{stem}"), "a/20260504T073000Z-1.mkv", "a/.mkv", ""] {
        assert_eq!(file(&out, name), None, "{name}");
    }
    for file in ["../clips", "a/b", "/clips", ".hidden"] {
        assert!(Rig::open(&out, true, &[("file", file.into())]).is_err_and(|error| error.is_bad_input()));
    }
}
