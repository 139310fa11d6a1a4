//! `lenslet deploy`: from the command line to one box after another.

use std::{
    collections::{HashMap, hash_map::Entry},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::value_parser;
use lenslet::Error;
use lenslet_settings::Document;

use super::{
    FLEET, Reach,
    host::{Host, Place},
    read_fleet,
    settings::{Edits, shown},
    ssh::Unreachable,
    update::{self, Outcome},
    wish::Wish,
};
use crate::{
    board::Board,
    cli,
    compiler::{self, Pipeline},
    firmware::{self, Options},
    project,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Flags {
    /// A config, if a box follows; or else a fleet's TOML file
    #[arg(value_name = "CONFIG|FLEET", default_value = FLEET)]
    file: PathBuf,
    /// The box, as ssh knows it
    #[arg(value_name = "USER@HOST")]
    host: Option<String>,
    /// A board's name, such as pi4, or its TOML file [default: what the box says it is]
    #[arg(long, value_name = "NAME", requires = "host")]
    board: Option<String>,
    /// The box's node, for a config that has several
    #[arg(long, value_name = "NAME", requires = "host")]
    node: Option<String>,
    /// Replace the settings of the last deploy with this file's
    #[arg(long, value_name = "FILE", requires = "host")]
    settings: Option<PathBuf>,
    /// The camera to read in place of the config's input, such as `camera:` or /dev/video0
    #[arg(long, value_name = "[SOURCE=]WHAT", requires = "host")]
    input: Vec<String>,
    /// Change one setting; repeat it for more
    #[arg(long, value_name = "OPERATOR.KEY=VALUE", requires = "host")]
    set: Vec<String>,
    /// Give the firmware this file's KEY=VALUE lines, such as LENSLET_TOKEN and LENSLET_FLAGS
    #[arg(long, value_name = "FILE", requires = "host")]
    environment: Option<PathBuf>,
    /// Where a setting has changed both here and on the box, keep the box's
    #[arg(long)]
    keep_edits: bool,
    /// Discard all edits that were made on the box
    #[arg(long, conflicts_with = "keep_edits")]
    overwrite_edits: bool,
    /// How long new firmware must be healthy to stay; an operator that hangs is noticed only after 30 s
    #[arg(long, value_name = "SECONDS", default_value_t = 45, value_parser = value_parser!(u32).range(1..=3600))]
    pub(super) trial: u32,
    /// The share of its former frame rate that each source must reach; 0 accepts any
    #[arg(long, value_name = "PERCENT", default_value_t = 50, value_parser = value_parser!(u8).range(..=100))]
    pub(super) min_rate: u8,
    /// Send this tool's keeper, even if the box's is of the same release
    #[arg(long)]
    pub(super) renew_keeper: bool,
    /// Only check, and print what each box would be given; no box is dialled
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    reach: Reach,
}

/// A deploy to one box.
pub(super) struct Job {
    pub(super) place: Place,
    pub(super) config: PathBuf,
    /// Unless it is to be detected.
    pub(super) board: Option<Board>,
    pub(super) wish: Wish,
}

/// Whatever has been compiled or built, so that it is done once for each board.
#[derive(Default)]
pub(super) struct Builds {
    pipelines: HashMap<String, Pipeline>,
    programs: HashMap<String, Vec<u8>>,
}

pub(super) fn deploy(flags: &Flags) -> Result<()> {
    let mut builds = Builds::default();
    let jobs = flags.jobs(&mut builds)?;
    jobs.iter().try_for_each(|job| job.wish.check_files().map_err(|error| error.at(&job.place.name)))?;
    if flags.check {
        return cli::print(&jobs.iter().map(describe).collect::<String>());
    }
    let mut visit = |job: &Job| update::update(Host::connect(&job.place, &flags.reach.ssh)?, job, flags, &mut builds);
    if flags.host.is_some() {
        return visit(&jobs[0]).map(drop);
    }

    let (mut updated, mut skipped) = (0, Vec::new());
    for (index, job @ Job { place: Place { name, .. }, .. }) in jobs.iter().enumerate() {
        match visit(job) {
            Ok(outcome) => updated += usize::from(outcome == Outcome::Updated),
            Err(error) if error.is::<Unreachable>() => {
                cli::print(&format!("{name}: skipped: {error}\n"))?;
                skipped.push(name.as_str());
            }
            Err(error) => {
                let rest: Vec<_> = jobs[index + 1..].iter().map(|job| job.place.name.as_str()).collect();
                let rest = if rest.is_empty() { String::new() } else { format!(", before {}", rest.join(", ")) };
                return Err(error.context(format!("stopped at {name}{rest}")));
            }
        }
    }
    cli::print(&format!(
        "{updated} updated, {} unchanged, {} skipped\n",
        jobs.len() - updated - skipped.len(),
        skipped.len()
    ))?;
    if !skipped.is_empty() {
        bail!("{} could not be reached; the same command takes up what is left", skipped.join(", "));
    }
    Ok(())
}

impl Flags {
    pub(super) fn edits(&self) -> Edits {
        match (self.keep_edits, self.overwrite_edits) {
            (true, _) => Edits::Keep,
            (_, true) => Edits::Overwrite,
            _ => Edits::Merge,
        }
    }

    /// In a project this process is replaced, so it comes before any box is dialled.
    fn jobs(&self, builds: &mut Builds) -> Result<Vec<Job>> {
        let remedy = "name a config and then a box, as in `lenslet deploy pipeline.toml USER@HOST`";
        let is_swapped = self.host.as_ref().is_some_and(|host| host.ends_with(".toml"));
        let is_host = self.file.to_string_lossy().contains('@') && self.file.extension() != Some("toml".as_ref());
        if (is_swapped || is_host) && !self.file.exists() {
            bail!(Error::input(remedy));
        }
        let Some(host) = &self.host else {
            let fleet = read_fleet(&self.file, remedy)?;
            let chosen = fleet.choose(&self.reach)?;
            fleet.boxes.iter().try_for_each(|member| project::hand_over(&fleet.config_of(member)))?;
            let jobs = fleet.jobs(builds)?.into_iter().enumerate();
            return Ok(jobs.filter(|(index, _)| chosen.contains(index)).map(|(_, job)| job).collect());
        };
        let place = self.reach.place(host)?;
        project::hand_over(&self.file)?;
        let board = self.board.as_deref().map(Board::load).transpose()?;
        let mut wish =
            Wish::new(builds.pipeline(&self.file, board.as_ref())?, self.node.as_deref()).map_err(Error::input)?;
        wish.is_whole = self.settings.is_some();
        self.settings.iter().try_for_each(|file| wish.apply_file(file))?;
        self.set.iter().try_for_each(|flag| wish.apply_flag(flag))?;
        self.input.iter().try_for_each(|flag| wish.apply_input(flag))?;
        self.environment.iter().try_for_each(|file| wish.set_environment(file))?;
        Ok(vec![Job { place, config: self.file.clone(), board, wish }])
    }
}

impl Builds {
    /// Without a `board` it is planned for any that will do, which is enough to check settings against.
    pub(super) fn pipeline(&mut self, config: &Path, board: Option<&Board>) -> Result<&Pipeline> {
        Ok(match self.pipelines.entry(format!("{config:?} {board:?}")) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let (document, small) =
                    (Document::read(config)?, Board { cores: 1, memory_mb: 1 << 20, ..Board::this_machine() });
                let compile = |board| compiler::compile(&document, board);
                unknown.insert(match board {
                    Some(board) => compile(board.clone())?,
                    None => compile(small.clone()).or_else(|_| compile(Board { cores: 64, ..small }))?,
                })
            }
        })
    }

    /// The program `name` of `config`. `announce` is called if it must be built.
    pub(super) fn firmware(
        &mut self,
        config: &Path,
        board: &Board,
        name: &str,
        announce: impl FnOnce(),
    ) -> Result<Vec<u8>> {
        let programs = self.pipeline(config, Some(board))?.programs();
        let (_, rust) = programs.iter().find(|(own, _)| own == name).context("the config has changed; deploy again")?;
        self.program(format!("{config:?} {board:?} {name}"), || {
            announce();
            firmware::build_source(name, config, rust, board, Options { cameras: true, must_be_static: true })
        })
    }

    pub(super) fn keeper(&mut self, board: &Board) -> Result<Vec<u8>> {
        self.program(format!("{board:?}"), || firmware::build_servant("keeper", board))
    }

    /// It is read at once, because a build for another board may take its path.
    fn program(&mut self, key: String, build: impl FnOnce() -> Result<PathBuf>) -> Result<Vec<u8>> {
        Ok(match self.programs.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => unknown.insert(fs::read(build()?).context("cannot read what was built")?).clone(),
        })
    }
}

fn describe(Job { place: Place { name, host, .. }, board, wish, .. }: &Job) -> String {
    let board = board.as_ref().map_or("the board that it reports", |board| &board.name);
    let settings =
        wish.wanted(&Default::default()).0.into_iter().map(|(key, value)| format!("  {key} = {}\n", shown(&value)));
    format!("{name}: {} for {board}, on {host}\n{}", wish.name, settings.collect::<String>())
}
