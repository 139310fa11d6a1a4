//! Three hosts and a switch, each in a network namespace of its own, with no way out.

use std::process::{self, Command};

use anyhow::Result;

use crate::process::run;

pub(super) const HOSTS: [&str; 3] = ["a", "b", "c"];
const SWITCH: &str = "switch";

/// Its namespaces go when it is dropped.
pub(super) struct Network(Vec<String>);

impl Network {
    pub(super) fn new() -> Result<Self> {
        let mut network = Self(Vec::new());
        for name in HOSTS.into_iter().chain([SWITCH]).map(namespace) {
            run(Command::new("ip").args(["netns", "add", &name]))?;
            network.0.push(name);
        }
        ip(SWITCH, "link add name bridge up type bridge")?;
        for (index, host) in HOSTS.into_iter().enumerate() {
            ip(SWITCH, &format!("link add name to_{host} type veth peer name eth0 netns {}", namespace(host)))?;
            ip(host, &format!("address add {}/24 dev eth0", address(index)))?;
            network.mend(index)?;
        }
        Ok(network)
    }

    pub(super) fn command(&self, host: usize) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.0[host]]);
        command
    }

    /// Its sockets get errors.
    pub(super) fn unplug(&self, host: usize) -> Result<()> {
        ip(HOSTS[host], "link set dev eth0 down")
    }

    /// Its packets vanish.
    pub(super) fn silence(&self, host: usize) -> Result<()> {
        ip(SWITCH, &format!("link set dev to_{} nomaster", HOSTS[host]))
    }

    pub(super) fn mend(&self, host: usize) -> Result<()> {
        ip(SWITCH, &format!("link set dev to_{} master bridge up", HOSTS[host]))?;
        ip(HOSTS[host], "link set dev eth0 up")
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.0.iter().for_each(|name| drop(run(Command::new("ip").args(["netns", "delete", name]))));
    }
}

pub(super) fn address(host: usize) -> String {
    format!("192.0.2.{}", host + 1)
}

fn namespace(host: &str) -> String {
    format!("lenslet-{}-{host}", process::id())
}

fn ip(host: &str, words: &str) -> Result<()> {
    run(Command::new("ip").args(["-n", &namespace(host)]).args(words.split(' ')))
}
