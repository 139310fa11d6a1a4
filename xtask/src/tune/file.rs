//! Putting tuned values into a settings file, and leaving the rest of it as it was.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use lenslet_core::{Blueprint, Domain, Error, Setting};
use lenslet_settings::Document;
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::values::Tunable;

pub(super) struct SettingsFile {
    /// With links followed, so that they stay links.
    path: PathBuf,
    /// What the file begins as, if it does not exist yet.
    template: DocumentMut,
}

impl SettingsFile {
    /// Finds out now, and not after the work, whether `out` can take the settings of `start` once they are tuned.
    pub(super) fn check(out: &Path, start: Option<&Path>, blueprint: &Blueprint) -> Result<Self, Error> {
        let path = out.canonicalize().unwrap_or_else(|_| out.into());
        if out.symlink_metadata().is_ok() && start.and_then(|start| start.canonicalize().ok()).as_ref() != Some(&path) {
            let message = "this exists, and is not what the tuning starts from; name it with --settings to update it, or give another --out";
            return Err(Error::input(message).at(out.display()));
        }
        let mut template = start.map_or_else(|| Ok(DocumentMut::new()), read)?;
        template.entry("version").or_insert(toml_edit::value(1));
        let folder = |file: &Path| file.with_file_name(".").canonicalize().ok();
        if start.is_some_and(|start| folder(start) != folder(out)) {
            for (operator, keys) in template.iter_mut() {
                anchor_paths(keys, &operator, "", blueprint);
            }
        }
        let file = Self { path, template };
        file.draft().map_err(|error| file.unwritable(&error))?;
        Ok(file)
    }

    /// Replaces the file in one step. It is read again first, as it may have been edited meanwhile.
    pub(super) fn save(&self, tunables: &[Tunable], settings: &[Setting]) -> Result<(), Error> {
        let mut document = if self.path.exists() { read(&self.path)? } else { self.template.clone() };
        for (tunable, setting) in tunables.iter().zip(settings) {
            assign(&mut document, &tunable.operator, &tunable.key, setting, &tunable.start).ok_or_else(|| {
                Error::input(format!("there is no place for `{}`; mend the file", tunable.name()))
                    .at(self.path.display())
            })?;
        }
        self.replace(&document.to_string()).map_err(|error| self.unwritable(&error))
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        let mut draft = self.draft()?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&self.path).map(drop)?)
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        // The file may hold a password, so it stays as private as it was.
        let permissions = fs::metadata(&self.path).map_or(fs::Permissions::from_mode(0o666), |file| file.permissions());
        if permissions.readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        tempfile::Builder::new().permissions(permissions).tempfile_in(self.path.with_file_name("."))
    }

    fn unwritable(&self, error: &io::Error) -> Error {
        Error::input(format!("cannot write {}: {}; give another --out", self.path.display(), error.kind()))
    }
}

fn read(path: &Path) -> Result<DocumentMut, Error> {
    let document = Document::read(path)?;
    document.parse().map_err(|mistake| document.error(&mistake))?;
    document.text.parse().map_err(|error| Error::input(error).at(path.display()))
}

/// Relative paths start from their file's folder, so a copy in another folder needs them in full.
fn anchor_paths(item: &mut Item, operator: &str, key: &str, blueprint: &Blueprint) {
    if let Some(table) = item.as_table_like_mut() {
        for (name, inner) in table.iter_mut() {
            anchor_paths(inner, operator, format!("{key}.{}", name.get()).trim_start_matches('.'), blueprint);
        }
    } else if blueprint.spec(operator, key).is_ok_and(|spec| matches!(spec.domain, Domain::Path(_)))
        && let (Some(value), Ok(setting)) = (item.as_value_mut(), blueprint.get(operator, key))
    {
        overwrite(value, &setting);
    }
}

/// Sets `KEY` or `FUNCTION.KEY` of `operator`, and notes beside it what it `was`, unless the user has a comment there.
fn assign(document: &mut DocumentMut, operator: &str, key: &str, setting: &Setting, was: &Setting) -> Option<()> {
    let mut item = document.entry(operator).or_insert_with(toml_edit::table);
    let mut takes_comments = item.is_table();
    let (function, name) = key.split_once('.').map_or((None, key), |(function, name)| (Some(function), name));
    // Of a key for all functions and the same key for one, the later wins. So both are set, or the order is made sure.
    let shared = item.get(name).is_some_and(Item::is_value);
    match function {
        Some(function) => {
            let table = item.as_table_like_mut()?;
            if shared && let Some(own) = table.remove(function) {
                table.insert(function, own);
            }
            let mut dotted = Table::new();
            dotted.set_dotted(true);
            item = table.entry(function).or_insert(Item::Table(dotted));
            takes_comments &= item.is_table();
        }
        None => {
            let own =
                item.as_table_like_mut()?.iter_mut().filter_map(|(_, own)| own.as_table_like_mut()?.get_mut(name));
            own.filter_map(Item::as_value_mut).for_each(|value| overwrite(value, setting));
        }
    }
    let table: &mut dyn TableLike = item.as_table_like_mut()?;
    let value = table.entry(name).or_insert(toml_edit::value(0)).as_value_mut()?;
    overwrite(value, setting);
    let has_comment = value.decor().suffix().and_then(|suffix| suffix.as_str()).is_some_and(|text| text.contains('#'));
    if takes_comments && !has_comment {
        value.decor_mut().set_suffix(format!(" # before tuning: {was}"));
    }
    Some(())
}

fn overwrite(value: &mut Value, setting: &Setting) {
    let decor = value.decor().clone();
    *value = match *setting {
        Setting::Flag(flag) => flag.into(),
        Setting::Number(number) if number as i64 as f64 == number => (number as i64).into(),
        Setting::Number(number) => number.into(),
        Setting::Text(ref text) => text.into(),
        _ => return,
    };
    *value.decor_mut() = decor;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_set_however_the_file_is_laid_out_and_the_rest_stays() {
        for (before, key, after) in [
            ("", "n", "[a]\nn = 2 # before tuning: 1\n"),
            ("# Pole 7\n[a]\nm = 'x'\nn = 1.0  # mine\n", "n", "# Pole 7\n[a]\nm = 'x'\nn = 2  # mine\n"),
            ("a.n = 1\nb.n = 1\n", "n", "a.n = 2 # before tuning: 1\nb.n = 1\n"),
            ("a = { n = 1 }\n", "n", "a = { n = 2 }\n"),
            ("[a]\nf.n = 1\n", "n", "[a]\nf.n = 2\nn = 2 # before tuning: 1\n"),
            ("[a]\nn = 1\n", "f.n", "[a]\nn = 1\nf.n = 2 # before tuning: 1\n"),
            ("[a]\nf.n = 1\nn = 1\n", "f.n", "[a]\nn = 1\nf.n = 2 # before tuning: 1\n"),
            ("a = { m = 1}\n", "f.n", "a = { m = 1, f.n = 2 }\n"),
        ] {
            let mut document = before.parse().unwrap();
            assign(&mut document, "a", key, &2.into(), &1.into()).unwrap();
            assert_eq!(document.to_string(), after);
        }
    }
}
