//! From the many windows that pass around a face to one box, by OpenCV's rules.

use super::Detection;
use crate::{Size, scratch::Scratch};

/// The most windows that are kept of one picture.
const MAX_WINDOWS: usize = 16384;
/// The edges of alike windows are within this share of their size.
const SLACK: f64 = 0.2;

/// The windows that passed, which arrive the largest first.
pub(super) struct Windows<'a> {
    boxes: &'a mut [[u32; 4]],
    /// For each, an earlier one of its cluster, or itself.
    parents: &'a mut [u32],
    members: &'a mut [u32],
    count: usize,
    pub(super) lost: usize,
}

impl<'a> Windows<'a> {
    pub(super) const BYTES: usize = Scratch::bytes::<[u32; 4]>(MAX_WINDOWS) + 2 * Scratch::bytes::<u32>(MAX_WINDOWS);

    pub(super) fn take(scratch: &mut Scratch<'a>) -> Self {
        let [parents, members] = [(); 2].map(|()| scratch.take(MAX_WINDOWS));
        Self { boxes: scratch.take(MAX_WINDOWS), parents, members, count: 0, lost: 0 }
    }

    pub(super) fn push(&mut self, window: [u32; 4]) {
        match self.boxes.get_mut(self.count) {
            Some(slot) => (*slot, self.count) = (window, self.count + 1),
            None => self.lost += 1,
        }
    }

    /// Gives `found` the mean of each cluster of over `neighbours` windows, unless it lies in a stronger one.
    pub(super) fn group(&mut self, neighbours: usize, picture: Size, found: &mut dyn FnMut(Detection)) {
        if neighbours == 0 {
            self.members[..self.count].fill(1);
        } else {
            self.cluster();
            self.average(neighbours);
        }
        let clusters = || self.boxes[..self.count].iter().copied().zip(self.members.iter().copied()).enumerate();
        for (index, (own, windows)) in clusters() {
            let is_beaten = |others: u32| others > windows.max(3) || windows < 3;
            let is_hidden = neighbours > 0
                && clusters().any(|(at, (other, others))| at != index && is_beaten(others) && lies_in(own, other));
            let [x, y, width, height] = own.map(|length| length as usize);
            if !is_hidden && x < picture.width && y < picture.height {
                let size = Size::new(width.min(picture.width - x), height.min(picture.height - y));
                found(Detection { x, y, size, windows: windows as usize });
            }
        }
    }

    fn cluster(&mut self) {
        for index in 0..self.count {
            self.parents[index] = index as u32;
            let [x, y, width, height] = self.boxes[index];
            // No earlier one is smaller, so this one sets the slack.
            let slack = (SLACK * f64::from(width + height) * 0.5) as u32;
            for earlier in (0..index).rev() {
                let [left, top, wide, high] = self.boxes[earlier];
                if wide > width + 2 * slack {
                    break;
                }
                let edges = [(x, left), (y, top), (x + width, left + wide), (y + height, top + high)];
                if edges.iter().all(|(own, other)| own.abs_diff(*other) <= slack) {
                    let (one, other) = (self.root(index), self.root(earlier));
                    self.parents[one.max(other)] = one.min(other) as u32;
                }
            }
        }
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] as usize != index {
            self.parents[index] = self.parents[self.parents[index] as usize];
            index = self.parents[index] as usize;
        }
        index
    }

    /// Leaves only the means of the clusters of over `neighbours`.
    fn average(&mut self, neighbours: usize) {
        for index in 0..self.count {
            let (root, window) = (self.root(index), self.boxes[index]);
            self.members[index] = 0;
            self.members[root] += 1;
            if root != index {
                self.boxes[root].iter_mut().zip(window).for_each(|(sum, length)| *sum = sum.saturating_add(length));
            }
        }
        for index in 0..core::mem::take(&mut self.count) {
            let members = self.members[index];
            if members as usize > neighbours {
                let mean = self.boxes[index].map(|sum| libm::rintf(sum as f32 * (1.0 / members as f32)) as u32);
                (self.boxes[self.count], self.members[self.count]) = (mean, members);
                self.count += 1;
            }
        }
    }
}

fn lies_in([x, y, width, height]: [u32; 4], [left, top, wide, high]: [u32; 4]) -> bool {
    [(x, width, left, wide), (y, height, top, high)].into_iter().all(|(start, length, around, span)| {
        let slack = libm::rint(f64::from(span) * SLACK) as u32;
        start + slack >= around && start + length <= around + span + slack
    })
}
