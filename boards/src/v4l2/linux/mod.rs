//! The real thing, on the `v4l` crate's raw layer. Its streams are not used: they cannot lend a buffer or capture
//! several planes, and do not survive a timeout.

mod ioctl;
mod mapping;
mod node;

use std::{
    fs,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    time::Duration,
};

use rustix::{
    fs::{Mode, OFlags},
    io::{Result, retry_on_intr},
    time::{ClockId, clock_gettime},
};
use v4l::v4l_sys::{V4L2_CAP_DEVICE_CAPS, v4l2_capability};

use self::ioctl::{call, text};
use super::device::{Device, Identity, System};

pub(super) struct Linux;

impl System for Linux {
    fn nodes(&self) -> Vec<PathBuf> {
        let names = fs::read_dir("/dev").into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut numbers: Vec<u32> =
            names.filter_map(|name| name.to_str()?.strip_prefix("video")?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers.into_iter().map(|number| format!("/dev/video{number}").into()).collect()
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Device>> {
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
        let file = retry_on_intr(|| rustix::fs::open(path, flags, Mode::empty()))?;
        let identity = identify(&file)?;
        Ok(Box::new(node::Node::new(file, identity)))
    }

    fn now(&self) -> Duration {
        clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }
}

fn identify(file: &OwnedFd) -> Result<Identity> {
    let node: v4l2_capability = call(file, ioctl::QUERYCAP, |_| {})?;
    let number = rustix::fs::fstat(file)?.st_rdev;
    let folder = format!("/sys/dev/char/{}:{}", rustix::fs::major(number), rustix::fs::minor(number));
    let attribute = |name: &str| Some(fs::read_to_string(format!("{folder}/{name}")).ok()?.trim().to_owned());
    let port = text(&node.bus_info);
    Ok(Identity {
        driver: text(&node.driver),
        name: text(&node.card),
        // The node's device is a USB interface, and the serial number is on the USB device above that.
        serial: port.starts_with("usb-").then(|| attribute("device/../serial")).flatten().unwrap_or_default(),
        port,
        index: attribute("index").and_then(|index| index.parse().ok()).unwrap_or(0),
        capabilities: if node.capabilities & V4L2_CAP_DEVICE_CAPS == 0 { node.capabilities } else { node.device_caps },
    })
}
