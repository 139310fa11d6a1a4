//! Whether a run needs camera support. A run on files does without, and so without libclang.

use std::{ffi::OsString, fs};

use crate::compiler::Pipeline;

/// Whether the config, the `flags` of a run or a settings file that they name mentions a camera.
pub fn reads_device(pipeline: &Pipeline, flags: &[OsString]) -> bool {
    let flags: Vec<_> = flags.iter().map(|flag| flag.to_string_lossy()).collect();
    let words: Vec<_> = flags.iter().flat_map(|flag| flag.splitn(2, '=')).collect();
    let files = words.windows(2).filter(|pair| pair[0] == "--settings").filter_map(|pair| fs::read(pair[1]).ok());
    names_device(&pipeline.rust())
        || words.iter().any(|word| names_device(word))
        || files.map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', "")).any(|text| names_device(&text))
}

fn names_device(text: &str) -> bool {
    ["/dev/video", "/dev/v4l", "v4l2:", "--cameras"].iter().any(|sign| text.contains(sign))
}
