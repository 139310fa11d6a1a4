//! A picture as a camera or a file gives it.

use alloc::{sync::Arc, vec::Vec};
use core::fmt;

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

/// The JPEG file that a picture was decoded from. Its maker keeps a share for good, so that no lane ever frees it.
pub type Jpeg = Arc<Vec<u8>>;

/// Memory that is not a frame's own, such as a camera driver's buffer.
pub type Memory = dyn AsRef<[u8]> + Send + Sync;

/// A plane in lent memory. The lender knows that it is free again when no lease has a share in `memory`.
#[derive(Clone)]
pub struct Lease {
    /// What holds the plane, and stays alive as long as the lease.
    pub memory: Arc<Memory>,
    /// Where its first row starts, in bytes.
    pub start: usize,
    /// The bytes from one row's start to the next.
    pub stride: usize,
}

impl Lease {
    /// Its rows. Panics if the memory does not hold a plane of `size` bytes.
    pub fn plane(&self, size: Size) -> Plane<'_> {
        Plane::with_stride(&(*self.memory).as_ref()[self.start..], size, self.stride)
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Lease").field("start", &self.start).field("stride", &self.stride).finish()
    }
}

/// A picture in its source's own layout and size, in memory that is its own or lent to it.
///
/// The input's size is known only once it is read, so unlike other payloads this one starts empty and grows, on its
/// source's own thread, up to the shape that was budgeted.
#[derive(Debug)]
pub struct RawFrame {
    data: Vec<u8>,
    leases: Option<[Option<Lease>; 3]>,
    layout: RawLayout,
    /// What it was decoded from, if something may send that on. Any change to the picture forgets it.
    pub jpeg: Option<Jpeg>,
}

impl RawFrame {
    /// What its bytes are.
    pub fn layout(&self) -> RawLayout {
        self.layout
    }

    /// Its planes, whose widths are in bytes. Those that the format does not use are empty.
    pub fn planes(&self) -> [Plane<'_>; 3] {
        let sizes = self.layout.format.planes(self.layout.size);
        if let Some(leases) = &self.leases {
            let unused = Plane::new(&[], Size::default());
            return [0, 1, 2].map(|index| leases[index].as_ref().map_or(unused, |lease| lease.plane(sizes[index])));
        }
        let mut rest = self.data.as_slice();
        sizes.map(|size| {
            let plane = Plane::new(rest, size);
            rest = &rest[size.area()..];
            plane
        })
    }

    /// Gives it `layout`, and returns the bytes to fill: the planes one after another, with no padding.
    pub fn write(&mut self, layout: RawLayout) -> &mut [u8] {
        (self.layout, self.leases, self.jpeg) = (layout, None, None);
        self.data.reserve_exact(layout.bytes().saturating_sub(self.data.len()));
        self.data.resize(layout.bytes(), 0);
        &mut self.data
    }

    /// Makes it the picture in lent memory, with no copy. There is a lease for each plane that the format uses.
    pub fn lend(&mut self, layout: RawLayout, leases: [Option<Lease>; 3]) {
        (self.layout, self.leases, self.jpeg) = (layout, Some(leases), None);
    }

    /// Gives back any lent memory, which leaves it an empty picture.
    pub fn release(&mut self) {
        if self.leases.take().is_some() {
            self.layout.size = Size::default();
        }
    }
}

impl Payload for RawFrame {
    const NAME: &'static str = "raw_frame";

    fn with_shape(_: Shape) -> Self {
        let layout = RawLayout { format: Format::Grey, encoding: Encoding::default(), size: Size::default() };
        Self { data: Vec::new(), leases: None, layout, jpeg: None }
    }

    fn heap_bytes(shape: Shape) -> usize {
        3 * bound(shape).area()
    }
}
