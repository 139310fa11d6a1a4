//! Disparity for live video.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};
use lenslet_kernels::stereo as kernels;

use super::matching::{self, Job, MAX_DISPARITY, PORTS};
use crate::{
    payload::{Disparity, Frame},
    simd,
};

/// Semi-global matching on census costs.
#[derive(Debug)]
pub struct FastStereo;

impl Map for FastStereo {
    type Input<'a> = (&'a Frame, &'a Frame);
    type Output = Disparity;
    const ABOUT: About = About::new("fast", "Finds the disparity of two rectified views, fast enough for live video")
        .ports(PORTS)
        .values(&[MAX_DISPARITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        matching::needs(values, inputs, kernels::SemiGlobal::scratch_bytes)
    }

    fn map(cx: &mut Context<'_>, views: Self::Input<'_>, output: &mut Disparity) -> Outcome {
        matching::run(cx, views, output, |Job { left, right, max_disparity, disparity, valid, scratch }| {
            kernels::SemiGlobal::new(max_disparity).compute(simd(), [left, right], disparity, valid, scratch);
        })
    }
}
