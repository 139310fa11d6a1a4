//! The stages at the two ends of a stream between boxes. They keep a tuple's number, round and commands.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{
    any::Any,
    sync::atomic::{AtomicU32, Ordering},
};

use super::{Arrival, Export, Import, Waybill, lane::Surroundings, ledger::Ledger, meter::Meter};
use crate::{Error, Knob, tuple::Mark};

/// By source: its ledger, and whether that is a copy of one on another box.
pub(super) type Ledgers = Vec<Option<(Arc<Ledger>, bool)>>;

pub(super) struct Exporter {
    pub(super) end: Box<dyn Export>,
    pub(super) ledgers: Ledgers,
    pub(super) waybill: Waybill,
}

impl Exporter {
    /// Says whether more are wanted.
    pub(super) fn send(
        &mut self,
        mark: &mut Mark,
        payload: Option<&dyn Any>,
        meter: &mut Meter,
        around: &Surroundings,
    ) -> Result<bool, Error> {
        let Mark { sequence, time_ns, captured_ns, busy_us, commands, source, round, .. } = *mark;
        let mut knobs = core::mem::take(&mut self.waybill.knobs);
        knobs.clear();
        if let Some((ledger, _)) = self.ledgers[usize::from(source)].as_ref().filter(|_| commands != 0) {
            knobs.resize(ledger.knobs(), f32::NAN);
            ledger.read(commands, &mut knobs);
        }
        let elsewhere = mark.elsewhere != 0;
        self.waybill =
            Waybill { sequence, time_ns, captured_ns, busy_us, source, round, elsewhere, missed: 0, commands, knobs };

        meter.begin(mark, &*around.platform);
        let is_wanted = self.end.send(&self.waybill, payload)?;
        if payload.is_some() {
            meter.end(mark, 0, &*around.platform);
        }
        Ok(is_wanted)
    }
}

pub(super) struct Importer {
    pub(super) end: Box<dyn Import>,
    pub(super) ledgers: Ledgers,
    pub(super) waybill: Waybill,
    /// All of the graph's.
    pub(super) knobs: Vec<Knob>,
    /// Of the last tuple.
    pub(super) mark: Mark,
    pub(super) generation: Arc<AtomicU32>,
    /// When the run began, if the stream is live. Its time then counts from there, like that of this box's cameras.
    pub(super) epoch_ns: Option<u64>,
}

impl Importer {
    pub(super) fn fetch(
        &mut self,
        output: &mut dyn Any,
        meter: &mut Meter,
        around: &Surroundings,
    ) -> Result<Arrival, Error> {
        if around.stop.is_requested() {
            return Ok(Arrival::End);
        }
        let cpu_ns = around.platform.cpu_ns();
        let arrival = self.end.receive(&mut self.waybill, output)?;
        match arrival {
            Arrival::Tuple | Arrival::NoResult => {
                meter.count_arrival(self.waybill.missed);
                self.take_waybill()?;
            }
            Arrival::Lost(tuples) => meter.count_faults(tuples),
            Arrival::NotYet | Arrival::End => {}
        }
        if arrival == Arrival::Tuple {
            meter.count += 1;
            meter.time_compute(cpu_ns, &*around.platform);
            meter.stamp(&mut self.mark, &*around.platform);
        }
        Ok(arrival)
    }

    fn take_waybill(&mut self) -> Result<(), Error> {
        let Waybill { sequence, time_ns, captured_ns, busy_us, source, round, elsewhere, commands, .. } = self.waybill;
        let unlike = || Error::failed("the other node runs another config; build and deploy all nodes together");
        let commands = match self.ledgers.get(usize::from(source)).ok_or_else(unlike)? {
            Some((ledger, is_copy)) if commands != 0 => {
                if self.waybill.knobs.len() != ledger.knobs() {
                    return Err(unlike());
                } else if *is_copy {
                    // They come from outside, and some are used as indices.
                    self.waybill.knobs.iter_mut().zip(&self.knobs).for_each(|(value, knob)| *value = knob.fit(*value));
                    ledger.copy(commands, &self.waybill.knobs);
                }
                commands
            }
            _ => 0,
        };
        let time_ns = self.epoch_ns.map_or(time_ns, |epoch_ns| captured_ns.saturating_sub(epoch_ns));
        self.mark = Mark {
            sequence,
            // A recording's time begins again with its box. After an Add it may step back by itself.
            time_ns: if self.epoch_ns.is_some() { time_ns.max(self.mark.time_ns) } else { time_ns },
            captured_ns,
            sent_ns: 0,
            busy_us,
            generation: self.generation.load(Ordering::Acquire),
            commands,
            source,
            round,
            elsewhere: elsewhere.into(),
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;

    struct Silent;

    impl Import for Silent {
        fn receive(&mut self, _: &mut Waybill, _: &mut dyn Any) -> Result<Arrival, Error> {
            Ok(Arrival::End)
        }

        fn close(&mut self) {}
    }

    #[test]
    fn commands_from_another_box_are_held_to_their_ranges() {
        let (ledger, choice) =
            (Arc::new(Ledger::new(3)), Knob { range: [0.0, 2.0], is_whole: true, ..Knob::default() });
        let mut importer = Importer {
            end: Box::new(Silent),
            ledgers: vec![Some((ledger.clone(), true))],
            waybill: Waybill { commands: 1, knobs: vec![1e9, 1.0, f32::NAN], ..Waybill::default() },
            knobs: vec![choice; 3],
            mark: Mark::default(),
            generation: Arc::default(),
            epoch_ns: None,
        };
        importer.take_waybill().unwrap();
        let mut row = [0.0; 3];
        ledger.read(1, &mut row);
        assert!(row[..2] == [2.0, 1.0] && row[2].is_nan(), "{row:?}");
    }
}
