//! Writing changed values into a settings file that a person may have written.
//!
//! The text is spliced, so comments and order stay. `toml_edit` would do that too, but would add a twentieth to the
//! size of every firmware. The result is read back before it is written.

use std::{fmt::Write, fs, io, path::Path};

use lenslet_core::{Binding, Blueprint, Error, Setting};
use toml::de::DeValue;

use crate::{
    Document, Mistake, apply_file, atomic,
    listing::{Change, changes},
};

const HEAD: &str = "version = 1\n";

/// Puts `wanted` into the file at `path`, whose values are laid over those of `config`.
pub(crate) fn save(path: &Path, config: &Blueprint, wanted: &[Change]) -> Result<(), Error> {
    if wanted.is_empty() {
        return Ok(());
    }
    let old = if path.exists() { Document::read(path)? } else { Document::new(path, HEAD) };
    let (text, is_spliced) = edited(&old, config, wanted)?;
    let failed = |error: io::Error| {
        Error::failed(format!("cannot write {}: {error}; make its folder writable, or free some space", path.display()))
    };
    if !is_spliced {
        let mut backup = path.as_os_str().to_owned();
        backup.push(".bak");
        fs::copy(path, backup).map_err(failed)?;
    }
    atomic::replace(path, text.as_bytes()).map_err(failed)
}

/// The new text, and whether it was made from the old. If not, it is written afresh and has no comments.
fn edited(old: &Document, config: &Blueprint, wanted: &[Change]) -> Result<(String, bool), Error> {
    let read = |document: &Document| {
        let mut blueprint = config.clone();
        apply_file(&mut blueprint, document).map(|()| blueprint)
    };
    let mut expected = read(old)?;
    for Change { operator, key, setting } in wanted {
        let set = expected.set(operator, key, setting, Binding::Start);
        set.map_err(|refusal| Error::input(Mistake::refused(0..0, refusal)))?;
    }
    let spliced = wanted.iter().try_fold(old.clone(), |document, change| splice(&document, change));
    if let Some(new) = spliced.filter(|new| read(new).is_ok_and(|found| changes(&found, &expected).is_empty())) {
        return Ok((new.text, true));
    }
    let afresh = changes(config, &expected);
    let mut text = String::from(HEAD);
    for (index, Change { operator, .. }) in afresh.iter().enumerate() {
        if afresh[..index].iter().all(|earlier| earlier.operator != *operator) {
            let _ = write!(text, "\n[{operator}]\n");
            text.extend(afresh.iter().filter(|change| change.operator == *operator).map(line));
        }
    }
    Ok((text, false))
}

/// Replaces the value if it is there, and else adds a line to its operator's table. The result may be wrong.
fn splice(document: &Document, change: &Change) -> Option<Document> {
    let (table, mut text) = (document.parse().ok()?, document.text.clone());
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let end_of_line = |at: usize| text[at..].find('\n').map_or(text.len(), |length| at + length + 1);
    let Some(operator) = table.get(&*change.operator) else {
        let _ = write!(text, "\n[{}]\n{}", change.operator, line(change));
        return Some(Document::new(&document.path, &text));
    };
    let is_header =
        |value: &toml::Spanned<DeValue<'_>>| value.get_ref().is_table() && text[value.span()].starts_with('[');
    match change.key.split('.').try_fold(operator, |value, name| value.get_ref().get(name)) {
        // Figures can be a table of their own.
        Some(value) if is_header(value) => {
            let Setting::Figures(figures) = &change.setting else { return None };
            let last = value.get_ref().as_table()?.values().map(|figure| figure.span().end).max();
            let body = end_of_line(value.span().end)..end_of_line(last.unwrap_or(value.span().end));
            let lines = figures.iter().map(|figure| format!("{} = {:?}\n", figure.name(), figure.points()));
            text.replace_range(body, &lines.collect::<String>());
        }
        Some(value) => text.replace_range(value.span(), &toml(&change.setting)),
        None => {
            let own = operator.get_ref().as_table()?.values().filter(|value| !is_header(value));
            let at = end_of_line(own.map(|value| value.span().end).fold(operator.span().end, usize::max));
            let prefix = if is_header(operator) { String::new() } else { format!("{}.", change.operator) };
            text.insert_str(at, &(prefix + &line(change)));
        }
    }
    Some(Document::new(&document.path, &text))
}

fn line(change: &Change) -> String {
    format!("{} = {}\n", change.key, toml(&change.setting))
}

fn toml(setting: &Setting) -> String {
    let Setting::Text(text) = setting else { return setting.to_string() };
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::config;

    fn change(key: &str, setting: impl Into<Setting>) -> Change {
        Change { operator: "a".into(), key: key.into(), setting: setting.into() }
    }

    fn after(text: &str, change: Change) -> (String, bool) {
        edited(&Document::new(Path::new("site.toml"), text), &config(), &[change]).unwrap()
    }

    #[test]
    fn comments_and_the_way_of_writing_stay() {
        for (old, new) in [
            ("[a] # pole\ncount = 2 # why\n", "[a] # pole\ncount = 5 # why\n"),
            ("# é\na.count = 2", "# é\na.count = 5\n"),
            ("a = { count = 2 }\n", "a = { count = 5 }\n"),
            ("a.label = 'x' # y\n\n[b]\n", "a.label = 'x' # y\na.count = 5\n\n[b]\n"),
            ("[a]\nlabel = 'x'\n\n# b\n[b]\n", "[a]\nlabel = 'x'\ncount = 5\n\n# b\n[b]\n"),
            ("[a]\n[b]\ncount = 3", "[a]\ncount = 5\n[b]\ncount = 3\n"),
            ("[b]\ncount = 3\n", "[b]\ncount = 3\n\n[a]\ncount = 5\n"),
        ] {
            assert_eq!(after(old, change("count", 5)), (new.into(), true));
        }
        assert_eq!(after("[a]\ncount = 2\n", change("two.count", 5)).0, "[a]\ncount = 2\ntwo.count = 5\n");
        let gate = Setting::figures(&[("gate", &[[0.0, 0.5], [1.0, 0.5]])]);
        assert_eq!(
            after("[a.lines] # here\nold = [[0, 0],\n  [1, 1]]\n\n[b]\n", change("lines", gate)).0,
            "[a.lines] # here\ngate = [[0.0, 0.5], [1.0, 0.5]]\n\n[b]\n"
        );
    }

    #[test]
    fn what_cannot_be_spliced_is_written_afresh_and_the_old_file_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (path, old) =
            (folder.path().join("site.toml"), "[a]\nlabel = \"\\\"\\t\"\n[a.two]\ncount = 3\n[b]\ncount = 4\n");
        fs::write(&path, old).unwrap();
        save(&path, &config(), &[change("count", 5)]).unwrap();
        let new = "version = 1\n\n[a]\ncount = 5\nlabel = \"\\\"\\u0009\"\n\n[b]\ncount = 4\n";
        assert_eq!(fs::read_to_string(&path).unwrap(), new);
        assert_eq!(fs::read_to_string(folder.path().join("site.toml.bak")).unwrap(), old);
    }

    #[test]
    fn a_file_with_a_mistake_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("site.toml");
        fs::write(&path, "[a]\ncuont = 3\n").unwrap();
        let error = save(&path, &config(), &[change("count", 5)]).unwrap_err().to_string();
        assert!(error.contains("site.toml:2") && error.contains("did you mean"), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), "[a]\ncuont = 3\n");
    }
}
