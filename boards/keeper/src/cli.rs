//! The keeper's command line.

use std::{
    env,
    ffi::OsString,
    io::{self, BufReader, Read, Write},
    net::Shutdown,
    os::unix::{net::UnixStream, process::CommandExt},
    path::Path,
    process::{Command, ExitCode, Stdio},
    thread,
};

use serde::de::DeserializeOwned;

use crate::{
    daemon::{self, SOCKET},
    protocol::{self, Envelope, Greeting, Line, RELEASE, Request, VERSION},
};

const USAGE: &str = "\
Usage: lenslet-keeper COMMAND --root DIR

  keep [--factory DIR]  Run the firmware in DIR, and take updates
  detach                The same, in a session of its own
  status                Print how it is, as JSON
  logs                  Print its latest lines
  relay                 Join standard input and output to it, for `lenslet deploy`";

/// Exits with 2 for a bad command line, and with 1 for any other failure.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let command = arguments.first().and_then(|word| word.to_str()).unwrap_or_default();
    let flags = arguments.get(1..).unwrap_or_default();
    let flag = |name: &str| flags.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| Path::new(&pair[1]));
    let is_understood = flags.len() == 2 * ["--root", "--factory"].into_iter().filter_map(flag).count();
    let root = flag("--root").filter(|_| is_understood);
    let outcome = match (command, root) {
        ("--version", _) => writeln!(io::stdout(), "lenslet-keeper {RELEASE}"),
        ("keep", Some(root)) => daemon::keep(root, flag("--factory")),
        ("detach", Some(root)) => detach(root),
        ("status", Some(root)) => enter(root).and_then(|()| writeln!(io::stdout(), "{:#}", status()?)),
        ("logs", Some(root)) => enter(root).and_then(|()| logs()),
        ("relay", Some(root)) => enter(root).and_then(|()| relay()),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {}: {error}", root.unwrap_or(Path::new("lenslet-keeper")).display());
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Of the keeper in the working folder, with whatever keys a newer one adds.
pub(crate) fn status() -> io::Result<serde_json::Value> {
    ask(Request::Status)
}

/// For a box with no service manager. A shell stands in for one, and starts a keeper that fails again.
fn detach(root: &Path) -> io::Result<()> {
    const AGAIN: &str = r#"until "$0" keep --root "$1" || "$0" status --root "$1" || [ ! -x "$0" ]; do sleep 1; done"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", AGAIN]).arg(env::current_exe()?).arg(std::path::absolute(root)?).current_dir("/");
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { shell.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    shell.spawn().map(drop)
}

fn logs() -> io::Result<()> {
    let lines: Vec<Line> = ask(Request::Logs { lines: usize::MAX, follow: false })?;
    lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", line.text))
}

/// It understands nothing of what passes, so the installed program can relay for any renewed one.
fn relay() -> io::Result<()> {
    let stream = connect()?;
    let mut inward = stream.try_clone()?;
    thread::Builder::new().spawn(move || {
        drop(pass(io::stdin(), &mut inward));
        drop(inward.shutdown(Shutdown::Write));
    })?;
    pass(&stream, io::stdout())
}

fn pass(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            bytes => to.write_all(&buffer[..bytes]).and_then(|()| to.flush())?,
        }
    }
}

fn ask<T: DeserializeOwned>(request: Request) -> io::Result<T> {
    let mut stream = BufReader::new(connect()?);
    protocol::receive::<Greeting>(&mut stream)?;
    protocol::send(stream.get_mut(), &Envelope { version: VERSION, request })?;
    protocol::receive::<Result<T, String>>(&mut stream)?.map_err(io::Error::other)
}

fn enter(root: &Path) -> io::Result<()> {
    env::set_current_dir(root).map_err(explain)
}

fn connect() -> io::Result<UnixStream> {
    UnixStream::connect(SOCKET).map_err(explain)
}

fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => io::Error::other("no keeper runs there"),
        _ => error,
    }
}
