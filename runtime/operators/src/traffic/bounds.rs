//! Upright rectangles.

/// An upright rectangle, in pixels of the picture that it was found in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Its left and top.
    pub low: [f32; 2],
    /// Its right and bottom.
    pub high: [f32; 2],
}

impl Bounds {
    /// From its left, top, width and height.
    pub fn new([left, top, width, height]: [f32; 4]) -> Self {
        Self { low: [left, top], high: [left + width, top + height] }
    }

    pub(super) fn around(centre: [f32; 2], sides: [f32; 2]) -> Self {
        Self::new([centre[0] - sides[0] / 2.0, centre[1] - sides[1] / 2.0, sides[0], sides[1]])
    }

    /// Its width and height.
    pub fn sides(self) -> [f32; 2] {
        [0, 1].map(|axis| (self.high[axis] - self.low[axis]).max(0.0))
    }

    pub(super) fn centre(self) -> [f32; 2] {
        self.at_height(0.5)
    }

    /// The point on its upright middle line that is `share` of the way from its top to its bottom.
    pub(super) fn at_height(self, share: f32) -> [f32; 2] {
        [(self.low[0] + self.high[0]) / 2.0, self.low[1] + share * (self.high[1] - self.low[1])]
    }

    pub(super) fn area(self) -> f32 {
        self.sides()[0] * self.sides()[1]
    }

    /// Whether it is finite and not empty. A detector can give anything, and a side that is NaN has no length.
    pub(super) fn is_sound(self) -> bool {
        self.area() > 0.0 && self.area().is_finite()
    }

    /// The side of a square of its area. Distances are measured in these, so that near and far vehicles fare alike.
    pub(super) fn size(self) -> f32 {
        libm::sqrtf(self.area())
    }

    pub(super) fn union(self, other: Self) -> Self {
        let low = [0, 1].map(|axis| self.low[axis].min(other.low[axis]));
        Self { low, high: [0, 1].map(|axis| self.high[axis].max(other.high[axis])) }
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        let low = [0, 1].map(|axis| self.low[axis].max(other.low[axis]));
        Self { low, high: [0, 1].map(|axis| self.high[axis].min(other.high[axis])) }
    }

    /// The share of it that is inside `other`.
    pub(super) fn share_in(self, other: Self) -> f32 {
        self.intersection(other).area() / self.area().max(f32::MIN_POSITIVE)
    }

    /// Intersection over union.
    pub(super) fn overlap(self, other: Self) -> f32 {
        let common = self.intersection(other).area();
        common / (self.area() + other.area() - common).max(f32::MIN_POSITIVE)
    }

    pub(super) fn holds(self, point: [f32; 2]) -> bool {
        (0..2).all(|axis| (self.low[axis]..self.high[axis]).contains(&point[axis]))
    }

    pub(super) fn widened(self, margin: f32) -> Self {
        Self { low: self.low.map(|low| low - margin), high: self.high.map(|high| high + margin) }
    }

    pub(super) fn moved(self, by: [f32; 2]) -> Self {
        Self { low: sum(self.low, by), high: sum(self.high, by) }
    }
}

pub(super) fn sum(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// The step `from` one point `to` another.
pub(super) fn step(from: [f32; 2], to: [f32; 2]) -> [f32; 2] {
    [to[0] - from[0], to[1] - from[1]]
}

pub(super) fn length([x, y]: [f32; 2]) -> f32 {
    libm::sqrtf(x * x + y * y)
}
