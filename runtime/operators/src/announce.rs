//! Telling the log when an area is found, and when it is lost.

use alloc::string::String;
use core::time::Duration;

use lenslet_core::{About, Context, Error, Needs, Setup, Shape, Sink, Value, Values};

use crate::road::Regions;

const LABEL: Value<String> = Value::text("label", "area", "What to call the regions");

/// A change must last this long, so that a flicker does not fill the log.
const STEADY: Duration = Duration::from_secs(1);

/// Logs a line when regions appear, and when they vanish.
#[derive(Debug, Default)]
pub struct Announce {
    found: bool,
    changed_at: Option<Duration>,
}

impl Announce {
    /// Whether there is news at `time`.
    fn observe(&mut self, found: bool, time: Duration) -> bool {
        self.changed_at = (found != self.found).then(|| self.changed_at.unwrap_or(time));
        let is_news = self.changed_at.take_if(|changed_at| time.saturating_sub(*changed_at) >= STEADY).is_some();
        self.found ^= is_news;
        is_news
    }
}

impl Sink for Announce {
    type Input<'a> = &'a Regions;
    const ABOUT: About =
        About::new("announce", "Logs a line when regions are found, and when they are lost").values(&[LABEL.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Some(Self::default()))
    }

    fn write(&mut self, cx: &mut Context<'_>, regions: &Regions) -> Result<(), Error> {
        let (label, frame) = (cx.get(&LABEL), cx.header().sequence);
        match (self.observe(regions.polygons().next().is_some(), cx.header().time), self.found) {
            (true, true) => {
                let percent = 100.0 * regions.area();
                log::info!("{label} found: it covers {percent:.0}% of frame {frame}");
            }
            (true, false) => log::info!("{label} lost by frame {frame}; looking for it again"),
            (false, _) => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn only_a_change_that_lasts_is_news() {
        let mut announce = Announce::default();
        let halves_of_seconds = "..##.#####.##....".chars().zip(0..);
        let news =
            halves_of_seconds.filter(|&(seen, at)| announce.observe(seen == '#', Duration::from_millis(500 * at)));
        assert_eq!(news.collect::<Vec<_>>(), [('#', 7), ('.', 15)]);
    }
}
