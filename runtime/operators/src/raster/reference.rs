//! Where on the Earth a raster lies.

use core::fmt;

use lenslet_kernels::Size;
use libm::{ceil, floor, remainder};

use super::Projection;

/// Points along each side of an area whose sides may be curved on the map.
const STEPS: usize = 128;
/// Edges nearer than this, in pixels, are the same: positions in a config have only seven digits.
const SLACK: f64 = 0.01;
/// The latitude at which a Mercator map of the world is square.
const MERCATOR_LIMIT: f64 = 85.051_128_78;

/// A rectangle of a map, which a raster fills from its top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference {
    projection: Projection,
    bounds: [f64; 4],
}

impl Reference {
    /// `bounds` are the outer edges in the projection's units: left, bottom, right and top. `None` unless they enclose
    /// something. A bottom above the top is for rasters whose first row is the southernmost.
    pub fn new(projection: Projection, bounds: [f64; 4]) -> Option<Self> {
        let encloses = bounds.iter().all(|edge| edge.abs() < 1e12) && bounds[0] < bounds[2] && bounds[1] != bounds[3];
        (encloses && projection.is_sound()).then_some(Self { projection, bounds })
    }

    /// The least that holds what `projection` shows of `degrees`: west, south, east and north.
    pub fn around(projection: Projection, degrees: [f64; 4]) -> Option<Self> {
        Self::holding(projection, lattice(eastward(degrees)))
    }

    /// The least that holds what `projection` shows of these longitudes and latitudes.
    fn holding(projection: Projection, places: impl Iterator<Item = [f64; 2]>) -> Option<Self> {
        // Mercator's poles are endlessly far away.
        let limit = if projection == Projection::Mercator { MERCATOR_LIMIT } else { 90.0 };
        let points = places.filter_map(|[east, north]| projection.forward([east, north.clamp(-limit, limit)]));
        Self::new(projection, extent(points)?)
    }

    /// The least in another projection that holds it.
    pub(super) fn seen_in(self, projection: Projection) -> Option<Self> {
        let mut places = lattice(self.bounds).filter_map(|point| self.projection.inverse(point)).peekable();
        // Longitudes are kept in one piece about the middle.
        let centre = self.degrees([0.5; 2], Size::new(1, 1)).or(places.peek().copied())?[0];
        let is_whole = self.projection.turn().is_some();
        let joined = |longitude: f64| if is_whole { longitude } else { centre + remainder(longitude - centre, 360.0) };
        Self::holding(projection, places.map(|[longitude, latitude]| [joined(longitude), latitude]))
    }

    /// Its map.
    pub fn projection(self) -> Projection {
        self.projection
    }

    /// Its left, bottom, right and top, in the projection's units.
    pub fn bounds(self) -> [f64; 4] {
        self.bounds
    }

    /// The longitude and latitude of a position in a raster of `size`, in pixels from its top left corner.
    pub fn degrees(self, pixel: [f64; 2], size: Size) -> Option<[f64; 2]> {
        self.projection.inverse(self.on_map(pixel, size))
    }

    /// The position of a longitude and a latitude, which may be outside the raster. `None` if the map does not show it.
    pub fn pixel(self, degrees: [f64; 2], size: Size) -> Option<[f64; 2]> {
        let ([x, y], middle) = (self.projection.forward(degrees)?, self.bounds[0].midpoint(self.bounds[2]));
        let x = self.projection.turn().map_or(x, |turn| middle + remainder(x - middle, turn));
        Some(self.in_pixels([x, y], size))
    }

    fn on_map(self, [x, y]: [f64; 2], size: Size) -> [f64; 2] {
        let [left, bottom, right, top] = self.bounds;
        [left + (right - left) * x / size.width as f64, top + (bottom - top) * y / size.height as f64]
    }

    fn in_pixels(self, [x, y]: [f64; 2], size: Size) -> [f64; 2] {
        let [left, bottom, right, top] = self.bounds;
        [(x - left) / (right - left) * size.width as f64, (y - top) / (bottom - top) * size.height as f64]
    }

    /// That of an area of a raster of `size`.
    pub(super) fn part(self, area: [usize; 4], size: Size) -> Self {
        let [x, y, width, height] = area.map(|pixels| pixels as f64);
        let ([left, top], [right, bottom]) = (self.on_map([x, y], size), self.on_map([x + width, y + height], size));
        Self { bounds: [left, bottom, right, top], ..self }
    }

    /// Whether two rasters of `size` have their pixels in the same places.
    pub(super) fn matches(self, other: Self, size: Size) -> bool {
        let corners = [[0.0; 2], [size.width as f64, size.height as f64]];
        let stays = |corner: [f64; 2]| {
            let [x, y] = self.in_pixels(other.on_map(corner, size), size);
            (x - corner[0]).abs().max((y - corner[1]).abs()) <= SLACK
        };
        self.projection == other.projection && corners.into_iter().all(stays)
    }

    /// See [`Band::locate`](super::Band::locate).
    pub(super) fn locate(self, degrees: [f64; 4], size: Size) -> Option<[usize; 4]> {
        let [west, south, east, north] = Some(eastward(degrees)).filter(|[w, s, e, n]| w <= e && s <= n)?;
        let (width, height) = (size.width as f64, size.height as f64);
        let clipped = |[left, top, right, bottom]: [f64; 4]| {
            let first = [floor(left + SLACK).max(0.0), floor(top + SLACK).max(0.0)];
            let end = [ceil(right - SLACK).min(width), ceil(bottom - SLACK).min(height)];
            // An area within the slack of a pixel's edge still gets a pixel.
            let is_inside = left >= 0.0 && top >= 0.0 && right < width && bottom < height;
            let first = if is_inside { [first[0].min(width - 1.0), first[1].min(height - 1.0)] } else { first };
            let end = if is_inside { [end[0].max(first[0] + 1.0), end[1].max(first[1] + 1.0)] } else { end };
            (first[0] < end[0] && first[1] < end[1]).then_some([first, end])
        };
        let outline = || outline([west, south, east, north]).map(|place| self.pixel(place, size));
        let found = if let Some(turn) = self.projection.turn() {
            // The area may show at both ends of a raster that goes right round.
            let (first, last) = (self.projection.forward([west, south])?, self.projection.forward([east, north])?);
            let shifted = |turns: f64| [first, last].map(|[x, y]| self.in_pixels([x + turns * turn, y], size));
            let parts = [-1.0, 0.0, 1.0].map(|turns| clipped(extent(shifted(turns).into_iter())?));
            extent(parts.into_iter().flatten().flatten())?
        } else if outline().all(|pixel| pixel.is_some()) {
            extent(outline().flatten())?
        } else {
            // Part of it is beyond the horizon, so ask which of the raster lies in it.
            let is_within = |[longitude, latitude]: [f64; 2]| {
                let along = (longitude - west) - 360.0 * floor((longitude - west) / 360.0);
                along <= east - west && (south..=north).contains(&latitude)
            };
            let step = [width / STEPS as f64, height / STEPS as f64];
            let inside = lattice([0.0, 0.0, width, height]).filter(|&at| self.degrees(at, size).is_some_and(is_within));
            let cells = inside.flat_map(|[x, y]| [[x - step[0], y - step[1]], [x + step[0], y + step[1]]]);
            extent(cells.chain(outline().flatten()))?
        };
        let [[x, y], [right, bottom]] = clipped(found)?;
        Some([x, y, right - x, bottom - y].map(|pixels| pixels as usize))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [left, bottom, right, top] = self.bounds.map(|edge| edge as f32);
        write!(formatter, "{} [[{left}, {bottom}], [{right}, {top}]]", self.projection)
    }
}

/// The same area with its east beyond its west, and no further than the poles.
fn eastward([west, south, east, north]: [f64; 4]) -> [f64; 4] {
    [west, south.clamp(-90.0, 90.0), if east < west { east + 360.0 } else { east }, north.clamp(-90.0, 90.0)]
}

fn point([left, bottom, right, top]: [f64; 4], steps: [usize; 2]) -> [f64; 2] {
    let [across, up] = steps.map(|steps| steps as f64 / STEPS as f64);
    [left * (1.0 - across) + right * across, bottom * (1.0 - up) + top * up]
}

fn outline(area: [f64; 4]) -> impl Iterator<Item = [f64; 2]> {
    (0..=STEPS).flat_map(|step| [[step, 0], [step, STEPS], [0, step], [STEPS, step]]).map(move |at| point(area, at))
}

fn lattice(area: [f64; 4]) -> impl Iterator<Item = [f64; 2]> {
    (0..=STEPS).flat_map(move |up| (0..=STEPS).map(move |across| point(area, [across, up])))
}

/// The least x and y, and the greatest.
fn extent(points: impl Iterator<Item = [f64; 2]>) -> Option<[f64; 4]> {
    points.map(|[x, y]| [x, y, x, y]).reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}
