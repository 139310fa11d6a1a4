//! Numbered pictures that outlive a run, within a quota.

use std::collections::VecDeque;

use super::earlier::Series;

/// A picture takes whole blocks of its disk. Counting those also bounds how many are remembered.
const BLOCK_BYTES: u64 = 4096;
/// Offsets are multiples of this, so that a number ends in its frame's. It is a year at 30 a second.
const RUN_FRAMES: u64 = 1_000_000_000;

pub(super) struct Album {
    series: Series,
    quota_bytes: u64,
    /// The oldest first. Empty until the folder has been read, or a picture saved.
    numbers: VecDeque<u64>,
    bytes: u64,
    /// What is added to a frame's number, so that it comes after those of earlier runs.
    offset: u64,
    has_deleted: bool,
}

impl Album {
    pub(super) fn new(series: Series, quota_bytes: u64) -> Self {
        Self { series, quota_bytes, numbers: VecDeque::new(), bytes: 0, offset: 0, has_deleted: false }
    }

    /// The number for the picture of `frame`. One that is taken shows that the disk is not the one that was read.
    pub(super) fn number(&mut self, frame: u64) -> u64 {
        if self.numbers.is_empty() || self.series.path(frame.saturating_add(self.offset)).exists() {
            self.numbers = self.series.numbers().into();
            self.numbers.retain(|&number| self.series.path(number).exists());
            self.bytes = self.numbers.iter().map(|&number| self.bytes_of(number)).sum();
            let least = self.numbers.back().map_or(0, |last| last.saturating_add(1).saturating_sub(frame));
            self.offset = least.div_ceil(RUN_FRAMES).saturating_mul(RUN_FRAMES);
        }
        frame.saturating_add(self.offset)
    }

    /// Counts a picture that was saved, and deletes the oldest others until all fit.
    pub(super) fn add(&mut self, number: u64) {
        self.bytes += self.bytes_of(number);
        while self.bytes > self.quota_bytes
            && let Some(oldest) = self.numbers.pop_front()
        {
            let path = self.series.path(oldest);
            if !path.exists() {
                // Somebody has tidied the folder, so there may be room.
                self.numbers.clear();
                return;
            }
            self.bytes = self.bytes.saturating_sub(self.bytes_of(oldest));
            if self.series.delete_quietly(oldest) && !std::mem::replace(&mut self.has_deleted, true) {
                log::warn!("from {} on, the oldest pictures are deleted to stay within `quota_mb`", path.display());
            }
        }
        self.numbers.push_back(number);
    }

    fn bytes_of(&self, number: u64) -> u64 {
        self.series.bytes(number).next_multiple_of(BLOCK_BYTES)
    }
}
