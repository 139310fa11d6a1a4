//! The kernel's interface in plain types: a method for each ioctl, with the two planar APIs made one.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use lenslet_kernels::Size;
use lenslet_operators::payload::Memory;
use rustix::io::Result;

/// The machine: its device nodes and its clock.
pub(super) trait System: Send {
    /// Every `/dev/videoN`, in order.
    fn nodes(&self) -> Vec<PathBuf>;
    /// Opens a node without blocking, and asks what it is (`QUERYCAP`). That disturbs no other user of it.
    fn open(&self, path: &Path) -> Result<Box<dyn Device>>;
    /// The monotonic clock, which is also the drivers'.
    fn now(&self) -> Duration;
    fn sleep(&self, time: Duration);
}

/// An open node, which is closed when dropped. A call that a signal interrupts is made again, except for `wait`.
pub(super) trait Device: Send {
    fn identity(&self) -> &Identity;

    /// `ENUM_FMT`.
    fn formats(&self) -> Vec<Code>;
    /// `ENUM_FRAMESIZES`. Empty if the driver does not say.
    fn sizes(&self, code: Code) -> Vec<Span<Size, Size>>;
    /// `ENUM_FRAMEINTERVALS`, in frames a second. Empty if the driver does not say.
    fn rates(&self, code: Code, size: Size) -> Vec<Span<Rate>>;
    /// `S_FMT`.
    fn set_format(&mut self, code: Code, size: Size) -> Result<Granted>;
    /// `G_PARM`, then `S_PARM` if the rate can be set. Returns the rate in force, if the driver says.
    fn set_rate(&mut self, rate: Rate) -> Option<Rate>;

    /// `REQBUFS`. Returns how many there are. A count of zero frees them, and the device for other users.
    fn request_buffers(&mut self, count: usize) -> Result<usize>;
    /// `QUERYBUF`, and `mmap` of each part. The memory outlives the device, and may be read only while not queued.
    fn map(&mut self, index: usize) -> Result<Vec<Arc<Memory>>>;
    /// `QBUF`.
    fn queue(&mut self, index: usize) -> Result<()>;
    /// `DQBUF`. `None` if no buffer is ready.
    fn dequeue(&mut self) -> Result<Option<Filled>>;
    /// `STREAMON`.
    fn start(&mut self) -> Result<()>;
    /// `STREAMOFF`.
    fn stop(&mut self) -> Result<()>;
    /// `poll`, which a signal cuts short. `EIO` if the queue has failed or the device is gone.
    fn wait(&mut self, timeout: Duration) -> Result<()>;

    /// `QUERYCTRL` and `QUERYMENU`, for each control that can be set.
    fn controls(&self) -> Vec<Control>;
    /// `G_EXT_CTRLS`.
    fn control(&self, id: u32) -> Result<i32>;
    /// `S_EXT_CTRLS`.
    fn set_control(&mut self, id: u32, value: i32) -> Result<()>;
}

/// What a node says of itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Identity {
    pub(super) driver: String,
    pub(super) name: String,
    pub(super) port: String,
    /// Empty if it has none.
    pub(super) serial: String,
    /// Which of its device's nodes it is.
    pub(super) index: u32,
    /// The node's own `V4L2_CAP_` flags, not its whole device's.
    pub(super) capabilities: u32,
}

impl Identity {
    pub(super) const CAPTURE: u32 = 0x1;
    pub(super) const CAPTURE_MULTI_PLANAR: u32 = 0x1000;
    pub(super) const CODEC: u32 = 0x4000 | 0x8000;
    pub(super) const METADATA: u32 = 0x0080_0000;
    pub(super) const STREAMING: u32 = 0x0400_0000;
    pub(super) const MEDIA_CONTROLLER: u32 = 0x2000_0000;

    pub(super) fn can(&self, any: u32) -> bool {
        self.capabilities & any != 0
    }

    pub(super) fn is_multi_planar(&self) -> bool {
        self.can(Self::CAPTURE_MULTI_PLANAR) && !self.can(Self::CAPTURE)
    }
}

/// The four characters that name a pixel format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Code(pub(super) [u8; 4]);

impl Code {
    /// How many separate pieces of memory a buffer of a readable format has.
    pub(super) fn parts(self) -> u8 {
        match &self.0 {
            b"NM12" => 2,
            b"YM12" => 3,
            _ => 1,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (letters, big_endian) = (self.0.map(|byte| byte & 0x7f), if self.0[3] & 0x80 == 0 { "" } else { "-BE" });
        write!(formatter, "{}{big_endian}", String::from_utf8_lossy(&letters).trim_end())
    }
}

/// One value, or a range of them.
#[derive(Clone, Copy, Debug)]
pub(super) enum Span<T, Step = ()> {
    One(T),
    Between { min: T, max: T, step: Step },
}

/// Frames a second, as the driver's own fraction. Neither part is zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub(super) frames: u32,
    pub(super) seconds: u32,
}

impl Rate {
    pub(super) fn near(per_second: f32) -> Self {
        Self { frames: ((per_second * 1000.0).round() as u32).max(1), seconds: 1000 }
    }

    pub(super) fn per_second(self) -> f32 {
        self.frames as f32 / self.seconds as f32
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", (self.per_second() * 100.0).round() / 100.0)
    }
}

/// The format in force, which need not be the one that was asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Granted {
    pub(super) code: Code,
    pub(super) size: Size,
    /// The bytes from row to row, in each part of a buffer.
    pub(super) strides: [usize; 3],
    /// `enum v4l2_field`.
    pub(super) field: u32,
    /// `enum v4l2_colorspace`.
    pub(super) colour_space: u32,
    /// `enum v4l2_ycbcr_encoding`.
    pub(super) matrix: u32,
    /// `enum v4l2_quantization`.
    pub(super) range: u32,
}

/// A buffer that the driver has handed over.
#[derive(Clone, Debug)]
pub(super) struct Filled {
    pub(super) index: usize,
    pub(super) sequence: u32,
    /// On whatever clock the driver uses.
    pub(super) timestamp: Duration,
    pub(super) damaged: bool,
    /// Where the picture is, in each part of the buffer.
    pub(super) used: [std::ops::Range<usize>; 3],
}

/// A setting of the camera.
#[derive(Clone, Debug)]
pub(super) struct Control {
    pub(super) id: u32,
    /// The driver's name for it, such as "White Balance, Automatic".
    pub(super) label: String,
    pub(super) kind: Kind,
    pub(super) min: i32,
    pub(super) max: i32,
    pub(super) step: i32,
    pub(super) default: i32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Number,
    Flag,
    /// The values that it takes, with their labels.
    Menu(Vec<(i32, String)>),
    Button,
    /// Text, an array, or a type newer than this code.
    Unknown,
}
