//! Taking one stream from a box, by hand.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use lenslet::{Error, Stop};
use lenslet_boards::host::Signals;
use lenslet_link::{Description, Encoding, Event, Listing, Peer, Region, Request, Restart, TakeOptions, Taker};
use lenslet_settings::suggest;

use super::{Host, outputs::Output};

/// The longest wait between looks at the request to stop.
const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, clap::Args)]
pub(crate) struct Tap {
    #[command(flatten)]
    host: Host,
    /// Its name, as `lenslet streams` lists it
    stream: String,
    /// A recording (NAME.rec), or pictures (such as shots/{frame}.png), to save instead of printing
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop after this many tuples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Only this part, in fractions of the frame
    #[arg(long, value_name = "LEFT,TOP,WIDTH,HEIGHT", value_parser = four::<f64>, group = "part")]
    region: Option<[f64; 4]>,
    /// Only this part, in pixels
    #[arg(long, value_name = "LEFT,TOP,RIGHT,BOTTOM", value_parser = four::<u32>, group = "part")]
    pixels: Option<[u32; 4]>,
    /// Only this part of a geographic band
    #[arg(long, value_name = "WEST,SOUTH,EAST,NORTH", value_parser = four::<f64>, group = "part")]
    #[arg(allow_hyphen_values = true)]
    degrees: Option<[f64; 4]>,
    /// At most this many tuples a second
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    /// The payload of this many tuples ago
    #[arg(long, value_name = "TUPLES", default_value_t = 0)]
    delay: u32,
    /// Ask for frames as JPEG, for a slow link
    #[arg(long)]
    jpeg: bool,
    /// Be the one subscriber of a lossless stream, instead of watching it
    #[arg(long)]
    lossless: bool,
}

fn four<T: std::str::FromStr>(text: &str) -> Result<[T; 4], &'static str> {
    let numbers: Option<Vec<T>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("give four numbers, with commas between them")
}

impl Tap {
    pub(super) fn run(self) -> Result<()> {
        let (endpoint, peer) = self.host.connect()?;
        let listing = self.listing(&peer)?;
        let request = self.request(&listing.description);
        // What is made of a lossless stream is lossless too.
        let lossless = self.lossless || listing.lossless && request.is_some();
        let options = TakeOptions { from: self.host.whom(), lossless, request, queue: 64, ..TakeOptions::latest() };
        let mut taker = endpoint.take(&self.stream, options)?;

        let (stop, mut output) = (Stop::default(), None);
        let _signals = Signals::catch(&stop)?;
        let followed = self.follow(&mut taker, &listing.description, &stop, &mut output);
        let closed = output.map_or(Ok(()), Output::close);
        Ok(followed.and(closed)?)
    }

    fn listing<'a>(&self, peer: &'a Peer) -> Result<&'a Listing, Error> {
        peer.streams.iter().find(|listing| listing.name == self.stream).ok_or_else(|| {
            let names: Vec<_> = peer.streams.iter().map(|listing| listing.name.as_str()).collect();
            let remedy = if names.is_empty() { "it publishes nothing".into() } else { suggest(&self.stream, &names) };
            Error::input(format!("`{}` has no stream `{}`; {remedy}", peer.node, self.stream))
        })
    }

    fn request(&self, whole: &Description) -> Option<Request> {
        let pixels = self.pixels.map(|[x, y, right, bottom]| [x, y, right.saturating_sub(x), bottom.saturating_sub(y)]);
        let region = self.region.map(Region::Fractions).or(pixels.map(Region::Pixels));
        let request = Request {
            region: region.or(self.degrees.map(Region::Degrees)),
            rate_hz: self.rate,
            delay: self.delay,
            encoding: (self.jpeg && whole.encoding != Encoding::Jpeg).then_some(Encoding::Jpeg),
        };
        Some(request).filter(|request| *request != Request::default())
    }

    fn follow(
        &self,
        taker: &mut Taker,
        whole: &Description,
        stop: &Stop,
        output: &mut Option<Output>,
    ) -> Result<(), Error> {
        let (began, mut tuples, mut is_away) = (Instant::now(), 0, false);
        while !stop.is_requested() && Some(tuples) != self.count {
            match (taker.receive(TICK)?, output.as_mut()) {
                (Some(Event::Begin(origin)), open) => {
                    let mut description = origin.description;
                    // The size of a region in degrees is not told beforehand.
                    if description.shape[0] == 0 {
                        description.shape = whole.shape;
                    }
                    match open {
                        Some(open) if open.description == description => {}
                        Some(_) => return Err(Error::failed("the stream came back in another form; tap it again")),
                        None => *output = Some(Output::open(self.out.as_deref(), &self.stream, description, stop)?),
                    }
                }
                (Some(Event::Tuple(tuple)), Some(output)) => {
                    let Some(bytes) = tuple.bytes else {
                        return Err(Error::input("the picture shows nothing of that region; ask for another"));
                    };
                    output.write(tuple.header, bytes)?;
                    (tuples, is_away) = (tuples + 1, false);
                }
                (Some(Event::Gap(gap)), Some(output)) => {
                    eprintln!("warning: tuples missing before frame {}: {}", gap.sequences.end, gap.tuples);
                    output.gap(gap.tuples);
                }
                (Some(Event::Restart(Restart::Sender)), _) => eprintln!("warning: the box started again"),
                (Some(Event::End), _) => break,
                (None, None) if began.elapsed() > self.host.timeout() => taker.origin().map(drop)?,
                (None, Some(_)) if !is_away => {
                    is_away = taker.origin().inspect_err(|absence| eprintln!("warning: waiting: {absence}")).is_err();
                }
                _ => {}
            }
        }
        Ok(())
    }
}
