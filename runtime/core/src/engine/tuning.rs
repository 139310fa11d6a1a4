//! A node's settings while it runs, which follow the tuples that it is given.

use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};

use super::{SteeredDial, control::Change, ledger::Ledger};
use crate::{
    Knob, Values,
    graph::{Lever, Settings},
    sync::cell,
    tuple::Mark,
};

pub(super) struct Tuning {
    settings: Settings,
    /// What came from outside the graph, before any command.
    base: Arc<Change>,
    next: Option<Arc<Change>>,
    mailbox: cell::Reader<Arc<Change>>,
    /// The generation and the ledger's row of the last tuple.
    seen: (u32, u32),
    pub(super) steering: Option<Box<Steering>>,
    /// Those that it commands itself.
    pub(super) knobs: Vec<Knob>,
}

/// A node's view of its source's ledger.
pub(super) struct Steering {
    ledger: Arc<Ledger>,
    source: u16,
    row: Vec<f32>,
    /// The place in a row, what it moves, and the value last applied.
    levers: Vec<(usize, Lever, f32)>,
    /// The place in a row of the first knob that it commands.
    first_knob: usize,
    /// By the place in a row.
    dials: Vec<SteeredDial>,
}

impl Steering {
    pub(super) fn new(
        ledger: Arc<Ledger>,
        source: u16,
        dials: Vec<SteeredDial>,
        levers: &[(usize, Lever)],
        first_knob: usize,
    ) -> Self {
        let levers = levers.iter().map(|&(place, lever)| (place, lever, f32::NAN)).collect();
        Self { ledger, source, row: vec![f32::NAN; dials.len()], levers, first_knob, dials }
    }
}

impl Tuning {
    pub(super) fn new(base: Arc<Change>, mailbox: cell::Reader<Arc<Change>>) -> Self {
        let mut settings = base.settings.clone();
        settings.values.iter_mut().for_each(Values::make_room_for_choices);
        Self { settings, base, next: None, mailbox, seen: (0, 0), steering: None, knobs: Vec::new() }
    }

    #[inline]
    pub(super) fn active(&self) -> usize {
        self.settings.active
    }

    #[inline]
    pub(super) fn values(&self) -> &Values {
        &self.settings.values[self.active()]
    }

    /// Takes up every change that came before the tuple of `mark`. Says whether the function was switched.
    #[inline]
    pub(super) fn advance(&mut self, mark: &Mark) -> bool {
        (mark.generation, mark.commands) != self.seen && self.catch_up(mark)
    }

    #[cold]
    fn catch_up(&mut self, mark: &Mark) -> bool {
        let active = self.active();
        while let Some(change) = self.next.take().or_else(|| self.mailbox.take()) {
            // Generations wrap.
            if change.generation.wrapping_sub(mark.generation).cast_signed() > 0 {
                self.next = Some(change);
                break;
            }
            self.take_up(change);
        }
        self.seen.0 = mark.generation;
        match &mut self.steering {
            None => self.seen.1 = mark.commands,
            // After an Add or a Merge, tuples of other sources pass too.
            Some(steering) if steering.source != mark.source => {}
            Some(steering) => {
                self.seen.1 = mark.commands;
                steering.ledger.read(mark.commands, &mut steering.row);
                steering.apply(&mut self.settings, &self.base.settings, &mut self.knobs);
            }
        }
        self.active() != active
    }

    /// Copies only what differs, so that it undoes no command.
    fn take_up(&mut self, change: Arc<Change>) {
        let (old, new) = (&self.base.settings, &change.settings);
        if new.active != old.active {
            self.settings.active = new.active;
        }
        for (values, (old, new)) in self.settings.values.iter_mut().zip(old.values.iter().zip(&new.values)) {
            values.follow(old, new);
        }
        self.base = change;
    }
}

impl Steering {
    /// After an Add, a tuple from before the first command can follow one from after it, and must meet `base` again.
    fn apply(&mut self, settings: &mut Settings, base: &Settings, knobs: &mut [Knob]) {
        for (place, lever, applied) in &mut self.levers {
            let value = self.row[*place];
            self.dials[*place].set(value);
            match *lever {
                _ if core::mem::replace(applied, value).to_bits() == value.to_bits() => {}
                Lever::Function => settings.active = if value.is_nan() { base.active } else { value as usize },
                Lever::Value { function, name } if value.is_nan() => {
                    settings.values[function].restore(name, &base.values[function]);
                }
                Lever::Value { function, name } => settings.values[function].steer(name, value),
            }
        }
        for (knob, &value) in knobs.iter_mut().zip(&self.row[self.first_knob..]) {
            knob.value = if value.is_nan() { knob.start } else { value };
        }
    }
}
