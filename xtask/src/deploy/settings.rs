//! Settings as a flat list of keys, so that they can be compared and merged however they were written.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use lenslet_core::{Blueprint, Setting};
use lenslet_media::read::without_secrets;
use lenslet_settings::{Document, Mistake, setting};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

/// Each value as TOML, by `OPERATOR.KEY`, or by `OPERATOR.FUNCTION.KEY` if the operator has several functions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Settings(pub(super) BTreeMap<String, String>);

/// A value as it was written.
pub(super) struct Entry<'a> {
    pub(super) operator: &'a str,
    /// `KEY` or `FUNCTION.KEY`.
    pub(super) key: String,
    pub(super) name: &'a Spanned<DeString<'a>>,
    pub(super) value: &'a Spanned<DeValue<'a>>,
}

/// What becomes of the edits that were made on a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Edits {
    /// They stay, and a conflict is an error.
    Merge,
    Keep,
    Overwrite,
}

#[derive(Debug, Default)]
pub(super) struct Merged {
    pub(super) settings: Settings,
    /// A line for each edit that stays or goes.
    pub(super) notes: Vec<String>,
    /// A line for each key that was changed on both sides.
    pub(super) conflicts: Vec<String>,
}

impl Settings {
    /// Reads a box's file. It may be for other firmware, so what `blueprint` does not know is kept as it was written.
    pub(super) fn of_box(document: &Document, blueprint: &Blueprint) -> Result<Self, Mistake> {
        let (table, mut settings) = (document.parse()?, Self::default());
        for Entry { operator, key, name, value } in entries(&table, blueprint)? {
            let known = blueprint.spec(operator, &key).ok().and_then(|spec| setting(value, &spec, None).ok());
            let text = known.map_or_else(|| document.text[value.span()].into(), |known| to_toml(&known));
            settings.set(blueprint, operator, &key, &text);
            let is_bare =
                |word: &str| !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
            // No firmware has such a key, and writing it to the box again would spoil the file.
            if !is_bare(operator) || !key.split('.').all(is_bare) || DeTable::parse(&settings.to_file()).is_err() {
                return Err(Mistake::new(name.span(), format!("`{operator}.{key}` is no setting"), "remove it"));
            }
        }
        Ok(settings)
    }

    /// Reads a box's file with no config to go by, so its keys and values stay as they were written.
    pub(super) fn as_written(text: &str) -> Option<Self> {
        let document = Document::new(Path::new(""), text);
        let (table, mut settings) = (document.parse().ok()?, Self::default());
        let mut tables = vec![(String::new(), &table)];
        while let Some((prefix, table)) = tables.pop() {
            for (name, value) in table {
                let key = format!("{prefix}{}", name.get_ref());
                match value.get_ref() {
                    DeValue::Table(inner) => tables.push((key + ".", inner)),
                    _ if prefix.is_empty() => {}
                    _ => drop(settings.0.insert(key, document.text.get(value.span())?.into())),
                }
            }
        }
        Some(settings)
    }

    /// The keys that differ in `other`, if any do. Values are left out, since any may be a secret.
    pub(super) fn differences(&self, other: &Self) -> Option<String> {
        let keys = self.0.keys().chain(other.0.keys()).filter(|key| self.0.get(*key) != other.0.get(*key));
        let keys: BTreeSet<_> = keys.map(|key| format!("`{key}`")).collect();
        (!keys.is_empty()).then(|| Vec::from_iter(keys).join(", "))
    }

    pub(super) fn set(&mut self, blueprint: &Blueprint, operator: &str, key: &str, toml: &str) {
        self.0.extend(full_keys(blueprint, operator, key).into_iter().map(|key| (key, toml.into())));
    }

    /// The value of `key`, if it is text.
    pub(super) fn text_of(&self, key: &str) -> Option<String> {
        as_text(self.0.get(key)?)
    }

    /// As a settings file.
    pub(super) fn to_file(&self) -> String {
        let (mut file, mut table) = (String::from("version = 1\n"), "");
        for (key, value) in &self.0 {
            let (operator, key) = key.split_once('.').unwrap_or_default();
            if std::mem::replace(&mut table, operator) != operator {
                file += &format!("\n[{operator}]\n");
            }
            file += &format!("{key} = {value}\n");
        }
        file
    }

    /// Lays `self` over what was `deployed` last. Where the `actual` settings differ from those, they were edited.
    pub(super) fn merge(&self, deployed: &Self, actual: &Self, edits: Edits) -> Merged {
        let keys: BTreeSet<_> = [self, deployed, actual].iter().flat_map(|settings| settings.0.keys()).collect();
        let mut merged = Merged::default();
        for key in keys {
            let [wanted, before, edited] = [self, deployed, actual].map(|settings| settings.0.get(key));
            let [ours, theirs] = [wanted, edited].map(|value| value.map_or("not set".into(), |value| shown(value)));
            let value = match edits {
                _ if edited == before || edited == wanted => wanted,
                Edits::Overwrite => {
                    merged
                        .notes
                        .push(format!("overwriting an edit on the box: `{key}` was {theirs}, and is now {ours}"));
                    wanted
                }
                Edits::Merge if wanted != before => {
                    merged.conflicts.push(format!("`{key}` is {theirs} on the box, and {ours} here"));
                    edited
                }
                _ => {
                    merged.notes.push(format!("keeping an edit on the box: `{key}` is {theirs}"));
                    edited
                }
            };
            merged.settings.0.extend(value.map(|value| (key.clone(), value.clone())));
        }
        merged
    }
}

/// The values in a table that is laid out like a settings file.
pub(super) fn entries<'a>(table: &'a DeTable<'a>, blueprint: &Blueprint) -> Result<Vec<Entry<'a>>, Mistake> {
    let mut found = Vec::new();
    for (name, value) in table {
        match (&**name.get_ref(), value.get_ref()) {
            (operator, DeValue::Table(keys)) => descend(operator, "", keys, blueprint, &mut found),
            ("version", DeValue::Integer(version)) if version.as_str() == "1" => {}
            ("version", _) => {
                return Err(Mistake::new(
                    value.span(),
                    "this Lenslet reads only settings of `version = 1`",
                    "update it",
                ));
            }
            (key, _) => {
                let remedy = "write `OPERATOR.KEY = VALUE`, with no quotes around the key";
                return Err(Mistake::new(name.span(), format!("`{key}` belongs to no operator"), remedy));
            }
        }
    }
    Ok(found)
}

fn descend<'a>(
    operator: &'a str,
    prefix: &str,
    keys: &'a DeTable<'a>,
    blueprint: &Blueprint,
    found: &mut Vec<Entry<'a>>,
) {
    for (name, value) in keys {
        let key = format!("{prefix}{}", name.get_ref());
        match value.get_ref() {
            DeValue::Table(keys) if blueprint.spec(operator, &key).is_err() => {
                descend(operator, &format!("{key}."), keys, blueprint, found);
            }
            _ => found.push(Entry { operator, key, name, value }),
        }
    }
}

/// The keys of a [`Settings`] that `key` of `operator` stands for.
pub(super) fn full_keys(blueprint: &Blueprint, operator: &str, key: &str) -> Vec<String> {
    let (functions, is_known) = (blueprint.alternatives(operator), |key: &str| blueprint.spec(operator, key).is_ok());
    let mut keys = match key.split_once('.') {
        Some((_, name)) if functions.len() == 1 && is_known(key) => vec![name.into()],
        None if functions.len() > 1 => {
            functions.iter().map(|function| format!("{function}.{key}")).filter(|key| is_known(key)).collect()
        }
        _ => Vec::new(),
    };
    if keys.is_empty() {
        keys.push(key.into());
    }
    keys.iter().map(|key| format!("{operator}.{key}")).collect()
}

pub(super) fn to_toml(setting: &Setting) -> String {
    match setting {
        Setting::Text(text) => toml_edit::Value::from(text).to_string(),
        other => other.to_string(),
    }
}

/// A value, without its password.
pub(super) fn shown(toml: &str) -> String {
    as_text(toml).map_or(toml.into(), |text| format!("{:?}", without_secrets(&text)))
}

fn as_text(toml: &str) -> Option<String> {
    DeValue::parse(toml).ok()?.get_ref().as_str().map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::parsers::ROAD;

    fn read(text: &str) -> Settings {
        ROAD.with(|(_, road)| Settings::of_box(&Document::new(Path::new("settings.toml"), text), road).unwrap())
    }

    #[test]
    fn the_way_of_writing_makes_no_difference() {
        let plain = read("superpixels.count = 50\ncamera.input = 'a \"b\"'\ngone.key = [1,2]");
        let spelt_out = "version = 1\ncamera.camera.input = \"a \\\"b\\\"\"\ngone = { key = [1,2] }\n\
                         [superpixels]\nslic.count = 70\ncount = 5e1\n[superpixels.colour_merge]\ncount = 50.0";
        assert_eq!(plain, read(spelt_out));
        assert_eq!(plain, read(&plain.to_file()));
        assert_eq!(plain.0.len(), 4);
    }

    #[test]
    fn edits_stay_unless_both_sides_changed_a_key_or_they_are_overwritten() {
        let deployed = read("a = { same = 1, ours = 1, theirs = 1, both = 1, agreed = 1, dropped = 1, cleared = 1 }");
        let actual = read("a = { same = 1, ours = 1, theirs = 2, both = 2, agreed = 2, dropped = 1, added = 2 }");
        let wanted = read("a = { same = 1, ours = 3, theirs = 1, both = 3, agreed = 2, cleared = 1 }");
        let merge = |edits| wanted.merge(&deployed, &actual, edits);
        assert_eq!(merge(Edits::Merge).conflicts, ["`a.both` is 2 on the box, and 3 here"]);
        let kept = merge(Edits::Keep);
        assert_eq!(kept.settings, read("a = { same = 1, ours = 3, theirs = 2, both = 2, agreed = 2, added = 2 }"));
        let overwritten = merge(Edits::Overwrite);
        assert_eq!((&overwritten.settings, overwritten.notes.len(), kept.notes.len()), (&wanted, 4, 4));
    }

    #[test]
    fn a_key_for_one_function_conflicts_with_the_key_for_all_and_no_password_is_shown() {
        let [deployed, actual, wanted] = [
            "superpixels.count = 50",
            "superpixels.count = 50\nsuperpixels.slic.count = 80\ncamera.input = 'rtsp://admin:s3cret@a/'",
            "superpixels.count = 60\ncamera.input = 'rtsp://admin:s3cret@b/'",
        ]
        .map(read);
        let conflicts = wanted.merge(&deployed, &actual, Edits::Merge).conflicts;
        assert_eq!(conflicts[1], "`superpixels.slic.count` is 80 on the box, and 60 here");
        assert!(conflicts.len() == 2 && !conflicts[0].contains("s3cret"), "{conflicts:?}");
    }

    #[test]
    fn differences_name_keys_and_no_values() {
        let old = Settings::as_written("version = 1\n[a]\nsame = [1]\ngone = 1\nurl = 's3cret'").unwrap();
        let new = Settings::as_written("a = { same = [1], url = 'other' }\nb.slic.count = 2").unwrap();
        assert_eq!(old.differences(&new).unwrap(), "`a.gone`, `a.url`, `b.slic.count`");
        assert_eq!(old.differences(&old), None);
    }
}
