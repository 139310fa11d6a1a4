//! The traffic of the recent past.

use alloc::{boxed::Box, vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{About, Context, Error, Needs, Outcome, Payload, Reduce, Shape, Value, Values};
use lenslet_kernels::{Plane, Point, Size};

use super::{
    area::Area,
    grid::Grid,
    shake::{Shake, steadied},
    spread::Evidence,
    surface::Surface,
    tracker::{MAX_GAP, Tracker},
    trails::Trails,
    vanishing::vanishing_point,
    view::View,
};
use crate::{
    foreground::Blob,
    payload::{Frame, List, Mask, bound},
    simd,
    snapshot::{Pictured, Snapshot},
    wire::{self, Field, Wire},
};

const HALF_LIFE: Value<f32> =
    Value::number("half_life", 30.0, [1.0, 86_400.0], "Traffic this long ago counts half; raise it for a quiet road")
        .unit("s");

/// Frames that come sooner are skipped: they would show a pixel or two of motion.
const FOLLOW_SECONDS: f32 = 0.055;
/// How often the road is worked out from the evidence.
const SURVEY_SECONDS: f32 = 0.25;
/// A view that differs for this long is a new one, not a jolt or a passing lorry.
const NEW_VIEW_SECONDS: f32 = 0.7;

/// Where the traffic has been.
#[derive(Debug)]
pub struct Activity {
    pub(super) grid: Grid,
    /// The lanes that carry traffic.
    pub(super) travelled: Area,
    /// Those, and the paved ground beside them.
    pub(super) road: Area,
    /// In cells.
    pub(super) vanishing_point: Option<Point>,
    /// How many blobs had their centroid in each cell. Old ones count less.
    pub(super) blobs: Box<[f32]>,
}

impl Activity {
    fn clear(&mut self, grid: Grid) {
        (self.grid, self.travelled, self.road, self.vanishing_point) = (grid, Area::EMPTY, Area::EMPTY, None);
        self.blobs.fill(0.0);
    }
}

/// A pixel for each cell: travelled lanes in green, the paved ground beside them in grey.
impl Pictured for Activity {
    const PIXEL_BYTES: usize = 1;

    fn copy_to(&self, snapshot: &mut Snapshot) {
        let class = |cell| if self.travelled.contains(cell) { 2 } else { u8::from(self.road.contains(cell)) };
        snapshot.fill(Size::new(self.grid.columns, self.grid.rows), class, |snapshot, frame| {
            let classes = snapshot.samples::<u8>(0);
            snapshot.colour(frame, &|at| [[0; 3], [110; 3], [60, 220, 120]][usize::from(classes[at])]);
        });
    }
}

impl Payload for Activity {
    const NAME: &'static str = "activity";
    const VIEW: lenslet_core::View = Self::AS_PICTURE;

    fn with_shape(shape: Shape) -> Self {
        let blobs = vec![0.0; Grid::most_cells(bound(shape))].into();
        Self { grid: Grid::default(), travelled: Area::EMPTY, road: Area::EMPTY, vanishing_point: None, blobs }
    }

    fn heap_bytes(shape: Shape) -> usize {
        Grid::most_cells(bound(shape)) * size_of::<f32>()
    }
}

/// The picture's size, the vanishing point, and then each cell's two flags and its blobs.
impl Wire for Activity {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.grid.picture.put(bytes);
        self.vanishing_point.put(bytes);
        for cell in (0..self.grid.rows).flat_map(|y| (0..self.grid.columns).map(move |x| [x, y])) {
            [self.travelled.contains(cell), self.road.contains(cell)].put(bytes);
            self.blobs[self.grid.index(cell)].put(bytes);
        }
    }

    fn decode(&mut self, mut bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let grid = Grid::new(wire::next_size::<Self>(&mut bytes, shape)?);
        self.clear(grid);
        self.vanishing_point = wire::next::<Self, _>(&mut bytes)?;
        for cell in (0..grid.rows).flat_map(|y| (0..grid.columns).map(move |x| [x, y])) {
            let flags: [bool; 2] = wire::next::<Self, _>(&mut bytes)?;
            let areas = [&mut self.travelled, &mut self.road].into_iter().zip(flags);
            areas.filter(|&(_, holds)| holds).for_each(|(area, _)| area.insert(cell));
            self.blobs[grid.index(cell)] = wire::next::<Self, _>(&mut bytes)?;
        }
        wire::end::<Self>(bytes)
    }
}

/// Follows vehicles and remembers where they drove. It forgets with time, and at once when the camera is re-aimed.
///
/// Its inputs are a frame, the frame's foreground mask and the mask's blobs. They may come at any intervals, but
/// vehicles are followed only between frames that are less than half a second apart.
pub struct ActivityWindow {
    tracker: Tracker,
    trails: Trails,
    surface: Surface,
    view: View,
    shake: Shake,
    activity: Activity,
    followed: Option<Duration>,
    seconds_unsurveyed: f32,
    seconds_unusual: f32,
    /// How many frames in a row came too late to follow anything.
    late_frames: u8,
}

impl ActivityWindow {
    fn restart(&mut self, grid: Grid) {
        self.tracker.clear();
        self.trails.clear();
        self.surface.clear();
        self.view.clear();
        self.shake = Shake::new();
        self.activity.clear(grid);
        (self.followed, self.seconds_unsurveyed, self.seconds_unusual) = (None, SURVEY_SECONDS, 0.0);
    }

    fn observe(&mut self, cx: &mut Context<'_>, (blobs, mask, frame): <Self as Reduce>::Input<'_>, seconds: f32) {
        let (grid, half_life) = (self.activity.grid, cx.get(&HALF_LIFE));
        let [for_mask, for_red, for_green, for_blue] = buffers(cx.scratch(), grid);
        let [red, green, blue] = frame.rgb().planes();
        let [shrunk, moved] = for_green;
        let green = grid.working(green, shrunk);
        let shift = self.shake.measure(green, seconds);
        let working = |plane, [shrunk, moved]: [_; 2]| steadied(grid.working(plane, shrunk), shift, moved);
        let (mask, green) = (working(mask.plane(), for_mask), steadied(green, shift, moved));

        self.late_frames = if seconds > MAX_GAP { self.late_frames.saturating_add(1) } else { 0 };
        if self.late_frames == 10 {
            log::warn!(
                "frames are over {MAX_GAP} s apart, so no traffic can be followed; raise the frame rate to 5 or more"
            );
        }
        // While the camera moves, everything does.
        if self.seconds_unusual == 0.0 {
            self.tracker.follow(simd(), green, mask, seconds, |stroke| self.trails.add(grid, stroke));
            self.tracker.recruit(green, mask, seconds);
            for cell in blobs.iter().filter_map(|blob| grid.cell_at(grid.in_cells(blob.centroid))) {
                self.activity.blobs[grid.index(cell)] += 1.0;
            }
        }
        let clear = self.trails.sweep(grid, mask);

        self.seconds_unsurveyed += seconds;
        if self.seconds_unsurveyed >= SURVEY_SECONDS {
            let seconds = core::mem::take(&mut self.seconds_unsurveyed);
            self.fade(libm::exp2f(-seconds / half_life));
            self.survey([working(red, for_red), green, working(blue, for_blue)], &clear, seconds);
        }
    }

    fn fade(&mut self, kept: f32) {
        self.trails.fade(kept);
        self.activity.blobs.iter_mut().for_each(|count| *count *= if *count > 1e-3 { kept } else { 0.0 });
    }

    fn survey(&mut self, planes: [Plane<'_>; 3], clear: &Area, seconds: f32) {
        let grid = self.activity.grid;
        self.surface.look(grid, planes, clear, seconds);
        if !self.view.recognises(grid, planes[1], seconds, 0.0) {
            self.tracker.clear();
            self.seconds_unusual += seconds;
            if self.seconds_unusual >= NEW_VIEW_SECONDS {
                self.restart(grid);
            }
            return;
        }
        self.seconds_unusual = 0.0;

        let (driven, activity) = (self.trails.driven(grid), &mut self.activity);
        activity.vanishing_point = vanishing_point(&self.trails, grid, &driven, activity.vanishing_point);
        (activity.travelled, activity.road) = (Area::EMPTY, Area::EMPTY);
        if let Some(vanishing_point) = activity.vanishing_point {
            let (swept, paved) = (self.trails.swept(grid, &driven), self.surface.paved(grid, &driven));
            let evidence = Evidence { grid, driven, swept, paved, vanishing_point };
            activity.travelled = evidence.travelled(&self.trails);
            activity.road = evidence.road(&activity.travelled);
        }
    }
}

/// For each of four planes, room to shrink it if the `grid` needs that, and room to steady it.
fn buffers(mut scratch: &mut [u8], grid: Grid) -> [[&mut [u8]; 2]; 4] {
    let length = grid.picture.area() / (grid.factor * grid.factor);
    let lengths = [if grid.factor > 1 { length } else { 0 }, length];
    core::array::from_fn(|_| lengths.map(|length| scratch.split_off_mut(..length).unwrap_or_default()))
}

impl Reduce for ActivityWindow {
    type Input<'a> = (&'a List<Blob>, &'a Mask, &'a Frame);
    type Output = Activity;
    const ABOUT: About = About::new("activity_window", "Follows vehicles and remembers where they drove")
        .ports(&["blobs", "mask", "frame"])
        .values(&[HALF_LIFE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let size = bound(inputs[2]);
        let (shape, cells, working) = (inputs[2], Grid::most_cells(size), Grid::working_bound(size));
        let state = Tracker::bytes(working)
            + Trails::bytes(cells)
            + Surface::bytes(cells)
            + View::bytes(cells)
            + Activity::heap_bytes(shape);
        Needs::output(shape).state(state).scratch(if working == size { 4 } else { 8 } * working.area())
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        let cells = Grid::most_cells(bound(inputs[2]));
        Self {
            tracker: Tracker::new(Grid::working_bound(bound(inputs[2]))),
            trails: Trails::new(cells),
            surface: Surface::new(cells),
            view: View::new(cells),
            shake: Shake::new(),
            activity: Activity::with_shape(inputs[2]),
            followed: None,
            seconds_unsurveyed: SURVEY_SECONDS,
            seconds_unusual: 0.0,
            late_frames: 0,
        }
    }

    fn reset(&mut self) {
        self.restart(Grid::new(Size::default()));
    }

    fn reduce(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>, output: &mut Activity) -> Outcome {
        let (now, (_, mask, frame)) = (cx.header().time, input);
        if mask.size() != frame.size() {
            return Outcome::Nothing;
        }
        if frame.size() != self.activity.grid.picture {
            self.restart(Grid::new(frame.size()));
        }
        // A clock that went back is a gap of unknown length.
        let seconds = self.followed.and_then(|then| now.checked_sub(then)).map(|gap| gap.as_secs_f32());
        if self.activity.grid.cells() > 0 && seconds.is_none_or(|seconds| seconds >= FOLLOW_SECONDS) {
            if seconds.is_none() {
                self.tracker.clear();
            }
            self.followed = Some(now);
            self.observe(cx, input, seconds.unwrap_or(0.0));
        }

        let Activity { grid, travelled, road, vanishing_point, blobs } = &self.activity;
        (output.grid, output.vanishing_point) = (*grid, *vanishing_point);
        (output.travelled, output.road) = (travelled.clone(), road.clone());
        output.blobs[..grid.cells()].copy_from_slice(&blobs[..grid.cells()]);
        Outcome::Ready
    }
}
