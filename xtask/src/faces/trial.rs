//! Recognition on the ORL faces, through `lenslet enroll` and the firmware of configs/faces.toml.

use std::{fs, ops::RangeInclusive, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use lenslet_media::faces::FRONTAL_CASCADE;

use serde_json::Value;

use super::enroll::Enroll;
use crate::{
    bench,
    board::Board,
    firmware::{self, Options},
    process, sources,
    tools::Tool,
};

const CASCADES: Tool =
    Tool { purpose: "to find faces", packages: &["opencv-data"], is_present: || Path::new(FRONTAL_CASCADE).exists() };

const EVERYONE: RangeInclusive<usize> = 1..=40;
const ENROLLED: RangeInclusive<usize> = 1..=5;
const TESTED: RangeInclusive<usize> = 6..=10;
/// The percentage that `peer.py` gave for whole pictures with OpenCV 5.1, for a run without Python.
const RECORDED_PEER: f64 = 92.0;
/// In percentage points.
const MOST_BEHIND: f64 = 1.0;

pub(crate) fn trial(quick: bool) -> Result<()> {
    let orl = sources::footage().map(|data| data.join("faces/orl"));
    let Some(orl) = orl.filter(|orl| orl.is_dir()) else {
        println!("Skipped: LENSLET_DATA names no folder with faces/orl/s1/1.pgm to s40/10.pgm");
        return Ok(());
    };
    let peers = if quick { vec![RECORDED_PEER] } else { CASCADES.ensure().and_then(|()| peer(&orl))? };
    let pipeline = firmware::plan_own("configs/faces.toml", Board::this_machine())?;
    let program = firmware::build(&pipeline, Options { cameras: false, must_be_static: false })?;

    for (cropped, peer) in [true, false].into_iter().zip(peers) {
        let site = Site { orl: &orl, program: &program, cropped };
        let named = site.answers(EVERYONE, "2")?;
        let right = percentage(named.iter().map(|(person, name)| name.as_ref() == Some(person)));

        // Each half of the people are strangers to a gallery of the other half.
        let (mut known, mut strangers) = (Vec::new(), Vec::new());
        for half in [1..=20, 21..=40] {
            for (person, name) in site.answers(half.clone(), "auto")? {
                let is_known = half.clone().any(|number| folder(number) == person);
                if is_known { &mut known } else { &mut strangers }.extend(name.map(|name| (person, name)));
            }
        }
        let accepted = percentage(strangers.iter().map(|(_, name)| name != "unknown"));
        let refused = percentage(known.iter().map(|(_, name)| name == "unknown"));
        let mistaken = percentage(known.iter().map(|(person, name)| name != "unknown" && name != person));

        println!("{}:", if cropped { "Whole pictures" } else { "Detected faces" });
        println!("  a face is found in {:.1}%", percentage(named.iter().map(|(_, name)| name.is_some())));
        println!(
            "  with no threshold, {right:.1}% are recognised; OpenCV{}: {peer:.1}%",
            if quick { ", as recorded" } else { "" }
        );
        println!("  with the gallery's, {accepted:.1}% of {} strangers' faces are accepted", strangers.len());
        println!("  and of {} known faces, {refused:.1}% are refused and {mistaken:.1}% misnamed", known.len());
        ensure!(right >= peer - MOST_BEHIND, "recognition is over {MOST_BEHIND} point behind OpenCV's");
    }
    Ok(())
}

struct Site<'a> {
    orl: &'a Path,
    program: &'a Path,
    cropped: bool,
}

impl Site<'_> {
    /// Enrols `people`, and gives for everyone's other pictures who it is, and the name on the surest face in it.
    fn answers(&self, people: RangeInclusive<usize>, threshold: &str) -> Result<Vec<(String, Option<String>)>> {
        let work = tempfile::tempdir()?;
        let copy = |(person, take): (usize, usize), to: String| {
            let (from, to) = (self.orl.join(folder(person)).join(format!("{take}.pgm")), work.path().join(to));
            fs::create_dir_all(to.with_file_name(""))?;
            fs::copy(&from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
        };
        for (person, take) in pictures(people, ENROLLED) {
            copy((person, take), format!("people/{}/{take}.pgm", folder(person)))?;
        }
        for (index, picture) in pictures(EVERYONE, TESTED).enumerate() {
            copy(picture, format!("tested/{index}.pgm"))?;
        }
        let (people, out) = (work.path().join("people"), work.path().join("gallery.json"));
        Enroll { folder: people, out, cropped: self.cropped, cascade: FRONTAL_CASCADE.into() }.run()?;

        let mut firmware = Command::new(self.program);
        firmware.current_dir(&work).args(["--input", "tested", "--out", "out", "--set", "faces.gallery=gallery.json"]);
        firmware.args(["--set", &format!("faces.threshold={threshold}")]);
        process::run(firmware.args(["--set", &format!("detector.cropped={}", self.cropped)]))?;
        let results = fs::read_to_string(work.path().join("out/faces.jsonl"))?;
        ensure!(results.lines().count() == pictures(EVERYONE, TESTED).count(), "a picture has no result");
        let answer = |((person, _), line)| {
            let line: Value = serde_json::from_str(line)?;
            let surest = line["faces"].as_array().into_iter().flatten().max_by_key(|face| face["votes"].as_u64());
            Ok((folder(person), surest.and_then(|face| face["name"].as_str()).map(String::from)))
        };
        pictures(EVERYONE, TESTED).zip(results.lines()).map(answer).collect()
    }
}

/// OpenCV's percentages, for whole pictures and for the faces that it detects.
fn peer(orl: &Path) -> Result<Vec<f64>> {
    let mut python = Command::new(bench::peer_python());
    let answer = process::answer(python.args(["-c", include_str!("peer.py")]).arg(orl).arg(FRONTAL_CASCADE));
    let rates = answer.and_then(|answer| serde_json::from_str::<[f64; 2]>(&answer).ok());
    rates.map(Vec::from).context(
        "OpenCV's eigenfaces did not run; set LENSLET_PEER_PYTHON to a Python that has \
         opencv-contrib-python-headless, or give --quick",
    )
}

fn pictures(people: RangeInclusive<usize>, takes: RangeInclusive<usize>) -> impl Iterator<Item = (usize, usize)> {
    people.flat_map(move |person| takes.clone().map(move |take| (person, take)))
}

fn folder(person: usize) -> String {
    format!("s{person}")
}

fn percentage(cases: impl ExactSizeIterator<Item = bool>) -> f64 {
    let count = cases.len().max(1);
    100.0 * cases.filter(|&holds| holds).count() as f64 / count as f64
}
