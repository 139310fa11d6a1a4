//! Commands on a box, through the system's ssh and its config. They share one connection, so a password is asked once.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    net::SocketAddr,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, Result, bail, ensure};
use lenslet::Error;
use tempfile::TempDir;

use crate::{console::terminal::printable, process::Guard};

/// For every command, whatever the user's config says of logging in by hand.
const PLAIN: [&str; 4] = ["-T", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oControlPersist=no"];
const DEADLINES: [&str; 3] = ["-oConnectTimeout=30", "-oServerAliveInterval=10", "-oServerAliveCountMax=3"];
const CONNECTED: &str = "lenslet-is-connected";

/// How ssh is called.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "ssh")]
pub(crate) struct Options {
    /// Have ssh read this config, and not ~/.ssh/config
    #[arg(short = 'F', long, value_name = "FILE")]
    pub(crate) ssh_config: Option<PathBuf>,
    /// Fail where ssh would ask a question.
    #[arg(skip)]
    pub(crate) never_ask: bool,
}

/// A box that gave no connection, in ssh's words.
#[derive(Debug)]
pub(crate) struct Unreachable(pub(crate) String);

impl Unreachable {
    fn new(host: &str, said: &str) -> Self {
        let remedy = format!(" Check the user's name; `ssh-copy-id {}` gives the box your key", destination(host));
        Self(format!("cannot reach {host}: {said}{}", if said.contains("Permission denied (") { &remedy } else { "" }))
    }
}

impl std::fmt::Display for Unreachable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unreachable {}

/// A connection, which ends with this process however that ends.
pub(crate) struct Ssh {
    host: String,
    options: Options,
    master: Guard,
    folder: TempDir,
}

impl Ssh {
    /// `host` is `[USER@]HOST[:PORT]`, or a name from ssh's config. If it gives no connection, the error is [`Unreachable`].
    pub(crate) fn connect(host: &str, options: &Options) -> Result<Self> {
        check_host(host).map_err(Error::input)?;
        if let Some(missing) = options.ssh_config.as_ref().filter(|file| !file.exists()) {
            bail!(Error::input("there is no such file; check the path").at(missing.display()));
        }
        let folder = tempfile::Builder::new().prefix("lenslet-").tempdir().context("cannot make a temporary folder")?;
        let messages = folder.path().join("messages");
        // The shell waits for the end of its input, which comes when this process has gone.
        let mut master = command(host, options, &folder, "yes", &format!("echo {CONNECTED}; read line"));
        master.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&messages)?);
        let mut master = Guard(master.spawn().context("cannot start ssh; install OpenSSH's client")?);
        let mut lines = BufReader::new(master.stdout.take().expect("it is piped")).split(b'\n').map_while(Result::ok);
        let is_connected = lines.any(|line| line.ends_with(CONNECTED.as_bytes()));
        let ssh = Self { host: host.into(), options: options.clone(), master, folder };
        let said = || last_words(&fs::read(&messages).unwrap_or_default());
        ensure!(is_connected, Unreachable::new(host, &said()));
        Ok(ssh)
    }

    /// What runs `script` with the box's `sh`. Put whatever varies in it through [`quote`], and secrets on its input.
    pub(crate) fn command(&self, script: &str) -> Command {
        command(&self.host, &self.options, &self.folder, "no", script)
    }

    /// What `script` prints. If it fails, the error has its last words.
    pub(crate) fn run(&self, script: &str) -> Result<String> {
        self.run_with(script, &[])
    }

    /// The same, with `input` for it to read.
    pub(crate) fn run_with(&self, script: &str, input: &[u8]) -> Result<String> {
        let mut command = self.command(script);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().context("cannot start ssh")?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let output = thread::scope(|scope| {
            // A script that stops reading fails by itself, with the better message.
            scope.spawn(move || drop(stdin.write_all(input)));
            child.wait_with_output()
        })?;
        ensure!(output.status.success(), "on {}: {}", self.host, last_words(&output.stderr));
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// Joins a port of this machine's loopback to `remote`, as the box sees that, for as long as the connection lasts.
    pub(crate) fn forward(&self, port: u16, remote: SocketAddr) -> Result<()> {
        let mut ssh = Command::new("ssh");
        // With the user's config, the forwardings in that would be asked for too.
        ssh.args(["-F", "/dev/null", "-O", "forward", "-L", &format!("127.0.0.1:{port}:{remote}"), "-S"]);
        let output = ssh.arg(self.folder.path().join("socket")).arg("box").stdin(Stdio::null()).output()?;
        ensure!(output.status.success(), "cannot forward the port {port}: {}", last_words(&output.stderr));
        Ok(())
    }

    pub(crate) fn is_connected(&mut self) -> bool {
        !self.master.has_ended()
    }
}

/// `word` as a shell reads it back.
pub(crate) fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Refuses what ssh, or a shell that ssh starts for a proxy, could take for anything but a host.
pub(crate) fn check_host(host: &str) -> Result<(), String> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "@.-_:[]%/+".contains(letter);
    let parts = || host.trim_start_matches("ssh://").split('@');
    if parts().rev().skip(1).any(|user| user.contains(':')) {
        Err("a host cannot hold a password; write USER@HOST, and ssh will ask for it".into())
    } else if host.chars().all(is_plain) && parts().all(|part| !part.is_empty() && !part.starts_with('-')) {
        Ok(())
    } else {
        Err(format!("{host:?} is not a host; write USER@HOST, USER@HOST:PORT or a name from ssh's config"))
    }
}

/// The end of what a program wrote, on one line.
pub(super) fn last_words(bytes: &[u8]) -> String {
    let text = printable(&String::from_utf8_lossy(bytes));
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if lines.is_empty() { "it gave no reason".into() } else { lines[lines.len().saturating_sub(3)..].join("; ") }
}

fn command(host: &str, options: &Options, folder: &TempDir, is_master: &str, script: &str) -> Command {
    let mut ssh = Command::new("ssh");
    ssh.args(options.ssh_config.iter().flat_map(|file| ["-F".as_ref(), file.as_os_str()]));
    ssh.args(PLAIN).args(DEADLINES).args(options.never_ask.then_some("-oBatchMode=yes"));
    ssh.arg(format!("-oControlMaster={is_master}")).arg("-S").arg(folder.path().join("socket"));
    // The user's own shell may be of any kind.
    ssh.arg("--").arg(destination(host)).arg(format!("exec sh -c {}", quote(script)));
    ssh
}

/// ssh takes a port only in an address.
fn destination(host: &str) -> String {
    let is_name = |name: &str| !name.contains(':') || name.ends_with(']');
    let has_port = host.rsplit_once(':').is_some_and(|(name, port)| is_name(name) && port.parse::<u16>().is_ok());
    if has_port { format!("ssh://{host}") } else { host.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_never_an_option_and_may_have_a_port() {
        for wrong in ["", "-v", "pi@-v", "@box", "a b", "a;b", "ssh://-v", "pi:s3cret@box"] {
            assert!(check_host(wrong).is_err_and(|error| !error.contains("s3cret")), "{wrong}");
        }
        for kept in ["pi@box", "fd00::2", "ssh://pi@box:22"] {
            assert_eq!((check_host(kept), destination(kept)), (Ok(()), kept.into()));
        }
        assert_eq!(["pi@box:2222", "[fd00::2]:22"].map(destination), ["ssh://pi@box:2222", "ssh://[fd00::2]:22"]);
    }

    #[test]
    fn a_shell_reads_back_what_was_quoted() {
        let word = "it's \"$HOME\" \\ `here`\n*";
        let output = Command::new("sh").args(["-c", &format!("printf %s {}", quote(word))]).output().unwrap();
        assert_eq!(output.stdout, word.as_bytes());
    }

    #[test]
    fn only_a_refused_login_is_told_to_copy_a_key() {
        assert!(Unreachable::new("pi@box", "Permission denied (publickey).").0.contains("`ssh-copy-id pi@box`"));
        assert_eq!(Unreachable::new("pi@box", "No route to host").0, "cannot reach pi@box: No route to host");
    }
}
