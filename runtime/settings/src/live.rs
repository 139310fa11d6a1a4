//! The values of a running firmware: what they are, what is saved, and the way to change them.

use std::path::PathBuf;

use lenslet_core::{Binding, Blueprint, Control, Error, Setting};

use crate::{
    Document, Mistake, apply_file, apply_text,
    listing::{Change, changes},
    saving,
};

/// Whatever changes values while the firmware runs goes through one of these.
pub struct Live {
    config: Blueprint,
    saved: Blueprint,
    current: Blueprint,
    control: Control,
    /// The operators that run on other boxes, each with its box.
    abroad: Vec<(String, String)>,
    files: Vec<PathBuf>,
}

impl Live {
    /// For a run that `control` steers, which began with the values of `site`. `files` are laid over the
    /// config in order, where they exist, and changes are saved to the last.
    pub fn new(
        [config, site]: [Blueprint; 2],
        control: Control,
        abroad: Vec<(String, String)>,
        files: Vec<PathBuf>,
    ) -> Self {
        Self { config, saved: site.clone(), current: site, control, abroad, files }
    }

    /// The values that the firmware was built with.
    pub fn config(&self) -> &Blueprint {
        &self.config
    }

    /// The values now.
    pub fn current(&self) -> &Blueprint {
        &self.current
    }

    /// Whether there is a file to save to.
    pub fn can_save(&self) -> bool {
        !self.files.is_empty()
    }

    /// The keys that have changed since they were read or saved.
    pub fn unsaved(&self) -> Vec<String> {
        changes(&self.saved, &self.current).iter().map(|change| format!("{}.{}", change.operator, change.key)).collect()
    }

    /// Sets each `OPERATOR.KEY` to its text, which is TOML or a bare word: all at one frame, or else none.
    pub fn change(&mut self, assignments: &[(&str, &str)]) -> Result<(), Error> {
        let mut wanted = self.current.clone();
        for &(path, text) in assignments {
            self.assign(&mut wanted, path, text).map_err(|error| error.at(path))?;
        }
        self.keep_private(&wanted)?;
        self.move_to(wanted);
        Ok(())
    }

    fn assign(&self, wanted: &mut Blueprint, path: &str, text: &str) -> Result<(), Error> {
        let (operator, key) = path.split_once('.').ok_or_else(|| Error::input("this is no key; write OPERATOR.KEY"))?;
        if let Some((_, home)) = self.abroad.iter().find(|(name, _)| name == operator) {
            return Err(Error::input(format!("`{operator}` runs on the node `{home}`; change it there")));
        }
        let spec = wanted.spec(operator, key).map_err(|refusal| Error::input(Mistake::refused(0..0, refusal)))?;
        match spec.binding {
            Binding::Live => apply_text(wanted, operator, key, text).map_err(Error::input),
            Binding::Start => Err(Error::input("this is fixed at start; put it in the settings file, and start again")),
            Binding::Build => Err(Error::input("this sizes memory; change it in the config, and build again")),
        }
    }

    /// A privacy mask is drawn on the frame, so moving the picture beneath it would show what it hides.
    fn keep_private(&self, wanted: &Blueprint) -> Result<(), Error> {
        let is_masked = |operator: &str| match [&self.current, wanted].map(|values| values.get(operator, "privacy")) {
            [Ok(Setting::Figures(old)), Ok(Setting::Figures(new))] => !old.is_empty() && old == new,
            _ => false,
        };
        let moves = |change: &Change| matches!(&*change.key, "crop" | "rotate" | "flip") && is_masked(&change.operator);
        changes(&self.current, wanted).into_iter().find(moves).map_or(Ok(()), |Change { operator, key, .. }| {
            let remedy = "remove the masks first, or move them in the same change";
            Err(Error::input(format!(
                "`{operator}.{key}` would move the picture from under its privacy masks; {remedy}"
            )))
        })
    }

    /// Undoes the changes that are not saved.
    pub fn revert(&mut self) {
        self.move_to(self.saved.clone());
    }

    /// Takes the values of `site`, which has been read again. Returns the keys that wait for the next start.
    pub fn reload(&mut self, mut site: Blueprint) -> Vec<String> {
        let postponed = self.control.apply(&site);
        for Change { operator, key, setting } in changes(&site, &self.current) {
            if site.spec(&operator, &key).is_ok_and(|spec| spec.binding != Binding::Live) {
                drop(site.set(&operator, &key, &setting, Binding::Start));
            }
        }
        (self.saved, self.current) = (site.clone(), site);
        postponed
    }

    /// Writes the unsaved changes into the file, and leaves the rest of it as it is.
    pub fn save(&mut self) -> Result<(), Error> {
        let Some((file, beneath)) = self.files.split_last() else {
            return Err(Error::input("there is no file to save to; start with --settings or --state"));
        };
        self.current.check_values()?;
        let mut base = self.config.clone();
        for earlier in beneath.iter().filter(|earlier| earlier.exists()) {
            apply_file(&mut base, &Document::read(earlier)?)?;
        }
        saving::save(file, &base, &changes(&self.saved, &self.current))?;
        self.saved = self.current.clone();
        Ok(())
    }

    fn move_to(&mut self, wanted: Blueprint) {
        self.current = wanted;
        self.control.apply(&self.current);
    }
}
