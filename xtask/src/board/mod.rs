//! The box that a pipeline is planned and built for.

#[cfg(test)]
mod tests;

use std::{fs, path::Path, process::Command, sync::LazyLock, thread};

use lenslet::Error;
use lenslet_boards::host::Cpus;
use lenslet_settings::{Document, Mistake, suggest};
use serde::Deserialize;

use crate::sources;

const KEYS: &str = "a board has `version`, `cores` and `memory_mb`, and may have `target`, `cpu`, `features`, \
    `slow_cores`, `dynamic`, `[detect]` and `[boot]`";

/// One of the files in `boards/`, or this machine.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    /// For messages.
    #[serde(skip)]
    pub name: String,
    /// The comment that begins its file.
    #[serde(skip)]
    pub description: String,
    /// Of the file's format.
    pub version: u32,
    /// Rust's name for its system. Without one, that of this machine.
    pub target: Option<String>,
    /// Rust's name for its processor.
    pub cpu: Option<String>,
    /// Rust's names for what it has (`+`) or lacks (`-`) beside `cpu`.
    #[serde(default)]
    pub features: Vec<String>,
    /// How many fast cores it has. The planner places work on these.
    pub cores: usize,
    /// How many slower ones it has besides, which take only background work.
    #[serde(default)]
    pub slow_cores: usize,
    /// All of its memory.
    pub memory_mb: usize,
    /// Whether its firmware uses the box's shared libraries, and is not static.
    #[serde(default)]
    pub dynamic: bool,
    /// What identifies it.
    #[serde(default)]
    pub detect: Identity,
    /// How an image starts on it.
    #[serde(default)]
    pub boot: toml::Table,
}

/// What a running box says of itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    /// What `uname -m` prints.
    pub machine: String,
    /// One of these is in its device tree's `compatible`. With none, it stands for every box of its `machine`.
    pub compatible: Vec<String>,
}

impl Board {
    /// The machine that the tool runs on.
    pub fn this_machine() -> Self {
        // A container's quota may be less than its CPUs.
        let quota = thread::available_parallelism().map_or(1, usize::from);
        let cores = Cpus::claim(None, false).map_or(quota, |fast| fast.count().min(quota));
        let memory_mb = own_memory_mb().unwrap_or(1024);
        Self { name: "this machine".into(), version: 1, cores, slow_cores: quota - cores, memory_mb, ..Self::default() }
    }

    /// The board of this name, or in this TOML file.
    pub fn load(name: &str) -> Result<Self, Error> {
        Self::parse(&if name.ends_with(".toml") { Document::read(Path::new(name))? } else { shipped(name)? })
    }

    /// All that come with Lenslet.
    pub fn shipped() -> Result<Vec<Self>, Error> {
        static ALL: LazyLock<Result<Vec<Board>, Error>> =
            LazyLock::new(|| shipped_names()?.iter().map(|name| Board::load(name)).collect());
        ALL.clone()
    }

    /// The shipped board for a box whose `uname -m` is `machine`. `compatible` is its device tree's list, which begins
    /// with the most exact, and is empty on a PC.
    pub fn detect(machine: &str, compatible: &[&str]) -> Result<Self, Error> {
        let mut boards = Self::shipped()?;
        boards.retain(|board| board.detect.machine == machine);
        let listing = |name: &&str| boards.iter().find(|board| board.detect.compatible.iter().any(|own| own == name));
        let generic = || boards.iter().find(|board| board.detect.compatible.is_empty());
        compatible.iter().find_map(listing).or_else(generic).cloned().ok_or_else(|| {
            let is_32_bit = machine.starts_with("armv") || matches!(machine, "i386" | "i486" | "i586" | "i686");
            Error::input(match is_32_bit {
                true => format!("the box runs a 32-bit system ({machine}); install a 64-bit one"),
                false => format!("no board is known for a `{machine}`; write a board file, and give it to --board"),
            })
        })
    }

    /// What a pipeline may claim. A quarter of the memory is left for the kernel, its buffers and the program itself.
    pub fn budget_bytes(&self) -> usize {
        self.memory_mb.saturating_mul(750_000)
    }

    /// What tells rustc of its processor.
    pub(crate) fn cpu_flags(&self) -> Vec<String> {
        let features = (!self.features.is_empty()).then(|| format!("-Ctarget-feature={}", self.features.join(",")));
        self.cpu.iter().map(|cpu| format!("-Ctarget-cpu={cpu}")).chain(features).collect()
    }

    fn parse(document: &Document) -> Result<Self, Error> {
        let refuse = |span, cause: &str, remedy: &str| document.error(&Mistake::new(span, cause, remedy));
        let table = document.parse_versioned("board").map_err(|mistake| document.error(&mistake))?;
        let span = |key: &str| table.get(key).map_or(0..0, toml::Spanned::span);
        let board: Self = toml::from_str(&document.text)
            .map_err(|error| refuse(error.span().unwrap_or(0..0), error.message(), KEYS))?;
        for (key, value, most) in [("cores", board.cores, 1024), ("memory_mb", board.memory_mb, 1 << 30)] {
            if !(1..=most).contains(&value) {
                return Err(refuse(span(key), &format!("`{key}` cannot be {value}"), &format!("give 1 to {most}")));
            }
        }
        if let Some(unsigned) = board.features.iter().find(|feature| !feature.starts_with(['+', '-'])) {
            let remedy = format!("write `+{unsigned}` if the processor has it, or `-{unsigned}` if not");
            return Err(refuse(span("features"), &format!("the feature `{unsigned}` has no sign"), &remedy));
        }
        let comment = document.text.lines().next().and_then(|line| line.strip_prefix('#'));
        let name = document.path.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, description: comment.unwrap_or_default().trim().into(), ..board })
    }
}

/// A table of this machine and the shipped boards.
pub(crate) fn listing() -> Result<String, Error> {
    let own = Board { description: "The default".into(), ..Board::this_machine() };
    let mut text = format!("{:14}{:12}{:12}{:>9}  {}\n", "board", "processor", "cores", "memory", "for");
    for Board { name, cpu, cores, slow_cores, memory_mb, description, .. } in [vec![own], Board::shipped()?].concat() {
        let cores = if slow_cores == 0 { cores.to_string() } else { format!("{cores} + {slow_cores} slow") };
        text += &format!("{name:14}{:12}{cores:12}{memory_mb:6} MB  {description}\n", cpu.unwrap_or_default());
    }
    Ok(text)
}

fn shipped_names() -> Result<Vec<String>, Error> {
    let files = sources::names().map_err(Error::failed)?;
    let names = files.iter().filter_map(|file| file.strip_prefix("boards/")?.strip_suffix(".toml"));
    Ok(names.filter(|name| *name != "Cargo" && !name.contains('/')).map(String::from).collect())
}

fn shipped(name: &str) -> Result<Document, Error> {
    let names = shipped_names()?;
    if !names.iter().any(|known| known == name) {
        return Err(Error::input(format!("there is no board `{name}`; {}", suggest(name, &names))));
    }
    let file = format!("boards/{name}.toml");
    let bytes = sources::read(&file).map_err(|error| Error::failed(error).at(&file))?;
    Ok(Document::new(Path::new(&file), &String::from_utf8_lossy(&bytes)))
}

fn own_memory_mb() -> Option<usize> {
    let bytes: u64 = match fs::read_to_string("/proc/meminfo") {
        Ok(figures) => 1024 * figures.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse::<u64>().ok()?,
        Err(_) => {
            let answer = Command::new("sysctl").args(["-n", "hw.memsize"]).output().ok()?;
            str::from_utf8(&answer.stdout).ok()?.trim().parse().ok()?
        }
    };
    (bytes / 1_000_000).try_into().ok()
}
