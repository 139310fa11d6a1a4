//! An open `/dev/videoN`: the kernel's structures, to and from plain types.
//!
//! Each union is of integers and starts out as zeroes, so it is sound to read any member of it.

use std::{os::fd::OwnedFd, sync::Arc, time::Duration};

use lenslet_kernels::Size;
use lenslet_operators::payload::Memory;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, Result},
};
use v4l::v4l_sys::*;

use super::{
    ioctl::{self, Request, call, text},
    mapping::Mapping,
};
use crate::v4l2::device::{Code, Control, Device, Filled, Granted, Identity, Kind, Rate, Span};

/// No list is read further, in case a driver never says that it has ended.
const MAX_ENTRIES: u32 = 1024;

type Planes = [v4l2_plane; VIDEO_MAX_PLANES as usize];

pub(super) struct Node {
    file: OwnedFd,
    identity: Identity,
    /// `enum v4l2_buf_type`.
    kind: u32,
}

impl Node {
    pub(super) fn new(file: OwnedFd, identity: Identity) -> Self {
        let kind = match identity.is_multi_planar() {
            true => v4l2_buf_type_V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE,
            false => v4l2_buf_type_V4L2_BUF_TYPE_VIDEO_CAPTURE,
        };
        Self { file, identity, kind }
    }

    /// Makes a request about a buffer. In the answer `length` counts the planes, in either planar API.
    fn buffer(&self, request: Request<v4l2_buffer>, index: usize) -> Result<(v4l2_buffer, Planes)> {
        // SAFETY: a plane is made of integers.
        let mut planes: Planes = unsafe { std::mem::zeroed() };
        let mut buffer = call(&self.file, request, |buffer| {
            (buffer.type_, buffer.memory, buffer.index) = (self.kind, v4l2_memory_V4L2_MEMORY_MMAP, index as u32);
            if self.identity.is_multi_planar() {
                (buffer.m.planes, buffer.length) = (planes.as_mut_ptr(), VIDEO_MAX_PLANES);
            }
        })?;
        if !self.identity.is_multi_planar() {
            // SAFETY: see the top of the file.
            planes[0].m.mem_offset = unsafe { buffer.m.offset };
            (planes[0].length, planes[0].bytesused, buffer.length) = (buffer.length, buffer.bytesused, 1);
        }
        Ok((buffer, planes))
    }

    /// The plain `G_CTRL` and `S_CTRL` are promised only for the user class, which has no exposure time or focus.
    fn exchange(&self, request: Request<v4l2_ext_controls>, id: u32, value: i32) -> Result<i32> {
        // SAFETY: a control is made of integers and raw pointers.
        let mut control: v4l2_ext_control = unsafe { std::mem::zeroed() };
        (control.id, control.__bindgen_anon_1.value) = (id, value);
        call(&self.file, request, |list| (list.count, list.controls) = (1, &raw mut control))?;
        // SAFETY: see the top of the file.
        Ok(unsafe { control.__bindgen_anon_1.value })
    }

    /// A menu may have gaps.
    fn menu(&self, control: &v4l2_queryctrl) -> Kind {
        let item = |value: i32| {
            let item =
                call(&self.file, ioctl::QUERYMENU, |item| (item.id, item.index) = (control.id, value as u32)).ok()?;
            // SAFETY: see the top of the file.
            let (name, number) = unsafe { (item.__bindgen_anon_1.name, item.__bindgen_anon_1.value) };
            let is_named = control.type_ == v4l2_ctrl_type_V4L2_CTRL_TYPE_MENU;
            Some((value, if is_named { text(&name) } else { number.to_string() }))
        };
        Kind::Menu((control.minimum..=control.maximum).take(MAX_ENTRIES as usize).filter_map(item).collect())
    }
}

impl Device for Node {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn formats(&self) -> Vec<Code> {
        let entry =
            |index| call(&self.file, ioctl::ENUM_FMT, |entry| (entry.index, entry.type_) = (index, self.kind)).ok();
        (0..MAX_ENTRIES).map_while(entry).map(|entry| Code(entry.pixelformat.to_le_bytes())).collect()
    }

    fn sizes(&self, code: Code) -> Vec<Span<Size, Size>> {
        let entry = |index| {
            let ask =
                |entry: &mut v4l2_frmsizeenum| (entry.index, entry.pixel_format) = (index, u32::from_le_bytes(code.0));
            let entry = call(&self.file, ioctl::ENUM_FRAMESIZES, ask).ok()?;
            // SAFETY: see the top of the file.
            let (one, range) = unsafe { (entry.__bindgen_anon_1.discrete, entry.__bindgen_anon_1.stepwise) };
            if entry.type_ == v4l2_frmsizetypes_V4L2_FRMSIZE_TYPE_DISCRETE {
                return Some(Span::One(size(one.width, one.height)));
            }
            let (min, max) = (size(range.min_width, range.min_height), size(range.max_width, range.max_height));
            (index == 0).then_some(Span::Between { min, max, step: size(range.step_width, range.step_height) })
        };
        (0..MAX_ENTRIES).map_while(entry).collect()
    }

    fn rates(&self, code: Code, size: Size) -> Vec<Span<Rate>> {
        let entry = |index| {
            let entry = call(&self.file, ioctl::ENUM_FRAMEINTERVALS, |entry| {
                (entry.index, entry.pixel_format) = (index, u32::from_le_bytes(code.0));
                (entry.width, entry.height) = (size.width as u32, size.height as u32);
            });
            let entry = entry.ok()?;
            // SAFETY: see the top of the file.
            let (one, range) = unsafe { (entry.__bindgen_anon_1.discrete, entry.__bindgen_anon_1.stepwise) };
            if entry.type_ == v4l2_frmivaltypes_V4L2_FRMIVAL_TYPE_DISCRETE {
                return rate(one).map(Span::One);
            }
            // The longest interval is the lowest rate. The driver rounds to its step.
            let (min, max) = (rate(range.max)?, rate(range.min)?);
            (index == 0).then_some(Span::Between { min, max, step: () })
        };
        (0..MAX_ENTRIES).map_while(entry).collect()
    }

    fn set_format(&mut self, code: Code, wanted: Size) -> Result<Granted> {
        let wanted =
            (wanted.width as u32, wanted.height as u32, u32::from_le_bytes(code.0), v4l2_field_V4L2_FIELD_NONE);
        let format = call(&self.file, ioctl::S_FMT, |format| {
            format.type_ = self.kind;
            let format = &mut format.fmt;
            if self.identity.is_multi_planar() {
                (format.pix_mp.width, format.pix_mp.height, format.pix_mp.pixelformat, format.pix_mp.field) = wanted;
                format.pix_mp.num_planes = code.parts();
            } else {
                (format.pix.width, format.pix.height, format.pix.pixelformat, format.pix.field) = wanted;
                format.pix.priv_ = V4L2_PIX_FMT_PRIV_MAGIC;
            }
        })?;
        // SAFETY: see the top of the file.
        let (one, many) = unsafe { (format.fmt.pix, format.fmt.pix_mp) };
        // SAFETY: likewise.
        let matrices = unsafe { (one.__bindgen_anon_1.ycbcr_enc, many.__bindgen_anon_1.ycbcr_enc) };
        Ok(if self.identity.is_multi_planar() {
            Granted {
                code: Code(many.pixelformat.to_le_bytes()),
                size: size(many.width, many.height),
                strides: [0, 1, 2].map(|plane| many.plane_fmt[plane].bytesperline as usize),
                field: many.field,
                colour_space: many.colorspace,
                matrix: matrices.1.into(),
                range: many.quantization.into(),
            }
        } else {
            // Without the magic number, the fields after it are undefined.
            let extended = |field: u32| if one.priv_ == V4L2_PIX_FMT_PRIV_MAGIC { field } else { 0 };
            Granted {
                code: Code(one.pixelformat.to_le_bytes()),
                size: size(one.width, one.height),
                strides: [one.bytesperline as usize, 0, 0],
                field: one.field,
                colour_space: one.colorspace,
                matrix: extended(matrices.0),
                range: extended(one.quantization),
            }
        })
    }

    fn set_rate(&mut self, wanted: Rate) -> Option<Rate> {
        // SAFETY: see the top of the file.
        let capture = |parameters: v4l2_streamparm| unsafe { parameters.parm.capture };
        let before = capture(call(&self.file, ioctl::G_PARM, |parameters| parameters.type_ = self.kind).ok()?);
        if before.capability & V4L2_CAP_TIMEPERFRAME == 0 {
            return rate(before.timeperframe);
        }
        let after = call(&self.file, ioctl::S_PARM, |parameters| {
            parameters.type_ = self.kind;
            parameters.parm.capture.timeperframe = v4l2_fract { numerator: wanted.seconds, denominator: wanted.frames };
        });
        rate(after.map_or(before, capture).timeperframe)
    }

    fn request_buffers(&mut self, count: usize) -> Result<usize> {
        let wanted = (count as u32, self.kind, v4l2_memory_V4L2_MEMORY_MMAP);
        let granted =
            call(&self.file, ioctl::REQBUFS, |request| (request.count, request.type_, request.memory) = wanted)?;
        Ok(granted.count as usize)
    }

    fn map(&mut self, index: usize) -> Result<Vec<Arc<Memory>>> {
        let (buffer, planes) = self.buffer(ioctl::QUERYBUF, index)?;
        let map = |plane: &v4l2_plane| {
            // SAFETY: see the top of the file.
            Ok(Arc::new(Mapping::new(&self.file, unsafe { plane.m.mem_offset }, plane.length)?) as Arc<Memory>)
        };
        planes.iter().take(buffer.length.max(1) as usize).map(map).collect()
    }

    fn queue(&mut self, index: usize) -> Result<()> {
        self.buffer(ioctl::QBUF, index).map(drop)
    }

    fn dequeue(&mut self) -> Result<Option<Filled>> {
        let (buffer, planes) = match self.buffer(ioctl::DQBUF, 0) {
            Err(Errno::AGAIN) => return Ok(None),
            answer => answer?,
        };
        let seconds = Duration::from_secs(buffer.timestamp.tv_sec.try_into().unwrap_or(0));
        let fraction = Duration::from_micros(buffer.timestamp.tv_usec.try_into().unwrap_or(0));
        Ok(Some(Filled {
            index: buffer.index as usize,
            sequence: buffer.sequence,
            timestamp: seconds.saturating_add(fraction),
            damaged: buffer.flags & V4L2_BUF_FLAG_ERROR != 0,
            // `bytesused` includes the offset.
            used: [0, 1, 2].map(|plane| planes[plane].data_offset as usize..planes[plane].bytesused as usize),
        }))
    }

    fn start(&mut self) -> Result<()> {
        call(&self.file, ioctl::STREAMON, |kind| *kind = self.kind).map(drop)
    }

    fn stop(&mut self) -> Result<()> {
        call(&self.file, ioctl::STREAMOFF, |kind| *kind = self.kind).map(drop)
    }

    fn wait(&mut self, timeout: Duration) -> Result<()> {
        let mut files = [PollFd::new(&self.file, PollFlags::IN)];
        match poll(&mut files, Some(&Timespec::try_from(timeout).map_err(|_| Errno::INVAL)?)) {
            Ok(_) if files[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) => Err(Errno::IO),
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(errno) => Err(errno),
        }
    }

    #[allow(non_upper_case_globals)]
    fn controls(&self) -> Vec<Control> {
        let after =
            |id: u32| call(&self.file, ioctl::QUERYCTRL, |control| control.id = id | V4L2_CTRL_FLAG_NEXT_CTRL).ok();
        let describe = |control: v4l2_queryctrl| Control {
            id: control.id,
            label: text(&control.name),
            kind: match control.type_ {
                _ if control.flags & V4L2_CTRL_FLAG_HAS_PAYLOAD != 0 => Kind::Unknown,
                v4l2_ctrl_type_V4L2_CTRL_TYPE_INTEGER => Kind::Number,
                v4l2_ctrl_type_V4L2_CTRL_TYPE_BOOLEAN => Kind::Flag,
                v4l2_ctrl_type_V4L2_CTRL_TYPE_MENU | v4l2_ctrl_type_V4L2_CTRL_TYPE_INTEGER_MENU => self.menu(&control),
                v4l2_ctrl_type_V4L2_CTRL_TYPE_BUTTON => Kind::Button,
                _ => Kind::Unknown,
            },
            min: control.minimum,
            max: control.maximum,
            step: control.step,
            default: control.default_value,
        };
        std::iter::successors(after(0), |control| after(control.id).filter(|next| next.id > control.id))
            .filter(|control| control.flags & (V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_READ_ONLY) == 0)
            .map(describe)
            .collect()
    }

    fn control(&self, id: u32) -> Result<i32> {
        self.exchange(ioctl::G_EXT_CTRLS, id, 0)
    }

    fn set_control(&mut self, id: u32, value: i32) -> Result<()> {
        self.exchange(ioctl::S_EXT_CTRLS, id, value).map(drop)
    }
}

fn size(width: u32, height: u32) -> Size {
    Size::new(width as usize, height as usize)
}

fn rate(interval: v4l2_fract) -> Option<Rate> {
    let v4l2_fract { numerator: seconds, denominator: frames } = interval;
    (seconds > 0 && frames > 0).then_some(Rate { frames, seconds })
}
