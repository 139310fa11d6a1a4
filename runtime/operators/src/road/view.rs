//! Noticing that the camera has been re-aimed.
//!
//! The view is known by its edges: differences of brightness between neighbouring cells. An edge stays while it keeps
//! its sense and a fifth of its strength, so a change of light is seldom a change of view, and a bold caption weighs no
//! more than a faint hill. An edge weighs by how long it has lasted, so those of vehicles and their glare hardly count.

use alloc::{boxed::Box, vec};

use lenslet_kernels::Plane;

use super::grid::{CELL, Grid};

/// The least difference between the sums of two cells that is an edge.
const MIN_STEP: f32 = 5.0 * (CELL * CELL) as f32;
/// The most seconds that an edge is credited with, and so how long a slow pan adds up.
const MAX_AGE: f32 = 10.0;
/// An edge that is credited with this many seconds is a landmark.
const LASTING: f32 = 3.0;
/// With fewer edges than this, nothing can be said of the view.
const MIN_EDGES: usize = 24;
/// The share of edges that stay while the camera does. By chance, about a third are found in any other view.
const MIN_KEPT: f32 = 0.6;

#[derive(Clone, Copy, Default)]
struct Edge {
    step: f32,
    /// The seconds for which it was there, less those for which it was not. Zero for no edge.
    age: f32,
}

/// Each cell's edges to the right and below.
pub(super) struct View([Box<[Edge]>; 2]);

impl View {
    pub(super) const fn bytes(cells: usize) -> usize {
        2 * cells * size_of::<Edge>()
    }

    pub(super) fn new(cells: usize) -> Self {
        Self([(); 2].map(|()| vec![Edge::default(); cells].into()))
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().for_each(|edges| edges.fill(Edge::default()));
    }

    /// A letter for each cell, which tells the sense of its two edges if they have lasted.
    pub(super) fn landmarks(&self) -> impl Iterator<Item = u8> {
        let sense = |edge: &Edge| if edge.age < LASTING { 0 } else { 1 + u8::from(edge.step < 0.0) };
        self.0[0].iter().zip(&self.0[1]).map(move |(across, down)| b'a' + 3 * sense(across) + sense(down))
    }

    /// Takes the view to be the one of these `landmarks`.
    pub(super) fn recall(&mut self, landmarks: &[u8]) {
        for (cell, &letter) in landmarks.iter().enumerate() {
            for (edges, sense) in self.0.iter_mut().zip(senses(letter)) {
                let step = if sense == 1 { MIN_STEP } else { -MIN_STEP };
                edges[cell] = if sense == 0 { Edge::default() } else { Edge { step, age: MAX_AGE } };
            }
        }
    }

    /// Whether so many of these `landmarks` remain that the view would be recognised by them with ease.
    pub(super) fn resembles(&self, landmarks: &[u8]) -> bool {
        let pairs =
            landmarks.iter().zip(self.landmarks()).flat_map(|(&old, new)| senses(old).into_iter().zip(senses(new)));
        let [all, kept] = pairs
            .filter(|&(old, _)| old != 0)
            .fold([0, 0], |[all, kept], (old, new)| [all + 1, kept + usize::from(old == new)]);
        all >= MIN_EDGES && 4 * kept >= 3 * all
    }

    /// Learns from a working `picture`, `seconds` after the last, and tells whether it shows the usual view. It is
    /// taken to do so unless enough edges are older than `min_age`.
    pub(super) fn recognises(&mut self, grid: Grid, picture: Plane<'_>, seconds: f32, min_age: f32) -> bool {
        // A pan keeps the horizon and a tilt keeps the poles, so each axis is judged alone.
        let [mut across, mut down] = [Tally { min_age, ..Tally::default() }; 2];
        let mut above = None;
        for y in 0..grid.rows {
            let (sums, row) = (grid.sums(picture, y, |pixel| pixel), grid.index([0, y])..grid.index([0, y + 1]));
            across.compare(&mut self.0[0][row.clone()][1..], &sums, &sums[1..], seconds);
            down.compare(&mut self.0[1][row], &above.unwrap_or(sums), &sums, seconds);
            above = Some(sums);
        }
        [across, down].iter().all(|tally| tally.edges < MIN_EDGES || tally.kept >= MIN_KEPT * tally.all)
    }
}

fn senses(letter: u8) -> [u8; 2] {
    [letter.wrapping_sub(b'a') / 3, letter.wrapping_sub(b'a') % 3]
}

#[derive(Clone, Copy, Default)]
struct Tally {
    min_age: f32,
    /// Those that are older.
    edges: usize,
    /// The sum of the ages of all.
    all: f32,
    /// That of those which are still there.
    kept: f32,
}

impl Tally {
    fn compare(&mut self, edges: &mut [Edge], from: &[u16], to: &[u16], seconds: f32) {
        for (edge, (&from, &to)) in edges.iter_mut().zip(from.iter().zip(to)) {
            let step = f32::from(to) - f32::from(from);
            let is_kept = (edge.age > 0.0) & (step * edge.step > 0.2 * edge.step * edge.step);
            self.edges += usize::from(edge.age > self.min_age);
            self.all += edge.age;
            self.kept += if is_kept { edge.age } else { 0.0 };
            edge.age = (edge.age + if is_kept { seconds } else { -seconds }).min(MAX_AGE);
            if edge.age <= 0.0 {
                *edge = Edge { step, age: if step.abs() >= MIN_STEP { 0.2 * seconds } else { 0.0 } };
            }
        }
    }
}
