//! The modules of an unpacked kernel, and what each says of itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::files_under;

/// Their files, by name. A name has `_` where the file's may have `-`.
pub(crate) struct Modules(BTreeMap<String, PathBuf>);

pub(crate) struct Module {
    pub(crate) name: String,
    pub(crate) file: PathBuf,
    /// Lines of `KEY=VALUE`.
    facts: String,
}

impl Modules {
    pub(crate) fn under(root: &Path) -> Result<Self> {
        let named = files_under(root)?.into_iter().filter_map(|file| {
            let name = file.file_name()?.to_str()?.trim_end_matches(".xz").strip_suffix(".ko")?;
            Some((name.replace('-', "_"), file.clone()))
        });
        Ok(Self(named.collect()))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(&name.replace('-', "_"))
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.0.iter().map(|(name, file)| (name.as_str(), file.as_path()))
    }

    /// The modules `names`, each after those that it needs.
    pub(crate) fn with_needs<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<Module>> {
        let (mut seen, mut modules) = (BTreeSet::new(), Vec::new());
        names.into_iter().try_for_each(|name| self.add(name, &mut seen, &mut modules))?;
        Ok(modules)
    }

    fn add(&self, name: &str, seen: &mut BTreeSet<String>, modules: &mut Vec<Module>) -> Result<()> {
        let name = name.replace('-', "_");
        if !seen.insert(name.clone()) {
            return Ok(());
        }
        let file = self.0.get(&name).with_context(|| format!("the kernel has no module {name}"))?;
        let module = Module::read(name, file.clone())?;
        for need in module.facts("depends").flat_map(|list| list.split_terminator(',')) {
            self.add(need, seen, modules)?;
        }
        // These are only wishes, and may name what is built in.
        let earlier = module.facts("softdep").filter_map(|text| text.strip_prefix("pre:")?.split("post:").next());
        for wish in earlier.flat_map(str::split_whitespace).filter(|wish| self.has(wish)) {
            self.add(wish, seen, modules)?;
        }
        modules.push(module);
        Ok(())
    }
}

impl Module {
    /// Its facts are kept beside it, since an image has hundreds of modules to decompress.
    fn read(name: String, file: PathBuf) -> Result<Self> {
        let kept = file.with_extension("facts");
        let mut module = Self { name, file, facts: fs::read_to_string(&kept).unwrap_or_default() };
        if module.facts.is_empty() {
            let code = module.code()?;
            let facts = section(&code, b".modinfo\0").with_context(|| format!("{} is no module", module.name))?;
            module.facts = String::from_utf8_lossy(facts).replace('\0', "\n");
            let partial = NamedTempFile::new_in(kept.with_file_name(""))?;
            fs::write(&partial, &module.facts)?;
            partial.persist(kept)?;
        }
        Ok(module)
    }

    /// Each value of `key`, such as `alias`.
    pub(crate) fn facts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.facts.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix('='))
    }

    /// Its file, decompressed.
    pub(crate) fn code(&self) -> Result<Vec<u8>> {
        if self.file.extension().is_some_and(|ending| ending == "ko") {
            return Ok(fs::read(&self.file)?);
        }
        let xz = Command::new("xz").arg("-dc").arg(&self.file).output().context("cannot start xz; install xz-utils")?;
        ensure!(xz.status.success(), "cannot decompress {}", self.file.display());
        Ok(xz.stdout)
    }
}

/// A section of a 64-bit, little-endian ELF file.
fn section<'a>(elf: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let number = |at: usize, bytes: usize| {
        Some(elf.get(at..)?.get(..bytes)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    let (table, count) = (number(0x28, 8).filter(|&table| table < elf.len())?, number(0x3c, 2)?);
    let content =
        |index: usize| elf.get(number(table + 64 * index + 24, 8)?..)?.get(..number(table + 64 * index + 32, 8)?);
    let names = content(number(0x3e, 2)?)?;
    let name_of = |index: usize| names.get(number(table + 64 * index, 4)?..);
    content((0..count).find(|&index| name_of(index).is_some_and(|own| own.starts_with(name)))?)
}
