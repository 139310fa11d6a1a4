//! Where a tap's tuples go. The firmware's own sinks write them, so they look as they would on the box.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use lenslet::{
    Context, Error, Payload, Run, Setup, Shape, Sink, Stop, Values, Wire,
    operators::{Codec, Pictures, Recorder, StdoutJson, travelling::*},
};
use lenslet_core::PayloadType;
use lenslet_link::{Description, Encoding, Header};

/// A box that claims larger payloads than this is not believed.
const MOST_BYTES: usize = 1 << 30;
const SYNC: Duration = Duration::from_secs(1);

/// Takes a tuple, or with `None` the end.
type Writer = Box<dyn FnMut(Option<(Header, &[u8])>) -> Result<(), Error>>;

pub(super) struct Output {
    pub(super) description: Description,
    place: Place,
}

enum Place {
    Recording(Box<Recorder>),
    Sink(Writer),
}

/// Opens `$sink` for whichever of the types has the `$description`'s name.
macro_rules! typed {
    ($sink:ident $arguments:tt for $description:ident: $($type:ident),+) => {
        match $description.type_name.as_str() {
            $(name if name == <$type>::NAME => Some(typed!(@open $sink $type $arguments)),)+
            _ => None,
        }
    };
    (@open $sink:ident $type:ident ($($argument:expr),+)) => { sink::<$type, $sink<$type>>($($argument),+) };
}

impl Output {
    pub(super) fn open(file: Option<&Path>, name: &str, description: Description, stop: &Stop) -> Result<Self, Error> {
        let place = match file {
            Some(file) if file.extension().is_some_and(|extension| extension == "rec") => {
                let recorder = Recorder::create(file, name, description.clone(), u64::MAX, SYNC)?;
                eprintln!("recording to {}", recorder.path().display());
                Place::Recording(recorder.into())
            }
            Some(file) => Place::Sink(pictures(file, &description, stop)?),
            None => Place::Sink(
                typed!(StdoutJson(&description, None, stop) for description: Count, Number, Points, PointClusters,
                    Segments, Clusters, RankedClusters, Lines, Pairs, Blobs, Regions, SpaceTimeEvent, Boxes, Tracks, Motions,
                    Tally, Motion, MotionEvent, Faces)
                .unwrap_or_else(|| Ok(sizes(&description, stop.clone())))?,
            ),
        };
        Ok(Self { description, place })
    }

    pub(super) fn write(&mut self, header: Header, bytes: &[u8]) -> Result<(), Error> {
        match &mut self.place {
            Place::Recording(recorder) => recorder.write(header, Some(bytes)),
            Place::Sink(write) => write(Some((header, bytes))),
        }
    }

    pub(super) fn gap(&mut self, tuples: u64) {
        if let Place::Recording(recorder) = &mut self.place {
            recorder.gap(tuples);
        }
    }

    pub(super) fn close(self) -> Result<(), Error> {
        match self.place {
            Place::Recording(recorder) => recorder.finish(),
            Place::Sink(mut write) => write(None),
        }
    }
}

fn pictures(file: &Path, description: &Description, stop: &Stop) -> Result<Writer, Error> {
    let is_jpeg = file.extension().is_some_and(|extension| extension == "jpg" || extension == "jpeg");
    if is_jpeg && description.encoding == Encoding::Jpeg {
        return Ok(untouched(file.to_string_lossy().into()));
    }
    let opened = typed!(Pictures(description, Some(file), stop) for description:
        Frame, Mask, Labels, WideLabels, Floats, Flow, Disparity);
    let cause = || format!("a stream of {} cannot be saved as pictures", description.type_name);
    opened.unwrap_or_else(|| Err(Error::input(format!("{}; end --out in .rec, or leave it out", cause()))))
}

fn sink<T: Wire, S: for<'a> Sink<Input<'a> = &'a T>>(
    description: &Description,
    file: Option<&Path>,
    stop: &Stop,
) -> Result<Writer, Error> {
    let ([width, height, items, _], encoding) = (description.shape.map(|side| side as usize), description.encoding);
    let shape = Shape::picture(width, height).with_items(items);
    if width.max(height) > u16::MAX.into() || PayloadType::of::<T>().bytes(shape) > MOST_BYTES {
        return Err(Error::failed("the stream is too large to decode; save it with --out NAME.rec"));
    }
    let (mut values, mut run) = (Values::defaults(&S::ABOUT), Run::default());
    (run.out, run.stop) = (Some(".".into()), stop.clone());
    file.map_or(Ok(()), |file| values.set("file", &*file.to_string_lossy())).map_err(Error::input)?;
    let opened = S::open(&Setup::new("tap", &values, &run)).map_err(|error| error.at("--out"))?;
    let mut sink = opened.ok_or_else(|| Error::input("--out names no file; give it an extension"))?;
    let (mut codec, mut payload) = (Codec::of::<T>(), T::with_shape(shape));
    Ok(Box::new(move |tuple| {
        let Some((header, bytes)) = tuple else { return sink.close() };
        codec.decode(bytes, encoding, shape, &mut payload)?;
        let header = lenslet::Header::new(header.sequence, Duration::from_nanos(header.time_ns));
        sink.write(&mut Context::new(header, &values, &mut []), &payload)
    }))
}

/// Saves JPEG as it came, under the names that `pictures` gives.
fn untouched(pattern: String) -> Writer {
    Box::new(move |tuple| {
        let Some((header, bytes)) = tuple else { return Ok(()) };
        let path = PathBuf::from(pattern.replace("{frame}", &format!("{:06}", header.sequence)));
        let draft = path.with_added_extension("part");
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder.and_then(|()| std::fs::write(&draft, bytes)).and_then(|()| std::fs::rename(&draft, &path));
        written.map_err(|error| Error::failed(format!("cannot write {}: {error}", path.display())))
    })
}

/// For a type that has no form in JSON, or that this tool does not know.
fn sizes(description: &Description, stop: Stop) -> Writer {
    let name = serde_json::Value::from(description.type_name.as_str());
    Box::new(move |tuple| {
        let Some((Header { sequence, time_ns, .. }, bytes)) = tuple else { return Ok(()) };
        let (time, bytes) = (time_ns as f64 / 1e9, bytes.len());
        match writeln!(io::stdout(), r#"{{"frame":{sequence},"time":{time:.6},"type":{name},"bytes":{bytes}}}"#) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                stop.request();
                Ok(())
            }
            written => written.map_err(|error| Error::failed(format!("cannot write to standard output: {error}"))),
        }
    })
}
