//! A throwaway copy of this machine: an overlay on its root, in namespaces of its own. Nothing reaches the real one.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// Takes the folder to work in, and those to hide. It lasts until its input closes, and all that runs in it ends then.
const KEEP: &str = r#"
mount -t tmpfs sandbox "$1"
cd "$1"
shift
mkdir upper work root
mount -t overlay sandbox -o lowerdir=/,upperdir=upper,workdir=work root
for folder in "$@" /run /tmp; do [ ! -d "root$folder" ] || mount -t tmpfs hidden "root$folder"; done
mount -t proc proc root/proc
mount -t tmpfs devices root/dev
for device in null zero urandom; do touch root/dev/$device; mount --bind /dev/$device root/dev/$device; done
ip link set lo up
exec chroot root sh -c 'echo ready; read -r _'
"#;

pub(super) struct Sandbox {
    keeper: Child,
    /// Its first process, by its number outside.
    first: String,
    _folder: TempDir,
}

impl Sandbox {
    pub(super) fn new(hidden: &[&Path]) -> Result<Self> {
        let (folder, mut command) = (tempfile::tempdir()?, Command::new("unshare"));
        command.args(["--mount", "--net", "--pid", "--fork", "sh", "-euc", KEEP, "sh"]).arg(folder.path()).args(hidden);
        let mut keeper =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start unshare")?;
        let mut line = String::new();
        BufReader::new(keeper.stdout.take().context("unshare has no output")?).read_line(&mut line)?;
        ensure!(line == "ready\n", "cannot make an overlay in a namespace; the reason is above");
        let parent = keeper.id().to_string();
        let is_child = |process: &PathBuf| {
            let status = std::fs::read_to_string(process.join("status")).unwrap_or_default();
            status.lines().any(|line| line.strip_prefix("PPid:").is_some_and(|id| id.trim() == parent))
        };
        let first = std::fs::read_dir("/proc")?.flatten().map(|entry| entry.path()).find(is_child);
        let first = first.context("the sandbox has gone")?.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { keeper, first, _folder: folder })
    }

    /// The way to its `path` from outside.
    pub(super) fn path(&self, path: &str) -> PathBuf {
        format!("/proc/{}/root{path}", self.first).into()
    }

    /// A shell in it, as root, with only the system's own programs on its path.
    pub(super) fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--target", &self.first, "--mount", "--net", "--pid", "--root", "--wd", "sh", "-euc", script]);
        command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").stdin(Stdio::null());
        command
    }

    /// All that `script` prints. It must succeed.
    pub(super) fn run(&self, script: &str) -> Result<String> {
        let output = self.shell(&format!("exec 2>&1\n{script}")).output()?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "this failed:\n{script}\nIt said:\n{text}");
        Ok(text)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // This closes its input first.
        drop(self.keeper.wait());
    }
}
