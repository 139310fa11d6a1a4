//! The functions that a config can `use`. `docs/operators.md` lists their ports and values.

pub use lenslet_core::Rounds;
pub use lenslet_media::write::{JsonLines, Pictures, StdoutJson, StdoutPictures, Video, records::TrafficRecords};
pub use lenslet_operators::{
    announce::Announce,
    beside::Beside,
    clustering::ClusterPoints,
    components::{Components, PaintLabels, SpaceTimeEvents, Threshold},
    control::{Budget, Count, Hold},
    convert::Convert,
    draw::{Draw, DrawLabels, DrawLines},
    flow::{
        ColourWheel, FastFlow, LabelFlow, MeanFlow, Svf, SvfField, SvfFilter, SvfFinish, SvfPyramids, SvfSuperpixels,
        SvfVolumes,
    },
    foreground::{Blobs, CleanMask, Codebook, Foreground},
    lines::{ClusterLines, Confidence, Edges, MeanLines, Segments},
    raster::{
        Combine, CutRegion, Earlier, Reproject, Rescale, ThresholdBand, ToDepth, ToF32, ToFrame, ToU8, ToU16, WarpBand,
    },
    relay::{Pass, Sequence},
    road::{ActivityWindow, Contrast, Pairs, Perspective, RankCoverage, RankDensity},
    stereo::{Acf, Cf, Depth, DrawDisparity, FastStereo, Half, ValidMask},
    superpixels::{ColourMerge, Slic, SlicVideo},
    traffic::{Boxes, DrawTraffic, Tracker, WhileMoving},
    window::{Max, Mean, MeanFrame, Min, RateLimit, SlidingWindow, TumblingWindow, When},
};

pub use crate::brokers::operators::*;
pub use crate::faces::operators::*;
#[doc(hidden)]
pub use crate::link::{Codec, Recorder, travelling};
pub use crate::motion::operators::*;
pub use crate::{
    camera::Camera,
    link::{Publish, Record, Replay, Subscribe},
    preview::Preview,
    raster::{During, Rasters, RastersF32, RastersU8, RastersU16},
    stereo::Rectify,
    traffic::{CountVehicles, KeepLayout},
    tune::Tune,
};
