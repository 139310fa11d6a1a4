//! An address for each wired interface that has a link.
//!
//! The card's static address goes to the first of them. It is trusted alone only if its gateway answers. Otherwise the
//! box asks for another beside it, so that a mistyped address does not put the box out of reach.

use std::{
    collections::BTreeMap, convert::Infallible, fs, os::unix::fs::PermissionsExt, process::Child, thread,
    time::Duration,
};

use anyhow::Result;

use super::{
    list,
    log::{attempt, notice, say},
    read,
    system::{self, run},
};
use crate::{card::Card, paths};

const SCRIPT: &str = "/etc/lenslet/lease";
/// The time servers that DHCP offered.
pub(super) const OFFERED_NTP: &str = "/run/lenslet/ntp";

/// An interface with a link.
struct Link {
    name: String,
    is_static: bool,
    dhcp: Option<Child>,
}

pub(super) fn serve(card: &Card) -> Result<Infallible> {
    fs::write(SCRIPT, include_str!("lease.sh"))?;
    fs::set_permissions(SCRIPT, fs::Permissions::from_mode(0o755))?;
    run("ip link set lo up")?;
    let servers = if card.dns.is_empty() { Vec::from_iter(card.gateway.map(Into::into)) } else { card.dns.clone() };
    fs::write("/etc/resolv.conf", servers.iter().map(|server| format!("nameserver {server}\n")).collect::<String>())?;

    // By the kernel's number, which is new if an adapter is plugged in again.
    let mut links = BTreeMap::<String, Link>::new();
    loop {
        let linked = linked();
        links.retain(|number, link| linked.contains_key(number) && !link.has_failed());
        for (number, name) in linked {
            let is_static = card.address.is_some() && !links.values().any(|link| link.is_static);
            links.entry(number).or_insert_with(|| Link::open(name, is_static, card));
        }
        thread::sleep(Duration::from_secs(1));
    }
}

/// Turns on each interface, and returns the numbers and names of those with a link.
fn linked() -> BTreeMap<String, String> {
    let real = list("/sys/class/net").into_iter().filter(|folder| folder.join("device").exists());
    real.filter_map(|folder| {
        let name = folder.file_name()?.to_str()?.to_owned();
        // It cannot be read while the interface is off.
        let carrier = read(folder.join("carrier"));
        if carrier.is_empty() {
            drop(run(&format!("ip link set {name} up")));
        }
        (carrier == "1").then(|| (read(folder.join("ifindex")), name))
    })
    .collect()
}

impl Link {
    fn open(name: String, is_static: bool, card: &Card) -> Self {
        let mut link = Self { name, is_static, dhcp: None };
        if !is_static || attempt("use the static address", link.take_static(card)) != Some(true) {
            let mut dhcp = system::command("udhcpc");
            dhcp.args(["-f", "-t", "5", "-T", "2", "-A", "10", "-O", "ntpsrv", "-s", SCRIPT, "-i", &link.name]);
            dhcp.arg("-x").arg(format!("hostname:{}", read(paths::HOSTNAME))).env("NTP_FILE", OFFERED_NTP);
            link.dhcp = attempt("ask for an address", dhcp.envs(card.dns.first().map(|_| ("HAS_DNS", "1"))).spawn());
        }
        link
    }

    /// Says whether the gateway answers.
    fn take_static(&self, card: &Card) -> Result<bool> {
        let (name, Some((address, bits))) = (&self.name, card.address) else { return Ok(false) };
        run(&format!("ip -4 address flush dev {name}"))?;
        run(&format!("ip address add {address}/{bits} broadcast + dev {name}"))?;
        say(format_args!("{name} has the static address {address}/{bits}"));
        let Some(gateway) = card.gateway else { return Ok(false) };
        let answers = run(&format!("arping -q -f -w 8 -I {name} {gateway}")).is_ok();
        if !answers {
            notice(format_args!("the gateway {gateway} did not answer, so {name} also asks for an address by DHCP"));
        }
        // Before or after the routes from DHCP. A silent gateway may only be slower to start than the box.
        run(&format!("ip route add default via {gateway} dev {name} metric {}", if answers { 10 } else { 10_000 }))?;
        Ok(answers)
    }

    fn has_failed(&mut self) -> bool {
        self.dhcp.as_mut().is_some_and(|dhcp| !matches!(dhcp.try_wait(), Ok(None)))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(dhcp) = &mut self.dhcp {
            drop(dhcp.kill().and_then(|()| dhcp.wait()));
        }
        // Its routes go with its addresses, so that another link can take over.
        drop(run(&format!("ip -4 address flush dev {}", self.name)));
    }
}
