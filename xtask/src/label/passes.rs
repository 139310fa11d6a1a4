//! The two passes over the chunks, on several threads.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use lenslet_kernels::components::chunks::{Join, Labeller, Numbering, Plan};
use lenslet_operators::simd;

use super::statistics::Statistics;

/// Fills cells from this place in the volume on.
pub(super) type Read<'a> = &'a (dyn Fn(usize, &mut [u8]) -> Result<()> + Sync);
/// Takes the labels from this place in the volume on.
pub(super) type Write<'a> = &'a (dyn Fn(usize, &[u32]) -> Result<()> + Sync);

pub(super) struct Passes<'a> {
    pub(super) plan: &'a Plan,
    /// Of the whole volume.
    pub(super) cells: usize,
    pub(super) threads: usize,
    pub(super) read: Read<'a>,
    /// Gets a step for each chunk of each pass.
    pub(super) progress: ProgressBar,
}

/// The most that one thread holds.
pub(super) fn thread_bytes(plan: &Plan) -> usize {
    plan.labeller_bytes() + plan.chunk_cells()
}

impl Passes<'_> {
    pub(super) fn survey(&self) -> Result<Numbering> {
        let join = Mutex::new(Join::new(self.plan));
        self.each_chunk(|labeller, chunk, cells| {
            let survey = labeller.survey(simd(), chunk, cells);
            Ok(join.lock().expect("no thread panics").add(survey)?)
        })?;
        Ok(join.into_inner().expect("no thread panics").finish()?)
    }

    pub(super) fn paint(&self, numbering: &Numbering, write: Write<'_>, statistics: Option<&Statistics>) -> Result<()> {
        self.each_chunk(|labeller, chunk, cells| {
            let (mut batch, mut written) = (statistics.map(Statistics::batch), Ok(()));
            let mut write = |start, labels: &[u32]| {
                if written.is_ok() {
                    written = write(start, labels);
                }
            };
            labeller.paint(simd(), chunk, cells, numbering, &mut write, &mut |label, extent| {
                batch.iter_mut().for_each(|batch| batch.add(label, extent));
            });
            written.and(batch.map_or(Ok(()), |batch| batch.finish()))
        })
    }

    /// Chunks are taken in order, so that few faces wait for their neighbours. The first failure ends all threads.
    fn each_chunk(&self, work: impl Fn(&mut Labeller<'_>, usize, &[u8]) -> Result<()> + Sync) -> Result<()> {
        let (next, chunks) = (AtomicUsize::new(0), self.plan.chunks());
        let take_chunks = || {
            let (mut labeller, mut cells) = (Labeller::new(self.plan), vec![0; self.plan.chunk_cells()]);
            let mut window = Window::default();
            while let Some(chunk) = Some(next.fetch_add(1, Relaxed)).filter(|&chunk| chunk < chunks) {
                let mut rest = &mut cells[..];
                self.plan.reads(chunk).try_for_each(|range| {
                    window.read(self, range.start, rest.split_off_mut(..range.len()).expect("no chunk is larger"))
                })?;
                work(&mut labeller, chunk, &cells)?;
                self.progress.inc(1);
            }
            Ok(())
        };
        let stopping = |result: Result<()>| result.inspect_err(|_| next.store(chunks, Relaxed));
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || stopping(take_chunks()));
            let threads = (0..self.threads.min(chunks)).map(spawn).collect::<Result<Vec<_>, _>>();
            let threads = threads.inspect_err(|_| next.store(chunks, Relaxed));
            let threads = threads.context("cannot start a thread; lower --threads")?;
            threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })
    }
}

/// Reads ahead of short ranges. With a periodic last axis, each row is one range and its first cell another.
#[derive(Default)]
struct Window {
    start: usize,
    cells: Vec<u8>,
}

impl Window {
    const CELLS: usize = 16 << 10;

    fn read(&mut self, passes: &Passes<'_>, start: usize, cells: &mut [u8]) -> Result<()> {
        if start < self.start || start + cells.len() > self.start + self.cells.len() {
            if !(2..Self::CELLS / 4).contains(&cells.len()) {
                return (passes.read)(start, cells);
            }
            self.start = start;
            self.cells.resize(Self::CELLS.min(passes.cells - start), 0);
            (passes.read)(start, &mut self.cells)?;
        }
        cells.copy_from_slice(&self.cells[start - self.start..][..cells.len()]);
        Ok(())
    }
}
