//! Whether new firmware is as healthy as the old was. There is no I/O here, and the time is passed in.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    protocol::{Source, Terms},
    vitals::{Stretch, Vitals},
};

/// How long the old firmware is watched, at least, and at most if a source of its has no frames yet.
const WATCH: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Wait,
    Accept,
    Reject(String),
}

/// Whether firmware that has just started has yet shown what its sources give.
pub(crate) fn is_known(now: Duration, old: &Vitals) -> bool {
    let all_flow = old.sources().values().all(|source| source.per_second > 0.0);
    (old.waits_for_peers && old.ready.is_none() && now >= old.started + WATCH[1])
        || old.observed() >= WATCH[usize::from(!all_flow)]
}

#[derive(Debug)]
pub(crate) struct Judge {
    terms: Terms,
    /// The rate of each source under the old firmware.
    before: BTreeMap<String, f64>,
}

impl Judge {
    pub(crate) fn new(terms: Terms, before: BTreeMap<String, Source>) -> Self {
        Self { terms, before: before.into_iter().map(|(name, source)| (name, source.per_second)).collect() }
    }

    /// For firmware that still runs. Cameras and links may be slow to open, so it has three times the steady stretch.
    pub(crate) fn verdict(&self, now: Duration, new: &Vitals) -> Verdict {
        let steady = Duration::from_secs(self.terms.steady_s.clamp(1, 3600).into());
        let began = new.ready.unwrap_or(new.started);
        // The last third shows frames that came at first, and then stopped.
        let shortfall = match new.last(steady).zip(new.last(steady / 3)) {
            Some((whole, end)) => self.shortfall(&whole).or_else(|| self.shortfall(&end)),
            None if new.ready.is_some() => Some("it stopped reporting its frames".into()),
            None if !new.waits_for_peers || now < began + steady => return Verdict::Wait,
            None => self.flowed().next().map(|old| format!("it heard from no other node, though `{old}` had frames")),
        };
        match shortfall {
            None => Verdict::Accept,
            Some(reason) if now >= began + (3 * steady).max(steady + Duration::from_secs(8)) => Verdict::Reject(reason),
            Some(_) => Verdict::Wait,
        }
    }

    fn shortfall(&self, stretch: &Stretch<'_>) -> Option<String> {
        self.successors(stretch).into_iter().find_map(|(old, new)| {
            // Rounding down asks nothing of a source that is too slow to show within a trial.
            let needed = (self.before[old] * self.terms.min_rate * stretch.seconds).floor();
            (f64::from(stretch.frames[new]) < needed).then(|| {
                let (rate, before) = (stretch.per_second(new), self.before[old]);
                let subject = if old == new { "it".into() } else { format!("`{old}`") };
                format!("`{new}` gave {rate:.1} frames a second, where {subject} gave {before:.1} before")
            })
        })
    }

    fn is_held(&self, source: &str) -> bool {
        self.terms.min_rate > 0.0 && !self.terms.excused.iter().any(|excused| excused == source)
    }

    /// The old sources that had frames, and must have them again.
    fn flowed(&self) -> impl Iterator<Item = &str> {
        self.before.iter().filter(|(name, rate)| **rate > 0.0 && self.is_held(name)).map(|(name, _)| name.as_str())
    }

    /// Pairs each old source that had frames with the new one that must match it.
    ///
    /// A name that is gone was renamed if there is a new name to take its place, and else it was removed on purpose.
    /// Which became which is unknown, so the pairing is the kindest: the slowest old ones, and the fastest new ones.
    fn successors<'a>(&'a self, stretch: &Stretch<'a>) -> Vec<(&'a str, &'a str)> {
        let (kept, mut gone): (Vec<_>, Vec<_>) = self.flowed().partition(|old| stretch.frames.contains_key(old));
        let mut come: Vec<_> = stretch
            .frames
            .keys()
            .copied()
            .filter(|new| !self.before.contains_key(*new))
            .filter(|new| self.is_held(new))
            .collect();
        gone.sort_by(|one, other| self.before[*one].total_cmp(&self.before[*other]));
        come.sort_by_key(|name| stretch.frames[name]);
        let fastest = come.split_off(come.len().saturating_sub(gone.len()));
        kept.into_iter().map(|name| (name, name)).chain(gone.into_iter().zip(fastest)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each source's name, and its frames after so many seconds.
    type Sources<'a> = &'a [(&'a str, fn(u32) -> u32)];

    const FULL: fn(u32) -> u32 = |second| 30 * second;
    const NONE: fn(u32) -> u32 = |_| 0;

    fn at(second: u32) -> Duration {
        Duration::from_secs(second.into())
    }

    fn report(vitals: &mut Vitals, sources: Sources<'_>, second: u32) {
        let counts: Vec<_> = sources.iter().map(|(name, frames)| format!("{name}:{}", frames(second))).collect();
        vitals.hear(at(second), &format!("READY=1\nWATCHDOG=1\nX_LENSLET_FRAMES={}\n", counts.join(",")));
    }

    fn watched(sources: Sources<'_>, seconds: u32) -> Vitals {
        let mut vitals = Vitals::default();
        (0..=seconds).for_each(|second| report(&mut vitals, sources, second));
        vitals
    }

    fn terms() -> Terms {
        Terms { steady_s: 20, min_rate: 0.5, excused: Vec::new() }
    }

    /// When it was decided, and how.
    fn try_on(terms: Terms, old: Sources<'_>, new: Sources<'_>) -> (u32, Verdict) {
        let (judge, mut vitals) = (Judge::new(terms, watched(old, 100).sources()), Vitals::default());
        let mut verdicts = (0..1000).map(|second| {
            report(&mut vitals, new, second);
            (second, judge.verdict(at(second), &vitals))
        });
        verdicts.find(|(_, verdict)| *verdict != Verdict::Wait).expect("every trial ends")
    }

    fn stays(old: Sources<'_>, new: Sources<'_>) -> bool {
        try_on(terms(), old, new).1 == Verdict::Accept
    }

    #[test]
    fn healthy_firmware_stays_after_the_steady_stretch_and_no_sooner() {
        assert_eq!(try_on(terms(), &[("a", FULL)], &[("a", FULL)]), (20, Verdict::Accept));
        assert_eq!(try_on(terms(), &[], &[("a", NONE)]), (20, Verdict::Accept));
        assert_eq!(try_on(terms(), &[("a", FULL)], &[("a", |s| 30 * s.saturating_sub(25))]), (35, Verdict::Accept));
        assert!(stays(&[("a", |s| (30 * s).wrapping_sub(2900))], &[("a", |s| (16 * s).wrapping_sub(100))]));
    }

    #[test]
    fn frames_that_are_lost_slow_or_short_lived_are_not_enough() {
        let reason = "`b` gave 0.0 frames a second, where it gave 30.0 before".into();
        assert_eq!(
            try_on(terms(), &[("a", FULL), ("b", FULL)], &[("a", FULL), ("b", NONE)]),
            (60, Verdict::Reject(reason))
        );
        assert!(!stays(&[("a", FULL)], &[("a", |s| 14 * s)]));
        assert!(!stays(&[("a", FULL)], &[("a", |s| 30 * s.min(14))]));
        assert!(!stays(&[("a", |s| s / 4)], &[("a", NONE)]));
    }

    #[test]
    fn nothing_is_asked_of_a_camera_that_was_unplugged_or_a_rare_source() {
        assert!(stays(&[("a", NONE)], &[("a", NONE)]));
        assert!(stays(&[("a", |s| 30 * s.min(97))], &[("a", NONE)]));
        assert!(stays(&[("a", |s| s / 99)], &[("a", NONE)]));
    }

    #[test]
    fn a_renamed_source_must_match_and_a_removed_one_need_not() {
        assert!(stays(&[("a", FULL)], &[("b", FULL), ("c", NONE)]));
        assert!(!stays(&[("a", FULL)], &[("b", NONE)]));
        assert!(stays(&[("a", FULL), ("b", FULL)], &[("a", FULL)]));
        assert!(stays(&[("a", FULL), ("b", |s| 5 * s)], &[("c", |s| 5 * s), ("d", FULL)]));
        assert!(!stays(&[("a", FULL), ("b", |s| 5 * s)], &[("c", |s| 5 * s), ("d", |s| 5 * s)]));
    }

    #[test]
    fn the_terms_can_excuse_a_source_or_any_rate() {
        for terms in [Terms { excused: vec!["a".into()], ..terms() }, Terms { min_rate: 0.0, ..terms() }] {
            assert_eq!(try_on(terms, &[("a", FULL)], &[("a", NONE)]).1, Verdict::Accept);
        }
    }

    #[test]
    fn firmware_that_falls_silent_or_never_starts_is_given_up() {
        let (judge, silent) = (Judge::new(terms(), BTreeMap::new()), watched(&[("a", FULL)], 10));
        assert!(matches!(judge.verdict(at(60), &silent), Verdict::Reject(_)));
        assert!(silent.complaint(at(55)).is_none() && silent.complaint(at(56)).is_some());
        assert!(Vitals::default().complaint(at(120)).is_none() && Vitals::default().complaint(at(121)).is_some());
    }

    #[test]
    fn a_node_may_wait_for_its_peers_unless_the_old_one_had_frames() {
        let waiting = Vitals::new(at(0), true);
        let [alone, linked] = [NONE, FULL].map(|frames| Judge::new(terms(), watched(&[("a", frames)], 9).sources()));
        assert_eq!([19, 20].map(|second| alone.verdict(at(second), &waiting)), [Verdict::Wait, Verdict::Accept]);
        assert!(matches!(
            [59, 60].map(|second| linked.verdict(at(second), &waiting)),
            [Verdict::Wait, Verdict::Reject(_)]
        ));
        assert!(waiting.complaint(at(9999)).is_none() && alone.verdict(at(99), &Vitals::default()) == Verdict::Wait);
    }

    #[test]
    fn old_firmware_is_watched_longer_while_a_source_has_no_frames() {
        assert!(!is_known(at(10), &watched(&[("a", FULL)], 1)) && is_known(at(10), &watched(&[("a", FULL)], 2)));
        assert!(!is_known(at(10), &watched(&[("a", NONE)], 9)) && is_known(at(10), &watched(&[("a", NONE)], 10)));
    }
}
