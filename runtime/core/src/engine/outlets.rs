//! The algebra's Copy and Cut: handing each result to every reader, by its edge's policy.

use alloc::vec::Vec;

use super::{DropDial, edge::Sender, probe::Tap};
use crate::{
    Drops, Reason,
    tuple::{Handle, Mark},
};

pub(super) struct Outlet {
    /// `None` once either end has finished.
    pub(super) sender: Option<Sender>,
    /// Of a filter or a scatter.
    pub(super) branch: usize,
    /// Only a reader of every tuple needs to hear that one has no result.
    pub(super) carries_gaps: bool,
    /// Whether the writer runs on to its end after this reader has finished.
    pub(super) outlives_reader: bool,
    pub(super) drops: DropDial,
    pub(super) reminder: Reminder,
}

impl Outlet {
    #[inline(always)]
    fn send(&mut self, mark: &Mark, payload: Option<Handle>) {
        let sender = self.sender.as_mut().filter(|_| self.carries_gaps || payload.is_some());
        if sender.is_some_and(|sender| sender.send(mark, payload)) {
            self.count_drop(mark.time_ns);
        }
    }

    #[cold]
    fn count_drop(&mut self, time_ns: u64) {
        self.drops.count_one();
        let Drops { from, to, reason, count } = &self.drops.drops;
        if *reason == Reason::Full && self.reminder.is_due(*count, time_ns) {
            log::warn!("`{to}` cannot keep up, and has missed {count} from `{from}`");
        }
    }
}

/// Tells of drops ever more rarely, so that a box that is always behind does not fill its log, but at least hourly.
#[derive(Default)]
pub(super) struct Reminder {
    told_ns: u64,
}

impl Reminder {
    const LONGEST_SILENCE_NS: u64 = 3_600_000_000_000;

    fn is_due(&mut self, count: u64, time_ns: u64) -> bool {
        let is_due = 10u64.pow(count.ilog10()) == count || time_ns.abs_diff(self.told_ns) >= Self::LONGEST_SILENCE_NS;
        self.told_ns = if is_due { time_ns } else { self.told_ns };
        is_due
    }
}

#[derive(Default)]
pub(super) struct Outlets {
    pub(super) edges: Vec<Outlet>,
    pub(super) taps: Vec<Tap>,
}

pub(super) enum Room {
    Enough,
    Wait,
    /// Every reader has finished.
    Unwanted,
}

impl Outlets {
    #[inline]
    pub(super) fn room(&mut self) -> Room {
        let mut wanted = self.edges.is_empty();
        for outlet in &mut self.edges {
            match &outlet.sender {
                // Dropping this end too returns what was still queued to the pool.
                Some(sender) if sender.is_abandoned() => outlet.sender = None,
                Some(sender) if sender.must_wait() => return Room::Wait,
                _ => {}
            }
            wanted |= outlet.sender.is_some() || outlet.outlives_reader;
        }
        if wanted { Room::Enough } else { Room::Unwanted }
    }

    #[inline]
    pub(super) fn send(&mut self, mark: &Mark, payload: Option<Handle>) {
        self.show(0, mark, payload.as_ref());
        if let Some((last, others)) = self.edges.split_last_mut() {
            others.iter_mut().for_each(|outlet| outlet.send(mark, payload.clone()));
            last.send(mark, payload);
        }
    }

    /// Sends `payload` down one branch, and down the others word that they have no result.
    pub(super) fn deal(&mut self, branch: usize, mark: &Mark, payload: Option<&Handle>, to_others: &Mark) {
        self.show(branch, mark, payload);
        for outlet in &mut self.edges {
            if outlet.branch == branch { outlet.send(mark, payload.cloned()) } else { outlet.send(to_others, None) }
        }
    }

    #[inline(always)]
    fn show(&mut self, branch: usize, mark: &Mark, payload: Option<&Handle>) {
        for tap in &mut self.taps {
            if let Some(payload) = payload.filter(|_| tap.branch.is_none_or(|own| own == branch)) {
                tap.show(mark, &**payload);
            }
        }
    }

    pub(super) fn close(&mut self) {
        self.edges.iter_mut().for_each(|outlet| outlet.sender = None);
    }
}

#[test]
fn a_drop_is_told_at_each_power_of_ten_and_after_an_hour_of_silence() {
    let mut reminder = Reminder::default();
    let told = (1..=300).filter(|&minute| reminder.is_due(minute, minute * 60_000_000_000));
    assert!(told.eq([1, 10, 70, 100, 160, 220, 280]));
}
