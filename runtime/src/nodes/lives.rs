//! Keeping a stream's numbers rising when the box that numbers it starts again.
//!
//! Joins go by number, so all streams that one operator numbers must be shifted alike. Tuples travel with their
//! original number and the id of the start that gave it, which is their *life*.

use std::collections::VecDeque;

/// Tuples of a life older than this many are taken for a new life's.
const REMEMBERED: usize = 16;

/// A run of local numbers that all stand for one life's.
#[derive(Clone, Copy)]
struct Span {
    life: u64,
    first_original: u64,
    first_local: u64,
}

/// The lives of one numbering operator, as one box has seen them.
pub(super) struct Lives {
    /// The oldest first.
    spans: VecDeque<Span>,
    /// One more than the highest local number.
    next: u64,
    /// Whether the operator is on this box, which then has only its own life.
    is_own: bool,
}

impl Lives {
    pub(super) fn own(life: u64) -> Self {
        Self { spans: [Span { life, first_original: 0, first_local: 0 }].into(), next: 0, is_own: true }
    }

    pub(super) fn abroad() -> Self {
        Self { spans: VecDeque::new(), next: 0, is_own: false }
    }

    /// The local number of a tuple, unless its life is over and the number is taken. An old life may be met after a
    /// new one, by a slower way, so a life that `is_current` by its own box's word is never over.
    pub(super) fn localise(&mut self, life: u64, sequence: u64, is_current: impl FnOnce() -> bool) -> Option<u64> {
        let local = self.find(life, sequence).or_else(|| {
            let is_known = self.spans.iter().any(|span| span.life == life);
            (!self.is_own && (!is_known || is_current())).then(|| {
                if self.spans.len() == REMEMBERED {
                    self.spans.pop_front();
                }
                self.spans.push_back(Span {
                    life,
                    first_original: if is_known { sequence } else { 0 },
                    first_local: self.next,
                });
                self.find(life, sequence)
            })?
        })?;
        self.next = self.next.max(local + 1);
        Some(local)
    }

    fn find(&self, life: u64, sequence: u64) -> Option<u64> {
        let ends = self.spans.iter().skip(1).map(|span| span.first_local).chain([u64::MAX]);
        self.spans.iter().zip(ends).filter(|(span, _)| span.life == life).find_map(|(span, end)| {
            span.first_local.checked_add(sequence.checked_sub(span.first_original)?).filter(|&local| local < end)
        })
    }

    /// The life and the original number of the tuple with this `local` one.
    pub(super) fn original(&self, local: u64) -> Option<(u64, u64)> {
        let span = self.spans.iter().rev().find(|span| span.first_local <= local)?;
        Some((span.life, span.first_original.checked_add(local - span.first_local)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn localise<const N: usize>(lives: &mut Lives, current: u64, tuples: [(u64, u64); N]) -> [Option<u64>; N] {
        tuples.map(|(life, sequence)| lives.localise(life, sequence, || life == current))
    }

    #[test]
    fn a_new_life_goes_on_after_the_old_and_a_late_stream_keeps_in_step() {
        let mut lives = Lives::abroad();
        let tuples = [(7, 0), (7, 4), (9, 0), (7, 4), (7, 5), (9, 1)];
        assert_eq!(localise(&mut lives, 9, tuples), [Some(0), Some(4), Some(5), Some(4), None, Some(6)]);
        assert_eq!([4, 5].map(|local| lives.original(local)), [Some((7, 4)), Some((9, 0))]);
    }

    #[test]
    fn an_old_life_that_comes_second_does_not_end_the_current_one() {
        let mut lives = Lives::abroad();
        let tuples = [(9, 0), (7, 50), (9, 1), (7, 51), (9, 2), (9, 0)];
        assert_eq!(localise(&mut lives, 9, tuples), [Some(0), Some(51), Some(52), None, Some(53), Some(0)]);
        assert_eq!(lives.original(53), Some((9, 2)));
    }

    #[test]
    fn a_box_takes_back_only_what_it_numbered_since_its_start() {
        assert_eq!(localise(&mut Lives::own(3), 3, [(2, 500), (3, 1)]), [None, Some(1)]);
    }
}
