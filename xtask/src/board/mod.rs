//! The box that a pipeline is planned and built for.

use std::{fs, path::Path, process::Command, thread};

use lenslet::Error;
use lenslet_settings::{Document, Mistake, suggest};
use serde::Deserialize;

use crate::sources;

/// One of the files in `boards/`, or this machine.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    /// For messages.
    #[serde(skip)]
    pub name: String,
    /// Rust's name for its system. Without one, that of this machine.
    pub target: Option<String>,
    /// Rust's name for its processor.
    pub cpu: Option<String>,
    /// How many cores it has.
    pub cores: usize,
    /// All of its memory.
    pub memory_mb: usize,
}

impl Board {
    /// The machine that the tool runs on.
    pub fn this_machine() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self { name: "this machine".into(), target: None, cpu: None, cores, memory_mb: own_memory_mb().unwrap_or(1024) }
    }

    /// The board of this name, or in this TOML file.
    pub fn load(name: &str) -> Result<Self, Error> {
        let document = if name.ends_with(".toml") { Document::read(Path::new(name))? } else { shipped(name)? };
        let remedy = "a board has `cores` and `memory_mb`, both above 0, and may have `target` and `cpu`";
        let refuse = |span, cause: &str| document.error(&Mistake::new(span, cause, remedy));
        let board: Self =
            toml::from_str(&document.text).map_err(|error| refuse(error.span().unwrap_or(0..0), error.message()))?;
        if board.cores == 0 || board.memory_mb == 0 {
            return Err(refuse(0..0, "nothing could run on this board"));
        }
        Ok(Self { name: document.path.file_stem().unwrap_or_default().to_string_lossy().into(), ..board })
    }

    /// What a pipeline may claim. A quarter of the memory is left for the kernel, its buffers and the program itself.
    pub fn budget_bytes(&self) -> usize {
        self.memory_mb.saturating_mul(750_000)
    }
}

fn shipped(name: &str) -> Result<Document, Error> {
    let files = sources::names().map_err(Error::failed)?;
    let names = files.iter().filter_map(|file| file.strip_prefix("boards/")?.strip_suffix(".toml"));
    let names: Vec<_> = names.filter(|name| *name != "Cargo").collect();
    if !names.contains(&name) {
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
