//! Each request, tied to the type of its argument.

use std::{
    marker::PhantomData,
    os::fd::{AsRawFd, OwnedFd},
};

use rustix::io::{Errno, Result, retry_on_intr};
use v4l::{
    v4l_sys::{
        v4l2_buffer, v4l2_capability, v4l2_ext_controls, v4l2_fmtdesc, v4l2_format, v4l2_frmivalenum, v4l2_frmsizeenum,
        v4l2_queryctrl, v4l2_querymenu, v4l2_requestbuffers, v4l2_streamparm,
    },
    v4l2::vidioc::{self, _IOC_TYPE},
};

pub(super) struct Request<T>(_IOC_TYPE, PhantomData<T>);

const fn request<T>(number: _IOC_TYPE) -> Request<T> {
    assert!((number >> 16) as usize & 0x1fff == size_of::<T>(), "a request's number holds its argument's size");
    Request(number, PhantomData)
}

pub(super) const QUERYCAP: Request<v4l2_capability> = request(vidioc::VIDIOC_QUERYCAP);
pub(super) const ENUM_FMT: Request<v4l2_fmtdesc> = request(vidioc::VIDIOC_ENUM_FMT);
pub(super) const ENUM_FRAMESIZES: Request<v4l2_frmsizeenum> = request(vidioc::VIDIOC_ENUM_FRAMESIZES);
pub(super) const ENUM_FRAMEINTERVALS: Request<v4l2_frmivalenum> = request(vidioc::VIDIOC_ENUM_FRAMEINTERVALS);
pub(super) const S_FMT: Request<v4l2_format> = request(vidioc::VIDIOC_S_FMT);
pub(super) const G_PARM: Request<v4l2_streamparm> = request(vidioc::VIDIOC_G_PARM);
pub(super) const S_PARM: Request<v4l2_streamparm> = request(vidioc::VIDIOC_S_PARM);
pub(super) const REQBUFS: Request<v4l2_requestbuffers> = request(vidioc::VIDIOC_REQBUFS);
pub(super) const QUERYBUF: Request<v4l2_buffer> = request(vidioc::VIDIOC_QUERYBUF);
pub(super) const QBUF: Request<v4l2_buffer> = request(vidioc::VIDIOC_QBUF);
pub(super) const DQBUF: Request<v4l2_buffer> = request(vidioc::VIDIOC_DQBUF);
pub(super) const STREAMON: Request<u32> = request(vidioc::VIDIOC_STREAMON);
pub(super) const STREAMOFF: Request<u32> = request(vidioc::VIDIOC_STREAMOFF);
pub(super) const QUERYCTRL: Request<v4l2_queryctrl> = request(vidioc::VIDIOC_QUERYCTRL);
pub(super) const QUERYMENU: Request<v4l2_querymenu> = request(vidioc::VIDIOC_QUERYMENU);
pub(super) const G_EXT_CTRLS: Request<v4l2_ext_controls> = request(vidioc::VIDIOC_G_EXT_CTRLS);
pub(super) const S_EXT_CTRLS: Request<v4l2_ext_controls> = request(vidioc::VIDIOC_S_EXT_CTRLS);

/// Makes a request whose argument is zero but for what `fill` sets, and returns the driver's answer.
///
/// A pointer that `fill` sets must be to as many elements as the argument says, which outlive the call.
pub(super) fn call<T>(file: &OwnedFd, request: Request<T>, fill: impl FnOnce(&mut T)) -> Result<T> {
    // SAFETY: every `Request` is made above, for a C type of integers and raw pointers.
    let mut argument: T = unsafe { std::mem::zeroed() };
    fill(&mut argument);
    retry_on_intr(|| {
        // SAFETY: the file is open, and the argument is of the type that the request takes.
        let outcome = unsafe { v4l::v4l2::ioctl(file.as_raw_fd(), request.0, (&raw mut argument).cast()) };
        outcome.map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))
    })?;
    Ok(argument)
}

/// A C string, which may fill its array or be cut in the middle of a letter.
pub(super) fn text(bytes: &[u8]) -> String {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(bytes).replace(char::is_control, " ").trim().into()
}
