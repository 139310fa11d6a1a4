//! What trials with a broker need: a folder with certificates and a password, firmware, and processes that end with them.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use lenslet_settings::Document;
use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    board::Board,
    checkout, compiler, firmware,
    process::{Guard, Patience, is_on_path},
    tools::Tool,
};

const OPENSSL: Tool =
    Tool { purpose: "to make test certificates", packages: &["openssl"], is_present: || is_on_path("openssl") };

const PATIENCE: Patience = Patience { limit: Duration::from_secs(240), pause: Duration::from_millis(20) };
pub(crate) const USER: &str = "lenslet";
pub(crate) const PASSWORD: &str = "only-for-this-trial";
pub(super) const WRONG_PASSWORD: &str = "not-that-secret";

/// Builds a config, or a Rust `main`. Each is built with both clients, so that the trials share all their crates.
pub(crate) fn build(file: &str) -> Result<PathBuf> {
    let (path, board) = (checkout().join(file), Board { cores: 2, ..Board::this_machine() });
    let main = match file.ends_with(".rs") {
        true => fs::read_to_string(&path)?,
        false => compiler::compile(&Document::read(&path)?, board.clone())?.rust(),
    };
    let (name, options) =
        (path.file_stem().unwrap_or_default(), firmware::Options { cameras: false, must_be_static: false });
    let main = format!("{main}// Features go by these words: <Amqp <Mqtt\n");
    firmware::build_source(&format!("trial-{}", name.display()), &path, &main, &board, options)
}

pub(crate) struct Site {
    folder: TempDir,
    /// The variables that lead firmware to the trial's own broker.
    pub(super) environment: Vec<(&'static str, String)>,
}

impl Site {
    /// It has `ca.pem`, which signed `server.pem` and `client.pem`, and `stranger.pem`, which signed nothing.
    pub(crate) fn new() -> Result<Self> {
        OPENSSL.ensure()?;
        let site = Self { folder: tempfile::tempdir()?, environment: Vec::new() };
        let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        for (name, more) in [("ca", ""), ("stranger", ""), ("server", signed), ("client", signed)] {
            let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
            site.ask("openssl", &format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"))?;
        }
        fs::write(site.path("password"), format!("{PASSWORD}\n"))?;
        fs::write(site.path("wrong"), WRONG_PASSWORD)?;
        Ok(site)
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace()).current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    /// What a program prints. It must succeed.
    pub(super) fn ask(&self, program: &str, arguments: &str) -> Result<Vec<u8>> {
        let output = self.command(program, arguments).output().with_context(|| format!("cannot start {program}"))?;
        ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    }

    /// Starts `command`, with its messages in `NAME.log`.
    pub(crate) fn spawn(&self, name: &str, command: &mut Command) -> Result<Running> {
        let log = self.path(format!("{name}.log"));
        let file = File::create(&log)?;
        let child =
            command.stdout(file.try_clone()?).stderr(file).spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Running { child: Guard(child), log })
    }

    /// Starts firmware, with its results in the folder `name`, and a pipe for `--input -`.
    pub(super) fn start(&self, name: &str, program: &Path, flags: &str) -> Result<Running> {
        let mut command = self.command(program, &format!("--listen off --out {name} {flags}"));
        self.spawn(name, command.envs(self.environment.clone()).stdin(Stdio::piped()))
    }

    /// Runs firmware that must succeed, and returns its messages.
    pub(super) fn run(&self, name: &str, program: &Path, flags: &str) -> Result<String> {
        self.start(name, program, flags)?.finish()
    }

    /// Runs firmware that must be refused, for a reason with these `words` and no password.
    pub(super) fn refuses(&self, program: &Path, flags: &str, words: &str) -> Result<()> {
        let mut running = self.start("refused", program, flags)?;
        let (code, log) = (running.wait()?, running.log());
        ensure!(
            code == Some(2) && log.contains(words),
            "{flags} should fail with {words:?}, but gave {code:?}:\n{log}"
        );
        ensure!(!log.contains(PASSWORD) && !log.contains(WRONG_PASSWORD), "a password was logged:\n{log}");
        Ok(())
    }

    /// The whole lines of a file of JSON.
    pub(super) fn lines(&self, name: &str) -> Vec<Value> {
        parse_lines(&fs::read(self.path(name)).unwrap_or_default())
    }

    pub(super) fn count_lines(&self, name: &str) -> usize {
        fs::read(self.path(name)).unwrap_or_default().iter().filter(|&&byte| byte == b'\n').count()
    }

    /// The end of each log, for a failure.
    pub(crate) fn logs(&self) -> String {
        let files = fs::read_dir(self.folder.path()).into_iter().flatten().flatten().map(|entry| entry.path());
        let end = |path: PathBuf| {
            let log = fs::read_to_string(&path).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            format!("--- {}\n{}\n", path.display(), lines[lines.len().saturating_sub(8)..].join("\n"))
        };
        files.filter(|path| path.extension().is_some_and(|extension| extension == "log")).map(end).collect()
    }
}

pub(crate) fn parse_lines(bytes: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(bytes).into_iter().map_while(Result::ok).collect()
}

/// A process, which is killed when this is dropped.
pub(crate) struct Running {
    pub(crate) child: Guard,
    log: PathBuf,
}

impl Running {
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub(crate) fn says(&self, words: &str) -> Result<()> {
        wait_until(&format!("{} has {words:?}", self.log.display()), || self.log().contains(words))
    }

    pub(crate) fn signal(&self, signal: Signal) -> Result<()> {
        self.child.signal(signal)
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.has_ended()
    }

    pub(crate) fn wait(&mut self) -> Result<Option<i32>> {
        wait_until(&format!("the process of {} ends", self.log.display()), || self.has_ended())?;
        Ok(self.child.wait()?.code())
    }

    /// Ends its input, and waits for it to succeed. Returns its messages.
    pub(super) fn finish(mut self) -> Result<String> {
        self.child.stdin = None;
        ensure!(self.wait()? == Some(0), "a process failed:\n{}", self.log());
        Ok(self.log())
    }

    pub(crate) fn stop(self) -> Result<String> {
        self.signal(Signal::TERM)?;
        self.finish()
    }

    /// Waits for a server to listen.
    pub(super) fn listens(&mut self, port: u16) -> Result<()> {
        wait_until("the server listens", || self.has_ended() || TcpStream::connect(("127.0.0.1", port)).is_ok())?;
        ensure!(!self.has_ended(), "a server did not start:\n{}", self.log());
        Ok(())
    }
}

/// Ports on loopback. They are below those that the system hands out, so they stay free while a broker restarts.
pub(super) fn free_ports<const N: usize>() -> Result<[u16; N]> {
    let first = 20_000 + (std::process::id() % 1000) as u16 * 10;
    let free = (first..32_000).filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok());
    free.take(N).collect::<Vec<_>>().try_into().ok().context("there are no free ports")
}

pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) -> Result<()> {
    PATIENCE.wait_until(what, || Ok(condition()))
}
