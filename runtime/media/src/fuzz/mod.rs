//! Any bytes, for all that reads video, pictures, models and what earlier runs have left.

mod calibration;
#[path = "../../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;
mod records;

use crate::{clips, faces, picture, read};

/// This crate's.
pub const PARSERS: &[kit::Parser] = &[
    read::fuzz::Y4M,
    read::fuzz::MJPEG,
    read::fuzz::NPY,
    read::fuzz::FFMPEG,
    read::fuzz::ADDRESS,
    picture::fuzz::PNM,
    picture::fuzz::PNG,
    picture::fuzz::JPEG,
    calibration::YAML,
    calibration::XML,
    faces::fuzz::CASCADE,
    faces::fuzz::GALLERY,
    clips::fuzz::CLIP,
    records::RECORDS,
];
