//! Motion events, which need the calendar.

use lenslet_core::{About, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Values};
use lenslet_media::clips::Calendar;
use lenslet_operators::motion::{Changes, Motion, MotionEvent};

/// Gives a start and an end for each event in a zone, with the date where that is known.
pub struct MotionEvents {
    changes: Changes,
    calendar: Calendar,
}

impl MotionEvents {
    fn dated(&self, outcome: Outcome, cx: &Context<'_>, event: &mut MotionEvent) -> Outcome {
        if outcome != Outcome::Nothing
            && let Some(date) = self.calendar.date(event.time(), cx.header().time)
        {
            event.set_utc(format_args!("{date:.3}"));
        }
        outcome
    }
}

impl Reduce for MotionEvents {
    type Input<'a> = &'a Motion;
    type Output = MotionEvent;
    const ABOUT: About = Changes::ABOUT;

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Changes::needs(values, inputs)
    }

    fn new(values: &Values, inputs: &[Shape]) -> Self {
        Self { changes: Changes::new(values, inputs), calendar: Calendar::default() }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        Calendar::of(setup).map(|calendar| self.calendar = calendar)
    }

    fn reset(&mut self) {
        self.changes.reset();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, motion: &Motion, event: &mut MotionEvent) -> Outcome {
        let outcome = self.changes.reduce(cx, motion, event);
        self.dated(outcome, cx, event)
    }

    fn finish(&mut self, cx: &mut Context<'_>, event: &mut MotionEvent) -> Outcome {
        let outcome = self.changes.finish(cx, event);
        self.dated(outcome, cx, event)
    }
}
