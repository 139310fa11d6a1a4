//! Any text, as the traffic record that a run takes up.

use std::{fs, time::Duration};

use lenslet_core::{Context, Error, Header, Payload, Run, Setup, Shape, Sink, Values};
use lenslet_kernels::Size;
use lenslet_operators::traffic::{
    Tally,
    counting::{CountingLine, Crossing, Direction, LengthClass, Name},
};

use super::kit::{Folder, Parser, joined, parts};
use crate::write::records::TrafficRecords;

const FILES: [&str; 4] = ["events.jsonl", "counts.jsonl", "crossings.jsonl", "counts.csv"];

pub(super) const RECORDS: Parser = ("stored/records", records, || {
    let folder = Folder::new();
    count(&folder, "2026-05-04T07:30:00Z").unwrap();
    let files = FILES.map(|name| fs::read(folder.0.join(name)).unwrap());
    // As a clean end leaves them, and as a power cut does.
    vec![joined(files.clone()), joined([&[], &[], &files[2][..]])]
});

fn records(bytes: &[u8]) -> bool {
    let folder = Folder::new();
    FILES.iter().zip(parts::<4>(bytes)).for_each(|(name, text)| _ = folder.file(name, text));
    count(&folder, "2026-05-04T07:31:00Z").is_ok()
}

/// A run from `start`, in which one vehicle passes.
fn count(folder: &Folder, start: &str) -> Result<(), Error> {
    let (values, mut run) = (Values::defaults(&TrafficRecords::ABOUT), Run::default());
    (run.out, run.start) = (folder.flag(), Some(start.into()));
    let mut sink = TrafficRecords::open(&Setup::new("records", &values, &run))?.unwrap();
    let (mut tally, time) = (Tally::with_shape(Shape::picture(8, 8)), Duration::from_secs(1));
    (tally.picture, tally.watched) = (Size::new(8, 8), time);
    tally.layout.lines.push(CountingLine::new("main", [[0.0, 0.5], [1.0, 0.5]]));
    tally.crossings.push(Crossing {
        frame: 30,
        time,
        line: Name::new("main"),
        direction: Direction::Down,
        lane: Some(Name::new(1)),
        vehicle: 1,
        speed_kmh: Some(48.5),
        length_class: Some(LengthClass::Long),
    });
    sink.write(&mut Context::new(Header::new(30, time), &values, &mut []), &tally)?;
    sink.close()
}
