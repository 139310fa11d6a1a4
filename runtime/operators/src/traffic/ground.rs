//! From the picture to metres on the road: speeds and lengths.

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_kernels::Size;
use nalgebra::{Matrix3, Vector2, Vector3};

use super::{Bounds, Sight, Track, boxes::in_pixels};

/// A vehicle's speed is that of up to this many sightings, this far apart.
const SIGHTINGS: usize = 16;
const SIGHTING_INTERVAL: Duration = Duration::from_millis(60);
/// Fewer say too little, and older ones are of another stretch of road.
const MIN_SIGHTINGS: usize = 4;
const MAX_AGE: Duration = Duration::from_secs(2);
/// The length, width and height of typical vehicles, in metres. Others lie between these.
const BUILDS: [[f32; 3]; 6] =
    [[2.0, 0.8, 1.4], [4.4, 1.8, 1.45], [5.5, 2.0, 2.1], [9.0, 2.45, 3.3], [16.5, 2.55, 3.9], [25.0, 2.55, 4.0]];

/// The camera's view of the road's plane.
pub(super) struct Ground {
    /// From metres to pixels, with a positive third coordinate in front of the camera.
    to_picture: Matrix3<f32>,
    to_road: Matrix3<f32>,
    /// What a metre of height adds to a point's three coordinates.
    up: Vector3<f32>,
}

/// The projective map that takes the three axes and (1, 1, 1) to `points`, unless three of them are in a line.
fn basis(points: &[[f32; 2]]) -> Option<Matrix3<f64>> {
    let [a, b, c, d] = <[[f32; 2]; 4]>::try_from(points).ok()?.map(|[x, y]| Vector3::new(x.into(), y.into(), 1.0));
    let corners = Matrix3::from_columns(&[a, b, c]);
    let weights = corners.try_inverse()? * d;
    (weights.amin() > 1e-3 * weights.amax()).then(|| corners * Matrix3::from_diagonal(&weights))
}

fn homography(ground: &[[f32; 2]], metres: &[[f32; 2]]) -> Result<Matrix3<f64>, &'static str> {
    let map = basis(ground).zip(basis(metres).and_then(Matrix3::try_inverse)).map(|(to, from)| to * from);
    let map = map.ok_or("three points of `ground` or `ground_metres` are in a line; give the corners of an area")?;
    // The last point's depth is one, so any other that is negative lies behind the camera.
    let is_in_front = metres.iter().all(|&[x, y]| (map * Vector3::new(x.into(), y.into(), 1.0)).z > 0.0);
    is_in_front.then_some(map).ok_or("no camera sees `ground_metres` as `ground`; list the points in the same order")
}

impl Ground {
    pub(super) fn check(ground: &[[f32; 2]], metres: &[[f32; 2]]) -> Result<(), &'static str> {
        match (ground, metres) {
            ([], []) => Ok(()),
            ([], _) | (_, []) => Err("`ground` and `ground_metres` go together; give the same four points in both"),
            _ => homography(ground, metres).map(drop),
        }
    }

    /// From four points in fractions of the `picture`, and the same in metres.
    pub(super) fn new(ground: &[[f32; 2]], metres: &[[f32; 2]], picture: Size) -> Option<Self> {
        let [width, height] = in_pixels([1.0; 2], picture).map(f64::from);
        let map = Matrix3::from_diagonal(&Vector3::new(width, height, 1.0)) * homography(ground, metres).ok()?;

        // With square pixels around the picture's middle, the focal length is the one at which the road's two axes are
        // square and of one length. A view from straight above does not tell it, and hardly needs it.
        let lens = |focal: f64| Matrix3::new(focal, 0.0, width / 2.0, 0.0, focal, height / 2.0, 0.0, 0.0, 1.0);
        let centred = lens(1.0).try_inverse()? * map;
        let (a, b) = (centred.column(0), centred.column(1));
        let across = Vector2::new(2.0 * a.xy().dot(&b.xy()), a.xy().norm_squared() - b.xy().norm_squared());
        let deep = Vector2::new(2.0 * a.z * b.z, a.z * a.z - b.z * b.z);
        let focal = libm::sqrt(-across.dot(&deep) / deep.norm_squared());
        let focal = if (0.3 * width..=20.0 * width).contains(&focal) { focal } else { width };

        let seen = lens(focal).try_inverse()? * map;
        let normal = seen.column(0).cross(&seen.column(1));
        // Up is the side of the road that the camera is on.
        let up = normal / libm::sqrt(normal.norm()) * -normal.dot(&seen.column(2)).signum();
        Some(Self { to_picture: map.cast(), to_road: map.try_inverse()?.cast(), up: (lens(focal) * up).cast() })
    }

    /// Where a vehicle meets the road, unless that is beyond the horizon.
    fn foot(&self, bounds: Bounds) -> Option<Vector2<f32>> {
        let [x, y] = bounds.at_height(1.0);
        let point = self.to_road * Vector3::new(x, y, 1.0);
        (point.z > 0.0).then(|| point.xy() / point.z)
    }

    /// The box in the picture of a vehicle of this `build` at `middle`.
    fn outline(
        &self,
        middle: Vector2<f32>,
        heading: Vector2<f32>,
        [length, width, height]: [f32; 3],
    ) -> Option<Bounds> {
        let corners = (0..8).map(|corner| {
            let [along, across, above] = [1, 2, 4].map(|bit| f32::from(corner & bit != 0));
            let at = middle
                + heading * length * (along - 0.5)
                + Vector2::new(heading.y, -heading.x) * width * (across - 0.5);
            let point = self.to_picture * at.push(1.0) + self.up * height * above;
            (point.z > 0.0).then(|| Bounds::new([point.x / point.z, point.y / point.z, 0.0, 0.0]))
        });
        corners.reduce(|all, corner| Some(all?.union(corner?)))?
    }

    /// The length of the typical vehicle that would have these `bounds`. A box alone confuses length with height.
    fn length(&self, bounds: Bounds, heading: Vector2<f32>) -> Option<f32> {
        let foot = self.foot(bounds)?;
        let builds = BUILDS.windows(2).flat_map(|pair| {
            (0..8).map(|eighths| {
                [0, 1, 2].map(|side| pair[0][side] + (pair[1][side] - pair[0][side]) * eighths as f32 / 8.0)
            })
        });
        let misfits = builds.filter_map(|build| {
            let mut middle = foot;
            for _ in 0..3 {
                middle += foot - self.foot(self.outline(middle, heading, build)?)?;
            }
            let (sides, seen) = (self.outline(middle, heading, build)?.sides(), bounds.sides());
            Some((build[0], libm::hypotf(sides[0] - seen[0], sides[1] - seen[1])))
        });
        misfits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(length, _)| length)
    }
}

struct History {
    id: u64,
    sightings: heapless::Deque<(Duration, Bounds), SIGHTINGS>,
}

/// The last clear sightings of each track.
pub(super) struct Histories(Vec<History>);

impl Histories {
    pub(super) const fn bytes(tracks: usize) -> usize {
        tracks * size_of::<History>()
    }

    pub(super) fn new(tracks: usize) -> Self {
        Self(Vec::with_capacity(tracks))
    }

    pub(super) fn observe(&mut self, tracks: &[Track], now: Duration) {
        self.0.retain(|history| tracks.iter().any(|track| track.id == history.id));
        for track in tracks.iter().filter(|track| track.sight == Sight::Clear) {
            let index = self.0.iter().position(|history| history.id == track.id).unwrap_or(self.0.len());
            if index == self.0.len() && index < self.0.capacity() {
                self.0.push(History { id: track.id, sightings: heapless::Deque::new() });
            }
            let Some(History { sightings, .. }) = self.0.get_mut(index) else { continue };
            if sightings.back().is_none_or(|&(then, _)| now.saturating_sub(then) >= SIGHTING_INTERVAL) {
                if sightings.is_full() {
                    sightings.pop_front();
                }
                let _ = sightings.push_back((now, track.bounds));
            }
        }
    }

    /// The speed in metres a second, and the length in metres, of the vehicle that crossed a line at `time`.
    pub(super) fn measure(&self, id: u64, time: Duration, ground: &Ground) -> Option<(f32, f32)> {
        let all = &self.0.iter().find(|history| history.id == id)?.sightings;
        let recent = all.iter().filter(|(then, _)| then.abs_diff(time) <= MAX_AGE);
        let feet = recent.filter_map(|&(then, bounds)| Some((then, ground.foot(bounds)?, bounds)));
        let feet: heapless::Vec<_, SIGHTINGS> = feet.collect();
        if feet.len() < MIN_SIGHTINGS {
            return None;
        }
        // The median over pairs that are half the history apart ignores a few bad boxes.
        let pairs = feet.iter().zip(&feet[feet.len() / 2..]);
        let velocities = pairs.map(|(from, to)| (to.1 - from.1) / to.0.saturating_sub(from.0).as_secs_f32());
        let velocity = median(velocities.collect(), Vector2::norm)?;
        let heading = velocity.try_normalize(1e-3)?;
        let lengths = feet.iter().rev().take(5).filter_map(|&(.., bounds)| ground.length(bounds, heading));
        Some((velocity.norm(), median(lengths.collect(), |&length| length)?))
    }
}

fn median<T: Copy>(mut all: heapless::Vec<T, SIGHTINGS>, key: impl Fn(&T) -> f32) -> Option<T> {
    all.sort_unstable_by(|a, b| key(a).total_cmp(&key(b)));
    all.get(all.len() / 2).copied()
}
