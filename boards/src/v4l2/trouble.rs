//! Why a camera gives no frames, and what to do about it.

use std::{fmt, path::PathBuf};

use lenslet_kernels::Size;
use rustix::io::Errno;

use super::{device::Code, formats::FORMATS};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Trouble {
    Absent,
    /// No camera matches, but this node, which may be the one, cannot be opened.
    Unopened(PathBuf, Box<Self>),
    Unplugged,
    Forbidden,
    Busy,
    Bandwidth,
    NoMemory,
    Unlinked,
    NoSignal,
    Silent,
    OnlyBroken,
    /// What was being done, and the driver's answer.
    Failed(&'static str, Errno),
    /// The inputs that tell the matches apart.
    Ambiguous(Vec<String>),
    /// What the node is instead.
    NotCamera(&'static str),
    Bayer,
    Unreadable(Vec<Code>),
    /// What the config asks for, and what the camera has.
    NoSuchFormat(String, Vec<Code>),
    StackedFields,
    TooLarge(Size),
}

impl Trouble {
    pub(super) fn of_opening(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::NODEV | Errno::NXIO => Self::Absent,
            Errno::ACCESS | Errno::PERM => Self::Forbidden,
            Errno::NOTTY | Errno::INVAL | Errno::ISDIR => Self::NotCamera("not a video device"),
            _ => Self::of("open it")(errno),
        }
    }

    /// For `map_err`, where the driver was asked to do `step`.
    pub(super) fn of(step: &'static str) -> impl Fn(Errno) -> Self {
        move |errno| match errno {
            Errno::NODEV | Errno::NXIO => Self::Unplugged,
            Errno::BUSY => Self::Busy,
            Errno::NOSPC => Self::Bandwidth,
            Errno::NOMEM => Self::NoMemory,
            _ => Self::Failed(step, errno),
        }
    }

    /// Whether waiting is unlikely to help, because the config asks for what cannot be. Permissions are not among
    /// these: at boot, udev grants them a moment after the node appears.
    pub(super) fn is_mistake(&self) -> bool {
        matches!(
            self,
            Self::Ambiguous(_)
                | Self::NotCamera(_)
                | Self::Bayer
                | Self::Unreadable(_)
                | Self::NoSuchFormat(..)
                | Self::StackedFields
                | Self::TooLarge(_)
        )
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |codes: &[Code]| codes.iter().map(Code::to_string).collect::<Vec<_>>().join(", ");
        formatter.write_str(&match self {
            Self::Absent => "there is no such camera; plug it in, or see `--cameras` for those that are here".into(),
            Self::Unopened(node, why) => {
                format!("there is no such camera; plug it in, unless it is {}, where {why}", node.display())
            }
            Self::Unplugged => "the camera was unplugged".into(),
            Self::Forbidden => "this user may not open the camera; add the user to the group `video` \
                (`sudo usermod -aG video $USER`) and log in again"
                .into(),
            Self::Busy => "the camera is busy; stop the program that has it (`fuser -v /dev/video*` names it)".into(),
            Self::Bandwidth => "the USB bus has no bandwidth left for the camera; set `format = \"MJPG\"`, \
                lower `size` or `rate`, or move a camera to another USB controller"
                .into(),
            Self::NoMemory => {
                "the driver has no memory for its buffers; lower `size`, or raise the kernel's `cma=`".into()
            }
            Self::Unlinked => {
                "the camera's media pipeline is not set up; link it and set its formats with `media-ctl`".into()
            }
            Self::NoSignal => "the device has no picture; check what feeds it".into(),
            Self::Silent => "the camera gave no frame within `stall` seconds".into(),
            Self::OnlyBroken => "the camera gives only broken frames; check its cable, or try another `format`".into(),
            Self::Failed(step, errno) => format!("the driver failed to {step}: {errno}"),
            Self::Ambiguous(inputs) => format!("several cameras match; name one: \"{}\"", inputs.join("\" or \"")),
            Self::NotCamera(what) => format!("this is {what}; `--cameras` lists the cameras"),
            Self::Bayer => "the camera gives only raw Bayer data, which needs an image processor; on a Raspberry Pi, \
                pipe it in: `rpicam-vid -t 0 -n --codec mjpeg -o - | FIRMWARE --input live:-`"
                .into(),
            Self::Unreadable(codes) => format!(
                "the camera gives {}, and only {} are read; pipe it in through ffmpeg, with `--input live:-`",
                list(codes),
                FORMATS[1..].join(", ")
            ),
            Self::NoSuchFormat(wanted, codes) => {
                format!("the camera has no {wanted}; set `format` to \"auto\" or one of {}", list(codes))
            }
            Self::StackedFields => "the camera gives one field above the other, not whole pictures; \
                pipe it in through ffmpeg, with `--input live:-`"
                .into(),
            Self::TooLarge(limit) => format!("the camera's pictures are over the limit of {limit}; raise `max_size`"),
        })
    }
}
