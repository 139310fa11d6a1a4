//! Noticing that the camera has been re-aimed.
//!
//! The view is known by its edges: differences of brightness between neighbouring cells. Only an edge's sense is
//! compared, so a change of light is no change of view, and a bold caption weighs no more than a faint hill. An edge
//! weighs by how long it has lasted, so those of vehicles and their glare hardly count.

use alloc::{boxed::Box, vec};

use lenslet_kernels::Plane;

use super::grid::{CELL, Grid};

/// The least difference between the sums of two cells that is an edge.
const MIN_STEP: f32 = 5.0 * (CELL * CELL) as f32;
/// The most seconds that an edge is credited with, and so how long a slow pan adds up.
const MAX_AGE: f32 = 10.0;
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

    /// Learns from a working `picture`, `seconds` after the last, and tells whether it shows the usual view.
    pub(super) fn recognises(&mut self, grid: Grid, picture: Plane<'_>, seconds: f32) -> bool {
        // A pan keeps the horizon and a tilt keeps the poles, so each axis is judged alone.
        let [mut across, mut down] = [Tally::default(); 2];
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

#[derive(Clone, Copy, Default)]
struct Tally {
    edges: usize,
    /// The sum of their ages.
    all: f32,
    /// That of those which are still there.
    kept: f32,
}

impl Tally {
    fn compare(&mut self, edges: &mut [Edge], from: &[u16], to: &[u16], seconds: f32) {
        for (edge, (&from, &to)) in edges.iter_mut().zip(from.iter().zip(to)) {
            let step = f32::from(to) - f32::from(from);
            let is_kept = (edge.age > 0.0) & (step * edge.step > 0.2 * edge.step * edge.step);
            self.edges += usize::from(edge.age > 0.0);
            self.all += edge.age;
            self.kept += if is_kept { edge.age } else { 0.0 };
            edge.age = (edge.age + if is_kept { seconds } else { -seconds }).min(MAX_AGE);
            if edge.age <= 0.0 {
                *edge = Edge { step, age: if step.abs() >= MIN_STEP { 0.2 * seconds } else { 0.0 } };
            }
        }
    }
}
