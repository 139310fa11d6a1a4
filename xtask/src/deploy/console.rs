//! `lenslet console`: a box's page, on a port of this machine.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use lenslet::Error;
use lenslet_boards::host::Signals;

use super::{Boxes, conclude, host::Host, status};

pub(super) fn forward(boxes: &Boxes, first_port: Option<u16>) -> Result<()> {
    let (mut open, mut outcomes) = (Vec::new(), Vec::new());
    for (index, (place, host)) in boxes.dial()?.into_iter().enumerate() {
        let port = first_port.map_or(0, |first| first.saturating_add(index as u16));
        outcomes.push((place, host.and_then(|host| join(&host, port).map(|()| open.push(host)))));
    }
    match conclude(outcomes) {
        Err(error) if open.is_empty() => return Err(error),
        outcome => outcome.unwrap_or_else(|error| eprintln!("warning: {error}")),
    }
    let signals = Signals::catch(&lenslet::Stop::default())?;
    eprintln!("Ctrl-C closes it");
    while !open.is_empty() {
        thread::sleep(Duration::from_millis(100));
        if signals.ask_to_end() {
            return Ok(());
        }
        open.extract_if(.., |host| !host.ssh.is_connected()).for_each(|host| host.say("the connection was lost"));
    }
    bail!("no console is open any longer; run this again")
}

/// A `port` of 0 is any that is free.
fn join(host: &Host, port: u16) -> Result<()> {
    let status = host.keeper()?.status()?;
    let Some(running) = status.running.as_ref().filter(|running| running.ready) else {
        bail!("there is no console, since the firmware {}", status::health(&status));
    };
    let remedy = "it has one for live input, unless LENSLET_FLAGS has `--listen off` or the port is busy";
    let address = running.console.as_ref().and_then(|address| address.parse::<SocketAddr>().ok());
    let mut address = address.with_context(|| format!("the firmware serves no console; {remedy}"))?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let free = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| listener.local_addr());
    let free =
        free.map_err(|error| Error::input(format!("cannot use the port {port}: {error}; give another, or none")))?;
    host.ssh.forward(free.port(), address)?;
    host.say(&format!("http://{free}/"));
    Ok(())
}
