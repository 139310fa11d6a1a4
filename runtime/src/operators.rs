//! The functions that a config can `use`. `docs/operators.md` lists their ports and values.

pub use lenslet_core::Rounds;
pub use lenslet_media::write::{JsonLines, Pictures, StdoutJson, StdoutPictures, Video, records::*};
pub use lenslet_operators::{
    announce::Announce,
    beside::Beside,
    clustering::*,
    components::*,
    control::{Budget, Count, Hold},
    convert::Convert,
    draw::{DrawLabels, DrawLines, Overlay},
    flow::*,
    foreground::*,
    lines::{ClusterLines, Confidence, Edges, MeanLines, Segments},
    raster::*,
    relay::{Counter, Pass},
    road::{ActivityWindow, Contrast, Pairs, Perspective, RankByCoverage, RankByDensity},
    stereo::*,
    superpixels::*,
    traffic::*,
    window::{Clip, Max, Mean, MeanFrame, Min, RateLimit, SlidingWindow, When},
};

pub use crate::{camera::Camera, link::*, preview::Preview, raster::*, stereo::*, traffic::*, tune::Tune};
