//! Stories of several boxes.

use std::fs;

use anyhow::{Result, ensure};
use lenslet_link::Key;
use rustix::process::Signal;

use super::{
    cable::Cable,
    rig::{PATIENCE, Rig, config},
    single::{UNPLUGGED, current},
};
use crate::{console::client::Client, process};

const FLAGS: &str = "--trial 2 --min-rate 10";

fn head(name: &str) -> String {
    format!("version = 1\nconfig = {:?}\nboard = 'board.toml'\nenvironment = 'environment'\n", config(name))
}

pub(super) fn fleet(rig: &Rig) -> Result<()> {
    let cable = Cable::to(rig.sshd.port)?;
    let write = |shared: &str| {
        let north = format!("[boxes.north]\nhost = 'box:{}'\nroot = 'root-north'\n", cable.port);
        rig.write(
            "fleet.toml",
            &format!("{}{shared}\n{north}[boxes.south]\nhost = 'inner'\nroot = 'root-south'\n", head("first")),
        )
    };
    let deploy = format!("deploy fleet.toml {FLAGS}");
    write("")?;
    cable.plug(false);
    rig.expect(&deploy, 1, &["north: skipped", "1 updated, 0 unchanged, 1 skipped"])?;
    rig.expect("status", 1, &["unreachable", "running"])?;
    cable.plug(true);
    let south = rig.await_running("root-south", false, current)?.pid;
    rig.expect(&deploy, 0, &["1 updated, 1 unchanged, 0 skipped"])?;
    write("settings.camera.input = '/nowhere/clip.y4m'")?;
    rig.expect(&deploy, 1, &["stopped at north, before south", "rolled back"])?;
    ensure!(rig.await_running("root-south", false, current)?.pid == south, "a box was restarted for nothing");

    let mut console = rig.start("console fleet.toml --only north")?;
    let client = Client::new(&console.await_line("north: http://")?, None, PATIENCE.limit)?;
    for (method, route, json) in [("PATCH", "/api/values", r#"{"camera.rotate": "180"}"#), ("POST", "/api/save", "{}")]
    {
        let (status, answer) = client.send(method, route, json)?;
        ensure!(status == 200, "{route} gave {status}: {}", String::from_utf8_lossy(&answer));
    }
    console.await_line("Ctrl-C")?;
    console.process.signal(Signal::TERM)?;
    console.expect(0, &[])?;
    rig.expect("status", 0, &["settings were edited on the box"])?;

    let (deploy, settings) =
        (format!("{deploy} --only north"), || anyhow::Ok(fs::read_to_string(rig.settings("root-north")?)?));
    write("settings.camera.flip = 'vertical'")?;
    rig.expect(&deploy, 0, &["keeping an edit on the box: `camera.rotate` is \"180\"", "(0.0 MB)"])?;
    ensure!(settings()?.contains("180") && settings()?.contains("vertical"), "the settings were not merged");
    write("settings.camera = { flip = 'vertical', rotate = '90' }")?;
    rig.expect(&deploy, 2, &["`camera.rotate` is \"180\" on the box, and \"90\" here", "--keep-edits"])?;
    rig.expect(&format!("{deploy} --overwrite-edits"), 0, &["overwriting an edit"])?;
    ensure!(settings()?.contains("90"), "the edit was not overwritten");

    rig.expect("rollback", 2, &["--all"])?;
    rig.expect("logs", 0, &["north 20", "south 20"])?;
    rig.expect("fetch --out collected", 0, &[])?;
    ensure!(
        ["north", "south"].iter().all(|name| rig.path("collected").join(name).join("demo-run/counts.jsonl").exists())
    );
    Ok(())
}

pub(super) fn nodes(rig: &Rig) -> Result<()> {
    let address = process::free_addresses(1)?[0];
    let write = |settings: &str| {
        let hub = format!("[boxes.hub]\nhost = 'box'\nroot = 'root-hub'\nnode = 'hub'\naddress = '{address}'\n");
        let eye = "[boxes.eye]\nhost = 'box'\nroot = 'root-eye'\nnode = 'eye'\n";
        rig.write("site.toml", &format!("{}settings.nodes.key_file = 'site.key'\n{hub}{eye}{settings}", head("nodes")))
    };
    let (deploy, bytes) = (format!("deploy site.toml {FLAGS}"), || {
        fs::metadata(rig.path("root-hub/out/counts.jsonl")).map_or(0, |about| about.len())
    });
    write("")?;
    for _ in ["a first key", "a new key, which breaks the link until both have it"] {
        drop(fs::remove_file(rig.path("site.key")));
        Key::generate()?.save(&rig.path("site.key"))?;
        rig.expect(&deploy, 0, &["2 updated"])?;
        let before = bytes();
        PATIENCE.wait_until("the hub records the camera's frames", || Ok(bytes() > before))?;
    }
    // The hub is held to what its link brought.
    rig.await_running("root-hub", false, current)?;
    let elsewhere = process::free_addresses(1)?[0];
    write(&format!("[boxes.hub.settings]\nnodes.hub.listen = '{elsewhere}'"))?;
    rig.expect(&format!("{deploy} --only hub"), 1, &["rolled back", "`camera.newest@hub`"])?;
    write(&format!("settings.camera.input = '{UNPLUGGED}'"))?;
    rig.expect(&format!("{deploy} --only eye"), 1, &["rolled back", "--min-rate 0"]).map(drop)
}
