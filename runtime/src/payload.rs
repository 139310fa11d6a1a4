//! The types of the streams between the built-in operators.

pub use crate::brokers::payload::*;
pub use crate::faces::payload::*;
pub use crate::motion::payload::*;
pub use lenslet_kernels::{Plane, PlaneMut, Point, Rgb, RgbMut, Segment, Size};
pub use lenslet_operators::{
    clustering::{Coordinates, PointCluster},
    components::{Labelled, Sighting, SpaceTimeEvent},
    flow::RegionFlow,
    foreground::Blob,
    lines::Line,
    payload::{Disparity, Floats, Flow, Frame, Item, Labels, List, Mask, Raster, WideLabels, Window},
    raster::{Band, Legend, Level, Measures, Projection, Reference},
    road::Regions,
    traffic::{Bounds, Sight, Tally, Track},
    window::Quantity,
};
