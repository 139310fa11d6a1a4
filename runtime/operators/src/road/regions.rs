//! Areas of the frame, such as the road.

use lenslet_core::{Payload, Shape, View};
use serde::{Serialize, Serializer, ser::SerializeStruct};

pub(super) const MAX_POLYGONS: usize = 4;
pub(super) const MAX_CORNERS: usize = 32;

/// Up to four polygons of up to 32 corners, each `[x, y]` in fractions of the frame. Empty while unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Regions(heapless::Vec<heapless::Vec<[f32; 2], MAX_CORNERS>, MAX_POLYGONS>);

impl Regions {
    /// The corners of each polygon.
    pub fn polygons(&self) -> impl Iterator<Item = &[[f32; 2]]> {
        self.0.iter().map(|polygon| polygon.as_slice())
    }

    /// The share of the frame that the polygons cover.
    pub(crate) fn area(&self) -> f32 {
        self.polygons().map(area).sum()
    }

    /// Removes every polygon.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a polygon, or returns `false` if there is no room for it.
    #[must_use]
    pub fn push(&mut self, corners: &[[f32; 2]]) -> bool {
        heapless::Vec::from_slice(corners).is_ok_and(|polygon| self.0.push(polygon).is_ok())
    }
}

fn area(corners: &[[f32; 2]]) -> f32 {
    let sides = corners.iter().zip(corners.iter().cycle().skip(1));
    sides.map(|(from, to)| from[0] * to[1] - to[0] * from[1]).sum::<f32>().abs() / 2.0
}

impl Payload for Regions {
    const NAME: &'static str = "regions";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        Self::default()
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

impl Serialize for Regions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let polygons: heapless::Vec<&[[f32; 2]], MAX_POLYGONS> = self.polygons().collect();
        let mut record = serializer.serialize_struct("Regions", 1)?;
        record.serialize_field("regions", polygons.as_slice())?;
        record.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn area_does_not_depend_on_the_winding() {
        assert_eq!(area(&[[0.0, 0.0], [1.0, 0.0], [0.0, 0.5]]), 0.25);
        assert_eq!(area(&[[0.0, 0.0], [0.0, 0.5], [1.0, 0.0]]), 0.25);
    }
}
