//! Where a real camera sees a direction.

/// A camera matrix and a distortion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// Across and down, in pixels.
    pub focal: [f64; 2],
    /// Where the optical axis meets the picture.
    pub centre: [f64; 2],
    /// The second number of the camera matrix, nearly always 0.
    pub skew: f64,
    /// How it bends straight lines.
    pub distortion: Distortion,
}

/// The coefficients of a lens model, in OpenCV's order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distortion {
    /// k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4: ROS's `plumb_bob` and `rational_polynomial`, and thin prism.
    Pinhole([f64; 12]),
    /// k1 to k4: ROS's `equidistant`.
    Fisheye([f64; 4]),
}

impl Lens {
    /// The pixel that sees `direction`, or NaN if that is behind a pinhole.
    pub(super) fn project(&self, [x, y, z]: [f64; 3]) -> [f64; 2] {
        let [x, y] = match self.distortion {
            Distortion::Pinhole(_) if z <= 0.0 => [f64::NAN; 2],
            Distortion::Pinhole([k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4]) => {
                let (x, y) = (x / z, y / z);
                let r2 = x * x + y * y;
                let radial = series(r2, [k1, k2, k3]) / series(r2, [k4, k5, k6]);
                [
                    x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x) + r2 * (s1 + s2 * r2),
                    y * radial + 2.0 * p2 * x * y + p1 * (r2 + 2.0 * y * y) + r2 * (s3 + s4 * r2),
                ]
            }
            Distortion::Fisheye(coefficients) => {
                let radius = libm::sqrt(x * x + y * y).max(f64::MIN_POSITIVE);
                let angle = libm::atan2(radius, z);
                [x, y].map(|along| along / radius * angle * series(angle * angle, coefficients))
            }
        };
        [self.focal[0] * x + self.skew * y + self.centre[0], self.focal[1] * y + self.centre[1]]
    }
}

/// 1 + ax + bx² + ...
fn series<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    1.0 + coefficients.iter().rev().fold(0.0, |sum, coefficient| (sum + coefficient) * x)
}
