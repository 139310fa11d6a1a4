//! A user's project: configs beside a crate of operators.
//!
//! The tool cannot know those operators, so it builds a host program, which is this library linked with the user's
//! crate, and hands the whole command over to that.

mod builds;
mod new;
mod trial;

use std::{
    env, fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

use anyhow::{Context, Result};
use lenslet::Error;
use lenslet_settings::{Document, Mistake};

pub(crate) use self::{new::create, trial::trial};
use crate::{
    compiler,
    firmware::{self, Package},
    process, sources,
};

/// The project's copy of Lenslet's sources.
const SOURCES: &str = ".lenslet";
const SCHEMA: &str = "schema.json";

const HOST_MAIN: &str = "\
// Written by Lenslet: the `lenslet` tool, with this project's operators.

use xtask::exported;

fn main() -> std::process::ExitCode {
    xtask::project::host(own::lenslet_exports!()) // Made by `lenslet::export!(map NAME);` in src/lib.rs.
}
";

static HOSTED: OnceLock<Project> = OnceLock::new();

/// A folder whose `Cargo.toml` depends on the sources in its `.lenslet`.
#[derive(Debug)]
pub(crate) struct Project {
    root: PathBuf,
    package: String,
}

/// The project that this program is the host of.
pub(crate) fn hosted() -> Option<&'static Project> {
    HOSTED.get()
}

/// The `main` of a host program.
pub fn host(exports: compiler::Exports) -> std::process::ExitCode {
    crate::cli::conclude(|| {
        let project =
            Project::around(&crate::checkout().with_file_name("."))?.context("this program's project has gone")?;
        exports.install()?;
        // A schema is a convenience, and a project that cannot be written can still be checked.
        drop(sources::update(&project.root.join(SCHEMA), compiler::schema()));
        HOSTED.get_or_init(|| project);
        crate::cli::perform()
    })
}

/// If `path` lies in a project, replaces this process with the project's host program, on the same command line.
pub(crate) fn hand_over(path: &Path) -> Result<()> {
    if hosted().is_some() || !path.exists() {
        return Ok(());
    }
    let Some(project) = Project::around(path)? else { return Ok(()) };
    let host = project.build_host()?;
    let error = Command::new(&host).arg0("lenslet").args(env::args_os().skip(1)).exec();
    Err(error).with_context(|| format!("cannot start {}", host.display()))
}

impl Project {
    /// The nearest one at or above `path`.
    fn around(path: &Path) -> Result<Option<Self>> {
        let folder = if path.is_dir() { path.into() } else { path.with_file_name(".") };
        for root in fs::canonicalize(folder)?.ancestors() {
            let manifest = root.join("Cargo.toml");
            if fs::read_to_string(&manifest).is_ok_and(|text| text.contains(&format!("{SOURCES}/runtime"))) {
                let document = Document::read(&manifest)?;
                let package = document.parse().and_then(|table| {
                    let name = table.get("package").and_then(|package| package.get_ref().get("name"));
                    let name = name.and_then(|name| name.get_ref().as_str().map(String::from));
                    name.ok_or_else(|| Mistake::new(0..0, "the crate has no name", "give `[package]` a `name`"))
                });
                let package = package.map_err(|mistake| document.error(&mistake))?;
                return Ok(Some(Self { root: root.into(), package }));
            }
        }
        Ok(None)
    }

    /// Its line among the dependencies of a generated package, whose code knows it as `own`.
    pub(crate) fn dependency(&self) -> String {
        format!("own = {{ package = {:?}, path = {} }}\n", self.package, firmware::quoted(&self.root))
    }

    pub(crate) fn lock_file(&self) -> PathBuf {
        self.root.join("Cargo.lock")
    }

    fn build_host(&self) -> Result<PathBuf> {
        let sources = self.root.join(SOURCES);
        sources::unpack(&sources)?;
        let cargo = |verb: &str| {
            let mut cargo = process::cargo();
            cargo.current_dir(&self.root).env(sources::VARIABLE, "kept").stdout(std::io::stderr()).arg(verb);
            cargo
        };
        // The project's lock file chooses the versions of its crates, so it must first learn of any new ones.
        let mut resolve = cargo("tree");
        process::run(resolve.args(["--quiet", "--depth", "0"]).stdout(std::process::Stdio::null()))?;

        let tables = format!(
            "[dependencies]\nxtask.path = {}\n{}\n[profile.dev]\ndebug = false\n",
            firmware::quoted(&sources.join("xtask")),
            self.dependency()
        );
        let home = firmware::home_of(&sources)?;
        let package = Package::new(&home, "host", &self.package, &self.root);
        package.write(HOST_MAIN, &tables, Some(self)).context("cannot write the host program's package")?;

        let (builds, mut build) = (home.join("host"), cargo("build"));
        let program = builds.join("debug").join(&package.name);
        if program.exists() {
            build.arg("--quiet");
        } else {
            eprintln!("Building the tool with the operators of `{}`; only the first time is slow", self.package);
        }
        build.arg("--manifest-path").arg(package.manifest()).arg("--target-dir").arg(&builds);
        let built = build.status().context("cannot start cargo; install Rust, and put it on the path")?;
        if !built.success() {
            return Err(Error::input(format!("cannot build `{}`; the messages are above", self.package)).into());
        }
        Ok(program)
    }
}
