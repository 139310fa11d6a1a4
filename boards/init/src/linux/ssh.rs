//! Dropbear, for root's keys alone. The image has no password.

use std::{
    convert::Infallible,
    fs::{self, File},
    os::unix::process::CommandExt,
};

use anyhow::Result;

use super::{
    KEPT,
    log::{attempt, say},
    read, system,
};
use crate::{card::Card, paths};

pub(super) fn serve(card: &Card) -> Result<Infallible> {
    // The image's own keys always count, so that no edit of the card locks its owner out.
    fs::create_dir_all("/root/.ssh")?;
    let keys = format!("{}\n{}\n", read(paths::KEYS), card.ssh_keys.join("\n"));
    system::write_secret("/root/.ssh/authorized_keys", keys)?;

    let key = match attempt("keep the ssh host key", host_key(KEPT)) {
        Some(key) => key,
        None => host_key("/run/lenslet")?,
    };
    let mut dropbear = system::command("dropbear");
    // In the foreground, with no passwords, noticing dead peers, and with a window that suits uploads.
    Err(dropbear.args(["-F", "-E", "-s", "-K", "30", "-W", "1048576", "-r", &key]).exec().into())
}

/// The file of the key in `folder`, which is made if there is no sound one.
fn host_key(folder: &str) -> Result<String> {
    let (key, partial) = (format!("{folder}/ssh_host_key"), format!("{folder}/ssh_host_key.partial"));
    let describe = || system::run(&format!("dropbearkey -y -f {key}"));
    let description = describe().or_else(|_| {
        drop(fs::remove_file(&partial));
        system::run(&format!("dropbearkey -t ed25519 -f {partial}"))?;
        drop(fs::remove_file(format!("{partial}.pub")));
        File::open(&partial)?.sync_all()?;
        fs::rename(&partial, &key)?;
        File::open(folder)?.sync_all()?;
        describe()
    })?;
    let fingerprint = description.lines().find_map(|line| line.strip_prefix("Fingerprint: "));
    say(format_args!("the ssh host key is {}", fingerprint.unwrap_or_default()));
    Ok(key)
}
