//! How commands ride with tuples.
//!
//! A commander posts all of its knobs to its source. Before the next tuple leaves, the source enters them in a new row
//! of its ledger, and from then on stamps that row's number on its tuples. A steered operator looks up the row of each
//! tuple. So all change at the same tuple, a lost tuple loses no command, and a tuple carries only one more word.

use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};
use core::sync::atomic::{
    AtomicBool, AtomicU32,
    Ordering::{Acquire, Relaxed, Release},
    fence,
};

use crate::{MAX_KNOBS, sync::cell};

/// A tuple that is queued for longer than this many changes meets the newest values instead of its own.
const ROWS: usize = 256;

/// One commander's knobs. Those that it has never moved are NaN.
pub(crate) type Orders = [f32; MAX_KNOBS];

/// Each row is its number and then the bits of every knob of the graph. Number 0 stands for no row.
pub(super) struct Ledger {
    cells: Box<[AtomicU32]>,
    newest: AtomicU32,
    /// Held while a row from another box is copied in.
    is_copying: AtomicBool,
}

impl Ledger {
    pub(super) fn new(knobs: usize) -> Self {
        Self {
            cells: (0..ROWS * (1 + knobs)).map(|_| AtomicU32::new(0)).collect(),
            newest: AtomicU32::new(0),
            is_copying: AtomicBool::new(false),
        }
    }

    pub(super) fn knobs(&self) -> usize {
        self.cells.len() / ROWS - 1
    }

    /// Enters a row of a source on another box. Each stream from there has a thread that may do so.
    pub(super) fn copy(&self, number: u32, values: &[f32]) {
        let (stamp, cells) = self.row(number);
        let is_same = |(cell, value): (&AtomicU32, &f32)| cell.load(Relaxed) == value.to_bits();
        if stamp.load(Acquire) != number || !cells.iter().zip(values).all(is_same) {
            while self.is_copying.swap(true, Acquire) {
                core::hint::spin_loop();
            }
            self.write(number, values);
            self.is_copying.store(false, Release);
        }
    }

    fn row(&self, number: u32) -> (&AtomicU32, &[AtomicU32]) {
        let width = self.cells.len() / ROWS;
        let row = &self.cells[number as usize % ROWS * width..][..width];
        (&row[0], &row[1..])
    }

    fn write(&self, number: u32, values: &[f32]) {
        let (stamp, cells) = self.row(number);
        stamp.store(0, Relaxed);
        fence(Release);
        cells.iter().zip(values).for_each(|(cell, value)| cell.store(value.to_bits(), Relaxed));
        stamp.store(number, Release);
        self.newest.store(number, Release);
    }

    /// The stamp is read before and after, to tell a row that was rewritten meanwhile.
    pub(super) fn read(&self, mut number: u32, values: &mut [f32]) {
        if number == 0 {
            return values.fill(f32::NAN);
        }
        loop {
            let (stamp, cells) = self.row(number);
            let before = stamp.load(Acquire);
            values.iter_mut().zip(cells).for_each(|(value, cell)| *value = f32::from_bits(cell.load(Relaxed)));
            fence(Acquire);
            if before == number && stamp.load(Relaxed) == number {
                return;
            }
            number = self.newest.load(Acquire);
            if number == 0 {
                return values.fill(f32::NAN);
            }
        }
    }
}

/// A commander's end.
pub(super) struct Post {
    orders: Orders,
    pub(super) source: cell::Writer<Orders>,
}

impl Post {
    #[cold]
    pub(super) fn send(&mut self, commands: &[(usize, f32)]) {
        if commands.iter().any(|&(knob, value)| self.orders[knob] != value) {
            commands.iter().for_each(|&(knob, value)| self.orders[knob] = value);
            self.source.put(self.orders);
        }
    }
}

/// A source's end, and the only writer of its ledger.
pub(super) struct Clerk {
    pub(super) ledger: Arc<Ledger>,
    values: Vec<f32>,
    /// With the places of each commander's knobs among all.
    pub(super) commanders: Vec<(core::ops::Range<usize>, cell::Reader<Orders>)>,
}

impl Clerk {
    pub(super) fn new(knobs: usize) -> Self {
        Self { ledger: Arc::new(Ledger::new(knobs)), values: vec![f32::NAN; knobs], commanders: Vec::new() }
    }

    pub(super) fn enrol(&mut self, knobs: core::ops::Range<usize>) -> Post {
        let (source, reader) = cell::new();
        self.commanders.push((knobs, reader));
        Post { orders: [f32::NAN; MAX_KNOBS], source }
    }

    /// Enters what has been posted, and gives the number for the next tuple, after the `last` one's.
    pub(super) fn stamp(&mut self, last: u32) -> u32 {
        let mut number = last;
        for (knobs, post) in &mut self.commanders {
            if let Some(orders) = post.take() {
                self.values[knobs.clone()].copy_from_slice(&orders[..knobs.len()]);
                number = last.wrapping_add(1).max(1);
            }
        }
        if number != last {
            self.ledger.write(number, &self.values);
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_lasts_until_it_is_overwritten_and_then_the_newest_stands_in() {
        let (mut clerk, mut number, mut row) = (Clerk::new(3), 0, [0.0; 3]);
        let mut post = clerk.enrol(1..3);
        for value in 1..=300u16 {
            post.send(&[(1, value.into())]);
            number = clerk.stamp(number);
        }
        post.send(&[(1, 300.0)]);
        assert_eq!(clerk.stamp(number), 300);
        for (number, value) in [(45, 45.0), (44, 300.0)] {
            clerk.ledger.read(number, &mut row);
            assert!(row[0].is_nan() && row[1].is_nan() && row[2] == value, "{row:?}");
        }
    }
}
