//! A streaming device, and who owns each of its buffers.
//!
//! A buffer is the driver's or ours. One of ours goes back as soon as it is not the newest frame and no lease has a
//! share in it, so there is no path on which it can be forgotten. Its mapping lasts as long as its last lease, whatever
//! becomes of the device.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use lenslet_core::Error;
use lenslet_kernels::Size;
use lenslet_operators::payload::{Memory, RawFrame};
use rustix::io::Errno;

use super::{
    device::{Device, Filled, Granted},
    formats::Packing,
    trouble::Trouble,
};

/// As many as a source's pool has frames.
const MAX_LENT: usize = 3;
/// One to fill and one to turn to; or more, if the driver makes more than it is asked for. A frame is copied rather
/// than leave the driver with fewer.
const RESERVE: usize = 2;
/// A timestamp that is older, or in the future, is not on the monotonic clock.
const MAX_AGE: Duration = Duration::from_secs(60);
/// A longer leap in the driver's count is a restart of the count.
const MAX_GAP: u32 = 1 << 15;

struct Buffer {
    parts: Vec<Arc<Memory>>,
    queued: bool,
}

pub(super) struct Queue {
    pub(super) device: Box<dyn Device>,
    granted: Granted,
    packing: Packing,
    buffers: Vec<Buffer>,
    /// The frame to give next, and when it was captured.
    newest: Option<(Filled, Duration)>,
    /// The sequence number and the timestamp of the last buffer.
    last: Option<(u32, Duration)>,
    lost: u32,
}

impl Queue {
    pub(super) fn start(mut device: Box<dyn Device>, granted: Granted, packing: Packing) -> Result<Self, Trouble> {
        let count = device.request_buffers(MAX_LENT + RESERVE).map_err(Trouble::of("make buffers"))?;
        let mut queue = Self { device, granted, packing, buffers: Vec::new(), newest: None, last: None, lost: 0 };
        if count == 0 {
            return Err(Trouble::NoMemory);
        }
        for index in 0..count {
            let parts = queue.device.map(index).map_err(Trouble::of("map a buffer"))?;
            queue.buffers.push(Buffer { parts, queued: false });
        }
        queue.give_back()?;
        queue.device.start().map_err(|errno| match errno {
            Errno::PIPE | Errno::NOLINK => Trouble::Unlinked,
            _ => Trouble::of("start")(errno),
        })?;
        Ok(queue)
    }

    /// Hands the driver every buffer that nothing needs.
    pub(super) fn give_back(&mut self) -> Result<(), Trouble> {
        let newest = self.newest.as_ref().map(|(filled, _)| filled.index);
        for (index, buffer) in self.buffers.iter_mut().enumerate() {
            // Unlike a look at the count, `get_mut` orders the last reader's reads before the driver's writes.
            if !buffer.queued
                && newest != Some(index)
                && buffer.parts.iter_mut().all(|part| Arc::get_mut(part).is_some())
            {
                self.device.queue(index).map_err(Trouble::of("take a buffer"))?;
                buffer.queued = true;
            }
        }
        Ok(())
    }

    pub(super) fn has_frame(&self) -> bool {
        self.newest.is_some()
    }

    /// Waits for a buffer, then takes all that are ready and keeps the newest good one.
    pub(super) fn collect(&mut self, timeout: Duration, now: impl Fn() -> Duration) -> Result<(), Trouble> {
        let waited = self.device.wait(timeout);
        // After a failed wait this tells why.
        for _ in 0..self.buffers.len() {
            let Some(filled) = self.device.dequeue().map_err(Trouble::of("deliver a frame"))? else { break };
            self.accept(filled, now())?;
        }
        waited.map_err(Trouble::of("deliver a frame"))?;
        self.give_back()
    }

    fn accept(&mut self, mut filled: Filled, now: Duration) -> Result<(), Trouble> {
        let buffer = self.buffers.get_mut(filled.index).filter(|buffer| buffer.queued);
        let buffer = buffer.ok_or(Trouble::Failed("keep track of its buffers", Errno::INVAL))?;
        buffer.queued = false;
        for (used, part) in filled.used.iter_mut().zip(&buffer.parts) {
            used.end = used.end.min((**part).as_ref().len());
            used.start = used.start.min(used.end);
        }

        let last = self.last.replace((filled.sequence, filled.timestamp));
        let gap = last.map_or(0, |(sequence, _)| filled.sequence.wrapping_sub(sequence).wrapping_sub(1));
        self.lost += if gap < MAX_GAP { gap } else { 0 };
        let advances = last.is_none_or(|(_, timestamp)| filled.timestamp > timestamp);
        let is_recent = !filled.timestamp.is_zero() && (now.saturating_sub(MAX_AGE)..=now).contains(&filled.timestamp);
        let captured = if advances && is_recent { filled.timestamp } else { now };

        if filled.damaged || filled.used[0].is_empty() || self.newest.replace((filled, captured)).is_some() {
            self.lost += 1;
        }
        Ok(())
    }

    /// The frames that were dropped, skipped or marked as bad since the last call.
    pub(super) fn take_lost(&mut self) -> u32 {
        std::mem::take(&mut self.lost)
    }

    /// Puts the newest frame, if there is one, in `frame`. Returns when it was captured, or how it is broken.
    pub(super) fn take(&mut self, frame: &mut RawFrame, max_size: Size) -> Option<Result<Duration, Error>> {
        let (filled, captured) = self.newest.take()?;
        Some(self.fill(frame, &filled, max_size).map(|()| captured))
    }

    fn fill(&self, frame: &mut RawFrame, filled: &Filled, max_size: Size) -> Result<(), Error> {
        let parts = &self.buffers[filled.index].parts;
        let Packing::Raw(format) = self.packing else {
            return lenslet_media::decode_jpeg(&(*parts[0]).as_ref()[filled.used[0].clone()], max_size, frame);
        };
        let leases = self.granted.leases(format, parts, &filled.used);
        let leases = leases.ok_or_else(|| Error::failed("the picture is cut short"))?;
        let layout = self.granted.layout(format);
        let reserve = self.buffers.len().saturating_sub(MAX_LENT).max(RESERVE);
        if self.buffers.iter().filter(|buffer| buffer.queued).count() >= reserve {
            frame.lend(layout, leases);
            return Ok(());
        }
        let mut rest = frame.write(layout);
        for (lease, size) in leases.iter().flatten().zip(format.planes(layout.size)) {
            for row in lease.plane(size).rows() {
                let (copy, after) = rest.split_at_mut(row.len());
                copy.copy_from_slice(row);
                rest = after;
            }
        }
        Ok(())
    }

    /// Closes the device. Returns the mappings, which only leases now keep alive.
    pub(super) fn close(self) -> Vec<Weak<Memory>> {
        self.buffers.iter().flat_map(|buffer| &buffer.parts).map(Arc::downgrade).collect()
    }
}

impl Drop for Queue {
    /// Closing alone would not free the device, because a mapping that is still lent keeps the file open.
    fn drop(&mut self) {
        // Both fail on a device that is gone, which needs neither.
        let _ = self.device.stop();
        self.buffers.clear();
        let _ = self.device.request_buffers(0);
    }
}
