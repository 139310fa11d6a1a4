use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use lenslet_core::Reading;
use lenslet_media::{read::Options, write::JsonLines};
use lenslet_operators::road::Regions;

use crate::support::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn video_in_and_json_out_allocate_nothing_after_the_first_frame() {
    let folder = Folder::new();
    let frames = [&b"FRAME\n"[..], &[0; 160 * 120]].concat().repeat(60);
    let mut inputs = vec![folder.file("clip.y4m", [&b"YUV4MPEG2 W160 H120 Cmono\n"[..], &frames].concat())];
    if !lacks_ffmpeg() {
        inputs.push(folder.clip("clip.mp4", "160x120", 60, &[]));
    }
    let mut regions = Regions::default();
    assert!(regions.push(&[[0.1, 0.2]; 32]));
    for input in inputs {
        let (mut reader, mut frame) = (open(&input, &Options::default()).unwrap(), raw_frame());
        let (mut sink, mut frames, mut at_start) = (Writing::<JsonLines<Regions>>::to(&folder, &[]), 0, None);
        while reader.read(&mut frame).unwrap() != Reading::End {
            sink.write(frames, 0, &regions).unwrap();
            at_start.get_or_insert(ALLOCATIONS.get());
            frames += 1;
        }
        assert_eq!((frames, Some(ALLOCATIONS.get())), (60, at_start), "{}", input.display());
    }
}
