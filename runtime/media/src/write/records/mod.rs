//! A traffic record that can be trusted: crossings, counts by interval, and events.

mod clock;
mod csv;
mod interval;
mod journal;
mod ledger;
mod newer;
mod rows;
#[cfg(test)]
mod tests;
mod totals;

use std::time::Duration;

use lenslet_core::{About, Binding, Context, Error, Needs, Setup, Shape, Sink, Value, Values};
use lenslet_operators::traffic::Tally;

use self::{
    clock::{Clock, Moment},
    journal::{MAX_WAITING_BYTES, Place},
    ledger::Ledger,
};
use super::{Reopening, destination, disk::is_live};

const SITE: Value<String> = Value::text("site", "", "The name of the place, for every record");
const INTERVAL: Value<usize> =
    Value::whole("interval", 900, [1, 86_400], "Of the counts; it must divide a day").unit("s").binding(Binding::Start);
const FILE: Value<String> =
    Value::text("file", "*", "The files' names in the output folder; `*` stands for crossings, counts and events");
const KEEP_DAYS: Value<usize> =
    Value::whole("keep_days", 0, [0, 36_500], "Files of days longer ago are deleted; 0 keeps them all")
        .binding(Binding::Start);

const MAX_SITE_BYTES: usize = 200;

/// Appends a counter's crossings, its counts by interval and its events to daily files, as JSON Lines and as CSV.
pub struct TrafficRecords {
    clock: Clock,
    ledger: Reopening<Ledger>,
}

impl Sink for TrafficRecords {
    type Input<'a> = &'a Tally;
    const ABOUT: About =
        About::new("traffic_records", "Keeps crossings, counts by interval and events, in daily files")
            .values(&[SITE.spec(), INTERVAL.spec(), FILE.spec(), KEEP_DAYS.spec()])
            .blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(3 * MAX_WAITING_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let (site, seconds, file) = (setup.values.get(&SITE), setup.values.get(&INTERVAL), setup.values.get(&FILE));
        let start = setup.run.start.as_deref().map(Moment::from_flag).transpose()?;
        if site.len() > MAX_SITE_BYTES || site.contains(char::is_control) {
            return Err(Error::input(format!("`site` must be one line of at most {MAX_SITE_BYTES} bytes; shorten it")));
        } else if 86_400 % seconds != 0 {
            return Err(Error::input(format!(
                "an `interval` of {seconds} s does not divide a day; give 60, 300, 900 or the like"
            )));
        }
        let Some(pattern) = destination(setup, &FILE, "_*") else { return Ok(None) };
        let place = Place::new(&pattern, setup.values.get(&KEEP_DAYS)).ok_or_else(|| {
            Error::input(format!("`file` cannot be {file:?}; put a `*` in its name, as in \"north_*\""))
        })?;

        let site = site.to_owned();
        let mut ledger = Reopening::open(setup, move || Ledger::open(&place, &site, seconds))?;
        let clock = if start.is_none() && is_live(setup) {
            Clock::wall()
        } else {
            // Its dates depend on what the record holds, so it cannot begin without that.
            let ledger = ledger.at(Duration::ZERO, |_| true)?;
            Clock::Fixed(match start {
                Some(start) => ledger.expect_recording(start).map(|()| start)?,
                None => ledger.expect_undated(),
            })
        };
        Ok(Some(Self { clock, ledger }))
    }

    fn write(&mut self, cx: &mut Context<'_>, tally: &Tally) -> Result<(), Error> {
        // Once it is open, it keeps rows for a disk that is away, and finds its files again by itself.
        let (ledger, step) = (self.ledger.at(cx.header().time, |_| true)?, self.clock.follow_step());
        ledger.record(self.clock.origin(), cx.header().time, tally, step);
        cx.overflowed(ledger.take_lost());
        ledger.flush()
    }

    fn close(&mut self) -> Result<(), Error> {
        self.ledger.opened().map_or(Ok(()), |ledger| ledger.close(self.clock.span_so_far()))
    }
}
