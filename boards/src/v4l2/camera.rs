//! A camera that nobody has to restart: whatever goes wrong, it says so once and is opened afresh until it works.

use std::{sync::Weak, time::Duration};

use lenslet_core::{Error, Reading};
use lenslet_operators::payload::{Memory, RawFrame};
use log::Level;

use super::{
    Options,
    controls::{self, Controls, Wanted},
    device::System,
    formats::Packing,
    modes::{self, Mode},
    notes::{Notes, label},
    queue::Queue,
    select::Selector,
    trouble::Trouble,
};

/// The longest wait in one read.
const TICK: Duration = Duration::from_millis(100);
/// The pause between attempts to open doubles from a tick up to this.
const MAX_PAUSE: Duration = Duration::from_secs(1);
/// Sensors settle, and some webcams think for seconds, before their first frame.
const WARM_UP: Duration = Duration::from_secs(3);
/// After this many outages in quick succession no more are logged, so that a loose plug does not fill the log.
const LOGGED_OUTAGES: u32 = 3;
/// Frames for this long end such a succession.
const STEADY: Duration = Duration::from_secs(10);

/// A V4L2 camera, whether or not it is there just now.
pub struct Camera {
    system: Box<dyn System>,
    selector: Selector,
    options: Options,
    wanted: Wanted,
    stream: Option<Stream>,
    retry_at: Duration,
    pause: Duration,
    /// When frames began to come, unless it has failed since.
    up_since: Option<Duration>,
    /// Since it was last steady.
    outages: u32,
    /// The buffers of closed streams that readers may still have.
    orphans: Vec<Weak<Memory>>,
    has_seen_damage: bool,
    pub(super) notes: Notes,
}

struct Stream {
    queue: Queue,
    interval: Duration,
    /// When it started, or last gave a good frame.
    since: Duration,
    has_given: bool,
    /// Whether frames have been lost since.
    has_lost: bool,
}

impl Camera {
    pub(super) fn open(
        system: Box<dyn System>,
        input: &str,
        options: Options,
        controls: Controls<'_>,
    ) -> Result<Self, Error> {
        controls::pairs(controls.others).map_err(Error::input)?;
        let mut camera = Self {
            system,
            selector: Selector::parse(input).map_err(|mistake| Error::input(mistake).at(input))?,
            options,
            wanted: Wanted::new(controls),
            stream: None,
            retry_at: Duration::ZERO,
            pause: TICK,
            up_since: Some(Duration::ZERO),
            outages: 0,
            orphans: Vec::new(),
            has_seen_damage: false,
            notes: Notes::new(input),
        };
        match camera.connect() {
            Err(trouble) if trouble.is_mistake() => return Err(Error::input(trouble).at(label(input))),
            Err(trouble) => camera.fail(&trouble),
            Ok(()) => {}
        }
        Ok(camera)
    }

    /// Sets the controls that have changed, now and after every reopen. One that the camera refuses is a warning.
    pub fn set_controls(&mut self, controls: Controls<'_>) {
        if self.wanted.is(controls) {
            return;
        }
        let before = std::mem::replace(&mut self.wanted, Wanted::new(controls));
        if let Some(stream) = &mut self.stream {
            for complaint in self.wanted.apply(&mut *stream.queue.device, Some(&before)) {
                self.notes.say(Level::Warn, complaint);
            }
        }
    }

    /// Reads the newest frame, or says [`Reading::NotYet`] within 100 ms. The stream has no end and no error.
    ///
    /// `frame` may be lent the driver's buffer, which goes back at the first read after [`RawFrame::release`].
    pub fn read(&mut self, frame: &mut RawFrame) -> Reading {
        frame.release();
        self.try_read(frame).unwrap_or_else(|trouble| {
            self.fail(&trouble);
            Reading::NotYet
        })
    }

    fn try_read(&mut self, frame: &mut RawFrame) -> Result<Reading, Trouble> {
        let Some(stream) = &mut self.stream else {
            match self.retry_at.saturating_sub(self.system.now()) {
                Duration::ZERO => self.connect()?,
                left => self.system.sleep(left.min(TICK)),
            }
            return Ok(Reading::NotYet);
        };

        stream.queue.give_back()?;
        if !stream.queue.has_frame() {
            stream.queue.collect(TICK, || self.system.now())?;
        }
        let mut lost = stream.queue.take_lost();
        if lost > 0 && stream.queue.has_frame() {
            return Ok(Reading::Lost(lost));
        }
        match stream.queue.take(frame, self.options.max_size) {
            Some(Ok(captured)) => {
                let now = self.system.now();
                (stream.since, stream.has_given, stream.has_lost) = (now, true, false);
                self.recover(now);
                return Ok(Reading::Aged(now.saturating_sub(captured)));
            }
            Some(Err(damage)) => {
                if !std::mem::replace(&mut self.has_seen_damage, true) {
                    self.notes.say(Level::Warn, format_args!("{damage}; such frames are dropped and counted"));
                }
                lost += 1;
            }
            None => {}
        }

        stream.has_lost |= lost > 0;
        let frame_time = stream.interval.max(Duration::from_secs_f32(self.wanted.exposure_ms() / 1000.0));
        let patience = self.options.stall.max(3 * frame_time) + if stream.has_given { Duration::ZERO } else { WARM_UP };
        if self.system.now().saturating_sub(stream.since) > patience {
            let trouble = if stream.has_lost { Trouble::OnlyBroken } else { Trouble::Silent };
            self.fail(&trouble);
        }
        Ok(if lost > 0 { Reading::Lost(lost) } else { Reading::NotYet })
    }

    fn connect(&mut self) -> Result<(), Trouble> {
        let (path, mut device) = self.selector.open(&*self.system)?;
        let asked @ Mode { code, size, rate } = modes::best(&*device, &self.options)?;
        let mut granted = device.set_format(code, size).map_err(Trouble::of("set the format"))?;
        // That worked, so no other program is streaming. A control such as a rotation can change the format.
        if self.wanted.prepare(&mut *device) {
            granted = device.set_format(code, size).map_err(Trouble::of("set the format"))?;
        }
        let packing = Packing::of(granted.code).ok_or_else(|| Trouble::Unreadable(vec![granted.code]))?;
        if granted.size.area() == 0 {
            return Err(Trouble::NoSignal);
        } else if !granted.size.fits(self.options.max_size) {
            return Err(Trouble::TooLarge(self.options.max_size));
        } else if granted.has_stacked_fields() {
            return Err(Trouble::StackedFields);
        }
        // After the format, which may change the rate.
        let granted_rate = device.set_rate(rate);

        let mut news =
            format!("\"{}\" at {} gives {} {}", device.identity().name, path.display(), granted.code, granted.size);
        news.extend(granted_rate.map(|rate| format!(" at {rate} a second")));
        let same_rate =
            granted_rate.is_none_or(|granted| (granted.per_second() / rate.per_second() - 1.0).abs() < 0.01);
        let as_asked = (granted.code, granted.size) == (code, size) && same_rate;
        news.extend((!as_asked).then(|| format!(", though it was asked for {asked}")));

        let mut queue = Queue::start(device, granted, packing)?;
        self.notes.say(if as_asked { Level::Info } else { Level::Warn }, news);
        // Some cameras reset their controls as they start.
        for complaint in self.wanted.apply(&mut *queue.device, None) {
            self.notes.say(Level::Warn, complaint);
        }
        let interval = Duration::from_secs_f32(granted_rate.unwrap_or(rate).per_second().recip());
        self.stream = Some(Stream { queue, interval, since: self.system.now(), has_given: false, has_lost: false });
        Ok(())
    }

    fn fail(&mut self, trouble: &Trouble) {
        self.orphans.extend(self.stream.take().into_iter().flat_map(|stream| stream.queue.close()));
        self.orphans.retain(|memory| memory.strong_count() > 0);
        let is_old_news = match trouble {
            Trouble::Absent => self.up_since.is_none(),
            // Before Linux 5.0, our own buffers keep the device busy until their readers are done.
            Trouble::Busy => !self.orphans.is_empty(),
            _ => false,
        };
        if !is_old_news {
            self.notes.say(Level::Warn, format_args!("{trouble} (trying again until it works)"));
        }
        (self.up_since, self.retry_at) = (None, self.system.now() + self.pause);
        self.pause = (2 * self.pause).min(MAX_PAUSE);
    }

    fn recover(&mut self, now: Duration) {
        let is_news = match self.up_since {
            Some(since) => now.saturating_sub(since) > STEADY && std::mem::take(&mut self.outages) > LOGGED_OUTAGES,
            None => {
                (self.up_since, self.pause, self.outages) = (Some(now), TICK, self.outages.saturating_add(1));
                if self.outages > LOGGED_OUTAGES {
                    self.notes.say(Level::Warn, "the camera keeps failing; check its cable and its power");
                }
                self.outages <= LOGGED_OUTAGES
            }
        };
        if is_news {
            self.notes.forget();
            self.notes.say(Level::Info, "frames are coming");
        }
    }
}
