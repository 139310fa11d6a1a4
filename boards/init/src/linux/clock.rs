//! The time of day, on boxes that mostly have no battery for it.

use std::{
    convert::Infallible,
    fs::{self, File},
    io,
    net::ToSocketAddrs,
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use anyhow::Result;
use rustix::time::{ClockId, clock_settime};

use super::{KEPT, log::say, network::OFFERED_NTP, read, sntp, system};
use crate::{card::Card, paths};

const FIRST_RETRY: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_secs(1024);
/// Seldom, for the sake of the flash.
const SAVE: Duration = Duration::from_secs(3600);
/// A smaller error is made up gradually, so that time does not run backwards.
const MIN_STEP_S: f64 = 0.5;

/// A file whose date is the last known time. A date cannot be half written.
fn mark() -> String {
    format!("{KEPT}/clock")
}

fn built() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(read(paths::BUILT).parse().unwrap_or(0))
}

/// Moves the clock up to the last known time, or to that of the build.
pub(super) fn restore() -> Result<()> {
    let known = fs::metadata(mark()).and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH).max(built());
    if SystemTime::now() < known {
        set(known)?;
        say("the clock was behind, and goes on from the last known time");
    }
    Ok(())
}

pub(super) fn save() -> io::Result<()> {
    File::create(mark())?.set_modified(SystemTime::now())
}

fn set(time: SystemTime) -> Result<()> {
    Ok(clock_settime(ClockId::Realtime, time.duration_since(UNIX_EPOCH)?.try_into()?)?)
}

pub(super) fn serve(card: &Card) -> Result<Infallible> {
    let (mut retry, mut saved) = (FIRST_RETRY, Instant::now());
    loop {
        let offered = read(OFFERED_NTP);
        let mut servers = offered.split_whitespace().chain(card.ntp.iter().map(String::as_str));
        let pause = match servers.find_map(|server| Some((server, ask(server)?))) {
            Some((server, error_s)) => {
                correct(server, error_s)?;
                POLL
            }
            None => {
                retry = (retry * 3 / 2).min(POLL / 4);
                retry
            }
        };
        if saved.elapsed() >= SAVE {
            drop(save());
            saved = Instant::now();
        }
        thread::sleep(pause);
    }
}

/// How far the clock is behind that of `server`.
fn ask(server: &str) -> Option<f64> {
    (server, sntp::PORT).to_socket_addrs().ok()?.take(4).find_map(|address| sntp::ask(address, built()).ok())
}

fn correct(server: &str, error_s: f64) -> Result<()> {
    if error_s.abs() < MIN_STEP_S {
        return Ok(system::slew_clock((error_s * 1e6) as i32)?);
    }
    let (now, step) = (SystemTime::now(), Duration::from_secs_f64(error_s.abs()));
    set(if error_s > 0.0 { now + step } else { now - step })?;
    say(format_args!("set the clock by {error_s:+.1} s, from {server}"));
    // Either may be missing or broken, and the clock is right all the same.
    drop((save(), system::run("hwclock -w -u")));
    Ok(())
}
