//! Restriction to intervals of time.

use std::{
    any::Any,
    marker::PhantomData,
    ops::Range,
    time::{Duration, SystemTime},
};

use jiff::civil::Time;
use lenslet_core::{About, Context, Error, Filter, Needs, Payload, Setup, Shape, Value, Values};
use lenslet_operators::raster::{Band, Level};

const SECONDS: Value<Vec<[f32; 2]>> =
    Value::points("seconds", [1, 64], "Intervals of the stream's own time: [[from, until], ...]").within([0.0, 1e9]);
const DATES: Value<String> = Value::text(
    "dates",
    "",
    "Intervals such as `2017-09-07T02:00Z/2017-09-07T06:00Z`, or `22:00/06:00` for each day in UTC, with spaces between",
);
const DAY_S: u64 = 86_400;

#[derive(Debug)]
enum Interval {
    /// Since 1970 began.
    Once(Range<Duration>),
    /// Since midnight. It spans midnight unless it ends after it starts.
    Daily(Range<Duration>),
}

impl Interval {
    fn parse(word: &str) -> Option<Self> {
        let (from, until) = word.split_once('/')?;
        if let (Some(from), Some(until)) = (super::date(from), super::date(until)) {
            return (from < until).then_some(Self::Once(from..until));
        }
        let of_day = |text: &str| {
            // The parser would also take the time out of a whole date.
            let time = text.parse::<Time>().ok().filter(|_| !text.contains(['-', '+']))?;
            time.duration_since(Time::midnight()).try_into().ok()
        };
        Some(Self::Daily(of_day(from)?..of_day(until)?))
    }

    fn contains(&self, date: Duration) -> bool {
        let of_day = Duration::new(date.as_secs() % DAY_S, date.subsec_nanos());
        match self {
            Self::Once(range) => range.contains(&date),
            Self::Daily(range) if range.start < range.end => range.contains(&of_day),
            Self::Daily(range) => !(range.end..range.start).contains(&of_day),
        }
    }
}

fn intervals(values: &Values) -> Result<Vec<Interval>, Error> {
    let refusal = |word| {
        let remedy = "write 2017-09-07T02:00Z/2017-09-07T06:00Z, the earlier first, or 22:00/06:00";
        Error::input(format!("`dates` cannot hold {word:?}; {remedy}"))
    };
    values.get(&DATES).split_whitespace().map(|word| Interval::parse(word).ok_or_else(|| refusal(word))).collect()
}

/// Hands on the tuples whose time lies in one of its intervals, each of which leaves out its end.
#[derive(Debug)]
pub struct During<T> {
    dates: Vec<Interval>,
    /// The date of the stream's time zero.
    origin: Duration,
    payload: PhantomData<fn(&T)>,
}

impl<T: Payload> Filter for During<T> {
    type Input<'a> = &'a T;
    const ABOUT: About =
        About::new("during", "Hands on the tuples whose time lies in given intervals, or all if there are none")
            .values(&[SECONDS.spec(), DATES.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self { dates: Vec::new(), origin: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), payload: PhantomData }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        (self.dates, self.origin) = (intervals(setup.values)?, super::start(setup.run)?.unwrap_or(self.origin));
        Ok(())
    }

    fn accepts(&mut self, cx: &mut Context<'_>, payload: &T) -> bool {
        let (time, seconds) = (cx.header().time, cx.get(&SECONDS));
        let own = date_of::<u8>(payload).or(date_of::<u16>(payload)).or(date_of::<f32>(payload));
        let date = own.unwrap_or(self.origin.saturating_add(time));
        // At the bounds' own precision, 0.1 is not before 0.1.
        seconds.iter().any(|&[from, until]| (from..until).contains(&(time.as_secs_f64() as f32)))
            || self.dates.iter().any(|interval| interval.contains(date))
            || (seconds.is_empty() && cx.get(&DATES).trim().is_empty())
    }
}

fn date_of<T: Level>(payload: &dyn Any) -> Option<Duration> {
    payload.downcast_ref::<Band<T>>()?.legend().date
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_leave_out_their_end_and_may_span_midnight() {
        let holds = |word, time| Interval::parse(word).unwrap().contains(crate::raster::date(time).unwrap());
        let times = ["2017-09-07T01:59Z", "2017-09-07T02:00Z", "2017-09-07T06:00Z", "2017-09-08T03:00Z"];
        assert_eq!(
            times.map(|time| holds("2017-09-07T04:00+02:00/2017-09-07T06:00Z", time)),
            [false, true, false, false]
        );
        assert_eq!(times.map(|time| holds("02:00/06:00", time)), [false, true, false, true]);
        assert_eq!(times.map(|time| holds("06:00/02:00", time)), [true, false, true, false]);
        for word in ["02:00", "2017-09-07T02:00/2017-09-07T06:00", "2017-09-07T06:00Z/2017-09-07T02:00Z", "25:00/01:00"]
        {
            assert!(Interval::parse(word).is_none(), "{word}");
        }
    }
}
