//! What one node's image has of the user's: its firmware's source, its settings and its files.

use std::path::Path;

use anyhow::Result;
use lenslet::{Error, Setting};
use lenslet_core::{Binding, Blueprint, Domain, Kind, Node};
use lenslet_init::{
    card::{self, Card},
    paths,
};
use lenslet_media::read::is_address;
use lenslet_settings::{Document, apply_file, suggest};

use super::{Flags, cannot_serve, read};
use crate::{compiler::Pipeline, needs_ffmpeg::needs_ffmpeg, vm::files_under};

/// At boot these are hidden under other file systems, or are links.
const NOT_FOR_FILES: [&str; 11] = ["bin", "boot", "data", "dev", "lib", "lib64", "proc", "run", "sbin", "sys", "tmp"];

pub(super) struct Site {
    pub(super) name: String,
    pub(super) rust: String,
    /// The file on the FAT partition.
    pub(super) card: Vec<u8>,
    /// Paths on the box, and contents.
    pub(super) files: Vec<(String, Vec<u8>)>,
    pub(super) notes: Vec<String>,
}

impl Site {
    pub(super) fn of_each_node(pipeline: &Pipeline, flags: &Flags) -> Result<Vec<Self>> {
        let (mut blueprint, nodes) = (pipeline.blueprint(), pipeline.nodes());
        if let Some(node) = flags.node.as_deref().filter(|node| !nodes.contains(node)) {
            let hint = if nodes.is_empty() { "leave out --node".into() } else { suggest(node, &nodes) };
            return Err(Error::input(format!("the config has no node `{node}`; {hint}")).into());
        }
        let mut files = flags.file.iter().map(|flag| extra_file(flag)).collect::<Result<Vec<_>, _>>()?;
        if let Some(file) = &flags.environment {
            files.push((format!("{}/environment", paths::FACTORY), read(file)?));
        }
        if let Some(file) = &flags.settings {
            let (document, path) = (Document::read(file)?, format!("{}/settings.toml", paths::FACTORY));
            let values = without_nodes(&document);
            apply_file(&mut blueprint, &values)?;
            // Again, for its paths as the box would take them.
            apply_file(&mut blueprint, &Document::new(Path::new(&path), &values.text))?;
            files.push((path, document.text.into()));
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
                site.fit(blueprint.clone(), node, &flags.input)?;
                sites.push(site);
            }
        }
        Ok(sites)
    }

    /// Puts on the card those `inputs` that are the node's, and refuses what it could not run.
    fn fit(&mut self, mut blueprint: Blueprint, node: Option<&str>, inputs: &[String]) -> Result<()> {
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
        here.iter().try_for_each(|one| self.check(&blueprint, one))
    }

    fn check(&mut self, blueprint: &Blueprint, node: &Node) -> Result<()> {
        let (operator, about) = (&node.operator, &node.function().about);
        if let Some(key) = needs_ffmpeg(blueprint, node) {
            return Err(cannot_serve(format!("`{key}` needs ffmpeg, which no image has")));
        }
        for spec in about.values {
            let Ok(Setting::Text(text)) = blueprint.get(operator, spec.name) else { continue };
            let is_file = !text.starts_with("/dev/") && !text.contains(':') && !text.is_empty();
            if spec.name == "input" && text.starts_with("demo:") {
                self.notes
                    .push(format!("`{operator}` reads {text}; --input camera: or a line on the card changes that"));
            } else if matches!(spec.domain, Domain::Path(_)) && is_file {
                self.carry(&format!("`{operator}.{}`", spec.name), Path::new(&text))?;
            }
        }
        Ok(())
    }

    /// Puts what the value `key` names on the box, at the path that it has here.
    fn carry(&mut self, key: &str, path: &Path) -> Result<()> {
        if path.starts_with(paths::FACTORY) {
            let remedy = "write its path on the box in full, and put it there with --file";
            return Err(Error::input(format!("{key} is a relative path in the settings; {remedy}")).into());
        }
        if path.starts_with("/data") || self.files.iter().any(|(own, _)| Path::new(own).starts_with(path)) {
            return Ok(());
        }
        if !path.exists() || !can_hold(path) {
            self.notes.push(format!("{key} names {}, which the image does not have; see --file", path.display()));
            return Ok(());
        }
        for file in if path.is_dir() { files_under(path)? } else { vec![path.into()] } {
            self.files.push((file.to_string_lossy().into(), read(&file)?));
        }
        self.notes.push(format!("the image has a copy of {}, for {key}", path.display()));
        Ok(())
    }

    /// Its name, as far as a host's name may have it.
    pub(super) fn hostname(&self) -> String {
        let words = self.name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(63).collect();
        if name.is_empty() { "lenslet".into() } else { name.trim_end_matches('-').into() }
    }
}

/// The firmware reads `[nodes]` itself, and the graph does not know it.
fn without_nodes(document: &Document) -> Document {
    let rest = document.text.parse::<toml_edit::DocumentMut>().ok().and_then(|mut tables| {
        tables.remove("nodes")?;
        Some(tables.to_string())
    });
    Document::new(&document.path, rest.as_ref().unwrap_or(&document.text))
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
        let reading = |path| sites("road.toml", ["demo:traffic", path], Flags::default()).unwrap().remove(0);
        assert_eq!(reading("/etc/shells").files, [("/etc/shells".into(), std::fs::read("/etc/shells").unwrap())]);
        assert!(reading("/opt/no-such-clip.y4m").notes[0].contains("--file"));
    }

    #[test]
    fn a_file_goes_only_where_it_would_be_seen() {
        let to = |path: &str| extra_file(&format!("{}={path}", checkout().join("Cargo.toml").display()));
        assert_eq!(to("/etc/lenslet/site.key").unwrap().0, "/etc/lenslet/site.key");
        assert!(["etc/key", "/data/key", "/etc/../run/key", "/etc/", "/"].iter().all(|path| to(path).is_err()));
    }
}
