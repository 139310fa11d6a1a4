//! The cases: a file for each family of kernels, and one of the same name in Python for its peers.

mod average;
mod clustering;
mod components;
mod convert;
mod edges;
mod faces;
mod flow;
mod foreground;
mod raster;
mod stereo;
mod superpixels;

use crate::case::Bench;

type Family = (&'static str, fn(&mut Bench<'_>));

/// In the order of the tables.
pub(crate) const FAMILIES: &[Family] = &[
    ("convert", convert::cases),
    ("average", average::cases),
    ("superpixels", superpixels::cases),
    ("edges", edges::cases),
    ("foreground", foreground::cases),
    ("components", components::cases),
    ("faces", faces::cases),
    ("stereo", stereo::cases),
    ("flow", flow::cases),
    ("raster", raster::cases),
    ("clustering", clustering::cases),
];
