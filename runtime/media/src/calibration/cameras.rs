//! What the entries of a calibration say about its cameras. OpenCV fixes no names, so the usual ones are all known.

use lenslet_kernels::Size;
use lenslet_operators::stereo::rig::{self, Distortion, Eye, Lens};

use super::{
    Side,
    entries::{Entries, Entry},
};

const MATRIX: &[&str] = &["cameramatrix", "m", "k", "mtx", "intrinsics"];
const DISTORTION: &[&str] = &["distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "dist", "d"];
const RECTIFICATION: &[&str] = &["rectificationmatrix", "rectification", "rect", "r"];
const PROJECTION: &[&str] = &["projectionmatrix", "projection", "p"];
const ROTATION: &[&str] = &["r", "rotation", "rotationmatrix", "rot"];
const TRANSLATION: &[&str] = &["t", "translation", "translationvector", "trans"];

/// The entries of one camera: of a `side`, or the only one.
#[derive(Clone, Copy)]
struct Camera<'a> {
    entries: &'a Entries,
    side: Option<Side>,
}

pub(super) fn eye(entries: &Entries, side: Side) -> Result<Eye, String> {
    let [left, right, only] = [Some(Side::Left), Some(Side::Right), None].map(|side| Camera { entries, side });
    let own = if side == Side::Left { left } else { right };
    if left.find(MATRIX)?.is_none() && right.find(MATRIX)?.is_none() {
        let lens = only.lens()?;
        let eye = only.given()?.unwrap_or(Eye::undistorted(only.size()?, lens));
        if side == Side::Left && eye.position != 0.0 {
            return Err("this is the calibration of a right camera; give the left one's, or set `side` to right".into());
        }
        return Ok(eye);
    }
    if let Some(eye) = own.given()? {
        return Ok(eye);
    }
    let lenses = [left.lens()?, right.lens()?];
    let Some((rotation, shift)) = only.find(ROTATION)?.zip(only.find(TRANSLATION)?) else {
        return Err("there is neither `R` and `T`, nor `R1`, `R2`, `P1` and `P2`; \
                    if they are in another file, name the folder that holds both"
            .into());
    };
    let rotation = if rotation.words.len() == 3 { rotation.numbers(&[3])? } else { turn(rotation)?.concat() };
    let shift = shift.numbers(&[3])?;
    Ok(rig::align(own.size()?, lenses, &rotation, [shift[0], shift[1], shift[2]])?[side as usize])
}

impl<'a> Camera<'a> {
    fn find(self, names: &[&str]) -> Result<Option<&'a Entry>, String> {
        let marks: &[&str] = match self.side {
            Some(Side::Left) => &["1", "l", "left"],
            Some(Side::Right) => &["2", "r", "right"],
            None => &[""],
        };
        let marked = |name| marks.iter().flat_map(move |mark| [format!("{name}{mark}"), format!("{mark}{name}")]);
        self.entries.find(names.iter().flat_map(marked))
    }

    /// An entry that may be its own, or serve both cameras.
    fn shared(self, names: &[&str]) -> Result<Option<&'a Entry>, String> {
        self.find(names)?.map_or_else(|| self.entries.find(names), |entry| Ok(Some(entry)))
    }

    fn missing(self, what: &str, [alone, letter]: [&str; 2]) -> String {
        let name = self.side.map_or(alone.into(), |side| format!("{letter}{}", side as usize + 1));
        format!("there is no {what}, such as `{name}`; give a calibration from OpenCV or ROS, or a folder of its files")
    }

    /// The eye, if the file has its rectification.
    fn given(self) -> Result<Option<Eye>, String> {
        let Some(projection) = self.find(PROJECTION)? else { return Ok(None) };
        let Some(rotation) = self.find(RECTIFICATION)? else {
            return Err(self.missing("rectification for the projection", ["rectification_matrix", "R"]));
        };
        let (lens, numbers) = (self.lens()?, projection.numbers(&[12, 9])?);
        let rows: Vec<_> = numbers.chunks(numbers.len() / 3).collect();
        let (focal, centre) = pinhole(projection, &rows)?;
        let [across, down] = [0, 1].map(|axis| -rows[axis].get(3).unwrap_or(&0.0) / focal[axis]);
        let name = &projection.name;
        if down.abs() > across.abs() {
            return Err(format!("`{name}` stacks the cameras; turn the pictures with `rotate`, and calibrate those"));
        } else if across < 0.0 {
            return Err(format!("`{name}` puts the second camera on the left; calibrate with the left camera first"));
        }
        Ok(Some(Eye { size: self.size()?, lens, rotation: turn(rotation)?, focal, centre, position: across }))
    }

    fn lens(self) -> Result<Lens, String> {
        let matrix = self.find(MATRIX)?.ok_or_else(|| self.missing("camera matrix", ["camera_matrix", "M"]))?;
        let numbers = matrix.numbers(&[9])?;
        let (focal, centre) = pinhole(matrix, &numbers.chunks(3).collect::<Vec<_>>())?;
        Ok(Lens { focal, centre, skew: numbers[1], distortion: self.distortion()? })
    }

    fn distortion(self) -> Result<Distortion, String> {
        let entry =
            self.find(DISTORTION)?.ok_or_else(|| self.missing("distortion", ["distortion_coefficients", "D"]))?;
        let (name, mut numbers) = (&entry.name, entry.numbers(&[0, 4, 5, 8, 12, 14])?);
        let word = |names| Ok::<_, String>(self.shared(names)?.map(|entry| entry.words.concat().to_lowercase()));
        let is_fisheye = match (word(&["distortionmodel"])?.as_deref(), word(&["fisheyemodel"])?.as_deref()) {
            (Some("equidistant" | "fisheye"), _) | (None, Some("1")) => true,
            (Some("plumb_bob" | "rational_polynomial" | "radtan"), _) | (None, Some("0")) => false,
            (None | Some(""), _) if numbers.len() == 4 && numbers != [0.0; 4] => {
                return Err(format!(
                    "the four numbers of `{name}` fit two kinds of lens; add `distortion_model: equidistant` \
                     for a fisheye, or `distortion_model: plumb_bob`"
                ));
            }
            (None | Some(""), _) => false,
            (Some(other), _) => {
                return Err(format!(
                    "the distortion model `{other}` is not known; calibrate with plumb_bob, rational_polynomial \
                     or equidistant"
                ));
            }
        };
        numbers.resize(14, 0.0);
        let (used, model) = if is_fisheye { (4, "a fisheye's four") } else { (12, "twelve: a tilted sensor") };
        if numbers[used..].iter().any(|&number| number != 0.0) {
            return Err(format!("`{name}` has more coefficients than {model}; calibrate without the others"));
        }
        Ok(match is_fisheye {
            true => Distortion::Fisheye(std::array::from_fn(|at| numbers[at])),
            false => Distortion::Pinhole(std::array::from_fn(|at| numbers[at])),
        })
    }

    fn size(self) -> Result<Size, String> {
        let sides = self.shared(&["imagewidth", "width"])?.zip(self.shared(&["imageheight", "height"])?);
        let sides = match (sides, self.shared(&["imagesize", "imgsize", "resolution", "size"])?) {
            (Some((width, height)), _) => [width.numbers(&[1])?, height.numbers(&[1])?].concat(),
            (None, Some(size)) => size.numbers(&[2])?,
            (None, None) => {
                return Err("the size of the calibrated pictures is missing, so it cannot be scaled to the frames; \
                            add `image_width` and `image_height`"
                    .into());
            }
        };
        if sides.iter().any(|side| !(2.0..=65535.0).contains(side) || side.fract() != 0.0) {
            return Err(format!("a picture cannot be {}x{}; give its size in pixels", sides[0], sides[1]));
        }
        let (size, [x, y]) = (Size::new(sides[0] as usize, sides[1] as usize), self.lens()?.centre);
        if !(0.0..sides[0]).contains(&x) || !(0.0..sides[1]).contains(&y) {
            return Err(format!("the optical axis at {x}, {y} is outside a picture of {size}; correct the size"));
        }
        Ok(size)
    }
}

/// The focal lengths and the centre in the `rows` of a camera or projection matrix.
fn pinhole(entry: &Entry, rows: &[&[f64]]) -> Result<([f64; 2], [f64; 2]), String> {
    let focal = [rows[0][0], rows[1][1]];
    if focal.iter().any(|&focal| focal < 1.0) || rows[2][..3] != [0.0, 0.0, 1.0] {
        let name = &entry.name;
        return Err(format!("`{name}` is not a camera's matrix; its rows must start fx 0 cx, 0 fy cy and 0 0 1"));
    }
    Ok((focal, [rows[0][2], rows[1][2]]))
}

/// The rows of a rotation matrix.
fn turn(entry: &Entry) -> Result<[[f64; 3]; 3], String> {
    let numbers = entry.numbers(&[9])?;
    let rows: [[f64; 3]; 3] = std::array::from_fn(|row| std::array::from_fn(|column| numbers[3 * row + column]));
    let error = |a: usize, b: usize| (0..3).map(|at| rows[a][at] * rows[b][at]).sum::<f64>() - f64::from(a == b);
    if (0..9).any(|pair| error(pair / 3, pair % 3).abs() > 0.01) {
        return Err(format!("`{}` is not a rotation; correct it, or calibrate again", entry.name));
    }
    Ok(rows)
}
