//! The command line and the environment of every firmware.

use std::{env, path::PathBuf};

use clap::{
    Parser,
    error::{ContextKind, ContextValue, ErrorKind},
};
use lenslet_core::{Error, Run};
use lenslet_kernels::Simd;
use log::LevelFilter;

/// The most CPUs that Linux's usual affinity mask holds.
const MAX_CPUS: usize = 1024;

/// A camera pipeline, compiled by Lenslet.
#[derive(Debug, Parser)]
#[command(version, args_override_self = true, after_help = ENVIRONMENT)]
pub(super) struct Flags {
    /// Read this camera, video, picture, folder, address, `-` or `demo:traffic` instead
    #[arg(long, value_name = "[SOURCE=]WHAT")]
    pub(super) input: Vec<String>,
    /// List this machine's cameras, with their modes and controls, and exit
    #[arg(long)]
    pub(super) cameras: bool,
    /// Check the flags and the settings, and exit; no input or output is opened
    #[arg(long)]
    pub(super) check: bool,
    /// Write results into this folder; without one they are discarded
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<String>,
    /// Set a value, as TOML or a bare word; KEY may be `function`
    #[arg(long, value_name = "OPERATOR.KEY=VALUE")]
    pub(super) set: Vec<String>,
    /// Take values from this TOML file; SIGHUP reads it again
    #[arg(long, value_name = "FILE")]
    pub(super) settings: Option<PathBuf>,
    /// The folder for what the firmware keeps between runs
    #[arg(long, value_name = "DIR")]
    pub(super) state: Option<String>,
    /// While every source reads the demo, keep results and state in `demo-run/` within those folders
    #[arg(long)]
    pub(super) demo_apart: bool,
    /// When the recording begins, such as 2026-05-04T07:30:00Z; it dates traffic records and rasters
    #[arg(long, value_name = "TIME")]
    start: Option<String>,
    /// Stop after N frames
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Play the input N times, as one stream
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Pace a file like a camera, and drop what is late
    #[arg(long)]
    realtime: bool,
    /// Serve the console here [default: 127.0.0.1:8650, or off for a file that is not paced]
    #[arg(long, value_name = "ADDRESS|off")]
    pub(super) listen: Option<String>,
    /// The console needs the token in this file, as it must beyond loopback
    #[arg(long, value_name = "FILE")]
    pub(super) token_file: Option<PathBuf>,
    /// The console also answers to this host name
    #[arg(long, value_name = "NAME")]
    pub(super) allow_host: Vec<String>,
    /// Run everything on one thread in a fixed order, so that each run writes the same bytes
    #[arg(long)]
    lockstep: bool,
    /// Use these CPUs, such as 0,2-3; lanes share them if there are too few
    #[arg(long, value_name = "LIST", value_parser = cpu_list)]
    pub(super) cores: Option<CpuList>,
    /// Fail, and not only warn, if a lane cannot be pinned to its CPU
    #[arg(long)]
    pub(super) must_pin: bool,
    /// Write counts, times and drops to this file as JSON, at exit
    #[arg(long, value_name = "FILE")]
    pub(super) stats: Option<PathBuf>,
}

const ENVIRONMENT: &str = "\
Environment:
  LENSLET_LOG=off|error|warn|info|debug      How much to log
  LENSLET_SIMD=scalar|sse4|avx2|avx512|neon  The widest vectors to use
  LENSLET_TOKEN=TOKEN                        The console's token, without --token-file";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CpuList(pub(super) Vec<usize>);

impl Flags {
    /// Those of this process, which exits if they are wrong.
    pub(super) fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            let word = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
            if matches!(word, Some(ContextValue::String(word)) if !word.starts_with('-')) {
                let tip = "a file goes after --input, and a value with spaces goes in quotes";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }

    pub(super) fn run(&self) -> Run {
        let mut run = Run::default();
        (run.out, run.state, run.start) = (self.out.clone(), self.state.clone(), self.start.clone());
        (run.frames, run.replays) = (self.frames, self.repeat - 1);
        (run.realtime, run.lockstep) = (self.realtime, self.lockstep);
        run
    }
}

pub(super) fn cpu_list(text: &str) -> Result<CpuList, &'static str> {
    let mut cpus = Vec::new();
    for part in text.split(',') {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        match (first.trim().parse(), last.trim().parse::<usize>()) {
            (Ok(first), Ok(last)) if first <= last && last < MAX_CPUS => {
                cpus.extend((first..=last).filter(|cpu| !cpus.contains(cpu)).collect::<Vec<_>>());
            }
            _ => return Err("list the numbers of CPUs and ranges of them, such as 0,2-3"),
        }
    }
    Ok(CpuList(cpus))
}

fn variable<T>(name: &str, choices: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let parsed = parse(&value.to_string_lossy().to_lowercase());
    parsed.map(Some).ok_or_else(|| Error::input(format!("{name} cannot be {value:?}; give {choices}")))
}

pub(super) fn log_level() -> Result<LevelFilter, Error> {
    let level = variable("LENSLET_LOG", "off, error, warn, info or debug", |level| level.parse().ok())?;
    Ok(level.unwrap_or(LevelFilter::Info))
}

pub(super) fn simd_cap() -> Result<Option<Simd>, Error> {
    variable("LENSLET_SIMD", "scalar, sse4, avx2, avx512 or neon", Simd::at_most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_cpus_keeps_its_order_and_has_no_repeats() {
        assert_eq!(cpu_list("3, 0-2,1"), Ok(CpuList(vec![3, 0, 1, 2])));
        for wrong in ["", "a", "2-1", "1,", "0-99999999999", "-1"] {
            assert!(cpu_list(wrong).is_err(), "{wrong}");
        }
    }
}
