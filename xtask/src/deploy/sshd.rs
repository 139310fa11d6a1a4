//! An sshd on loopback for trials, with keys and configs of its own.

use std::{
    fs::{self, File},
    net::{Ipv4Addr, TcpStream},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rustix::process::geteuid;

use super::ssh;
use crate::{
    process::{self, Guard, Patience},
    tools::Tool,
};

const PATIENCE: Patience = Patience { limit: Duration::from_secs(60), pause: Duration::from_millis(20) };
const SERVER: &str = "/usr/sbin/sshd";
const OPENSSH: Tool = Tool {
    purpose: "to try commands on a box",
    packages: &["openssh-server", "openssh-client"],
    is_present: || Path::new(SERVER).exists() && process::is_on_path("ssh"),
};

/// It lets this user in, with `folder` as the home, and ends when it is dropped.
pub(crate) struct Sshd {
    pub(crate) port: u16,
    /// For `ssh -F`. In it, [`Sshd::HOST`] is this server, and any other name is 127.0.0.1 with the same keys.
    pub(crate) config: PathBuf,
    _server: Guard,
}

impl Sshd {
    pub(crate) const HOST: &str = "box";

    /// All of its files are in `folder`, which must exist.
    pub(crate) fn start(folder: &Path) -> Result<Self> {
        OPENSSH.ensure()?;
        for key in ["host_key", "user_key"] {
            make_key(&folder.join(key))?;
        }
        let port = process::free_addresses(1)?[0].port();
        let (home, host, config) = (folder.display(), Self::HOST, folder.join("ssh_config"));
        fs::write(folder.join("known_hosts"), format!("{host} {}", fs::read_to_string(folder.join("host_key.pub"))?))?;

        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey \"{home}/host_key\"\nAuthorizedKeysFile \"{home}/user_key.pub\"\n\
             AuthenticationMethods publickey\nPidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\n\
             PermitOpen 127.0.0.1:*\nSetEnv \"HOME={home}\"\n"
        );
        fs::write(&config, client_config(&folder.join("user_key"), port))?;
        fs::write(folder.join("sshd_config"), server)?;

        let mut command = Command::new(SERVER);
        // As root it needs this folder, which only its service makes. It gets one that nothing else can see.
        if geteuid().is_root() && !Path::new("/run/sshd").exists() {
            command = Command::new("unshare");
            command.args([
                "--mount",
                "sh",
                "-c",
                r#"mount -t tmpfs none /run && mkdir /run/sshd && exec "$@""#,
                "-",
                SERVER,
            ]);
        }
        let log = folder.join("sshd.log");
        command.args(["-D", "-e", "-f"]).arg(folder.join("sshd_config")).stderr(File::create(&log)?);
        let mut server = Guard(command.spawn().context("cannot start sshd")?);
        let listens = PATIENCE.wait_until("it listens", || {
            ensure!(!server.has_ended(), "it has ended");
            Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())
        });
        listens.with_context(|| format!("sshd did not start: {}", fs::read_to_string(&log).unwrap_or_default()))?;
        Ok(Self { port, config, _server: server })
    }

    pub(crate) fn options(&self) -> ssh::Options {
        ssh::Options { ssh_config: Some(self.config.clone()), never_ask: true }
    }
}

/// Makes the private key `file`, and the public one beside it.
pub(crate) fn make_key(file: &Path) -> Result<()> {
    process::run(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(file))
}

/// Has ssh take any host for `port` of loopback, log in with `key` alone, and trust the `known_hosts` beside that.
/// Lines that are put before it win.
pub(crate) fn client_config(key: &Path, port: u16) -> String {
    let (host, known) = (Sshd::HOST, key.with_file_name("known_hosts"));
    format!(
        "Host *\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {host}\nIdentityFile \"{}\"\n\
         IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile \"{}\"\n\
         StrictHostKeyChecking yes\nBatchMode yes\nKexAlgorithms curve25519-sha256\n",
        key.display(),
        known.display()
    )
}
