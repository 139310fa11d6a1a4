//! A measurement of labelling at scale: its memory on 10¹⁰ cells, and what chunks gain from a second core.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Instant,
};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use lenslet_kernels::{
    Plane, Size,
    components::{Axis, EventStream, Stencil, chunks::Plan},
};
use lenslet_operators::simd;

use super::passes::Passes;
use crate::process;

const SLICE: Size = Size::new(1000, 1000);
/// The volume repeats after so many slices, rows and columns.
const PERIODS: [usize; 3] = [50, 100, SLICE.width];
const BALLS: usize = 400;
const CHUNK: [usize; 3] = [64, 63, SLICE.width];
const MOST_MB: f64 = 100.0;
const LEAST_SPEEDUP: f64 = 1.7;

pub(crate) fn trial(quick: bool) -> Result<()> {
    if cfg!(debug_assertions) {
        let again = ["run", "--release", "--package", "xtask", "--bin", "lenslet", "--", "trial", "components"];
        return process::run(process::cargo().args(again).args(quick.then_some("--quick")));
    }
    ensure!(thread::available_parallelism()?.get() >= 2, "this trial needs two cores");
    let (slices, timed_slices, rounds) = if quick { (250, 250, 5) } else { (10_000, 500, 9) };
    let volume = Volume::generate();
    let set = volume.tile.iter().filter(|&&cell| cell != 0).count() * (slices * SLICE.area() / volume.tile.len());
    println!("A volume of {slices}x{SLICE} cells, of which {set} are set, with its last axis periodic.");

    let (began, (events, cells)) = (Instant::now(), volume.stream(slices));
    report("streamed", events, began)?;
    ensure!(cells == set as u64, "the events hold {cells} cells");

    let (began, painted) = (Instant::now(), AtomicU64::new(0));
    let components = volume.label(slices, 2, |labels| {
        painted.fetch_add(labels.iter().map(|&label| u32::from(label != 0)).sum::<u32>().into(), Relaxed);
    })?;
    report("in chunks", components, began)?;
    ensure!((components, painted.into_inner()) == (events, cells), "the chunks and the stream disagree");

    compare_cores(&volume, timed_slices, rounds)
}

fn compare_cores(volume: &Volume, slices: usize, rounds: usize) -> Result<()> {
    let time_s = |threads| {
        let began = Instant::now();
        volume.label(slices, threads, |labels| _ = std::hint::black_box(labels)).map(|_| began.elapsed().as_secs_f64())
    };
    // The kinds of run take turns, so that a change in the machine's speed touches all alike.
    let mut times_s = [const { Vec::new() }; 3];
    for _ in 0..rounds {
        times_s[0].push(time_s(1)?);
        times_s[1].push(time_s(2)?);
        let (own, other) = thread::scope(|scope| {
            let other = scope.spawn(|| time_s(1));
            (time_s(1), other.join().expect("no thread panics"))
        });
        times_s[2].push((own? + other?) / 4.0);
    }
    let [one, two, apart] = times_s.map(|mut times_s| {
        times_s.sort_by(f64::total_cmp);
        times_s[rounds / 2]
    });
    let speedup = one / two;
    println!("Both passes and the join on {slices} slices, as the median of {rounds}:");
    println!("one core        {one:.3} s");
    println!("two cores       {two:.3} s  {speedup:.2}x as fast");
    println!("two runs apart  {apart:.3} s  {:.2}x, which is this machine's ceiling", one / apart);
    ensure!(speedup >= LEAST_SPEEDUP, "two cores should be {LEAST_SPEEDUP}x as fast; is the machine busy?");
    Ok(())
}

fn report(way: &str, components: u64, began: Instant) -> Result<()> {
    let (seconds, peak_mb) = (began.elapsed().as_secs_f64(), peak_mb());
    let memory = peak_mb.map_or("this system does not tell the memory".into(), |mb| format!("{mb:.0} MB at most"));
    println!("{way:10} {components} components in {seconds:.1} s, {memory}");
    ensure!(peak_mb.is_none_or(|mb| mb < MOST_MB), "it should take under {MOST_MB} MB");
    Ok(())
}

/// The most that this whole process has had in memory.
fn peak_mb() -> Option<f64> {
    process::memory_kb(std::process::id(), "VmHWM").map(|kb| kb as f64 * 1024.0 / 1e6)
}

/// Balls of many sizes, which overlap each other and the edges of the tile that repeats.
struct Volume {
    tile: Vec<u8>,
}

impl Volume {
    fn generate() -> Self {
        let (mut tile, mut state) = (vec![0; PERIODS.iter().product()], 1u64);
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % limit
        };
        for _ in 0..BALLS {
            let (corner, radius) = (PERIODS.map(&mut below), 1 + below(9));
            let side = 2 * radius + 1;
            for offset in (0..side.pow(3)).map(|index| [index / side / side, index / side % side, index % side]) {
                if offset.iter().map(|at| at.abs_diff(radius).pow(2)).sum::<usize>() <= radius * radius {
                    let [slice, y, x] = [0, 1, 2].map(|axis| (corner[axis] + offset[axis]) % PERIODS[axis]);
                    tile[(slice * PERIODS[1] + y) * PERIODS[2] + x] = 1;
                }
            }
        }
        Self { tile }
    }

    fn axes(slices: usize) -> [Axis; 3] {
        [(slices, false), (SLICE.height, false), (SLICE.width, true)]
            .map(|(length, periodic)| Axis { length, periodic })
    }

    fn read(&self, mut start: usize, mut cells: &mut [u8]) {
        let area = PERIODS[1] * PERIODS[2];
        while !cells.is_empty() {
            let source = &self.tile[start / SLICE.area() % PERIODS[0] * area..][..area][start % area..];
            let (now, later) = cells.split_at_mut(source.len().min(cells.len()));
            now.copy_from_slice(&source[..now.len()]);
            (start, cells) = (start + now.len(), later);
        }
    }

    /// The number of events, and of their cells.
    fn stream(&self, slices: usize) -> (u64, u64) {
        let mut stream = EventStream::new(&Self::axes(slices)[1..], &Stencil::of_rank(3, 1), 16_384);
        let (mut cells, mut totals) = (vec![0; SLICE.area()], (0, 0));
        for slice in 0..=slices {
            if slice == slices {
                stream.cut();
            } else {
                self.read(slice * SLICE.area(), &mut cells);
                stream.push(simd(), slice as u64, Plane::new(&cells, SLICE));
            }
            while let Some(event) = stream.next_closed() {
                totals = (totals.0 + 1, totals.1 + event.extent().cells());
            }
        }
        totals
    }

    /// Labels it as `lenslet label` does, and returns the number of components.
    fn label(&self, slices: usize, threads: usize, take: impl Fn(&[u32]) + Sync) -> Result<u64> {
        let plan = Plan::new(&Self::axes(slices), &CHUNK, Stencil::of_rank(3, 1));
        let read = |start, cells: &mut [u8]| {
            self.read(start, cells);
            Ok(())
        };
        let write = |_, labels: &[u32]| {
            take(labels);
            Ok(())
        };
        let passes =
            Passes { plan: &plan, cells: slices * SLICE.area(), threads, read: &read, progress: ProgressBar::hidden() };
        let numbering = passes.survey()?;
        passes.paint(&numbering, &write, None)?;
        Ok(numbering.components().into())
    }
}
