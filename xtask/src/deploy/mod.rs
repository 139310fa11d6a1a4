//! Updating boxes over ssh, and looking after them.
//!
//! The keeper on the box decides whether an update stays. This side builds, merges settings, uploads and watches.

mod client;
mod console;
pub(crate) mod facts;
mod fetch;
mod files;
mod fleet;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod host;
mod install;
mod logs;
mod mirror;
mod nodes;
mod rollout;
mod settings;
mod silence;
pub(crate) mod ssh;
pub(crate) mod sshd;
mod status;
mod trial;
mod update;
mod wish;

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Result, bail};
use clap::Args;
use lenslet::Error;

use self::{
    fleet::Fleet,
    host::{Host, Place},
    ssh::Unreachable,
};
pub(crate) use self::{nodes::NODES, trial::trial};

/// How many boxes are dialled at once.
const AT_ONCE: usize = 8;
/// What is read when no box is named.
const FLEET: &str = "fleet.toml";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Put a config on a box, or a fleet's configs on its boxes; an update that is not healthy is rolled back
    Deploy(Box<rollout::Flags>),
    /// Print a table of what boxes run, and how they are
    Status {
        #[command(flatten)]
        boxes: Boxes,
        /// Print all that their keepers say, as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the latest lines of boxes' logs
    Logs {
        #[command(flatten)]
        boxes: Boxes,
        /// How many lines
        #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
        lines: usize,
        /// Go on printing new lines, until Ctrl-C
        #[arg(short, long)]
        follow: bool,
    },
    /// Take a box back to its previous firmware, and to the settings that it had
    Rollback {
        #[command(flatten)]
        boxes: Boxes,
        /// Take back every box of a fleet
        #[arg(long, conflicts_with = "only")]
        all: bool,
    },
    /// Bring a box's console to this machine, and print its address
    Console {
        #[command(flatten)]
        boxes: Boxes,
        /// The port on this machine, for the first box [default: a free one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Collect the records and clips that are new on boxes
    Fetch {
        #[command(flatten)]
        boxes: Boxes,
        /// Each box gets a folder in this one
        #[arg(long, value_name = "DIR", default_value = "out/boxes")]
        out: PathBuf,
    },
}

#[derive(Debug, Args)]
pub(crate) struct Boxes {
    /// A box, or a fleet's TOML file
    #[arg(value_name = "USER@HOST|FLEET", default_value = FLEET)]
    place: String,
    #[command(flatten)]
    reach: Reach,
}

/// Which boxes are meant, and how they are reached.
#[derive(Debug, Args)]
struct Reach {
    /// Only these boxes of the fleet
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Keep everything in this folder of the box, and use neither root nor systemd
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    #[command(flatten)]
    ssh: ssh::Options,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Deploy(flags) => rollout::deploy(&flags),
            Self::Status { boxes, json } => status::show(&boxes, json),
            Self::Logs { boxes, lines, follow } => logs::show(&boxes, lines, follow),
            Self::Rollback { boxes, all } if boxes.is_fleet() && boxes.reach.only.is_empty() && !all => {
                bail!(Error::input("say which boxes go back, with --only NAME or with --all"))
            }
            Self::Rollback { boxes, .. } => boxes.visit(update::roll_back),
            Self::Console { boxes, port } => console::forward(&boxes, port),
            Self::Fetch { boxes, out } => boxes.visit(|host| fetch::collect(host, &out)),
        }
    }
}

impl Boxes {
    fn is_fleet(&self) -> bool {
        self.place.ends_with(".toml")
    }

    /// Each box, with its connection or the reason that there is none.
    fn dial(&self) -> Result<Vec<(Place, Result<Host>)>> {
        let places = if self.is_fleet() {
            let fleet = read_fleet(Path::new(&self.place), "name a box, as in `lenslet status USER@HOST`")?;
            fleet.choose(&self.reach)?.into_iter().map(|index| fleet.boxes[index].place.clone()).collect()
        } else {
            vec![self.reach.place(&self.place)?]
        };
        let options = &self.reach.ssh;
        let quiet = &ssh::Options { never_ask: places.len() > 1, ..options.clone() };
        let mut hosts = Vec::new();
        for some in places.chunks(AT_ONCE) {
            thread::scope(|scope| {
                let dialling: Vec<_> = some.iter().map(|place| scope.spawn(|| Host::connect(place, quiet))).collect();
                hosts.extend(dialling.into_iter().map(|thread| thread.join().expect("dialling does not panic")));
            });
        }
        // Questions can be asked only one at a time.
        let may_ask = quiet.never_ask && io::stdin().is_terminal();
        let again = |(place, host): (Place, Result<Host>)| {
            let refusal = host.as_ref().err().and_then(|error| error.downcast_ref::<Unreachable>());
            let asks = refusal.is_some_and(|said| said.0.contains("Permission denied") || said.0.contains("Host key"));
            let host = if may_ask && asks { Host::connect(&place, options) } else { host };
            (place, host)
        };
        Ok(places.into_iter().zip(hosts).map(again).collect())
    }

    /// Does `work` on one box after another. A failure does not stop the rest.
    fn visit(&self, mut work: impl FnMut(Host) -> Result<()>) -> Result<()> {
        conclude(self.dial()?.into_iter().map(|(place, host)| (place, host.and_then(&mut work))).collect())
    }
}

impl Reach {
    /// The one box that a command line names.
    fn place(&self, host: &str) -> Result<Place, Error> {
        ssh::check_host(host).map_err(Error::input)?;
        if !self.only.is_empty() {
            return Err(Error::input("--only chooses among the boxes of a fleet; leave it out"));
        }
        let bare = host.rsplit('@').next().unwrap_or(host).trim_start_matches("ssh://").trim_start_matches('.');
        Ok(Place { name: bare.replace([':', '/'], "-"), host: host.into(), root: self.root.clone() })
    }
}

/// Whoever has no default fleet file most likely forgot to name a box, which the `remedy` shows.
fn read_fleet(path: &Path, remedy: &str) -> Result<Fleet, Error> {
    if path == Path::new(FLEET) && !path.exists() {
        return Err(Error::input(format!("there is no {FLEET} here; {remedy}")));
    }
    Fleet::read(path)
}

/// Fails if any box did, and says why each did.
fn conclude(mut outcomes: Vec<(Place, Result<()>)>) -> Result<()> {
    if outcomes.len() == 1 {
        return outcomes.remove(0).1;
    }
    let failures = outcomes.iter().filter_map(|(place, outcome)| Some((&place.name, outcome.as_ref().err()?)));
    let failures: Vec<_> = failures.map(|(name, error)| format!("\n  {name}: {error:#}")).collect();
    if !failures.is_empty() {
        bail!("{} of {} boxes failed:{}", failures.len(), outcomes.len(), failures.concat());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_default_fleet_asks_for_a_box() {
        let refusal = |name: &str| read_fleet(Path::new(name), "name a box").err().unwrap().to_string();
        assert_eq!(refusal(FLEET), "there is no fleet.toml here; name a box");
        assert!(refusal("flet.toml").contains("there is no such file"));
    }
}
