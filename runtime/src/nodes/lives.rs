//! Keeping a stream's numbers rising when the box that numbers it starts again.
//!
//! Joins go by number, so all streams that one operator numbers must be shifted alike. Tuples travel with their
//! original number and the id of the start that gave it, which is their *life*.

use std::collections::VecDeque;

/// Tuples of a life older than this many are taken for a new life's.
const REMEMBERED: usize = 16;

/// The lives of one numbering operator, as one box has seen them.
pub(super) struct Lives {
    /// The id and the first local number of each, the oldest first.
    lives: VecDeque<(u64, u64)>,
    /// One more than the highest local number.
    next: u64,
    /// Whether the operator is on this box, which then has only its own life.
    is_own: bool,
}

impl Lives {
    pub(super) fn own(life: u64) -> Self {
        Self { lives: [(life, 0)].into(), next: 0, is_own: true }
    }

    pub(super) fn abroad() -> Self {
        Self { lives: VecDeque::new(), next: 0, is_own: false }
    }

    /// The local number of a tuple, unless its life is over and the number is taken.
    pub(super) fn localise(&mut self, life: u64, sequence: u64) -> Option<u64> {
        if !self.is_own && self.lives.iter().all(|&(known, _)| known != life) {
            if self.lives.len() == REMEMBERED {
                self.lives.pop_front();
            }
            self.lives.push_back((life, self.next));
        }
        let place = self.lives.iter().position(|&(known, _)| known == life)?;
        let end = self.lives.get(place + 1).map_or(u64::MAX, |&(_, first)| first);
        let local = self.lives[place].1.checked_add(sequence).filter(|&local| local < end)?;
        self.next = self.next.max(local + 1);
        Some(local)
    }

    /// The life and the original number of the tuple with this `local` one.
    pub(super) fn original(&self, local: u64) -> Option<(u64, u64)> {
        self.lives.iter().rev().find(|&&(_, first)| first <= local).map(|&(life, first)| (life, local - first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_life_goes_on_after_the_old_and_a_late_stream_keeps_in_step() {
        let mut lives = Lives::abroad();
        let tuples = [(7, 0), (7, 4), (9, 0), (7, 4), (7, 5), (9, 1)];
        assert_eq!(
            tuples.map(|(life, sequence)| lives.localise(life, sequence)),
            [Some(0), Some(4), Some(5), Some(4), None, Some(6)]
        );
        assert_eq!([4, 5].map(|local| lives.original(local)), [Some((7, 4)), Some((9, 0))]);
    }

    #[test]
    fn a_box_takes_back_only_what_it_numbered_since_its_start() {
        let mut lives = Lives::own(3);
        assert_eq!([lives.localise(2, 500), lives.localise(3, 1)], [None, Some(1)]);
    }
}
