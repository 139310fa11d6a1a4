//! Keeping the JPEG files that pictures were decoded from, so that they can be sent on without loss.

use std::sync::{Arc, Mutex, OnceLock};

use lenslet_kernels::Size;
use lenslet_operators::payload::Jpeg;

/// More than the frames that a firmware holds at once, unless it gathers long clips. Those are then encoded anew.
const MOST: usize = 64;
/// What a file may have beyond its raw pixels. With more, a link would have no room for it.
const SLACK_BYTES: usize = 32 << 10;

/// A share in every buffer, for good: a lane that drops a frame's share then frees nothing.
static BUFFERS: OnceLock<Mutex<Vec<Jpeg>>> = OnceLock::new();

/// From now on [`decode_jpeg`](super::decode_jpeg) leaves a copy of the file in the frame. Until then that costs nothing.
pub fn keep_jpegs() {
    BUFFERS.get_or_init(Mutex::default);
}

/// A copy of `file`, in a buffer that no frame holds, if copies are wanted.
pub(super) fn keep(file: &[u8], size: Size) -> Option<Jpeg> {
    let mut buffers = BUFFERS.get().filter(|_| file.len() <= 3 * size.area() + SLACK_BYTES)?.lock().ok()?;
    let free = buffers.iter().position(|buffer| Arc::strong_count(buffer) == 1).unwrap_or(buffers.len());
    if free == buffers.len() && free < MOST {
        buffers.push(Jpeg::default());
    }
    let buffer = buffers.get_mut(free)?;
    let bytes = Arc::get_mut(buffer)?;
    bytes.clear();
    super::huffman::append_complete(file, bytes);
    Some(buffer.clone())
}
