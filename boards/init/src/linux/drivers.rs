//! Loading the driver of each device, at boot and when it is plugged in.

use std::{collections::BTreeSet, convert::Infallible, io::Read};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{list, log::attempt, read, system};
use crate::paths;

/// Events come in bursts, and `modprobe` reads its whole index at each start.
const QUIET: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
const MAX_BURST: usize = 256;

pub(super) fn serve() -> Result<Infallible> {
    // Listening begins first, so that no device falls between the two.
    let mut events = system::device_events()?;
    load(present())?;
    for module in read(paths::MODULES).lines() {
        attempt(&format!("load {module}"), system::run(&format!("modprobe {module}")));
    }
    let mut event = [0; 8192];
    loop {
        let mut wanted = BTreeSet::new();
        for _ in 0..MAX_BURST {
            match events.read(&mut event) {
                Ok(bytes) if event.starts_with(b"add@") => wanted.extend(alias(&event[..bytes])),
                Ok(_) => {}
                Err(error) if error.raw_os_error() == Some(libc::ENOBUFS) => wanted.extend(present()),
                Err(error) => return Err(error.into()),
            }
            if poll(&mut [PollFd::new(&events, PollFlags::IN)], Some(&QUIET))? == 0 {
                break;
            }
        }
        load(wanted)?;
    }
}

/// The aliases of the devices that the kernel knows now.
fn present() -> BTreeSet<String> {
    let devices = list("/sys/bus").into_iter().flat_map(|bus| list(bus.join("devices")));
    devices.filter_map(|device| alias(read(device.join("uevent")).as_bytes())).collect()
}

/// The name by which a device asks for its driver.
pub(super) fn alias(event: &[u8]) -> Option<String> {
    let alias = event.split(|byte| b"\0\n".contains(byte)).find_map(|line| line.strip_prefix(b"MODALIAS="))?;
    Some(String::from_utf8_lossy(alias).into())
}

fn load(aliases: BTreeSet<String>) -> Result<()> {
    if !aliases.is_empty() {
        // Most devices have no driver in the image, so its failure means nothing.
        system::command("modprobe").arg("-qa").args(aliases).status()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_is_found_in_an_event_or_in_sysfs() {
        assert_eq!(alias(b"add@/devices/1-1\0ACTION=add\0MODALIAS=usb:v046D\0SEQNUM=7\0").unwrap(), "usb:v046D");
        assert_eq!(alias(b"OF_NAME=usb\nMODALIAS=of:NusbT(null)").unwrap(), "of:NusbT(null)");
        assert_eq!(alias(b"add@/module/uvcvideo\0ACTION=add\0"), None);
    }
}
