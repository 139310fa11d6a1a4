//! Noticing a vehicle that has stopped.
//!
//! A background model soon takes it for road, so it is watched in the picture itself: it stands for as long as its place
//! looks as it did when its track came to rest.

use core::time::Duration;

use lenslet_kernels::Plane;
use nalgebra::SVector;

use super::{
    Bounds, Sight, Track,
    boxes::in_fractions,
    following::STANDING,
    tally::{Event, EventKind, Tally},
};

const MAX_STOPS: usize = 32;
/// A place is known by this many samples each way.
const SIDE: usize = 8;
/// Two looks at one vehicle correlate at least this well, whatever the light.
const ALIKE: f32 = 0.75;
/// It may be hidden by passing traffic for this long.
const HIDDEN: Duration = Duration::from_secs(3);
/// A queue is many stopped vehicles, and must not be as many events.
const QUIET: Duration = Duration::from_secs(30);
/// Vehicles smaller than this share of the picture's height are so far off that they all seem to stand.
const MIN_SIZE: f32 = 0.04;

type Look = SVector<f32, { SIDE * SIDE }>;

struct Stop {
    vehicle: u64,
    bounds: Bounds,
    look: Look,
    since: Duration,
    last_seen: Duration,
    is_announced: bool,
}

#[derive(Default)]
pub(super) struct Stops {
    all: heapless::Vec<Stop, MAX_STOPS>,
    quiet_until: Duration,
}

/// The pattern within `bounds`, without its brightness and contrast. `None` if it is plain.
fn look(picture: Plane<'_>, bounds: Bounds) -> Option<Look> {
    let (size, sides) = (picture.size(), bounds.sides());
    let pixel =
        |axis: usize, index: usize| (bounds.low[axis] + sides[axis] * (index + 1) as f32 / (SIDE + 1) as f32) as usize;
    let samples = Look::from_fn(|index, _| {
        picture.row(pixel(1, index / SIDE).min(size.height - 1))[pixel(0, index % SIDE).min(size.width - 1)].into()
    });
    samples.add_scalar(-samples.mean()).try_normalize(4.0 * SIDE as f32)
}

impl Stops {
    pub(super) fn clear(&mut self) {
        self.all.clear();
    }

    pub(super) fn observe(
        &mut self,
        tracks: &[Track],
        picture: Plane<'_>,
        now: Duration,
        after: Duration,
        tally: &mut Tally,
    ) {
        let has_stopped = |track: &&Track| {
            let is_near = track.bounds.size() >= (MIN_SIZE * picture.size().height as f32).max(4.0);
            let is_still = track.pace() < STANDING && track.recent_travel() < 2.0 * STANDING;
            track.has_travelled && track.sight != Sight::Predicted && is_near && is_still
        };
        for &Track { id: vehicle, bounds, .. } in tracks.iter().filter(has_stopped) {
            if self.all.iter().all(|stop| stop.vehicle != vehicle && bounds.share_in(stop.bounds) < 0.5)
                && let Some(look) = look(picture, bounds)
            {
                let stop = Stop { vehicle, bounds, look, since: now, last_seen: now, is_announced: false };
                tally.overflows += usize::from(self.all.push(stop).is_err());
            }
        }
        self.all.retain_mut(|stop| {
            if look(picture, stop.bounds).is_some_and(|look| look.dot(&stop.look) >= ALIKE) {
                stop.last_seen = now;
            }
            let (stood, has_gone) =
                (stop.last_seen.saturating_sub(stop.since), now.saturating_sub(stop.last_seen) > HIDDEN);
            let place = in_fractions(stop.bounds.centre(), picture.size());
            let event = |kind| Event::lasting(kind, stood.as_secs_f64()).of_vehicle(stop.vehicle, place);
            if has_gone && stop.is_announced {
                tally.raise(event(EventKind::MovedOn));
            } else if stop.last_seen == now && stood >= after && !stop.is_announced && now >= self.quiet_until {
                tally.raise(event(EventKind::StoppedVehicle));
                (stop.is_announced, self.quiet_until) = (true, now + QUIET);
            }
            !has_gone
        });
    }
}
