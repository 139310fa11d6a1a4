//! The cargo project of one firmware.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

/// Crates that handle no pixels and no tuples. Optimised for size, they also build sooner.
const COLD: [&str; 8] =
    ["clap_builder", "console", "indicatif", "lenslet", "lenslet-settings", "toml", "toml_parser", "winnow"];

pub(super) struct Project {
    pub(super) package: String,
    pub(super) manifest: PathBuf,
}

impl Project {
    pub(super) fn write(projects: &Path, name: &str, origin: &Path, main: &str, cameras: bool) -> io::Result<Self> {
        // Configs of one name in different folders must not overwrite each other's programs.
        let mut hasher = DefaultHasher::new();
        (std::path::absolute(origin)?, cameras).hash(&mut hasher);
        let plain: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        let package = format!("firmware-{}-{:08x}", plain.to_lowercase(), hasher.finish() as u32);

        let folder = projects.join(&package);
        fs::create_dir_all(folder.join("src"))?;
        update(&folder.join("src/main.rs"), main)?;
        update(&folder.join("Cargo.toml"), &manifest(&package, cameras))?;
        // The same versions as were tested. Cargo rewrites its copy, so a second one shows when the original changed.
        let lock = fs::read_to_string(crate::checkout().join("Cargo.lock"))?;
        if update(&folder.join("original.lock"), &lock)? {
            fs::write(folder.join("Cargo.lock"), lock)?;
        }
        Ok(Self { package, manifest: folder.join("Cargo.toml") })
    }
}

/// Leaves an unchanged file alone, so that cargo finds nothing to do. Says whether it changed.
fn update(file: &Path, text: &str) -> io::Result<bool> {
    let changed = fs::read_to_string(file).map_or(true, |before| before != text);
    if changed {
        fs::write(file, text)?;
    }
    Ok(changed)
}

fn manifest(package: &str, cameras: bool) -> String {
    let runtime = crate::checkout().join("runtime");
    let runtime = serde_json::Value::from(runtime.to_string_lossy());
    let features = if cameras { r#""v4l2""# } else { "" };
    let small: String = COLD.iter().map(|name| format!("{name}.opt-level = \"s\"\n")).collect();
    format!(
        r#"[package]
name = "{package}"
edition = "2024"

[workspace]

[dependencies]
lenslet = {{ path = {runtime}, features = [{features}] }}

[profile.release]
panic = "abort"
strip = true
codegen-units = 1

[profile.release.package]
{small}"#
    )
}
