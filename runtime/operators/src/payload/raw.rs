//! A picture as a camera or a file gives it.

use alloc::vec::Vec;

use lenslet_core::{Payload, Shape};
use lenslet_kernels::{
    Plane, Size,
    convert::{Encoding, Format},
};

use super::bound;

/// What the bytes of a [`RawFrame`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawLayout {
    /// The order of the samples.
    pub format: Format,
    /// What the samples mean.
    pub encoding: Encoding,
    /// The picture's width and height.
    pub size: Size,
}

impl RawLayout {
    /// The bytes of all planes, with no padding.
    pub fn bytes(&self) -> usize {
        self.format.planes(self.size).iter().map(|plane| plane.area()).sum()
    }
}

/// A picture in its source's own layout and size.
///
/// The input's size is known only once it is read, so unlike other payloads this one starts empty and grows, on its
/// source's own thread, up to the shape that was budgeted.
#[derive(Debug)]
pub struct RawFrame {
    data: Vec<u8>,
    layout: RawLayout,
}

impl RawFrame {
    /// What its bytes are.
    pub fn layout(&self) -> RawLayout {
        self.layout
    }

    /// Its planes, whose widths are in bytes. Those that the format does not use are empty.
    pub fn planes(&self) -> [Plane<'_>; 3] {
        let mut rest = self.data.as_slice();
        self.layout.format.planes(self.layout.size).map(|size| {
            let plane = Plane::new(rest, size);
            rest = &rest[size.area()..];
            plane
        })
    }

    /// Gives it `layout`, and returns the bytes to fill: the planes one after another, with no padding.
    pub fn write(&mut self, layout: RawLayout) -> &mut [u8] {
        self.layout = layout;
        self.data.reserve_exact(layout.bytes().saturating_sub(self.data.len()));
        self.data.resize(layout.bytes(), 0);
        &mut self.data
    }
}

impl Payload for RawFrame {
    const NAME: &'static str = "raw frame";

    fn with_shape(_: Shape) -> Self {
        let layout = RawLayout { format: Format::Grey, encoding: Encoding::default(), size: Size::default() };
        Self { data: Vec::new(), layout }
    }

    fn heap_bytes(shape: Shape) -> usize {
        3 * bound(shape).area()
    }
}
