//! The link's trial: real firmware on three hosts with a shared key, while processes and the network fail.

mod network;
mod site;

use std::{
    fs,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, geteuid};

use self::{
    network::{HOSTS, Network},
    site::{PATIENCE, Site},
};
use crate::{process, tools};

const LONGEST_RESUMPTION: Duration = Duration::from_secs(3);
const MOST_GROWTH_KB: u64 = 1000;
/// One is shorter than a peer may be silent, and the others longer.
const OUTAGES_MS: [u64; 3] = [2600, 700, 4100];
const HUB: usize = 2;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Partition,
    Silence,
    Restart,
    Freeze,
}

const FAULTS: [Fault; 5] = [Fault::Kill, Fault::Partition, Fault::Silence, Fault::Restart, Fault::Freeze];

pub(crate) fn trial(quick: bool) -> Result<()> {
    if !cfg!(target_os = "linux") || !geteuid().is_root() {
        eprintln!("warning: the link's trial is skipped: network namespaces need root on Linux");
        return Ok(());
    }
    tools::IP.ensure()?;
    let network = Network::new()?;
    let mut site = Site::build(&network, "tests/firmware/programs/spread.toml")?;
    gives_the_same_bytes(&mut site, &network).with_context(|| site.logs())?;
    drop(site);
    let mut site = Site::build(&network, "tests/firmware/programs/outages.toml")?;
    survives(&mut site, &network, quick).with_context(|| site.logs())
}

fn gives_the_same_bytes(site: &mut Site<'_>, network: &Network) -> Result<()> {
    let mut alone = Command::new(&site.programs[0]);
    process::run(
        alone.args(["--frames=200", "--lockstep", "--out"]).arg(site.path("alone")).env("LENSLET_LOG", "warn"),
    )?;
    (0..3).try_for_each(|node| site.start(node, &["--frames=200", "--out=spread"]))?;
    PATIENCE.wait_until("results come", || Ok(site.path("spread/label_pictures/000010.png").exists()))?;
    network.silence(1)?;
    thread::sleep(Duration::from_millis(OUTAGES_MS[0]));
    network.mend(1)?;
    for (node, name) in HOSTS.iter().enumerate() {
        ensure!(site.reap(node)?, "`{name}` failed");
    }
    process::run(Command::new("diff").arg("-rq").args(["alone", "spread"].map(|name| site.path(name))))?;
    println!("Three nodes wrote the same bytes as one, across an outage.");
    Ok(())
}

fn survives(site: &mut Site<'_>, network: &Network, quick: bool) -> Result<()> {
    let rounds = if quick { 5 } else { 100 };
    (0..3).try_for_each(|node| site.start(node, &[]))?;
    resumes(site)?;
    let (mut slowest, mut halfway) = (Duration::ZERO, (0, 0));
    for round in 0..rounds {
        let (fault, outage) = (FAULTS[round % FAULTS.len()], Duration::from_millis(OUTAGES_MS[round / 4 % 3]));
        // The hub lives through the later rounds, so that a leak can add up.
        let ends_it = matches!(fault, Fault::Kill | Fault::Restart);
        let node = (round + 1) % if ends_it && round >= rounds * 3 / 10 { HUB } else { 3 };
        inflict(site, network, fault, node, outage)?;
        let took = resumes(site).with_context(|| format!("round {round}: {fault:?} of `{}`", HOSTS[node]))?;
        slowest = slowest.max(took);
        thread::sleep(Duration::from_millis(300));
        if round == rounds * 4 / 10 {
            halfway = site.footprint(HUB)?;
        }
    }
    let last = site.footprint(HUB)?;
    (0..3).try_for_each(|node| stop(site, node))?;
    let (mut delivered, mut missing) = (0, 0);
    for start in 1..=site.starts[HUB] {
        let (lines, gaps) = account(&site.folder_of(HUB, start), site.starts[1])?;
        (delivered, missing) = (delivered + lines, missing + gaps);
    }
    println!("{rounds} rounds. Both streams were back within {:.2} s.", slowest.as_secs_f64());
    println!("{delivered} tuples arrived, in order and once; each of the {missing} that were missing was reported.");
    println!("The hub went from {} kB and {} files to {} kB and {}.", halfway.0, halfway.1, last.0, last.1);
    // A few rounds show that it recovers; only a full run on a quiet machine says how soon.
    ensure!(quick || slowest <= LONGEST_RESUMPTION, "streams should be back within {LONGEST_RESUMPTION:?}");
    ensure!(quick || last.0 <= halfway.0 + MOST_GROWTH_KB && last.1 <= halfway.1, "the hub should not grow");
    Ok(())
}

fn stop(site: &mut Site<'_>, node: usize) -> Result<()> {
    site.signal(node, Signal::TERM)?;
    ensure!(site.reap(node)?, "`{}` did not stop in good order", HOSTS[node]);
    Ok(())
}

/// Returns once the fault is over.
fn inflict(site: &mut Site<'_>, network: &Network, fault: Fault, node: usize, outage: Duration) -> Result<()> {
    match fault {
        Fault::Kill => site.signal(node, Signal::KILL).and_then(|()| site.reap(node).map(drop))?,
        Fault::Restart => stop(site, node)?,
        Fault::Partition => network.unplug(node)?,
        Fault::Silence => network.silence(node)?,
        Fault::Freeze => site.signal(node, Signal::STOP)?,
    }
    thread::sleep(outage);
    match fault {
        Fault::Kill | Fault::Restart => site.start(node, &[]),
        Fault::Partition | Fault::Silence => network.mend(node),
        Fault::Freeze => site.signal(node, Signal::CONT),
    }
}

/// How long it takes until both of the hub's files grow.
fn resumes(site: &Site<'_>) -> Result<Duration> {
    let folder = site.folder_of(HUB, site.starts[HUB]);
    let lengths =
        || ["counts.jsonl", "samples.jsonl"].map(|name| fs::metadata(folder.join(name)).map_or(0, |file| file.len()));
    let (began, before) = (Instant::now(), lengths());
    PATIENCE.wait_until("both streams flow", || Ok(lengths().iter().zip(before).all(|(&now, before)| now > before)))?;
    Ok(began.elapsed())
}

/// Holds the lossless stream of one start of the hub against its log. Returns the tuples written, and those missing.
fn account(folder: &Path, middle_starts: usize) -> Result<(usize, u64)> {
    let (lines, log) = (fs::read_to_string(folder.join("counts.jsonl"))?, fs::read_to_string(folder.join("log"))?);
    let range = |line: &str| {
        let (first, last) =
            line.split_once("tuples ")?.1.strip_suffix(" of `count@c` are missing")?.split_once(" to ")?;
        Some(first.parse::<u64>().ok()?..=last.parse().ok()?)
    };
    let (reported, mut next, mut missing) = (log.lines().filter_map(range).collect::<Vec<_>>(), 0, 0);
    let mut unreported = Vec::new();
    for line in lines.lines() {
        let frame =
            serde_json::from_str::<serde_json::Value>(line)?["frame"].as_u64().context("a line has no frame")?;
        ensure!(frame >= next, "frame {frame} came after {next}");
        unreported.extend((next..frame).filter(|frame| !reported.iter().any(|range| range.contains(frame))));
        (missing, next) = (missing + frame - next, frame + 1);
    }
    // The middle node reports the last tuple before each of its starts, and passes it on as one with no result.
    ensure!(unreported.len() < middle_starts, "the loss of {unreported:?} went unreported in {}", folder.display());
    Ok((lines.lines().count(), missing))
}
