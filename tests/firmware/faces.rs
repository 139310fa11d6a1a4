//! Firmware with faces, and `lenslet enroll`. A face here is a bright square whose pattern is its person's own.

use std::{os::unix::fs::PermissionsExt, path::PathBuf, process::Command, sync::LazyLock};

use serde_json::Value;

use crate::runs::{Site, build, outcome};

static FACES: LazyLock<PathBuf> = LazyLock::new(|| build("configs/faces.toml"));

/// Passes a window whose middle is much brighter than the rest.
const CASCADE: &str = "<opencv_storage><cascade><featureType>HAAR</featureType><height>24</height><width>24</width>
<stages><_><stageThreshold>0</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 -1e6</internalNodes><leafValues>-1 1</leafValues></_></weakClassifiers></_>
<_><stageThreshold>0</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 1.4</internalNodes><leafValues>-1 1</leafValues></_></weakClassifiers></_></stages>
<features><_><rects><_>0 0 24 24 -1</_><_>6 6 12 12 4</_></rects></_></features></cascade></opencv_storage>";
const SIDE: usize = 24;

/// A PGM with a face for each person, x and y.
fn picture([width, height]: [usize; 2], faces: &[[usize; 3]]) -> Vec<u8> {
    let pixel = |at: usize| {
        let places =
            faces.iter().map(|&[person, x, y]| (person, (at % width).wrapping_sub(x), (at / width).wrapping_sub(y)));
        places.into_iter().find(|&(_, x, y)| x < SIDE && y < SIDE).map_or(20, |(person, x, y)| {
            let stripe = [x / 6, y / 6, x / 6 + y / 6][person];
            if stripe % 2 == 0 { 250 } else { [170, 170, 110][person] }
        })
    };
    format!("P5 {width} {height} 255\n").bytes().chain((0..width * height).map(pixel)).collect()
}

fn site() -> Site {
    let site = Site::new();
    site.write("cascade.xml", CASCADE);
    site
}

fn faces(site: &Site, program: &std::path::Path, flags: &str) -> Vec<Vec<Value>> {
    site.run(program, &format!("--set detector.cascade=cascade.xml {flags}"));
    assert_eq!(site.stats()["allocations_after_start"], 0);
    site.lines("out/faces.jsonl").iter().map(|line| line["faces"].as_array().unwrap().clone()).collect()
}

fn enroll(site: &Site, flags: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    outcome(command.current_dir(site.path("")).arg("enroll").args(flags.split_whitespace()).output().unwrap())
}

#[test]
fn faces_are_found_at_each_frames_own_size_on_one_core_or_two() {
    let site = site();
    let frames: [([usize; 2], &[[usize; 3]]); 5] = [
        ([161, 97], &[[0, 20, 30], [1, 110, 50]]),
        ([1, 1], &[]),
        ([1280, 1024], &[[2, 1230, 970]]),
        ([2, 7], &[]),
        ([161, 97], &[[0, 20, 30], [1, 110, 50]]),
    ];
    frames
        .iter()
        .enumerate()
        .for_each(|(index, (size, faces))| site.write(&format!("in/{index}.pgm"), picture(*size, faces)));
    let found = faces(&site, &FACES, "--input in");
    assert!(found.len() == 5 && found[0] == found[4], "{found:?}");
    for ((size, expected), found) in frames.iter().zip(&found) {
        assert_eq!(found.len(), expected.len());
        for (face, [_, corner @ ..]) in found.iter().zip(*expected) {
            let side = |index: usize| face["box"][index].as_f64().unwrap() * size[index % 2] as f64;
            let is_centred = |axis| (side(axis) + side(axis + 2) / 2.0 - (corner[axis] + SIDE / 2) as f64).abs() < 3.0;
            assert!(is_centred(0) && is_centred(1) && face.get("name").is_none(), "{face}");
        }
    }
    assert!(faces(&site, &FACES, "--input in --set detector.min_size=90").iter().all(Vec::is_empty));
    assert_eq!(faces(&site, &build("tests/firmware/programs/faces-scattered.toml"), "--input in"), found);
    assert_eq!(site.operator("detector[1]")["count"], 2);
}

#[test]
fn enrolled_people_are_named_and_what_is_of_no_use_is_reported() {
    let site = site();
    for (name, person) in [("007", 0), ("Zoë \"Z\" true", 1), ("unknown", 2)] {
        site.write(&format!("people/{name}/a.pgm"), picture([80, 80], &[[person, 28, 28]]));
        site.write(&format!("people/{name}/b.pgm"), picture([90, 70], &[[person, 37, 22]]));
    }
    site.write("people/007/wall.pgm", picture([80, 80], &[]));
    site.write("people/007/two.pgm", picture([161, 97], &[[0, 20, 30], [0, 110, 50]]));
    site.write("people/nobody/notes.txt", "text");
    let (code, messages) = enroll(&site, "people --cascade cascade.xml");
    assert_eq!(code, Some(0), "{messages}");
    for cause in ["wall.pgm: no face", "two.pgm: there are several", "notes.txt", "nobody: no picture", "strangers"] {
        assert!(messages.contains(cause), "{cause}: {messages}");
    }
    assert_eq!(site.path("gallery.json").metadata().unwrap().permissions().mode() & 0o077, 0);

    site.write("group.pgm", picture([250, 90], &[[1, 30, 30], [0, 110, 40], [2, 190, 25]]));
    let names = |flags: &str| {
        let found = faces(&site, &FACES, &format!("--input group.pgm --set faces.gallery=gallery.json {flags}"));
        assert!(found[0].iter().all(|face| face["distance"].is_f64()));
        Vec::from_iter(found[0].iter().map(|face| face["name"].as_str().unwrap().to_owned()))
    };
    assert_eq!(names(""), ["Zoë \"Z\" true", "007", "unknown"]);
    let marked = site.read("out/faces.jpg");
    assert_eq!(names("--set faces.threshold=0 --set blur.enabled=true"), ["unknown"; 3]);
    assert_ne!(site.read("out/faces.jpg"), marked);

    // A failed enrolment leaves the old gallery.
    let gallery = site.read("gallery.json");
    for flags in ["people/nobody --cropped", "absent", "people --cascade absent.xml", "people --cropped --out no/such"]
    {
        assert_eq!((enroll(&site, flags).0, &site.read("gallery.json")), (Some(2), &gallery), "{flags}");
    }
}

#[test]
fn pictures_that_are_crops_need_no_cascade() {
    let site = Site::new();
    for person in 0..3 {
        site.write(&format!("people/p{person}/face.pgm"), picture([SIDE; 2], &[[person, 0, 0]]));
    }
    assert_eq!(enroll(&site, "people --cropped --out crops.json").0, Some(0));
    let found = faces(&site, &FACES, "--input people/p1 --set detector.cropped=true --set faces.gallery=crops.json");
    assert_eq!(found[0][0]["name"], "p1");
}

#[test]
fn bad_files_are_refused_with_a_remedy() {
    let site = site();
    site.write("lbp.xml", CASCADE.replace("HAAR", "LBP"));
    site.write("newer.json", r#"{"format":"lenslet gallery","version":2}"#);
    for (setting, remedy) in [
        ("detector.cascade=absent.xml", "apt-get install opencv-data"),
        ("detector.cascade=lbp.xml", "name a Haar cascade"),
        ("faces.gallery=absent.json", "lenslet enroll"),
        ("faces.gallery=newer.json", "update the firmware"),
        ("detector.min_size=50 --set detector.max_size=40", "change one"),
    ] {
        let flags = format!("--frames 1 --set detector.cascade=cascade.xml --set {setting}");
        let (code, message) = site.attempt(&FACES, &flags);
        assert!(code == Some(2) && message.contains(remedy), "{setting}: {message}");
    }
}
