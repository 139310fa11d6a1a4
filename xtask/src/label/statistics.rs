//! A line of JSON for each component, in the order of the labels.
//!
//! Chunks find components in another order, and there may be too many to sort in memory. So each first gets a record
//! at its label's place in a nameless file.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Write},
    os::unix::fs::FileExt,
    path::Path,
};

use anyhow::{Context, Result};
use lenslet_kernels::components::Extent;
use serde::Serialize;

use super::output::{self, Output, cannot_write};

/// A batch is written when it has this many numbers.
const BATCH_NUMBERS: usize = 8192;

pub(super) struct Statistics {
    output: Output,
    /// Each is the cells, the box's start and length on each axis, and the bits of the centroid on each axis.
    records: File,
    axes: usize,
}

/// The records of successive labels, on their way to the file.
pub(super) struct Batch<'a> {
    statistics: &'a Statistics,
    numbers: Vec<u64>,
    /// The place in the file of the first, in numbers.
    place: usize,
    written: io::Result<()>,
}

#[derive(Serialize)]
struct Line<'a> {
    label: u32,
    cells: u64,
    r#box: &'a [u64],
    /// NaN is written as `null`.
    centroid: Vec<f64>,
}

impl Statistics {
    pub(super) fn create(path: &Path, axes: usize) -> Result<Self> {
        let output = Output::create(path, 0)?;
        let records = tempfile::tempfile_in(output::folder(output.path())).with_context(|| cannot_write(path))?;
        Ok(Self { output, records, axes })
    }

    fn record_numbers(&self) -> usize {
        1 + 3 * self.axes
    }

    pub(super) fn batch(&self) -> Batch<'_> {
        Batch { statistics: self, numbers: Vec::new(), place: 0, written: Ok(()) }
    }

    /// Turns the records into lines, for as long as `check` passes.
    pub(super) fn finish(self, components: u32, check: &dyn Fn() -> Result<()>) -> Result<Output> {
        let (mut records, mut lines) = (BufReader::new(&self.records), BufWriter::new(self.output.file()));
        let mut record = vec![0u64; self.record_numbers()];
        let mut copy = |label| {
            records.read_exact(bytemuck::cast_slice_mut(&mut record))?;
            let (r#box, centroid) = record[1..].split_at(2 * self.axes);
            let centroid = centroid.iter().map(|&bits| (f64::from_bits(bits) * 1e4).round() / 1e4).collect();
            serde_json::to_writer(&mut lines, &Line { label, cells: record[0], r#box, centroid })?;
            lines.write_all(b"\n")
        };
        let failed = || cannot_write(self.output.path());
        for label in 1..=components {
            if label.is_multiple_of(4096) {
                check()?;
            }
            copy(label).with_context(failed)?;
        }
        lines.into_inner().map_err(io::Error::from).with_context(failed)?;
        Ok(self.output)
    }
}

impl Batch<'_> {
    pub(super) fn add(&mut self, label: u32, extent: Extent<'_>) {
        let (place, axes) = ((label as usize - 1) * self.statistics.record_numbers(), 0..self.statistics.axes);
        if place != self.place + self.numbers.len() || self.numbers.len() >= BATCH_NUMBERS {
            self.flush();
            self.place = place;
        }
        self.numbers.push(extent.cells());
        self.numbers.extend(axes.clone().map(|axis| extent.bounds(axis).start as u64));
        self.numbers.extend(axes.clone().map(|axis| extent.bounds(axis).len() as u64));
        self.numbers.extend(axes.map(|axis| extent.centroid(axis).unwrap_or(f64::NAN).to_bits()));
    }

    fn flush(&mut self) {
        if self.written.is_ok() {
            let offset = (self.place * size_of::<u64>()) as u64;
            self.written = self.statistics.records.write_all_at(bytemuck::cast_slice(&self.numbers), offset);
        }
        self.numbers.clear();
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.flush();
        self.written.with_context(|| cannot_write(self.statistics.output.path()))
    }
}
