//! The work on one chunk, in either pass.

use alloc::vec::Vec;

use super::{
    Numbering, Plan, Survey,
    join::{Face, Start},
    plan::Chunk,
};
use crate::{
    Plane, Simd,
    components::{
        Extent,
        extent::Extents,
        grid::{self, Cursor},
        paint::paint,
        row,
        runs::Runs,
    },
    simd::vectorised,
};

/// Labels are handed on in whole rows of about this many, while they are still in the cache.
pub(super) const PAINTED_CELLS: usize = 32 << 10;

/// Marks of a component. It reaches a face.
const SHARED: u32 = 1;
/// The chunk owns some of it.
const OWNED: u32 = 2;

/// The working memory for one chunk at a time. Give each thread its own.
#[derive(Debug)]
pub struct Labeller<'a> {
    plan: &'a Plan,
    runs: Runs,
    extents: Extents,
    /// For each component, its marks, and later its new name.
    names: Vec<u32>,
    /// The components, in the order of the first cell that the chunk owns of each.
    order: Vec<u32>,
    /// Each stretch in which any starts, and where those end in `order`.
    stretches: Vec<(usize, usize)>,
    /// Each face's name, and the component of each of its runs.
    faces: Vec<(Face, Vec<u32>)>,
    painted: Vec<u32>,
}

impl<'a> Labeller<'a> {
    /// For the chunks of `plan`. Panics if they can hold 2³¹ runs.
    pub fn new(plan: &'a Plan) -> Self {
        let (runs, extents) = (Runs::new(plan.bound(), plan.stencil.joins_rows), Extents::new(plan.axes.len(), 0));
        let [names, order, painted] = Default::default();
        Self { plan, runs, extents, names, order, stretches: Vec::new(), faces: Vec::new(), painted }
    }

    /// The first pass. `cells` starts with those of [`Plan::reads`]; it panics if they are too few.
    pub fn survey(&mut self, simd: Simd, chunk: usize, cells: &[u8]) -> Survey {
        self.label(simd, chunk, cells);
        let (mut shared, mut inner, mut from) = (Vec::new(), Vec::new(), 0);
        for &(stretch, to) in &self.stretches {
            let mut after = 0;
            for &component in &self.order[from..to] {
                match self.names[component as usize] & SHARED {
                    0 => after += 1,
                    _ => shared.push((component as usize, Start { stretch: stretch as u32, after })),
                }
            }
            inner.push((stretch, after));
            from = to;
        }
        let borrowed = (0..self.names.len()).filter(|&component| self.names[component] & OWNED == 0);
        shared.extend(borrowed.map(|component| (component, Start::NONE)));

        let (mut extents, mut faces) = (Extents::new(self.plan.axes.len(), 0), core::mem::take(&mut self.faces));
        for (place, &(component, _)) in shared.iter().enumerate() {
            self.names[component] = place as u32;
            if self.plan.measures {
                extents.push(self.extents.get(component, &self.plan.axes));
            }
        }
        faces.iter_mut().flat_map(|(_, runs)| runs).for_each(|run| *run = self.names[*run as usize]);
        Survey { chunk, shared: shared.into_iter().map(|(_, start)| start).collect(), extents, inner, faces }
    }

    /// The second pass, on the same `cells`. Calls `write` with each place in the volume and the labels from there on.
    ///
    /// If the plan is measuring, calls `found` with the label and the extent of each whole component whose first cell
    /// is in this chunk.
    pub fn paint(
        &mut self,
        simd: Simd,
        chunk: usize,
        cells: &[u8],
        numbering: &Numbering,
        write: &mut dyn FnMut(usize, &[u32]),
        found: &mut dyn FnMut(u32, Extent<'_>),
    ) {
        let (mut part, mut from) = (numbering.first_parts[chunk] as usize, 0);
        let (plan, chunk) = (self.plan, self.label(simd, chunk, cells));
        for &(stretch, to) in &self.stretches {
            let mut next = numbering.before[stretch];
            for component in self.order[from..to].iter().map(|&component| component as usize) {
                let (label, extents, index) = if self.names[component] & SHARED == 0 {
                    (next, &self.extents, component)
                } else {
                    let shared = numbering.shared[part] as usize;
                    part += 1;
                    (numbering.labels[shared], &numbering.extents, shared)
                };
                self.names[component] = label;
                if label == next {
                    next += 1;
                    if plan.measures {
                        found(next, extents.get(index, &plan.axes));
                    }
                }
            }
            from = to;
        }
        self.runs.labels_mut().iter_mut().for_each(|label| *label = self.names[*label as usize]);

        self.write(simd, &chunk, write);
    }

    fn write(&mut self, simd: Simd, chunk: &Chunk, write: &mut dyn FnMut(usize, &[u32])) {
        let (width, mut cursor) = (grid::size(&chunk.owned).width, Cursor::new(&chunk.read));
        let (runs, joined, step) = (&self.runs, self.plan.stencil.joins_rows, (PAINTED_CELLS / width).max(1) * width);
        self.painted.resize(PAINTED_CELLS.max(width), 0);
        for range in self.plan.ranges(chunk.origin.clone(), chunk.owned.clone()) {
            for start in range.clone().step_by(step) {
                let labels = &mut self.painted[..step.min(range.end - start)];
                vectorised!(simd, |s| for out in labels.chunks_exact_mut(width) {
                    while cursor.at_last & chunk.borrows != 0 {
                        cursor.advance();
                    }
                    paint(s, runs.row(cursor.row), joined, &runs.labels, out);
                    cursor.advance();
                });
                write(start, labels);
            }
        }
    }

    fn label(&mut self, simd: Simd, number: usize, cells: &[u8]) -> Chunk {
        let (chunk, stencil) = (self.plan.chunk(number), &self.plan.stencil);
        let cells = Plane::new(cells, grid::size(&chunk.read));
        self.runs.label(simd, cells, &chunk.read, stencil.joins_rows, &stencil.links);
        self.names.clear();
        self.names.resize(self.runs.components, 0);
        self.list_faces(number, &chunk);
        vectorised!(simd, |_s| {
            self.put_in_order(&chunk);
            if self.plan.measures {
                self.measure(&chunk);
            }
        });
        chunk
    }

    fn list_faces(&mut self, number: usize, chunk: &Chunk) {
        let (size, last, runs) = (grid::size(&chunk.read), chunk.read.len() - 1, &self.runs);
        self.faces.clear();
        for (axis, is_high) in (0..=last).flat_map(|axis| [(axis, false), (axis, true)]) {
            if (if is_high { chunk.borrows } else { chunk.lends }) >> axis & 1 == 0 {
                continue;
            }
            let (at, mut face) = (if is_high { chunk.read[axis].length - 1 } else { 0 }, Vec::new());
            if axis == last {
                face.extend((0..size.height).filter_map(|y| Some(runs.labels[row::run_at(runs.row(y), at)?])));
            } else {
                let layer = grid::rows(&chunk.read[axis + 1..]);
                for y in (at * layer..size.height).step_by(layer * chunk.read[axis].length) {
                    face.extend(&runs.labels[runs.in_row(y).start..runs.in_row(y + layer - 1).end]);
                }
            }
            face.iter().for_each(|&component| self.names[component as usize] = SHARED);
            self.faces.push(((if is_high { self.plan.next(number, axis) } else { number }, axis), face));
        }
    }

    #[inline(always)]
    fn put_in_order(&mut self, chunk: &Chunk) {
        let (width, mut cursor) = (grid::size(&chunk.owned).width, Cursor::new(&chunk.read));
        self.order.clear();
        self.stretches.clear();
        for y in 0..grid::rows(&chunk.read) {
            let known = self.order.len();
            if cursor.at_last & chunk.borrows == 0 {
                let runs = self.runs.in_row(y).start..row::runs_before(self.runs.row(y), width);
                for &component in &self.runs.labels[runs] {
                    if self.names[component as usize] & OWNED == 0 {
                        self.names[component as usize] |= OWNED;
                        self.order.push(component);
                    }
                }
            }
            if self.order.len() > known {
                let stretch = self.plan.stretch(chunk, cursor.position());
                self.stretches.pop_if(|(latest, _)| *latest == stretch);
                self.stretches.push((stretch, self.order.len()));
            }
            cursor.advance();
        }
    }

    /// Borrowed cells do not count, but they widen the bounds, which keeps those unbroken.
    #[inline(always)]
    fn measure(&mut self, chunk: &Chunk) {
        let (width, mut cursor) = (grid::size(&chunk.owned).width, Cursor::new(&chunk.read));
        self.extents.resize(0);
        self.extents.resize(self.runs.components);
        for y in 0..grid::rows(&chunk.read) {
            let owned = if cursor.at_last & chunk.borrows == 0 { width } else { 0 };
            row::each_part(self.runs.row(y), |run, start, end| {
                let cells = end.min(owned).saturating_sub(start);
                self.extents.add(self.runs.labels[run] as usize, cursor.position(), start..end, cells);
            });
            cursor.advance();
        }
        self.extents.move_by(&chunk.origin, &self.plan.axes);
    }
}
