//! Standing in for systemd: running an installed unit's own command lines, as its user, and hearing what it says.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, net::UnixDatagram},
    process::Child,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use super::sandbox::Sandbox;

/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Service<'a> {
    sandbox: &'a Sandbox,
    process: Child,
    socket: UnixDatagram,
    /// Begins the names of its socket and of the file with its process's number.
    stem: String,
    reload: String,
    /// What it said when it was ready.
    pub(super) greeting: String,
}

impl<'a> Service<'a> {
    /// Starts the road's unit, or this `instance` of its template, and waits until it is ready.
    pub(super) fn start(sandbox: &'a Sandbox, instance: &str) -> Result<Self> {
        let file =
            format!("/usr/lib/systemd/system/lenslet-road{}.service", if instance.is_empty() { "" } else { "@" });
        let unit = fs::read_to_string(sandbox.path(&file))?.replace("%i", instance);
        let get = |key: &str| {
            let value = unit.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
            value.map(|value| value.trim_start_matches(['+', '-'])).with_context(|| format!("{file} has no {key}"))
        };
        let (user, group, groups) = (get("User")?, get("Group")?, get("SupplementaryGroups")?);
        let (folders, environment, start) = (get("StateDirectory")?, get("EnvironmentFile")?, get("ExecStart")?);
        sandbox.run(&format!("cd /var/lib; install -d -o {user} -g {group} {folders}\n{}", get("ExecStartPre")?))?;

        let stem = format!("/run/road-{instance}");
        drop(fs::remove_file(sandbox.path(&format!("{stem}.socket"))));
        let socket = UnixDatagram::bind(sandbox.path(&format!("{stem}.socket")))?;
        fs::set_permissions(sandbox.path(&format!("{stem}.socket")), fs::Permissions::from_mode(0o666))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let script = format!(
            "echo $$ >{stem}.pid; export NOTIFY_SOCKET={stem}.socket LENSLET_FLAGS=
             while read -r line; do case $line in [A-Z]*) export \"$line\"; esac; done <{environment}
             exec setpriv --reuid {user} --regid {group} --groups {groups} --no-new-privs {start} 2>>{stem}.log"
        );
        let (process, reload) = (sandbox.shell(&script).spawn()?, get("ExecReload")?.into());
        let mut service = Self { sandbox, process, socket, stem, reload, greeting: String::new() };
        service.greeting = service.hear()?;
        ensure!(service.greeting.starts_with("READY=1\n"), "it began by saying {}", service.greeting);
        Ok(service)
    }

    /// Waits for a beat of the watchdog, and returns the frames so far.
    pub(super) fn beat(&self) -> Result<u64> {
        let message = self.hear()?;
        ensure!(message.lines().any(|line| line == "WATCHDOG=1"), "it said {message}");
        let count = message.lines().find_map(|line| line.strip_prefix("X_LENSLET_FRAMES=camera:"));
        Ok(count.context("it counts no frames")?.parse()?)
    }

    /// Waits, while the watchdog is fed, until its log has these `words`.
    pub(super) fn await_log(&self, words: &str) -> Result<()> {
        for _ in 0..PATIENCE.as_secs() {
            if self.log().contains(words) {
                return Ok(());
            }
            self.beat()?;
        }
        anyhow::bail!("it never said `{words}`, but:\n{}", self.log())
    }

    /// Changes a value and saves it, as the console's page does.
    pub(super) fn save(&self, values: &str) -> Result<()> {
        let console = self.greeting.lines().find_map(|line| line.strip_prefix("X_LENSLET_CONSOLE="));
        let console = console.context("it has no console")?;
        let curl = "curl --silent --show-error --fail-with-body -H Content-Type:application/json";
        let script = format!("{curl} -X PATCH -d '{values}' {console}/api/values; {curl} -d '{{}}' {console}/api/save");
        self.sandbox.run(&script).map(drop)
    }

    pub(super) fn reload(&self) -> Result<()> {
        self.sandbox.run(&format!("MAINPID=$(cat {}.pid) {}", self.stem, self.reload)).map(drop)
    }

    pub(super) fn stop(mut self) -> Result<()> {
        self.sandbox.run(&format!("kill $(cat {}.pid)", self.stem))?;
        ensure!(self.process.wait()?.success(), "it did not end well:\n{}", self.log());
        Ok(fs::remove_file(self.sandbox.path(&format!("{}.log", self.stem)))?)
    }

    fn hear(&self) -> Result<String> {
        let mut message = [0; 1024];
        let length = self.socket.recv(&mut message).with_context(|| format!("it is silent after:\n{}", self.log()))?;
        Ok(String::from_utf8_lossy(&message[..length]).into())
    }

    fn log(&self) -> String {
        fs::read_to_string(self.sandbox.path(&format!("{}.log", self.stem))).unwrap_or_default()
    }
}
