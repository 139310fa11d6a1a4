//! What one box should have: its part of a config, its settings, and the files that they name.

use std::path::{self, Path};

use anyhow::Result;
use lenslet::Error;
use lenslet_core::{Binding, Blueprint, Domain, Setting};
use lenslet_keeper::protocol::{ENVIRONMENT, FILES};
use lenslet_media::read::is_address;
use lenslet_settings::{Document, Mistake, apply_file, apply_text, setting, suggest};
use toml::de::DeTable;

use super::{
    files::{FROM_CONFIG, FROM_SITE, Files},
    nodes::{self, NODES},
    settings::{Entry, Settings, entries, full_keys, to_toml},
};
use crate::{
    compiler::Pipeline,
    needs_ffmpeg::{has_scheme, needs_ffmpeg},
};

#[derive(Clone)]
pub(super) struct Wish {
    /// The firmware's.
    pub(super) name: String,
    pub(super) node: Option<String>,
    /// With the config's values, and those of its nodes.
    pub(super) blueprint: Blueprint,
    pub(super) settings: Settings,
    /// Whether the settings replace those of the last deploy, and are not laid over them.
    pub(super) is_whole: bool,
    pub(super) files: Files,
    /// What leads to the files that came from the config.
    carried: Settings,
}

impl Wish {
    /// For the `node` of `pipeline`, which must be named if there are several.
    pub(super) fn new(pipeline: &Pipeline, node: Option<&str>) -> Result<Self, Mistake> {
        let names = pipeline.nodes();
        let refuse = |cause: &str, remedy: &str| Err(Mistake::new(0..0, cause, remedy));
        let index = match (node, names.iter().position(|name| Some(*name) == node)) {
            (_, Some(index)) => index,
            (None, _) if names.len() <= 1 => 0,
            (None, _) => {
                return refuse("the config has several nodes", &format!("give a `node`: {}", names.join(", ")));
            }
            (Some(node), _) => return refuse(&format!("the config has no node `{node}`"), &suggest(node, &names)),
        };
        let mut blueprint = pipeline.blueprint();
        blueprint.nodes.extend(nodes::values(pipeline).nodes);
        let (name, node) = (pipeline.programs().swap_remove(index).0, names.get(index).map(|&name| name.into()));
        let (settings, carried, files) = Default::default();
        let mut wish = Self { name, node, blueprint, settings, is_whole: false, files, carried };

        // The config has made its relative paths whole, so they are those that begin with its folder.
        let folder = path::absolute(&pipeline.config).unwrap_or_default().with_file_name("");
        for (key, path) in wish.paths() {
            if folder.parent().is_some() && Path::new(&path).starts_with(&folder) && Path::new(&path).exists() {
                let carried = wish.files.carry(FROM_CONFIG, &key, Path::new(&path));
                wish.carried.0.insert(key, carried.map_err(|cause| Mistake::new(0..0, cause, "name another file"))?);
            }
        }
        Ok(wish)
    }

    pub(super) fn apply_file(&mut self, path: &Path) -> Result<(), Error> {
        let document = Document::read(path)?;
        let applied = document.parse().and_then(|table| self.apply_table(&table, &document));
        applied.map_err(|mistake| document.error(&mistake))
    }

    /// Takes in a `table` of `document` that is laid out like a settings file.
    pub(super) fn apply_table(&mut self, table: &DeTable<'_>, document: &Document) -> Result<(), Mistake> {
        let mut trial = self.blueprint.clone();
        for Entry { operator, key, name, value } in entries(table, &self.blueprint)? {
            let spec = trial.spec(operator, &key).map_err(|refusal| Mistake::refused(name.span(), refusal))?;
            let written = setting(value, &spec, None)?;
            trial
                .set(operator, &key, &written, Binding::Start)
                .map_err(|refusal| Mistake::refused(value.span(), refusal))?;
            self.set(operator, &key, &written, &document.path.with_file_name(""))
                .map_err(|mistake| Mistake { span: value.span(), ..mistake })?;
        }
        Ok(())
    }

    /// Takes in `OPERATOR.KEY=VALUE`. Messages name the key alone, because the value may hold a password.
    pub(super) fn apply_flag(&mut self, flag: &str) -> Result<(), Error> {
        let parts = flag.split_once('=').and_then(|(path, value)| Some((path.trim().split_once('.')?, value)));
        let ((operator, key), value) = parts.ok_or_else(|| {
            Error::input("--set needs an operator, a key and a value; write, for example, --set camera.input=camera:")
        })?;
        let mut trial = self.blueprint.clone();
        let applied = apply_text(&mut trial, operator, key, value.trim()).and_then(|()| {
            let written = trial.get(operator, key).map_err(|refusal| Mistake::refused(0..0, refusal))?;
            self.set(operator, key, &written, Path::new(""))
        });
        applied.map_err(|mistake| Error::input(mistake).at(format!("--set {operator}.{key}")))
    }

    pub(super) fn set_environment(&mut self, path: &Path) -> Result<(), Error> {
        let Document { text, .. } = Document::read(path)?;
        let is_name =
            |key: &str| !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let is_sound = |line: &str| {
            line.is_empty() || line.starts_with('#') || line.split_once('=').is_some_and(|(key, _)| is_name(key.trim()))
        };
        if let Some(index) = text.lines().position(|line| !is_sound(line.trim())) {
            return Err(Error::input("write KEY=VALUE, one to a line").at(format!("{}:{}", path.display(), index + 1)));
        }
        self.files.0.insert(ENVIRONMENT.into(), text.into());
        Ok(())
    }

    /// All of the settings that are asked for, given those that were `deployed` last.
    pub(super) fn wanted(&self, deployed: &Settings) -> Settings {
        let of_old_config = format!("{FILES}/{FROM_CONFIG}/");
        let stays =
            |key: &str| !self.is_whole && !deployed.text_of(key).is_some_and(|text| text.starts_with(&of_old_config));
        let kept = deployed.0.iter().filter(|(key, _)| stays(key));
        let layers = self.carried.0.iter().chain(kept).chain(&self.settings.0);
        Settings(layers.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    /// The graph as it would run with `settings`. An error names the key that it does not take.
    pub(super) fn configured(&self, settings: &Settings) -> Result<Blueprint, String> {
        let mut blueprint = self.blueprint.clone();
        for (key, value) in &settings.0 {
            let document = Document::new(Path::new("/"), &format!("{key} = {value}"));
            apply_file(&mut blueprint, &document)
                .map_err(|error| format!("`{key}`: {}", error.to_string().trim_start_matches("/:1: ")))?;
        }
        Ok(blueprint)
    }

    /// A key of this box's part of `blueprint` whose value needs ffmpeg.
    pub(super) fn needing_ffmpeg(&self, blueprint: &Blueprint) -> Option<String> {
        blueprint.nodes.iter().filter(|node| node.home == self.node).find_map(|node| needs_ffmpeg(blueprint, node))
    }

    /// A source in this box's part of `blueprint` that shows a made-up scene.
    pub(super) fn reading_demo<'a>(&self, blueprint: &'a Blueprint) -> Option<&'a str> {
        self.demos(blueprint).first().copied()
    }

    /// One that had a real input in the settings `before`, and that nobody has asked to show the demo.
    pub(super) fn falling_to_demo<'a>(&self, blueprint: &'a Blueprint, before: &Settings) -> Option<&'a str> {
        self.demos(blueprint).into_iter().find(|name| {
            full_keys(blueprint, name, "input").iter().any(|key| {
                !self.settings.0.contains_key(key) && before.text_of(key).is_some_and(|text| !text.starts_with("demo:"))
            })
        })
    }

    fn demos<'a>(&self, blueprint: &'a Blueprint) -> Vec<&'a str> {
        let operators = blueprint.nodes.iter().filter(|node| node.home == self.node).map(|node| &*node.operator);
        operators
            .filter(|name| matches!(blueprint.get(name, "input"), Ok(Setting::Text(text)) if text.starts_with("demo:")))
            .collect()
    }

    /// A relative path starts from `folder`, and what it names goes to the box.
    fn set(&mut self, operator: &str, key: &str, written: &Setting, folder: &Path) -> Result<(), Mistake> {
        let is_path = self.blueprint.spec(operator, key).is_ok_and(|spec| matches!(spec.domain, Domain::Path(_)));
        for key in full_keys(&self.blueprint, operator, key) {
            let value = match written {
                Setting::Text(text) if is_path && is_relative(text) && !self.is_here(&key) => continue,
                Setting::Text(text) if is_path && is_relative(text) => {
                    let remedy = "a relative path names a file to send; write a path on the box in full";
                    self.files
                        .carry(FROM_SITE, &key, &folder.join(text))
                        .map_err(|cause| Mistake::new(0..0, cause, remedy))?
                }
                other => to_toml(other),
            };
            self.settings.0.insert(key, value);
        }
        Ok(())
    }

    /// The key and the text of each path in this box's part of the config.
    fn paths(&self) -> Vec<(String, String)> {
        let mut paths = Vec::new();
        for node in &self.blueprint.nodes {
            let (operator, specs) = (&node.operator, node.function().about.values.iter());
            let names = specs.filter(|spec| matches!(spec.domain, Domain::Path(_))).map(|spec| spec.name);
            for key in names.flat_map(|name| full_keys(&self.blueprint, operator, name)).filter(|key| self.is_here(key))
            {
                if let Ok(Setting::Text(text)) = self.blueprint.get(operator, &key[operator.len() + 1..]) {
                    paths.push((key, text));
                }
            }
        }
        paths
    }

    fn is_here(&self, key: &str) -> bool {
        match key.split('.').collect::<Vec<_>>()[..] {
            [NODES, node, _] => self.node.as_deref() == Some(node),
            [NODES, _] => true,
            ref parts => self.blueprint.nodes.iter().any(|node| node.operator == parts[0] && node.home == self.node),
        }
    }
}

fn is_relative(path: &str) -> bool {
    !matches!(path, "" | "-") && !path.starts_with('/') && !has_scheme(path) && !is_address(path)
}
