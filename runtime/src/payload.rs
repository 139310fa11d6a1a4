//! The types of the streams between the built-in operators.

pub use lenslet_kernels::{Plane, PlaneMut, Point, Rgb, RgbMut, Segment, Size};
pub use lenslet_operators::{
    foreground::Blob,
    lines::Line,
    payload::{Disparity, Floats, Flow, Frame, Item, Labels, List, Mask, Raster, WideLabels, Window},
    road::Regions,
    window::Quantity,
};
