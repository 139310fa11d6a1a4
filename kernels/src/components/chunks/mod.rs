//! Labelling a volume of any size in chunks, which any number of threads can work on in any order.
//!
//! 1. A [`Labeller`] [surveys](Labeller::survey) each chunk.
//! 2. A [`Join`] takes the surveys, and gives a [`Numbering`].
//! 3. A [`Labeller`] [paints](Labeller::paint) each chunk with its final labels, from 1 in raster order.
//!
//! A chunk is read with one more layer of cells on its high sides, wrapped round on periodic axes. Any two neighbours
//! then lie together in some chunk, whatever the stencil, and adjacent chunks see the same runs on the face that they
//! share. So the join looks at no cell and no neighbour: it pairs two lists of labels for each face, and drops them. It
//! keeps only the components that reach a face; the others are merely counted.
//!
//! The size of the join depends on the cells, so unlike other kernels these allocate as they go.
//!
//! ```
//! # use lenslet_kernels::{Simd, components::{Axis, Stencil, chunks::*}};
//! let (simd, volume, mut labels) = (Simd::detect(), [1, 0, 1, 1, 0, 1], [0; 6]);
//! let plan = Plan::new(&[Axis { length: 6, periodic: true }], &[3], Stencil::of_rank(1, 1));
//! let read = |chunk| plan.reads(chunk).flat_map(|cells| &volume[cells]).copied().collect::<Vec<u8>>();
//! let (mut labeller, mut join) = (Labeller::new(&plan), Join::new(&plan));
//! for chunk in 0..plan.chunks() {
//!     join.add(labeller.survey(simd, chunk, &read(chunk))).unwrap();
//! }
//! let numbering = join.finish().unwrap();
//! let mut write = |start: usize, part: &[u32]| labels[start..][..part.len()].copy_from_slice(part);
//! for chunk in 0..plan.chunks() {
//!     labeller.paint(simd, chunk, &read(chunk), &numbering, &mut write, &mut |_, _| ());
//! }
//! assert_eq!(labels, [1, 0, 2, 2, 0, 1]);
//! ```

mod join;
mod labeller;
mod plan;

pub use join::{Join, Numbering, Survey, TooManyComponents};
pub use labeller::Labeller;
pub use plan::Plan;
