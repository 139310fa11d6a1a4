//! The functions for rasters.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries =
        vec![entry!(source RastersU8), entry!(source RastersU16), entry!(source RastersF32), any!(filter During)];
    entries.extend(each!(map ToU8: Band<u8>, Band<u16>, Band<f32>, Frame, Mask, Floats));
    entries.extend(each!(map ToU16: Band<u8>, Band<u16>, Band<f32>, Frame, Mask, Floats));
    entries.extend(each!(map ToF32: Band<u8>, Band<u16>, Band<f32>, Frame, Mask, Floats));
    entries.extend(each!(map ToFrame: u8, u16, f32));
    entries.extend(each!(reduce CutRegion: u8, u16, f32));
    entries.extend(each!(reduce WarpBand: u8, u16, f32));
    entries.extend(each!(reduce Reproject: u8, u16, f32));
    entries.extend(each!(map Rescale: u8, u16, f32));
    entries.extend(each!(reduce Combine: u8, u16, f32));
    entries.extend(each!(map ThresholdBand: u8, u16, f32));
    entries.extend(each!(reduce Earlier: u8, u16, f32));
    entries.extend(each!(sink Pictures: Band<u8>, Band<u16>, Band<f32>));
    entries
}
