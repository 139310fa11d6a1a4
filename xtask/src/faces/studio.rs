//! From a picture's file to a portrait, through the operators that a pipeline uses.

use std::{path::Path, time::Duration};

use anyhow::{Result, bail};
use lenslet::{
    Context, Header, Map, Payload, Reduce, Run, Setting, Setup, Shape, Values,
    operators::{Convert, DetectFaces},
    payload::{Face, Frame, List, Size},
};
use lenslet_media::faces::read_picture;
use lenslet_operators::{faces::Portrait, payload::RawFrame};

const LARGEST_PICTURE: Size = Size::new(16384, 16384);
/// That of configs/faces.toml.
const FRAME: [usize; 2] = [1280, 1024];
/// The sitter's face is at least one part in so many of the picture's shorter side.
const SMALLEST_FACE: usize = 10;

pub(super) struct Studio {
    detector: DetectFaces,
    /// Of the conversion and of the detector.
    values: [Values; 2],
    scratch: Vec<u8>,
    raw: RawFrame,
    frame: Frame,
    faces: List<Face>,
}

impl Studio {
    pub(super) fn new(cascade: &str, cropped: bool) -> Result<Self> {
        let mut values = [Values::defaults(&Convert::ABOUT), Values::defaults(&DetectFaces::ABOUT)];
        set(&mut values[0], "size", FRAME.map(|side| side as f64));
        set(&mut values[1], "cascade", cascade);
        set(&mut values[1], "cropped", cropped);
        let input = Shape::picture(LARGEST_PICTURE.width, LARGEST_PICTURE.height);
        let converting = Convert::needs(&values[0], &[input]);
        let detecting = DetectFaces::needs(&values[1], &[converting.output]);
        let mut detector = DetectFaces::new(&values[1], &[converting.output]);
        detector.prepare(&Setup::new("detector", &values[1], &Run::default()))?;
        Ok(Self {
            detector,
            values,
            scratch: vec![0; converting.scratch_bytes.max(detecting.scratch_bytes)],
            raw: RawFrame::with_shape(input),
            frame: Frame::with_shape(converting.output),
            faces: List::with_shape(detecting.output),
        })
    }

    /// An error names the file, and says why it is of no use.
    pub(super) fn portrait(&mut self, path: &Path) -> Result<Portrait> {
        let Self { detector, values: [converting, detecting], scratch, raw, frame, faces } = self;
        read_picture(path, LARGEST_PICTURE, raw)?;
        let header = Header::new(0, Duration::ZERO);
        _ = Convert::map(&mut Context::new(header, converting, scratch), raw, frame);
        let size = frame.size();
        set(detecting, "min_size", (size.width.min(size.height) / SMALLEST_FACE) as f64);
        _ = detector.reduce(&mut Context::new(header, detecting, scratch), frame, faces);
        faces.sort_by_key(|face| std::cmp::Reverse(face.votes));
        let path = path.display();
        let portrait = match &faces[..] {
            [] => bail!("{path}: no face was found; use an upright, closer one, or --cropped if it is all face"),
            // A false box seldom has half the votes of a real face.
            [first, second, ..] if 2 * second.votes >= first.votes => {
                bail!("{path}: there are several faces; cut the others away")
            }
            [face, ..] => Portrait::new(frame, face, size),
        };
        if portrait.pixels().norm() < 0.5 {
            bail!("{path}: the picture is blank; remove it");
        }
        Ok(portrait)
    }
}

fn set(values: &mut Values, name: &str, setting: impl Into<Setting>) {
    values.set(name, setting).expect("the function has such a value");
}
