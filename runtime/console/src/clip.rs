//! Serving a clip's files. Players seek by asking for ranges of bytes.

use std::{
    fs::File,
    io::{Seek, SeekFrom},
    path::Path,
    thread,
    time::Instant,
};

use lenslet_media::clips;

use crate::{
    http::{Body, Request, Response},
    limits,
    streams::Viewer,
};

/// The clip `id` as MJPEG, once and at its own pace. `None` if there is no such clip in `out`.
pub(crate) fn play(out: &Path, id: &str, viewer: Viewer) -> Option<Response> {
    let video = File::open(clips::file(out, &format!("{id}.mkv"))?).ok()?;
    let (mut frames, began) = (clips::frames(video).peekable(), Instant::now());
    Some(Response::pictures(Box::new(std::iter::from_fn(move || {
        let _ = &viewer;
        // A long pause is taken in steps, so that a viewer who has left is noticed.
        let wait = frames.peek()?.0.saturating_sub(began.elapsed());
        thread::sleep(wait.min(limits::PROBE_TIME));
        Some(frames.next_if(|_| wait <= limits::PROBE_TIME).map(|(_, jpeg)| jpeg.into()))
    }))))
}

/// `None` if there is no such file in `out`.
pub(crate) fn serve(out: &Path, id: &str, request: &Request) -> Option<Response> {
    let mut file = File::open(clips::file(out, id)?).ok()?;
    let length = file.metadata().ok()?.len();
    let kind = if id.ends_with(".jpg") { "image/jpeg" } else { "video/x-matroska" };
    let response = match request.header("range").and_then(|text| range(text, length)) {
        None => Response::new(kind, Body::File(file, length)),
        Some([first, end]) if first < end => {
            file.seek(SeekFrom::Start(first)).ok()?;
            let part = Response::new(kind, Body::File(file, end - first)).status(206);
            part.with("Content-Range", &format!("bytes {first}-{}/{length}", end - 1))
        }
        Some(_) => {
            Response::error(416, "that is beyond the clip's end").with("Content-Range", &format!("bytes */{length}"))
        }
    };
    Some(response.with("Accept-Ranges", "bytes"))
}

/// The first byte that a `Range` header asks for, and the one after the last. Lists of ranges are not served.
pub(crate) fn range(header: &str, length: u64) -> Option<[u64; 2]> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some([length.saturating_sub(count.parse().ok()?), length]),
        (first, "") => Some([first.parse().ok()?, length]),
        (first, last) => Some([first.parse().ok()?, last.parse::<u64>().ok()?.saturating_add(1).min(length)]),
    }
}

#[test]
fn ranges_are_cut_to_the_file() {
    let of_ten = |header| range(header, 10);
    assert_eq!(
        ["bytes=2-4", "bytes=2-", "bytes=-3", "bytes=8-99"].map(of_ten),
        [[2, 5], [2, 10], [7, 10], [8, 10]].map(Some)
    );
    assert_eq!(["bytes=0-1,4-5", "lines=1-2", "bytes=-"].map(of_ten), [None; 3]);
}
