mod files;
mod keeping;
mod timing;

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use lenslet_core::{Context, Error, Header, Payload, Run, Setting, Setup, Shape, Sink, Values};
use lenslet_kernels::Size;
use lenslet_operators::payload::{Frame, RawFrame};
use serde_json::Value;
use tempfile::TempDir;

use super::*;

/// A sink whose events are numbers, fed with flat frames at 10 a second whose level is their number.
struct Rig {
    sink: Clips<u64>,
    values: Values,
    size: Size,
    generation: u32,
    overflows: usize,
}

impl Rig {
    fn open(out: &Path, recorded: bool, settings: &[(&str, Setting)]) -> Result<Self, Error> {
        let (mut values, mut run) = (Values::defaults(&Clips::<u64>::ABOUT), Run::default());
        for (name, setting) in
            [("before", 1.into()), ("after", 2.into()), ("memory_mb", 1.into())].iter().chain(settings)
        {
            values.set(name, setting.clone()).unwrap();
        }
        run.out = Some(out.to_str().unwrap().into());
        run.start = recorded.then(|| "2026-05-04T07:30:00Z".into());
        let mut setup = Setup::new("clips", &values, &run);
        setup.recorded = recorded;
        Ok(Self { sink: Clips::open(&setup)?.unwrap(), values, size: Size::new(16, 16), generation: 0, overflows: 0 })
    }

    fn recorded(out: &TempDir, settings: &[(&str, Setting)]) -> Self {
        Self::open(out.path(), true, settings).unwrap()
    }

    fn play(&mut self, frames: Range<u64>, result: impl Fn(u64) -> Option<u64>) -> &mut Self {
        let mut frame = Frame::with_shape(Shape::picture(self.size.width, self.size.height));
        for number in frames {
            let mut plane = frame.write_grey(self.size);
            (0..self.size.height).for_each(|y| plane.row_mut(y).fill(number as u8));
            let mut header = Header::new(number, Duration::from_millis(100 * number));
            header.generation = self.generation;
            let mut cx = Context::new(header, &self.values, &mut []);
            self.sink.write(&mut cx, (Some(&frame), result(number).as_ref())).unwrap();
            self.overflows += cx.overflows();
        }
        self
    }

    fn close(&mut self) {
        self.sink.close().unwrap();
    }
}

fn at(frames: &[u64]) -> impl Fn(u64) -> Option<u64> {
    |frame| frames.contains(&frame).then_some(frame + 1)
}

/// The oldest first.
fn clips(out: &TempDir) -> Vec<Value> {
    list(out.path(), None, 1000).into_iter().rev().collect()
}

fn path(out: &TempDir, clip: &Value, extension: &str) -> PathBuf {
    file(out.path(), &format!("{}.{extension}", clip["id"].as_str().unwrap())).unwrap()
}

/// The level of each JPEG in a file.
fn levels(path: &Path) -> Vec<u8> {
    let (bytes, mut frame) = (fs::read(path).unwrap(), RawFrame::with_shape(Shape::default()));
    let starts = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&[0xff, 0xd8, 0xff]));
    let level = |at: usize| {
        let end = at + bytes[at..].windows(2).position(|pair| pair == [0xff, 0xd9]).unwrap() + 2;
        crate::decode_jpeg(&bytes[at..end], Size::new(999, 999), &mut frame).unwrap();
        frame.planes()[0].row(0)[0]
    };
    starts.map(level).collect()
}

/// The first and last frame of each clip, which must have all those between.
fn spans(out: &TempDir) -> Vec<[u8; 2]> {
    let span = |clip: &Value| {
        let levels = levels(&path(out, clip, "mkv"));
        assert!(levels.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(1)), "{levels:?}");
        [levels[0], levels[levels.len() - 1]]
    };
    clips(out).iter().map(span).collect()
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Makes the files of a clip of 10 kB in all, with no real video. Only its name dates it.
fn plant(folder: &Path, stem: &str) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join(MARK), "").unwrap();
    fs::write(folder.join(format!("{stem}.json")), r#"{"version": 1, "complete": true}"#).unwrap();
    fs::File::open(folder.join(format!("{stem}.json"))).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::write(folder.join(format!("{stem}.mkv")), vec![0; 10_000 - shelf::NOTE_BYTES as usize]).unwrap();
    fs::write(folder.join(format!("{stem}.jpg")), "").unwrap();
}
