//! The kernel's test camera, driven from the side while the firmware reads it.

use std::fs::File;

use anyhow::{Context, Result};
use rustix::ioctl::{Opcode, Updater, ioctl, opcode};

use super::kernel;

pub(super) const SINGLE_PLANAR: &str = "camera:port=platform:vivid-000";
pub(super) const MULTI_PLANAR: &str = "camera:port=platform:vivid-001";

pub(super) const BRIGHTNESS: u32 = 0x98_0900;
pub(super) const AUTO_GAIN: u32 = 0x98_0912;
pub(super) const GAIN: u32 = 0x98_0913;
pub(super) const COLOUR_SPACE: u32 = 0xf0_f019;
pub(super) const MATRIX: u32 = 0xf0_f01b;
pub(super) const RANGE: u32 = 0xf0_f01c;
pub(super) const PERCENT_DROPPED: u32 = 0xf0_f040;
/// The camera is back once every file and mapping of it is closed.
pub(super) const UNPLUG: u32 = 0xf0_f041;
pub(super) const SPOIL_BUFFER: u32 = 0xf0_f042;
pub(super) const REFUSE_BUFFERS: u32 = 0xf0_f043;
pub(super) const REFUSE_TO_QUEUE: u32 = 0xf0_f044;
pub(super) const REFUSE_TO_START: u32 = 0xf0_f045;
pub(super) const FAIL_QUEUE: u32 = 0xf0_f046;

/// Makes a single-planar webcam at `/dev/videoFIRST` and a multi-planar one after it. The first has a metadata node,
/// `/dev/video9`.
pub(super) fn load(first: u32) -> Result<()> {
    let cameras = "n_devs=2 multiplanar=1,2 num_inputs=1,1 input_types=0,0";
    kernel::load_driver(&format!("{cameras} node_types=0x20001,1 vid_cap_nr={first},{} meta_cap_nr=9", first + 1))
}

/// Removes the nodes, as when a hub loses power.
pub(super) fn remove() -> Result<()> {
    Ok(std::fs::write("/sys/bus/platform/drivers/vivid/unbind", "vivid.0")?)
}

pub(super) fn unload() -> Result<()> {
    Ok(rustix::system::delete_module(c"vivid", 0)?)
}

pub(super) struct Vivid(File);

impl Vivid {
    pub(super) fn open(number: u32) -> Result<Self> {
        File::open(format!("/dev/video{number}")).map(Self).context("cannot open the camera from the side")
    }

    pub(super) fn get(&self, id: u32) -> Result<u32> {
        self.control::<{ opcode::read_write::<[u32; 2]>(b'V', 27) }>(id, 0)
    }

    pub(super) fn set(&self, id: u32, value: u32) -> Result<()> {
        self.control::<{ opcode::read_write::<[u32; 2]>(b'V', 28) }>(id, value).map(drop)
    }

    fn control<const REQUEST: Opcode>(&self, id: u32, value: u32) -> Result<u32> {
        let mut control = [id, value];
        // SAFETY: `G_CTRL` and `S_CTRL` take an id and a value, of 32 bits each.
        unsafe { ioctl(&self.0, Updater::<REQUEST, _>::new(&mut control)) }
            .with_context(|| format!("control {id:#x}"))?;
        Ok(control[1])
    }
}
