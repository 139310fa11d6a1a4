//! Moving the bytes, and reading them back.

use std::{fs::File, io, os::unix::fs::FileExt};

use rustix::fs::{Advice, OFlags, fadvise, fcntl_setfl};

use crate::console::terminal::progress;

const CHUNK_BYTES: usize = 4 << 20;
/// Reads that bypass the cache go by whole blocks, into memory that is aligned to one.
const BLOCK_BYTES: usize = 4096;

/// The first chunk, with the partition table, is blanked first and written last. So a card that is pulled early does
/// not look as if it would boot.
pub(super) fn write(image: &File, device: &File, bytes: u64) -> io::Result<()> {
    let (bar, mut buffer) = (progress("Writing", bytes), vec![0; CHUNK_BYTES]);
    device.write_all_at(&buffer[..BLOCK_BYTES.min(bytes as usize)], 0)?;
    device.sync_data()?;
    for (offset, length) in chunks(bytes).skip(1).chain(chunks(bytes).take(1)) {
        image.read_exact_at(&mut buffer[..length], offset)?;
        device.write_all_at(&buffer[..length], offset)?;
        // Otherwise the bar would show how fast RAM is.
        device.sync_data()?;
        bar.inc(length as u64);
    }
    Ok(())
}

/// Compares the image with what the device itself holds, and not with the kernel's memory of it.
pub(super) fn verify(image: &File, device: &File, bytes: u64) -> io::Result<()> {
    fadvise(device, 0, None, Advice::DontNeed)?;
    // Every disk can do this. Some file systems cannot, and there the advice has to do.
    let _ = fcntl_setfl(device, OFlags::DIRECT);
    let (bar, mut wanted) = (progress("Verifying", bytes), vec![0; CHUNK_BYTES]);
    let mut memory = vec![0; CHUNK_BYTES + BLOCK_BYTES];
    let start = memory.as_ptr().align_offset(BLOCK_BYTES);
    for (offset, length) in chunks(bytes) {
        image.read_exact_at(&mut wanted[..length], offset)?;
        let found = &mut memory[start..][..length.next_multiple_of(BLOCK_BYTES)];
        let read = device.read_at(found, offset)?.min(length);
        if found[..read] != wanted[..length] {
            let at = found[..read].iter().zip(&wanted).take_while(|(found, wanted)| found == wanted).count();
            return Err(io::Error::other(format!("byte {} does not read back as it was written", offset + at as u64)));
        }
        bar.inc(length as u64);
    }
    Ok(())
}

fn chunks(bytes: u64) -> impl Iterator<Item = (u64, usize)> {
    (0..bytes).step_by(CHUNK_BYTES).map(move |offset| (offset, (bytes - offset).min(CHUNK_BYTES as u64) as usize))
}
