use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use lenslet_core::{Context, Error, Header, Payload, Reading, Run, Setting, Setup, Shape, Sink, Values};
use lenslet_kernels::Size;
use lenslet_media::read::{self, Options, Reader};
use lenslet_operators::payload::{Frame, RawFrame, RawLayout};
use tempfile::TempDir;

/// A folder that is removed after the test. Its name is as awkward as people's are.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::with_prefix("caméra 1: 50%d ").unwrap())
    }

    pub(crate) fn root(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.root()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs ffmpeg on a moving test picture.
    pub(crate) fn clip(&self, name: &str, size: &str, frames: usize, arguments: &[&str]) -> PathBuf {
        let source = format!("testsrc=size={size}:rate=25");
        let mut command = Command::new("ffmpeg");
        command.args(["-v", "error", "-f", "lavfi", "-i", &source, "-frames:v", &frames.to_string()]);
        assert!(command.args(arguments).arg(name).current_dir(self.root()).status().unwrap().success());
        self.path(name)
    }
}

pub(crate) fn lacks_ffmpeg() -> bool {
    let is_missing = Command::new("ffmpeg").arg("-version").output().is_err();
    if is_missing {
        println!("skipped: ffmpeg is not installed");
    }
    is_missing
}

/// Whether this is a process of its own for the test `name`. If not, runs one with `prepare` and expects success.
pub(crate) fn is_alone(name: &str, prepare: impl FnOnce(&mut Command)) -> bool {
    const MARK: &str = "LENSLET_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    prepare(command.args(["--exact", name]).env(MARK, "1"));
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    false
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shot {
    pub(crate) time: Duration,
    pub(crate) layout: RawLayout,
    pub(crate) samples: Vec<u8>,
}

pub(crate) fn raw_frame() -> RawFrame {
    RawFrame::with_shape(Shape::default())
}

pub(crate) fn samples(frame: &RawFrame) -> Vec<u8> {
    frame.planes().iter().flat_map(|plane| plane.rows().flatten().copied()).collect()
}

pub(crate) fn open(path: impl AsRef<Path>, options: &Options) -> Result<Box<dyn Reader>, Error> {
    read::open(path.as_ref().to_str().unwrap(), options)
}

/// The frames of a recording, and the message that ended it, if any.
pub(crate) fn play_with(path: impl AsRef<Path>, options: &Options) -> (Vec<Shot>, Option<String>) {
    let (mut shots, mut frame) = (Vec::new(), raw_frame());
    let result = open(path, options).and_then(|mut reader| {
        loop {
            match reader.read(&mut frame)? {
                Reading::At(time) => shots.push(Shot { time, layout: frame.layout(), samples: samples(&frame) }),
                Reading::End => return Ok(()),
                reading => assert_eq!(reading, Reading::NotYet),
            }
        }
    });
    (shots, result.err().inspect(|error| assert!(error.is_bad_input(), "{error}")).map(|error| error.to_string()))
}

pub(crate) fn play(path: impl AsRef<Path>) -> Vec<Shot> {
    let (shots, message) = play_with(path, &Options::default());
    assert_eq!(message, None);
    shots
}

/// How many frames came before the failure, whose message must hold all of `words`.
#[track_caller]
pub(crate) fn fails(path: impl AsRef<Path>, words: &[&str]) -> usize {
    let (shots, message) = play_with(path, &Options { max_size: Size::new(640, 480), ..Options::default() });
    let message = message.expect("it should fail");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
    shots.len()
}

pub(crate) fn jpeg_of(rgb: &[u8], [width, height]: [u16; 2], sampling: SamplingFactor) -> Vec<u8> {
    let mut jpeg = Vec::new();
    let mut encoder = Encoder::new(&mut jpeg, 95);
    encoder.set_sampling_factor(sampling);
    encoder.encode(rgb, width, height, ColorType::Rgb).unwrap();
    jpeg
}

pub(crate) fn flat_jpeg(level: u8) -> Vec<u8> {
    jpeg_of(&[level; 3 * 33 * 17], [33, 17], SamplingFactor::F_2_2)
}

pub(crate) fn flat_frame(width: usize, height: usize, colour: [u8; 3]) -> Frame {
    let mut frame = Frame::with_shape(Shape::picture(width, height));
    let mut rgb = frame.write_rgb(Size::new(width, height));
    for y in 0..height {
        rgb.row_mut(y).into_iter().zip(colour).for_each(|(row, level)| row.fill(level));
    }
    frame
}

/// A sink called `result`, opened by hand. It is behind a recording, unless it is `live`.
pub(crate) struct Writing<S> {
    pub(crate) sink: S,
    values: Values,
}

impl<S: Sink> Writing<S> {
    pub(crate) fn open(out: Option<&Path>, settings: &[(&str, Setting)]) -> Result<Option<Self>, Error> {
        Self::open_behind(true, out, settings)
    }

    pub(crate) fn live(out: &Path, settings: &[(&str, Setting)]) -> Self {
        Self::open_behind(false, Some(out), settings).unwrap().unwrap()
    }

    fn open_behind(recorded: bool, out: Option<&Path>, settings: &[(&str, Setting)]) -> Result<Option<Self>, Error> {
        let (mut values, mut run) = (Values::defaults(&S::ABOUT), Run::default());
        for (name, setting) in settings {
            values.set(name, setting.clone()).unwrap();
        }
        run.out = out.map(|out| out.to_str().unwrap().into());
        let mut setup = Setup::new("result", &values, &run);
        setup.recorded = recorded;
        Ok(S::open(&setup)?.map(|sink| Self { sink, values }))
    }

    pub(crate) fn to(folder: &Folder, settings: &[(&str, Setting)]) -> Self {
        Self::open(Some(folder.root()), settings).unwrap().unwrap()
    }

    pub(crate) fn write(&mut self, sequence: u64, millis: u64, input: S::Input<'_>) -> Result<(), Error> {
        let header = Header::new(sequence, Duration::from_millis(millis));
        self.sink.write(&mut Context::new(header, &self.values, &mut []), input)
    }
}
