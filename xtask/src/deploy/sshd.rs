//! An sshd on loopback for trials, with keys and configs of its own.

use std::{
    fs::{self, File},
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rustix::process::geteuid;

use super::ssh;
use crate::{process, tools::Tool};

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
    server: Child,
}

impl Sshd {
    pub(crate) const HOST: &str = "box";

    /// All of its files are in `folder`, which must exist.
    pub(crate) fn start(folder: &Path) -> Result<Self> {
        OPENSSH.ensure()?;
        for key in ["host_key", "user_key"] {
            process::run(
                Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(folder.join(key)),
            )?;
        }
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let (home, host, config) = (folder.display(), Self::HOST, folder.join("ssh_config"));
        fs::write(folder.join("known_hosts"), format!("{host} {}", fs::read_to_string(folder.join("host_key.pub"))?))?;
        let client = format!(
            "Host *\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {host}\nIdentityFile \"{home}/user_key\"\n\
             IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile \"{home}/known_hosts\"\n\
             StrictHostKeyChecking yes\nBatchMode yes\nKexAlgorithms curve25519-sha256\n"
        );
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey \"{home}/host_key\"\nAuthorizedKeysFile \"{home}/user_key.pub\"\n\
             AuthenticationMethods publickey\nPidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\n\
             PermitOpen 127.0.0.1:*\nSetEnv \"HOME={home}\"\n"
        );
        fs::write(&config, client)?;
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
        let (mut sshd, began) =
            (Self { port, config, server: command.spawn().context("cannot start sshd")? }, Instant::now());
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            let may_come = sshd.server.try_wait()?.is_none() && began.elapsed() < Duration::from_secs(60);
            ensure!(may_come, "sshd did not start: {}", fs::read_to_string(&log)?);
            thread::sleep(Duration::from_millis(20));
        }
        Ok(sshd)
    }

    pub(crate) fn options(&self) -> ssh::Options {
        ssh::Options { ssh_config: Some(self.config.clone()), never_ask: true }
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        drop(self.server.kill().and_then(|()| self.server.wait()));
    }
}
