//! The life of the road's .deb and tarball, in a throwaway copy of this machine that has no checkout and no Rust.

mod sandbox;
mod service;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use rustix::process::geteuid;

use self::{sandbox::Sandbox, service::Service};
use super::{Flags, doctor, package};
use crate::{
    board::Board,
    checkout,
    deploy::sshd::Sshd,
    firmware,
    process::is_on_path,
    tools::{self, Tool},
};

const SYSTEMD: Tool =
    Tool { purpose: "to verify units", packages: &["systemd"], is_present: || is_on_path("systemd-analyze") };

const CURL: Tool = Tool { purpose: "to ask a console", packages: &["curl"], is_present: || is_on_path("curl") };

const SETTINGS: &str = "/etc/lenslet/road/settings.toml";
const ENABLED: &str = "/etc/systemd/system/multi-user.target.wants/lenslet-road.service";
const RESULTS: &str = "/var/lib/lenslet/road/out/demo-run/road.jsonl";

/// How one kind of package is handled, as shell commands.
struct Kind {
    name: &'static str,
    /// Of the file `$file`.
    install: &'static str,
    remove: &'static str,
    purge: &'static str,
}

const KINDS: [Kind; 2] = [
    Kind {
        name: ".deb",
        install: "dpkg --install --refuse-downgrade --skip-same-version $file",
        remove: "dpkg --remove lenslet-road",
        purge: "dpkg --purge lenslet-road",
    },
    Kind {
        name: "tarball",
        install: "cd $(mktemp -d); umask 077; tar -xf $file; */install",
        remove: "/usr/lib/lenslet/road/uninstall",
        purge: "/usr/lib/lenslet/road/uninstall --purge",
    },
];

pub(crate) fn trial(_quick: bool) -> Result<()> {
    if !cfg!(target_os = "linux") || !geteuid().is_root() || !is_on_path("dpkg") {
        eprintln!("warning: the packages' trial is skipped: it needs root on Debian, for its namespaces");
        return Ok(());
    }
    [SYSTEMD, CURL, tools::IP].iter().try_for_each(Tool::ensure)?;
    let pipeline = firmware::plan_own("configs/road.toml", Board::this_machine())?;
    let work = tempfile::tempdir()?;
    let make = |folder: &str, version: Option<&str>| {
        let flags = Flags { out: work.path().join(folder), version: version.map(String::from), ..Flags::default() };
        package(&pipeline, &flags).map(|mut nodes| nodes.remove(0))
    };
    let (old, again, new) = (make("old", None)?, make("again", None)?, make("new", Some("1.0"))?);

    let rust = [".cargo", ".rustup"].map(|folder| env::home_dir().unwrap_or_default().join(folder));
    for (index, kind) in KINDS.iter().enumerate() {
        ensure!(fs::read(&old[index])? == fs::read(&again[index])?, "packaging again gave another {}", kind.name);
        let sandbox = Sandbox::new(&[checkout(), &rust[0], &rust[1]])?;
        live(&sandbox, kind, [&old[index], &new[index]])?;
        println!("The {} is reproducible, and installs, runs, upgrades, is removed and is purged", kind.name);
    }
    doctor_examines_a_box(work.path())
}

/// The box is this machine, so it suits its own board and not one of another architecture.
fn doctor_examines_a_box(folder: &Path) -> Result<()> {
    let sshd = Sshd::start(folder)?;
    let (host, ssh) = (Some(Sshd::HOST.to_owned()), sshd.options());
    let examine = |board: Option<&str>| {
        doctor::Command { host: host.clone(), board: board.map(String::from), ssh: ssh.clone() }.run()
    };
    examine(None)?;
    let foreign = if cfg!(target_arch = "x86_64") { "pi4" } else { "x86-64" };
    ensure!(examine(Some(foreign)).is_err(), "the doctor takes this machine for a {foreign}");
    drop(sshd);
    ensure!(examine(None).is_err(), "the doctor passes a box that is off");
    println!("The doctor passes a good box, and neither a wrong board nor a box that is off");
    Ok(())
}

fn live(sandbox: &Sandbox, kind: &Kind, [old, new]: [&PathBuf; 2]) -> Result<()> {
    let install = |file: &Path| {
        fs::copy(file, sandbox.path("/tmp/package"))?;
        sandbox.run(&format!("file=/tmp/package; {}", kind.install))
    };
    let said = install(old)?;
    ensure!(said.contains("--cameras"), "it does not say how to pick a camera:\n{said}");
    sandbox.run(&format!("test -L {ENABLED}; test $(stat -c %U:%a /etc/lenslet/road.env) = root:600"))?;
    let notices = sandbox.run("cat /usr/share/doc/lenslet-road/copyright")?;
    for words in ["GNU C library", "Independent JPEG Group", "\n  jpeg-encoder ", "Permission is hereby granted"] {
        ensure!(notices.contains(words), "its copyright file lacks `{words}`");
    }
    ensure!(!notices.contains("/.cargo/") && !notices.contains("registry+"), "its copyright file names a place");
    check_units(sandbox)?;
    runs_the_road(sandbox)?;
    instances_run_side_by_side(sandbox)?;

    // The site's choices, and its data, must outlast both an upgrade and a removal.
    let site = || sandbox.run("find /etc/lenslet /var/lib/lenslet -type f | sort | xargs sha256sum");
    sandbox
        .run(&format!("rm {ENABLED}; echo LENSLET_LOG=info >>/etc/lenslet/road.env; echo >/usr/bin/lenslet-road"))?;
    let before = site()?;
    install(new)?;
    ensure!(site()? == before, "the upgrade changed the site");
    sandbox.run(&format!("test ! -L {ENABLED}; lenslet-road --check"))?;
    sandbox.run(kind.remove)?;
    ensure!(site()? == before, "the removal changed the site");
    ensure!(leftovers(sandbox, "/usr")?.is_empty(), "the removal left {}", leftovers(sandbox, "/usr")?);

    install(new)?;
    Service::start(sandbox, "")?.stop()?;
    sandbox.run(&format!("echo superpixels.count = 9999 >{SETTINGS}"))?;
    let said = sandbox.run(kind.remove).and_then(|_| install(new))?;
    ensure!(said.contains("settings.toml:1") && said.contains("not started"), "bad settings went unnoticed:\n{said}");

    sandbox.run(&format!("systemctl --root=/ enable lenslet-road@north; {}", kind.purge))?;
    let left = leftovers(sandbox, "/usr /etc /var/lib")?;
    ensure!(left.is_empty(), "the purge left {left}");
    Ok(())
}

fn leftovers(sandbox: &Sandbox, folders: &str) -> Result<String> {
    sandbox.run(&format!("find {folders} -maxdepth 4 -name '*lenslet*'"))
}

fn check_units(sandbox: &Sandbox) -> Result<()> {
    for unit in ["lenslet-road.service", "lenslet-road@north.service"] {
        // It succeeds despite keys that it does not know, so it must be silent too.
        let said = sandbox.run(&format!("systemd-analyze verify {unit}"))?;
        ensure!(!said.contains("lenslet"), "systemd-analyze says of {unit}:\n{said}");
    }
    let review = "systemd-analyze security --offline=true --threshold=20 /usr/lib/systemd/system/lenslet-road.service";
    println!("{}", sandbox.run(review)?.trim().lines().last().unwrap_or_default());
    Ok(())
}

fn runs_the_road(sandbox: &Sandbox) -> Result<()> {
    let service = Service::start(sandbox, "")?;
    service.await_log("road found")?;
    service.save(r#"{"superpixels.count": 60}"#)?;
    sandbox.run(&format!("grep 'count = 60' {SETTINGS}"))?;
    service.reload()?;
    service.await_log("settings read again")?;
    service.stop()?;
    sandbox.run(&format!("test $(stat -c %U {RESULTS}) = lenslet; grep -qF '[[[' {RESULTS}")).map(drop)
}

/// One of them has no camera, and must feed the watchdog all the same.
fn instances_run_side_by_side(sandbox: &Sandbox) -> Result<()> {
    sandbox.run(
        "/usr/lib/lenslet/road/prepare north; ! /usr/lib/lenslet/road/prepare ../north || exit 1
         echo 'camera.input = \"/dev/video7\"' >>/etc/lenslet/road@north/settings.toml",
    )?;
    let (north, south) = (Service::start(sandbox, "north")?, Service::start(sandbox, "south")?);
    for (service, address) in [(&north, "127.0.0.1:8651"), (&south, "127.0.0.1:8652")] {
        ensure!(service.greeting.contains(address), "its console is not at {address}: {}", service.greeting);
    }
    for _ in 0..3 {
        ensure!(north.beat()? == 0, "frames came from no camera");
    }
    south.await_log("road found")?;
    [north, south].into_iter().try_for_each(Service::stop)
}
