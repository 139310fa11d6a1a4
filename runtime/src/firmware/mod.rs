//! A firmware's life, from its flags to its exit code.

mod demo;
mod deployment;
mod flags;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod heartbeat;
mod layers;
mod listen;
pub(crate) mod remote;
mod stats;

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
    sync::Arc,
    time::Instant,
};

use lenslet_boards::{
    host::{self, Cpus, Heap, Host, Signals},
    v4l2,
};
use lenslet_connector::lock;
use lenslet_core::{Blueprint, Error, Graph, Plan, Platform, Progress, Reason, Report, Run, Started};
use lenslet_settings::Live;
use log::Level;

pub(crate) use self::{
    deployment::{Alone, Deployment},
    heartbeat::Heartbeat,
};
use self::{flags::Flags, listen::Listen, stats::StatsFile};
use crate::screen;

/// Runs `graph` as the command line says, until its inputs end or a signal stops it. Return the result from `main`:
/// 0 for success, 2 for a bad flag, value or input, and 1 for any other failure.
pub fn run(graph: Graph) -> ExitCode {
    run_as(graph, &mut Alone)
}

pub(crate) fn run_as(graph: Graph, deployment: &mut dyn Deployment) -> ExitCode {
    match run_with(graph, deployment, &Flags::read()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            screen::print(Level::Error, &error.to_string());
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}

fn run_with(graph: Graph, deployment: &mut dyn Deployment, flags: &Flags) -> Result<(), Error> {
    if flags.cameras {
        // A reader that leaves early, such as `head`, is no failure.
        return v4l2::list().map(|list| drop(io::stdout().write_all(list.as_bytes())));
    }
    host::start_logging(flags::log_level()?, screen::print);
    host::name_panicking_operators();
    if let Some(cap) = flags::simd_cap()? {
        lenslet_operators::cap_simd(cap);
    }
    let cpus = Cpus::claim(flags.cores.as_ref().map(|list| &list.0[..]), flags.must_pin)?;
    let (mut config, mut run) = (Blueprint::try_from(graph)?, flags.run());
    deployment.declare(&mut config)?;
    let site = layers::apply(&config, flags)?;
    let (plan, listen) = (deployment.plan(site.clone(), &run, cpus.count())?, Listen::new(flags)?);
    run.watched = listen.watched();
    if flags.check {
        return Ok(());
    }
    if flags.demo_apart {
        demo::set_apart(&plan, &mut run);
    }

    Heap::keep_to_one();
    let stats = flags.stats.as_deref().map(StatsFile::create).transpose()?;
    let (signals, platform) = (Signals::catch(&run.stop)?, Arc::new(Host) as Arc<dyn Platform>);
    let Started { lanes, control, progress, insight, .. } = deployment.start(&plan, &run, cpus.count(), &platform)?;
    let live = remote::share(Live::new([config, site], control, abroad(&plan), layers::files(flags)));
    let console = listen.serve(&plan, insight, live.clone(), &run, flags)?;
    announce(&progress, &run);

    let (began, mut heartbeat) = (Instant::now(), Heartbeat::begin(console, &demo::readers(&plan)));
    let (mut given, mut heap) = (vec![0; progress.len()], console.map(|_| Heap::keep_small()));
    let reports = host::supervise(lanes, &cpus, &run.stop, || {
        if signals.ask_to_end() {
            run.stop.request();
        }
        if signals.ask_to_reload() {
            reload(&mut lock(&live), flags);
        }
        heartbeat.iter_mut().for_each(|heartbeat| heartbeat.tick(&progress, deployment));
        heap.iter_mut().for_each(Heap::tick);
        given.iter_mut().zip(&progress).for_each(|(given, source)| *given = source.given_after(*given));
        screen::show_progress(given.iter().copied().max().unwrap_or(0));
    });
    screen::finish();

    let (mut report, seconds) = (plan.report(reports?), began.elapsed().as_secs_f64());
    summarise(&report, seconds, &run);
    let mut figures = stats::of_process(seconds);
    deployment.conclude(&plan, &mut report, stats.is_some().then_some(&mut figures));
    let written = stats.map_or(Ok(()), |stats| stats.write(&report, figures));
    report.error.map_or(written, Err)
}

/// The operators of other nodes, each with its node.
fn abroad(plan: &Plan) -> Vec<(String, String)> {
    let others = plan.nodes().filter(|&(index, ..)| !plan.is_here(index));
    others.filter_map(|(_, node, _)| Some((node.operator.clone(), node.home.clone()?))).collect()
}

fn announce(sources: &[Arc<Progress>], run: &Run) {
    if run.out.is_none() {
        log::info!("no --out, so results are not saved to files");
    }
    // The run lasts as long as its longest source.
    match sources.iter().try_fold(0, |longest, source| Some(source.length?.max(longest))) {
        Some(frames) => screen::expect_frames(frames),
        None if sources.iter().any(|source| source.live) => {
            let results = run.out.as_ref().map_or(String::new(), |out| format!(", with results in {out}"));
            log::info!("running{results}{}", if io::stderr().is_terminal() { "; Ctrl-C stops" } else { "" });
        }
        None => {}
    }
}

/// A mistake in the settings must not stop a box that nobody visits.
fn reload(live: &mut Live, flags: &Flags) {
    match layers::apply(live.config(), flags).map(|site| live.reload(site)) {
        Ok(postponed) if postponed.is_empty() => log::info!("settings read again"),
        Ok(postponed) => log::warn!("settings read again; these wait for the next start: {}", postponed.join(", ")),
        Err(error) => log::error!("{error}; the settings stay as they were"),
    }
}

fn summarise(report: &Report, seconds: f64, run: &Run) {
    for drops in report.drops.iter().filter(|drops| drops.reason != Reason::Skipped) {
        log::info!("{} dropped from `{}` to `{}`: {}", drops.count, drops.from, drops.to, drops.reason.name());
    }
    let frames = report.frames();
    if frames > 0 || report.error.is_none() {
        let results = run.out.as_ref().map_or(String::new(), |out| format!("; results are in {out}"));
        log::info!("{frames} frame{} in {seconds:.1} s{results}", if frames == 1 { "" } else { "s" });
    }
}
