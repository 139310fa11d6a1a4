//! The mean motion of the regions of a label image, or of polygons that a user names.

use alloc::{boxed::Box, vec, vec::Vec};

use lenslet_core::{About, Context, Figure, MAX_FIGURES, Map, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::{
    Size,
    flow::{MotionSum, sum_by_label, sum_in_polygon},
};
use serde::Serialize;

use crate::{
    payload::{Flow, Item, Labels, List},
    wire::fields,
};

const REGIONS: Value<Vec<Figure>> = Value::polygons("regions", "Where to measure; without any, the whole frame");
const WHOLE_FRAME: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

/// The longest name of a figure.
const NAME_BYTES: usize = 32;

/// How one region has moved since the last frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegionFlow {
    index: usize,
    /// Padded with zeros.
    name: [u8; NAME_BYTES],
    sum: MotionSum,
}

impl RegionFlow {
    fn new(index: usize, name: &str, sum: MotionSum) -> Self {
        let mut padded = [0; NAME_BYTES];
        padded.iter_mut().zip(name.bytes()).for_each(|(to, byte)| *to = byte);
        Self { index, name: padded, sum }
    }

    /// Its label, or its place among the polygons.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The name of its polygon, if it has one.
    pub fn name(&self) -> Option<&str> {
        str::from_utf8(&self.name).ok().map(|name| name.trim_end_matches('\0')).filter(|name| !name.is_empty())
    }

    /// How many of its pixels have a known motion.
    pub fn pixels(&self) -> usize {
        self.sum.pixels()
    }

    /// Their mean motion, right and down, if there are any.
    pub fn motion_px(&self) -> Option<[f32; 2]> {
        self.sum.mean()
    }

    /// The mean length of their motions, in which opposite motions do not cancel.
    pub fn speed_px(&self) -> Option<f32> {
        self.sum.mean_length()
    }
}

fields!(MotionSum: pixels, totals);
fields!(RegionFlow: index, name, sum);

impl Item for RegionFlow {
    const PLURAL: &'static str = "region_flows";

    fn record(&self, picture: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            name: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            label: Option<usize>,
            pixels: usize,
            motion: Option<[f32; 2]>,
            motion_px: Option<[f32; 2]>,
            speed_px: Option<f32>,
        }
        Record {
            name: self.name(),
            label: self.name().is_none().then_some(self.index),
            pixels: self.pixels(),
            motion: self.motion_px().map(|[right, down]| [right / picture.width as f32, down / picture.height as f32]),
            motion_px: self.motion_px(),
            speed_px: self.speed_px(),
        }
    }
}

/// The mean motion in each of some named polygons.
#[derive(Debug)]
pub struct MeanFlow;

impl Map for MeanFlow {
    type Input<'a> = &'a Flow;
    type Output = List<RegionFlow>;
    const ABOUT: About =
        About::new("mean_flow", "Measures the mean motion in each of some named polygons").values(&[REGIONS.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(MAX_FIGURES))
    }

    fn map(cx: &mut Context<'_>, flow: &Flow, motions: &mut Self::Output) -> Outcome {
        let figures = cx.get(&REGIONS);
        let whole = figures.is_empty().then_some(("frame", WHOLE_FRAME.as_slice()));
        let polygons = figures.iter().map(|figure| (figure.name(), figure.points())).chain(whole).enumerate();
        motions.start(flow.size());
        cx.overflowed(
            motions.extend(
                polygons.map(|(index, (name, corners))| {
                    RegionFlow::new(index, name, sum_in_polygon(flow.plane(), corners))
                }),
            ),
        );
        Outcome::Ready
    }
}

/// The mean motion of each region of a label image. Labels of another size than the flow give no result.
#[derive(Debug)]
pub struct LabelFlow(Box<[MotionSum]>);

impl Reduce for LabelFlow {
    type Input<'a> = (&'a Flow, &'a Labels);
    type Output = List<RegionFlow>;
    const ABOUT: About =
        About::new("label_flow", "Measures the mean motion of each region of a label image").ports(&["flow", "labels"]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(inputs[1].items)).state(inputs[1].items * size_of::<MotionSum>())
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self(vec![MotionSum::default(); inputs[1].items].into())
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, cx: &mut Context<'_>, (flow, labels): Self::Input<'_>, motions: &mut Self::Output) -> Outcome {
        if labels.size() != flow.size() {
            return Outcome::Nothing;
        }
        let count = sum_by_label(flow.plane(), labels.plane(), &mut self.0);
        motions.start(flow.size());
        let sums = self.0.iter().take(count).enumerate();
        let left_out = motions.extend(sums.map(|(label, &sum)| RegionFlow::new(label, "", sum)));
        cx.overflowed(left_out + count.saturating_sub(self.0.len()));
        Outcome::Ready
    }
}
