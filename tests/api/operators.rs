//! Each built-in function's type, kind, ports and name.

// Every kind is checked with the same three parameters, though sources have no input and sinks no output.
#![allow(clippy::extra_unused_type_parameters)]

use std::collections::BTreeSet;

use crate::everything::*;

/// The types whose names are not those of their functions.
const EXCEPTIONS: [(&str, &str); 4] =
    [("FastFlow", "fast"), ("FastStereo", "fast"), ("StdoutJson", "stdout"), ("StdoutPictures", "stdout")];
/// The functions that are methods of `Graph`.
const METHODS: [&str; 6] = ["add", "copy", "delay", "ground", "merge", "scatter"];

fn source<F: Source<Output = O>, I, O>() -> About {
    F::ABOUT
}

fn map<F: Map<Input<'static>: Inputs<'static, Payloads = I>, Output = O>, I, O>() -> About {
    F::ABOUT
}

fn reduce<F: Reduce<Input<'static>: Inputs<'static, Payloads = I>, Output = O>, I, O>() -> About {
    F::ABOUT
}

fn filter<F: Filter<Input<'static>: Inputs<'static, Payloads = I>>, I, O>() -> About {
    F::ABOUT
}

fn sink<F: Sink<Input<'static>: Inputs<'static, Payloads = I>>, I, O>() -> About {
    F::ABOUT
}

/// Each type's own name, and its function's. `_` is a payload that users cannot name.
macro_rules! functions {
    ($($kind:ident $type:ident $(<$part:ty>)? ($($input:ty),*) $(-> $output:ty)?;)+) => {
        vec![$((stringify!($type), $kind::<$type $(<$part>)?, ($($input,)*), functions!(@ $($output)?)>().name)),+]
    };
    (@) => { () };
    (@ $output:ty) => { $output };
}

fn functions() -> Vec<(&'static str, &'static str)> {
    functions! {
        source AmqpCollect() -> Collected;
        source AmqpSubscribe<Frame>() -> Frame;
        source Camera() -> _;
        source MqttCollect() -> Collected;
        source MqttSubscribe<Frame>() -> Frame;
        source RastersF32() -> Band<f32>;
        source RastersU16() -> Band<u16>;
        source RastersU8() -> Band<u8>;
        source Replay<Frame>() -> Frame;
        source Sequence() -> u64;
        source Subscribe<Frame>() -> Frame;

        map Acf(Frame, Frame) -> Disparity;
        map Beside(Frame, Frame) -> Frame;
        map Blobs(Mask) -> List<Blob>;
        map BlurFaces(Frame, List<Face>) -> Frame;
        map Boxes(List<Blob>, Mask) -> List<Bounds>;
        map Cf(Frame, Frame) -> Disparity;
        map CleanMask(Mask) -> Mask;
        map ColourMerge(Frame) -> Labels;
        map ColourWheel(Flow) -> Frame;
        map Components(Mask) -> Labelled;
        map Confidence(_) -> _;
        map Contrast(Frame, Regions) -> f64;
        map Convert(<Camera as Source>::Output) -> Frame;
        map Count<Blob>(List<Blob>) -> f64;
        map Depth(Disparity) -> Floats;
        map Draw(Frame, Regions) -> Frame;
        map DrawDisparity(Disparity) -> Frame;
        map DrawFaces(Frame, List<Face>) -> Frame;
        map DrawLabels(Frame, Labels) -> Frame;
        map DrawLines(Frame, List<Line>) -> Frame;
        map DrawMotion(Frame, Motion) -> Frame;
        map DrawTraffic(Frame, List<Track>, Tally, Regions) -> Frame;
        map Edges(Frame) -> List<Segment>;
        map FastStereo(Frame, Frame) -> Disparity;
        map Half(Frame) -> Frame;
        map Max<f64>(Window<f64>) -> f64;
        map Mean<u64>(Window<u64>) -> f64;
        map MeanFlow(Flow) -> List<RegionFlow>;
        map MeanFrame(Window<Frame>) -> Frame;
        map MeanLines(_) -> List<Line>;
        map Min<f64>(Window<f64>) -> f64;
        map PaintLabels(Labelled) -> WideLabels;
        map Pairs(List<Line>) -> _;
        map Pass(u64) -> u64;
        map Perspective(_) -> _;
        map RankCoverage(_, _) -> Regions;
        map RankDensity(_, _) -> Regions;
        map Rescale<u8>(Band<u8>) -> Band<u8>;
        map Segments(Labels) -> List<Segment>;
        map Slic(Frame) -> Labels;
        map SvfField(_) -> _;
        map SvfFilter(_, _) -> _;
        map SvfFinish(_, _, _) -> Flow;
        map SvfSuperpixels(_) -> _;
        map SvfVolumes(_, _, _) -> _;
        map Threshold(Frame) -> Mask;
        map ThresholdBand<u8>(Band<u8>) -> Mask;
        map ToF32<Floats>(Floats) -> Band<f32>;
        map ToFrame<u8>(Band<u8>) -> Frame;
        map ToU16<Band<u8>>(Band<u8>) -> Band<u16>;
        map ToU8<Frame>(Frame) -> Band<u8>;
        map ValidMask(Disparity) -> Mask;

        reduce ActivityWindow(List<Blob>, Mask, Frame) -> _;
        reduce ClusterLines(List<Segment>) -> _;
        reduce ClusterPoints<Point>(List<Point>) -> List<PointCluster>;
        reduce Codebook(Frame) -> Mask;
        reduce Combine<u8>(Band<u8>, Band<u8>) -> Band<u8>;
        reduce CountVehicles(List<Track>, Frame, Regions) -> Tally;
        reduce CutRegion<u8>(Band<u8>) -> Band<u8>;
        reduce DetectFaces(Frame) -> List<Face>;
        reduce DetectMotion(List<Blob>, Mask, Frame) -> Motion;
        reduce Earlier<u8>(Band<u8>) -> Band<u8>;
        reduce FastFlow(Frame) -> Flow;
        reduce Foreground(Frame) -> Mask;
        reduce LabelFlow(Flow, Labels) -> List<RegionFlow>;
        reduce MotionEvents(Motion) -> MotionEvent;
        reduce RecogniseFaces(Frame, List<Face>) -> List<Face>;
        reduce Rectify(Frame) -> Frame;
        reduce Reproject<u8>(Band<u8>) -> Band<u8>;
        reduce SlicVideo(Frame) -> Labels;
        reduce SlidingWindow<Frame>(Frame) -> Window<Frame>;
        reduce SpaceTimeEvents(Mask) -> SpaceTimeEvent;
        reduce Svf(Frame) -> Flow;
        reduce SvfPyramids(Frame) -> _;
        reduce Tracker(List<Bounds>) -> List<Track>;
        reduce TumblingWindow<Frame>(Frame) -> Window<Frame>;
        reduce WarpBand<u8>(Band<u8>) -> Band<u8>;

        filter During<Frame>(Frame);
        filter RateLimit<Frame>(Frame);
        filter Rounds<Frame>(Frame);
        filter When<Frame>(Frame, f64);
        filter WhileMoving(Frame, List<Track>);

        sink AmqpJson<Tally>(Tally);
        sink AmqpPublish<Frame>(Frame);
        sink Announce(Regions);
        sink Budget<Frame>(Frame);
        sink Clips<MotionEvent>(Frame, MotionEvent);
        sink Hold(f64);
        sink HomeAssistant<Tally>(Tally);
        sink JsonLines<Tally>(Tally);
        sink KeepLayout(Tally);
        sink MqttClips(Frame);
        sink MqttJson<Tally>(Tally);
        sink MqttPublish<Frame>(Frame);
        sink MqttSnapshot(Frame);
        sink Pictures<Frame>(Frame);
        sink Preview(Frame);
        sink Publish<Frame>(Frame);
        sink Record<Frame>(Frame);
        sink StdoutJson<Tally>(Tally);
        sink StdoutPictures<Frame>(Frame);
        sink TrafficRecords(Tally);
        sink Tune(f64);
        sink Video(Frame);
        sink Webhook<Tally>(Tally);
    }
}

#[test]
fn a_type_is_its_functions_name_in_camel_case() {
    for function @ (rust, toml) in functions() {
        let camel: String = toml.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        assert_eq!(rust != camel, EXCEPTIONS.contains(&function), "`{toml}` is `{rust}`");
    }
}

#[test]
fn every_function_that_a_config_can_use_is_pinned() {
    let reference = xtask::compiler::reference();
    let headings = reference.lines().filter_map(|line| line.strip_prefix("## "));
    let usable: BTreeSet<_> = headings.filter(|name| name.starts_with(char::is_lowercase)).collect();
    // A config's `camera` has its `convert` within it.
    let pinned = functions().into_iter().map(|(_, name)| name).filter(|&name| name != "convert");
    assert_eq!(usable, pinned.chain(METHODS).collect());
}
