//! The lines of a site, with what has been learnt at them.

use alloc::vec::Vec;

use lenslet_core::{Figure, MAX_FIGURES};
use lenslet_kernels::Size;
use serde::{Deserialize, Serialize};

use super::{
    bounds::step,
    boxes::in_pixels,
    lanes::{Lane, Lanes},
    name::Name,
};
use crate::draw::polygon_holds;

/// A line is searched for the user's lanes at this many points.
const LANE_PROBES: usize = 200;

/// Which way a vehicle went across the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    /// As records spell it.
    pub fn name(self) -> &'static str {
        ["up", "down", "left", "right"][self as usize]
    }
}

/// A line at which vehicles are counted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CountingLine {
    /// What records call it.
    pub name: Name,
    /// In fractions of the frame.
    pub ends: [[f32; 2]; 2],
    /// How many more vehicles must cross before it is taken to be on the road still, after the camera has moved.
    pub(super) doubt: u8,
    pub(super) has_given_lanes: bool,
    pub(super) lanes: Lanes,
    /// The vehicles of this run, in each of its two directions.
    #[serde(skip)]
    pub totals: [u32; 2],
}

impl CountingLine {
    /// A line at which nothing has been learnt.
    pub fn new(name: &str, ends: [[f32; 2]; 2]) -> Self {
        Self { name: Name::new(name), ends, ..Self::default() }
    }

    /// Its lanes, named or not.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes.0
    }

    /// Whether the camera has moved, and too few vehicles have crossed since to show that the line is still of use.
    pub fn is_in_doubt(&self) -> bool {
        self.doubt > 0
    }

    /// The point at `position`, from 0 at its first end to 1 at its second.
    pub fn at(&self, position: f32) -> [f32; 2] {
        [0, 1].map(|axis| self.ends[0][axis] + position * (self.ends[1][axis] - self.ends[0][axis]))
    }

    fn is_level(&self, picture: Size) -> bool {
        let [x, y] = in_pixels(step(self.ends[0], self.ends[1]), picture);
        x.abs() >= y.abs()
    }

    /// Up and down across a level line, and else left and right.
    pub fn directions(&self, picture: Size) -> [Direction; 2] {
        if self.is_level(picture) { [Direction::Up, Direction::Down] } else { [Direction::Left, Direction::Right] }
    }

    /// Which of its directions leads to the right, or else to the left, of someone who looks along it.
    pub(super) fn way(&self, rightwards: bool, picture: Size) -> usize {
        let [x, y] = step(self.ends[0], self.ends[1]);
        usize::from(rightwards == if self.is_level(picture) { x > 0.0 } else { y < 0.0 })
    }

    /// Makes its lanes those of the user's that it passes through. Without any they are learnt. Returns how many did not fit.
    pub(super) fn take_lanes(&mut self, given: &[Figure]) -> usize {
        let probes = (0..LANE_PROBES).map(|probe| (probe as f32 + 0.5) / LANE_PROBES as f32);
        let (mut lanes, mut left_out) = (Lanes::default(), 0);
        for figure in given {
            let mut inside = probes.clone().filter(|&position| polygon_holds(figure.points(), self.at(position)));
            let Some(first) = inside.next() else { continue };
            let known = self.lanes.named(figure.name()).map(|index| self.lanes.0[index].clone());
            let (name, position) =
                (Some(Name::new(figure.name())), (first + inside.next_back().unwrap_or(first)) / 2.0);
            left_out += usize::from(lanes.0.push(Lane { name, position, ..known.unwrap_or_default() }).is_err());
        }
        if self.has_given_lanes || !lanes.0.is_empty() {
            (self.has_given_lanes, self.lanes) = (!lanes.0.is_empty(), lanes);
        }
        left_out
    }
}

/// All that a counter keeps from run to run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The line that was proposed across the road. It is used whenever the user gives none.
    pub proposed: Option<[[f32; 2]; 2]>,
    /// The lines in use.
    pub lines: Vec<CountingLine>,
    /// The lasting edges of the view, by which a camera that was moved while it was off is noticed.
    #[serde(with = "letters")]
    pub(super) landmarks: Vec<u8>,
    /// The width and height of the pictures that it was learnt in, or zeros if they are not known.
    #[serde(default)]
    pub(super) picture: [usize; 2],
}

impl Layout {
    pub(super) const fn heap_bytes(cells: usize) -> usize {
        MAX_FIGURES * size_of::<CountingLine>() + cells
    }

    pub(super) fn with_room(cells: usize) -> Self {
        Self {
            proposed: None,
            lines: Vec::with_capacity(MAX_FIGURES),
            landmarks: Vec::with_capacity(cells),
            picture: [0; 2],
        }
    }

    /// Whether it was learnt in pictures of other proportions. Modes of one camera differ a little by rounding.
    pub(super) fn is_of_another_shape(&self, picture: Size) -> bool {
        let [width, height] = self.picture.map(|side| side as f32);
        let (one, other) = (width * picture.height as f32, height * picture.width as f32);
        (one - other).abs() > 0.03 * one
    }

    /// Becomes a copy of `other`, within the memory that it has.
    pub(super) fn copy(&mut self, other: &Self) {
        (self.proposed, self.picture) = (other.proposed, other.picture);
        self.lines.clear();
        self.lines.extend(other.lines.iter().take(MAX_FIGURES).cloned());
        self.landmarks.clear();
        self.landmarks.extend(other.landmarks.iter().take(self.landmarks.capacity()));
    }
}

/// Landmarks are letters already, and far shorter as text than as a list.
mod letters {
    use alloc::{string::String, vec::Vec};

    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(letters: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&String::from_utf8_lossy(letters))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        String::deserialize(deserializer).map(String::into_bytes)
    }
}
