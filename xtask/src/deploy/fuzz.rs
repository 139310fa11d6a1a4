//! Any text, as a fleet's file, and as the settings that a box has.

use std::path::Path;

use lenslet_settings::Document;

use super::{
    fleet::Fleet,
    settings::{Edits, Settings},
    ssh,
};
use crate::fuzz::parsers::{
    ROAD,
    kit::{Folder, Parser, seeds, text},
};

pub(crate) const FLEET: Parser = ("settings/fleet", fleet, || {
    seeds(["version = 1\nconfig = 'a.toml'\nboard = 'pi4'\nsettings.camera.rotate = '90'\n[boxes]\n\
            a = { host = 'me@a:22', node = 'eye', site = 'north', root = '/a' }\n\
            [boxes.b]\nhost = 'ssh://[::1]'\naddress = 'hub.example'\nenvironment = 'b.env'\n"])
});

fn fleet(bytes: &[u8]) -> bool {
    let Ok(fleet) = Fleet::read(&Folder::new().file("fleet.toml", bytes)) else { return false };
    for place in fleet.boxes.iter().map(|member| &member.place) {
        assert!(ssh::check_host(&place.host).is_ok() && !place.host.starts_with('-'), "ssh would take it for a flag");
        assert!(!place.name.starts_with('.') && !place.name.contains('/'), "it is also a folder's name");
    }
    true
}

pub(crate) const SETTINGS: Parser = ("settings/deployed", settings, || {
    seeds(["version = 1\ncamera.input = 'rtsp://me:pw@a/'\ngone = { key = [1, 2] }\n[superpixels]\nslic.count = 7e1\n"])
});

/// A deploy writes them to the box again, where they must mean the same.
fn settings(bytes: &[u8]) -> bool {
    let read = |text: &str| ROAD.with(|(_, road)| Settings::of_box(&Document::new(Path::new(""), text), road).ok());
    let (text, none) = (text(bytes), Settings::default());
    drop(Settings::as_written(&text));
    let Some(on_box) = read(&text) else { return false };
    let merged = none.merge(&none, &on_box, Edits::Keep).settings;
    assert_eq!(read(&merged.to_file()), Some(on_box));
    true
}
