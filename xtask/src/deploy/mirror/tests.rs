use super::*;

/// A box whose connection is lost after `allowance` bytes.
#[derive(Default)]
struct Remote {
    files: BTreeMap<String, String>,
    allowance: Option<u64>,
}

impl Origin for Remote {
    fn rest(&mut self, path: &str, have: Vec<Content>) -> Result<Option<(Rest, impl Read)>> {
        let bytes = self.files[path].as_bytes();
        let after =
            have.iter().position(|have| bytes.get(..have.bytes as usize).map(Content::of).as_ref() == Some(have));
        let rest = &bytes[after.map_or(0, |index| have[index].bytes as usize)..];
        Ok(Some((Rest { after, bytes: rest.len() as u64 }, rest.take(self.allowance.take().unwrap_or(u64::MAX)))))
    }
}

impl Remote {
    fn write(&mut self, path: &str, text: &str) -> &mut Self {
        self.files.insert(path.into(), text.into());
        self
    }

    /// How many bytes it took to make `folder` hold all of its files.
    fn fetch(&mut self, folder: &Path) -> Result<u64> {
        let time = |text: &String| text.bytes().map(u64::from).sum();
        let record = |(path, text): (&String, &String)| Record {
            path: path.clone(),
            bytes: text.len() as u64,
            modified_us: time(text),
        };
        let mut mirror = Mirror::open(folder)?;
        let changed = mirror.changed(self.files.iter().map(record).collect())?;
        let bytes = changed.iter().map(|record| mirror.update(record, self)).sum::<Result<u64>>()?;
        changed.iter().for_each(|Record { path, .. }| {
            assert_eq!(fs::read_to_string(folder.join(path)).unwrap(), self.files[path])
        });
        mirror.save().map(|()| bytes)
    }
}

#[test]
fn growth_rotation_and_interruption_cost_only_what_is_new() {
    let (here, mut remote) = (tempfile::tempdir().unwrap(), Remote::default());
    let here = here.path();
    assert_eq!(remote.write("counts.csv", "head\n1\n").write("clips/a.mkv", "film").fetch(here).unwrap(), 11);
    assert_eq!(remote.write("counts.csv", "head\n1\n2\n").fetch(here).unwrap(), 2);
    assert_eq!(
        remote.write("counts.2026-05-04.csv", "head\n1\n2\n3\n").write("counts.csv", "head\n4\n").fetch(here).unwrap(),
        9
    );

    remote.write("clips/b.mkv", "a long film").allowance = Some(7);
    assert!(remote.fetch(here).is_err() && !here.join("clips/b.mkv").exists());
    assert_eq!(remote.fetch(here).unwrap(), 4);
    fs::remove_file(here.join("clips/a.mkv")).unwrap();
    assert_eq!(remote.fetch(here).unwrap(), 0);
    assert!(!here.join(REPLACED).exists() && fs::read_dir(here.join("clips")).unwrap().count() == 1);
}

#[test]
fn rows_that_the_box_began_afresh_are_kept_and_snapshots_are_not() {
    let (here, mut remote) = (tempfile::tempdir().unwrap(), Remote::default());
    for run in ["first run", "second run", "third"] {
        remote.write("road.jsonl", run).write("overlay.jpg", run).fetch(here.path()).unwrap();
    }
    let kept = |path| fs::read_to_string(here.path().join(REPLACED).join(path)).unwrap_or_default();
    assert_eq!(["1/road.jsonl", "2/road.jsonl", "1/overlay.jpg"].map(kept), ["first run", "second run", ""]);
}

#[test]
fn a_box_cannot_name_a_file_outside_its_folder() {
    let here = tempfile::tempdir().unwrap();
    let outside = here.path().join("outside");
    for path in ["../outside", outside.to_str().unwrap(), "a/../../outside", INDEX, "", "a//b"] {
        let error = Remote::default().write(path, "text").fetch(&here.path().join("box")).unwrap_err();
        assert!(error.to_string().contains("outside its folder") && !outside.exists(), "{path}");
    }
}

#[test]
fn the_index_of_the_first_release_is_read_and_a_newer_one_refused() {
    let folder = tempfile::tempdir().unwrap();
    let index = folder.path().join(INDEX);
    fs::copy(crate::checkout().join("tests/compat/v1/written/fetched.json"), &index).unwrap();
    let record = |bytes| Record { path: "counts.csv".into(), bytes, modified_us: 8 };
    let changed = |bytes| Mirror::open(folder.path()).unwrap().changed(vec![record(bytes)]).unwrap().len();
    assert_eq!([7, 9].map(changed), [0, 1]);

    fs::write(&index, r#"{"version":2}"#).unwrap();
    let refusal = Mirror::open(folder.path()).err().unwrap().to_string();
    assert!(refusal.contains(".fetched.json: this is of version 2, newer"), "{refusal}");
    assert_eq!(fs::read_to_string(index).unwrap(), r#"{"version":2}"#);
}
