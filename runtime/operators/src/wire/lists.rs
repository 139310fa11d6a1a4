//! Lists: the size of their picture, their length, and then each item.

use alloc::vec::Vec;

use lenslet_core::{Error, Payload, Shape};
use lenslet_kernels::{Point, Segment, Size, contours::Spread};

use super::{Field, Wire, damaged, end, fields, next, next_size};
use crate::{
    foreground::Blob,
    lines::Line,
    payload::{Item, List},
    road::{Pair, Regions},
};

/// A corner that was moved onto a line can lie a little outside the frame, but not by a whole frame.
const CORNER_RANGE: core::ops::RangeInclusive<f32> = -1.0..=2.0;

impl<T: Item + Field> Wire for List<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.picture().put(bytes);
        self.len().put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn decode(&mut self, mut bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let (picture, length) = (next_size::<Self>(&mut bytes, shape)?, next::<Self, usize>(&mut bytes)?);
        if length > shape.items {
            let (name, limit) = (Self::NAME, shape.items);
            return Err(Error::input(format_args!("{length} {name} are over the limit of {limit}; raise `items`")));
        }
        self.start(picture);
        for _ in 0..length {
            let item: T = next::<Self, _>(&mut bytes)?;
            if !item.suits(picture) || !self.push(item) {
                return Err(damaged::<Self>());
            }
        }
        end::<Self>(bytes)
    }
}

fields!(Point: x, y);
fields!(Segment: start, end);
fields!(Spread: xx, xy, yy);
fields!(Line: segment, confidence, count, length);
fields!(Pair: lines);

impl Field for Blob {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.area.put(bytes);
        self.bounds.put(bytes);
        self.centroid.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self::new(Field::take(bytes)?, Field::take(bytes)?, Field::take(bytes)?))
    }

    fn suits(&self, picture: Size) -> bool {
        let [left, top, width, height] = self.bounds.map(u64::from);
        (1..=width * height).contains(&self.area.into())
            && left + width <= picture.width as u64
            && top + height <= picture.height as u64
            && (0.0..=picture.width as f32).contains(&self.centroid.x)
            && (0.0..=picture.height as f32).contains(&self.centroid.y)
    }
}

/// Each polygon is its length and then its corners.
impl Wire for Regions {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.polygons().count().put(bytes);
        for polygon in self.polygons() {
            polygon.len().put(bytes);
            polygon.iter().for_each(|corner| corner.put(bytes));
        }
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        self.clear();
        for _ in 0..next::<Self, usize>(&mut bytes)? {
            // With room to spare: `push` knows the real limit.
            let corners: heapless::Vec<[f32; 2], 64> = next::<Self, _>(&mut bytes)?;
            if !corners.as_flattened().iter().all(|share| CORNER_RANGE.contains(share)) || !self.push(&corners) {
                return Err(damaged::<Self>());
            }
        }
        end::<Self>(bytes)
    }
}
