//! Which frames are kept, and where clips begin and end. All of it goes by the stream's own time.

use std::time::Duration;

use lenslet_core::{Error, Payload, Shape};
use lenslet_kernels::{
    Size,
    convert::{self, Orientation},
};
use lenslet_operators::{payload::Frame, simd};

use super::{
    Calendar,
    spool::{Cover, Shared},
};
use crate::write::JpegEncoder;

pub(super) const THUMBNAIL: Size = Size::new(240, 240);
const THUMBNAIL_QUALITY: u8 = 70;
/// Recordings round their times.
const LEEWAY: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) before: Duration,
    pub(super) after: Duration,
    pub(super) longest: Duration,
    pub(super) period: Duration,
    pub(super) quality: u8,
}

/// What is being recorded.
struct Take {
    label: String,
    until: Duration,
    /// The first frame's time and size, once there is a clip.
    clip: Option<(Duration, Size)>,
    /// Whether it goes on from a clip that could hold no more.
    is_sequel: bool,
}

pub(super) struct Recorder {
    name: String,
    calendar: Calendar,
    encoder: JpegEncoder,
    jpeg: Vec<u8>,
    /// When the next frame is due.
    due: Duration,
    take: Option<Take>,
    has_warned: bool,
}

impl Recorder {
    pub(super) fn new(name: &str, calendar: Calendar) -> Self {
        let (encoder, jpeg, due, take, has_warned) = Default::default();
        Self { name: name.into(), calendar, encoder, jpeg, due, take, has_warned }
    }

    /// Takes a frame, with the label of its `event` if it has one. Says whether the writer has work.
    pub(super) fn record(
        &mut self,
        shared: &Shared,
        (frame, time): (&Frame, Duration),
        event: Option<String>,
        rules: Rules,
    ) -> Result<bool, Error> {
        let was_recording = self.take.is_some();
        if self.take.take_if(|take| time > take.until + LEEWAY).is_some() {
            shared.lock().close();
        }
        if let Some(label) = event {
            self.take.get_or_insert(Take { label, until: time, clip: None, is_sequel: false }).until =
                time + rules.after;
        }
        let is_wanted = self.take.as_ref().is_some_and(|take| take.clip.is_none());
        // A quarter of a period early is on time, or jitter would halve the rate of a camera that has just this one.
        if frame.size().area() == 0 || (time + rules.period / 4 < self.due && !is_wanted) {
            return Ok(was_recording);
        }
        self.due = (self.due + rules.period).clamp(time + rules.period / 2, time + rules.period * 5 / 4);
        self.jpeg.clear();
        self.encoder.encode(frame, rules.quality, &mut self.jpeg)?;

        if let Some(take) = &mut self.take {
            let is_full = |&mut (began, size): &mut _| size != frame.size() || time + LEEWAY >= began + rules.longest;
            if take.clip.take_if(is_full).is_some() {
                take.is_sequel = true;
                shared.lock().close();
            }
        }
        if !shared.lock().push(time, frame.size(), &self.jpeg) {
            return Err(Error::input("one frame is larger than `memory_mb`; raise that, or lower `quality`"));
        }
        if let Some(take) = self.take.as_mut().filter(|take| take.clip.is_none()) {
            let (origin, thumbnail) = (self.calendar.date(Duration::ZERO, time), thumbnail(frame, &mut self.encoder)?);
            // Half of a short clip is left for the event.
            let before = if take.is_sequel { Duration::ZERO } else { rules.before.min(rules.longest / 2) };
            let (cover, since) =
                (Cover { label: take.label.clone(), thumbnail, origin }, time.saturating_sub(before + LEEWAY));
            let (began, is_all) = shared.lock().open(cover, since).unwrap_or((time, false));
            take.clip = Some((began, frame.size()));
            if is_all && began > since + 2 * rules.period && !std::mem::replace(&mut self.has_warned, true) {
                let (name, held) = (&self.name, time.saturating_sub(began).as_secs_f32());
                log::warn!("{name}: memory holds only {held:.1} s before an event; raise `memory_mb`, or lower `rate`");
            }
        }
        Ok(was_recording || self.take.is_some())
    }
}

fn thumbnail(frame: &Frame, encoder: &mut JpegEncoder) -> Result<Vec<u8>, Error> {
    let (size, mut jpeg) = (frame.size().shrunk_to(THUMBNAIL), Vec::new());
    let mut small = Frame::with_shape(Shape::picture(size.width, size.height));
    let mut scratch = vec![0; convert::scratch_bytes(frame.size(), size)];
    convert::to_rgb(simd(), frame.rgb().into(), Orientation::UPRIGHT, small.write_rgb(size), &mut scratch);
    encoder.encode(&small, THUMBNAIL_QUALITY, &mut jpeg).map(|()| jpeg)
}
