//! What a package holds. The .deb and the tarball put the same files in the same places.

use std::{fs, io, path::Path};

use super::{
    Carried, Label,
    archive::{self, File},
    unit::{self, Unit},
};
use crate::{
    compiler::Pipeline,
    firmware::{Input, has_clients},
};

pub(super) struct Contents {
    pub(super) label: Label,
    /// How to leave the demo scene, if a source still shows it.
    pub(super) advice: Option<String>,
    files: Vec<File>,
    board: String,
    /// Debian's packages that it cannot do without.
    depends: String,
}

/// Where the files that the config names go.
pub(super) fn carried_folder(name: &str) -> String {
    format!("/usr/share/lenslet/{name}")
}

impl Contents {
    /// For the `firmware` of one `node` of `pipeline`, or of all of it.
    pub(super) fn new(
        pipeline: &Pipeline,
        node: Option<&str>,
        label: Label,
        firmware: &Path,
        carried: &Carried,
        copyright: String,
    ) -> io::Result<Self> {
        let (name, package, inputs) = (label.name.clone(), label.package(), Input::all(&pipeline.blueprint(), node));
        let firmware = fs::read(firmware)?;
        let board = &pipeline.board;
        let libraries = board.dynamic.then(|| format!(", libc6 (>= 2.{}), libgcc-s1", newest_glibc(&firmware)));
        // Clients trust the system's certificates.
        let roots = if has_clients(&carried.rust) { ", ca-certificates" } else { "" };
        let mut contents = Self {
            advice: inputs.iter().find(|input| input.is_demo()).map(|input| advice(&name, &input.source)),
            board: if board.target.is_some() { board.name.clone() } else { label.architecture.into() },
            depends: format!("passwd{roots}{}", libraries.unwrap_or_default()),
            files: Vec::new(),
            label,
        };
        contents.files = vec![
            File::program(&format!("/usr/bin/{package}"), firmware),
            contents.script(&format!("/usr/lib/lenslet/{name}/prepare"), include_str!("scripts/prepare.sh")),
            File::plain(&format!("/usr/lib/systemd/system/{package}.service"), service(&name, false)),
            File::plain(&format!("/usr/lib/systemd/system/{package}@.service"), service(&name, true)),
            File::plain(
                &format!("{}/settings.toml", carried_folder(&name)),
                first_settings(&inputs, &pipeline.nodes()),
            ),
            File::plain(&format!("/usr/share/doc/{package}/README"), readme(&name)),
            File::plain(&format!("/usr/share/doc/{package}/copyright"), copyright),
        ];
        contents.files.extend(carried.files.iter().map(|(place, bytes)| File::plain(place, bytes.clone())));
        Ok(contents)
    }

    pub(super) fn deb(&self) -> io::Result<Vec<u8>> {
        let Self { label: label @ Label { name, architecture, .. }, board, depends, .. } = self;
        let (package, version) = (label.package(), label.version());
        let kilobytes: usize = self.files.iter().map(|file| file.bytes.len().div_ceil(1024)).sum();
        let control = format!(
            "Package: {package}\nVersion: {version}\nArchitecture: {architecture}\nMaintainer: Lenslet <root@localhost>\n\
             Installed-Size: {kilobytes}\nDepends: {depends}\nRecommends: ffmpeg\nSection: video\nPriority: optional\n\
             Description: camera pipeline {name}, for {board}\n Firmware compiled by Lenslet {}, as a systemd service.\n",
            env!("CARGO_PKG_VERSION")
        );
        let control = [
            File::plain("control", control),
            self.script("postinst", include_str!("scripts/postinst.sh")),
            self.script("prerm", include_str!("scripts/prerm.sh")),
            self.script("postrm", include_str!("scripts/postrm.sh")),
        ];
        archive::deb(&control, &self.files, self.seconds())
    }

    pub(super) fn tarball(&self) -> io::Result<Vec<u8>> {
        let own = [
            self.script("install", include_str!("scripts/install.sh")),
            self.script("uninstall", include_str!("scripts/uninstall.sh")),
            File::plain("README", readme(&self.label.name)),
        ];
        let files = self.files.iter().map(|file| file.clone().under("files")).chain(own);
        archive::tar_gz(&files.map(|file| file.under(&self.label.file_stem())).collect::<Vec<_>>(), self.seconds())
    }

    /// Each stands alone, because dpkg runs some when no other file of the package is there.
    fn script(&self, path: &str, body: &str) -> File {
        let (name, advice) = (&self.label.name, self.advice.as_deref().unwrap_or_default());
        let common = include_str!("scripts/common.sh");
        File::program(path, format!("#!/bin/sh\nname={name}\nadvice='{advice}'\n{common}\n{body}"))
    }

    fn seconds(&self) -> u64 {
        self.label.time.as_second().unsigned_abs()
    }
}

fn service(name: &str, is_template: bool) -> String {
    let (site, instance) = if is_template { (format!("{name}@%i"), " %i") } else { (name.into(), "") };
    let unit = Unit {
        name: &site,
        description: &format!("Lenslet pipeline {site}"),
        command: &format!("/usr/bin/lenslet-{name} {}", unit::firmware_flags(&site)),
        extra: &[&format!("ExecStartPre=+/usr/lib/lenslet/{name}/prepare{instance}")],
    };
    unit.text()
}

fn first_settings(inputs: &[Input], nodes: &[&str]) -> String {
    let mut text = "# This site's values. They win over those of the config, and upgrades keep them.\n".to_owned();
    text.extend(inputs.iter().map(|input| format!("\n#[{}]\n#input = \"camera:\"\n", input.source)));
    if nodes.len() > 1 {
        text += "\n# The key from `lenslet keygen`, and the addresses of the nodes that others dial: the same on every box.\n";
        text += "#[nodes]\n#key_file = \"/etc/lenslet/site.key\"\n";
        text.extend(nodes.iter().map(|node| format!("#{node}.address = \"HOST:7411\"\n")));
    }
    text
}

/// It goes between single quotes in scripts.
fn advice(name: &str, source: &str) -> String {
    format!(
        "lenslet-{name} shows the demo scene until it is given a camera. On the box:
  sudo lenslet-{name} --cameras    lists them, each with a line to paste
  sudoedit {}/settings.toml    takes that line, under [{source}]
  sudo systemctl restart lenslet-{name}",
        unit::settings_folder(name)
    )
}

fn readme(name: &str) -> String {
    let (settings, environment) = (unit::settings_folder(name), unit::environment_file(name));
    let data = unit::data_folder(name);
    format!(
        "The camera pipeline {name}, compiled by Lenslet. From a tarball, `sudo ./install` installs or upgrades it.

Cameras    sudo lenslet-{name} --cameras
Settings   {settings}/settings.toml
Token      {environment}, with the console's address and other flags
Results    {data}/out
Log        journalctl -u lenslet-{name}

After a change: sudo systemctl restart lenslet-{name}, or `reload` for live values.

For one instance per camera, each with its own {settings}@NAME/settings.toml:

    sudo systemctl disable --now lenslet-{name}
    sudo /usr/lib/lenslet/{name}/prepare NAME
    sudo systemctl enable --now lenslet-{name}@NAME
"
    )
}

/// The greatest N of the `GLIBC_2.N` that a dynamic `program` asks for.
fn newest_glibc(program: &[u8]) -> u32 {
    let versions = program.split(|&byte| byte == 0).filter_map(|text| text.strip_prefix(b"GLIBC_2."));
    versions.filter_map(|rest| str::from_utf8(rest).ok()?.split('.').next()?.parse().ok()).max().unwrap_or(17)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_newest_glibc_is_found_by_number() {
        assert_eq!(super::newest_glibc(b"\0GLIBC_2.9\0GLIBC_2.34\0GLIBC_2.3.4\0GLIBC_PRIVATE\0"), 34);
    }

    #[test]
    fn the_advice_names_the_settings_and_can_be_quoted() {
        let advice = super::advice("road", "camera");
        assert!(advice.contains("/etc/lenslet/road/settings.toml") && !advice.contains('\''));
    }
}
