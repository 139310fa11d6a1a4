//! Turning tallies into rows. Within a file time never runs backwards, and each interval stands once.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use lenslet_core::Error;
use lenslet_kernels::Size;
use lenslet_operators::traffic::{
    Tally,
    counting::{CountingLine, Crossing, Event, EventKind},
};

use super::{
    clock::{DAY, Moment, SECOND, micros},
    interval::Interval,
    journal::{Journal, Place},
    newer,
    rows::{CountRow, CrossingRow, EventRow, VERSION, rounded},
    totals::Totals,
};

/// A longer gap is not filled with rows. It is more likely a clock that was never set than an outage.
const MAX_FILLED: i64 = 7 * DAY;
const MAX_FILLED_INTERVALS: i64 = 2016;
/// Labels stand still for a clock that goes back by less. After more, new files are begun.
const MAX_WAIT: i64 = 60 * SECOND;
/// Times before this are those of recordings that were given no date.
const UNDATED: Moment = Moment(365 * DAY);
/// What is written reaches the disk this soon.
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Ledger {
    site: String,
    length: i64,
    crossings: Journal<CrossingRow>,
    counts: Journal<CountRow>,
    events: Journal<EventRow>,
    open: Option<Interval>,
    /// The rows that an earlier run wrote for the open interval.
    written: Vec<CountRow>,
    /// Later intervals, of which a power cut has left only the crossings.
    recovered: BTreeMap<Moment, Interval>,
    /// The earliest time that the files covered when they were opened.
    earliest: Option<Moment>,
    /// The latest time in the record.
    latest: Option<Moment>,
    /// The latest time in the files that were put away because the clock was behind them.
    put_away_until: Option<Moment>,
    /// A recording is passed over up to this time, because the record holds it already.
    recorded_until: Option<Moment>,
    /// The record is of an earlier recording with no date, as this one is, and is put away at the first frame.
    is_superseded: bool,
    totals: Totals,
    has_begun: bool,
    has_passed_over: bool,
    lines: Vec<CountingLine>,
    picture: Size,
    unsynced_since: Option<Instant>,
}

impl Ledger {
    /// Takes up the record at `place` where the last run left it. Another site's is finished and put away.
    pub(super) fn open(place: &Place, site: &str, interval_s: usize) -> Result<Self, Error> {
        newer::put_away(place)?;
        let mut ledger = Self::resume(place, interval_s as i64 * SECOND)?;
        if ledger.latest.is_some() && ledger.site != site {
            log::warn!("the record is of the site {:?}, so its files are put away, and new ones begun", ledger.site);
            ledger.begin_again();
            ledger.write(true)?;
            ledger = Self::resume(place, ledger.length)?;
        }
        Ok(Self { site: site.into(), ..ledger })
    }

    /// The record as it is on disk, with the site of its last row.
    fn resume(place: &Place, length: i64) -> Result<Self, Error> {
        let (mut site, mut earliest, mut latest, mut ended) = (String::new(), None, None, None);
        let events = Journal::open(place, |row: EventRow| {
            // Any other first event is of a run that came over midnight.
            let has_started = row.event.event == EventKind::Started;
            earliest.get_or_insert(if has_started { row.time } else { row.time.floor(DAY) });
            ended = ended.max((row.event.event == EventKind::Ended).then_some(row.time));
            (site, latest) = (row.site, latest.max(Some(row.time)));
        })?;
        let mut covers = |time: Moment| earliest = Some(earliest.map_or(time, |earliest| earliest.min(time)));
        let (mut written, observed) =
            (Vec::<CountRow>::new(), |row: &CountRow| (row.observed_s * SECOND as f64) as i64);
        let counts = Journal::open(place, |row: CountRow| {
            if row.vehicles.is_some() {
                covers(row.end + -observed(&row));
            }
            site.clone_from(&row.site);
            written.retain(|other| other.start == row.start);
            written.push(row);
        })?;
        latest = latest.max(written.iter().map(|row| row.start + observed(row)).max());
        let (mut open, mut recovered) = (written.first().map(Interval::like), BTreeMap::new());
        let crossings = Journal::open(place, |row: CrossingRow| {
            covers(row.time);
            latest = latest.max(Some(row.time));
            match &mut open {
                Some(open) if row.time < open.start => {}
                Some(open) if row.time < open.end => open.count(&row),
                // A run that ended wrote its counts, so they have been moved away.
                None if Some(row.time) <= ended => {}
                _ => {
                    let start = row.time.floor(length).max(open.as_ref().map_or(Moment(0), |open| open.end));
                    recovered.entry(start).or_insert_with(|| Interval::new(start, length)).count(&row);
                }
            }
            site = row.site;
        })?;
        open.iter_mut().for_each(|open| written.iter().for_each(|row| open.resume(row)));
        Ok(Self {
            site,
            length,
            crossings,
            counts,
            events,
            open: open.or_else(|| recovered.pop_first().map(|(_, first)| first)),
            written,
            recovered,
            earliest,
            latest,
            put_away_until: None,
            recorded_until: None,
            is_superseded: false,
            totals: Totals::default(),
            has_begun: false,
            has_passed_over: false,
            lines: Vec::new(),
            picture: Size::default(),
            unsynced_since: None,
        })
    }

    /// Makes sure that a recording from `start` counts nothing a second time.
    pub(super) fn expect_recording(&mut self, start: Moment) -> Result<(), Error> {
        let refuse =
            |cause| Err(Error::input(format!("{cause}; give another `--out`, or recordings in order of time")));
        if self.latest.is_none_or(|latest| latest.day() != start.day())
            && let Some(file) = self.counts.file_of(start.day(), |row| row.site == self.site)
        {
            return refuse(format!("{} already holds the day of --start", file.display()));
        } else if let Some(earliest) = self.earliest.filter(|&earliest| start < earliest) {
            return refuse(format!("--start is before {earliest}, where the record's current files begin"));
        }
        self.recorded_until = self.latest.filter(|latest| latest.day() >= start.day());
        Ok(())
    }

    /// Dates a recording that has no date. It gets files of its own, since it may be the last one over again.
    pub(super) fn expect_undated(&mut self) -> Moment {
        let start = Moment(0);
        self.is_superseded = self.latest.is_some_and(|latest| latest < UNDATED);
        log::info!("without --start, this recording is dated {start}");
        start
    }

    /// Takes the `tally` of a frame at `time` after `origin`, which has just moved by `step` if there is one.
    pub(super) fn record(&mut self, origin: Moment, time: Duration, tally: &Tally, step: Option<i64>) {
        let (now, until) = (origin + micros(time), self.recorded_until);
        let is_new = |moment: Moment| until.is_none_or(|until| moment.floor(1000) > until);
        if !is_new(now) {
            if let Some(until) = until.filter(|_| !self.has_passed_over) {
                log::warn!(
                    "the record already reaches {until}, so the recording is passed over up to there; \
                     to count it again, give another `--out`"
                );
            }
            self.has_passed_over = true;
            return;
        }
        let has_changed = self.lines != tally.layout.lines || self.picture != tally.picture;
        if has_changed {
            self.lines.clone_from(&tally.layout.lines);
            self.picture = tally.picture;
            self.totals.expect(&self.lines, self.picture);
        }
        let is_first = !self.has_begun;
        if is_first {
            if let Some(latest) = self.latest.take_if(|_| self.is_superseded) {
                log::info!(
                    "counting afresh; the last recording's files are put away, with {} in their names",
                    latest.day()
                );
                self.begin_again();
            }
            self.begin(if self.has_passed_over { now } else { origin });
        }
        let now = self.advance(now, micros(tally.watched));
        if let Some(open) = self.open.as_mut().filter(|_| has_changed || is_first) {
            open.expect(&self.lines, self.picture);
        }
        let stepped = step.map(|step| Event::lasting(EventKind::ClockStepped, step as f64 / SECOND as f64));
        stepped.iter().chain(&tally.events).for_each(|event| self.note(now, event.clone()));
        for crossing in tally.crossings.iter().filter(|crossing| is_new(origin + micros(crossing.time))) {
            self.count(now + -micros(time.saturating_sub(crossing.time)), crossing);
        }
    }

    fn begin(&mut self, now: Moment) {
        self.has_begun = true;
        let now = self.advance(now, 0);
        self.note(now, Event::new(EventKind::Started));
    }

    /// Closes the intervals that have ended, and credits the time that was `watched` up to `now`. Returns its label.
    fn advance(&mut self, now: Moment, watched: i64) -> Moment {
        if let Some(latest) = self.latest.take_if(|latest| *latest - now > MAX_WAIT) {
            log::warn!(
                "the time is {now}, but the record has reached {latest}; its files are put away, and new ones begun"
            );
            self.put_away_until = self.put_away_until.max(Some(latest));
            self.begin_again();
        }
        let now = *self.latest.insert(self.latest.map_or(now, |latest| latest.max(now)));
        let (span, current) = ([now + -watched, now], now.floor(self.length));
        // Only once the clock is past them: if it was they that were ahead, an outage must still get its rows.
        let (mut start, held_until) = (current, self.put_away_until.filter(|&until| until <= now));
        loop {
            let open = self.open.get_or_insert_with(|| {
                let mut new = self.recovered.remove(&start).unwrap_or_else(|| Interval::new(start, self.length));
                new.expect(&self.lines, self.picture);
                new
            });
            open.observe(&self.lines, span);
            if now < open.end {
                break;
            }
            let is_leap = now - open.end > MAX_FILLED.min(MAX_FILLED_INTERVALS * self.length);
            start = if is_leap {
                self.recovered.keys().next().map_or(current, |&next| next.min(current))
            } else {
                open.end
            };
            self.open.take_if(|open| Some(open.start) <= held_until && open.is_unobserved());
            self.close_interval();
        }
        self.crossings.begin_day(now.day());
        self.events.begin_day(now.day());
        now
    }

    fn close_interval(&mut self) {
        let Some(rows) = self.open.take().map(|open| open.rows(&self.site)) else { return };
        match std::mem::take(&mut self.written) {
            written if written.is_empty() => self.counts.append(&rows),
            written if written != rows => self.counts.replace_last(&rows),
            _ => {}
        }
        // A long outage has more rows than can wait. After a failure they do wait, and the next flush reports it.
        if self.counts.flush(false).unwrap_or(true) {
            self.unsynced_since.get_or_insert_with(Instant::now);
        }
    }

    fn close_all(&mut self) {
        self.close_interval();
        for interval in std::mem::take(&mut self.recovered).into_values() {
            self.open = Some(interval);
            self.close_interval();
        }
    }

    /// Puts all the files away at the next flush.
    fn begin_again(&mut self) {
        self.close_all();
        self.crossings.begin_again();
        self.counts.begin_again();
        self.events.begin_again();
    }

    fn count(&mut self, time: Moment, crossing: &Crossing) {
        let Some(open) = &mut self.open else { return };
        let row = CrossingRow {
            version: VERSION,
            site: self.site.clone(),
            // Its interval may have closed in the moment that it took to become certain.
            time: time.max(open.start),
            frame: crossing.frame,
            line: crossing.line.clone(),
            direction: crossing.direction,
            lane: crossing.lane.clone(),
            vehicle: crossing.vehicle,
            speed_kmh: crossing.speed_kmh.map(|speed| rounded(speed.into(), 1)),
            length_class: crossing.length_class,
            observed_s: open.observed_s(&crossing.line),
        };
        open.count(&row);
        self.totals.count(crossing);
        self.crossings.append(&[row]);
    }

    fn note(&mut self, time: Moment, event: Event) {
        self.events.append(&[EventRow { version: VERSION, site: self.site.clone(), time, event }]);
    }

    /// The rows that were dropped since the last call, because too many were waiting for the disk.
    pub(super) fn take_lost(&mut self) -> usize {
        [&mut self.crossings.lost, &mut self.counts.lost, &mut self.events.lost].map(std::mem::take).iter().sum()
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        self.write(false)
    }

    /// Counts go first, so that they get the last of a disk, and are safe before the day's crossings are put away.
    fn write(&mut self, is_last: bool) -> Result<(), Error> {
        let counts = self.counts.flush(is_last);
        if self.crossings.will_put_away() || self.events.will_put_away() {
            if counts.is_err() {
                return counts.map(drop);
            }
            self.counts.sync()?;
        }
        for has_written in [counts, self.events.flush(is_last), self.crossings.flush(is_last)] {
            if has_written? {
                self.unsynced_since.get_or_insert_with(Instant::now);
            }
        }
        if self.unsynced_since.take_if(|since| is_last || since.elapsed() >= SYNC_INTERVAL).is_some() {
            self.counts.sync().and(self.events.sync()).and(self.crossings.sync())?;
        }
        Ok(())
    }

    /// Writes the open interval as far as it has come. A camera's run has the `span` that it lasted, frames or none.
    pub(super) fn close(&mut self, span: Option<[Moment; 2]>) -> Result<(), Error> {
        if let Some([began, now]) = span {
            if !self.has_begun {
                self.begin(began);
            }
            self.advance(now, 0);
        }
        match self.latest {
            Some(latest) if self.has_begun => {
                self.close_all();
                self.note(latest, Event::new(EventKind::Ended));
                self.write(true).map(|()| self.totals.tell(&self.counts.table()))
            }
            Some(latest) if self.has_passed_over => Err(Error::input(format!(
                "nothing was recorded, because the record already reaches {latest}; to count it again, give another `--out`"
            ))),
            _ => Ok(()),
        }
    }
}
