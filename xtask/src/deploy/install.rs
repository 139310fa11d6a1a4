//! Giving a box a keeper, and renewing the one that it has.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use lenslet::Error;
use lenslet_keeper::protocol::{Content, Greeting, RELEASE, Request, VERSION};

use super::{
    host::{Host, Kind, SERVICE},
    ssh::quote,
};
use crate::{
    firmware,
    package::unit::{self, Unit},
};

const UNIT: &str = "lenslet-keeper.service";
/// A keeper checks its slots before it answers.
const LONGEST_START: Duration = Duration::from_secs(60);

/// Leaves `host` with a keeper of this release or later. `build` gives the program, if it is needed.
pub(super) fn ensure_keeper(host: &mut Host, must_renew: bool, build: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    let patience = if host.kind == Kind::Image { LONGEST_START } else { Duration::ZERO };
    let greeting = match host.poll(patience, |keeper| Ok(Some(keeper.greeting.clone()))) {
        Err(error) if host.kind == Kind::Image || !host.ssh.is_connected() => return Err(error),
        greeting => greeting.ok().flatten(),
    };
    match greeting {
        None => install(host, &build()?),
        Some(greeting) if must_renew || is_older(&greeting) => renew(host, &build()?),
        Some(_) => Ok(()),
    }
}

/// A package's service would hold the camera and the console's port. Stopping it is left to the user, since no
/// rollback could bring it back.
pub(super) fn refuse_package(host: &Host, name: &str) -> Result<()> {
    let name = firmware::plain(name, "-");
    let script = format!(
        "systemctl list-units --plain --no-legend --state=active,activating 'lenslet-{name}.service' \
         'lenslet-{name}@*.service' 2>/dev/null || true"
    );
    let units = if host.kind == Kind::Systemd { host.ssh.run(&script)? } else { String::new() };
    let units: Vec<_> = units.split_whitespace().filter(|word| word.ends_with(".service") && *word != UNIT).collect();
    if !units.is_empty() {
        bail!(Error::input(format!(
            "the package lenslet-{name} runs on the box, and is left alone; run `sudo systemctl disable --now {}` there, \
             and deploy with --settings and a copy of {}/settings.toml",
            units.join(" "),
            unit::settings_folder(&name)
        )));
    }
    Ok(())
}

fn install(host: &mut Host, keeper: &[u8]) -> Result<()> {
    let (program, root) = (&host.program, &host.root);
    let start = match host.kind {
        Kind::Systemd => {
            host.say(&format!("setting up {program} as {UNIT}, with the user `{}` and the folder {root}", unit::USER));
            enable(&unit_text(program, root))
        }
        _ => {
            host.say(&format!("starting a keeper in {root}, without systemd; it will not survive a reboot"));
            format!("{} detach --root {}", quote(program), quote(root))
        }
    };
    let script = format!("{}\n{start}", put(program, &Content::of(keeper)));
    host.ssh.run_with(&host.privileged(&script), keeper).context("cannot set up the keeper")?;
    host.poll(LONGEST_START, |_| Ok(Some(()))).map(drop).context("the keeper does not start")
}

fn renew(host: &mut Host, keeper: &[u8]) -> Result<()> {
    host.say("renewing its keeper, which restarts the firmware");
    let (content, mut client) = (Content::of(keeper), host.keeper()?);
    client.send(Request::Renew(content.clone()))?;
    client.upload(&[keeper])?;
    client.answer::<()>()?;
    // The old one hangs up only as it hands over.
    drop(client.answer::<()>());
    let renewed = host.poll(LONGEST_START, |client| Ok(Some(client.greeting.renewed.clone())))?.flatten();
    if renewed != Some(content.sha256) {
        bail!("the new keeper failed, so the installed one runs again; `lenslet logs` says why");
    }
    Ok(())
}

fn is_older(Greeting { lenslet_keeper, release, .. }: &Greeting) -> bool {
    let numbers = |release: &str| release.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u64>>();
    (*lenslet_keeper, numbers(release)) < (VERSION, numbers(RELEASE))
}

/// A script that makes its input the `program`, if that comes whole and runs.
fn put(program: &str, Content { bytes, sha256 }: &Content) -> String {
    format!(
        r#"set -e; PATH=$PATH:/usr/sbin:/sbin; umask 022; program={}; draft=$program.$$
fail() {{ echo "$1" >&2; exit 1; }}
trap 'rm -f "$draft"' EXIT
mkdir -p "${{program%/*}}"; cat >"$draft"; chmod 755 "$draft"
[ "$(wc -c <"$draft")" -eq {bytes} ] || fail "the keeper was cut short"
! command -v sha256sum >/dev/null || sha256sum <"$draft" | grep -q {sha256} || fail "the keeper fails its checksum"
"$draft" --version >/dev/null || fail "the keeper does not run there; check the board"
sync "$draft" || sync; mv -f "$draft" "$program""#,
        quote(program)
    )
}

/// A script that makes the user, and starts the unit now and at each boot.
fn enable(unit: &str) -> String {
    let (user, file) = (unit::USER, format!("/etc/systemd/system/{UNIT}"));
    format!(
        "for group in video {user}; do getent group $group >/dev/null || groupadd --system $group; done
id {user} >/dev/null 2>&1 || useradd --system --gid {user} --home-dir /nonexistent --shell /usr/sbin/nologin {user}
printf %s {} >{file}.draft; sync {file}.draft || sync; mv -f {file}.draft {file}
systemctl daemon-reload; systemctl --quiet enable {UNIT}; sync; systemctl restart {UNIT}",
        quote(unit)
    )
}

fn unit_text(program: &str, root: &str) -> String {
    let (description, command) =
        ("Lenslet's keeper, and the firmware that it runs", format!("{program} keep --root {root}"));
    Unit { name: SERVICE, description, command: &command, extra: &[] }.text()
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        io::Write,
        process::{Command, Stdio},
    };

    use super::*;

    #[test]
    fn a_keeper_is_put_in_place_only_if_it_is_whole_and_runs() {
        let folder = tempfile::tempdir().unwrap();
        let (program, good) = (folder.path().join("it's new/keeper"), "#!/bin/sh\nexit 0\n");
        for (sent, promised, works) in [("#!/bin", good, false), ("#!/bin/sh\nexit 1\n", "", false), (good, good, true)]
        {
            let content = Content::of(if promised.is_empty() { sent } else { promised }.as_bytes());
            let mut shell = Command::new("sh");
            shell.args(["-c", &put(program.to_str().unwrap(), &content)]).stdin(Stdio::piped()).stderr(Stdio::null());
            let mut shell = shell.spawn().unwrap();
            shell.stdin.take().unwrap().write_all(sent.as_bytes()).unwrap();
            assert_eq!(shell.wait().unwrap().success(), works);
            assert_eq!(fs::read_dir(program.parent().unwrap()).unwrap().count(), usize::from(works));
        }
    }

    #[test]
    fn only_an_older_keeper_is_renewed() {
        let is_old = |lenslet_keeper, release: &str| {
            is_older(&Greeting { lenslet_keeper, release: release.into(), renewed: None })
        };
        assert!(is_old(VERSION, "0.0.10") && is_old(VERSION - 1, "99.0.0"));
        assert!(!is_old(VERSION, RELEASE) && !is_old(VERSION, "10.0.0") && !is_old(VERSION + 1, "0.0.0"));
    }
}
