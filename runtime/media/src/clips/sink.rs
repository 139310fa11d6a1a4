//! The `clips` sink: its values, and its two ways to reach the disk.

use std::{
    marker::PhantomData,
    sync::{Arc, Condvar, Mutex, mpsc},
    thread,
    time::Duration,
};

use lenslet_core::{About, Binding, Context, Error, Needs, Payload, Setup, Shape, Sink, Value, Values};
use lenslet_kernels::convert;
use lenslet_operators::payload::{Frame, bound};
use serde::Serialize;

use super::{
    Calendar,
    listing::is_folder_name,
    matroska::MAX_JPEG_BYTES,
    recorder::{Recorder, Rules, THUMBNAIL},
    shelf::Limits,
    spool::{Shared, Spool},
    writer::Writer,
};
use crate::write::{News, destination, disk::is_live};

const FILE: Value<String> = Value::text("file", "", "Its folder's name in the output folder; OPERATOR if empty");
const BEFORE: Value<f32> =
    Value::number("before", 5.0, [0.0, 600.0], "A clip begins this long before its event").unit("s");
const AFTER: Value<f32> =
    Value::number("after", 5.0, [0.0, 3600.0], "It ends this long after its last event").unit("s");
const LONGEST: Value<f32> =
    Value::number("longest", 120.0, [1.0, 3600.0], "At this length it goes on as another clip").unit("s");
const RATE: Value<f32> = Value::number("rate", 15.0, [0.1, 240.0], "The most that are kept").unit("frames a second");
const QUALITY: Value<usize> = Value::whole("quality", 75, [1, 100], "Of JPEG: higher is finer and larger");
const LABEL: Value<String> = Value::text("label", "", "Of every clip; if empty, the event's zone, line or type");
const REPEATS: Value<bool> = Value::flag("repeats", false, "A result that equals the last frame's is an event too");
const MEMORY_MB: Value<usize> =
    Value::whole("memory_mb", 16, [1, MAX_JPEG_BYTES / 1_000_000], "For the time before an event, and for a slow disk")
        .unit("MB")
        .binding(Binding::Build);
const KEEP_DAYS: Value<usize> =
    Value::whole("keep_days", 14, [0, 36_500], "Older clips are deleted; 0 keeps them all").binding(Binding::Start);
const QUOTA_MB: Value<f32> =
    Value::number("quota_mb", 2000.0, [0.01, 1e8], "The oldest clips are deleted to stay below this")
        .unit("MB")
        .binding(Binding::Start);
const KEEP_FREE_MB: Value<f32> = Value::number(
    "keep_free_mb",
    200.0,
    [0.0, 1e8],
    "And to leave this much of the disk, or a tenth if less, to other files",
)
.unit("MB")
.binding(Binding::Start);

/// How long the end of a run waits for a disk that does not answer.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_LABEL_BYTES: usize = 100;

/// Saves the video around each event of a second stream.
///
/// An event is a result that is not empty, and is not the one that came with the last frame.
pub struct Clips<T>(Box<Station>, PhantomData<fn(&T)>);

impl<T: Payload + Serialize> Sink for Clips<T> {
    type Input<'a> = (Option<&'a Frame>, Option<&'a T>);
    const ABOUT: About = About::new("clips", "Saves the video around each event, from before it to after it")
        .ports(&["frame", "events"])
        .values(&[
            FILE.spec(),
            BEFORE.spec(),
            AFTER.spec(),
            LONGEST.spec(),
            RATE.spec(),
            QUALITY.spec(),
            LABEL.spec(),
            REPEATS.spec(),
            MEMORY_MB.spec(),
            KEEP_DAYS.spec(),
            QUOTA_MB.spec(),
            KEEP_FREE_MB.spec(),
        ])
        .blocks();

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        // A copy for the encoder and its rows; one JPEG on each side of the ring, and its record; a thumbnail.
        let encoding = 2 * Frame::heap_bytes(inputs[0]) + 64 * inputs[0].width;
        let thumbnail = 3 * THUMBNAIL.area() + convert::scratch_bytes(bound(inputs[0]), THUMBNAIL);
        Needs::default().state(Spool::heap_bytes(ring_bytes(values)) + encoding + thumbnail)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Station::open(setup)?.map(|station| Self(Box::new(station), PhantomData)))
    }

    fn write(&mut self, cx: &mut Context<'_>, (frame, result): Self::Input<'_>) -> Result<(), Error> {
        self.0.write(cx, frame, result.map(News::of).transpose()?.flatten(), T::NAME)
    }

    fn close(&mut self) -> Result<(), Error> {
        self.0.close()
    }
}

fn ring_bytes(values: &Values) -> usize {
    values.max(&MEMORY_MB) * 1_000_000
}

enum Disk {
    /// A recording waits for the disk, and so loses nothing and is repeatable.
    Awaited(Box<Writer>),
    /// This is disconnected when the writer's thread ends.
    Apart(mpsc::Receiver<()>),
}

/// All that does not depend on the type of the events.
struct Station {
    shared: Arc<Shared>,
    disk: Disk,
    recorder: Recorder,
    last: Option<News>,
    /// The label of an event that has had no frame yet.
    pending: Option<String>,
    counted: u64,
    /// Of the settings that the last frame was made with.
    generation: u32,
}

impl Station {
    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let (values, calendar) = (setup.values, Calendar::of(setup)?);
        let (file, label) = (values.get(&FILE), values.get(&LABEL));
        if !file.is_empty() && !is_folder_name(file) {
            let remedy = "give one folder's name, of letters, digits, `-` and `_`; it may be a link to another disk";
            return Err(Error::input(format!("`file` cannot be {file:?}; {remedy}")));
        } else if label.len() > MAX_LABEL_BYTES || label.contains(char::is_control) {
            return Err(Error::input(format!(
                "`label` must be one line of at most {MAX_LABEL_BYTES} bytes; shorten it"
            )));
        }
        let Some(folder) = destination(setup, &FILE, "") else { return Ok(None) };
        let (is_live, days) = (is_live(setup), values.get(&KEEP_DAYS) as u64);
        let bytes = |value| (f64::from(values.get(value)) * 1e6) as u64;
        // A recording's dates say nothing of how long its clips have been kept.
        let age = (days > 0 && matches!(calendar, Calendar::Wall)).then(|| Duration::from_secs(days * 86_400));
        let limits = Limits { age, quota_bytes: bytes(&QUOTA_MB), keep_free_bytes: bytes(&KEEP_FREE_MB) };

        let spool = Mutex::new(Spool::new(setup.name, ring_bytes(values)));
        let (shared, mut writer) =
            (Arc::new(Shared { spool, changed: Condvar::new() }), Writer::new(folder, limits, is_live));
        let disk = if is_live {
            let ((alive, ended), shared) = (mpsc::channel(), shared.clone());
            let thread = thread::Builder::new().name("clip writer".into()).spawn(move || {
                writer.run(&shared);
                drop(alive);
            });
            thread
                .map(|_| Disk::Apart(ended))
                .map_err(|error| Error::failed(format!("cannot start a thread: {error}")))?
        } else {
            writer.tidy();
            Disk::Awaited(Box::new(writer))
        };
        Ok(Some(Self {
            shared,
            disk,
            recorder: Recorder::new(setup.name, calendar),
            last: None,
            pending: None,
            counted: 0,
            generation: 0,
        }))
    }

    fn write(
        &mut self,
        cx: &mut Context<'_>,
        frame: Option<&Frame>,
        news: Option<News>,
        kind: &str,
    ) -> Result<(), Error> {
        // A latest edge gives the same result with every frame, until there is another.
        if let Some(news) = news.as_ref().filter(|&news| cx.get(&REPEATS) || Some(news) != self.last.as_ref()) {
            let own = Some(cx.get(&LABEL)).filter(|label| !label.is_empty()).map(String::from);
            self.pending.get_or_insert_with(|| own.or_else(|| news.label()).unwrap_or_else(|| kind.into()));
        }
        self.last = news;
        let Some(frame) = frame else { return Ok(()) };
        // The change may be a new privacy mask, and no later clip must show what that hides.
        let generation = cx.edits();
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.shared.lock().withhold_past();
        }

        let [before, after, longest] = [BEFORE, AFTER, LONGEST].map(|value| Duration::from_secs_f32(cx.get(&value)));
        let (period, quality) = (Duration::from_secs_f32(cx.get(&RATE).recip()), cx.get(&QUALITY) as u8);
        let rules = Rules { before, after, longest, period, quality };
        if self.recorder.record(&self.shared, (frame, cx.header().time), self.pending.take(), rules)? {
            self.wake();
        }
        let lost = self.shared.lock().lost;
        cx.overflowed((lost - std::mem::replace(&mut self.counted, lost)) as usize);
        Ok(())
    }

    fn wake(&mut self) {
        match &mut self.disk {
            Disk::Awaited(writer) => writer.catch_up(&self.shared),
            Disk::Apart(_) => self.shared.changed.notify_one(),
        }
    }

    fn end(&mut self) {
        let mut spool = self.shared.lock();
        spool.close();
        spool.is_closed = true;
        drop(spool);
        self.wake();
    }

    fn close(&mut self) -> Result<(), Error> {
        self.end();
        match &self.disk {
            Disk::Apart(ended) if ended.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) => {
                log::warn!("the disk does not answer, so the last clip is left to be mended at the next start");
                Ok(())
            }
            Disk::Awaited(_) if self.shared.lock().lost > 0 => {
                Err(Error::failed("some frames could not be saved, as was said above; the other results are whole"))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Station {
    fn drop(&mut self) {
        self.end();
    }
}
