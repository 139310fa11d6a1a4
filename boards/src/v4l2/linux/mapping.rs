//! A driver's buffer in this process's memory.

use std::{ffi::c_void, os::fd::OwnedFd, ptr, slice};

use rustix::{
    io::Result,
    mm::{MapFlags, ProtFlags, mmap, munmap},
};

/// The kernel keeps the pages until it is dropped, even after the file is closed or the camera is gone.
pub(super) struct Mapping {
    start: *mut c_void,
    length: usize,
}

// SAFETY: it owns its pages, which belong to no thread, and only ever reads them.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub(super) fn new(file: &OwnedFd, offset: u32, length: u32) -> Result<Self> {
        // V4L2 asks for both protections, whichever way the pictures go.
        let (length, protection) = (length as usize, ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the kernel chooses the address, so nothing is mapped over.
        let start = unsafe { mmap(ptr::null_mut(), length, protection, MapFlags::SHARED, file, offset.into()) }?;
        Ok(Self { start, length })
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the pages are mapped. The driver writes only to a queued buffer, which `Queue` neither reads nor
        // lends, and it queues none that is lent.
        unsafe { slice::from_raw_parts(self.start.cast(), self.length) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `mmap` gave, and nothing borrows it any more.
        let _ = unsafe { munmap(self.start, self.length) };
    }
}
