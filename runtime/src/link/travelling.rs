//! The built-in payloads that travel, each under a name that generated code can spell.

use lenslet_operators::{clustering, components, flow, lines, raster, road, traffic};

use crate::payload::{self, List};

macro_rules! types {
    ($($name:ident = $type:ty;)+) => {$(
        #[allow(missing_docs)]
        pub type $name = $type;
    )+};
}

types! {
    Frame = payload::Frame;
    Count = u64;
    Number = f64;
    Mask = payload::Mask;
    Labels = payload::Labels;
    WideLabels = payload::WideLabels;
    Floats = payload::Floats;
    Flow = payload::Flow;
    Disparity = payload::Disparity;
    Points = List<payload::Point>;
    PointClusters = List<clustering::PointCluster>;
    Segments = List<payload::Segment>;
    Clusters = List<lines::Cluster>;
    RankedClusters = List<lines::RankedCluster>;
    Lines = List<payload::Line>;
    Pairs = List<road::Pair>;
    Blobs = List<payload::Blob>;
    Regions = payload::Regions;
    Activity = road::Activity;
    SpaceTimeEvent = components::SpaceTimeEvent;
    Boxes = List<traffic::Bounds>;
    Tracks = List<traffic::Track>;
    Motions = List<flow::RegionFlow>;
    Tally = traffic::Tally;
    BandU8 = raster::Band<u8>;
    BandU16 = raster::Band<u16>;
    BandF32 = raster::Band<f32>;
    Motion = payload::Motion;
    MotionEvent = payload::MotionEvent;
    Faces = List<payload::Face>;
}
