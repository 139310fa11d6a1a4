//! A box that has been reached: what it is, and where its keeper is.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail, ensure};
use lenslet::Error;

use super::{
    client::Client,
    facts::Facts,
    ssh::{self, Ssh, quote},
};
use crate::{board::Board, cli, console::terminal::printable, package::unit};

/// The name of the keeper's folders and environment file on a box with systemd.
pub(super) const SERVICE: &str = "keeper";

/// A login script may have printed half a line before it.
const PROBE: &str = r#"exec 2>/dev/null; echo
echo "system=$(uname -s)"; echo "machine=$(uname -m)"; echo "user=$(id -u)"; echo "home=$HOME"
echo "compatible=$(tr '\0' ' ' </sys/firmware/devicetree/base/compatible)"
[ ! -f /etc/lenslet-image ] || echo "image=$(cat /etc/lenslet-image)"
! grep -q '^tmpfs /data ' /proc/mounts || echo data_in_ram=yes
[ ! -d /run/systemd/system ] || echo systemd=yes
! command -v ffmpeg >/dev/null || echo ffmpeg=yes"#;

/// A box, as the user names it.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) name: String,
    /// For ssh.
    pub(super) host: String,
    /// The keeper's folder, if it is not the usual one.
    pub(super) root: Option<String>,
}

/// What starts the keeper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Image,
    Systemd,
    Detached,
}

pub(super) struct Host {
    pub(super) place: Place,
    pub(super) ssh: Ssh,
    pub(super) kind: Kind,
    /// The installed keeper.
    pub(super) program: String,
    pub(super) root: String,
    options: ssh::Options,
    facts: Facts,
}

impl Host {
    pub(super) fn connect(place: &Place, options: &ssh::Options) -> Result<Self> {
        let ssh = Ssh::connect(&place.host, options)?;
        let facts = Facts::of(&ssh, PROBE)?;
        let (kind, program, root) = match &place.root {
            None if facts.is_image() => (Kind::Image, "/usr/bin".into(), "/data/lenslet".into()),
            None if facts.get("systemd") == "yes" => {
                (Kind::Systemd, "/usr/local/bin".into(), unit::data_folder(SERVICE))
            }
            root => {
                let root = root.as_deref().unwrap_or(".local/share/lenslet").trim_start_matches("~/");
                let home = Some(facts.get("home")).filter(|home| !home.is_empty()).unwrap_or(".");
                let root = if root.starts_with('/') { root.into() } else { format!("{home}/{root}") };
                (Kind::Detached, root.clone(), root)
            }
        };
        let program = format!("{program}/lenslet-keeper");
        let host = Self { place: place.clone(), ssh, kind, program, root, options: options.clone(), facts };
        ensure!(host.facts.get("system") == "Linux", Error::input(format!("{} does not run Linux", place.host)));
        if host.needs_sudo() && host.ssh.run("sudo -n true").is_err() {
            bail!(Error::input(format!(
                "{} has systemd, where the keeper needs root; log in as root, give the user sudo without a password, \
                 or give --root DIR for a keeper that ends at a reboot",
                place.host
            )));
        }
        Ok(host)
    }

    /// Dials again, if the connection has gone.
    pub(super) fn redial(&mut self) -> Result<()> {
        if !self.ssh.is_connected() {
            self.ssh = Ssh::connect(&self.place.host, &self.options)?;
        }
        Ok(())
    }

    pub(super) fn has_ffmpeg(&self) -> bool {
        self.facts.get("ffmpeg") == "yes"
    }

    /// Whether it is an image whose data partition did not mount.
    pub(super) fn runs_from_ram(&self) -> bool {
        self.kind == Kind::Image && self.facts.get("data_in_ram") == "yes"
    }

    /// The board that was `given`, if it can be this box, or else the one that the box says it is.
    pub(super) fn board(&self, given: Option<&Board>) -> Result<Board, Error> {
        let Some(board) = given else { return self.facts.board() };
        let machine = self.facts.get("machine");
        if !["", machine].contains(&board.detect.machine.as_str()) {
            let Board { name, detect, .. } = board;
            let cause = format!("the board `{name}` is for {}, but the box is {machine}", detect.machine);
            return Err(Error::input(format!("{cause}; name another, or none to have it detected")));
        }
        Ok(board.clone())
    }

    /// `script`, as the user who may command the keeper.
    pub(super) fn privileged(&self, script: &str) -> String {
        if self.needs_sudo() { format!("exec sudo -n sh -c {}", quote(script)) } else { script.into() }
    }

    /// A new conversation with its keeper, which hangs up after two idle minutes.
    pub(super) fn keeper(&self) -> Result<Client> {
        let (program, root) = (quote(&self.program), quote(&self.root));
        let script = format!(
            "[ -x {program} ] || {{ echo 'it has no keeper' >&2; exit 1; }}; exec {program} relay --root {root}"
        );
        Client::start(self.ssh.command(&self.privileged(&script))).map_err(|error| {
            let remedy = match self.kind {
                Kind::Image => "restart the box, and check its data partition",
                _ if self.place.root.is_some() => "`lenslet deploy` starts one",
                _ => "`lenslet deploy` starts one, and --root finds one in another folder",
            };
            anyhow!("{}: {error}; {remedy}", self.place.host)
        })
    }

    /// Asks again until `ask` gives something, through lost connections. After `patience` it gives the last outcome.
    pub(super) fn poll<T>(
        &mut self,
        patience: Duration,
        mut ask: impl FnMut(&mut Client) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (began, mut kept, mut was_connected) = (Instant::now(), None, true);
        loop {
            let is_connected = self.ssh.is_connected();
            if std::mem::replace(&mut was_connected, is_connected) && !is_connected {
                self.say("the connection was lost; dialling again");
            }
            let client = kept.take().map_or_else(|| self.redial().and_then(|()| self.keeper()), Ok);
            match client.and_then(|client| ask(kept.insert(client))) {
                outcome if began.elapsed() >= patience || matches!(outcome, Ok(Some(_))) => return outcome,
                Ok(_) => thread::sleep(Duration::from_millis(250)),
                Err(_) => {
                    kept = None;
                    thread::sleep(Duration::from_secs(1));
                }
            }
        }
    }

    /// Prints `news` of this box.
    pub(super) fn say(&self, news: &str) {
        // An update must not stop halfway because its output was closed.
        drop(cli::print(&printable(&format!("{}: {news}\n", self.place.name))));
    }

    fn needs_sudo(&self) -> bool {
        self.kind == Kind::Systemd && self.facts.get("user") != "0"
    }
}
