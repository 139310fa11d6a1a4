//! `lenslet new`: a project made of `xtask/template` and the shipped road config.

use std::{fs, io, path::Path};

use anyhow::Result;
use lenslet::Error;

use super::{SCHEMA, SOURCES};
use crate::{compiler, deploy::ssh::quote, firmware, sources};

/// The template's operator, so that a project has its whole schema before anything is built.
#[path = "../../template/src/lib.rs"]
#[allow(unreachable_pub, unused_imports)]
mod own;

/// Makes the project in `folder`, which must be new or empty. Returns what to tell the user.
pub(crate) fn create(folder: &Path) -> Result<String> {
    let shown = folder.display();
    let is_empty = |folder| {
        fs::read_dir(folder).is_ok_and(|mut all| all.all(|one| one.is_ok_and(|one| one.file_name() == ".git")))
    };
    if folder.exists() && !is_empty(folder) {
        return Err(Error::input(format!("{shown} already exists; choose another name, or an empty folder")).into());
    }
    let unwritable = |error| Error::input(format!("cannot write {shown}: {error}; choose another place"));
    let real = fs::create_dir_all(folder).and_then(|()| fs::canonicalize(folder)).map_err(unwritable)?;
    let name = real.file_name().unwrap_or_default().to_string_lossy();

    crate::exported!(map Glare).install()?;
    for (file, text) in files(&name)? {
        sources::update(&folder.join(file), text).map_err(unwritable)?;
    }
    sources::unpack(&folder.join(SOURCES))?;
    Ok(next_steps(&shown.to_string()))
}

fn next_steps(folder: &str) -> String {
    let is_plain = folder.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    let word = if is_plain { folder.into() } else { quote(folder) };
    format!(
        "Made {folder}, where src/lib.rs is your operator. To run the demo, which takes minutes to build the first time:\n  \
         cd {word}\n  lenslet run\n"
    )
}

fn files(name: &str) -> io::Result<[(&'static str, String); 8]> {
    let read = |name: &str| sources::read(name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let template = |name: &str| read(&format!("xtask/template/{name}"));
    let road = read("configs/road.toml")?;
    let graph: String = road.split_inclusive('\n').skip_while(|line| line.starts_with('#')).collect();
    Ok([
        ("pipeline.toml", template("head.toml")? + &graph + &template("tail.toml")?),
        ("src/lib.rs", template("src/lib.rs")?),
        ("src/tests.rs", template("src/tests.rs")?),
        ("Cargo.toml", template("manifest.toml")?.replace("{package}", &package(name))),
        // The versions that Lenslet was tested with. Cargo drops those that the project does not need.
        ("Cargo.lock", read("Cargo.lock")?),
        ("README.md", template("README.md")?.replace("{name}", name)),
        (".gitignore", template("gitignore")?),
        (SCHEMA, compiler::schema()),
    ])
}

/// A name that cargo takes, and that none of Lenslet's crates or their dependencies has.
fn package(folder: &str) -> String {
    let name = firmware::plain(&format!("{folder} pipeline"), "-");
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("my-{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_package_name() {
        let names = ["gate", "My Café", "3d", "lenslet", "道"].map(package);
        assert_eq!(names, ["gate-pipeline", "my-caf-pipeline", "my-3d-pipeline", "lenslet-pipeline", "pipeline"]);
    }

    #[test]
    fn the_next_steps_can_be_pasted() {
        assert!(next_steps("gate").ends_with("\n  cd gate\n  lenslet run\n"));
        assert!(next_steps("my gate").contains("\n  cd 'my gate'\n"));
    }
}
