//! What one node's image has of the user's: its firmware's source, its settings and its files.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
use lenslet::{Error, Setting};
use lenslet_core::{Binding, Blueprint, Kind, Node};
use lenslet_init::{
    card::{self, Card},
    paths,
};
use lenslet_media::read::is_address;
use lenslet_settings::{Document, apply_file, suggest};

use super::{Flags, cannot_serve, read};
use crate::{
    compiler::Pipeline,
    firmware::{
        Input,
        carry::{self, Contents, Named},
        plain,
    },
    needs_ffmpeg::needs_ffmpeg,
};

/// At boot these are hidden under other file systems, or are links.
const NOT_FOR_FILES: [&str; 11] = ["bin", "boot", "data", "dev", "lib", "lib64", "proc", "run", "sbin", "sys", "tmp"];

/// Where what the config names goes, if it cannot stay at its path.
const CARRIED: &str = "/usr/share/lenslet";

pub(super) struct Site {
    pub(super) name: String,
    pub(super) rust: String,
    /// The file on the FAT partition.
    pub(super) card: Vec<u8>,
    pub(super) files: Contents,
    pub(super) notes: Vec<String>,
}

impl Site {
    pub(super) fn of_each_node(pipeline: &Pipeline, flags: &Flags) -> Result<Vec<Self>> {
        let (mut blueprint, nodes) = (pipeline.with_nodes(), pipeline.nodes());
        if let Some(node) = flags.node.as_deref().filter(|node| !nodes.contains(node)) {
            let hint = if nodes.is_empty() { "leave out --node".into() } else { suggest(node, &nodes) };
            return Err(Error::input(format!("the config has no node `{node}`; {hint}")).into());
        }
        let mut files = flags.file.iter().map(|flag| extra_file(flag)).collect::<Result<Contents, _>>()?;
        if let Some(file) = &flags.environment {
            files.insert(format!("{}/environment", paths::FACTORY), Document::read(file)?.text.into());
        }
        if let Some(file) = &flags.settings {
            let (document, path) = (Document::read(file)?, format!("{}/settings.toml", paths::FACTORY));
            apply_file(&mut blueprint, &document)?;
            // Again, for its paths as the box would take them.
            apply_file(&mut blueprint, &Document::new(Path::new(&path), &document.text))?;
            files.insert(path, document.text.into());
        }
        let card = flags.card.as_deref().map_or_else(|| Ok(card::TEMPLATE.replace('\n', "\r\n").into()), read)?;
        if let Some(mistake) = Card::read(&card).mistakes.first() {
            return Err(Error::input(mistake).at(flags.card.clone().unwrap_or_default().display()).into());
        }

        let mut sites = Vec::new();
        for (index, (name, rust)) in pipeline.programs().into_iter().enumerate() {
            let node = nodes.get(index).copied();
            if flags.node.is_none() || flags.node.as_deref() == node {
                let mut site = Self { name, rust, card: card.clone(), files: files.clone(), notes: Vec::new() };
                let fitted = site.fit(blueprint.clone(), node, &flags.input)?;
                let mut seen = BTreeSet::new();
                let named = Named::all(&pipeline.config, &fitted, node);
                named.iter().filter(|named| seen.insert(&named.path)).try_for_each(|named| site.carry(named))?;
                sites.push(site);
            }
        }
        Ok(sites)
    }

    /// Puts on the card those `inputs` that are the node's, and refuses what it could not run. Returns the graph
    /// with those inputs.
    fn fit(&mut self, mut blueprint: Blueprint, node: Option<&str>, inputs: &[String]) -> Result<Blueprint> {
        let is_here = |one: &&Node| !one.continues && (node.is_none() || one.home.as_deref() == node);
        let here: Vec<_> = blueprint.nodes.iter().filter(is_here).cloned().collect();
        let sources = |nodes: &[Node]| -> Vec<String> {
            let is_source = |one: &&Node| one.function().kind == Kind::Source;
            nodes.iter().filter(is_source).map(|one| one.operator.clone()).collect()
        };
        let (own, all) = (sources(&here), sources(&blueprint.nodes));
        let named =
            |input: &str| input.split_once('=').map(|(name, _)| name.to_owned()).filter(|name| all.contains(name));
        for input in inputs.iter().filter(|input| named(input).map_or(!own.is_empty(), |name| own.contains(&name))) {
            if is_address(input.split_once('=').filter(|_| named(input).is_some()).map_or(input, |(_, what)| what)) {
                return Err(cannot_serve("a network camera needs ffmpeg, which no image has"));
            }
            self.card = format!("{}\r\ncamera = {input}\r\n", card::decode(&self.card).trim_end()).into();
        }
        let card = Card::read(&self.card);
        if !card.mistakes.is_empty() {
            return Err(Error::input("--input cannot hold a space; name the camera by `serial` or `port`").into());
        }
        for camera in &card.cameras {
            let (source, what) = match (named(camera), &own[..]) {
                (Some(name), _) if own.contains(&name) => (name.clone(), &camera[name.len() + 1..]),
                (None, [only]) => (only.clone(), camera.as_str()),
                _ => {
                    let (name, own) = (&self.name, own.join(", "));
                    let remedy = "write SOURCE=WHAT, and use --node for a card that is one node's";
                    return Err(Error::input(format!(
                        "a camera names none of the sources of {name} ({own}); {remedy}"
                    ))
                    .into());
                }
            };
            let set = blueprint.set(&source, "input", &Setting::from(what), Binding::Start);
            set.map_err(|_| Error::input(format!("`{source}` takes no input; leave its camera out")))?;
        }
        if let Some(key) = here.iter().find_map(|one| needs_ffmpeg(&blueprint, one)) {
            return Err(cannot_serve(format!("`{key}` needs ffmpeg, which no image has")));
        }
        let inputs = Input::all(&blueprint, node);
        if let Some(Input { source, what }) = inputs.iter().find(|input| input.what.starts_with("/dev/v4l/")) {
            let remedy = "name the camera with `camera:`, as `lenslet cameras` shows";
            return Err(Error::input(format!("`{source}` reads {what}, but no image has such links; {remedy}")).into());
        }
        for Input { source, what } in inputs.into_iter().filter(Input::is_demo) {
            self.notes.push(format!("`{source}` reads {what}; --input camera: or a line on the card changes that"));
        }
        Ok(blueprint)
    }

    /// Puts what is `named` on the box, at the path that it has here if the box can keep a file there.
    fn carry(&mut self, named: &Named) -> Result<(), Error> {
        let (key, path) = (&named.key, Path::new(&named.path));
        if path.starts_with(paths::FACTORY) {
            let remedy = "write its path on the box in full, and put it there with --file";
            return Err(Error::input(format!("`{key}` is a relative path in the settings; {remedy}")));
        }
        if self.files.keys().any(|own| Path::new(own).starts_with(path)) {
            return Ok(());
        }
        let place = match named.is_carried {
            true if can_hold(path) => Some(named.path.trim_end_matches('/').into()),
            true => named.relocate(&mut self.rust, CARRIED),
            false => None,
        };
        if let Some(place) = place {
            let refuse = |cause| Error::input(format!("`{key}`: {cause}; correct it, or give a path on the box"));
            carry::read(path, &place, &mut self.files).map_err(refuse)?;
            self.notes.push(format!("the image has a copy of {}, for `{key}`", path.display()));
        } else if !path.starts_with("/data") {
            self.notes.push(format!("`{key}` names {}, which the image does not have; see --file", path.display()));
        }
        Ok(())
    }

    /// Its name, as far as a host's name may have it.
    pub(super) fn hostname(&self) -> String {
        let name: String = plain(&self.name, "-").chars().take(63).collect();
        if name.is_empty() { "lenslet".into() } else { name.trim_end_matches('-').into() }
    }
}

fn extra_file(flag: &str) -> Result<(String, Vec<u8>), Error> {
    let refuse = |remedy: &str| Error::input(format!("--file {flag}: {remedy}"));
    let (file, path) = flag.rsplit_once('=').ok_or_else(|| refuse("write FILE=PATH"))?;
    if path.ends_with('/') || path.contains("..") || !can_hold(Path::new(path)) {
        return Err(refuse("the box cannot keep a file there; name one under /etc or /opt"));
    }
    Ok((path.into(), read(Path::new(file))?))
}

fn can_hold(path: &Path) -> bool {
    let top = path.strip_prefix("/").ok().and_then(|rest| rest.iter().next());
    top.is_some_and(|top| !NOT_FOR_FILES.iter().any(|name| top == *name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{board::Board, checkout, compiler};

    fn sites(config: &str, change: [&str; 2], flags: Flags) -> Result<Vec<Site>> {
        let path = checkout().join("configs").join(config);
        let text = std::fs::read_to_string(&path).unwrap().replacen(change[0], change[1], 1);
        Site::of_each_node(
            &compiler::compile(&Document::new(&path, &text), Board::load("pi3").unwrap()).unwrap(),
            &flags,
        )
    }

    fn input(what: &str) -> Flags {
        Flags { input: vec![what.into()], ..Flags::default() }
    }

    #[test]
    fn what_needs_ffmpeg_points_to_deploy() {
        let changes = [["demo:traffic", "rtsp://me:s3cret@camera"], ["demo:traffic", "a.MP4"], [".avi", ".mp4"]];
        let refused = changes.map(|change| sites("road.toml", change, Flags::default()));
        for outcome in refused.into_iter().chain([sites("road.toml", ["", ""], input("camera=rtsp://s3cret@camera"))]) {
            let error = outcome.err().unwrap().to_string();
            assert!(error.contains("ffmpeg") && error.contains("lenslet deploy") && !error.contains("s3cret"));
        }
        assert!(sites("road.toml", changes[0], input("camera:serial=1.2")).unwrap()[0].notes.is_empty());
    }

    #[test]
    fn a_link_that_udev_would_make_is_refused() {
        let error = sites("road.toml", ["", ""], input("/dev/v4l/by-id/usb-cam")).err().unwrap();
        assert!(error.to_string().contains("no image has such links"), "{error}");
    }

    #[test]
    fn each_node_gets_its_own_camera_and_its_own_verdict() {
        let cameras = |flags| -> Vec<_> {
            let sites = sites("two-cameras.toml", ["", ""], flags).unwrap();
            sites
                .iter()
                .map(|site| format!("{} {}", site.hostname(), Card::read(&site.card).cameras.concat()))
                .collect()
        };
        let mut all = cameras(input("camera:"));
        all.sort();
        assert_eq!(all, ["two-cameras-hub ", "two-cameras-north camera:", "two-cameras-south camera:"]);
        assert_eq!(cameras(input("south=camera:")).iter().filter(|line| line.contains("camera:")).count(), 1);

        let only = |node: &str| Flags { node: Some(node.into()), ..Flags::default() };
        let networked = ["demo:traffic", "rtsp://camera"];
        assert!(sites("two-cameras.toml", networked, only("north")).is_err());
        assert_eq!(sites("two-cameras.toml", networked, only("hub")).unwrap().len(), 1);
    }

    #[test]
    fn a_file_that_the_config_names_is_carried_or_missed_aloud() {
        let reading = |path: &str| sites("road.toml", ["demo:traffic", path], Flags::default()).unwrap().remove(0);

        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let passing = folder.path().join("clip.y4m");
        std::fs::write(&passing, "frames").unwrap();
        let site = reading(passing.to_str().unwrap());
        let place = "/usr/share/lenslet/camera.input/clip.y4m";
        assert_eq!(site.files, [(place.into(), "frames".into())].into());
        assert!(site.rust.contains(place) && !site.rust.contains("/tmp"));
        for boxs_own in ["/etc/shells", "/opt/no-such-clip.y4m"] {
            let site = reading(boxs_own);
            assert!(site.files.is_empty() && site.notes[0].contains("--file"));
        }
    }

    #[test]
    fn a_file_goes_only_where_it_would_be_seen() {
        let to = |path: &str| extra_file(&format!("{}={path}", checkout().join("Cargo.toml").display()));
        assert_eq!(to("/etc/lenslet/site.key").unwrap().0, "/etc/lenslet/site.key");
        assert!(["etc/key", "/data/key", "/etc/../run/key", "/etc/", "/"].iter().all(|path| to(path).is_err()));
    }
}
