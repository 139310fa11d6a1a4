//! `lenslet label`: the components of a .npy volume, which may be larger than memory.

mod chunking;
mod output;
mod passes;
mod statistics;
mod trial;

use std::{
    num::NonZero,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, Result};

use lenslet::Error;
use lenslet_boards::host::Signals;
use lenslet_core::Stop;
use lenslet_kernels::components::{Axis, MAX_AXES, Stencil, chunks::Plan};
use lenslet_media::npy::{self, Array};

pub(crate) use self::trial::trial;
use self::{output::Output, passes::Passes, statistics::Statistics};
use crate::console::terminal::progress;

/// With more axes, a cell can have over half a million neighbours.
const MAX_STENCIL_AXES: usize = 12;

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// Booleans, integers or floats, on any number of axes. Zero and NaN are background
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// Gets a 32-bit label for each cell: 0 for background, else from 1 in raster order
    #[arg(value_name = "OUT.npy")]
    output: PathBuf,
    /// The least that neighbours share: faces, edges, corners, or the number of axes on which they may differ
    #[arg(long, value_name = "WHAT", default_value = "faces")]
    connectivity: String,
    /// A 3x...x3 array that is not zero at a cell's neighbours
    #[arg(long, value_name = "FILE.npy", conflicts_with = "connectivity")]
    stencil: Option<PathBuf>,
    /// The axes that wrap round, from 0, or from -1 for the last
    #[arg(long, value_name = "AXES", value_delimiter = ',', allow_hyphen_values = true)]
    periodic: Vec<isize>,
    /// Write each component's cells, box and centroid here, as JSON Lines
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// The most that the chunks of all threads may take
    #[arg(long, value_name = "MB", default_value = "512")]
    memory: NonZero<usize>,
    /// A chunk's length on each axis, in place of one that suits the memory
    #[arg(long, value_name = "SIDES", value_delimiter = ',', conflicts_with = "memory")]
    chunk: Vec<NonZero<usize>>,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        let array = Array::open(&self.input)?;
        let axes = self.axes(array.shape())?;
        let threads = self.threads.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let (stencil, cells) = (self.stencil(axes.len())?, array.shape().iter().product::<usize>());
        let plan = (cells > 0).then(|| self.plan(&axes, &stencil, threads)).transpose()?;
        if cfg!(debug_assertions) && cells > 100_000_000 {
            eprintln!("warning: this build is slow; `cargo run --release -p xtask -- label` is many times faster");
        }

        let (signals, header) = (Signals::catch(&Stop::default())?, npy::labels_header(array.shape()));
        let paths = [Some(&self.input), self.stencil.as_ref(), Some(&self.output), self.stats.as_ref()];
        output::check_distinct(paths.into_iter().flatten())?;
        let labels = Output::create(&self.output, header.len() as u64 + 4 * cells as u64)?;
        let statistics = self.stats.as_deref().map(|path| Statistics::create(path, axes.len())).transpose()?;
        let write = |offset: usize, bytes: &[u8]| {
            labels.file().write_all_at(bytes, offset as u64).with_context(|| output::cannot_write(&self.output))
        };
        write(0, &header)?;

        let check = || match signals.ask_to_end() {
            true => Err(Error::failed("stopped; nothing was written").into()),
            false => Ok(()),
        };
        let mut components = 0;
        if let Some(plan) = &plan {
            let read = |start, cells: &mut [u8]| check().and_then(|()| Ok(array.read(start, cells)?));
            let passes =
                Passes { plan, cells, threads, read: &read, progress: progress("Labelling", 2 * plan.chunks() as u64) };
            let numbering = passes.survey()?;
            let write = |start: usize, labels: &[u32]| write(header.len() + 4 * start, bytemuck::cast_slice(labels));
            passes.paint(&numbering, &write, statistics.as_ref())?;
            components = numbering.components();
        }
        let statistics = statistics.map(|statistics| statistics.finish(components, &check)).transpose()?;
        output::publish(statistics.into_iter().chain([labels]).collect(), &check)?;
        crate::cli::print(&format!("{components} component{}\n", if components == 1 { "" } else { "s" }))
    }

    fn axes(&self, shape: &[usize]) -> Result<Vec<Axis>, Error> {
        let count = shape.len();
        if !(1..=MAX_AXES).contains(&count) {
            let message = format!("the array has {count} axes; reshape it to have 1 to {MAX_AXES}");
            return Err(Error::input(message).at(self.input.display()));
        }
        let mut axes: Vec<_> = shape.iter().map(|&length| Axis { length, periodic: false }).collect();
        for &given in &self.periodic {
            let index = if given < 0 { count.checked_add_signed(given) } else { Some(given as usize) };
            let absent = || Error::input(format!("--periodic: there is no axis {given}; they are 0 to {}", count - 1));
            index.and_then(|index| axes.get_mut(index)).ok_or_else(absent)?.periodic = true;
        }
        Ok(axes)
    }

    fn stencil(&self, axes: usize) -> Result<Stencil, Error> {
        let rank = match self.connectivity.as_str() {
            "faces" => Some(1),
            "edges" => Some(axes.saturating_sub(1).max(1)),
            "corners" => Some(axes),
            number => number.parse().ok().filter(|rank| (1..=axes).contains(rank)),
        };
        let Some(rank) = rank else {
            let known = format!("faces, edges, corners, or the number of axes on which neighbours differ, 1 to {axes}");
            return Err(Error::input(format!("--connectivity: `{}` is unknown; give {known}", self.connectivity)));
        };
        if axes > MAX_STENCIL_AXES && (rank > 2 || self.stencil.is_some()) {
            return Err(Error::input(format!("with over {MAX_STENCIL_AXES} axes, give --connectivity 1 or 2")));
        }
        self.stencil.as_deref().map_or_else(|| Ok(Stencil::of_rank(axes, rank)), |path| read_stencil(path, axes))
    }

    fn plan(&self, axes: &[Axis], stencil: &Stencil, threads: usize) -> Result<Plan, Error> {
        let plan = |sides: &[usize]| {
            let plan = Plan::new(axes, sides, stencil.clone());
            if self.stats.is_some() { plan.measuring() } else { plan }
        };
        if self.chunk.is_empty() {
            chunking::within(self.memory.get().saturating_mul(1_000_000), threads, axes, plan)
        } else {
            chunking::given(&self.chunk.iter().map(|side| side.get()).collect::<Vec<_>>(), axes, plan)
        }
    }
}

fn read_stencil(path: &Path, axes: usize) -> Result<Stencil, Error> {
    let (array, shape) = (Array::open(path)?, vec![3; axes]);
    if array.shape() != shape {
        let message = format!("the stencil's shape is {:?}; for this volume it must be {shape:?}", array.shape());
        return Err(Error::input(message).at(path.display()));
    }
    let mut cells = vec![0; shape.iter().product()];
    array.read(0, &mut cells)?;
    Ok(Stencil::from_cells(&cells).expect("each side is 3"))
}
