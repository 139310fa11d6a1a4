//! Following small patches of the foreground, to tell traffic from everything else that changes.
//!
//! Leaves, captions, glare and compression noise all show in a mask, but only a vehicle carries a piece of texture
//! steadily across the picture. Patches rather than blobs are followed because a queue of vehicles is one blob.

use alloc::{boxed::Box, vec, vec::Vec};

use lenslet_kernels::{Plane, Point, Segment, Simd, Size, foreground::Patch};

const CAPACITY: usize = 192;
/// Bounds the cost: a new patch has no velocity yet, and needs a wide search.
const NEW_PER_SECOND: f32 = 360.0;
const SIDE: usize = Patch::SIDE;
/// A little above what sensor noise gives a plain patch.
const MIN_DISTINCTNESS: u16 = 48;
/// The speed, in pixels a second, up to which a new patch is searched for.
const FIRST_SPEED: f32 = 150.0;
/// A patch that has not moved for this many seconds is given up.
const PATIENCE: f32 = 1.0;
/// The distance, in pixels, that a patch must travel to count as traffic. Sway and shake stay below it.
const STROKE: f32 = 5.0;
/// It must also have moved this often: a caption that changes can mimic a jump or two.
const MIN_MOVES: u32 = 3;
/// Frames further apart than this many seconds show too different a scene.
pub(super) const MAX_GAP: f32 = 0.5;
/// The most, in pixels, that a patch is taken to be above the ground. In a queue the mask runs on through the next
/// vehicle.
const MAX_HEIGHT: usize = 24;

/// A straight stretch that a vehicle has driven.
#[derive(Clone, Copy)]
pub(super) struct Stroke {
    /// On the ground, as nearly as can be told.
    pub(super) way: Segment,
    pub(super) seconds: f32,
}

#[derive(Clone, Copy)]
struct Track {
    patch: Patch,
    corner: [usize; 2],
    /// In pixels a second.
    velocity: [f32; 2],
    /// Whether it has yet to be searched for.
    is_new: bool,
    /// How often it has been found somewhere else.
    moves: u32,
    seconds_still: f32,
    /// Where its stroke began.
    origin: [usize; 2],
    /// The length of its way since then.
    path: f32,
    /// The time since then.
    seconds: f32,
}

fn centre([x, y]: [usize; 2]) -> Point {
    Point::new((x + SIDE / 2) as f32, (y + SIDE / 2) as f32)
}

/// The way from the centre of the patch at `corner` to the ground under its vehicle, unless it is on none.
///
/// A roof is seen beside the road, so a point is lowered most of the distance to the silhouette's foot: the rest is the
/// vehicle's length, and its shadow.
fn to_ground(mask: Plane<'_>, corner @ [left, top]: [usize; 2]) -> Option<[f32; 2]> {
    let pixels = (top..top + SIDE).flat_map(|y| (left..left + SIDE).map(move |x| [x, y]));
    let [count, x, y] = pixels.fold([0; 3], |[count, sum_x, sum_y], [x, y]| {
        let set = usize::from(mask.row(y)[x] != 0);
        [count + set, sum_x + set * x, sum_y + set * y]
    });
    let (x, y, mut foot) = (x.checked_div(count)?.clamp(left + 2, left + SIDE - 2), y / count, 0);
    for below in 0..MAX_HEIGHT.min(mask.size().height - y) {
        if mask.row(y + below)[x - 2..x + 2].iter().filter(|&&pixel| pixel != 0).count() >= 2 {
            foot = below;
        } else if below > foot + 2 {
            break;
        }
    }
    Some([x as f32 + 1.0 - centre(corner).x, y as f32 + 1.0 + 0.7 * foot as f32 - centre(corner).y])
}

impl Track {
    /// Finds it again, `seconds` later. `None` if it is lost.
    fn advance(&mut self, simd: Simd, picture: Plane<'_>, seconds: f32) -> Option<()> {
        self.seconds += seconds;
        self.seconds_still += seconds;
        let shift = self.velocity.map(|speed| speed * self.seconds_still);
        let expected = [0, 1].map(|axis| (self.corner[axis] as f32 + shift[axis] + 0.5) as usize);
        let doubt = if self.is_new { FIRST_SPEED * seconds } else { 0.25 * shift[0].abs().max(shift[1].abs()) };
        let reach = (3 + doubt as usize).min(Patch::MAX_REACH);
        let found = self.patch.find(simd, picture, expected, reach)?;
        // A best fit on the rim of the search is a slope towards a better one outside.
        let on_rim = (0..2).any(|axis| found.corner[axis].abs_diff(expected[axis]) >= reach);
        if on_rim || found.difference > self.patch.contrast().min(3 * self.patch.distinctness()) {
            return None;
        }

        self.is_new = false;
        let moved = centre(self.corner).distance(centre(found.corner));
        // Taking the patch afresh loses the fraction of a pixel, which is all of a slow vehicle's motion.
        if moved >= 2.0 {
            self.velocity =
                [0, 1].map(|axis| (found.corner[axis] as f32 - self.corner[axis] as f32) / self.seconds_still);
            (self.patch, self.corner) = (Patch::at(picture, found.corner)?, found.corner);
            self.moves += 1;
            (self.path, self.seconds_still) = (self.path + moved, 0.0);
        }
        (self.seconds_still < PATIENCE).then_some(())
    }
}

/// The patches that are being followed.
pub(super) struct Tracker {
    tracks: Vec<Track>,
    /// Which squares of the picture hold a track.
    taken: Box<[bool]>,
    /// Where the search for new patches goes on, so that every part of the picture has its turn.
    turn: usize,
}

const fn squares(size: Size) -> Size {
    Size::new(size.width / SIDE + 1, size.height / SIDE + 1)
}

impl Tracker {
    pub(super) const fn bytes(bound: Size) -> usize {
        CAPACITY * size_of::<Track>() + squares(bound).area()
    }

    pub(super) fn new(bound: Size) -> Self {
        Self { tracks: Vec::with_capacity(CAPACITY), taken: vec![false; squares(bound).area()].into(), turn: 0 }
    }

    pub(super) fn clear(&mut self) {
        self.tracks.clear();
    }

    /// Follows each patch into `picture`, taken `seconds` after the last, and reports every straight stretch that one
    /// of them completes.
    pub(super) fn follow(
        &mut self,
        simd: Simd,
        picture: Plane<'_>,
        mask: Plane<'_>,
        seconds: f32,
        mut report: impl FnMut(Stroke),
    ) {
        if seconds > MAX_GAP {
            self.clear();
        }
        self.tracks.retain_mut(|track| {
            if track.advance(simd, picture, seconds).is_none() {
                return false;
            }
            if track.path >= STROKE && track.moves >= MIN_MOVES {
                let ends = [track.origin, track.corner].map(centre);
                if ends[0].distance(ends[1]) < 0.85 * track.path {
                    return false;
                }
                let Some([right, down]) = to_ground(mask, track.corner) else { return false };
                let [start, end] = ends.map(|end| Point::new(end.x + right, end.y + down));
                report(Stroke { way: Segment { start, end }, seconds: track.seconds });
                (track.origin, track.path, track.seconds) = (track.corner, 0.0, 0.0);
            }
            true
        });
    }

    /// Starts to follow distinct patches of `picture` where `mask` is set and none is followed yet, as many as are
    /// due in `seconds`.
    pub(super) fn recruit(&mut self, picture: Plane<'_>, mask: Plane<'_>, seconds: f32) {
        let squares = squares(picture.size());
        self.taken.fill(false);
        for Track { corner: [x, y], .. } in &self.tracks {
            self.taken[(y + SIDE / 2) / SIDE * squares.width + (x + SIDE / 2) / SIDE] = true;
        }
        let full = CAPACITY.min(self.tracks.len() + (NEW_PER_SECOND * seconds.min(MAX_GAP)) as usize);
        for _ in 0..squares.area() {
            if self.tracks.len() == full {
                break;
            }
            // A prime stride scatters the visits.
            self.turn = (self.turn + 7919) % squares.area();
            let corner @ [x, y] = [self.turn % squares.width * SIDE, self.turn / squares.width * SIDE];
            if self.taken[self.turn] || !Size::new(x + SIDE, y + SIDE).fits(picture.size()) {
                continue;
            }
            let set = |y: usize| mask.row(y)[x..x + SIDE].iter().filter(|&&pixel| pixel != 0).count();
            if (y + 1..y + SIDE).step_by(2).map(set).sum::<usize>() >= SIDE
                && let Some(patch) = Patch::at(picture, corner).filter(|patch| patch.distinctness() >= MIN_DISTINCTNESS)
            {
                let (velocity, origin) = ([0.0; 2], corner);
                self.tracks.push(Track {
                    patch,
                    corner,
                    velocity,
                    is_new: true,
                    moves: 0,
                    seconds_still: 0.0,
                    origin,
                    path: 0.0,
                    seconds: 0.0,
                });
            }
        }
    }
}
