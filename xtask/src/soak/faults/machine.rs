//! A disk that fills, and a process that stands still.

use std::{
    fs::{self, File},
    io::Write,
    thread,
    time::Duration,
};

use anyhow::Result;
use rustix::process::Signal;

use super::Fault;
use crate::{brokers::site::wait_until, soak::rig::Rig};

pub(super) const FAULTS: &[Fault] = &[
    // Unpaced, three seconds are minutes of records, which must fit in the memory where they wait.
    Fault { name: "the disk is full", inflict: fill, longest_s: 3 },
    // Longer than the link waits, but within the console's time for a request.
    Fault { name: "the process is paused", inflict: pause, longest_s: 5 },
];

fn fill(Rig { firmware, .. }: &Rig<'_>, time: Duration) -> Result<()> {
    if !firmware.has_own_disk {
        return Ok(());
    }
    let (path, has_said) = (firmware.on_disk("filler"), firmware.listen());
    let (mut filler, zeros) = (File::create(&path)?, vec![0; 1 << 20]);
    wait_until("the records meet a full disk", || {
        while filler.write_all(&zeros).is_ok() {}
        has_said("records: cannot write")
    })?;
    thread::sleep(time);
    drop(filler);
    fs::remove_file(path)?;
    wait_until("the records are written again", || has_said("records: writing again"))
}

fn pause(rig: &Rig<'_>, time: Duration) -> Result<()> {
    rig.firmware.process.signal(Signal::STOP)?;
    thread::sleep(time);
    rig.measure_clips();
    rig.firmware.process.signal(Signal::CONT)
}
