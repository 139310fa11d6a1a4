//! What one box should have: its part of a config, its settings, and the files that they name.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use lenslet::Error;
use lenslet_boards::v4l2::names_device;
use lenslet_core::{Binding, Blueprint, Domain, Setting};
use lenslet_keeper::protocol::{ENVIRONMENT, FILES};

use lenslet_settings::{Document, Mistake, apply_file, apply_text, setting, suggest};
use toml::de::DeTable;

use super::{
    files::{FROM_CONFIG, FROM_SITE, Files},
    nodes::NODES,
    settings::{Entry, Settings, entries, full_keys, to_toml},
};
use crate::{
    compiler::Pipeline,
    firmware::{
        Input,
        carry::{Named, is_path},
    },
    needs_ffmpeg::needs_ffmpeg,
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
    /// Why others of its files cannot be sent, by their keys. That is no matter where a setting takes their place.
    unsent: BTreeMap<String, String>,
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
        let blueprint = pipeline.with_nodes();
        let (name, node) = (pipeline.programs().swap_remove(index).0, names.get(index).map(|&name| name.into()));
        let (settings, carried, files, unsent) = Default::default();
        let mut wish = Self { name, node, blueprint, settings, is_whole: false, files, carried, unsent };

        let named = Named::all(&pipeline.config, &wish.blueprint, wish.node.as_deref());
        for Named { key, path, .. } in named.into_iter().filter(|named| named.is_carried) {
            match wish.files.carry(FROM_CONFIG, &key, Path::new(&path)) {
                Ok(value) => wish.carried.0.insert(key, value),
                Err(cause) => wish.unsent.insert(key, cause),
            };
        }
        Ok(wish)
    }

    /// Refuses a file of the config that cannot be sent, unless a setting takes its place.
    pub(super) fn check_files(&self) -> Result<(), Error> {
        self.unsent.iter().find(|(key, _)| !self.settings.0.contains_key(*key)).map_or(Ok(()), |(key, cause)| {
            Err(Error::input(format!("`{key}`: {cause}; correct it, or give a path on the box in the settings")))
        })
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

    /// Takes in `[SOURCE=]WHAT`.
    pub(super) fn apply_input(&mut self, flag: &str) -> Result<(), Error> {
        let inputs = Input::all(&self.blueprint, self.node.as_deref());
        let Input { source, what } = Input::asked(flag, &inputs).ok_or_else(|| {
            let names: Vec<_> = inputs.iter().map(|input| input.source.as_str()).collect();
            Error::input(match names.first() {
                Some(first) => {
                    format!("the box's sources are `{}`; say which, as in --input {first}=WHAT", names.join("`, `"))
                }
                None => "the box has no source that reads an input; leave out --input".into(),
            })
        })?;
        self.set(&source, "input", &what.as_str().into(), Path::new(""))
            .map_err(|mistake| Error::input(mistake).at("--input"))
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
    pub(super) fn reading_demo(&self, blueprint: &Blueprint) -> Option<String> {
        self.demos(blueprint).next()
    }

    /// One that reads a file, which a box plays again whenever it ends.
    pub(super) fn reading_recording(&self, blueprint: &Blueprint) -> Option<String> {
        let is_file = |input: &Input| is_path(&input.what) && !names_device(&input.what);
        Input::all(blueprint, self.node.as_deref()).into_iter().find(is_file).map(|input| input.source)
    }

    /// One that had a real input in the settings `before`, and that nobody has asked to show the demo.
    pub(super) fn falling_to_demo(&self, blueprint: &Blueprint, before: &Settings) -> Option<String> {
        self.demos(blueprint).find(|name| {
            full_keys(blueprint, name, "input").iter().any(|key| {
                !self.settings.0.contains_key(key) && before.text_of(key).is_some_and(|text| !text.starts_with("demo:"))
            })
        })
    }

    fn demos(&self, blueprint: &Blueprint) -> impl Iterator<Item = String> {
        Input::all(blueprint, self.node.as_deref()).into_iter().filter(Input::is_demo).map(|input| input.source)
    }

    /// A relative path starts from `folder`, and what it names goes to the box.
    fn set(&mut self, operator: &str, key: &str, written: &Setting, folder: &Path) -> Result<(), Mistake> {
        let takes_path = self.blueprint.spec(operator, key).is_ok_and(|spec| matches!(spec.domain, Domain::Path(_)));
        let is_relative = |text: &str| takes_path && is_path(text) && !text.starts_with('/');
        for key in full_keys(&self.blueprint, operator, key) {
            let value = match written {
                Setting::Text(text) if is_relative(text) && !self.is_here(&key) => continue,
                Setting::Text(text) if is_relative(text) => {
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

    fn is_here(&self, key: &str) -> bool {
        match key.split('.').collect::<Vec<_>>()[..] {
            [NODES, node, _] => self.node.as_deref() == Some(node),
            [NODES, _] => true,
            ref parts => self.blueprint.nodes.iter().any(|node| node.operator == parts[0] && node.home == self.node),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{board::Board, compiler, firmware::plan_own};

    #[test]
    fn a_missing_file_is_refused_unless_an_input_takes_its_place() {
        let text = "version = 1\n[operators]\neye = { use = 'camera', input = 'gone.y4m' }\nend = { use = 'ground', from = 'eye' }";
        let pipeline = compiler::compile(&Document::new(Path::new("/opt/site/a.toml"), text), Board::this_machine());
        let mut wish = Wish::new(&pipeline.unwrap(), None).unwrap();
        assert!(wish.check_files().unwrap_err().to_string().contains("`eye.input`: /opt/site/gone.y4m is no file"));
        wish.apply_input("camera:serial=7").unwrap();
        assert!(wish.check_files().is_ok());
        assert_eq!(wish.settings.text_of("eye.input").unwrap(), "camera:serial=7");
    }

    #[test]
    fn an_input_says_which_of_several_sources_it_is_for() {
        let mut wish = Wish::new(&plan_own("configs/stereo.toml", Board::this_machine()).unwrap(), None).unwrap();
        assert!(wish.apply_input("/dev/video0").unwrap_err().to_string().contains("--input left=WHAT"));
        wish.apply_input("right=/dev/video2").unwrap();
        assert_eq!(wish.settings.to_file(), "version = 1\n\n[right]\ninput = \"/dev/video2\"\n");
    }

    #[test]
    fn a_recording_is_noticed_and_so_is_the_demo() {
        let mut wish = Wish::new(&plan_own("configs/road.toml", Board::this_machine()).unwrap(), None).unwrap();
        for (input, is_recording, is_real) in [
            ("demo:", false, false),
            ("camera:", false, true),
            ("/dev/video0", false, true),
            ("/srv/a.y4m", true, true),
        ] {
            wish.apply_input(input).unwrap();
            let configured = wish.configured(&wish.settings).unwrap();
            assert_eq!(wish.reading_recording(&configured).is_some(), is_recording, "{input}");
            assert_eq!(wish.reading_demo(&configured).is_none(), is_real, "{input}");
        }
    }
}
