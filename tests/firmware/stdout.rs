//! Streams on standard output.

use std::{io::Read, process::Stdio};

use crate::runs::{EVERYTHING, Site, outcome};

/// Of the masks that everything.toml prints.
const PIXELS: usize = 160 * 120;

#[test]
fn only_the_stream_is_printed() {
    let site = Site::new();
    let arrays = site.command(&EVERYTHING, "--frames 3").output().unwrap().stdout;
    assert_eq!(arrays.len(), 3 * (128 + PIXELS));
    assert!(arrays.chunks(128 + PIXELS).all(|array| array.starts_with(b"\x93NUMPY")));

    let video = site.command(&EVERYTHING, "--frames 3 --set printed.format=y4m").output().unwrap().stdout;
    let (header, frames) = video.split_at(video.len() - 3 * (6 + PIXELS));
    assert!(header.starts_with(b"YUV4MPEG2 W160 H120 ") && frames.starts_with(b"FRAME\n"));
}

#[test]
fn a_reader_that_leaves_ends_an_endless_run() {
    let site = Site::new();
    for flags in ["", "--lockstep"] {
        let mut run = site.command(&EVERYTHING, flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        run.stdout.take().unwrap().read_exact(&mut [0; PIXELS]).unwrap();
        let (code, messages) = outcome(run.wait_with_output().unwrap());
        assert!(code == Some(0) && !messages.contains("error"), "{messages}");
        assert!(site.operator("printed")["count"].as_u64() > Some(1));
    }
}
