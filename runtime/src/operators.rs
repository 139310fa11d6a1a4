//! The functions that a config can `use`. `lenslet operators` lists their ports and values.
//!
//! Each type has its function's name, in camel case, but for these:
//!
//! | In a config | In Rust |
//! | --- | --- |
//! | `camera` | [`Camera`], [`then`](crate::Operator::then) [`Convert`] |
//! | `fast` | [`FastFlow`] or [`FastStereo`] |
//! | `stdout` | [`StdoutJson`] or [`StdoutPictures`] |
//! | `add`, `copy`, `delay`, `ground`, `merge`, `scatter` | The methods of [`Graph`](crate::Graph) |

pub use lenslet_core::Rounds;
pub use lenslet_media::{
    clips::Clips,
    write::{JsonLines, Pictures, StdoutJson, StdoutPictures, Video, records::TrafficRecords},
};
pub use lenslet_operators::{
    announce::Announce,
    beside::Beside,
    clustering::ClusterPoints,
    components::{Components, PaintLabels, SpaceTimeEvents, Threshold},
    control::{Budget, Count, Hold},
    convert::Convert,
    draw::{Draw, DrawFaces, DrawLabels, DrawLines, DrawMotion},
    faces::BlurFaces,
    flow::{
        ColourWheel, FastFlow, LabelFlow, MeanFlow, Svf, SvfField, SvfFilter, SvfFinish, SvfPyramids, SvfSuperpixels,
        SvfVolumes,
    },
    foreground::{Blobs, CleanMask, Codebook, Foreground},
    lines::{ClusterLines, Confidence, Edges, MeanLines, Segments},
    motion::DetectMotion,
    raster::{Combine, CutRegion, Earlier, Reproject, Rescale, ThresholdBand, ToF32, ToFrame, ToU8, ToU16, WarpBand},
    relay::{Pass, Sequence},
    road::{ActivityWindow, Contrast, Pairs, Perspective, RankCoverage, RankDensity},
    stereo::{Acf, Cf, Depth, DrawDisparity, FastStereo, Half, ValidMask},
    superpixels::{ColourMerge, Slic, SlicVideo},
    traffic::{Boxes, DrawTraffic, Tracker, WhileMoving},
    window::{Max, Mean, MeanFrame, Min, RateLimit, SlidingWindow, TumblingWindow, When},
};
pub use lenslet_webhook::Webhook;

#[doc(hidden)]
pub use crate::link::{Codec, Recorder, travelling};
pub use crate::{
    brokers::{
        AmqpCollect, AmqpJson, AmqpPublish, AmqpSubscribe, HomeAssistant, MqttClips, MqttCollect, MqttJson,
        MqttPublish, MqttSnapshot, MqttSubscribe,
    },
    camera::Camera,
    faces::{DetectFaces, RecogniseFaces},
    link::{Publish, Record, Replay, Subscribe},
    motion::MotionEvents,
    preview::Preview,
    raster::{During, RastersF32, RastersU8, RastersU16},
    stereo::Rectify,
    traffic::{CountVehicles, KeepLayout},
    tune::Tune,
};
