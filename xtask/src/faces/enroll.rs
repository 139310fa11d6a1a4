//! `lenslet enroll`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use indicatif::ProgressBar;
use lenslet::{Error, payload::PersonName};
use lenslet_media::faces::{FRONTAL_CASCADE, encode_gallery};
use lenslet_operators::faces::{Gallery, Portrait};

use super::studio::Studio;

#[derive(Debug, clap::Args)]
pub(crate) struct Enroll {
    /// Holds a folder of PNG, JPEG or PNM pictures for each person, under that person's name
    pub(super) folder: PathBuf,
    /// The gallery to write
    #[arg(long, value_name = "FILE", default_value = "gallery.json")]
    pub(super) out: PathBuf,
    /// The pictures are faces already: take each whole
    #[arg(long)]
    pub(super) cropped: bool,
    /// The cascade that the pipeline will use
    #[arg(long, value_name = "FILE", default_value = FRONTAL_CASCADE, conflicts_with = "cropped")]
    pub(super) cascade: String,
}

impl Enroll {
    pub(super) fn run(&self) -> Result<()> {
        let unwritable = |error: io::Error| {
            Error::input(format!("cannot write {}: {error}; give --out another file", self.out.display()))
        };
        let people = listed(&self.folder)?;
        // Made first, so that a bad --out fails at once. Only its owner can read it.
        let folder = self.out.with_file_name(".");
        let mut draft = tempfile::NamedTempFile::new_in(&folder).map_err(unwritable)?;

        let (portraits, skipped) = self.portraits(&people)?;
        if portraits.is_empty() {
            let message = "there is no face to enrol; put each person's pictures in a folder of their name in it";
            return Err(Error::input(message).at(self.folder.display()).into());
        }
        let gallery = Gallery::train(&portraits);
        draft.write_all(&encode_gallery(&gallery)).and_then(|()| draft.as_file().sync_all()).map_err(unwritable)?;
        draft.persist(&self.out).map_err(|failure| unwritable(failure.error))?;
        fs::File::open(folder).and_then(|folder| folder.sync_all()).map_err(unwritable)?;

        let (people, pictures) = (portraits.chunk_by(|one, next| one.0 == next.0).count(), portraits.len());
        let (out, threshold) = (self.out.display(), gallery.threshold);
        println!("Wrote {out}: people {people}, pictures {pictures}, skipped {skipped}, threshold {threshold:.3}");
        Ok(())
    }

    /// Reports what it skips, and counts that.
    fn portraits(&self, people: &[PathBuf]) -> Result<(Vec<(PersonName, Portrait)>, usize)> {
        let (mut studio, progress) = (Studio::new(&self.cascade, self.cropped)?, ProgressBar::new(people.len() as u64));
        let (mut portraits, mut skipped) = (Vec::new(), 0);
        let mut skip = |reason: String| {
            skipped += 1;
            progress.suspend(|| eprintln!("Skipped {}", reason.replace(char::is_control, "?")));
        };
        for person in progress.wrap_iter(people.iter()) {
            let before = portraits.len();
            let (name, pictures) = match name_of(person).and_then(|name| Ok((name, listed(person)?))) {
                Ok(found) => found,
                Err(error) => {
                    skip(error.to_string());
                    continue;
                }
            };
            for picture in pictures {
                match studio.portrait(&picture) {
                    Ok(portrait) => portraits.push((name, portrait)),
                    Err(error) => skip(error.to_string()),
                }
                if portraits.len() > Gallery::MAX_FACES {
                    let message = format!("a gallery holds up to {} pictures; remove some", Gallery::MAX_FACES);
                    return Err(Error::input(message).at(self.folder.display()).into());
                }
            }
            if portraits.len() == before {
                skip(format!("{}: no picture is of use, so this person will be unknown", person.display()));
            }
        }
        progress.finish_and_clear();
        Ok((portraits, skipped))
    }
}

fn name_of(person: &Path) -> Result<PersonName, Error> {
    let refuse = |cause: String| Error::input(cause).at(person.display());
    if !person.is_dir() {
        return Err(refuse("it is in no person's folder; move it into one".into()));
    }
    let name = person.file_name().and_then(|name| name.to_str()).ok_or("its name is not UTF-8");
    name.and_then(PersonName::new).map_err(|cause| refuse(format!("{cause}; rename the folder")))
}

/// What is in `folder` and not hidden, in order.
fn listed(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let unreadable = |error| Error::input(format!("cannot be read as a folder: {error}; check the path"));
    let mut paths = list().map_err(|error| unreadable(error).at(folder.display()))?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}
