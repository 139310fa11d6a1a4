//! Any text, as a fleet's file.

use super::{fleet::Fleet, ssh};
use crate::fuzz::parsers::kit::{Folder, Parser, seeds};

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
