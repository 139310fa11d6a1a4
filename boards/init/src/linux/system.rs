//! The system calls and programs that only an init needs.

use std::{
    ffi::{CString, c_int, c_ulong},
    fs,
    io::{self, Write},
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::fs::OpenOptionsExt,
    },
    process::{Command, Stdio},
    ptr,
};

use anyhow::{Context, Result, ensure};

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub(super) fn mount(source: &str, folder: &str, kind: &str, flags: c_ulong, options: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let [source, folder, kind, options] = [source, folder, kind, options].map(CString::new);
    let (source, folder, kind, options) = (source?, folder?, kind?, options?);
    // SAFETY: each pointer is to a C string that outlives the call.
    checked(unsafe { libc::mount(source.as_ptr(), folder.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast()) })
        .map(drop)
}

pub(super) fn unmount(folder: &str) -> io::Result<()> {
    let folder = CString::new(folder)?;
    // SAFETY: the pointer is to a C string that outlives the call.
    checked(unsafe { libc::umount(folder.as_ptr()) }).map(drop)
}

/// `command` is one of libc's `RB_` values.
pub(super) fn reboot(command: c_int) {
    // SAFETY: it takes no memory.
    unsafe { libc::reboot(command) };
}

/// Signals every process but the caller, which is process 1.
pub(super) fn signal_all(signal: c_int) {
    assert_eq!(std::process::id(), 1);
    // SAFETY: it takes no memory.
    unsafe { libc::kill(-1, signal) };
}

/// Has the clock gain `micros` gradually.
pub(super) fn slew_clock(micros: i32) -> io::Result<()> {
    let change = libc::timeval { tv_sec: 0, tv_usec: micros.into() };
    // SAFETY: `change` outlives the call, and the second pointer may be null.
    checked(unsafe { libc::adjtime(&change, ptr::null_mut()) }).map(drop)
}

/// Each read gives one of the kernel's messages about devices.
pub(super) fn device_events() -> io::Result<fs::File> {
    let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC;
    // SAFETY: the descriptor is new, so nothing else owns it.
    let socket =
        unsafe { OwnedFd::from_raw_fd(checked(libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_KOBJECT_UEVENT))?) };
    // SAFETY: the address is integers alone, and its size goes with it.
    checked(unsafe {
        let mut address: libc::sockaddr_nl = std::mem::zeroed();
        (address.nl_family, address.nl_groups) = (libc::AF_NETLINK as _, 1);
        libc::bind(socket.as_raw_fd(), (&raw const address).cast(), size_of_val(&address) as _)
    })?;
    Ok(socket.into())
}

pub(super) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", "/usr/bin").stdin(Stdio::null());
    command
}

/// Runs the words of `line`, and returns what it prints. A failure has the last line of its complaint.
pub(super) fn run(line: &str) -> Result<String> {
    let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let output = command(program).args(arguments.split_whitespace()).output().context(program.to_owned())?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program}: {}", complaint.trim().lines().last().unwrap_or("it failed"));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Writes a file that only root may read.
pub(super) fn write_secret(path: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
    fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?.write_all(content.as_ref())
}
