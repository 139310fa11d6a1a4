//! Carving a caller's bytes into typed, aligned slices, so that kernels which run in turn share one buffer.

use bytemuck::Pod;

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// The bytes that are not handed out yet. Their content is whatever the last user left.
pub(crate) struct Scratch<'a>(&'a mut [u8]);

impl<'a> Scratch<'a> {
    /// The bytes that `take::<T>(count)` can use up. A kernel's `scratch_bytes` is a sum of these.
    pub(crate) const fn bytes<T>(count: usize) -> usize {
        count * size_of::<T>() + ALIGNMENT
    }

    pub(crate) fn new(bytes: &'a mut [u8]) -> Self {
        Self(bytes)
    }

    pub(crate) fn take<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        let rest = core::mem::take(&mut self.0);
        let padding = rest.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let end = padding + count * size_of::<T>();
        assert!(end <= rest.len(), "the scratch is smaller than the kernel's `scratch_bytes`");
        let (taken, rest) = rest.split_at_mut(end);
        self.0 = rest;
        bytemuck::cast_slice_mut(&mut taken[padding..])
    }
}
