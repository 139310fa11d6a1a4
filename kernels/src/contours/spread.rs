//! The straight line that fits a set of points best.

use crate::Point;

/// The covariance of a set of points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    /// The variance of x.
    pub xx: f32,
    /// The covariance of x and y.
    pub xy: f32,
    /// The variance of y.
    pub yy: f32,
}

/// The principal axes of a [`Spread`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    /// The unit vector along which the points spread most. Its sign means nothing.
    pub direction: Point,
    /// The variance along it.
    pub along: f32,
    /// The variance at right angles to it.
    pub across: f32,
}

impl Spread {
    /// Its principal axes. Points that spread evenly get the x axis.
    #[inline]
    pub fn axes(self) -> Axes {
        let (mean, half) = ((self.xx + self.yy) / 2.0, (self.xx - self.yy) / 2.0);
        let radius = libm::sqrtf(half * half + self.xy * self.xy);
        // Of the eigenvector's two forms, the one that does not cancel.
        let (x, y) = if half >= 0.0 { (half + radius, self.xy) } else { (self.xy, radius - half) };
        let norm = libm::sqrtf(x * x + y * y);
        let direction = if norm > 0.0 { Point::new(x / norm, y / norm) } else { Point::new(1.0, 0.0) };
        Axes { direction, along: mean + radius, across: (mean - radius).max(0.0) }
    }
}
