//! Any bytes, as a clip that was cut short: its JSON file and its Matroska.

use std::fs::{self, File};

use lenslet_kernels::Size;

use super::{MARK, VERSION, clip, file, list, listing, matroska::Extent};
use crate::fuzz::kit::{Folder, Parser, joined, parts, text};

const ID: &str = "clips/20260504T073000Z-0";

pub(crate) const CLIP: Parser = ("stored/clip", mend, || {
    let (mut extent, mut record, mut video) = (Extent::default(), Vec::new(), Vec::new());
    for time_ms in [0, 40, 80] {
        extent = extent.with(Size::new(8, 8), time_ms, b"\xff\xd8a\xff\xd9", &mut record);
        video.extend(&record);
    }
    let note = format!(r#"{{"version":{VERSION},"start":"2026-05-04T07:30:00Z","label":"a","complete":false}}"#);
    vec![joined([format!("{ID}.mkv").into_bytes(), note.into(), video])]
});

/// The first part is what the console is asked for.
fn mend(bytes: &[u8]) -> bool {
    let (out, [asked, note, video]) = (Folder::new(), parts(bytes));
    fs::create_dir(out.0.join("clips")).unwrap();
    out.file(&format!("clips/{MARK}"), &[]);
    let [path, ..] =
        [("mkv", video), ("json", note), ("jpg", &[])].map(|(end, own)| out.file(&format!("{ID}.{end}"), own));
    assert!(file(&out.0, &text(asked)).is_none_or(|served| served.with_extension("mkv") == path));
    assert!(list(&out.0, Some(&text(asked)), 2).len() <= 1);

    let Some(note) = listing::note(&out.0, ID).filter(listing::is_own) else { return false };
    clip::mend(&out.0.join(ID), note).unwrap();
    let Ok(mended) = File::open(path) else { return false };
    assert_eq!(Extent::of(&mended).unwrap().bytes, mended.metadata().unwrap().len());
    list(&out.0, None, 2).len() == 1
}
