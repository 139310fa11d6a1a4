//! A new user's first minutes: install from a git URL, lose the repository, make a project and run it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use lenslet_kernels::Size;
use lenslet_operators::{demo::Traffic, draw::polygon_spans};
use serde_json::Value;

use super::builds::{self, forget_own_crates};
use crate::{checkout, process, sources};

const FRAMES: usize = 300;
const GRID: Size = Size::new(320, 240);
const PROJECT: &str = "lenslet-trial";

pub(crate) fn trial() -> Result<()> {
    let (began, work) = (Instant::now(), tempfile::Builder::new().prefix("lenslet-trial-").tempdir()?);
    let builds = builds::prepare()?;
    let command = |program: &Path, folder: &Path| {
        let mut command = process::outside_cargo(Command::new(program));
        command.current_dir(folder).env_remove(sources::VARIABLE).env("CARGO_TARGET_DIR", &builds);
        command.env("XDG_CACHE_HOME", work.path().join("cache"));
        command
    };

    // Cargo names its copies after the repository, so a name of its own tells them from anything else.
    let name = work.path().file_name().unwrap_or_default().to_string_lossy();
    let (repository, root) = (work.path().join(&*name), work.path().join("root"));
    commit_working_tree(&repository)?;
    let mut install = command(Path::new("cargo"), work.path());
    install.args(["install", "--locked", "--debug", "--git", &format!("file://{}", repository.display())]);
    // The host program has the same dependencies as the tool, so they are built once for both.
    install.arg("--target-dir").arg(builds.join("firmware/host"));
    let installed = process::run(install.arg("--root").arg(&root));
    let copies = remove_cargo_copies(&name)?;
    installed?;
    ensure!(copies == 2, "cargo's copy of the repository was not found, so the trial would prove nothing");
    fs::remove_dir_all(&repository)?;

    let (lenslet, project) = (root.join("bin/lenslet"), work.path().join(PROJECT));
    process::run(command(&lenslet, work.path()).args(["new", PROJECT]))?;
    let flags = ["--lockstep", "--stats", "stats.json", "--frames", &FRAMES.to_string()];
    process::run(command(&lenslet, &project).arg("run").args(flags))?;
    let score = judge(&project)?;
    run_every_kind(&project, || command(&lenslet, &project))?;
    println!("The trial passed, in {} s: the road was found with F = {score:.2}", began.elapsed().as_secs());
    forget_own_crates(&builds)
}

/// Gives the project a crate that has every kind of function, first with a mistake in it.
fn run_every_kind(project: &Path, lenslet: impl Fn() -> Command) -> Result<()> {
    let read = |name: &str| fs::read_to_string(checkout().join("tests/project").join(name));
    fs::write(project.join("pipeline.toml"), read("pipeline.toml")?)?;
    fs::write(project.join("src/lib.rs"), read("lib.rs")?)?;
    let refusal = lenslet().arg("check").output()?;
    let messages = String::from_utf8_lossy(&refusal.stderr);
    let is_shown = refusal.status.code() == Some(2) && messages.contains("src/lib.rs:") && messages.contains("serde");
    ensure!(is_shown, "rustc's message about a missing crate was not shown:\n{messages}");

    let manifest = fs::read_to_string(project.join("Cargo.toml"))?;
    let serde = "[dependencies]\nserde = { version = \"1\", default-features = false, features = [\"derive\"] }";
    fs::write(project.join("Cargo.toml"), manifest.replace("[dependencies]", serde))?;
    let run = lenslet().args(["run", "--frames", "6", "--stats", "stats.json"]).stderr(Stdio::inherit()).output()?;
    let lines = serde_json::Deserializer::from_slice(&run.stdout).into_iter::<Value>();
    let texts: Vec<_> = lines.map(|line| line.map(|line| line["text"].clone())).collect::<Result<_, _>>()?;
    ensure!(run.status.success() && texts == ["1,", "1,3,", "1,3,5,"], "the project's operators gave {texts:?}");

    let stats: Value = serde_json::from_slice(&fs::read(project.join("stats.json"))?)?;
    ensure!(stats["allocations_after_start"] == 0, "an operator that blocks was run in a lane");
    ensure!(fs::read_to_string(project.join("schema.json"))?.contains("Follows the number"), "the schema is stale");
    Ok(())
}

/// The checkout as it is now, with changes that are not yet committed.
fn commit_working_tree(repository: &Path) -> Result<()> {
    let mut list = Command::new("git");
    list.current_dir(checkout()).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let names = process::answer(&mut list).context("the trial needs git, and a checkout made by it")?;
    for name in names.split('\0').filter(|name| checkout().join(name).is_file()) {
        sources::update(&repository.join(name), fs::read(checkout().join(name))?)?;
    }
    let author = ["-c", "user.name=Trial", "-c", "user.email=trial@example.invalid", "-c", "commit.gpgsign=false"];
    for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message", "Trial"]] {
        process::run(Command::new("git").current_dir(repository).args(author).args(arguments))?;
    }
    Ok(())
}

/// Removes cargo's clone and checkout of the repository `name`, and counts them.
fn remove_cargo_copies(name: &str) -> Result<usize> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let git = home.context("cargo's home is unknown; set CARGO_HOME")?.join("git");
    let copies = ["db", "checkouts"].into_iter().filter_map(|folder| fs::read_dir(git.join(folder)).ok()).flatten();
    let start = format!("{}-", name.to_lowercase());
    let own = copies.flatten().filter(|copy| copy.file_name().to_string_lossy().to_lowercase().starts_with(&start));
    own.map(|copy| Ok(fs::remove_dir_all(copy.path()).map(|()| 1)?)).sum()
}

/// The F score of the last road that the run in `project` found.
fn judge(project: &Path) -> Result<f64> {
    let read = |name: &str| -> Result<Vec<Value>> {
        let bytes = fs::read(project.join(name)).with_context(|| format!("the run wrote no {name}"))?;
        Ok(serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>()?)
    };
    let (stats, glare, road) =
        (read("stats.json")?, read("out/pipeline/glare.jsonl")?, read("out/pipeline/road.jsonl")?);
    let mut operators = stats.iter().filter_map(|stats| stats["operators"].as_array()).flatten();
    let is_counted = operators.any(|operator| operator["name"] == "glare" && operator["count"] == FRAMES);
    ensure!(is_counted, "the statistics do not show the project's operator on every frame");
    ensure!(glare.len() == FRAMES && road.len() == FRAMES, "the results do not have a line for every frame");

    let (truth, found) = (paint(&serde_json::to_value(Traffic::new(GRID, 0).road())?)?, paint(&road[FRAMES - 1])?);
    let both = truth.iter().zip(&found).filter(|&(truth, found)| truth & found).count();
    let score = 2.0 * both as f64 / truth.iter().chain(&found).filter(|&&is_road| is_road).count() as f64;
    ensure!(score > 0.9, "the road was not found: F is {score:.2}");
    Ok(score)
}

fn paint(line: &Value) -> Result<Vec<bool>> {
    let mut mask = vec![false; GRID.area()];
    for corners in serde_json::from_value::<Vec<Vec<[f32; 2]>>>(line["regions"].clone())? {
        polygon_spans(&corners, GRID, |y, columns| mask[y * GRID.width..][columns].fill(true));
    }
    Ok(mask)
}
