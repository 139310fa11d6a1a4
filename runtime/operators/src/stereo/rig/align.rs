//! Rectification from the cameras' relative pose, by Bouguet's method.

use lenslet_kernels::Size;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

use super::{Eye, Lens};

/// The ideal focal length is looked for between these multiples of the real one. Below, a fisheye's rim would take
/// up most of the picture.
const ZOOMS: [f64; 2] = [4.0, 0.6];
const ZOOM_STEP: f64 = 0.998;
/// Each side of the picture is tried at this many intervals.
const INTERVALS: usize = 16;

/// The left and right eyes whose rows match, with the widest view that has no empty border. `rotation`, a matrix or
/// a vector, and `shift` take a point from the left camera's coordinates to the right's. The error names the remedy.
pub fn align(size: Size, lenses: [Lens; 2], rotation: &[f64], shift: [f64; 3]) -> Result<[Eye; 2], &'static str> {
    let rotation = match *rotation {
        [x, y, z] => UnitQuaternion::from_scaled_axis(Vector3::new(x, y, z)),
        _ => UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(Matrix3::from_row_slice(rotation))),
    };
    // Each camera turns halfway towards the other, and then both until the baseline lies along their rows.
    let halfway = UnitQuaternion::from_scaled_axis(rotation.scaled_axis() * -0.5);
    let baseline = halfway * Vector3::from(shift);
    if baseline.x.abs() <= baseline.y.abs().max(baseline.z.abs()) {
        return Err("`T` does not put the cameras side by side; turn the pictures with `rotate`, and calibrate those");
    } else if baseline.x > 0.0 {
        return Err("`T` puts the second camera on the left; calibrate with the left camera first");
    }
    let level = UnitQuaternion::rotation_between(&baseline, &-Vector3::x()).unwrap_or_default();
    let turns = [level * halfway.inverse(), level * halfway];

    // The middle of the ideal pictures looks between the middles of the real ones.
    let middle = [size.width, size.height].map(|side| (side - 1) as f64 / 2.0);
    let [left, right] = [0, 1].map(|eye| {
        let [x, y] = [0, 1].map(|axis| (middle[axis] - lenses[eye].centre[axis]) / lenses[eye].focal[axis]);
        turns[eye] * Vector3::new(x, y, 1.0)
    });
    let ahead = (left / left.z + right / right.z) / 2.0;
    let eyes = |focal: f64| {
        [0, 1].map(|eye| Eye {
            size,
            lens: lenses[eye],
            rotation: turns[eye].to_rotation_matrix().matrix().transpose().into(),
            focal: [focal; 2],
            centre: [0, 1].map(|axis| middle[axis] - focal * ahead[axis]),
            position: eye as f64 * baseline.norm(),
        })
    };

    let [longest, shortest] = ZOOMS.map(|zoom| zoom * (lenses[0].focal[1] + lenses[1].focal[1]) / 2.0);
    let focals = core::iter::successors(Some(longest), |focal| Some(focal * ZOOM_STEP));
    let fits = |&focal: &f64| eyes(focal).iter().zip(&eyes(focal / ZOOM_STEP)).all(|(eye, last)| is_filled(eye, last));
    let widest = focals.take_while(|&focal| focal >= shortest).take_while(fits).last();
    widest.map(eyes).ok_or("the two cameras have next to no view in common; check `R` and `T`, or calibrate again")
}

/// Whether all of the border of `eye` is on the real picture, and further out than that of a `narrower` one: beyond
/// where it was fitted, a polynomial may fold back.
fn is_filled(eye: &Eye, narrower: &Eye) -> bool {
    let last = [eye.size.width, eye.size.height].map(|side| (side - 1) as f64);
    let middle = eye.source(last.map(|last| last / 2.0));
    let reach = |[x, y]: [f64; 2]| libm::hypot(x - middle[0], y - middle[1]);
    let shares = (0..=INTERVALS).map(|step| step as f64 / INTERVALS as f64);
    shares.flat_map(|share| [[share, 0.0], [share, 1.0], [0.0, share], [1.0, share]]).all(|[x, y]| {
        let pixel = [x * last[0], y * last[1]];
        let place = eye.source(pixel);
        (0..2).all(|axis| (0.0..=last[axis]).contains(&place[axis])) && reach(place) > reach(narrower.source(pixel))
    })
}
