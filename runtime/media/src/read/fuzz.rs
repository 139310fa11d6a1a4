//! Any bytes, as video, as ffmpeg's log and as a camera's address.

use std::{fs::File, io, time::Duration};

use lenslet_core::{Payload, Reading, Shape, Stop};
use lenslet_kernels::Size;
use lenslet_operators::payload::RawFrame;

use super::{
    Bands, Options, Reader,
    address::Address,
    bytes::{Bytes, Feed},
    decoding::Facts,
    folder::natural_order,
    mjpeg::{Piece, Splitter},
    stream::Stream,
    without_secrets,
};
use crate::{
    fuzz::kit::{Folder, Parser, seeds, text},
    npy::Array,
    picture::npy_header,
};

const MAX_SIZE: Size = Size::new(64, 48);
const MAX_PICTURE_BYTES: usize = 100;

pub(crate) const Y4M: Parser = (
    "video/y4m",
    |bytes| frames(&Folder::new(), bytes) > 0,
    || {
        let kinds = [("420jpeg", 12), ("mono", 8), ("422p10", 32), ("411", 12), ("444alpha", 32)];
        seeds(kinds.map(|(colours, bytes)| {
            let frames = format!("FRAME\n{}", "x".repeat(bytes)).repeat(2);
            format!("YUV4MPEG2 W4 H2 F30000:1001 Ip A1:1 C{colours} XCOLORRANGE=FULL\n{frames}")
        }))
    },
);

pub(crate) const MJPEG: Parser = ("video/mjpeg", mjpeg, || {
    let picture = b"\xff\xd8\xff\xe1\x00\x06\xff\xd8\xff\xd9\xff\xda\x00\x02a\xff\x00b\xff\xd0c\xff\xff\xd9";
    vec![picture.repeat(2), [b"--frame\r\n\r\n", &picture[..20], picture].concat()]
});

pub(crate) const NPY: Parser = ("video/npy", npy, || {
    let kinds: [(_, &[_], _); 5] = [
        ("|b1", &[2, 3], 6),
        ("<f2", &[2, 1, 3], 12),
        (">i4", &[1, 1, 1, 3], 12),
        ("<f8", &[1, 2], 16),
        ("<u2", &[1, 1], 2),
    ];
    kinds.map(|(descr, shape, bytes)| [npy_header(descr, shape), vec![0x3c; bytes]].concat()).into()
});

pub(crate) const FFMPEG: Parser = ("video/ffmpeg-log", ffmpeg_log, || {
    seeds(["[info] Input #0, tty, from 'a':\n[info]   Duration: 00:01:02.50, start: 0.000000\n\
            [info]   Stream #0:0: Video: h264, yuv420p, 640x480, 29.97 fps, 30 tbr\n\
            [info]   Stream #0:0: Video: wrapped_avframe, yuv420p(tv, bt709/unknown/unknown)\n\
            [h264] [warning] corrupt frame.\n[h264] [error] no frame.\n\
            [Parsed_showinfo_2] [info] n:   0 pts:  33367 pts_time:0.033"])
});

pub(crate) const ADDRESS: Parser = ("lines/input", address, || {
    seeds(["rtsp://admin:p/w@camera:554/main?key=1", "http://${USER}:${file:a}@camera/?a=${KEY}", "srt://camera10"])
});

/// How many frames a file of `bytes` gives.
fn frames(folder: &Folder, bytes: &[u8]) -> u64 {
    let file = File::open(folder.file("video.npy", bytes)).unwrap();
    let options = Options { max_size: MAX_SIZE, ..Options::default() };
    let Ok(mut stream) = Stream::of_file(String::new(), file, bytes.len() as u64, &options) else { return 0 };
    let (mut frame, mut frames, mut latest) = (RawFrame::with_shape(Shape::default()), 0, Duration::ZERO);
    while let Ok(Reading::At(time)) = stream.read(&mut frame) {
        let size = frame.layout().size;
        assert!(size.fits(MAX_SIZE) && size.area() > 0 && time >= latest && frames < bytes.len() as u64);
        (frames, latest) = (frames + 1, time);
    }
    frames
}

/// As frames, as bands and as a volume.
fn npy(bytes: &[u8]) -> bool {
    let folder = Folder::new();
    let (frames, path) = (frames(&folder, bytes), folder.0.join("video.npy"));
    let mut bands = Bands::open(&path, MAX_SIZE).unwrap();
    let mut check = |size: Size, levels: &[f32]| {
        assert_eq!(size.area(), levels.len());
        Ok(())
    };
    assert!((0..=bytes.len()).any(|_| !bands.read(&mut check).unwrap_or(false)), "the bands never end");
    if let Ok(array) = Array::open(&path) {
        let cells = array.shape().iter().product();
        assert!(cells <= bytes.len());
        array.read(0, &mut vec![0; cells]).unwrap();
    }
    frames > 0
}

/// A pipe that gives so many bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Feed for Trickle<'_> {
    fn read_within(&mut self, buffer: &mut [u8], _: Duration) -> io::Result<Option<usize>> {
        let length = buffer.len().min(self.1);
        io::Read::read(&mut self.0, &mut buffer[..length]).map(Some)
    }
}

/// How the bytes come makes no difference to the pictures.
fn mjpeg(bytes: &[u8]) -> bool {
    let split = |read_bytes| {
        let mut bytes = Bytes::new(Trickle(bytes, read_bytes), &Stop::default());
        let (mut splitter, mut pictures) = (Splitter::new(MAX_PICTURE_BYTES), Vec::new());
        loop {
            match splitter.next(&mut bytes) {
                Ok(Piece::Picture(picture)) => pictures.push(picture.to_vec()),
                Ok(Piece::Broken) => {}
                Ok(Piece::End) | Err(_) => return pictures,
            }
        }
    };
    let pictures = split(usize::MAX);
    assert!(pictures.iter().all(|picture| picture.starts_with(b"\xff\xd8") && picture.ends_with(b"\xff\xd9")));
    // Where it gives up on a picture that is too long does depend on that.
    assert!(bytes.len() > MAX_PICTURE_BYTES || pictures == split(1));
    !pictures.is_empty()
}

fn ffmpeg_log(bytes: &[u8]) -> bool {
    let mut facts = Facts::default();
    text(bytes).lines().for_each(|line| facts.learn(line));
    facts.duration.is_some() && facts.rate.is_some() && !facts.times.is_empty()
}

/// As an address, and as the name of a picture in a folder.
fn address(bytes: &[u8]) -> bool {
    const SECRET: &str = "\u{10ffff}/?@:";
    let (one, other) = bytes.split_at(bytes.len() / 2);
    assert_eq!(natural_order(one, other), natural_order(other, one).reverse());
    let what = text(bytes).replace('\u{10ffff}', "");
    let shown = without_secrets(&format!("rtsp://user:\u{10ffff}{what}@camera"));
    assert!(!shown.contains('\u{10ffff}'), "a password is shown");
    let Ok(address) = Address::fill_in(&what, |_| Ok(SECRET.into())) else { return false };
    assert!(!address.censor(&format!("cannot open {}", address.revealed())).contains(SECRET));
    true
}
