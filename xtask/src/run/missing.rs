//! What to say when the config of a run is not there.

use std::{
    fs,
    path::{Path, PathBuf},
};

use lenslet::Error;
use lenslet_settings::nearest;

/// Passes unless `config` is missing, and something better can be said than that. It may be the default.
pub(crate) fn explain_missing(config: &Path, is_default: bool) -> Result<(), Error> {
    if config.try_exists().unwrap_or(true) {
        return Ok(());
    }
    let remedy = if is_default {
        Some("name a config before any flag, as in `run configs/road.toml --input clip.mp4`".into())
    } else {
        meant(config).map(|meant| format!("did you mean {}?", meant.display()))
    };
    remedy.map_or(Ok(()), |remedy| Err(Error::input(format!("there is no such file; {remedy}")).at(config.display())))
}

/// The config of the nearest name, beside `config` or in a folder `configs` there.
fn meant(config: &Path) -> Option<PathBuf> {
    let (beside, mut files) = (config.parent()?, Vec::new());
    for folder in [beside.into(), beside.join("configs")] {
        let entries = fs::read_dir(Path::new(".").join(&folder)).into_iter().flatten().flatten();
        files.extend(entries.map(|entry| folder.join(entry.file_name())));
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    let stems: Vec<_> = files.iter().map(|file| file.file_stem().unwrap_or_default().to_string_lossy()).collect();
    nearest(&config.file_stem()?.to_string_lossy(), &stems).map(|place| files[place].clone())
}

#[test]
fn a_missing_config_gets_the_one_that_was_meant() {
    let said =
        |name, is_default| explain_missing(&crate::checkout().join(name), is_default).map_err(|it| it.to_string());
    for name in ["traffic", "traffic.toml", "configs/trafic.toml"] {
        assert!(said(name, false).unwrap_err().ends_with("configs/traffic.toml?"), "{name}");
    }
    assert!(said("pipeline.toml", true).unwrap_err().contains("name a config before any flag"));
    assert_eq!([said("configs/road.toml", false), said("zzzz.toml", false)], [Ok(()), Ok(())]);
}
