//! Messages that the broker has not confirmed, oldest first: on disk where there is room, and else in memory.

mod folder;
mod segment;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, io::ErrorKind, sync::Arc};

use lenslet_core::Error;
use serde::{Deserialize, Serialize};

pub(crate) use self::folder::Disk;
use self::{
    folder::{Folder, Unsynced},
    segment::{RECORD_HEAD_BYTES, Record, START},
};
use crate::message::now_ms;

const BATCH_MESSAGES: usize = 64;
const BATCH_BYTES: usize = 256 << 10;

/// Of what waits in memory.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) messages: usize,
    pub(crate) bytes: usize,
}

/// Messages that had to be dropped, and between which times they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub(crate) count: u64,
    pub(crate) first_ms: i64,
    pub(crate) last_ms: i64,
}

/// What to send next.
pub(crate) struct Batch {
    /// It came before the messages.
    pub(crate) loss: Option<Loss>,
    pub(crate) messages: Vec<Arc<[u8]>>,
    /// What [`Spool::gone`] is once they are.
    end: u64,
}

impl Batch {
    /// Leaves all but its first `messages` for the next batch.
    pub(crate) fn cut_to(mut self, messages: usize) -> Self {
        self.end -= self.messages.len().saturating_sub(messages) as u64;
        self.messages.truncate(messages);
        self
    }
}

pub(crate) struct Spool {
    limits: Limits,
    folder: Option<Folder>,
    /// They are newer than all on disk.
    memory: VecDeque<Record>,
    memory_bytes: usize,
    /// How many have been confirmed or dropped from the front, which may happen while a batch is on its way.
    gone: u64,
    loss: Option<Loss>,
    is_disk_failing: bool,
}

impl Spool {
    pub(crate) fn open(limits: Limits, disk: Option<Disk>) -> Self {
        let folder = disk.map(Folder::open);
        let loss = folder.as_ref().and_then(Folder::read_loss);
        Self { limits, folder, memory: VecDeque::new(), memory_bytes: 0, gone: 0, loss, is_disk_failing: false }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.loss.is_none() && self.memory.is_empty() && self.folder.as_ref().is_none_or(|it| it.segments.is_empty())
    }

    pub(crate) fn has_disk(&self) -> bool {
        self.folder.is_some()
    }

    pub(crate) fn in_memory(&self) -> usize {
        self.memory.len()
    }

    /// Whether a message of `bytes` would displace another.
    pub(crate) fn is_full(&self, bytes: usize) -> bool {
        let memory_is_full = self.memory.len() >= self.limits.messages || self.memory_bytes + bytes > self.limits.bytes;
        self.is_over_quota(bytes) || memory_is_full && !self.memory.is_empty()
    }

    fn is_over_quota(&self, bytes: usize) -> bool {
        let more = (START.len() + RECORD_HEAD_BYTES + bytes) as u64;
        self.folder.as_ref().is_some_and(|folder| folder.bytes > 0 && folder.bytes + more > folder.disk.quota_bytes)
    }

    /// If it `displaces`, the oldest are dropped to keep the limits; of those in memory, if the disk fails. Returns
    /// how many.
    pub(crate) fn push(&mut self, message: Vec<u8>, displaces: bool) -> u64 {
        let (gone, mut from_the_middle) = (self.gone, 0);
        self.memory_bytes += message.len();
        self.memory.push_back(Record { unix_ms: now_ms(), message: message.into() });
        self.spill(displaces);
        let Limits { messages, bytes } = self.limits;
        while displaces && self.memory.len() > 1 && (self.memory.len() > messages || self.memory_bytes > bytes) {
            match self.folder.as_mut().and_then(|folder| Some((folder.segments.front()?.bytes, folder))) {
                Some((freed_bytes, folder)) if folder.is_at_floor => {
                    folder.credit_bytes += freed_bytes;
                    self.drop_segment();
                    self.spill(displaces);
                }
                on_disk => {
                    if on_disk.is_some() {
                        from_the_middle += 1;
                    } else {
                        self.gone += 1;
                    }
                    let unix_ms = self.memory[0].unix_ms;
                    self.take_from_memory();
                    self.lose(1, [unix_ms; 2]);
                }
            }
        }
        self.gone - gone + from_the_middle
    }

    /// Moves what is in memory to the disk, as far as that has room.
    fn spill(&mut self, displaces: bool) {
        while let Some(record) = self.memory.front().filter(|_| self.folder.is_some()).cloned() {
            while displaces && self.is_over_quota(record.message.len()) {
                self.drop_segment();
            }
            let Some(folder) = &mut self.folder else { return };
            if let Err(error) = folder.append(&record) {
                if !std::mem::replace(&mut self.is_disk_failing, true) {
                    log::warn!("cannot spool to {}: {error}; messages wait in memory", folder.disk.folder.display());
                }
                return;
            }
            self.is_disk_failing &= folder.credit_bytes > 0;
            self.take_from_memory();
        }
    }

    fn take_from_memory(&mut self) {
        self.memory_bytes -= self.memory.pop_front().map_or(0, |record| record.message.len());
    }

    /// Removes the first segment. What it held that was not confirmed is lost.
    fn drop_segment(&mut self) {
        let Some(first) = self.folder.as_ref().and_then(|folder| folder.segments.front()) else { return };
        let (left, tears, span_ms) = ((first.records - first.taken) as u64, first.tears, first.span_ms);
        self.gone += left;
        if left + tears > 0 {
            self.lose(left + tears, span_ms);
            self.folder.iter().for_each(|folder| folder.save_loss(self.loss));
        }
        self.folder.iter_mut().for_each(Folder::remove_first);
    }

    fn lose(&mut self, count: u64, [first_ms, last_ms]: [i64; 2]) {
        let loss = self.loss.get_or_insert(Loss { count: 0, first_ms, last_ms });
        (loss.count, loss.last_ms) = (loss.count.saturating_add(count), last_ms);
    }

    /// After an error, which may pass, nothing is lost.
    pub(crate) fn batch(&mut self) -> Result<Batch, Error> {
        let records = loop {
            match self.folder.as_ref().and_then(|folder| folder.segments.front()).map(|first| first.read()) {
                Some(Ok(records)) if !records.is_empty() => break records,
                Some(Err(error)) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData) => {
                    return Err(Error::failed(format!("cannot read the spool: {error}")));
                }
                Some(_) => self.drop_segment(),
                None => break self.memory.iter().take(BATCH_MESSAGES).cloned().collect(),
            }
        };
        let (mut messages, mut bytes) = (Vec::new(), 0);
        for Record { message, .. } in records.into_iter().take(BATCH_MESSAGES) {
            if bytes < BATCH_BYTES {
                bytes += message.len();
                messages.push(message);
            }
        }
        Ok(Batch { loss: self.loss, end: self.gone + messages.len() as u64, messages })
    }

    pub(crate) fn confirm(&mut self, batch: &Batch) {
        if let (Some(reported), Some(loss)) = (batch.loss, self.loss) {
            let rest = Loss { count: loss.count - reported.count, first_ms: reported.last_ms, ..loss };
            self.loss = Some(rest).filter(|rest| rest.count > 0);
            self.folder.iter().for_each(|folder| folder.save_loss(self.loss));
        }
        while self.gone < batch.end {
            self.gone += 1;
            match self.folder.as_mut().and_then(|folder| folder.segments.front_mut()) {
                Some(first) => {
                    first.taken += 1;
                    if first.taken == first.records {
                        self.drop_segment();
                    }
                }
                None => self.take_from_memory(),
            }
        }
    }

    pub(crate) fn take_unsynced(&mut self) -> Unsynced {
        self.folder.as_mut().map(|folder| std::mem::take(&mut folder.unsynced)).unwrap_or_default()
    }

    /// Returns how many stay on disk for the next start, and how many were in memory. That start reports those.
    pub(crate) fn close(&mut self) -> (usize, usize) {
        let lost = self.memory.len();
        if let (Some(first), Some(last)) = (self.memory.front(), self.memory.back()) {
            self.lose(lost as u64, [first.unix_ms, last.unix_ms]);
        }
        let Some(folder) = &self.folder else { return (0, lost) };
        let kept = folder.segments.iter().map(|segment| segment.records - segment.taken).sum();
        if self.loss.is_some() {
            folder.save_loss(self.loss);
        }
        if kept > 0 {
            self.take_unsynced().sync();
        }
        (kept, lost)
    }
}
