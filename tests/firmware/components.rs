//! The shipped configs for components and events, and `lenslet label`.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::runs::{Site, build, outcome};

fn npy(shape: &[usize], cells: &[u8]) -> Vec<u8> {
    let sides: String = shape.iter().map(|side| format!("{side},")).collect();
    let text = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({sides})}}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), cells].concat()
}

fn labels(site: &Site, name: &str) -> Vec<u32> {
    let file = site.read(name);
    file[10 + usize::from(file[8])..].as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

fn label(site: &Site, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    command.current_dir(site.path("")).arg("label").args(flags.split_whitespace());
    command
}

fn names(site: &Site) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(site.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_most_components_of_the_largest_picture_are_exact() {
    let (site, firmware) = (Site::new(), build("configs/components.toml"));
    let dots: Vec<u8> = (0..1920 * 1080).map(|cell| u8::from(cell % 2 == 0 && cell / 1920 % 2 == 0)).collect();
    site.write("dots.npy", npy(&[1080, 1920], &dots));
    site.run(&firmware, "--input dots.npy");
    let counted = dots.iter().scan(0, |count, &dot| Some((*count += u32::from(dot), *count * u32::from(dot)).1));
    assert!(labels(&site, "out/labels/000000.npy").into_iter().eq(counted));
    assert_eq!(
        String::from_utf8(site.read("out/components.jsonl")).unwrap().matches(r#""area":1,"#).count(),
        960 * 540
    );
    assert_eq!(site.stats()["allocations_after_start"], 0);

    site.write("faint.ppm", b"P6 4 1 255\n\0\0\x01\0\0\0\x01\0\0\0\x01\0");
    site.run(&firmware, "--input faint.ppm");
    assert_eq!(labels(&site, "out/labels/000000.npy"), [1, 0, 2, 2]);
    let second = json!({ "area": 2, "box": [0.5, 0.0, 0.5, 1.0], "centroid": [0.75, 0.5] });
    assert_eq!(site.lines("out/components.jsonl")[0]["components"][1], second);

    site.write("wide.npy", npy(&[1, 1921], &[1; 1921]));
    assert_eq!(site.attempt(&firmware, "--input wide.npy").0, Some(2));
}

#[test]
fn every_event_of_a_checkerboard_gets_a_line() {
    let (site, firmware) = (Site::new(), build("configs/events.toml"));
    let board: Vec<u8> = (0..5 * 31 * 71).map(|cell| u8::from(cell % 2 == 0)).collect();
    site.write("board.npy", npy(&[5, 31, 71], &board));
    let cells = |flags: &str| -> Vec<Value> {
        site.run(&firmware, &format!("--input board.npy {flags}"));
        assert_eq!(site.stats()["allocations_after_start"], 0);
        site.lines("out/events.jsonl").iter().map(|line| line["cells"].clone()).collect()
    };
    assert_eq!(cells(""), [1; 5503]);
    assert_eq!(cells("--lockstep --set events.connectivity=edges"), [5503]);
    assert_eq!(cells("--set events.periodic=x --set events.min_cells=2"), [2; 16 * 3 + 15 * 2]);
}

#[test]
fn label_writes_labels_and_statistics_whatever_the_chunks() {
    let site = Site::new();
    site.write("in.npy", npy(&[3, 5], &[1, 0, 1, 0, 1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0]));
    site.write("slant.npy", npy(&[3, 3], &[0, 0, 1, 0, 0, 0, 0, 0, 0]));
    for (flags, expected) in [
        ("", [1, 0, 2, 0, 3, 0, 4, 0, 0, 3, 0, 0, 0, 5, 0]),
        ("--connectivity corners", [1, 0, 1, 0, 2, 0, 1, 0, 0, 2, 0, 0, 0, 2, 0]),
        ("--stencil slant.npy", [1, 0, 2, 0, 3, 0, 2, 0, 0, 4, 0, 0, 0, 4, 0]),
        ("--periodic -1", [1, 0, 2, 0, 1, 0, 3, 0, 0, 1, 0, 0, 0, 4, 0]),
    ] {
        for chunks in ["", "--chunk 1,1", "--chunk 2,3 --threads 3"] {
            let run = label(&site, &format!("in.npy out.npy --stats stats.jsonl {flags} {chunks}")).output().unwrap();
            let count = expected.into_iter().max().unwrap();
            assert_eq!(String::from_utf8_lossy(&run.stdout), format!("{count} components\n"), "{run:?}");
            assert_eq!(labels(&site, "out.npy"), expected, "{flags} {chunks}");
            assert!(site.lines("stats.jsonl").iter().map(|line| line["label"].clone()).eq(1..=count));
        }
    }
    let across = json!({ "label": 1, "cells": 3, "box": [0, 4, 2, 2], "centroid": [0.8333, 4.8333] });
    assert_eq!(site.lines("stats.jsonl")[0], across);

    site.write("empty.npy", npy(&[0, 5], &[]));
    assert!(
        label(&site, "empty.npy out.npy").output().unwrap().status.success() && labels(&site, "out.npy").is_empty()
    );
}

#[test]
fn label_explains_bad_input_and_touches_no_file() {
    let (site, whole) = (Site::new(), npy(&[2, 2], &[1; 4]));
    site.write("in.npy", &whole);
    site.write("cut.npy", &whole[..whole.len() - 1]);
    site.write("out.npy", "old");
    for (flags, words) in [
        ("cut.npy out.npy", "cut short"),
        ("absent.npy out.npy", "no such file"),
        ("in.npy ./in.npy", "named twice"),
        ("in.npy .", "not a file"),
        ("in.npy out.npy --stats absent/stats.jsonl", "folder exists"),
        ("in.npy out.npy --periodic 2", "no axis 2"),
        ("in.npy out.npy --connectivity 8", "1 to 2"),
        ("in.npy out.npy --stencil in.npy", "[3, 3]"),
        ("in.npy out.npy --chunk 5", "one for each axis"),
    ] {
        let (code, message) = outcome(label(&site, flags).output().unwrap());
        assert!(code == Some(2) && message.contains(words), "{flags}: {message}");
        assert_eq!(names(&site), ["cut.npy", "in.npy", "out.npy"]);
        assert_eq!((site.read("in.npy"), site.read("out.npy")), (whole.clone(), b"old".into()));
    }
}

#[test]
fn label_leaves_nothing_when_it_is_stopped() {
    let site = Site::new();
    site.write("in.npy", npy(&[2000, 2000], &vec![1; 4_000_000]));
    let mut child = label(&site, "in.npy out.npy --chunk 1,1 --threads 1").stderr(Stdio::piped()).spawn().unwrap();
    while names(&site).len() < 2 && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let (code, message) = outcome(child.wait_with_output().unwrap());
    assert!(code == Some(1) && message.contains("nothing was written"), "{message}");
    assert_eq!(names(&site), ["in.npy"]);
}
