//! Frames and rasters as picture files.

use std::{
    fs,
    io::{self, Write},
    marker::PhantomData,
    path::{Path, PathBuf},
    time::Duration,
};

use lenslet_core::{About, Binding, Context, Error, Needs, Setup, Shape, Sink, Value, Values};
use lenslet_operators::payload::bound;

use super::{
    QUALITY,
    album::Album,
    disk::{self, Floor, unwritable},
    earlier::{EARLIER, Series, kept_bytes},
    picture::{Copied, Picture},
};
use crate::picture::Kind;

const NUMBER: &str = "{frame}";
const FILE: Value<String> = Value::text(
    "file",
    "",
    "Its extension chooses the format. With {frame} in it each is kept, else only the latest; OPERATOR/{frame} if empty",
);
const INTERVAL: Value<f32> =
    Value::number("interval", 0.0, [0.0, 86_400.0], "The time between pictures; 0 writes every frame").unit("s");
const QUOTA_MB: Value<f32> = Value::number(
    "quota_mb",
    1000.0,
    [0.01, 1e7],
    "Numbered pictures that are kept take at most this; the oldest are deleted",
)
.unit("MB")
.binding(Binding::Start);

/// Writes numbered pictures, or keeps one snapshot up to date. No file is ever seen half written.
pub struct Pictures<T> {
    pattern: String,
    /// If it keeps the numbered pictures of earlier runs.
    album: Option<Album>,
    picture: Copied,
    encoded: Vec<u8>,
    floor: Floor,
    /// Which interval of the stream's time the latest picture fell in.
    latest_slot: Option<u128>,
    /// The quality to write `picture` with, if it is newer than the snapshot.
    unwritten: Option<u8>,
    /// Of the latest picture. It stands until the next is due, so that the time between is not taken for a recovery.
    failure: Option<Error>,
    payload: PhantomData<fn(&T)>,
}

impl<T: Picture> Sink for Pictures<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = About::new("pictures", "Writes numbered pictures, or one snapshot")
        .values(&[FILE.spec(), INTERVAL.spec(), QUALITY.spec(), EARLIER.spec(), QUOTA_MB.spec()])
        .blocks();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        // The copy, the encoder's own output and the file, each at worst as large as the picture.
        Needs::default().state(3 * T::heap_bytes(inputs[0]) + 64 * bound(inputs[0]).width)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let name = setup.values.get(&FILE);
        let extension = extension_of(name, T::EXTENSIONS).ok_or_else(|| {
            let mut choices = T::EXTENSIONS.join(", .");
            if let Some(last) = choices.rfind(", ") {
                choices.replace_range(last..=last, " or");
            }
            Error::input(format!("`file` cannot be \"{name}\"; end it in .{choices}"))
        })?;
        if name.matches(NUMBER).count() > 1 {
            return Err(Error::input(format!("`file` cannot be \"{name}\"; write {NUMBER} once")));
        }
        let Some(path) = disk::destination(setup, &FILE, &format!("/{NUMBER}.{extension}")) else { return Ok(None) };
        let pattern = path.to_string_lossy().into_owned();
        let album = Series::of(&pattern, NUMBER).zip(kept_bytes(setup, &QUOTA_MB));
        let pictures = Self {
            album: album.map(|(series, quota_bytes)| Album::new(series, quota_bytes)),
            pattern,
            picture: Copied::new(extension),
            encoded: Vec::new(),
            floor: Floor::default(),
            latest_slot: None,
            unwritten: None,
            failure: None,
            payload: PhantomData,
        };
        // A recording should fail before any work is done. A live run tries again with each picture.
        if !disk::is_live(setup) {
            let (first, draft) = pictures.paths(0);
            disk::create(&draft).and_then(|_| fs::remove_file(&draft)).map_err(|error| unwritable(&first, &error))?;
        }
        Ok(Some(pictures))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: &T) -> Result<(), Error> {
        let (header, quality) = (cx.header(), cx.get(&QUALITY) as u8);
        // Both are rounded, so that a frame which is due exactly on paper is not missed by a nanosecond.
        let interval = (f64::from(cx.get(&INTERVAL)) * 1e3).round() as u128;
        let slot = (header.time + Duration::from_micros(500)).as_millis().checked_div(interval);
        if slot.is_none() || slot != self.latest_slot {
            self.latest_slot = slot;
            input.copy_to(&mut self.picture);
            self.failure = self.save(header.sequence, quality).err();
        } else if !self.pattern.contains(NUMBER) {
            input.copy_to(&mut self.picture);
            self.unwritten = Some(quality);
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn close(&mut self) -> Result<(), Error> {
        let saved = self.unwritten.map_or(Ok(()), |quality| self.save(0, quality));
        // A disk that was already failing has been reported.
        if self.failure.is_some() { Ok(()) } else { saved }
    }
}

/// The one of `known` that a file of this `name` is written in.
fn extension_of(name: &str, known: &[&'static str]) -> Option<&'static str> {
    if matches!(name, "" | disk::OFF) {
        return Some(known[0]);
    }
    let (given, kind) = (Path::new(name).extension()?, Kind::of_name(Path::new(name)));
    known
        .iter()
        .copied()
        .find(|own| given.eq_ignore_ascii_case(own) || kind.is_some() && kind == Kind::of_extension(own))
}

impl<T: Picture> Pictures<T> {
    /// Where a picture goes, and the hidden file beside it in which it is written first.
    fn paths(&self, frame: u64) -> (PathBuf, PathBuf) {
        let path = PathBuf::from(self.pattern.replace(NUMBER, &format!("{frame:06}")));
        let draft = path.with_file_name(format!(".{}.part", path.file_name().unwrap_or_default().display()));
        (path, draft)
    }

    fn save(&mut self, frame: u64, quality: u8) -> Result<(), Error> {
        self.unwritten = None;
        self.encoded.clear();
        T::encode(&self.picture, quality, &mut self.encoded)?;
        let number = self.album.as_mut().map_or(frame, |album| album.number(frame));
        let (path, draft) = self.paths(number);
        self.store(&draft).and_then(|()| fs::rename(&draft, &path)).map_err(|error| {
            // It may never have been made.
            let _ = fs::remove_file(&draft);
            unwritable(&path, &error)
        })?;
        self.album.iter_mut().for_each(|album| album.add(number));
        Ok(())
    }

    fn store(&mut self, path: &Path) -> io::Result<()> {
        let mut file = disk::create(path)?;
        self.floor.claim(&file, self.encoded.len() as u64)?;
        file.write_all(&self.encoded)
    }
}
