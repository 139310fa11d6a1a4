//! When the movement in one zone is an event.

use core::time::Duration;

use lenslet_core::Header;

use super::{Area, state::Ongoing};

/// Movement that pauses for longer than this, before it is an event, starts from nothing.
const PAUSE: Duration = Duration::from_millis(500);
/// Frames that are further apart than this say nothing of the time between them: the camera was away.
const OUTAGE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) armed: bool,
    pub(super) min_duration: Duration,
    pub(super) end_after: Duration,
    pub(super) cool_down: Duration,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Watch {
    /// What is an event, or may become one. Until then its `id` is 0.
    movement: Option<Ongoing>,
    /// From frame to frame, without the pauses.
    moved_for: Duration,
    /// The time of the last frame, if something moved in it.
    moved_last_frame: Option<Duration>,
    ended_at: Option<Duration>,
}

impl Watch {
    /// Takes what `moves` in a frame, and gives the event that is under way. A new one counts `last_id` up.
    pub(super) fn follow(
        &mut self,
        moves: Option<Area>,
        Header { sequence, time, .. }: Header,
        rules: Rules,
        last_id: &mut u64,
    ) -> Option<Ongoing> {
        let last = core::mem::replace(&mut self.moved_last_frame, moves.map(|_| time));
        let goes_on = moves.is_some() && last.is_some_and(|last| time.saturating_sub(last) <= OUTAGE);
        let is_over = |movement: &mut Ongoing| {
            let patience = if movement.id == 0 { PAUSE } else { rules.end_after };
            !rules.armed || (!goes_on && time.saturating_sub(movement.last_moved) > patience)
        };
        if self.movement.take_if(is_over).is_some_and(|movement| movement.id != 0) {
            // Whoever arms it again wants to hear at once.
            self.ended_at = rules.armed.then_some(time);
        }
        let is_cooling = self.ended_at.is_some_and(|ended| time.saturating_sub(ended) < rules.cool_down);
        if let Some(area) = moves.filter(|_| rules.armed && (self.movement.is_some() || !is_cooling)) {
            let movement = self.movement.get_or_insert_with(|| {
                self.moved_for = Duration::ZERO;
                Ongoing { id: 0, first_frame: sequence, began: time, last_moved: time, area }
            });
            if goes_on {
                self.moved_for += time.saturating_sub(movement.last_moved);
            }
            (movement.last_moved, movement.area) = (time, area);
            if movement.id == 0 && self.moved_for >= rules.min_duration {
                *last_id += 1;
                movement.id = *last_id;
            }
        }
        self.movement.filter(|movement| movement.id != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_no_movement() {
        let second = Duration::from_secs(1);
        let rules = Rules { armed: true, min_duration: second, end_after: 3 * second, cool_down: Duration::ZERO };
        let (mut watch, mut last_id) = (Watch::default(), 0);
        let ids = [0, 5, 600, 1200, 1201].map(|seconds| {
            let header = Header::new(seconds, Duration::from_secs(seconds));
            watch.follow(Some([0.0, 0.0, 0.5, 0.5]), header, rules, &mut last_id).map(|event| event.id)
        });
        assert_eq!(ids, [None, Some(1), None, None, Some(2)]);
    }
}
