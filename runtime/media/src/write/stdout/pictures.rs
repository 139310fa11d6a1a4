//! Pictures as `.npy` arrays, one after another, or as Y4M.

use std::{
    io::{self, IsTerminal, Write},
    marker::PhantomData,
};

use lenslet_core::{About, Binding, Context, Error, Needs, Payload, Setup, Shape, Sink, Value, Values};
use lenslet_kernels::{PlaneMut, Size, convert::pack_rgb};
use lenslet_operators::{
    payload::{Frame, Labels, Mask},
    simd,
};

use super::Pipe;
use crate::{picture::npy_header, write::video::append_yuv420};

const FORMAT: Value<String> =
    Value::choice("format", &["npy", "y4m"], "A NumPy array for each picture, or video for players and ffmpeg")
        .binding(Binding::Start);
const RATE: Value<f32> = Value::number("rate", 30.0, [0.001, 10_000.0], "The frame rate that Y4M declares")
    .unit("Hz")
    .binding(Binding::Start);

/// The header of any picture fits in this.
const NPY_HEADER_BYTES: usize = 128;

/// What [`StdoutPictures`] can write: a [`Frame`], a [`Mask`] as 0 and 255, or [`Labels`].
pub trait Array: Payload {
    /// Y4M's words for its samples.
    const COLOURS: &'static str;

    fn size(&self) -> Size;
    fn append_npy(&self, record: &mut Vec<u8>);
    fn append_planes(&self, record: &mut Vec<u8>);
}

impl Array for Frame {
    const COLOURS: &'static str = "C420jpeg XCOLORRANGE=LIMITED";

    fn size(&self) -> Size {
        self.size()
    }

    fn append_npy(&self, record: &mut Vec<u8>) {
        if let Some(grey) = self.grey() {
            append_npy_header(record, "|u1", self.size(), None);
            return grey.rows().for_each(|row| record.extend(row));
        }
        append_npy_header(record, "|u1", self.size(), Some(3));
        let (packed, start) = (Size::new(3 * self.size().width, self.size().height), record.len());
        record.resize(start + packed.area(), 0);
        pack_rgb(simd(), self.rgb(), PlaneMut::new(&mut record[start..], packed));
    }

    fn append_planes(&self, record: &mut Vec<u8>) {
        append_yuv420(self, record);
    }
}

impl Array for Mask {
    const COLOURS: &'static str = "Cmono XCOLORRANGE=FULL";

    fn size(&self) -> Size {
        self.size()
    }

    fn append_npy(&self, record: &mut Vec<u8>) {
        append_npy_header(record, "|u1", self.size(), None);
        self.append_planes(record);
    }

    fn append_planes(&self, record: &mut Vec<u8>) {
        self.plane().rows().for_each(|row| record.extend(row.iter().map(|&mark| if mark == 0 { 0 } else { 255 })));
    }
}

impl Array for Labels {
    const COLOURS: &'static str = "Cmono16 XCOLORRANGE=FULL";

    fn size(&self) -> Size {
        self.size()
    }

    fn append_npy(&self, record: &mut Vec<u8>) {
        append_npy_header(record, "<u2", self.size(), None);
        self.append_planes(record);
    }

    fn append_planes(&self, record: &mut Vec<u8>) {
        self.plane().rows().for_each(|row| record.extend(row.iter().flat_map(|label| label.to_le_bytes())));
    }
}

fn append_npy_header(record: &mut Vec<u8>, sample: &str, Size { width, height }: Size, channels: Option<usize>) {
    record.extend(npy_header(sample, &Vec::from_iter([height, width].into_iter().chain(channels))));
}

enum Format {
    Npy,
    /// The size is that of the first picture.
    Y4m {
        rate: f32,
        size: Option<Size>,
    },
}

impl Format {
    fn append<T: Array>(&mut self, picture: &T, record: &mut Vec<u8>) -> Result<(), Error> {
        let now @ Size { width, height } = picture.size();
        match self {
            Self::Npy => picture.append_npy(record),
            Self::Y4m { size: Some(first), .. } if *first != now => {
                let cause = format!("the pictures changed from {first} to {now}, which Y4M cannot hold");
                return Err(Error::input(format!("{cause}; set `format` to \"npy\"")));
            }
            Self::Y4m { rate, size } => {
                if size.replace(now).is_none() {
                    let rate = (*rate * 1e3).round();
                    let _ = writeln!(record, "YUV4MPEG2 W{width} H{height} F{rate}:1000 Ip A1:1 {}", T::COLOURS);
                }
                record.extend(b"FRAME\n");
                picture.append_planes(record);
            }
        }
        Ok(())
    }
}

/// Writes frames, masks or labels to standard output.
pub struct StdoutPictures<T> {
    pipe: Pipe,
    format: Format,
    record: Vec<u8>,
    payload: PhantomData<fn(&T)>,
}

impl<T: Array> Sink for StdoutPictures<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = super::ABOUT.values(&[FORMAT.spec(), RATE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::default().state(NPY_HEADER_BYTES + T::heap_bytes(inputs[0]))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        if io::stdout().is_terminal() {
            return Err(Error::input("pictures would garble this terminal; pipe them into a program or a file"));
        }
        let format = match setup.values.get(&FORMAT) {
            "y4m" => Format::Y4m { rate: setup.values.get(&RATE), size: None },
            _ => Format::Npy,
        };
        Ok(Some(Self { pipe: Pipe::claim(setup)?, format, record: Vec::new(), payload: PhantomData }))
    }

    fn write(&mut self, _: &mut Context<'_>, picture: &T) -> Result<(), Error> {
        self.record.clear();
        self.format.append(picture, &mut self.record)?;
        self.pipe.send(&self.record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(format: &mut Format, picture: &impl Array) -> Result<Vec<u8>, Error> {
        let mut record = Vec::new();
        format.append(picture, &mut record).map(|()| record)
    }

    #[test]
    fn an_array_has_its_own_type_and_shape_then_its_rows() {
        let (shape, size) = (Shape::picture(4, 4), Size::new(2, 1));
        let (mut labels, mut frame) = (Labels::with_shape(shape), Frame::with_shape(shape));
        labels.write(size).row_mut(0).copy_from_slice(&[1, 0x203]);
        frame.write_grey(size).row_mut(0).copy_from_slice(&[7, 8]);
        for (array, header, samples) in [
            (
                record(&mut Format::Npy, &labels),
                "'<u2', 'fortran_order': False, 'shape': (1, 2, ), }",
                &[1, 0, 3, 2][..],
            ),
            (record(&mut Format::Npy, &frame), "'|u1', 'fortran_order': False, 'shape': (1, 2, ), }", &[7, 8]),
        ] {
            let array = array.unwrap();
            assert!(
                array.starts_with(b"\x93NUMPY\x01\x00\x76\x00{") && String::from_utf8_lossy(&array).contains(header)
            );
            assert_eq!((array[127], &array[128..]), (b'\n', samples));
        }
    }

    #[test]
    fn y4m_has_one_header_and_refuses_another_size() {
        let (mut format, mut mask) = (Format::Y4m { rate: 29.97, size: None }, Mask::with_shape(Shape::picture(4, 4)));
        mask.write(Size::new(2, 1)).row_mut(0).copy_from_slice(&[0, 1]);
        let first = b"YUV4MPEG2 W2 H1 F29970:1000 Ip A1:1 Cmono XCOLORRANGE=FULL\nFRAME\n\x00\xff";
        assert_eq!(record(&mut format, &mask).unwrap(), first);
        assert_eq!(record(&mut format, &mask).unwrap(), b"FRAME\n\x00\xff");
        mask.write(Size::new(1, 2));
        assert!(record(&mut format, &mask).unwrap_err().to_string().contains("\"npy\""));
    }
}
