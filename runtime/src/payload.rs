//! The types of the streams between the built-in operators.
//!
//! A count is a `u64`, and a number an `f64`. A stream whose type is not here, such as a camera's before it is
//! converted, can only be passed from one built-in operator to the next.

pub use lenslet_kernels::{Plane, PlaneMut, Point, Rgb, RgbMut, Segment, Size};
pub use lenslet_operators::{
    clustering::{Coordinates, PointCluster},
    components::{Labelled, Sighting, SpaceTimeEvent},
    faces::{Face, Identity, PersonName},
    flow::RegionFlow,
    foreground::Blob,
    lines::Line,
    motion::{Motion, MotionEvent},
    payload::{Disparity, Floats, Flow, Frame, Item, Labels, List, Mask, Raster, WideLabels, Window, bound},
    raster::{Band, Legend, Level, Projection, Reference},
    road::Regions,
    traffic::{Bounds, Sight, Tally, Track},
    window::Quantity,
};

pub use crate::brokers::Collected;
