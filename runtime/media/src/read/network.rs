//! A network camera, read through ffmpeg and connected to again whenever it fails.

use std::{
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Pace, Reading};
use lenslet_operators::payload::RawFrame;

use super::{
    Options, Reader, TICK,
    address::Address,
    bytes::Fault,
    decoding::Decoding,
    script::{Script, without_script},
};
use crate::ffmpeg;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// Allowed for the first frame on top of the stall time: ffmpeg starts, waits for a key frame and studies the stream.
const STARTING_TIME: Duration = Duration::from_secs(7);

enum Link {
    Up { decoding: Box<Decoding>, since: Instant },
    Down { until: Instant },
}

pub(super) struct Network {
    address: Address,
    options: Options,
    link: Link,
    pause: Duration,
    /// The present outage has been reported.
    is_out: bool,
    has_given_frames: bool,
}

impl Network {
    /// Succeeds even if the camera is absent, as it may well be when the box boots.
    pub(super) fn open(what: &str, options: &Options) -> Result<Self, Error> {
        let address = Address::resolve(what)?;
        if address.scheme() == "file" {
            return Err(Error::input("give the file's path, without `file://`").at(&address));
        }
        let link = connect(&address, options, true).map_err(|cause| Error::input(cause).at(&address))?;
        Ok(Self { address, options: options.clone(), link, pause: FIRST_PAUSE, is_out: false, has_given_frames: false })
    }

    fn go_down(&mut self, cause: &str) {
        // A camera that fails again straight after each connection must not be hammered.
        if matches!(self.link, Link::Up { since, .. } if !self.is_out && since.elapsed() > LONGEST_PAUSE) {
            self.pause = FIRST_PAUSE;
        }
        if !std::mem::replace(&mut self.is_out, true) {
            log::warn!("{}: {cause}; trying again until it answers", self.address);
        }
        self.link = Link::Down { until: Instant::now() + self.pause };
        self.pause = (2 * self.pause).min(LONGEST_PAUSE);
    }
}

fn connect(address: &Address, options: &Options, is_first: bool) -> Result<Link, String> {
    let patience = options.stall + STARTING_TIME;
    // Later than our own deadline. It ends an ffmpeg whose parent was killed while the camera was silent.
    let timeout = (2 * patience).as_micros().min(i32::MAX as u128).to_string();
    let mut arguments = Vec::new();
    match address.scheme().as_str() {
        // To an older ffmpeg, RTSP's `-timeout` means to listen for a connection.
        "rtsp" | "rtsps" if ffmpeg::is_recent()? => arguments.extend(["-rtsp_transport", "tcp", "-timeout", &timeout]),
        "rtsp" | "rtsps" => arguments.extend(["-rtsp_transport", "tcp"]),
        _ => arguments.extend(["-rw_timeout", &timeout]),
    }
    let all: Vec<_> = arguments.iter().copied().chain(options.ffmpeg_args.iter().map(String::as_str)).collect();
    let script = match ffmpeg::is_recent()? {
        true => Script::new(&address.scheme(), address.revealed(), &all),
        false => Err("this ffmpeg is older than 5.1".into()),
    };
    let mut decoding = Box::new(match script {
        Ok(script) if address.has_secrets() => Decoding::start_script(&script, options)?,
        script => {
            if let Some(why) = script.err().filter(|_| is_first && address.has_secrets()) {
                log::warn!(
                    "{address}: other users of this box can see the whole address among ffmpeg's arguments: {why}"
                );
            }
            Decoding::start(address.revealed().as_ref(), &arguments, false, options)?
        }
    });
    let (since, address) = (Instant::now(), address.clone());
    decoding.bytes.deadline = Some(since + patience);
    decoding.ffmpeg().censor_with(move |words| address.censor(without_script(words)));
    Ok(Link::Up { decoding, since })
}

/// Whether ffmpeg's `words` say that it does not know an option or a protocol, which no retry will mend.
fn is_mistyped(words: &str) -> bool {
    words.contains("not found") && (words.contains("Option ") || words.contains("Protocol "))
}

/// Reads a frame if one begins to come within a tick.
fn poll_frame(decoding: &mut Decoding, frame: &mut RawFrame) -> Result<bool, Fault> {
    if !decoding.bytes.is_ready()? {
        return Ok(false);
    }
    if decoding.read_frame(frame)? { Ok(true) } else { Err(Fault::Cut) }
}

impl Reader for Network {
    fn pace(&self) -> Pace {
        Pace::Live
    }

    fn length(&self) -> Option<u64> {
        None
    }

    fn read(&mut self, frame: &mut RawFrame) -> Result<Reading, Error> {
        if self.options.stop.is_requested() {
            return Ok(Reading::End);
        }
        let decoding = match &mut self.link {
            Link::Up { decoding, .. } => decoding,
            Link::Down { until } => {
                match until.checked_duration_since(Instant::now()) {
                    Some(left) => thread::sleep(left.min(TICK)),
                    None => match connect(&self.address, &self.options, false) {
                        Ok(link) => self.link = link,
                        Err(cause) => self.go_down(&cause),
                    },
                }
                return Ok(Reading::NotYet);
            }
        };
        let cause = match poll_frame(decoding, frame) {
            Ok(false) => return Ok(Reading::NotYet),
            Ok(true) => {
                decoding.bytes.deadline = Some(Instant::now() + self.options.stall);
                self.has_given_frames = true;
                if std::mem::take(&mut self.is_out) {
                    log::info!("{}: frames are coming", self.address);
                }
                return Ok(Reading::Aged(Duration::ZERO));
            }
            Err(Fault::Stopped) => return Ok(Reading::End),
            Err(Fault::Bad(cause)) if !self.has_given_frames => return Err(Error::input(cause).at(&self.address)),
            Err(Fault::Bad(cause)) => cause,
            Err(Fault::Stalled) => format!("no frame came for {:?}", self.options.stall),
            Err(Fault::Cut) => {
                // Only for the rest of its log: that it failed is known.
                let _ = decoding.ffmpeg().finish(TICK);
                if decoding.video.is_some() { "the stream ended" } else { "cannot get video" }.into()
            }
        };
        let words = decoding.ffmpeg().last_words();
        if !self.has_given_frames && is_mistyped(&words) {
            return Err(Error::input(format!("check the address and `ffmpeg_args`{words}")).at(&self.address));
        }
        self.go_down(&(cause + &words));
        Ok(Reading::NotYet)
    }
}
