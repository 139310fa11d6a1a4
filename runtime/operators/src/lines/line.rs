//! An edge that lasts.

use lenslet_kernels::{Segment, Size};
use serde::Serialize;

use crate::payload::Item;

/// The mean of many segments that were seen along one straight line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// The stretch of the line on which its segments lie, in pixels.
    pub segment: Segment,
    /// How closely its segments agree, from 0 to 1.
    pub confidence: f32,
    /// How many segments support it. Old ones count less.
    pub count: f32,
    /// The mean length of those segments, in pixels.
    pub length: f32,
}

impl Line {
    /// What lines are ranked by: the confidence times the total length of the segments.
    pub fn strength(&self) -> f32 {
        self.confidence * self.count * self.length
    }

    /// Its ends, in fractions of the `picture` that it was found in.
    pub fn ends(&self, picture: Size) -> [[f32; 2]; 2] {
        [self.segment.start, self.segment.end].map(|end| [end.x / picture.width as f32, end.y / picture.height as f32])
    }

    pub(super) fn to_record(self, picture: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record {
            ends: [[f32; 2]; 2],
            confidence: f32,
            count: f32,
        }
        Record { ends: self.ends(picture), confidence: self.confidence, count: self.count }
    }
}

impl Item for Line {
    const PLURAL: &'static str = "lines";

    fn record(&self, picture: Size) -> impl Serialize {
        self.to_record(picture)
    }
}
